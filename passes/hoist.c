/* hoist: moves what is the same in every turn of a loop, or in every lane of a `lanes`, in front of it.
 *
 * Every op has a defined result, so it may run even if the loop does not. An op stays under its `if`, which may be
 * there because the op is rarely needed. */
#include "analysis/effects.h"
#include "passes/pass.h"

static bool can_leave(const vir_effect_table *effects, const vir_value *inst, const vir_value *loop) {
  if (!loop || !vir_is_loop(loop))
    return false;
  if (vir_op_is(inst->op, VIR_PURE))
    return true;
  /* The proof behind `inbounds` may rest on the loop running at all. */
  return inst->op == VIR_OP_LOAD && !inst->inbounds &&
         !vir_may_clobber(effects, effects->of[loop->id], effects->of[inst->id]);
}

static bool hoist(vir_rewriter *r, const vir_value *inst) {
  if (!can_leave(r->data, inst, inst->parent->owner))
    return false;
  uint32_t operand_depth = 0;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_region *home = vir_mapped(r, vir_arg(inst, i))->parent;
    operand_depth = VIR_MAX(operand_depth, home ? home->depth : 0);
  }
  vir_region *cursor = r->b->region;
  for (const vir_region *old = inst->parent; old->depth > operand_depth && can_leave(r->data, inst, old->owner);
       old = old->owner->parent)
    r->b->region = r->b->region->owner->parent;
  vir_copy_inst(r, inst);
  r->b->region = cursor;
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  vir_effect_table effects = vir_analyze_effects(func);
  vir_rewrite(func, hoist, &effects);
}

const vir_pass vir_pass_hoist = {
    .name = "hoist",
    .summary = "Moves invariant operations and loads out of loops",
    .kinds = VIR_ON_DEVICE_CODE | VIR_ON_PROGRAMS,
    .run = run,
};
