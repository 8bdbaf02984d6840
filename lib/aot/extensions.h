/* The extensions of a CPU that LLVM may use in the code for a target. */
#ifndef VIR_AOT_EXTENSIONS_H
#define VIR_AOT_EXTENSIONS_H

#include "aot/cpu.h"
#include "ir/target.h"

/* `features` is what LLVM gets besides the model, such as "+avx2,-avx512f". The array ends with one without a name. */
const vir_aot_extension *vir_list_extensions(vir_arena *arena, const vir_target *target, const char *features);

#endif
