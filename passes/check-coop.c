/* check-coop: refuses cooperative matrices that the target lacks, or that a whole subgroup may not reach together.
 *
 * Nothing can stand in for them: no lane's part of one can be masked, or wait in memory while others take a turn. */
#include "analysis/uniformity.h"
#include "ir/coop.h"
#include "passes/pass.h"

typedef struct checker {
  const vir_func *kernel;
  const vir_target *target;
  const vir_spread *spreads;
} checker;

#define REFUSE(c, inst, ...) vir_fail_at(&(c)->kernel->module->source, (inst)->loc, VIR_ERROR_TARGET, __VA_ARGS__)

static bool has_type(const vir_target *target, const vir_type *type) {
  vir_coop_shape shape = target->coop;
  return vir_target_has(target, VIR_CAP_COOP) &&
         type->rows == (type->use == VIR_COOP_RIGHT ? shape.depth : shape.rows) &&
         type->columns == (type->use == VIR_COOP_LEFT ? shape.depth : shape.columns);
}

static void check_region(const checker *c, const vir_region *region, bool is_uniform) {
  VIR_EACH_INST(inst, region) {
    if (vir_is_coop(inst->type) && !has_type(c->target, inst->type))
      REFUSE(c, inst, "target '%s' has no %s\nnote: '+coop=MxNxK' gives a Vulkan target one shape of product",
             c->target->name, inst->type->name);
    if (inst->op == VIR_OP_RETURN || inst->op == VIR_OP_TRAP)
      REFUSE(c, inst, "'%s' cannot stand in a kernel with cooperative matrices", vir_ops[inst->op].name);
    bool is_joint = vir_is_coop_op(inst) || vir_op_is(inst->op, VIR_SYNCS | VIR_SUBGROUP);
    if (is_joint && !is_uniform)
      REFUSE(c, inst, "in a kernel with cooperative matrices, the whole workgroup must reach '%s' together",
             vir_ops[inst->op].name);
    VIR_EACH_REGION(inner, inst)
      check_region(c, inner, is_uniform && !vir_diverges(c->spreads, inst));
  }
}

static void run(vir_func *func, const vir_target *target) {
  if (!vir_holds(func->body->region, vir_is_coop_op))
    return;
  checker c = {func, target, vir_analyze_workgroup(func)};
  check_region(&c, func->body->region, true);
  if (func->workgroup[0] % VIR_SUBGROUP_SIZE || !vir_fits_workgroup(target, func->workgroup))
    REFUSE(&c, func, "'%s' has cooperative matrices, so it needs a multiple of %d lanes along x, and at most %u in all",
           func->name, VIR_SUBGROUP_SIZE, target->limits[VIR_LIMIT_LANES]);
}

const vir_pass vir_pass_check_coop = {
    .name = "check-coop",
    .summary = "Refuses cooperative matrices that the target lacks, or that only some lanes reach",
    .kinds = VIR_ON_KERNELS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
