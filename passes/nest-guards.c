/* nest-guards: turns `if c { return }` at the top of a kernel into an `if` around all that follows.
 *
 * converge would carry a mask through the rest instead, and vote on it at each loop with a barrier. That takes more
 * code, and on a GPU more barriers, although most guards only send whole workgroups home. */
#include "analysis/effects.h"
#include "analysis/uniformity.h"
#include "passes/pass.h"

enum { MOST_GUARDS = 4 }; /* Each is one more level of regions. */

static bool is_guard(const vir_value *inst) {
  return inst->op == VIR_OP_IF && !inst->results.count && inst->regions[0]->first->op == VIR_OP_RETURN &&
         inst->regions[1]->first->op == VIR_OP_YIELD;
}

typedef struct guards {
  const vir_value *items[MOST_GUARDS];
  uint32_t count;
} guards;

/* Lanes that wait for each other must all pass a guard or none, and `shared` must stay at the top. */
static guards find_guards(const vir_func *func) {
  vir_effect_table effects = vir_analyze_effects(func);
  bool lanes_meet = effects.all.flags & (VIR_EFFECT_SYNCS | VIR_EFFECT_SUBGROUP);
  const vir_spread *spreads = lanes_meet ? vir_analyze_workgroup(func) : NULL;
  guards found = {0};
  bool may_nest = true;
  VIR_EACH_INST(inst, func->body->region) {
    if (inst->op == VIR_OP_SHARED)
      found.count = 0;
    if (!(effects.of[inst->id].flags & (VIR_EFFECT_RETURNS | VIR_EFFECT_TRAPS)))
      continue;
    may_nest = may_nest && found.count < MOST_GUARDS && is_guard(inst) && !(spreads && vir_diverges(spreads, inst));
    if (may_nest)
      found.items[found.count++] = inst;
  }
  return found;
}

static bool has_guard(const vir_func *func) {
  VIR_EACH_INST(inst, func->body->region)
    if (is_guard(inst))
      return true;
  return false;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  guards found = has_guard(func) ? find_guards(func) : (guards){0};
  if (!found.count)
    return;
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, NULL, NULL);
  uint32_t depth = 0;
  VIR_EACH_INST(inst, func->body->region) {
    if (depth < found.count && inst == found.items[depth]) {
      b.loc = inst->loc;
      vir_begin_if(&b, vir_not(&b, vir_mapped(&r, vir_arg(inst, 0))));
      depth++;
    } else {
      vir_rewrite_inst(&r, inst);
    }
  }
  while (depth--)
    vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
}

const vir_pass vir_pass_nest_guards = {
    .name = "nest-guards",
    .summary = "Turns an early return at the top of a kernel into an if around the rest",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
