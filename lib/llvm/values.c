/* vir's types and constants in LLVM, and calls of intrinsics. */
#include "llvm/emitter.h"

#include <string.h>

static LLVMTypeRef with_lanes(LLVMTypeRef element, const vir_type *like) {
  return like->lanes > 1 ? LLVMVectorType(element, like->lanes) : element;
}

LLVMTypeRef vir_llvm_type(const vir_emitter *e, const vir_type *type) {
  const vir_type *lane = vir_lane_type(type);
  if (lane == &vir_f16)
    return with_lanes(LLVMHalfTypeInContext(e->context), type);
  if (lane == &vir_f32)
    return with_lanes(LLVMFloatTypeInContext(e->context), type);
  if (lane == &vir_f64)
    return with_lanes(LLVMDoubleTypeInContext(e->context), type);
  return with_lanes(LLVMIntTypeInContext(e->context, (unsigned)lane->bits), type);
}

LLVMValueRef vir_llvm_const(const vir_emitter *e, const vir_type *type, uint64_t bits) {
  const vir_type *lane = vir_lane_type(type);
  LLVMValueRef integer =
      LLVMConstInt(LLVMIntTypeInContext(e->context, (unsigned)lane->bits), bits & vir_lane_mask(type), false);
  LLVMValueRef lanes[VIR_MAX_LANES];
  lanes[0] = LLVMConstBitCast(integer, vir_llvm_type(e, lane));
  for (uint32_t i = 1; i < type->lanes; i++)
    lanes[i] = lanes[0];
  return type->lanes > 1 ? LLVMConstVector(lanes, type->lanes) : lanes[0];
}

LLVMValueRef vir_llvm_value(const vir_emitter *e, const vir_value *value) {
  return vir_is_const(value) ? vir_llvm_const(e, value->type, value->imm) : e->values[value->id];
}

LLVMValueRef vir_llvm_advance(const vir_emitter *e, LLVMValueRef pointer, LLVMValueRef bytes) {
  return LLVMBuildGEP2(e->builder, vir_llvm_type(e, &vir_u8), pointer, &bytes, 1, "");
}

LLVMValueRef vir_llvm_intrinsic(const vir_emitter *e, const char *name, LLVMTypeRef first, LLVMTypeRef second) {
  LLVMTypeRef overloads[] = {first, second};
  return LLVMGetIntrinsicDeclaration(e->unit->module, LLVMLookupIntrinsicID(name, strlen(name)), overloads,
                                     (first != NULL) + (second != NULL));
}

LLVMValueRef vir_llvm_call(const vir_emitter *e, const char *name, LLVMTypeRef first, LLVMTypeRef second,
                           LLVMValueRef *args, unsigned count) {
  LLVMValueRef callee = vir_llvm_intrinsic(e, name, first, second);
  return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
}

void vir_llvm_add_attribute(const vir_emitter *e, LLVMValueRef function, const char *name) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(e->context, kind, 0));
}

LLVMValueRef vir_llvm_splat(const vir_emitter *e, LLVMValueRef x, unsigned lanes) {
  LLVMValueRef poison = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(x), lanes));
  LLVMValueRef zeros = LLVMConstNull(LLVMVectorType(vir_llvm_type(e, &vir_u32), lanes));
  return LLVMBuildShuffleVector(e->builder, LLVMBuildInsertElement(e->builder, poison, x, vir_llvm_u32(e, 0), ""),
                                poison, zeros, "");
}

LLVMValueRef vir_llvm_opaque(const vir_emitter *e, LLVMValueRef x) {
  LLVMTypeRef type = LLVMTypeOf(x);
  unsigned words = LLVMGetVectorSize(type) * LLVMGetIntTypeWidth(LLVMGetElementType(type)) / 32;
  LLVMValueRef zeros = LLVMBuildBitCast(e->builder, vir_llvm_splat(e, e->opaque_zero, words), type, "");
  return LLVMBuildOr(e->builder, x, zeros, "");
}

static bool is_vector(LLVMValueRef x) { return LLVMGetTypeKind(LLVMTypeOf(x)) == LLVMVectorTypeKind; }

LLVMValueRef vir_llvm_select(const vir_emitter *e, LLVMValueRef condition, LLVMValueRef yes, LLVMValueRef no) {
  /* SPIR-V 1.0 selects only lane by lane. */
  if (!vir_target_is_cpu(e->unit->target) && is_vector(yes) && !is_vector(condition))
    condition = vir_llvm_splat(e, condition, LLVMGetVectorSize(LLVMTypeOf(yes)));
  return LLVMBuildSelect(e->builder, condition, yes, no, "");
}
