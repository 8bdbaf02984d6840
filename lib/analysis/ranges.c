#include "analysis/ranges.h"

/* How many ops a condition is followed through, forwards or backwards, and how many bounds a value keeps. They make the
 * cost of a query constant. */
enum { REACH = 6, MOST_BOUNDS = 8 };

typedef struct vir_knowledge {
  bool is_defined;
  vir_range range; /* From the definition, narrowed by the assumptions about this very value. */
  const vir_bound *bounds;
  uint32_t bound_count;
  vir_range refined; /* Also by those about its operands. It holds in one epoch. */
  uint32_t refined_in;
} vir_knowledge;

/* What was known before the assumption. */
typedef struct vir_assumption {
  uint32_t id;
  vir_knowledge before;
} vir_assumption;

static vir_arena *scratch(const vir_ranges *r) { return &r->func->module->context->scratch; }

static void make_room(vir_ranges *r, uint32_t id) {
  size_t needed = VIR_MAX(id + 1, r->func->body ? r->func->body->value_count : 0);
  r->known.items =
      vir_reserve(scratch(r), r->known.items, r->known.count, needed, &r->known.capacity, sizeof(vir_knowledge));
  r->known.count = r->known.capacity;
}

static inline vir_knowledge *knowledge(vir_ranges *r, const vir_value *value) {
  if (value->id >= r->known.count)
    make_room(r, value->id);
  vir_knowledge *known = &r->known.items[value->id];
  if (!known->is_defined)
    *known = (vir_knowledge){.is_defined = true, .range = vir_full_range(value->type), .refined_in = UINT32_MAX};
  return known;
}

static vir_range id_range(const vir_func *func, const vir_value *inst) {
  uint64_t size = VIR_MAX(func->workgroup[inst->imm], 1);
  uint64_t most_launched = VIR_MAX_GRID_LANES / VIR_MAX(vir_nominal_size(func, (int)inst->imm), 1);
  uint64_t groups = vir_running_groups(func, (int)inst->imm, (uint32_t)most_launched);
  bool starts_span = func->kind == VIR_TASK && inst->imm == 0;
  switch (inst->op) {
  case VIR_OP_LOCAL_ID: return (vir_range){0, size - 1, 0};
  case VIR_OP_GLOBAL_ID: return (vir_range){0, groups * size - 1, 0};
  case VIR_OP_GROUP_ID: return (vir_range){0, groups - 1, starts_span ? vir_trailing_zeros(func->grain) : 0};
  case VIR_OP_SPAN_END: return (vir_range){1, groups, 0};
  default: return (vir_range){1, most_launched, 0};
  }
}

/* Of a `udot` of any word with a literal one. */
static vir_range dot_range(uint64_t weights) {
  uint64_t sum = 0;
  for (; weights; weights >>= 8)
    sum += weights & UINT8_MAX;
  return (vir_range){0, UINT8_MAX * sum, 0};
}

static vir_range refine(vir_ranges *r, const vir_value *value, unsigned reach);

static vir_range compute(vir_ranges *r, const vir_value *inst, unsigned reach) {
  vir_range full = vir_full_range(inst->type);
  if (!vir_has_range(inst->type))
    return full;
  if (inst->op == VIR_OP_LEN)
    return vir_length_range(r->func, vir_arg(inst, 0));
  if (inst->op == VIR_OP_SPLAT)
    return refine(r, vir_arg(inst, 0), reach);
  if (inst->op == VIR_OP_UDOT && inst->type == &vir_u32 && vir_arg(inst, 1)->type == &vir_u32 &&
      vir_is_const(vir_arg(inst, 1)))
    return dot_range(vir_arg(inst, 1)->imm);
  if (inst->op == VIR_OP_IOTA)
    return vir_meet_ranges(full, (vir_range){0, inst->type->lanes - 1, 0});
  if (vir_ops[inst->op].rule == VIR_RULE_INDEX && r->func->kind != VIR_FUNC)
    return vir_meet_ranges(full, id_range(r->func, inst));
  if (!vir_op_is(inst->op, VIR_LANEWISE) || !vir_has_range(vir_arg(inst, 0)->type))
    return full;
  vir_range args[3];
  for (uint32_t i = 0; i < inst->args.count; i++)
    args[i] = refine(r, vir_arg(inst, i), reach);
  return vir_meet_ranges(full, vir_lanewise_range(inst, args));
}

static vir_range refine(vir_ranges *r, const vir_value *value, unsigned reach) {
  if (vir_is_const(value))
    return vir_exact_range(value->imm);
  const vir_knowledge *known = knowledge(r, value);
  if (known->refined_in == r->epoch)
    return known->refined;
  vir_range range = known->range;
  if (reach == 0 || r->assumptions.count == 0)
    return range;
  range = vir_meet_ranges(range, compute(r, value, reach - 1));
  knowledge(r, value)->refined = range;
  knowledge(r, value)->refined_in = r->epoch;
  return range;
}

vir_range vir_range_of(vir_ranges *r, const vir_value *value) { return refine(r, value, REACH); }
vir_range vir_range_if_built(vir_ranges *r, const vir_value *inst) { return compute(r, inst, REACH); }

const vir_bound *vir_bounds_of(vir_ranges *r, const vir_value *value) { return knowledge(r, value)->bounds; }

bool vir_is_below(vir_ranges *r, const vir_value *value, const vir_value *bound) {
  for (const vir_bound *known = vir_bounds_of(r, value); known; known = known->next)
    if (known->value == bound)
      return true;
  return false;
}

static void set_range(vir_ranges *r, const vir_value *value, vir_range range) {
  vir_knowledge *known = knowledge(r, value);
  known->range = known->refined = range;
  known->refined_in = r->epoch;
}

void vir_ranges_define(vir_ranges *r, const vir_value *inst) {
  if (vir_has_range(inst->type))
    set_range(r, inst, compute(r, inst, REACH));
  for (uint32_t i = 0; inst->op == VIR_OP_IF && i < inst->results.count; i++) {
    vir_range first = vir_range_of(r, vir_arg(inst->regions[0]->last, i));
    vir_range second = vir_range_of(r, vir_arg(inst->regions[1]->last, i));
    set_range(r, inst->results.items[i], vir_join_ranges(first, second));
  }
}

/* Returns what is known of `value`, to be changed until the region is left. */
static vir_knowledge *assume_about(vir_ranges *r, const vir_value *value) {
  vir_knowledge *known = knowledge(r, value);
  VIR_PUSH(scratch(r), r->assumptions, (vir_assumption){value->id, *known});
  r->epoch++;
  return known;
}

static void assume_below(vir_ranges *r, const vir_value *value, const vir_value *bound) {
  if (value->type != &vir_u32 || vir_is_const(value) || vir_is_const(bound))
    return;
  vir_knowledge *known = assume_about(r, value);
  bool is_full = known->bound_count == MOST_BOUNDS;
  vir_bound *added = VIR_NEW(scratch(r), vir_bound, 1);
  *added = (vir_bound){bound, is_full ? NULL : known->bounds};
  known->bounds = added;
  known->bound_count = is_full ? 1 : known->bound_count + 1;
}

static void assume_range(vir_ranges *r, const vir_value *value, uint64_t lo, uint64_t hi, unsigned reach);

/* An upper bound on a sum, a product or a quotient bounds its operands, if nothing wraps. */
static void bound_operands(vir_ranges *r, const vir_value *inst, uint64_t hi, unsigned reach) {
  if (inst->type != &vir_u32 || !vir_op_is(inst->op, VIR_LANEWISE) || inst->args.count != 2)
    return;
  const vir_value *x = vir_arg(inst, 0);
  vir_range a = vir_range_of(r, x);
  vir_range b = vir_range_of(r, vir_arg(inst, 1));
  bool shifts = inst->op == VIR_OP_SHL || inst->op == VIR_OP_SHR;
  uint64_t factor = shifts ? UINT64_C(1) << (b.lo % 32) : b.lo;
  bool is_known = b.lo == b.hi && factor;
  if (inst->op == VIR_OP_ADD && a.hi + b.hi <= UINT32_MAX && hi >= a.lo + b.lo) {
    assume_range(r, x, 0, hi - b.lo, reach);
    assume_range(r, vir_arg(inst, 1), 0, hi - a.lo, reach);
  } else if ((inst->op == VIR_OP_MUL || inst->op == VIR_OP_SHL) && is_known && a.hi * factor <= UINT32_MAX) {
    assume_range(r, x, 0, hi / factor, reach);
  } else if ((inst->op == VIR_OP_DIV || inst->op == VIR_OP_SHR) && is_known) {
    assume_range(r, x, 0, hi * factor + factor - 1, reach);
  }
}

static void assume_range(vir_ranges *r, const vir_value *value, uint64_t lo, uint64_t hi, unsigned reach) {
  vir_range before = vir_range_of(r, value);
  vir_range after = vir_meet_ranges(before, (vir_range){lo, hi, 0});
  if (after.lo == before.lo && after.hi == before.hi)
    return;
  assume_about(r, value)->range = after;
  if (reach && after.hi < before.hi)
    bound_operands(r, value, after.hi, reach - 1);
}

/* Assumes x < y, or x <= y. */
static void assume_order(vir_ranges *r, const vir_value *x, const vir_value *y, bool is_strict) {
  vir_range a = vir_range_of(r, x);
  vir_range b = vir_range_of(r, y);
  /* If the lesser is not negative, neither is the greater. */
  if (!vir_is_natural(x->type, a))
    return;
  uint64_t greatest = VIR_MIN(b.hi, vir_identity(VIR_OP_MIN, x->type));
  if (is_strict && a.lo >= greatest)
    return;
  assume_range(r, x, 0, greatest - is_strict, REACH);
  assume_range(r, y, a.lo + is_strict, greatest, REACH);
  if (!is_strict)
    return;
  assume_below(r, x, y);
  for (uint32_t i = 0; y->op == VIR_OP_MIN && i < 2; i++)
    assume_below(r, x, vir_arg(y, i));
}

static void assume_equality(vir_ranges *r, const vir_value *x, const vir_value *y, bool is_equal) {
  vir_range a = vir_range_of(r, x);
  vir_range b = vir_range_of(r, y);
  if (is_equal)
    assume_range(r, x, b.lo, b.hi, REACH);
  else if (b.lo == b.hi && a.lo < a.hi)
    assume_range(r, x, a.lo + (a.lo == b.lo), a.hi - (a.hi == b.lo), REACH);
}

static void assume(vir_ranges *r, const vir_value *condition, bool holds, unsigned reach) {
  assume_range(r, condition, holds, holds, 0);
  if (reach == 0 || !vir_op_is(condition->op, VIR_LANEWISE) || !vir_has_range(vir_arg(condition, 0)->type))
    return;
  const vir_value *x = vir_arg(condition, 0);
  const vir_value *y = vir_arg(condition, condition->args.count - 1);
  switch (condition->op) {
  case VIR_OP_NOT: assume(r, x, !holds, reach - 1); break;
  case VIR_OP_AND:
  case VIR_OP_OR:
    if (holds == (condition->op == VIR_OP_AND)) {
      assume(r, x, holds, reach - 1);
      assume(r, y, holds, reach - 1);
    }
    break;
  case VIR_OP_EQ: assume_equality(r, x, y, holds); break;
  case VIR_OP_NE: assume_equality(r, x, y, !holds); break;
  case VIR_OP_LT: assume_order(r, holds ? x : y, holds ? y : x, holds); break;
  case VIR_OP_LE: assume_order(r, holds ? x : y, holds ? y : x, !holds); break;
  case VIR_OP_GT: assume_order(r, holds ? y : x, holds ? x : y, holds); break;
  case VIR_OP_GE: assume_order(r, holds ? y : x, holds ? x : y, !holds); break;
  default: break;
  }
}

static void enter_loop(vir_ranges *r, const vir_value *loop) {
  const vir_value *index = vir_loop_index(loop);
  vir_range from = vir_range_of(r, vir_arg(loop, 0));
  vir_range to = vir_range_of(r, vir_arg(loop, 1));
  unsigned zeros = VIR_MIN(from.zeros, vir_trailing_zeros(loop->imm));
  set_range(r, index, vir_meet_ranges(vir_full_range(&vir_u32), (vir_range){from.lo, VIR_MAX(to.hi, 1) - 1, zeros}));
  assume_order(r, index, vir_arg(loop, 1), true);
}

size_t vir_ranges_enter(vir_ranges *r, const vir_region *region) {
  size_t mark = r->assumptions.count;
  const vir_value *owner = region->owner;
  if (owner->op == VIR_OP_IF)
    assume(r, vir_arg(owner, 0), region == owner->regions[0], REACH);
  else if (owner->op != VIR_OP_WHILE)
    enter_loop(r, owner);
  return mark;
}

void vir_ranges_leave(vir_ranges *r, size_t mark) {
  while (r->assumptions.count > mark) {
    vir_assumption assumption = r->assumptions.items[--r->assumptions.count];
    r->known.items[assumption.id] = assumption.before;
    r->epoch++;
  }
}

static void walk(vir_ranges *r, const vir_region *region, vir_range_visitor visit, void *data) {
  VIR_EACH_INST(inst, region) {
    if (visit)
      visit(r, inst, data);
    VIR_EACH_REGION(inner, inst) {
      size_t mark = vir_ranges_enter(r, inner);
      walk(r, inner, visit, data);
      vir_ranges_leave(r, mark);
    }
    vir_ranges_define(r, inst);
  }
}

vir_ranges vir_analyze_ranges(const vir_func *func, vir_range_visitor visit, void *data) {
  vir_ranges r = {.func = func};
  walk(&r, func->body->region, visit, data);
  return r;
}
