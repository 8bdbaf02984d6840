#include "wire/survey.h"

#include <stdlib.h>
#include <string.h>

typedef struct surveyor {
  wire_survey *survey;
  const wire_file *file;
  vir_arena *scratch;
  wire_cursor *in;
  size_t *named_in; /* By buffer: how many phases there were when it was last named. */
  size_t arm;       /* A number for the innermost body of an `if` or a `loop`, and 0 outside all. */
  size_t arm_count;
} surveyor;

/* How a top-level record's op id ends. */
static const char *const statement_names[] = {
    [WIRE_LET] = "let",
    [WIRE_ASSIGN] = "assign",
    [WIRE_STORE] = "store",
    [WIRE_IF] = "if",
    [WIRE_LOOP] = "loop",
    [WIRE_RETURN] = "return",
    [WIRE_BLOCK] = "block",
    [WIRE_BARRIER] = "barrier",
    [WIRE_INDIRECT_DISPATCH] = "indirect_dispatch",
    [WIRE_ASYNC_LOAD] = "async_load",
    [WIRE_ASYNC_WAIT] = "async_wait",
    [WIRE_REGION] = "region",
    [WIRE_ASYNC_STORE] = "async_store",
    [WIRE_TRAP] = "trap",
    [WIRE_RESUME] = "resume",
    [WIRE_ALL_REDUCE] = "all_reduce",
    [WIRE_ALL_GATHER] = "all_gather",
    [WIRE_REDUCE_SCATTER] = "reduce_scatter",
    [WIRE_BROADCAST] = "broadcast",
};

static wire_phase *current_phase(const surveyor *s) { return &s->survey->phases.items[s->survey->phases.count - 1]; }

static void add_to_phase(surveyor *s, wire_buffer *buffer) {
  if (s->named_in[buffer->index] != s->survey->phases.count)
    VIR_PUSH(s->scratch, current_phase(s)->buffers, buffer);
  s->named_in[buffer->index] = s->survey->phases.count;
}

static wire_buffer *survey_buffer(surveyor *s) {
  wire_buffer *buffer = vir_take_buffer(s->file, s->in);
  add_to_phase(s, buffer);
  for (vir_companion which = 0; which < VIR_COMPANION_COUNT; which++)
    if (buffer->companions[which])
      add_to_phase(s, buffer->companions[which]);
  return buffer;
}

static wire_variable *survey_variable(surveyor *s) {
  wire_string name = vir_take_string(s->in);
  void **slot = vir_map_slot(s->scratch, &s->survey->variables, name.bytes, name.size);
  if (!*slot) {
    wire_variable *variable = *slot = VIR_NEW(s->scratch, wire_variable, 1);
    variable->name = vir_string_to_name(&s->file->module->arena, name);
  }
  return *slot;
}

static void survey_extension(const surveyor *s) {
  vir_take_string(s->in);
  vir_take_opaque_payload(s->in);
}

/* Takes the fields of an expression that come before its operands. Returns how many of those there are. */
static uint32_t survey_expression_head(surveyor *s, unsigned depth);

static void survey_expressions(surveyor *s, uint32_t count, unsigned depth) {
  for (uint32_t i = 0; i < count; i++) {
    vir_check_depth(s->in, depth, WIRE_MAX_DEPTH);
    survey_expressions(s, survey_expression_head(s, depth), depth + 1);
  }
}

static uint32_t survey_atomic_head(surveyor *s, unsigned depth) {
  s->survey->has_atomics = true;
  vir_take_operator(s->in, WIRE_LAST_ATOMIC, "atomic operator");
  vir_take_tag(s->in, 0, WIRE_GRID_SYNC, "memory ordering");
  survey_buffer(s);
  survey_expressions(s, 1, depth + 1);
  return vir_take_u8(s->in) ? 2 : 1;
}

static uint32_t survey_expression_head(surveyor *s, unsigned depth) {
  wire_cursor *in = s->in;
  wire_expression tag = vir_take_u8(in);
  switch (tag) {
  case WIRE_LITERAL_U32:
  case WIRE_LITERAL_I32:
  case WIRE_LITERAL_F32: vir_take_u32(in); return 0;
  case WIRE_LITERAL_BOOL:
  case WIRE_INVOCATION_ID:
  case WIRE_WORKGROUP_ID:
  case WIRE_LOCAL_ID: vir_take_u8(in); return 0;
  case WIRE_SUBGROUP_LOCAL_ID:
  case WIRE_SUBGROUP_SIZE: return 0;
  case WIRE_VARIABLE: survey_variable(s); return 0;
  case WIRE_BUFFER_LENGTH:
  case WIRE_BUFFER_REFERENCE: survey_buffer(s); return 0;
  case WIRE_OPAQUE_EXPRESSION: survey_extension(s); return 0;
  case WIRE_LOAD: survey_buffer(s); return 1;
  case WIRE_UNARY: vir_take_operator(in, WIRE_LAST_UNARY, "unary operator"); return 1;
  case WIRE_CAST: vir_take_cast_type(in, depth + 1); return 1;
  case WIRE_SUBGROUP_REDUCE: vir_take_tag(in, 1, WIRE_LAST_REDUCTION, "subgroup reduction"); return 1;
  case WIRE_SUBGROUP_BALLOT: return 1;
  case WIRE_BINARY: vir_take_operator(in, WIRE_LAST_BINARY, "binary operator"); return 2;
  case WIRE_SUBGROUP_SHUFFLE: return 2;
  case WIRE_SELECT:
  case WIRE_FMA: return 3;
  case WIRE_ATOMIC: return survey_atomic_head(s, depth);
  case WIRE_CALL: vir_take_string(in); return vir_take_count(in, WIRE_MAX_LIST, "arguments");
  }
  vir_wire_fail(in, in->at - 1, WIRE_BAD_TAG, "0x%02x is no expression", tag);
}

static wire_channel *survey_channel(surveyor *s) {
  wire_string tag = vir_take_string(s->in);
  void **slot = vir_map_slot(s->scratch, &current_phase(s)->channels, tag.bytes, tag.size);
  if (!*slot) {
    wire_channel *channel = *slot = VIR_NEW(s->scratch, wire_channel, 1);
    channel->state.name = vir_string_to_name(&s->file->module->arena, tag);
  }
  return *slot;
}

static void note_state_change(surveyor *s, wire_channel *channel) {
  VIR_PUSH(s->scratch, s->survey->writes, &channel->state);
  VIR_PUSH(s->scratch, s->survey->writes, &s->survey->pending);
}

/* vyre lets a transfer write to a read-only buffer. It becomes writable, with none of its bytes among the results. */
static wire_buffer *survey_destination(surveyor *s) {
  wire_buffer *buffer = survey_buffer(s);
  vir_param_info *info = &buffer->param.info;
  if (buffer->access != WIRE_WORKGROUP && info->role == VIR_ROLE_IN) {
    info->role = VIR_ROLE_INOUT;
    info->has_range = true;
    info->range_begin = info->range_end = 0;
  }
  return buffer;
}

static void survey_async_start(surveyor *s, bool is_store, unsigned depth) {
  wire_transfer *transfer = VIR_NEW(s->scratch, wire_transfer, 1);
  transfer->route.source = survey_buffer(s);
  transfer->route.destination = survey_destination(s);
  transfer->route.is_store = is_store;
  survey_expressions(s, 2, depth + 1);
  transfer->channel = survey_channel(s);
  transfer->channel->open = transfer;
  transfer->arm = s->arm;
  transfer->write = s->survey->writes.count;
  note_state_change(s, transfer->channel);
  VIR_PUSH(s->scratch, current_phase(s)->transfers, transfer);
}

static void survey_async_wait(surveyor *s) {
  wire_channel *channel = survey_channel(s);
  wire_transfer *transfer = channel->open;
  channel->open = NULL;
  if (transfer && transfer->arm == s->arm) {
    transfer->is_paired = true;
    s->survey->writes.items[transfer->write] = s->survey->writes.items[transfer->write + 1] = NULL;
  } else {
    note_state_change(s, channel);
  }
}

static void survey_barrier(surveyor *s) {
  size_t at = s->in->at - 1;
  if (vir_take_tag(s->in, 0, WIRE_GRID_SYNC, "memory ordering") != WIRE_GRID_SYNC)
    return;
  if (s->arm != 0)
    vir_wire_fail(s->in, at, WIRE_NO_MEANING,
                  "a GridSync barrier cannot be inside an 'if' or a 'loop'\n"
                  "note: move it out, or use SeqCst if only one workgroup must wait");
  if (s->survey->phases.count == WIRE_MAX_PHASES)
    vir_wire_fail(s->in, at, WIRE_OVER_LIMIT, "this GridSync starts one phase more than the most, %d", WIRE_MAX_PHASES);
  VIR_PUSH(s->scratch, s->survey->phases, (wire_phase){0});
}

static void survey_collective(surveyor *s, wire_statement tag) {
  survey_buffer(s);
  if (tag == WIRE_ALL_GATHER || tag == WIRE_REDUCE_SCATTER)
    survey_buffer(s);
  if (tag == WIRE_ALL_REDUCE || tag == WIRE_REDUCE_SCATTER)
    vir_take_tag(s->in, 1, WIRE_LAST_COLLECTIVE, "collective operator");
  if (tag == WIRE_BROADCAST)
    vir_take_u32(s->in);
  vir_take_u32(s->in);
}

static void survey_statement(surveyor *s, unsigned depth);

static void survey_body(surveyor *s, unsigned depth) {
  for (uint32_t count = vir_take_count(s->in, WIRE_MAX_STATEMENTS, "statements"); count > 0; count--)
    survey_statement(s, depth + 1);
}

static void survey_branch(surveyor *s, uint32_t operands, unsigned arms, unsigned depth) {
  wire_survey *survey = s->survey;
  size_t index = survey->branches.count;
  VIR_PUSH(s->scratch, survey->branches, (wire_branch){.first_write = survey->writes.count});
  survey_expressions(s, operands, depth + 1);
  size_t outer = s->arm;
  for (unsigned i = 0; i < arms; i++) {
    s->arm = ++s->arm_count;
    survey_body(s, depth);
  }
  s->arm = outer;
  survey->branches.items[index].end_write = survey->writes.count;
}

static void survey_region(surveyor *s, unsigned depth) {
  wire_string generator = vir_take_string(s->in);
  if (s->survey->first_generator.size == 0)
    s->survey->first_generator = generator;
  if (vir_take_flag(s->in))
    vir_take_string(s->in);
  survey_body(s, depth);
}

static void survey_statement(surveyor *s, unsigned depth) {
  wire_cursor *in = s->in;
  vir_check_depth(in, depth, WIRE_MAX_DEPTH);
  wire_statement tag = vir_take_u8(in);
  switch (tag) {
  case WIRE_LET:
  case WIRE_ASSIGN:
    VIR_PUSH(s->scratch, s->survey->writes, survey_variable(s));
    survey_expressions(s, 1, depth + 1);
    return;
  case WIRE_STORE:
    survey_buffer(s);
    survey_expressions(s, 2, depth + 1);
    return;
  case WIRE_IF: survey_branch(s, 1, 2, depth); return;
  case WIRE_LOOP:
    survey_variable(s);
    survey_branch(s, 2, 1, depth);
    return;
  case WIRE_RETURN: return;
  case WIRE_BLOCK: survey_body(s, depth); return;
  case WIRE_REGION: survey_region(s, depth); return;
  case WIRE_BARRIER: survey_barrier(s); return;
  case WIRE_INDIRECT_DISPATCH:
    survey_buffer(s);
    vir_take_fixed(in, 8);
    return;
  case WIRE_ASYNC_LOAD:
  case WIRE_ASYNC_STORE: survey_async_start(s, tag == WIRE_ASYNC_STORE, depth); return;
  case WIRE_ASYNC_WAIT: survey_async_wait(s); return;
  case WIRE_TRAP:
    survey_expressions(s, 1, depth + 1);
    vir_take_string(in);
    return;
  case WIRE_RESUME: vir_take_string(in); return;
  case WIRE_ALL_REDUCE:
  case WIRE_ALL_GATHER:
  case WIRE_REDUCE_SCATTER:
  case WIRE_BROADCAST: survey_collective(s, tag); return;
  case WIRE_OPAQUE_STATEMENT: survey_extension(s); return;
  }
  vir_wire_fail(in, in->at - 1, WIRE_BAD_TAG, "0x%02x is no statement", tag);
}

/* The record's statement has been surveyed. */
static void check_op_id(const surveyor *s, wire_record record) {
  wire_cursor *in = &record.payload;
  wire_statement tag = vir_take_u8(in);
  const char *expected = tag == WIRE_OPAQUE_STATEMENT ? vir_string_to_name(s->scratch, vir_take_string(in))
                                                      : vir_format(s->scratch, "vyre.node.%s", statement_names[tag]);
  const char *found = vir_string_to_name(s->scratch, record.op_id);
  if (strcmp(found, expected) != 0)
    vir_wire_fail(in, record.op_id.at, WIRE_INCONSISTENT, "the record's op id is '%s', but its statement is '%s'",
                  found, expected);
}

static int by_table_order(const void *left, const void *right) {
  return (int)(*(wire_buffer *const *)left)->index - (int)(*(wire_buffer *const *)right)->index;
}

void vir_wire_survey(wire_survey *survey, const wire_file *file) {
  vir_arena *scratch = &file->module->context->scratch;
  wire_cursor in;
  surveyor s = {survey, file, scratch, &in, VIR_NEW(scratch, size_t, file->buffer_count), 0, 0};
  VIR_PUSH(scratch, survey->phases, (wire_phase){0});
  for (size_t i = 0; i < file->records.count; i++) {
    in = file->records.items[i].payload;
    survey_statement(&s, 1);
    vir_expect_end(&in);
    check_op_id(&s, file->records.items[i]);
  }
  for (size_t i = 0; i < survey->phases.count; i++) {
    wire_phase *phase = &survey->phases.items[i];
    if (phase->buffers.count > 1)
      qsort((void *)phase->buffers.items, phase->buffers.count, sizeof(wire_buffer *), by_table_order);
  }
}
