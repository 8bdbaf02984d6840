/* A module on its way through LLVM. */
#ifndef VIR_LLVM_UNIT_H
#define VIR_LLVM_UNIT_H

#include "ir/symbol.h"
#include "ir/target.h"
#include "vir/llvm.h"

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

/* Starts with the fields up to `table`. It holds all that LLVM allocates, so close it outside its vir_try. */
typedef struct vir_unit {
  const vir_module *source;
  const vir_target *target;
  vir_llvm_format format;
  bool runs_here;    /* Use nothing that the host lacks, whatever the target's model has. */
  const char *cache; /* The folder of object files, or NULL. */
  /* If it is set, programs are emitted too, and the only symbol is this: an array of vir_compiled_task. */
  const char *table;
  vir_map indices; /* Of each function in that array, by its name. */
  bool is_huge;    /* It must compile in linear time, and so is not optimized. */
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  LLVMTargetMachineRef machine;
  LLVMMemoryBufferRef output;
  char *message;       /* LLVM's last one. */
  vir_spirv *spirv;    /* The reflection of kernels for OpenCL, */
  uint32_t trap_count; /* and their traps so far. */
} vir_unit;

/* What LLVM is told of a CPU besides its model: a list such as "+avx2,-avx512f". */
const char *vir_unit_features(vir_unit *unit);

/* Emits each task, and leaves the result in `output`. */
void vir_unit_build(vir_unit *unit);
void vir_unit_close(vir_unit *unit);

/* Emits each kernel for OpenCL into `module`, and lists them in `spirv`. */
void vir_unit_add_kernels(vir_unit *unit);

/* Steps of both. */
void vir_unit_open(vir_unit *unit, const char *triple);
void vir_unit_verify(vir_unit *unit);

/* Consumes `error` and fails, unless it is NULL. */
void vir_check_llvm(vir_context *context, LLVMErrorRef error);

#endif
