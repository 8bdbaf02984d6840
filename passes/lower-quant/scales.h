/* The part of lower-quant that is about codes with a scale and a zero point. */
#ifndef VIR_PASSES_LOWER_QUANT_SCALES_H
#define VIR_PASSES_LOWER_QUANT_SCALES_H

#include "passes/pass.h"

/* Expands `quantize` and `dequantize` into arithmetic and conversions. */
void vir_lower_scaling(vir_func *func);

#endif
