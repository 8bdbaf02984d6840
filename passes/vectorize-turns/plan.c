#include "passes/vectorize-turns/plan.h"

#include "analysis/slice.h"
#include "passes/pass.h"
#include "passes/slots.h"

enum {
  LARGEST_BODY = 1500,
  MOST_TABLES = 8,
  UNKNOWN_TURNS = 16,
  /* In scalar ops for a turn: what the parallel ones must come to, and what each table adds to that. */
  LEAST_WORK = 3,
  TABLE_COST = 10,
};

typedef struct planning {
  vir_turn_planner *planner;
  vir_turn_plan *plan;
  const vir_value *lanes;
  uint64_t ordered;                  /* The buffers whose accesses must keep their order, as effects give them. */
  const vir_value *first_access[64]; /* For each of those bits. */
  bool is_serial, is_indexing;       /* Of the op whose inputs are being visited. */
} planning;

/* Memory. A buffer that is written may be in parallel if each turn has an element of its own. */

static void check_access(const vir_value *inst, void *data) {
  planning *p = data;
  vir_effects effects = p->planner->effects.of[inst->id];
  uint64_t buffer = effects.reads | effects.writes;
  if (inst->regions[0] || !(buffer & p->planner->effects.of[p->plan->loop->id].writes))
    return;
  const vir_value **first = &p->first_access[vir_trailing_zeros(buffer)];
  *first = *first ? *first : inst;
  vir_slope slope = vir_slope_of(p->plan->loop, vir_arg(inst, 1));
  uint64_t distance = slope.step > INT32_MAX ? -slope.step : slope.step;
  bool is_own = slope.kind == VIR_SLOPE_LITERAL && distance &&
                distance * vir_turns_of(&p->planner->ranges, p->plan->loop).hi <= UINT32_MAX;
  bool is_plain = inst->op == VIR_OP_LOAD || inst->op == VIR_OP_STORE;
  if (!is_own || !is_plain || vir_arg(inst, 0) != vir_arg(*first, 0) || vir_arg(inst, 1) != vir_arg(*first, 1) ||
      !vir_is_outside(p->plan->loop, vir_arg(inst, 0)))
    p->ordered |= buffer;
}

static void find_ordered_buffers(planning *p) {
  const vir_effect_table *table = &p->planner->effects;
  vir_effects around = table->of[(p->lanes ? p->lanes : p->plan->loop)->id];
  if (around.flags & VIR_EFFECT_ATOMIC) /* It may show what other threads wrote. */
    p->ordered = table->all.writes;
  else if (p->lanes)
    p->ordered = around.writes;
  else
    vir_walk(p->plan->loop->regions[0], check_access, p);
}

/* Roles */

static vir_turn_role *role_of(const planning *p, const vir_value *value) { return &p->planner->roles[value->id]; }

static void look_at_input(const vir_value *input, void *data) {
  planning *p = data;
  if (vir_is_outside(p->plan->loop, input)) {
    p->is_serial |= p->lanes && !vir_is_outside(p->lanes, input);
    return;
  }
  p->is_serial |= *role_of(p, input) == VIR_TURN_SERIAL;
  p->is_indexing &= *role_of(p, input) == VIR_TURN_INDEXING;
}

/* A `while` might not end in a turn that is never reached. A `lanes` can hold no vector. */
static bool must_be_serial(const vir_value *inst) {
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (vir_arg(inst, i)->type->lanes > 1)
      return true;
  return inst->op == VIR_OP_WHILE || inst->type->lanes > 1;
}

static vir_turn_role choose_role(planning *p, const vir_value *inst) {
  vir_effects effects = p->planner->effects.of[inst->id];
  p->is_serial = (effects.flags & ~(VIR_EFFECT_LOOPS | VIR_EFFECT_READS_GROUP)) || must_be_serial(inst) ||
                 ((effects.reads | effects.writes) & p->ordered);
  p->is_indexing = vir_is_index_arithmetic(inst);
  VIR_EACH_REGION(inner, inst)
    p->is_serial |= vir_holds(inner, must_be_serial);
  vir_visit_inputs(inst, look_at_input, p);
  if (p->is_serial)
    return VIR_TURN_SERIAL;
  return p->is_indexing ? VIR_TURN_INDEXING : VIR_TURN_PARALLEL;
}

/* Returns whether a serial op has ordered one more buffer, after which the roles must be chosen again. */
static bool choose_roles(planning *p) {
  const vir_value *loop = p->plan->loop;
  uint64_t before = p->ordered;
  *role_of(p, vir_loop_index(loop)) = VIR_TURN_INDEXING;
  VIR_EACH_INST(inst, loop->regions[0]) {
    vir_turn_role role = *role_of(p, inst) = choose_role(p, inst);
    for (uint32_t i = 0; i < inst->results.count; i++)
      *role_of(p, inst->results.items[i]) = role;
    vir_effects effects = p->planner->effects.of[inst->id];
    if (role == VIR_TURN_SERIAL)
      p->ordered |= (effects.reads | effects.writes) & p->planner->effects.of[loop->id].writes;
  }
  return p->ordered != before;
}

/* A reduction is parallel, as each lane has a partial result, until one of its steps turns out to be serial. Returns
 * whether that has ruled out one more. */
static bool check_reductions(planning *p) {
  const vir_value *loop = p->plan->loop;
  bool has_changed = false;
  for (uint32_t i = 0; i < loop->results.count; i++) {
    vir_turn_role *role = role_of(p, vir_loop_carried(loop).items[i]);
    if (*role == VIR_TURN_SERIAL || *role_of(p, vir_loop_nexts(loop).items[i]) != VIR_TURN_SERIAL)
      continue;
    *role = VIR_TURN_SERIAL;
    p->plan->reductions[i].is_ruled_out = true;
    has_changed = true;
  }
  return has_changed;
}

static void settle_roles(planning *p) {
  vir_values carried = vir_loop_carried(p->plan->loop);
  for (uint32_t i = 0; i < carried.count; i++) {
    p->plan->reductions[i].is_ruled_out |= p->lanes || carried.items[i]->type->lanes > 1;
    *role_of(p, carried.items[i]) = p->plan->reductions[i].is_ruled_out ? VIR_TURN_SERIAL : VIR_TURN_PARALLEL;
  }
  while (choose_roles(p) || check_reductions(p))
    continue;
}

/* Tables, and whether they pay */

static void tabulate(const vir_value *input, void *data) {
  planning *p = data;
  if (vir_is_outside(p->plan->loop, input) || *role_of(p, input) != VIR_TURN_PARALLEL)
    return;
  *role_of(p, input) = VIR_TURN_TABULATED;
  VIR_PUSH(&p->planner->func->module->context->scratch, p->plan->tabulated, (vir_value *)input);
}

static uint64_t work_of(vir_turn_planner *planner, const vir_value *inst) {
  uint64_t work = planner->effects.of[inst->id].size;
  return inst->op == VIR_OP_FOR ? work * VIR_MIN(vir_turns_of(&planner->ranges, inst).hi, UNKNOWN_TURNS) : work;
}

static bool pays(planning *p) {
  vir_turn_plan *plan = p->plan;
  uint64_t work = 0;
  VIR_EACH_INST(inst, plan->loop->regions[0]) {
    bool is_serial = *role_of(p, inst) == VIR_TURN_SERIAL;
    plan->has_serial |= is_serial;
    work += is_serial || (p->lanes && *role_of(p, inst) == VIR_TURN_INDEXING) ? 0 : work_of(p->planner, inst);
    if (is_serial)
      vir_visit_inputs(inst, tabulate, p);
  }
  for (uint32_t i = 0; i < plan->loop->results.count; i++) {
    bool is_serial = plan->reductions[i].is_ruled_out;
    plan->has_serial |= is_serial;
    plan->has_reductions |= !is_serial;
    if (is_serial)
      tabulate(vir_loop_nexts(plan->loop).items[i], p);
  }
  if (!plan->has_serial)
    return work > 0;
  bool has_use = plan->tabulated.count || plan->has_reductions;
  return has_use && plan->tabulated.count <= MOST_TABLES && work >= LEAST_WORK + TABLE_COST * plan->tabulated.count;
}

static bool is_barred(const vir_value *inst) { return inst->op == VIR_OP_LANES || inst->op == VIR_OP_SHARED; }

static bool is_candidate(vir_turn_planner *planner, const vir_value *loop, const vir_value *lanes) {
  vir_effects effects = planner->effects.of[loop->id];
  uint64_t most_turns = vir_turns_of(&planner->ranges, loop).hi;
  if (effects.size > LARGEST_BODY || most_turns < VIR_FEWEST_TURNS || (effects.flags & VIR_EFFECT_SUBGROUP))
    return false;
  if (lanes)
    return most_turns <= VIR_LONGEST_TABLE && vir_is_outside(lanes, vir_arg(loop, 0)) &&
           vir_is_outside(lanes, vir_arg(loop, 1));
  return !vir_holds(loop->regions[0], is_barred);
}

const vir_turn_plan *vir_plan_turns(vir_turn_planner *planner, const vir_value *loop, const vir_value *lanes) {
  if (!is_candidate(planner, loop, lanes))
    return NULL;
  planning p = {planner, VIR_NEW(&planner->func->module->context->scratch, vir_turn_plan, 1), .lanes = lanes};
  *p.plan = (vir_turn_plan){loop, .reductions = vir_find_reductions(planner, loop)};
  find_ordered_buffers(&p);
  settle_roles(&p);
  if (pays(&p))
    return p.plan;
  if (!lanes)
    vir_explain(planner->func, loop->loc,
                "the turns of this loop run one by one, as too much in them must keep its order");
  return NULL;
}
