#include "llvm/opencl/builtins.h"

#include "ir/dot.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

/* 0 to 3 for an integer of 8 to 64 bits, or a vector of them. */
static int size_class(LLVMTypeRef type) {
  bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
  return __builtin_ctz(LLVMGetIntTypeWidth(is_vector ? LLVMGetElementType(type) : type) / 8);
}

/* By the Itanium C++ ABI, for integers and for vectors of one type. LLVM's have no sign, so all count as signed. */
static const char *mangle(const vir_emitter *e, const char *name, const LLVMTypeRef *params, unsigned count) {
  const char *text = vir_format(vir_llvm_scratch(e), "_Z%zu__spirv_%s", strlen("__spirv_") + strlen(name), name);
  for (unsigned i = 0; i < count; i++) {
    char letter = "csil"[size_class(params[i])];
    if (LLVMGetTypeKind(params[i]) != LLVMVectorTypeKind)
      text = vir_format(vir_llvm_scratch(e), "%s%c", text, letter);
    else if (i > 0 && params[i] == params[0])
      text = vir_format(vir_llvm_scratch(e), "%sS_", text);
    else
      text = vir_format(vir_llvm_scratch(e), "%sDv%u_%c", text, LLVMGetVectorSize(params[i]), letter);
  }
  return text;
}

static LLVMValueRef call(const vir_emitter *e, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                         unsigned count) {
  LLVMTypeRef *params = VIR_NEW(vir_llvm_scratch(e), LLVMTypeRef, count);
  for (unsigned i = 0; i < count; i++)
    params[i] = LLVMTypeOf(args[i]);
  LLVMTypeRef type = LLVMFunctionType(result, params, count, false);
  const char *symbol = mangle(e, name, params, count);
  LLVMValueRef callee = LLVMGetOrInsertFunction(e->unit->module, symbol, strlen(symbol), type);
  LLVMSetFunctionCallConv(callee, LLVMSPIRFUNCCallConv);
  LLVMValueRef value = LLVMBuildCall2(e->builder, type, callee, args, count, "");
  LLVMSetInstructionCallConv(value, LLVMSPIRFUNCCallConv);
  return value;
}

LLVMValueRef vir_spir_id(const vir_emitter *e, const char *name, uint64_t axis) {
  return call(e, vir_format(vir_llvm_scratch(e), "BuiltIn%s", name), vir_llvm_type(e, &vir_u64),
              VIR_LLVM_ARGS(vir_llvm_u32(e, axis)));
}

LLVMValueRef vir_spir_barrier(const vir_emitter *e) {
  LLVMValueRef scope = vir_llvm_u32(e, SpvScopeWorkgroup);
  LLVMValueRef semantics =
      vir_llvm_u32(e, SpvMemorySemanticsSequentiallyConsistentMask | SpvMemorySemanticsWorkgroupMemoryMask |
                          SpvMemorySemanticsCrossWorkgroupMemoryMask);
  LLVMValueRef barrier =
      call(e, "ControlBarrier", LLVMVoidTypeInContext(e->context), VIR_LLVM_ARGS(scope, scope, semantics));
  vir_llvm_add_attribute(e, LLVMGetCalledValue(barrier), "convergent");
  return barrier;
}

LLVMValueRef vir_spir_mul_high(const vir_emitter *e, const vir_value *inst) {
  return call(e, vir_lane_type(inst->type)->is_signed ? "ocl_s_mul_hi" : "ocl_u_mul_hi", vir_llvm_type(e, inst->type),
              VIR_LLVM_ARGS(vir_llvm_arg(e, inst, 0), vir_llvm_arg(e, inst, 1)));
}

LLVMValueRef vir_spir_dot(const vir_emitter *e, const vir_value *dot) {
  static const char *const results[] = {"char", "short", "int", "long"};
  LLVMValueRef args[4];
  unsigned count = 0;
  for (; count < dot->args.count; count++)
    args[count] = vir_llvm_arg(e, dot, count);
  if (vir_dot_is_packed(dot))
    args[count++] = vir_llvm_u32(e, SpvPackedVectorFormatPackedVectorFormat4x8Bit);
  LLVMTypeRef result = vir_llvm_type(e, dot->type);
  const char *name = vir_format(vir_llvm_scratch(e), "%s%sDot%sKHR_R%s", vir_dot_is_signed(dot->op, 0) ? "S" : "",
                                vir_dot_is_signed(dot->op, 1) ? "" : "U", vir_dot_accumulator(dot) ? "AccSat" : "",
                                results[size_class(result)]);
  return call(e, name, result, args, count);
}
