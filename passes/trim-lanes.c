/* trim-lanes: narrows each `lanes` to the indices at which its guards let anything happen.
 *
 * Then simplify folds the guards, so whole gangs run without a mask, and `if id == 0` is a single lane. */
#include "analysis/effects.h"
#include "analysis/ranges.h"
#include "passes/pass.h"

/* What holds for the index at every side effect of one `lanes`. */
typedef struct busy_lanes {
  bool has_effect;
  vir_range range;
  const vir_value *bound; /* A value from outside that it is less than, or NULL. */
} busy_lanes;

typedef struct trimmer {
  vir_effect_table effects;
  const vir_value *lanes; /* The last one that the walk has come to. */
  busy_lanes *busy;       /* By the id of a `lanes`. */
} trimmer;

static bool is_inside(const vir_value *value, const vir_value *lanes) {
  const vir_region *region = value->parent;
  while (region && region->depth > lanes->regions[0]->depth)
    region = region->owner->parent;
  return region == lanes->regions[0];
}

static const vir_value *outer_bound(vir_ranges *ranges, const vir_value *lanes) {
  for (const vir_bound *bound = vir_bounds_of(ranges, vir_loop_index(lanes)); bound; bound = bound->next)
    if (!is_inside(bound->value, lanes))
      return bound->value;
  return NULL;
}

static void visit(vir_ranges *ranges, const vir_value *inst, void *data) {
  trimmer *t = data;
  if (inst->op == VIR_OP_LANES)
    t->lanes = inst;
  if (!t->lanes || inst->regions[0] || !vir_has_side_effects(t->effects.of[inst->id]) || !is_inside(inst, t->lanes))
    return;
  busy_lanes *busy = &t->busy[t->lanes->id];
  const vir_value *index = vir_loop_index(t->lanes);
  vir_range range = vir_range_of(ranges, index);
  if (!busy->has_effect)
    *busy = (busy_lanes){true, range, outer_bound(ranges, t->lanes)};
  busy->range = vir_join_ranges(busy->range, range);
  if (busy->bound && !vir_is_below(ranges, index, busy->bound))
    busy->bound = NULL;
}

static bool trim(vir_rewriter *r, const vir_value *inst) {
  const trimmer *t = r->data;
  busy_lanes busy = t->busy[inst->id];
  /* An idle lane still takes part in its subgroup's ops. */
  if (!busy.has_effect || (t->effects.of[inst->id].flags & VIR_EFFECT_SUBGROUP))
    return false;
  /* A ragged start would cost every gang its alignment. */
  uint64_t first = busy.range.lo == busy.range.hi ? busy.range.lo : busy.range.lo / VIR_WIDEST_GANG * VIR_WIDEST_GANG;
  vir_value *from = vir_build_imm(r->b, VIR_OP_MAX, vir_mapped(r, vir_arg(inst, 0)), first);
  vir_value *end = vir_const_u32(r->b, (uint32_t)VIR_MIN(busy.range.hi + 1, UINT32_MAX));
  if (busy.bound)
    end = vir_min(r->b, vir_mapped(r, busy.bound), end);
  vir_copy_lanes(r, inst, from, vir_min(r->b, vir_mapped(r, vir_arg(inst, 1)), end));
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  trimmer t = {.effects = vir_analyze_effects(func), .busy = VIR_SIDE_ARRAY(func->body, busy_lanes)};
  vir_analyze_ranges(func, visit, &t);
  vir_rewrite(func, trim, &t);
}

const vir_pass vir_pass_trim_lanes = {
    .name = "trim-lanes",
    .summary = "Narrows each range of lanes to those that pass its guards",
    .kinds = VIR_ON_TASKS,
    .run = run,
};
