/* simplify: folds constants, applies the algebraic rules, shares common subexpressions, and resolves the branches and
 * loops that value ranges decide.
 *
 * It does all of that in one walk, as a hook on the builder: each op is simplified as it is built, from operands that
 * are simple already and whose ranges are known. What it leaves unused is for dce. */
#include "analysis/effects.h"
#include "interp/scalar.h"
#include "passes/pass.h"
#include "passes/simplify/rules.h"

typedef struct simplifier {
  vir_ranges ranges;        /* Of the new body. */
  vir_effect_table effects; /* Of the old one. */
  vir_table expressions;
  uint32_t memory_version; /* Changes wherever a writable buffer may. */
} simplifier;

enum { MOST_SHARED_OPERANDS = 3 };

static vir_ranges *ranges_of(const vir_builder *b) { return &((simplifier *)b->data)->ranges; }

/* `value`, or the constant that it must be here. */
static vir_value *settled(vir_builder *b, vir_value *value) {
  if (vir_is_const(value) || !vir_has_range(value->type))
    return value;
  vir_range range = vir_range_of(ranges_of(b), value);
  return range.lo == range.hi ? vir_const(b, value->type, range.lo) : value;
}

static vir_value *fold(vir_builder *b, const vir_value *inst) {
  /* A func has no float mode of its own. Math functions are folded once they are expanded, to give the same bits. */
  bool is_inexact = vir_op_is(inst->op, VIR_MATH) && inst->op != VIR_OP_CANONICAL;
  if (!vir_op_is(inst->op, VIR_LANEWISE) || is_inexact)
    return NULL;
  uint64_t args[3] = {0};
  const vir_type *from = vir_arg(inst, inst->args.count - 1)->type;
  if (b->func->kind == VIR_FUNC && (vir_is_float(from) || vir_is_float(inst->type)))
    return NULL;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    if (!vir_is_const(vir_arg(inst, i)))
      return NULL;
    args[i] = vir_arg(inst, i)->imm;
  }
  return vir_const(b, inst->type, vir_eval_lane(inst->op, from, inst->type, args, b->func->float_mode));
}

static vir_value *simpler(vir_builder *b, const vir_value *inst) {
  simplifier *s = b->data;
  if (vir_op_is(inst->op, VIR_SHAPED))
    return vir_apply_shape_rules(b, inst);
  vir_value *value = fold(b, inst);
  if (!value && vir_has_range(inst->type)) {
    vir_range range = vir_range_if_built(&s->ranges, inst);
    value = range.lo == range.hi ? vir_const(b, inst->type, range.lo) : NULL;
  }
  return value ? value : vir_apply_rules(b, &s->ranges, inst);
}

static bool reads_writable(const vir_func *func, const vir_value *inst) {
  if (!vir_op_is(inst->op, VIR_READS))
    return false;
  const vir_value *root = vir_buffer_root(vir_arg(inst, 0));
  return func->kind == VIR_FUNC || root->op != VIR_OP_PARAM || func->params.items[root->imm].info.role != VIR_ROLE_IN;
}

static vir_value *append(vir_builder *b, const vir_value *inst) {
  vir_value *value = vir_append(b, inst);
  vir_ranges_define(ranges_of(b), value);
  return value;
}

/* Where the ops that are equal to `inst` are kept. No `imm` but an axis is in an op that is shared. */
static void **slot_of(vir_builder *b, const vir_value *inst) {
  _Static_assert(VIR_OP_COUNT <= 1 << 8 && VIR_MAX_VALUES < 1 << 24, "ops and ids must fit their bits of the key");
  simplifier *s = b->data;
  uint64_t ids[MOST_SHARED_OPERANDS] = {0};
  for (uint32_t i = 0; i < inst->args.count; i++)
    ids[i] = vir_arg(inst, i)->id + 1;
  bool swaps = vir_op_is(inst->op, VIR_COMMUTES) && ids[0] > ids[1];
  uint64_t version = reads_writable(b->func, inst) ? s->memory_version : 0;
  uint64_t head = ids[swaps] | ids[!swaps] << 24 | (uint64_t)inst->op << 48 | (uint64_t)inst->combine << 56;
  uint64_t tail = ids[2] | (inst->imm & UINT8_MAX) << 24 | version << 32;
  return vir_table_slot(&b->context->scratch, &s->expressions, (uintptr_t)inst->type, head, tail);
}

/* An equal op that is visible here, or else a new one. */
static vir_value *share(vir_builder *b, const vir_value *inst) {
  void **slot = slot_of(b, inst);
  vir_value *earlier = *slot;
  if (earlier && vir_region_is_open(earlier->parent))
    return settled(b, earlier);
  return *slot = append(b, inst);
}

static vir_value *simplify_op(vir_builder *b, const vir_value *given) {
  simplifier *s = b->data;
  vir_value inst = *given;
  inst.args.items = VIR_NEW_UNSET(&b->context->scratch, vir_value *, given->args.count);
  bool swaps = vir_op_is(inst.op, VIR_COMMUTES) && vir_is_const(settled(b, vir_arg(given, 0)));
  for (uint32_t i = 0; i < inst.args.count; i++)
    inst.args.items[i ^ swaps] = settled(b, vir_arg(given, i));

  bool is_pure = vir_op_is(inst.op, VIR_PURE);
  vir_value *value = is_pure ? simpler(b, &inst) : NULL;
  if (value)
    return value;
  if (vir_op_is(inst.op, VIR_WRITES | VIR_SYNCS) || inst.callee)
    s->memory_version++;
  else if ((is_pure || vir_op_is(inst.op, VIR_READS)) && inst.args.count <= MOST_SHARED_OPERANDS)
    return share(b, &inst);
  return append(b, &inst);
}

/* Rewrites an arm into the region that has just been opened. */
static vir_values rewrite_arm(vir_rewriter *r, const vir_region *old) {
  simplifier *s = r->data;
  size_t mark = vir_ranges_enter(&s->ranges, r->b->region);
  vir_values yields = vir_rewrite_region(r, old);
  vir_ranges_leave(&s->ranges, mark);
  return yields;
}

static void simplify_if(vir_rewriter *r, const vir_value *inst) {
  vir_builder *b = r->b;
  vir_value *condition = settled(b, vir_mapped(r, vir_arg(inst, 0)));
  if (vir_is_const(condition)) {
    vir_map_all(r, inst->results, vir_rewrite_region(r, inst->regions[!condition->imm]));
    return;
  }
  vir_value *op = vir_begin_if(b, condition);
  vir_values first = rewrite_arm(r, inst->regions[0]);
  bool is_empty = !b->region->first;
  vir_else(b, first);
  vir_values second = rewrite_arm(r, inst->regions[1]);
  is_empty &= !b->region->first;
  vir_values results = vir_end(b, second);
  vir_ranges_define(ranges_of(b), op);
  for (uint32_t i = 0; i < results.count; i++) {
    bool is_choice = is_empty || first.items[i] == second.items[i];
    vir_map_to(r, inst->results.items[i],
               is_choice ? vir_select(b, condition, first.items[i], second.items[i]) : results.items[i]);
  }
}

/* Replaces a loop that runs never, or exactly once. `args` are its new operands. */
static bool remove_loop(vir_rewriter *r, const vir_value *loop, vir_values args) {
  vir_ranges *ranges = ranges_of(r->b);
  vir_values inits = vir_values_after(args, args.count - loop->results.count);
  vir_range first = vir_range_of(ranges, args.items[0]);
  vir_range second = loop->op == VIR_OP_WHILE ? first : vir_range_of(ranges, args.items[1]);
  if (loop->op == VIR_OP_WHILE ? first.hi == 0 : first.lo >= second.hi) {
    vir_map_all(r, loop->results, inits);
    return true;
  }
  if (loop->op != VIR_OP_FOR || first.hi >= second.lo || second.hi - first.lo > loop->imm)
    return false;
  vir_map_all(r, loop->regions[0]->params, vir_prepend(r->b, args.items[0], inits));
  vir_map_all(r, loop->results, vir_rewrite_region(r, loop->regions[0]));
  return true;
}

static bool never_changes(const vir_value *loop, uint32_t carried) {
  const vir_value *next = vir_loop_nexts(loop).items[carried];
  return next == vir_loop_carried(loop).items[carried] || next == vir_loop_inits(loop).items[carried];
}

/* Makes a loop from x to x + n count from 0 to n, so that lanes which differ only in x take the same turns. Returns x,
 * or NULL if it leaves the operands as they are. */
static vir_value *rebase(vir_builder *b, vir_values args) {
  vir_ranges *ranges = ranges_of(b);
  vir_value *from = args.items[0];
  if (vir_is_const(from))
    return NULL;
  vir_value *length = vir_sub(b, args.items[1], from);
  if (length->op == VIR_OP_SUB || vir_range_of(ranges, from).hi + vir_range_of(ranges, length).hi > UINT32_MAX)
    return NULL;
  args.items[0] = vir_const_u32(b, 0);
  args.items[1] = length;
  return from;
}

static void simplify_loop(vir_rewriter *r, const vir_value *old) {
  simplifier *s = r->data;
  vir_value inst = vir_remapped(r, old);
  for (uint32_t i = 0; i < inst.args.count; i++)
    inst.args.items[i] = settled(r->b, inst.args.items[i]);
  if (remove_loop(r, old, inst.args))
    return;
  /* A load in the body also sees what later ops wrote in the turn before. */
  s->memory_version += vir_has_side_effects(s->effects.of[old->id]);
  vir_value *base = old->op == VIR_OP_FOR && old->imm == 1 ? rebase(r->b, inst.args) : NULL;
  vir_value *loop = vir_begin(r->b, inst);
  size_t mark = vir_ranges_enter(&s->ranges, loop->regions[0]);
  vir_map_all(r, old->regions[0]->params, loop->regions[0]->params);
  if (base)
    vir_map_to(r, vir_loop_index(old), vir_add(r->b, base, vir_loop_index(loop)));
  for (uint32_t i = 0; i < old->results.count; i++)
    if (never_changes(old, i))
      vir_map_to(r, vir_loop_carried(old).items[i], vir_loop_inits(loop).items[i]);
  vir_values results = vir_end(r->b, vir_rewrite_region(r, old->regions[0]));
  vir_ranges_leave(&s->ranges, mark);
  for (uint32_t i = 0; i < results.count; i++)
    vir_map_to(r, old->results.items[i], (never_changes(old, i) ? vir_loop_inits(loop) : results).items[i]);
}

static bool simplify_control(vir_rewriter *r, const vir_value *inst) {
  if (inst->op == VIR_OP_IF)
    simplify_if(r, inst);
  else if (inst->regions[0])
    simplify_loop(r, inst);
  return inst->regions[0] != NULL;
}

/* With each id and length read once, at the top, what a condition says about it holds for all its uses. */
static void read_at_top(const vir_value *inst, void *data) {
  vir_rewriter *r = data;
  if (vir_ops[inst->op].rule == VIR_RULE_INDEX || (inst->op == VIR_OP_LEN && vir_arg(inst, 0)->op == VIR_OP_PARAM))
    vir_rewrite_inst(r, inst);
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  simplifier s = {.ranges.func = func, .effects = vir_analyze_effects(func), .memory_version = 1};
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, simplify_control, &s);
  b.hook = simplify_op;
  b.data = &s;
  vir_walk(func->body->region, read_at_top, &r);
  vir_end_body(&b, vir_rewrite_region(&r, func->body->region));
}

const vir_pass vir_pass_simplify = {
    .name = "simplify",
    .summary = "Folds constants, applies algebraic rules and value ranges, and shares common subexpressions",
    .kinds = VIR_ON_ALL,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
