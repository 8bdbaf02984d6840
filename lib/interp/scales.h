/* What `quantize` and `dequantize` mean. */
#ifndef VIR_INTERP_SCALES_H
#define VIR_INTERP_SCALES_H

#include "interp/frame.h"

uint64_t vir_eval_scaling(const vir_frame *f, const vir_value *inst, uint32_t lane);

#endif
