/* SPIR-V instructions that LLVM lacks. The translator makes them of calls to functions called __spirv_NAME. */
#ifndef VIR_LLVM_OPENCL_BUILTINS_H
#define VIR_LLVM_OPENCL_BUILTINS_H

#include "llvm/emitter.h"

/* The lane's or the workgroup's place or count along an axis, as an i64. `name` is SPIR-V's for the built-in. */
LLVMValueRef vir_spir_id(const vir_emitter *e, const char *name, uint64_t axis);

/* Waits for the workgroup, and orders its shared memory and its buffers. */
LLVMValueRef vir_spir_barrier(const vir_emitter *e);

LLVMValueRef vir_spir_mul_high(const vir_emitter *e, const vir_value *inst);
LLVMValueRef vir_spir_dot(const vir_emitter *e, const vir_value *dot);

#endif
