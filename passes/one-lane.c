/* one-lane: spells out that a kernel which never tells its lanes apart runs in one lane.
 *
 * It comes first, because later passes add and remove the ids and atomics by which such a kernel is known. */
#include "analysis/effects.h"
#include "passes/pass.h"

static vir_value *drop_barrier(vir_builder *b, const vir_value *inst) {
  if (inst->op == VIR_OP_GROUP_ANY)
    return vir_arg(inst, 0);
  return inst->op == VIR_OP_BARRIER ? vir_const_bool(b, true) : NULL;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  if (!vir_runs_in_one_lane(vir_analyze_effects(func).all))
    return;
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, NULL, NULL);
  b.hook = drop_barrier;
  vir_value *is_other = vir_const_bool(&b, false);
  for (unsigned axis = 0; axis < 3; axis++) {
    func->max_grid[axis] = 1;
    is_other = vir_or(&b, is_other, vir_build_imm(&b, VIR_OP_NE, vir_build_axis(&b, VIR_OP_LOCAL_ID, axis), 0));
  }
  vir_begin_if(&b, is_other);
  vir_build(&b, VIR_OP_RETURN, VIR_NO_VALUES);
  vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, vir_rewrite_region(&r, func->body->region));
}

const vir_pass vir_pass_one_lane = {
    .name = "one-lane",
    .summary = "Ends all lanes but the first of a kernel that reads no id",
    .kinds = VIR_ON_KERNELS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
