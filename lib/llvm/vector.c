/* The ops that move values between lanes. */
#include "llvm/emitter.h"

LLVMValueRef vir_llvm_from_lanes(const vir_emitter *e, const LLVMValueRef *lanes, unsigned count) {
  LLVMValueRef vector = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(lanes[0]), count));
  for (uint32_t i = 0; i < count; i++)
    vector = LLVMBuildInsertElement(e->builder, vector, lanes[i], vir_llvm_u32(e, i), "");
  return vector;
}

/* `value` if the lane or lanes that operand 1 names exist, else `otherwise`. In LLVM such a value is poison. */
static LLVMValueRef if_lane_exists(const vir_emitter *e, const vir_value *inst, LLVMValueRef value,
                                   LLVMValueRef otherwise) {
  LLVMValueRef count = vir_llvm_const(e, vir_arg(inst, 1)->type, vir_arg(inst, 0)->type->lanes);
  return vir_llvm_select(e, LLVMBuildICmp(e->builder, LLVMIntULT, vir_llvm_arg(e, inst, 1), count, ""), value,
                         otherwise);
}

/* Lane by lane, since the order decides the rounding and the sign of a zero. */
static LLVMValueRef reduce_floats(const vir_emitter *e, const vir_value *inst, LLVMValueRef x) {
  LLVMValueRef total = vir_llvm_const(e, inst->type, vir_identity(inst->combine, inst->type));
  for (uint32_t i = 0; i < vir_arg(inst, 0)->type->lanes; i++) {
    LLVMValueRef lane = LLVMBuildExtractElement(e->builder, x, vir_llvm_u32(e, i), "");
    total = vir_llvm_lanewise(e, inst->combine, inst->type, inst->type, (LLVMValueRef[3]){total, lane});
  }
  return total;
}

static LLVMValueRef reduce(const vir_emitter *e, const vir_value *inst, LLVMValueRef x) {
  if (vir_is_float(inst->type))
    return reduce_floats(e, inst, x);
  bool has_sign = inst->combine == VIR_OP_MIN || inst->combine == VIR_OP_MAX;
  const char *sign = inst->type->is_signed ? "s" : "u";
  const char *name =
      vir_format(vir_llvm_scratch(e), "llvm.vector.reduce.%s%s", has_sign ? sign : "", vir_ops[inst->combine].name);
  return vir_llvm_call(e, name, LLVMTypeOf(x), NULL, VIR_LLVM_ARGS(x));
}

/* The ops whose result is put together lane by lane. LLVM folds the constant ones, and finds the shuffles. */
static LLVMValueRef assemble(const vir_emitter *e, const vir_value *inst) {
  LLVMValueRef lanes[VIR_MAX_LANES] = {0};
  for (uint32_t i = 0; i < inst->type->lanes; i++) {
    if (inst->op == VIR_OP_PERMUTE) {
      LLVMValueRef source = LLVMBuildExtractElement(e->builder, vir_llvm_arg(e, inst, 1), vir_llvm_u32(e, i), "");
      lanes[i] = LLVMBuildExtractElement(e->builder, vir_llvm_arg(e, inst, 0), source, "");
    } else {
      lanes[i] = inst->op == VIR_OP_IOTA ? vir_llvm_const(e, inst->type->element, i) : vir_llvm_arg(e, inst, i);
    }
  }
  return vir_llvm_from_lanes(e, lanes, inst->type->lanes);
}

LLVMValueRef vir_emit_vector_op(const vir_emitter *e, const vir_value *inst) {
  LLVMValueRef x = inst->args.count ? vir_llvm_arg(e, inst, 0) : NULL;
  LLVMValueRef zero = vir_llvm_const(e, inst->type, 0);
  switch (inst->op) {
  case VIR_OP_SPLAT: return vir_llvm_splat(e, x, inst->type->lanes);
  case VIR_OP_EXTRACT:
    return if_lane_exists(e, inst, LLVMBuildExtractElement(e->builder, x, vir_llvm_arg(e, inst, 1), ""), zero);
  case VIR_OP_INSERT:
    return if_lane_exists(
        e, inst, LLVMBuildInsertElement(e->builder, x, vir_llvm_arg(e, inst, 2), vir_llvm_arg(e, inst, 1), ""), x);
  case VIR_OP_PERMUTE: return if_lane_exists(e, inst, assemble(e, inst), zero);
  case VIR_OP_REDUCE: return reduce(e, inst, x);
  case VIR_OP_MASK_BITS:
    x = LLVMBuildBitCast(e->builder, x, LLVMIntTypeInContext(e->context, vir_arg(inst, 0)->type->lanes), "");
    return LLVMBuildZExt(e->builder, x, LLVMTypeOf(zero), "");
  default: return assemble(e, inst);
  }
}

LLVMValueRef vir_llvm_slice(const vir_emitter *e, LLVMValueRef x, LLVMValueRef y, uint32_t first, uint32_t count) {
  uint32_t last = 2 * LLVMGetVectorSize(LLVMTypeOf(x)) - 1;
  LLVMValueRef lanes[VIR_MAX_LANES];
  for (uint32_t i = 0; i < count; i++)
    lanes[i] = vir_llvm_u32(e, VIR_MIN(first + i, last));
  return LLVMBuildShuffleVector(e->builder, x, y, LLVMConstVector(lanes, count), "");
}
