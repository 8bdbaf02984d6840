/* The ops on cooperative matrices, but for their loads and stores. */
#include "ir/coop.h"
#include "spirv/emitter.h"

enum {
  ALL_SIGNED = SpvCooperativeMatrixOperandsMatrixASignedComponentsKHRMask |
               SpvCooperativeMatrixOperandsMatrixBSignedComponentsKHRMask |
               SpvCooperativeMatrixOperandsMatrixCSignedComponentsKHRMask |
               SpvCooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask,
};

static spv_id elementwise(spv_emitter *e, SpvOp op, const vir_value *inst) {
  spv_id x = spv_arg(e, inst, 0);
  if (vir_arg(inst, 0)->type != inst->type)
    x = spv_op(e, SpvOpConvertSToF, inst->type, SPV_WORDS(x));
  e->float_widths |= 32;
  return spv_op(e, op, inst->type, SPV_WORDS(x, spv_arg(e, inst, 1)));
}

spv_id vir_spv_emit_coop_op(spv_emitter *e, const vir_value *inst) {
  if (!vir_target_has(e->m->target, VIR_CAP_COOP))
    return 0;
  /* Without that capability the device's subgroups are narrower, and those in one of ours repeat each other's work. */
  if (vir_target_has(e->m->target, VIR_CAP_SUBGROUP32)) {
    e->kernel.needs_full_subgroups = true;
    vir_spv_need_variant(e->m, SpvCapabilityCooperativeMatrixKHR, SpvScopeSubgroup);
  }
  switch (inst->op) {
  case VIR_OP_COOP_ZERO:
    return vir_spv_composite(e->m, inst->type, SPV_WORDS(vir_spv_constant(e->m, inst->type->element, 0)));
  case VIR_OP_COOP_MADD:
    return spv_op(e, SpvOpCooperativeMatrixMulAddKHR, inst->type,
                  SPV_WORDS(spv_arg(e, inst, 0), spv_arg(e, inst, 1), spv_arg(e, inst, 2), ALL_SIGNED));
  case VIR_OP_COOP_MUL: return elementwise(e, SpvOpFMul, inst);
  case VIR_OP_COOP_ADD: return elementwise(e, SpvOpFAdd, inst);
  default: return inst->inbounds ? vir_spv_emit_access(e, inst) : 0;
  }
}
