/* Statements, and the variables that they turn into SSA values. */
#include "wire/reader.h"

#include <inttypes.h>

typedef VIR_LIST(wire_variable *) variable_list;

static void set_variable(wire_variable *variable, vir_value *value) {
  variable->value = value;
  if (!value->name && !vir_is_const(value))
    value->name = variable->name;
}

static wire_variable *take_name(const wire_reader *r) {
  wire_string name = vir_take_string(r->in);
  return vir_map_get(&r->survey->variables, name.bytes, name.size);
}

wire_variable *vir_wire_take_variable(wire_reader *r) {
  wire_variable *variable = take_name(r);
  if (!variable->value)
    WIRE_REFUSE(r, WIRE_BAD_NAME, "no variable called '%s' is visible here", variable->name);
  if (variable->phase != r->phase)
    WIRE_REFUSE(r, WIRE_NO_MEANING,
                "variable '%s' is declared before a GridSync and used after it\n"
                "note: compute it again, or pass it through a buffer",
                variable->name);
  return variable;
}

static void declare(wire_reader *r, wire_variable *variable, vir_value *value, bool is_counter) {
  if (variable->value)
    WIRE_REFUSE(r, WIRE_BAD_NAME, "a variable called '%s' is visible already\nnote: rename one of the two",
                variable->name);
  variable->phase = r->phase;
  variable->is_counter = is_counter;
  set_variable(variable, value);
  VIR_PUSH(&r->b->context->scratch, r->scope, variable);
}

/* Ends the scope of all variables but the first `count`. */
static void leave_scope(wire_reader *r, size_t count) {
  while (r->scope.count > count)
    r->scope.items[--r->scope.count]->value = NULL;
}

static void read_body(wire_reader *r) {
  size_t outer = r->scope.count;
  vir_loc loc = r->b->loc;
  for (uint32_t count = vir_take_u32(r->in); count > 0; count--)
    vir_wire_statement(r);
  r->b->loc = loc;
  leave_scope(r, outer);
}

static void read_let(wire_reader *r) {
  wire_variable *variable = take_name(r);
  declare(r, variable, vir_wire_expression(r), false);
}

static void read_assign(wire_reader *r) {
  wire_variable *variable = vir_wire_take_variable(r);
  if (variable->is_counter)
    WIRE_REFUSE(r, WIRE_NO_MEANING, "loop variable '%s' cannot be assigned\nnote: copy it with a 'let'",
                variable->name);
  vir_value *x = vir_wire_expression(r);
  const vir_type *type = variable->value->type;
  set_variable(variable, x->type == type ? x : vir_wire_convert(r, vir_wire_cast_operand(r, x, type), type));
}

/* The variables from outside the next `if` or `loop` that it assigns. */
static variable_list merged_variables(wire_reader *r) {
  wire_branch branch = r->survey->branches.items[r->branch_count++];
  variable_list merged = {0};
  for (size_t i = branch.first_write; i < branch.end_write; i++) {
    wire_variable *variable = r->survey->writes.items[i];
    if (!variable || !variable->value || variable->phase != r->phase || variable->merged_by == r->branch_count)
      continue;
    variable->merged_by = r->branch_count;
    VIR_PUSH(&r->b->context->scratch, merged, variable);
  }
  return merged;
}

static vir_values values_of(const wire_reader *r, variable_list variables) {
  vir_values values = vir_new_values(r->b, (uint32_t)variables.count);
  for (size_t i = 0; i < variables.count; i++)
    values.items[i] = variables.items[i]->value;
  return values;
}

static void set_variables(variable_list variables, vir_values values) {
  for (size_t i = 0; i < variables.count; i++)
    set_variable(variables.items[i], values.items[i]);
}

/* Each variable then has the value that it has here, or the one in `others`. */
static void end_branch(wire_reader *r, variable_list merged, vir_values others) {
  vir_values last = values_of(r, merged);
  vir_values results = vir_end(r->b, last);
  vir_wire_note_merge(r, results, last);
  vir_wire_note_merge(r, results, others);
  set_variables(merged, results);
}

static void read_if(wire_reader *r) {
  variable_list merged = merged_variables(r);
  vir_values before = values_of(r, merged);
  vir_begin_if(r->b, vir_wire_truth(r, vir_wire_expression(r)));
  read_body(r);
  vir_values first = values_of(r, merged);
  vir_else(r->b, first);
  set_variables(merged, before);
  read_body(r);
  end_branch(r, merged, first);
}

static void read_loop(wire_reader *r) {
  wire_variable *counter = take_name(r);
  vir_value *from = vir_wire_index(r, vir_wire_expression(r));
  vir_value *to = vir_wire_index(r, vir_wire_expression(r));
  variable_list merged = merged_variables(r);
  vir_value *loop = vir_begin_for(r->b, from, to, 1, values_of(r, merged));
  vir_wire_note_merge(r, vir_loop_carried(loop), vir_loop_inits(loop));
  set_variables(merged, vir_loop_carried(loop));
  size_t outer = r->scope.count;
  declare(r, counter, vir_loop_index(loop), true);
  read_body(r);
  leave_scope(r, outer);
  vir_wire_note_merge(r, vir_loop_carried(loop), values_of(r, merged));
  end_branch(r, merged, vir_loop_inits(loop));
}

static void read_region(wire_reader *r) {
  vir_take_string(r->in);
  if (vir_take_flag(r->in))
    vir_take_string(r->in);
  read_body(r);
}

static void read_store(wire_reader *r) {
  const wire_buffer *buffer = vir_take_buffer(r->file, r->in);
  vir_value *index = vir_wire_index(r, vir_wire_expression(r));
  vir_wire_store(r, buffer, index, vir_wire_expression(r));
}

static void read_barrier(wire_reader *r) {
  if (vir_take_u8(r->in) == WIRE_GRID_SYNC)
    vir_wire_next_phase(r);
  else
    vir_build(r->b, VIR_OP_BARRIER, VIR_NO_VALUES);
}

static void read_trap(wire_reader *r) {
  vir_value *address = vir_wire_index(r, vir_wire_expression(r));
  vir_trap(r->b, address, vir_string_to_name(&r->file->module->arena, vir_take_string(r->in)));
}

/* The survey has noted the buffers and the tag. */
static void read_async_start(wire_reader *r) {
  vir_take_string(r->in);
  vir_take_string(r->in);
  vir_value *offset = vir_wire_index(r, vir_wire_expression(r));
  vir_value *size = vir_wire_index(r, vir_wire_expression(r));
  vir_take_string(r->in);
  vir_wire_async_start(r, offset, size);
}

static void take_zero(const wire_reader *r, const char *what) {
  uint32_t number = vir_take_u32(r->in);
  if (number != 0)
    WIRE_REFUSE(r, WIRE_NO_MEANING, "this collective has %s %u, but vir runs one rank\nnote: use %s 0", what, number,
                what);
}

/* With one rank, a collective in place does nothing, and the others copy an element in each lane. */
static void read_collective(wire_reader *r, wire_statement tag) {
  const wire_buffer *input = vir_take_buffer(r->file, r->in);
  bool copies = tag == WIRE_ALL_GATHER || tag == WIRE_REDUCE_SCATTER;
  const wire_buffer *output = copies ? vir_take_buffer(r->file, r->in) : NULL;
  if (tag == WIRE_ALL_REDUCE || tag == WIRE_REDUCE_SCATTER)
    vir_take_u8(r->in);
  if (tag == WIRE_BROADCAST)
    take_zero(r, "root");
  take_zero(r, "group");
  if (!output)
    return;
  vir_value *index = vir_build_axis(r->b, VIR_OP_GLOBAL_ID, 0);
  vir_begin_if(r->b, vir_lt(r->b, index, vir_len(r->b, input->value)));
  vir_wire_store(r, output, index, vir_wire_load(r, input, index));
  vir_end(r->b, VIR_NO_VALUES);
}

static void read_indirect_dispatch(wire_reader *r) {
  const wire_buffer *buffer = vir_take_buffer(r->file, r->in);
  vir_wire_foreign(r, &vir_void, VIR_VALUES(buffer->value), "indirect_dispatch at byte %" PRIu64,
                   vir_take_fixed(r->in, 8));
}

static void read_extension(wire_reader *r) {
  wire_string kind = vir_take_string(r->in);
  vir_wire_foreign_extension(r, &vir_void, kind, vir_take_opaque_payload(r->in));
}

void vir_wire_statement(wire_reader *r) {
  r->b->loc = vir_loc_at(r->in->at);
  wire_statement tag = vir_take_u8(r->in);
  switch (tag) {
  case WIRE_LET: read_let(r); break;
  case WIRE_ASSIGN: read_assign(r); break;
  case WIRE_STORE: read_store(r); break;
  case WIRE_IF: read_if(r); break;
  case WIRE_LOOP: read_loop(r); break;
  case WIRE_BLOCK: read_body(r); break;
  case WIRE_REGION: read_region(r); break;
  case WIRE_BARRIER: read_barrier(r); break;
  case WIRE_RETURN:
    vir_wire_end_transfers(r);
    vir_build(r->b, VIR_OP_RETURN, VIR_NO_VALUES);
    break;
  case WIRE_TRAP: read_trap(r); break;
  case WIRE_RESUME: vir_take_string(r->in); break;
  case WIRE_ASYNC_LOAD:
  case WIRE_ASYNC_STORE: read_async_start(r); break;
  case WIRE_ASYNC_WAIT: vir_wire_async_wait(r, vir_take_string(r->in)); break;
  case WIRE_ALL_REDUCE:
  case WIRE_ALL_GATHER:
  case WIRE_REDUCE_SCATTER:
  case WIRE_BROADCAST: read_collective(r, tag); break;
  case WIRE_INDIRECT_DISPATCH: read_indirect_dispatch(r); break;
  case WIRE_OPAQUE_STATEMENT: read_extension(r); break;
  }
}
