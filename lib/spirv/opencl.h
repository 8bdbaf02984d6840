/* What a kernel for OpenCL takes as arguments, and where its shared memory lies. It needs no LLVM, so that a host which
 * cannot load LLVM may have it too. */
#ifndef VIR_SPIRV_OPENCL_H
#define VIR_SPIRV_OPENCL_H

#include "ir/ir.h"
#include "ir/target.h"
#include "vir/spirv.h"

enum { VIR_OPENCL_SHARED_ALIGNMENT = 8 }; /* That of the widest scalar. */

/* Fills in the bindings, the fields and the sizes of memory. The lists lie in `arena`. */
vir_spirv_kernel vir_lay_out_opencl(vir_arena *arena, const vir_func *func, const vir_target *target);

/* Makes room for the next `shared` of a kernel, by adding to its `shared_size` or else to its `scratch_size`. Returns
 * whether that room is in local memory. */
bool vir_place_opencl_shared(vir_spirv_kernel *kernel, const vir_value *shared, const vir_target *target);

#endif
