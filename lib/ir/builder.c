#include "ir/builder.h"

#include "ir/number.h"
#include "ir/typing.h"

#include <string.h>

static const vir_value blank; /* Copying this is several times as fast as the string store that clears a struct. */

enum { OPERANDS_PER_VALUE = 16 }; /* They take about the same memory. */

static _Noreturn void refuse_growth(const vir_builder *b, const vir_func *callee) {
  vir_arena *scratch = &b->context->scratch;
  const char *cause = callee ? vir_format(scratch, "inlining this call of '%s' in ", callee->name) : "";
  VIR_REFUSE(b->func, b, "%s'%s' takes the module past the limit of %u values\nnote: %s", cause, b->func->name,
             b->value_limit, callee ? "call it from a loop, and in fewer places" : "use loops, or several modules");
}

/* A call weighs what it will once it is inlined, so that too much is refused before any of it is built. */
static inline void add_weight(vir_builder *b, uint32_t weight, const vir_func *callee) {
  if (b->weight_elsewhere + b->body->weight + weight > b->value_limit)
    refuse_growth(b, callee);
  b->body->weight += weight;
}

/* The list of its operands lies right behind it. */
static inline vir_value *new_value(vir_builder *b, vir_op op, const vir_type *type, uint32_t operands) {
  add_weight(b, 1 + operands / OPERANDS_PER_VALUE, NULL);
  vir_value *value = vir_allocate_unset(&b->body->arena, 1, sizeof *value + operands * sizeof(vir_value *));
  *value = blank;
  value->args = (vir_values){(vir_value **)(value + 1), operands};
  value->op = op;
  value->id = b->body->value_count++;
  value->type = type;
  value->parent = b->region;
  value->loc = b->loc;
  b->body->has_shapes |= vir_op_is(op, VIR_SHAPED) || vir_may_be_shaped(type);
  return value;
}

static vir_values body_values(vir_builder *b, uint32_t count) {
  return (vir_values){VIR_NEW(&b->body->arena, vir_value *, count), count};
}

vir_values vir_new_values(vir_builder *b, uint32_t count) {
  return (vir_values){VIR_NEW(&b->context->scratch, vir_value *, count), count};
}

vir_values vir_prepend(vir_builder *b, vir_value *first, vir_values rest) {
  vir_values all = vir_new_values(b, rest.count + 1);
  all.items[0] = first;
  for (uint32_t i = 0; i < rest.count; i++)
    all.items[i + 1] = rest.items[i];
  return all;
}

/* A copy of `inst` on `args`, which is in no region's list yet. */
static vir_value *new_inst(vir_builder *b, const vir_value *inst, vir_values args) {
  vir_value *copy = new_value(b, inst->op, inst->type, args.count);
  for (uint32_t i = 0; i < args.count; i++)
    copy->args.items[i] = args.items[i];
  copy->imm = inst->imm;
  copy->combine = inst->combine;
  copy->inbounds = inst->inbounds;
  copy->text = inst->text;
  copy->callee = inst->callee;
  if (!b->func->knows_shapes) {
    b->body->has_shapes |= inst->declared != NULL;
    copy->declared = inst->declared;
    copy->declared_class = inst->declared_class;
  }
  return copy;
}

static vir_value *link_inst(vir_region *region, vir_value *inst) {
  *(region->last ? &region->last->next : &region->first) = inst;
  return region->last = inst;
}

/* Gives `inst` results of the types of `like`. */
static void add_results(vir_builder *b, vir_value *inst, vir_values like) {
  inst->results = body_values(b, like.count);
  for (uint32_t i = 0; i < like.count; i++) {
    vir_value *result = inst->results.items[i] = new_value(b, VIR_OP_RESULT, like.items[i]->type, 0);
    result->imm = i;
    result->owner = inst;
    result->loc = inst->loc;
  }
}

vir_value *vir_append(vir_builder *b, const vir_value *inst) {
  vir_value *copy = new_inst(b, inst, inst->args);
  if (inst->op == VIR_OP_CALL) {
    add_weight(b, inst->callee->body->weight, inst->callee);
    add_results(b, copy, inst->callee->body->region->last->args);
  }
  return link_inst(b->region, copy);
}

static void check(vir_builder *b, vir_value *inst) {
  inst->loc = b->loc;
  inst->parent = b->region;
  inst->type = vir_infer_type(b->func, inst);
}

/* `inst` is typed and checked. */
static vir_value *offer(vir_builder *b, const vir_value *inst) {
  vir_value *replacement = b->hook ? b->hook(b, inst) : NULL;
  return replacement ? replacement : vir_append(b, inst);
}

static vir_value *emit(vir_builder *b, vir_value *inst) {
  check(b, inst);
  if (inst->op != VIR_OP_VIEW)
    return offer(b, inst);
  vir_value view = *inst; /* Of the root, so that no chain of views forms. */
  view.args = VIR_VALUES((vir_value *)vir_buffer_root(vir_arg(inst, 0)));
  return offer(b, &view);
}

vir_value *vir_emit(vir_builder *b, vir_value inst) { return emit(b, &inst); }

vir_value *vir_build_typed(vir_builder *b, vir_op op, const vir_type *type, vir_values args) {
  vir_value inst = blank;
  inst.op = op;
  inst.type = type;
  inst.args = args;
  return emit(b, &inst);
}

vir_value *vir_build(vir_builder *b, vir_op op, vir_values args) { return vir_build_typed(b, op, NULL, args); }

/* Whether the op's rule looks at nothing but the types of its operands, and those are the same in `args`. */
static bool keeps_type(const vir_builder *b, const vir_value *inst, vir_values args) {
  bool holds = vir_op_is(inst->op, VIR_LANEWISE) && !vir_op_is(inst->op, VIR_SHAPED) && !b->body->has_shapes;
  for (uint32_t i = 0; i < args.count; i++)
    holds &= args.items[i]->type == vir_arg(inst, i)->type;
  return holds;
}

vir_value *vir_emit_like(vir_builder *b, const vir_value *inst, vir_values args) {
  bool is_typed = keeps_type(b, inst, args);
  if (is_typed && !b->hook)
    return link_inst(b->region, new_inst(b, inst, args));
  vir_value copy = *inst;
  copy.args = args;
  copy.loc = b->loc;
  copy.parent = b->region;
  return is_typed ? offer(b, &copy) : emit(b, &copy);
}

vir_value *vir_const(vir_builder *b, const vir_type *type, uint64_t bits) {
  bits &= vir_lane_mask(type);
  void **slot = vir_table_slot(&b->body->arena, &b->body->constants, (uintptr_t)type, bits, 0);
  if (!*slot) {
    vir_value *constant = new_value(b, VIR_OP_CONST, type, 0);
    constant->imm = bits;
    constant->parent = NULL;
    *slot = constant;
  }
  return *slot;
}

vir_value *vir_const_float(vir_builder *b, const vir_type *type, double value) {
  return vir_const(b, type, vir_float_bits(type, value));
}

static void open_region(vir_builder *b, vir_value *owner, uint32_t param_count) {
  vir_region *region = VIR_NEW(&b->body->arena, vir_region, 1);
  region->owner = owner;
  region->params = body_values(b, param_count);
  if (owner) {
    region->depth = owner->parent->depth + 1;
    owner->regions[owner->regions[0] != NULL] = region;
  }
  if (region->depth > b->depth_limit)
    VIR_REFUSE(b->func, b, "regions nest deeper than the limit of %u", b->depth_limit);
  b->region = region;
}

static vir_value *set_param(vir_builder *b, uint32_t index, const vir_type *type) {
  vir_value *param = b->region->params.items[index] = new_value(b, VIR_OP_PARAM, type, 0);
  param->imm = index;
  return param;
}

static void close_region(vir_builder *b, vir_values yields) {
  vir_value yield = blank;
  yield.op = VIR_OP_YIELD;
  yield.args = yields;
  check(b, &yield);
  vir_append(b, &yield);
}

vir_value *vir_new_func_param(vir_builder *b, uint32_t index) {
  const vir_param *declared = &b->func->params.items[index];
  const vir_param_info *info = &declared->info;
  vir_value *param = new_value(b, VIR_OP_PARAM,
                               info->role == VIR_ROLE_SCALAR ? info->type : vir_buffer_type(b->context, info->type), 0);
  param->imm = index;
  param->name = info->name;
  param->loc = declared->loc;
  return param;
}

static vir_values begin_body(vir_builder *b, vir_func *func, bool is_derived) {
  *b = (vir_builder){
      .context = func->module->context,
      .func = func,
      .body = vir_func_open_draft(func),
      .loc = func->loc,
      .depth_limit = is_derived || func->kind == VIR_TASK ? VIR_MAX_DEPTH : VIR_MAX_SOURCE_DEPTH,
      .value_limit = is_derived ? VIR_MAX_VALUES : VIR_MAX_SOURCE_VALUES,
      .weight_elsewhere = func->module->weight - vir_share_of_weight(func),
  };
  open_region(b, NULL, (uint32_t)func->params.count);
  b->body->region = b->region;
  for (uint32_t i = 0; i < func->params.count; i++)
    b->region->params.items[i] = vir_new_func_param(b, i);
  return b->region->params;
}

vir_values vir_begin_body(vir_builder *b, vir_func *func) { return begin_body(b, func, func->body != NULL); }
vir_values vir_begin_derived_body(vir_builder *b, vir_func *func) { return begin_body(b, func, true); }

void vir_end_body(vir_builder *b, vir_values results) {
  close_region(b, results);
  vir_func_commit_draft(b->func);
}

vir_value *vir_begin(vir_builder *b, vir_value inst) {
  check(b, &inst);
  vir_value *op = new_inst(b, &inst, inst.args);
  vir_values inits = op->op == VIR_OP_IF ? VIR_NO_VALUES : vir_loop_inits(op);
  uint32_t indices = op->op == VIR_OP_FOR || op->op == VIR_OP_LANES;
  open_region(b, op, indices + inits.count);
  if (indices)
    set_param(b, 0, &vir_u32);
  for (uint32_t i = 0; i < inits.count; i++)
    set_param(b, indices + i, inits.items[i]->type);
  return op;
}

vir_value *vir_begin_if(vir_builder *b, vir_value *condition) {
  return vir_begin(b, (vir_value){.op = VIR_OP_IF, .args = VIR_VALUES(condition)});
}

vir_value *vir_begin_for(vir_builder *b, vir_value *from, vir_value *to, uint32_t step, vir_values inits) {
  return vir_begin(b,
                   (vir_value){.op = VIR_OP_FOR, .args = vir_prepend(b, from, vir_prepend(b, to, inits)), .imm = step});
}

vir_value *vir_begin_while(vir_builder *b, vir_value *condition, vir_values inits) {
  return vir_begin(b, (vir_value){.op = VIR_OP_WHILE, .args = vir_prepend(b, condition, inits)});
}

vir_value *vir_begin_lanes(vir_builder *b, vir_value *from, vir_value *to) {
  return vir_begin(b, (vir_value){.op = VIR_OP_LANES, .args = VIR_VALUES(from, to), .imm = 1});
}

void vir_else(vir_builder *b, vir_values yields) {
  close_region(b, yields);
  open_region(b, b->region->owner, 0);
}

vir_values vir_end(vir_builder *b, vir_values yields) {
  vir_value *op = b->region->owner;
  if (op->op == VIR_OP_IF && !op->regions[1]) {
    vir_else(b, yields);
    yields = VIR_NO_VALUES;
  }
  close_region(b, yields);
  b->region = op->parent;
  add_results(b, op, op->op == VIR_OP_IF ? yields : vir_loop_inits(op));
  /* A real that meets a shaped value may become one. */
  vir_values first = op->op == VIR_OP_IF ? op->regions[0]->last->args : vir_loop_nexts(op);
  for (uint32_t i = 0; i < first.count; i++)
    if (first.items[i]->type != op->results.items[i]->type)
      op->results.items[i]->type = &vir_unknown;
  link_inst(b->region, op);
  return op->results;
}
