/* The part of lower-quant that is about codes with a scale and a zero point. */
#ifndef VIR_PASSES_LOWER_QUANT_SCALES_H
#define VIR_PASSES_LOWER_QUANT_SCALES_H

#include "passes/pass.h"

/* Expands `quantize`, `dequantize` and `decode` into arithmetic and conversions. */
void vir_lower_scaling(vir_func *func);

/* The last of those, as a hook on the builder. */
vir_value *vir_expand_decode(vir_builder *b, const vir_value *inst);

#endif
