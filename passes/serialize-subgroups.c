/* serialize-subgroups: makes one lane of each subgroup, where it is the subgroups that read neighbouring elements.
 *
 * A GPU kernel often gives each subgroup a column of a matrix. As a gang, its lanes would gather from different rows.
 * Instead a lane loops over the old subgroup's *members*, and the gang goes across the columns. The ops up to a
 * reduction are a *run*, with one such loop, which carries the reduction. What a member takes from an earlier run, or
 * by a shuffle from another member, it computes again. */
#include "analysis/effects.h"
#include "analysis/slice.h"
#include "analysis/uniformity.h"
#include "passes/pass.h"

enum { MOST_RECOMPUTED = 48 }; /* Ops for one value. */

/* How a value differs from one subgroup to the next. In this order, operands that add up to NEXT have just one such. */
typedef enum across { SAME, NEXT, OTHER } across;

typedef struct serializer {
  const vir_func *kernel;
  vir_effect_table effects;
  vir_ranges ranges;
  const vir_spread *spreads;
  /* By id */
  across *differences;
  bool *is_past; /* It belongs to a run that has ended. */
  uint32_t column_loads, other_loads, steps;
  bool is_legal;
  vir_value *member; /* The index of the open loop. */
} serializer;

/* Whether it pays */

static bool is_lane_id(const vir_value *value) {
  return (value->op == VIR_OP_LOCAL_ID || value->op == VIR_OP_GLOBAL_ID) && value->imm == 0;
}

static bool is_of_member(const vir_value *inst) {
  return inst->op == VIR_OP_AND && is_lane_id(vir_arg(inst, 0)) && vir_is_const(vir_arg(inst, 1)) &&
         vir_arg(inst, 1)->imm < VIR_SUBGROUP_SIZE;
}

static across difference_of(const serializer *s, const vir_value *inst) {
  if (inst->op == VIR_OP_GROUP_ID)
    return inst->imm == 0 && s->kernel->workgroup[0] == VIR_SUBGROUP_SIZE ? NEXT : SAME;
  uint32_t total = 0;
  for (uint32_t i = 0; i < inst->args.count; i++)
    total += s->differences[vir_arg(inst, i)->id];
  if (total == SAME)
    return is_lane_id(inst) ? OTHER : SAME;
  bool has_literal = inst->args.count == 2 && vir_is_const(vir_arg(inst, 1));
  if (has_literal && is_lane_id(vir_arg(inst, 0)) && inst->op == VIR_OP_SHR)
    return vir_arg(inst, 1)->imm == vir_trailing_zeros(VIR_SUBGROUP_SIZE) ? NEXT : OTHER;
  if (is_of_member(inst))
    return SAME;
  bool wraps = has_literal && (inst->op == VIR_OP_AND || inst->op == VIR_OP_REM);
  return total == NEXT && (inst->op == VIR_OP_ADD || wraps) ? NEXT : OTHER;
}

static void count_loads(const vir_value *inst, void *data) {
  serializer *s = data;
  s->differences[inst->id] = difference_of(s, inst);
  if (inst->op != VIR_OP_LOAD || !inst->parent->owner || !vir_is_loop(inst->parent->owner))
    return;
  s->column_loads += s->differences[vir_arg(inst, 1)->id] == NEXT;
  s->other_loads += s->differences[vir_arg(inst, 1)->id] == OTHER;
}

/* Whether it is legal */

static bool is_reduction(const vir_value *inst) { return inst->op == VIR_OP_SUBGROUP_REDUCE; }

static bool ends_run(const vir_value *inst) {
  return inst->op == VIR_OP_YIELD || is_reduction(inst) ||
         (inst->op == VIR_OP_IF && vir_holds(inst->regions[0], is_reduction));
}

/* Whether the map holds it for every member. */
static bool is_at_hand(const serializer *s, const vir_value *value) {
  if (vir_is_const(value) || is_reduction(value) || (value->op == VIR_OP_PARAM && !value->parent->owner))
    return true;
  return !s->is_past[value->id] && vir_is_uniform(s->spreads[value->id]);
}

static bool can_recompute(serializer *s, const vir_value *value) {
  if (is_at_hand(s, value))
    return true;
  bool is_settled = value->op == VIR_OP_LOAD && !(s->effects.of[value->id].reads & s->effects.all.writes);
  if (++s->steps > MOST_RECOMPUTED || !(vir_op_is(value->op, VIR_PURE) || is_settled))
    return false;
  for (uint32_t i = 0; i < value->args.count; i++)
    if (!can_recompute(s, vir_arg(value, i)))
      return false;
  return true;
}

static void need_again(serializer *s, const vir_value *value) {
  s->steps = 0;
  s->is_legal &= can_recompute(s, value);
}

static void check_input(const vir_value *input, void *data) {
  serializer *s = data;
  if (s->is_past[input->id])
    need_again(s, input);
}

/* Every member must reach each shuffle, and give what another asks for. */
static void check_in_run(const vir_value *inst, void *data) {
  serializer *s = data;
  if (inst->regions[0] && (s->effects.of[inst->id].flags & VIR_EFFECT_SUBGROUP))
    s->is_legal &= !vir_diverges(s->spreads, inst);
  if (inst->op == VIR_OP_SHUFFLE)
    need_again(s, vir_arg(inst, 0));
  if (vir_op_is(inst->op, VIR_SUBGROUP))
    s->is_legal &= inst->op == VIR_OP_SHUFFLE && vir_range_of(&s->ranges, vir_arg(inst, 1)).hi < VIR_SUBGROUP_SIZE;
}

static void retire(const serializer *s, const vir_value *first, const vir_value *end) {
  for (const vir_value *inst = first; inst != end; inst = inst->next) {
    s->is_past[inst->id] = true;
    for (uint32_t i = 0; i < inst->results.count; i++)
      s->is_past[inst->results.items[i]->id] = true;
  }
}

static void check_region(serializer *s, const vir_region *region) {
  const vir_value *first = region->first;
  for (const vir_value *inst = first; inst && s->is_legal; inst = inst->next) {
    if (!ends_run(inst)) {
      vir_visit_inputs(inst, check_input, s);
      check_in_run(inst, s);
      VIR_EACH_REGION(inner, inst)
        vir_walk(inner, check_in_run, s);
      continue;
    }
    if (is_reduction(inst))
      vir_visit_inputs(inst, check_input, s);
    retire(s, first, inst);
    first = inst->next;
    if (inst->op != VIR_OP_IF)
      continue;
    s->is_legal &= !inst->results.count && !vir_diverges(s->spreads, inst);
    need_again(s, vir_arg(inst, 0));
    VIR_EACH_REGION(arm, inst)
      check_region(s, arm);
  }
}

/* Rewriting */

/* What stands for an id or for its lowest bits, or NULL for another op. */
static vir_value *from_member(vir_builder *b, const vir_value *inst, vir_value *member) {
  if (is_of_member(inst))
    return vir_build_imm(b, VIR_OP_AND, member, vir_arg(inst, 1)->imm);
  if (!is_lane_id(inst))
    return NULL;
  return vir_add(b, vir_build_imm(b, VIR_OP_MUL, vir_build_axis(b, inst->op, 0), VIR_SUBGROUP_SIZE), member);
}

static vir_value *recompute(vir_rewriter *r, const vir_value *value, vir_value *member) {
  if (is_at_hand(r->data, value))
    return vir_mapped(r, value);
  vir_value *id = from_member(r->b, value, member);
  if (id)
    return id;
  vir_values args = vir_new_values(r->b, value->args.count);
  for (uint32_t i = 0; i < args.count; i++)
    args.items[i] = recompute(r, vir_arg(value, i), member);
  return vir_emit_like(r->b, value, args);
}

static void import(const vir_value *input, void *data) {
  vir_rewriter *r = data;
  const serializer *s = r->data;
  if (s->is_past[input->id])
    vir_map_to(r, input, recompute(r, input, s->member));
}

static bool for_member(vir_rewriter *r, const vir_value *inst) {
  const serializer *s = r->data;
  vir_value *value = inst->op == VIR_OP_SHUFFLE ? recompute(r, vir_arg(inst, 0), vir_mapped(r, vir_arg(inst, 1)))
                                                : from_member(r->b, inst, s->member);
  if (value)
    vir_map_to(r, inst, value);
  return value != NULL;
}

static void emit_run(vir_rewriter *r, const vir_value *first, const vir_value *end) {
  serializer *s = r->data;
  vir_builder *b = r->b;
  b->loc = first->loc;
  vir_values sum = vir_new_values(b, is_reduction(end));
  if (is_reduction(end))
    sum.items[0] = vir_const(b, end->type, vir_identity(end->combine, end->type));
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, VIR_SUBGROUP_SIZE), 1, sum);
  s->member = vir_loop_index(loop);
  for (const vir_value *inst = first; inst != end; inst = inst->next) {
    vir_visit_inputs(inst, import, r);
    vir_rewrite_inst(r, inst);
  }
  if (is_reduction(end)) {
    vir_visit_inputs(end, import, r);
    sum.items[0] =
        vir_build(b, end->combine, VIR_VALUES(vir_loop_carried(loop).items[0], vir_mapped(r, vir_arg(end, 0))));
  }
  vir_values results = vir_end(b, sum);
  if (is_reduction(end))
    vir_map_to(r, end, results.items[0]);
  retire(s, first, end);
}

static void emit_region(vir_rewriter *r, const vir_region *region) {
  const vir_value *first = region->first;
  for (const vir_value *inst = first; inst; inst = inst->next) {
    if (!ends_run(inst))
      continue;
    emit_run(r, first, inst);
    first = inst->next;
    if (inst->op != VIR_OP_IF)
      continue;
    vir_begin_if(r->b, recompute(r, vir_arg(inst, 0), vir_const_u32(r->b, 0)));
    emit_region(r, inst->regions[0]);
    vir_else(r->b, VIR_NO_VALUES);
    emit_region(r, inst->regions[1]);
    vir_end(r->b, VIR_NO_VALUES);
  }
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  uint32_t lanes = vir_workgroup_lanes(func);
  if (lanes != func->workgroup[0] || lanes % VIR_SUBGROUP_SIZE)
    return;
  serializer s = {func, vir_analyze_effects(func), .is_legal = true};
  unsigned ties = VIR_EFFECT_SYNCS | VIR_EFFECT_SHARED | VIR_EFFECT_RETURNS | VIR_EFFECT_ATOMIC;
  if (!(s.effects.all.flags & VIR_EFFECT_SUBGROUP) || (s.effects.all.flags & ties))
    return;
  s.differences = VIR_SIDE_ARRAY(func->body, across);
  vir_walk(func->body->region, count_loads, &s);
  if (!s.column_loads || s.other_loads)
    return;
  s.ranges = vir_analyze_ranges(func, NULL, NULL);
  s.spreads = vir_analyze_neighbours(func, VIR_SUBGROUP_SIZE);
  s.is_past = VIR_SIDE_ARRAY(func->body, bool);
  check_region(&s, func->body->region);
  if (!s.is_legal)
    return;

  vir_explain(func, func->loc,
              "each subgroup becomes one lane, as it is the subgroups that read neighbouring elements");
  s.is_past = VIR_SIDE_ARRAY(func->body, bool);
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, for_member, &s);
  emit_region(&r, func->body->region);
  vir_end_body(&b, VIR_NO_VALUES);
  vir_resize_workgroup(func, lanes / VIR_SUBGROUP_SIZE, 1, 1);
}

const vir_pass vir_pass_serialize_subgroups = {
    .name = "serialize-subgroups",
    .summary = "Makes one lane of each subgroup, where it is the subgroups that read neighbouring elements",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
