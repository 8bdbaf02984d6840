/* The order of the passes. */
#ifndef VIR_PASSES_PIPELINE_H
#define VIR_PASSES_PIPELINE_H

#include "passes/pass.h"

/* From any module to what the LLVM emitter takes. It ends with NULL. */
extern const vir_pass *const vir_cpu_pipeline[];

#endif
