/* vectorize-turns: makes lanes of the turns of a loop, where the kernel's own lanes give no parallelism.
 *
 * The ops that need nothing of the turn before run as lanes, for a *stretch* of turns at a time. What the other ops
 * take from them waits in *tables*, and those then run turn by turn, so floats keep their order. A reduction of
 * integers, or of floats under `reassoc`, gets a partial result for each lane.
 *
 * That is for scalar code. In a loop that many lanes run, the part that is the same in all is tabulated before them. */
#include "ir/number.h"
#include "passes/pass.h"
#include "passes/slots.h"
#include "passes/turns.h"
#include "passes/vectorize-turns/plan.h"
#include "passes/vectorize/gang.h"

enum { STRETCH = VIR_WIDEST_GANG };

typedef struct vectorizer {
  vir_turn_planner planner;
  /* By id */
  const vir_turn_plan **plans;
  vir_value **tables; /* For a result of a loop, its partial results. */
  bool has_any;
} vectorizer;

static bool has_role(const vir_rewriter *r, const vir_value *value, vir_turn_role role) {
  return ((const vectorizer *)r->data)->planner.roles[value->id] == role;
}
static vir_value **table_of(const vir_rewriter *r, const vir_value *value) {
  return &((const vectorizer *)r->data)->tables[value->id];
}

/* Maps the loop's index for a turn, counted from 0. Returns the turn's place in tables of a length that is a power
 * of 2. */
static vir_value *enter_turn(vir_rewriter *r, const vir_value *loop, vir_value *turn, uint32_t length) {
  vir_map_to(r, vir_loop_index(loop), vir_index_in_turn(r, loop, turn));
  return vir_build_imm(r->b, VIR_OP_AND, turn, length - 1);
}

static void make_tables(vir_rewriter *r, const vir_turn_plan *plan, uint32_t length) {
  for (size_t i = 0; i < plan->tabulated.count; i++)
    *table_of(r, plan->tabulated.items[i]) = vir_new_slot(r->b, plan->tabulated.items[i], length);
}

/* Reductions */

static bool is_reduced(const vir_turn_plan *plan, uint32_t index) { return !plan->reductions[index].is_ruled_out; }

static void start_partials(vir_rewriter *r, const vir_turn_plan *plan) {
  vir_builder *b = r->b;
  vir_value *place = vir_loop_index(vir_begin_lanes(b, vir_const_u32(b, 0), vir_const_u32(b, STRETCH)));
  for (uint32_t i = 0; i < plan->loop->results.count; i++) {
    if (!is_reduced(plan, i))
      continue;
    const vir_value *result = plan->loop->results.items[i];
    vir_op op = plan->reductions[i].op;
    vir_value *partials = *table_of(r, result) = vir_new_slot(b, result, STRETCH);
    bool is_float_sum = vir_is_float(result->type) && op == VIR_OP_ADD; /* Only -0 leaves each float as it is. */
    vir_save(b, partials, place,
             is_float_sum ? vir_const_float(b, result->type, -0.0)
                          : vir_const(b, result->type, vir_identity(op, result->type)));
  }
  vir_end(b, VIR_NO_VALUES);
}

static vir_value *combine_partials(vir_rewriter *r, const vir_turn_plan *plan, uint32_t index, vir_value *start) {
  vir_builder *b = r->b;
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, STRETCH), 1, VIR_VALUES(start));
  vir_value *partial = vir_restore(b, *table_of(r, plan->loop->results.items[index]), vir_loop_index(loop), start);
  vir_value *next = vir_build(b, plan->reductions[index].op, VIR_VALUES(vir_loop_carried(loop).items[0], partial));
  return vir_end(b, VIR_VALUES(next)).items[0];
}

/* The two sides. `length` is that of the tables. */

static void emit_parallel_turns(vir_rewriter *r, const vir_turn_plan *plan, vir_value *from, vir_value *to,
                                uint32_t length) {
  const vir_value *loop = plan->loop;
  vir_values carried = vir_loop_carried(loop);
  r->b->loc = loop->loc;
  vir_value *place = enter_turn(r, loop, vir_loop_index(vir_begin_lanes(r->b, from, to)), length);
  for (uint32_t i = 0; i < carried.count; i++)
    if (is_reduced(plan, i))
      vir_map_to(r, carried.items[i], vir_restore(r->b, *table_of(r, loop->results.items[i]), place, carried.items[i]));
  VIR_EACH_INST(inst, loop->regions[0])
    if (!has_role(r, inst, VIR_TURN_SERIAL))
      vir_rewrite_inst(r, inst);
  for (size_t i = 0; i < plan->tabulated.count; i++)
    vir_save(r->b, *table_of(r, plan->tabulated.items[i]), place, vir_mapped(r, plan->tabulated.items[i]));
  for (uint32_t i = 0; i < carried.count; i++)
    if (is_reduced(plan, i))
      vir_save(r->b, *table_of(r, loop->results.items[i]), place, vir_mapped(r, vir_loop_nexts(loop).items[i]));
  vir_end(r->b, VIR_NO_VALUES);
}

/* Returns the carried values. Those of reductions stay as they start. */
static vir_values emit_serial_turns(vir_rewriter *r, const vir_turn_plan *plan, vir_value *from, vir_value *to,
                                    uint32_t length, vir_values inits) {
  const vir_value *loop = plan->loop;
  vir_value *turns = vir_begin_for(r->b, from, to, 1, inits);
  vir_value *place = enter_turn(r, loop, vir_loop_index(turns), length);
  vir_map_all(r, vir_loop_carried(loop), vir_loop_carried(turns));
  for (size_t i = 0; i < plan->tabulated.count; i++)
    vir_map_to(r, plan->tabulated.items[i],
               vir_restore(r->b, *table_of(r, plan->tabulated.items[i]), place, plan->tabulated.items[i]));
  VIR_EACH_INST(inst, loop->regions[0])
    if (has_role(r, inst, VIR_TURN_SERIAL) || has_role(r, inst, VIR_TURN_INDEXING))
      vir_rewrite_inst(r, inst);
  vir_values nexts = vir_new_values(r->b, inits.count);
  for (uint32_t i = 0; i < nexts.count; i++)
    nexts.items[i] =
        is_reduced(plan, i) ? vir_loop_carried(turns).items[i] : vir_mapped(r, vir_loop_nexts(loop).items[i]);
  return vir_end(r->b, nexts);
}

/* A loop in scalar code */

static vir_values emit_stretches(vir_rewriter *r, const vir_turn_plan *plan, vir_value *turns, uint64_t most_turns) {
  vir_builder *b = r->b;
  b->loc = plan->loop->loc;
  make_tables(r, plan, STRETCH);
  if (plan->has_reductions)
    start_partials(r, plan);
  vir_value *stretches =
      vir_begin_for(b, vir_const_u32(b, 0), turns, STRETCH, vir_mapped_all(r, vir_loop_inits(plan->loop)));
  vir_value *first = vir_loop_index(stretches);
  vir_value *end = vir_end_of_stretch(b, first, STRETCH, turns, most_turns);
  emit_parallel_turns(r, plan, first, end, STRETCH);
  vir_values results = vir_end(b, emit_serial_turns(r, plan, first, end, STRETCH, vir_loop_carried(stretches)));
  vir_values totals = vir_new_values(b, results.count);
  for (uint32_t i = 0; i < totals.count; i++)
    totals.items[i] = is_reduced(plan, i) ? combine_partials(r, plan, i, results.items[i]) : results.items[i];
  return totals;
}

static void vectorize_loop(vir_rewriter *r, const vir_turn_plan *plan) {
  vectorizer *v = r->data;
  vir_builder *b = r->b;
  const vir_value *loop = plan->loop;
  vir_value *turns = vir_count_turns(r, loop);
  if (!plan->has_serial && !plan->has_reductions) {
    emit_parallel_turns(r, plan, vir_const_u32(b, 0), turns, STRETCH);
    return;
  }
  /* A few turns do not pay for the tables. simplify drops the arm that is never taken. */
  vir_begin_if(b, vir_build_imm(b, VIR_OP_LT, turns, VIR_FEWEST_TURNS));
  vir_copy_inst(r, loop);
  vir_else(b, vir_mapped_all(r, loop->results));
  vir_map_all(r, loop->results, vir_end(b, emit_stretches(r, plan, turns, vir_turns_of(&v->planner.ranges, loop).hi)));
}

/* A loop that many lanes run */

static uint32_t table_length(vectorizer *v, const vir_value *loop) {
  return (uint32_t)vir_fill_down(vir_turns_of(&v->planner.ranges, loop).hi - 1) + 1;
}

static void tabulate_before(vir_rewriter *r, const vir_value *lanes) {
  vectorizer *v = r->data;
  VIR_EACH_INST(inst, lanes->regions[0]) {
    if (!v->plans[inst->id])
      continue;
    make_tables(r, v->plans[inst->id], table_length(v, inst));
    emit_parallel_turns(r, v->plans[inst->id], vir_const_u32(r->b, 0), vir_count_turns(r, inst), table_length(v, inst));
  }
  r->b->loc = lanes->loc;
}

static bool vectorize(vir_rewriter *r, const vir_value *inst) {
  vectorizer *v = r->data;
  const vir_turn_plan *plan = v->plans[inst->id];
  if (inst->op == VIR_OP_LANES)
    tabulate_before(r, inst);
  if (!plan)
    return false;
  if (!inst->parent->owner || inst->parent->owner->op != VIR_OP_LANES) {
    vectorize_loop(r, plan);
    return true;
  }
  vir_values inits = vir_mapped_all(r, vir_loop_inits(inst));
  vir_map_all(
      r, inst->results,
      emit_serial_turns(r, plan, vir_const_u32(r->b, 0), vir_count_turns(r, inst), table_length(v, inst), inits));
  return true;
}

static const char *describe(const vir_turn_plan *plan, const vir_value *lanes) {
  if (lanes)
    return "what all lanes agree on in this loop is computed before them, with its turns as lanes";
  return plan->has_serial ? "the turns of this loop run as lanes, but for the part that must keep its order"
                          : "the turns of this loop run as lanes";
}

/* Planning takes the outermost loops that pay. */
static void plan_region(vectorizer *v, const vir_region *region, const vir_value *lanes) {
  VIR_EACH_INST(inst, region) {
    const vir_turn_plan *plan = inst->op == VIR_OP_FOR ? vir_plan_turns(&v->planner, inst, lanes) : NULL;
    v->plans[inst->id] = plan;
    v->has_any |= plan != NULL;
    if (plan)
      vir_explain(v->planner.func, inst->loc, "%s", describe(plan, lanes));
    else if (!lanes)
      VIR_EACH_REGION(inner, inst)
        plan_region(v, inner, inst->op == VIR_OP_LANES ? inst : NULL);
  }
}

/* A lane or two are scalar code anyway, and as a loop they may hold lanes. */
typedef struct lone_search {
  vir_effect_table effects;
  bool *is_lone; /* By id. */
  bool has_any;
} lone_search;

static void find_lone_lanes(vir_ranges *ranges, const vir_value *inst, void *data) {
  lone_search *s = data;
  if (inst->op != VIR_OP_LANES || vir_turns_of(ranges, inst).hi > VIR_MOST_SCALAR_LANES)
    return;
  unsigned flags = vir_region_effects(&s->effects, inst->regions[0]).flags;
  s->is_lone[inst->id] = (flags & VIR_EFFECT_LOOPS) && !(flags & VIR_EFFECT_SUBGROUP);
  s->has_any |= s->is_lone[inst->id];
}

static bool make_loop(vir_rewriter *r, const vir_value *inst) {
  if (!((const lone_search *)r->data)->is_lone[inst->id])
    return false;
  vir_explain(r->b->func, inst->loc, "hardly any lanes have work here, so only the turns of loops can be vectorized");
  vir_copy_as_loop(r, inst, vir_mapped(r, vir_arg(inst, 0)), vir_mapped(r, vir_arg(inst, 1)));
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  lone_search lone = {vir_analyze_effects(func), VIR_SIDE_ARRAY(func->body, bool), false};
  vir_analyze_ranges(func, find_lone_lanes, &lone);
  if (lone.has_any)
    vir_rewrite(func, make_loop, &lone);
  if (func->gang)
    return;
  vectorizer v = {.planner = {func, vir_analyze_effects(func), vir_analyze_ranges(func, NULL, NULL),
                              VIR_SIDE_ARRAY(func->body, vir_turn_role),
                              VIR_SIDE_ARRAY(func->body, vir_turn_reduction *)},
                  .plans = VIR_SIDE_ARRAY(func->body, const vir_turn_plan *),
                  .tables = VIR_SIDE_ARRAY(func->body, vir_value *)};
  plan_region(&v, func->body->region, NULL);
  if (v.has_any)
    vir_rewrite(func, vectorize, &v);
}

const vir_pass vir_pass_vectorize_turns = {
    .name = "vectorize-turns",
    .summary = "Makes lanes of the turns of a loop, where the kernel's own lanes give no parallelism",
    .kinds = VIR_ON_TASKS,
    .run = run,
};
