/* The parts of a vir_spirv that are the same for Vulkan and for OpenCL. */
#ifndef VIR_SPIRV_REFLECTION_H
#define VIR_SPIRV_REFLECTION_H

#include "ir/ir.h"
#include "ir/target.h"
#include "vir/spirv.h"

/* Returns an empty one. All that it comes to point to lies in its arena. */
vir_spirv *vir_spirv_new(vir_context *context);
vir_arena *vir_spirv_arena(vir_spirv *spirv);
vir_context *vir_spirv_context(const vir_spirv *spirv);

/* Emits a kernel, and tells its bindings, its fields and its memory. It numbers the traps of a module from 1, in the
 * order of the text. */
typedef vir_spirv_kernel (*vir_kernel_emitter)(const vir_func *kernel, void *data);

/* Lists the module's kernels, programs and traps, and calls `emit` for each kernel. If `only` is not NULL, it leaves
 * out all but that kernel, and gives its traps an offset but no line. */
void vir_reflect(vir_spirv *spirv, const vir_module *module, const vir_func *only, const vir_target *target,
                 vir_kernel_emitter emit, void *data);

/* As vir_emit_spirv, for one kernel of a module without foreign ops. */
vir_status vir_emit_spirv_kernel(vir_spirv **out, const vir_func *kernel, const vir_target *target);

#endif
