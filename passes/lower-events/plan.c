#include "passes/lower-events/plan.h"

#include "analysis/classes.h"
#include "analysis/effects.h"
#include "analysis/slice.h"

static bool is_cached(const vir_value *value) { return value->op == VIR_OP_PER_DATASET || value->op == VIR_OP_COLUMN; }
static bool is_invariant(const vir_value *value) {
  return value->op == VIR_OP_PER_CALL || value->op == VIR_OP_PARAMETER;
}

/* Whether the stage reads the value from an earlier one. */
static bool is_cut(const vir_value *value, void *data) {
  const vir_model_stage *stage = data;
  if (*stage == VIR_STAGE_EVENTS)
    return is_cached(value) || is_invariant(value);
  return *stage == VIR_STAGE_CHAIN && value->op == VIR_OP_OVER_EVENTS;
}

/* Planning */

static vir_model_stage earliest_stage(unsigned sources) {
  if (sources & VIR_FROM_SUM)
    return VIR_STAGE_CHAIN;
  if (!(sources & VIR_FROM_EVENT))
    return VIR_STAGE_INVARIANTS;
  return sources & VIR_FROM_PARAMETER ? VIR_STAGE_EVENTS : VIR_STAGE_FILL;
}

static void find_checks(vir_plan *plan) {
  const vir_func *model = plan->model;
  const unsigned *sources = vir_analyze_sources(model);
  vir_effect_table effects = vir_analyze_effects(model);
  VIR_LIST(vir_value *) checks[VIR_STAGE_COUNT] = {0};
  VIR_EACH_INST(inst, model->body->region)
    if (vir_has_side_effects(effects.of[inst->id]))
      VIR_PUSH(&model->module->context->scratch, checks[earliest_stage(sources[inst->id])], (vir_value *)inst);
  for (int stage = 0; stage < VIR_STAGE_COUNT; stage++)
    plan->checks[stage] = (vir_values){checks[stage].items, (uint32_t)checks[stage].count};
}

static const bool *slice_of(const vir_plan *plan, vir_model_stage stage, vir_values roots) {
  return vir_slice(plan->model, vir_join_values(plan->model->module->context, roots, plan->checks[stage]), is_cut,
                   &stage);
}

static void hand_over(vir_plan *plan, vir_handover *handover, const vir_value *value) {
  VIR_PUSH(&plan->model->module->context->scratch, handover->values, (vir_value *)value);
  plan->offsets[value->id] = handover->size;
  handover->size += vir_part_count(value->type);
  if (handover->size > VIR_MAX_MODEL_INPUTS)
    VIR_REFUSE(plan->model, value, "one stage of '%s' hands more than the limit of %d reals to the next",
               plan->model->name, VIR_MAX_MODEL_INPUTS);
}

static void place_weight(vir_plan *plan) {
  plan->weight = plan->model->info.weight == VIR_NO_WEIGHT ? VIR_NO_WEIGHT : plan->cache.size;
  /* A tile has at least one row, so that its place tells its events. */
  plan->cache.size += plan->weight != VIR_NO_WEIGHT || plan->cache.size == 0;
}

/* Each lane has a partial sum of each real, and all of them must fit in one buffer. */
static void limit_groups(vir_plan *plan) {
  enum { MOST_PARTIAL_SUMS = 1 << 27 };
  plan->groups = VIR_MIN(plan->groups, MOST_PARTIAL_SUMS / plan->tile / plan->sums.size);
}

vir_plan vir_plan_model(const vir_func *model, const vir_target *target) {
  /* A CPU's workgroup is one gang, which then reads its part of the cache from end to end. The number of workgroups
   * fixes the order of the sums, so it must not depend on that of threads. */
  bool has_few_threads = vir_target_is_cpu(target);
  vir_plan plan = {.model = model,
                   .tile = has_few_threads ? vir_register_lanes(target) : VIR_EVENT_ROUNDING,
                   .groups = has_few_threads ? 512 : 1024,
                   .sums.size = VIR_VALUE_ROWS,
                   .offsets = VIR_SIDE_ARRAY(model->body, uint32_t)};
  find_checks(&plan);
  const vir_region *body = model->body->region;
  vir_values results = vir_tabulated(model);
  vir_values gradient = vir_values_after(body->last->args, results.count);

  const bool *in_chain = slice_of(&plan, VIR_STAGE_CHAIN, gradient);
  VIR_EACH_INST(inst, body)
    if (in_chain[inst->id] && inst->op == VIR_OP_OVER_EVENTS)
      hand_over(&plan, &plan.sums, inst);
  vir_values roots = vir_join_values(model->module->context, results, vir_handed_over(&plan.sums));
  const bool *in_events = slice_of(&plan, VIR_STAGE_EVENTS, roots);
  VIR_EACH_INST(inst, body)
    if (in_events[inst->id] && (is_cached(inst) || is_invariant(inst)))
      hand_over(&plan, is_cached(inst) ? &plan.cache : &plan.invariants, inst);
  place_weight(&plan);
  limit_groups(&plan);
  return plan;
}

/* Building */

typedef struct stage_builder {
  const vir_plan *plan;
  vir_model_stage stage;
  const vir_stage_inputs *inputs;
} stage_builder;

static vir_value *load_parts(vir_builder *b, const vir_value *like, vir_value *buffer, vir_value *first,
                             uint32_t stride) {
  return vir_build_typed(b, VIR_OP_LOAD_PARTS, like->type, VIR_VALUES(buffer, first, vir_const_u32(b, stride)));
}

static vir_value *read_cut(vir_builder *b, const stage_builder *s, const vir_value *old) {
  const vir_stage_inputs *in = s->inputs;
  uint32_t offset = s->plan->offsets[old->id];
  if (is_cached(old))
    return load_parts(b, old, in->cache, vir_build_imm(b, VIR_OP_ADD, in->place, (uint64_t)offset * s->plan->tile),
                      s->plan->tile);
  if (is_invariant(old))
    return load_parts(b, old, in->invariants, vir_const_u32(b, offset), 1);
  /* Each total is a sum and what rounding took from it. */
  vir_value *sum = load_parts(b, old, in->totals, vir_const_u32(b, 2 * offset), 2);
  return vir_shaped_add(b, sum, load_parts(b, old, in->totals, vir_const_u32(b, 2 * offset + 1), 2));
}

static vir_value *need_input(const stage_builder *s, const vir_value *old, vir_value *input) {
  static const char *const reasons[] = {
      [VIR_STAGE_FILL] = "what is cached by a 'per_dataset'",
      [VIR_STAGE_INVARIANTS] = "what a 'per_call' computes once",
      [VIR_STAGE_EVENTS] = "the events",
      [VIR_STAGE_CHAIN] = "the gradient, other than through an 'over_events'",
  };
  if (!input)
    VIR_REFUSE(s->plan->model, old, "this '%s' cannot reach %s", vir_ops[old->op].name, reasons[s->stage]);
  return input;
}

static uint32_t input_index(const vir_func *model, const vir_value *old) {
  if (!vir_is_flat_input(model, old))
    vir_fail_missing_pass(model, old, "flatten-models");
  return (uint32_t)vir_arg(old, 0)->imm;
}

/* What stands for an op that only a model has, or NULL for another. */
static vir_value *replacement(vir_rewriter *r, const vir_value *old) {
  const stage_builder *s = r->data;
  const vir_func *model = s->plan->model;
  vir_builder *b = r->b;
  switch (old->op) {
  case VIR_OP_COLUMN: {
    uint32_t column = input_index(model, old);
    vir_value *table = need_input(s, old, s->inputs->table);
    vir_value *row = vir_build_imm(b, VIR_OP_MUL, s->inputs->event, model->info.columns);
    return load_parts(b, old, table, vir_build_imm(b, VIR_OP_ADD, row, column), 1);
  }
  case VIR_OP_PARAMETERS:
  case VIR_OP_PARAMETER: {
    vir_value *index = vir_const_u32(b, input_index(model, old));
    return vir_load(b, need_input(s, old, s->inputs->parameters), index);
  }
  case VIR_OP_EVENT_ID: return need_input(s, old, s->inputs->event);
  case VIR_OP_PER_DATASET:
  case VIR_OP_PER_CALL:
  case VIR_OP_OVER_EVENTS: return vir_mapped(r, vir_arg(old, 0));
  case VIR_OP_SOLVE:
  case VIR_OP_SOLVE_DAGGER: {
    vir_values args = vir_mapped_all(r, old->args);
    return s->inputs->event ? vir_build(b, old->op, VIR_VALUES(args.items[0], args.items[1], s->inputs->event)) : NULL;
  }
  case VIR_OP_CALL: vir_fail_missing_pass(model, old, "inline");
  default: return NULL;
  }
}

static bool rewrite(vir_rewriter *r, const vir_value *old) {
  stage_builder *s = r->data;
  vir_value *value = !old->parent->owner && is_cut(old, &s->stage) ? read_cut(r->b, s, old) : replacement(r, old);
  if (value)
    vir_map_to(r, old, value);
  return value != NULL;
}

vir_values vir_build_stage(vir_builder *b, const vir_plan *plan, vir_model_stage stage, const vir_stage_inputs *inputs,
                           vir_values roots) {
  const vir_body *body = plan->model->body;
  const bool *is_needed = slice_of(plan, stage, roots);
  vir_rewriter r = {b, VIR_SIDE_ARRAY(body, vir_value *), rewrite, &(stage_builder){plan, stage, inputs}};
  vir_map_all(&r, body->region->params, inputs->arguments);
  VIR_EACH_INST(inst, body->region)
    if (is_needed[inst->id])
      vir_rewrite_inst(&r, inst);
  b->loc = body->region->last->loc;
  return vir_mapped_all(&r, roots);
}
