/* The order of the passes. */
#ifndef VIR_PASSES_PIPELINE_H
#define VIR_PASSES_PIPELINE_H

#include "passes/pass.h"

/* From any module to what the target's emitter takes. It ends with NULL. */
const vir_pass *const *vir_pipeline_for(const vir_target *target);

#endif
