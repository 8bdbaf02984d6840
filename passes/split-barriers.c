/* split-barriers: turns a kernel into a task, in which `lanes` ops run the code between barriers.
 *
 * The `if`s and loops around a barrier are uniform, so they stay outside and run once a workgroup, as do the uniform
 * values. The ops between two barriers are a *run*, and become one `lanes`. A value that a later run needs is computed
 * there again if that is cheap, and otherwise waits in a *slot*: an array with an element for each lane.
 *
 * If nothing ties a lane to its workgroup, one `lanes` covers all the workgroups of the span. */
#include "analysis/effects.h"
#include "analysis/uniformity.h"
#include "passes/pass.h"
#include "passes/prune.h"
#include "passes/slots.h"

enum { MOST_RECOMPUTED = 24 }; /* Ops for one value. */

/* Where a value of the old body lives. */
typedef struct home {
  bool is_per_lane;
  const vir_value *run; /* The op that ends the run which computes it, if one does. */
  uint32_t cost;        /* Of computing it again, or 0 if that cannot be done. */
  bool escapes;         /* It is needed outside its run. */
  vir_value *slot;
  const vir_value *mapped_in; /* The run in which the rewriter's map is right for it. */
} home;

typedef struct splitter {
  vir_rewriter *r;
  vir_effect_table effects;
  const vir_spread *spreads;
  home *homes; /* By id. */
  const vir_value *run;
  vir_value *lane; /* The index of the open `lanes`. */
  /* What the ids are here. global_x is NULL if it follows from the others. */
  vir_value *group_x, *local_id[3], *global_x;
} splitter;

static bool ends_run(const splitter *s, const vir_value *inst) {
  return inst->op == VIR_OP_YIELD || (s->effects.of[inst->id].flags & VIR_EFFECT_SYNCS);
}

static const vir_value *end_of_run(const splitter *s, const vir_value *inst) {
  while (!ends_run(s, inst))
    inst = inst->next;
  return inst;
}

static bool is_uniform(const splitter *s, const vir_value *value) { return vir_is_uniform(s->spreads[value->id]); }

/* Planning */

/* `before` is what the run has done up to `inst`. */
static bool can_precede_run(const splitter *s, const vir_value *inst, vir_effects before) {
  bool is_settled_load =
      inst->op == VIR_OP_LOAD && !inst->inbounds && !vir_may_clobber(&s->effects, before, s->effects.of[inst->id]);
  if (!is_uniform(s, inst) || !(vir_op_is(inst->op, VIR_PURE) || inst->op == VIR_OP_SHARED || is_settled_load))
    return false;
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (s->homes[vir_arg(inst, i)->id].is_per_lane)
      return false;
  return true;
}

static uint32_t cost_to_recompute(const splitter *s, const vir_value *inst) {
  uint32_t cost = 1;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const home *operand = &s->homes[vir_arg(inst, i)->id];
    if (operand->is_per_lane)
      cost += operand->cost ? operand->cost : MOST_RECOMPUTED;
  }
  return vir_op_is(inst->op, VIR_PURE) && !vir_op_is(inst->op, VIR_MATH) && cost <= MOST_RECOMPUTED ? cost : 0;
}

static void note_escapes(const vir_value *inst, void *data) {
  splitter *s = data;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    home *operand = &s->homes[vir_arg(inst, i)->id];
    /* The op that ends a run takes its uniform operands outside the `lanes`. */
    operand->escapes |= operand->run != s->run || (inst == s->run && is_uniform(s, vir_arg(inst, i)));
  }
}

static void visit_with_regions(const vir_value *inst, void (*visit)(const vir_value *inst, void *data), splitter *s) {
  visit(inst, s);
  VIR_EACH_REGION(inner, inst)
    vir_walk(inner, visit, s);
}

static void plan_run(splitter *s, const vir_value *first, const vir_value *end) {
  vir_effects before = {0};
  s->run = end;
  for (const vir_value *inst = first; inst != end; inst = inst->next) {
    if (!can_precede_run(s, inst, before))
      s->homes[inst->id] = (home){.is_per_lane = true, .run = end, .cost = cost_to_recompute(s, inst)};
    for (uint32_t i = 0; i < inst->results.count; i++)
      s->homes[inst->results.items[i]->id] = (home){.is_per_lane = true, .run = end};
    visit_with_regions(inst, note_escapes, s);
    before.flags |= s->effects.of[inst->id].flags;
    before.writes |= s->effects.of[inst->id].writes;
  }
  note_escapes(end, s);
}

static void plan_merged(splitter *s, vir_values values) {
  for (uint32_t i = 0; i < values.count; i++)
    s->homes[values.items[i]->id].is_per_lane = !is_uniform(s, values.items[i]);
}

static void plan_region(splitter *s, const vir_region *region) {
  plan_merged(s, region->params);
  for (const vir_value *first = region->first, *end = NULL; first; first = end->next) {
    end = end_of_run(s, first);
    plan_run(s, first, end);
    if (end->regions[0] && vir_diverges(s->spreads, end))
      vir_fail_missing_pass(s->r->b->func, end, "converge");
    VIR_EACH_REGION(inner, end)
      plan_region(s, inner);
    plan_merged(s, end->results);
  }
}

/* Slots */

/* The slot of a loop's parameter is that of its result. */
static vir_value *slot_of(splitter *s, const vir_value *value) {
  if (value->op == VIR_OP_PARAM)
    value = value->parent->owner->results.items[value->imm - (value->parent->owner->op == VIR_OP_FOR)];
  home *h = &s->homes[value->id];
  if (!h->slot)
    h->slot = vir_new_slot(s->r->b, value, value->op == VIR_OP_GROUP_ANY ? 1 : vir_workgroup_lanes(s->r->b->func));
  return h->slot;
}

static void save(splitter *s, const vir_value *old, vir_value *lane, vir_value *value) {
  vir_save(s->r->b, slot_of(s, old), lane, value);
}

/* A uniform value is read from the first lane's element, so that needs no open `lanes`. */
static vir_value *restore(splitter *s, const vir_value *old) {
  vir_value *lane = is_uniform(s, old) ? vir_const_u32(s->r->b, 0) : s->lane;
  return vir_restore(s->r->b, slot_of(s, old), lane, old);
}

/* Makes the map right, in the open `lanes`, for the operands that come from other runs. */
static void import_operands(const vir_value *inst, void *data) {
  splitter *s = data;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_value *value = vir_arg(inst, i);
    home *h = &s->homes[value->id];
    if (!h->is_per_lane || h->run == s->run || h->mapped_in == s->run)
      continue;
    h->mapped_in = s->run;
    if (h->cost) {
      import_operands(value, s);
      vir_rewrite_inst(s->r, value);
    } else {
      vir_map_to(s->r, value, restore(s, value));
    }
  }
}

static void export_value(splitter *s, const vir_value *value) {
  const home *h = &s->homes[value->id];
  if (h->escapes && !h->cost)
    save(s, value, s->lane, vir_mapped(s->r, value));
}

/* Building */

static vir_value *id_here(const splitter *s, vir_op op, unsigned axis) {
  vir_builder *b = s->r->b;
  if (op == VIR_OP_LOCAL_ID)
    return s->local_id[axis];
  if (op == VIR_OP_GLOBAL_ID && axis == 0 && s->global_x)
    return s->global_x;
  vir_value *group = axis == 0 ? s->group_x : vir_build_axis(b, VIR_OP_GROUP_ID, axis);
  if (op == VIR_OP_GROUP_ID)
    return group;
  return vir_add(b, vir_build_imm(b, VIR_OP_MUL, group, b->func->workgroup[axis]), s->local_id[axis]);
}

static bool rewrite_id(vir_rewriter *r, const vir_value *inst) {
  splitter *s = r->data;
  vir_builder *b = r->b;
  if (inst->op == VIR_OP_RETURN || inst->op == VIR_OP_CALL)
    vir_fail_missing_pass(b->func, inst, inst->op == VIR_OP_CALL ? "inline" : "converge");
  if (inst->type->lanes > 1)
    vir_fail_missing_pass(b->func, inst, "legalize-types");
  if (inst->op != VIR_OP_LOCAL_ID && inst->op != VIR_OP_GROUP_ID && inst->op != VIR_OP_GLOBAL_ID)
    return false;
  vir_map_to(r, inst, id_here(s, inst->op, (unsigned)inst->imm));
  return true;
}

static void begin_lanes(splitter *s) {
  vir_builder *b = s->r->b;
  s->lane = vir_loop_index(vir_begin_lanes(b, vir_const_u32(b, 0), vir_const_u32(b, vir_workgroup_lanes(b->func))));
  vir_value *rest = s->lane;
  for (unsigned axis = 0; axis < 3; axis++) {
    s->local_id[axis] = vir_build_imm(b, VIR_OP_REM, rest, b->func->workgroup[axis]);
    rest = vir_build_imm(b, VIR_OP_DIV, rest, b->func->workgroup[axis]);
  }
}

/* Stores each lane's share of what `end` takes. */
static void hand_over(splitter *s, const vir_value *end) {
  vir_builder *b = s->r->b;
  import_operands(end, s);
  if (end->op == VIR_OP_GROUP_ANY) {
    vir_begin_if(b, vir_mapped(s->r, vir_arg(end, 0)));
    save(s, end, vir_const_u32(b, 0), vir_const_bool(b, true));
    vir_end(b, VIR_NO_VALUES);
  }
  const vir_value *merge = vir_merge_point(end);
  vir_values merged = merge ? merge->results : VIR_NO_VALUES;
  for (uint32_t i = 0; i < merged.count; i++)
    if (!is_uniform(s, merged.items[i]))
      save(s, merged.items[i], s->lane, vir_mapped(s->r, vir_arg(end, end->args.count - merged.count + i)));
}

static void split_run(splitter *s, const vir_value *first, const vir_value *end) {
  vir_builder *b = s->r->b;
  for (const vir_value *inst = first; inst != end; inst = inst->next)
    if (!s->homes[inst->id].is_per_lane)
      vir_rewrite_inst(s->r, inst);
  if (end->op == VIR_OP_GROUP_ANY)
    save(s, end, vir_const_u32(b, 0), vir_const_bool(b, false));
  s->run = end;
  b->loc = first->loc;
  begin_lanes(s);
  for (const vir_value *inst = first; inst != end; inst = inst->next) {
    if (!s->homes[inst->id].is_per_lane)
      continue;
    visit_with_regions(inst, import_operands, s);
    vir_rewrite_inst(s->r, inst);
    export_value(s, inst);
    for (uint32_t i = 0; i < inst->results.count; i++)
      export_value(s, inst->results.items[i]);
  }
  hand_over(s, end);
  vir_end(b, VIR_NO_VALUES);
}

static bool stays_outside(const vir_rewriter *r, const vir_value *result) { return is_uniform(r->data, result); }
static vir_values split_region(vir_rewriter *r, const vir_region *region);
static const vir_pruner uniform_part = {stays_outside, split_region};

/* What `end` takes once for the whole workgroup. */
static vir_values uniform_operands(splitter *s, const vir_value *end) {
  vir_values values = vir_kept_operands(s->r, &uniform_part, end);
  for (uint32_t i = 0; i < values.count; i++) {
    const vir_value *old = values.items[i];
    values.items[i] = s->homes[old->id].is_per_lane ? restore(s, old) : vir_mapped(s->r, old);
  }
  return values;
}

static vir_values split_region(vir_rewriter *r, const vir_region *region) {
  splitter *s = r->data;
  for (const vir_value *first = region->first, *end = NULL; first; first = end->next) {
    end = end_of_run(s, first);
    split_run(s, first, end);
    if (end->op == VIR_OP_CALL)
      vir_fail_missing_pass(r->b->func, end, "inline");
    if (end->op == VIR_OP_GROUP_ANY)
      vir_map_to(r, end, restore(s, end));
    if (end->regions[0])
      vir_copy_pruned(r, &uniform_part, end, uniform_operands(s, end));
  }
  return uniform_operands(s, region->last);
}

static void build_by_workgroup(splitter *s, const vir_region *body, vir_value *first, vir_value *end) {
  plan_region(s, body);
  s->group_x = vir_loop_index(vir_begin_for(s->r->b, first, end, 1, VIR_NO_VALUES));
  vir_end(s->r->b, split_region(s->r, body));
}

static void build_across_workgroups(splitter *s, const vir_region *body, vir_value *first, vir_value *end) {
  vir_builder *b = s->r->b;
  const uint32_t *size = b->func->workgroup;
  for (unsigned axis = 2; axis > 0; axis--)
    s->local_id[axis] =
        vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, size[axis]), 1, VIR_NO_VALUES));
  vir_value *from = vir_build_imm(b, VIR_OP_MUL, first, size[0]);
  s->global_x = vir_loop_index(vir_begin_lanes(b, from, vir_build_imm(b, VIR_OP_MUL, end, size[0])));
  s->group_x = vir_build_imm(b, VIR_OP_DIV, s->global_x, size[0]);
  s->local_id[0] = vir_build_imm(b, VIR_OP_REM, s->global_x, size[0]);
  vir_rewrite_region(s->r, body);
  for (unsigned axis = 0; axis < 3; axis++)
    vir_end(b, VIR_NO_VALUES);
  /* Each span then starts at a whole gang. */
  b->func->grain = VIR_WIDEST_GANG >> VIR_MIN(vir_trailing_zeros(size[0]), vir_trailing_zeros(VIR_WIDEST_GANG));
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  splitter s = {.effects = vir_analyze_effects(func),
                .spreads = vir_analyze_workgroup(func),
                .homes = VIR_SIDE_ARRAY(func->body, home)};
  unsigned flags = s.effects.all.flags;
  func->kind = VIR_TASK;
  /* Workgroups that cannot tell each other apart do the same work on the same memory. */
  func->serial = !(flags & VIR_EFFECT_READS_GROUP);
  bool is_tied = func->serial || (flags & (VIR_EFFECT_SYNCS | VIR_EFFECT_SHARED | VIR_EFFECT_SUBGROUP));
  bool lies_along_x = func->workgroup[0] >= func->workgroup[1] * func->workgroup[2];

  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, rewrite_id, &s);
  s.r = &r;
  vir_value *first = vir_build_axis(&b, VIR_OP_GROUP_ID, 0);
  vir_value *end = vir_build(&b, VIR_OP_SPAN_END, VIR_NO_VALUES);
  if (!is_tied && lies_along_x)
    build_across_workgroups(&s, func->body->region, first, end);
  else
    build_by_workgroup(&s, func->body->region, first, end);
  vir_end_body(&b, VIR_NO_VALUES);
}

const vir_pass vir_pass_split_barriers = {
    .name = "split-barriers",
    .summary = "Turns a kernel into a task, with a loop over lanes between each two barriers",
    .kinds = VIR_ON_KERNELS,
    .reveals_errors = true,
    .run = run,
};
