/* peel-lanes: gives the first lanes their own `lanes` where the code treats them apart: `id < 7 ? 0 : id - 7`.
 *
 * In all the other lanes such a test then folds, and what it made varying is strided again. */
#include "analysis/effects.h"
#include "analysis/ranges.h"
#include "passes/pass.h"

/* The body is copied, which must pay: it is short, and most lanes are not among the first. */
enum { PEELED = VIR_WIDEST_GANG, FEWEST_LANES = 4 * PEELED, LARGEST_BODY = 200 };

typedef struct peeler {
  vir_effect_table effects;
  vir_ranges ranges;
} peeler;

typedef struct search {
  const vir_value *index;
  bool found;
} search;

static void find_edge_test(const vir_value *inst, void *data) {
  search *s = data;
  for (uint32_t i = 0; inst->op == VIR_OP_LT && i < 2; i++)
    s->found |=
        vir_arg(inst, i) == s->index && vir_is_const(vir_arg(inst, 1 - i)) && vir_arg(inst, 1 - i)->imm < PEELED;
}

static bool is_worth_peeling(peeler *p, const vir_value *lanes) {
  vir_effects effects = p->effects.of[lanes->id];
  if (effects.size > LARGEST_BODY || (effects.flags & VIR_EFFECT_SUBGROUP) ||
      vir_range_of(&p->ranges, vir_arg(lanes, 1)).hi < FEWEST_LANES)
    return false;
  search s = {vir_loop_index(lanes), false};
  vir_walk(lanes->regions[0], find_edge_test, &s);
  return s.found;
}

static bool peel(vir_rewriter *r, const vir_value *inst) {
  if (inst->op != VIR_OP_LANES || !is_worth_peeling(r->data, inst))
    return false;
  vir_value *from = vir_mapped(r, vir_arg(inst, 0));
  vir_value *to = vir_mapped(r, vir_arg(inst, 1));
  vir_copy_lanes(r, inst, from, vir_build_imm(r->b, VIR_OP_MIN, to, PEELED));
  vir_copy_lanes(r, inst, vir_build_imm(r->b, VIR_OP_MAX, from, PEELED), to);
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  vir_rewrite(func, peel, &(peeler){vir_analyze_effects(func), vir_analyze_ranges(func, NULL, NULL)});
}

const vir_pass vir_pass_peel_lanes = {
    .name = "peel-lanes",
    .summary = "Runs the first lanes apart where only they take a branch",
    .kinds = VIR_ON_TASKS,
    .run = run,
};
