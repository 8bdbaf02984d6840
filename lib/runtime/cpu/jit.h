/* A module's tasks as machine code in this process. */
#ifndef VIR_RUNTIME_CPU_JIT_H
#define VIR_RUNTIME_CPU_JIT_H

#include "abi/spans.h"
#include "ir/ir.h"
#include "ir/target.h"

typedef struct vir_jit vir_jit;

/* Compiles a module that has been through the pipeline. *out is set before anything can fail; the caller frees it.
 * `cache` is a folder, or NULL. */
void vir_jit_compile(vir_jit **out, vir_module *module, const vir_target *target, const char *cache);
void vir_jit_free(vir_jit *jit);

const vir_compiled_task *vir_jit_find(const vir_jit *jit, const vir_func *task);

#endif
