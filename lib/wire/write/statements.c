/* Statements. A value becomes a variable, or is spelled out in the one statement that uses it. What a region yields is
 * assigned to variables that are declared in front of it. */
#include "wire/write/writer.h"

/* Ops inside ops in one statement; and the most levels of the file that one op takes. */
enum { DEEPEST_EXPRESSION = 12, LEVELS_OF_OP = 4 };

static wire_value *about(const wire_writer *w, const vir_value *value) { return &w->values[value->id]; }
static bool is_varying(const wire_writer *w, const vir_value *x) { return !vir_is_const(x) && about(w, x)->is_varying; }
static bool only_gives_value(const vir_value *inst) { return vir_op_is(inst->op, VIR_PURE) || inst->op == VIR_OP_LOAD; }
static bool is_barrier(const vir_value *inst) { return inst->op == VIR_OP_BARRIER; }
static bool is_return(const vir_value *inst) { return inst->op == VIR_OP_RETURN; }

/* Which values are spelled out */

/* The assignments of a yield come one after another, so a later one must not read the variable of an earlier one. */
static bool takes_expressions(const vir_value *user) {
  return user->op != VIR_OP_YIELD || user->args.count == 1 || !vir_is_loop(user->parent->owner);
}

/* Users come first. An *era* is a run of ops with no effect among them, and a load must stay in its own. */
static void plan_region(wire_writer *w, const vir_region *region) {
  VIR_LIST(const vir_value *) insts = {0};
  for (const vir_value *inst = region->first; inst; inst = inst->next)
    VIR_PUSH(w->scratch, insts, inst);
  unsigned room = VIR_MIN(DEEPEST_EXPRESSION, (WIRE_MAX_DEPTH - VIR_MIN(w->depth + 4, WIRE_MAX_DEPTH)) / LEVELS_OF_OP);
  for (uint32_t era = 0; insts.count;) {
    const vir_value *inst = insts.items[--insts.count];
    const vir_value *user = vir_only_user(w->uses, inst);
    wire_value *own = about(w, inst);
    own->era = era += !only_gives_value(inst);
    if (!user || !only_gives_value(inst) || inst->name || !takes_expressions(user))
      continue;
    const wire_value *outer = about(w, user);
    if (outer->depth + 1 < room && (inst->op != VIR_OP_LOAD || outer->era == era))
      *own = (wire_value){.era = outer->era, .depth = outer->depth + 1};
  }
}

/* Variables */

static const char *open_let(wire_writer *w, const char *hint) {
  const char *name = vir_unique_name(w, &w->variable_names, hint ? hint : "t");
  vir_open_statement(w, WIRE_LET);
  vir_put_string(w, name);
  return name;
}

static void open_assign(wire_writer *w, const vir_value *variable) {
  vir_open_statement(w, WIRE_ASSIGN);
  vir_put_string(w, about(w, variable)->variable);
}

/* Without a `start` it is zero. */
static void declare(wire_writer *w, const vir_value *variable, const vir_value *start) {
  const char *name = open_let(w, variable->name);
  if (start)
    vir_put_value(w, start);
  else
    vir_put_literal(w, variable->type, 0);
  vir_close_node(w);
  about(w, variable)->variable = name;
  about(w, variable)->is_varying |= start && is_varying(w, start);
}

static void put_assignments(wire_writer *w, vir_values variables, vir_values values) {
  const char **copies = VIR_NEW(w->scratch, const char *, values.count);
  for (uint32_t i = 0; i < values.count; i++) {
    const vir_value *value = values.items[i];
    if (i > 0 && value != variables.items[i] && value->op == VIR_OP_PARAM &&
        value->parent == variables.items[i]->parent) {
      copies[i] = open_let(w, value->name);
      vir_put_value(w, value);
      vir_close_node(w);
    }
  }
  for (uint32_t i = 0; i < values.count; i++) {
    if (values.items[i] == variables.items[i])
      continue;
    open_assign(w, variables.items[i]);
    if (copies[i])
      vir_put_variable(w, copies[i]);
    else
      vir_put_value(w, values.items[i]);
    vir_close_node(w);
    about(w, variables.items[i])->is_varying |= is_varying(w, values.items[i]);
  }
}

/* Lanes together */

void vir_put_barrier(wire_writer *w, unsigned ordering) {
  vir_open_statement(w, WIRE_BARRIER);
  vir_put_u8(w, ordering);
  vir_close_node(w);
  w->has_diverged = false;
}

static void put_workgroup_barrier(wire_writer *w, const vir_value *inst) {
  if (w->is_in_varying_flow)
    VIR_CANNOT_EXPRESS(w->kernel, inst,
                       "a barrier under a condition that depends on memory or on the lane\n"
                       "note: only literals, lengths and group_id may decide on it; a scalar parameter is memory");
  vir_put_barrier(w, WIRE_SEQUENTIAL);
}

/* vyre's reference knows no inactive lanes, and reads the other lanes' variables as they are at that moment. */
static void gather_lanes(wire_writer *w, const vir_value *inst) {
  if (w->has_diverged && !w->is_in_varying_flow)
    vir_put_barrier(w, WIRE_SEQUENTIAL);
  if (w->is_in_varying_flow || w->has_returned)
    vir_remark_at(&w->kernel->module->source, inst->loc,
                  "vyre's reference interpreter needs all lanes of a subgroup to reach this '%s' together",
                  vir_ops[inst->op].name);
}

/* A loop that has a barrier must have one after its last return. */
static bool needs_last_barrier(const vir_region *body) {
  bool may_return = false;
  VIR_EACH_INST(inst, body) {
    may_return &= !is_barrier(inst);
    VIR_EACH_REGION(region, inst)
      may_return |= vir_holds(region, is_return);
  }
  return may_return && vir_holds(body, is_barrier);
}

/* Control */

static bool put_insts(wire_writer *w, const vir_region *region);

static void put_region(wire_writer *w, const vir_region *region, vir_values variables, vir_values yields) {
  size_t outer = vir_open_body(w);
  if (put_insts(w, region)) {
    put_assignments(w, variables, yields);
    if (vir_is_loop(region->owner) && needs_last_barrier(region))
      vir_put_barrier(w, WIRE_SEQUENTIAL);
  }
  vir_close_body(w, outer);
}

static void put_if(wire_writer *w, const vir_value *inst) {
  for (uint32_t i = 0; i < inst->results.count; i++)
    declare(w, inst->results.items[i], NULL);
  vir_open_statement(w, WIRE_IF);
  vir_put_value(w, vir_arg(inst, 0));
  VIR_EACH_REGION(region, inst)
    put_region(w, region, inst->results, region->last->args);
  vir_close_node(w);
}

static void put_loop(wire_writer *w, const vir_value *inst) {
  vir_values carried = vir_loop_carried(inst);
  const vir_value *index = vir_loop_index(inst);
  for (uint32_t i = 0; i < carried.count; i++)
    declare(w, carried.items[i], vir_loop_inits(inst).items[i]);
  about(w, index)->variable = vir_unique_name(w, &w->variable_names, index->name ? index->name : "i");
  about(w, index)->is_varying = w->is_in_varying_flow;
  vir_open_statement(w, WIRE_LOOP);
  vir_put_string(w, about(w, index)->variable);
  vir_put_value(w, vir_arg(inst, 0));
  vir_put_value(w, vir_arg(inst, 1));
  w->has_diverged = true; /* In the turn before. */
  put_region(w, inst->regions[0], carried, vir_loop_nexts(inst));
  vir_close_node(w);
  for (uint32_t i = 0; i < carried.count; i++)
    *about(w, inst->results.items[i]) = *about(w, carried.items[i]);
}

static void put_control(wire_writer *w, const vir_value *inst) {
  bool was_varying = w->is_in_varying_flow;
  w->is_in_varying_flow |= is_varying(w, vir_arg(inst, 0)) || (vir_is_loop(inst) && is_varying(w, vir_arg(inst, 1)));
  (vir_is_loop(inst) ? put_loop : put_if)(w, inst);
  w->is_in_varying_flow = was_varying;
  w->has_diverged = true;
}

/* Other ops */

/* vyre refuses an atomic beside another use of its buffer, unless one of the two is in a body of its own. */
static void put_atomic_apart(wire_writer *w, const vir_value *inst) {
  declare(w, inst, NULL);
  vir_open_statement(w, WIRE_BLOCK);
  size_t outer = vir_open_body(w);
  open_assign(w, inst);
  vir_put_definition(w, inst);
  vir_close_node(w);
  vir_close_body(w, outer);
  vir_close_node(w);
}

static void put_let(wire_writer *w, const vir_value *inst) {
  const char *name = open_let(w, inst->name);
  vir_put_definition(w, inst);
  vir_close_node(w);
  about(w, inst)->variable = name;
}

static void put_store(wire_writer *w, const vir_value *inst) {
  const wire_slot *slot = vir_slot_of(w, vir_arg(inst, 0));
  const vir_value *index = vir_arg(inst, 1);
  uint64_t count = vir_length_of(slot->element, vir_size_of(slot->param.info.type, slot->param.info.count));
  vir_open_statement(w, WIRE_STORE);
  vir_put_string(w, slot->param.info.name);
  (vir_is_const(index) && count && index->imm >= count ? vir_put_disguised : vir_put_value)(w, index);
  vir_put_stored(w, vir_arg(inst, 2));
  vir_close_node(w);
}

static void put_exit(wire_writer *w, const vir_value *inst) {
  vir_open_statement(w, is_return(inst) ? WIRE_RETURN : WIRE_TRAP);
  w->has_returned |= is_return(inst) && w->is_in_varying_flow;
  if (!is_return(inst)) {
    vir_put_value(w, vir_arg(inst, 0));
    vir_put_string(w, inst->text);
  }
  vir_close_node(w);
}

static void put_opaque_statement(wire_writer *w, const vir_value *inst) {
  vir_open_statement(w, WIRE_OPAQUE_STATEMENT);
  vir_put_extension(w, inst);
  vir_close_node(w);
}

static void put_value_op(wire_writer *w, const vir_value *inst) {
  wire_value *own = about(w, inst);
  own->is_varying = !vir_op_is(inst->op, VIR_PURE) || inst->op == VIR_OP_GLOBAL_ID || inst->op == VIR_OP_LOCAL_ID;
  for (uint32_t i = 0; i < inst->args.count; i++)
    own->is_varying |= is_varying(w, vir_arg(inst, i));
  if (own->depth || inst->type->kind == VIR_TYPE_BUFFER)
    return;
  if (vir_is_atomic(inst) && vir_slot_of(w, vir_arg(inst, 0))->has_plain_use)
    put_atomic_apart(w, inst);
  else
    put_let(w, inst);
}

/* Returns whether the end of the region can be reached. */
static bool put_insts(wire_writer *w, const vir_region *region) {
  plan_region(w, region);
  VIR_EACH_INST(inst, region) {
    w->place = inst;
    if (vir_op_is(inst->op, VIR_SUBGROUP))
      gather_lanes(w, inst);
    switch (inst->op) {
    case VIR_OP_IF:
    case VIR_OP_FOR: put_control(w, inst); break;
    case VIR_OP_STORE: put_store(w, inst); break;
    case VIR_OP_BARRIER: put_workgroup_barrier(w, inst); break;
    case VIR_OP_REPORT:
    case VIR_OP_TRAP:
    case VIR_OP_RETURN: put_exit(w, inst); return false;
    case VIR_OP_FOREIGN: (inst->type == &vir_void ? put_opaque_statement : put_value_op)(w, inst); break;
    default: put_value_op(w, inst);
    }
  }
  return true;
}

static void note_buffers(const vir_value *inst, void *data) {
  wire_writer *w = data;
  if (inst->op == VIR_OP_SHARED)
    about(w, inst)->slot = vir_add_inner_slot(w, w->kernel, inst);
  if (inst->op != VIR_OP_LEN && !vir_op_is(inst->op, VIR_ACCESS))
    return;
  wire_slot *slot = vir_slot_of(w, vir_arg(inst, 0));
  slot->element = vir_arg(inst, 0)->type->element;
  *(vir_is_atomic(inst) ? &slot->has_atomics : &slot->has_plain_use) = true;
}

static void load_scalar(wire_writer *w, const vir_value *param, wire_slot *slot) {
  w->place = param;
  if (param->type->bits > 32 || param->type->lanes > 1 || (param->type->bits < 16 && vir_is_small(param->type)))
    VIR_CANNOT_EXPRESS(w->kernel, &slot->param, "a scalar parameter of %s\nnote: pass it in a buffer",
                       param->type->name);
  *about(w, param) = (wire_value){open_let(w, slot->param.info.name), .is_varying = true};
  vir_put_scalar(w, slot, param->type);
  vir_close_node(w);
}

void vir_put_kernel(wire_writer *w, const vir_func *kernel, vir_values arguments, const wire_value *known) {
  const vir_region *body = kernel->body->region;
  w->kernel = kernel;
  w->has_returned = false;
  w->uses = vir_find_uses(kernel);
  w->values = VIR_SIDE_ARRAY(kernel->body, wire_value);
  for (uint32_t i = 0; i < body->params.count; i++) {
    const vir_value *param = body->params.items[i];
    const vir_value *argument = arguments.items[i];
    if (param->type->kind == VIR_TYPE_BUFFER)
      about(w, param)->slot = known[vir_buffer_root(argument)->id].slot;
    else if (vir_is_const(argument))
      declare(w, param, argument);
    else if (w->uses[param->id].count)
      load_scalar(w, param, known[argument->id].slot);
  }
  vir_walk(body, note_buffers, w);
  put_insts(w, body);
}
