/* The steps of lower-wire. */
#ifndef VIR_PASSES_LOWER_WIRE_LOWERING_H
#define VIR_PASSES_LOWER_WIRE_LOWERING_H

#include "passes/pass.h"

/* memory.c: leaves each buffer with one type of element through which all kernels reach it. */
void vir_unify_elements(vir_module *module);

/* ops.c. The first is for the bits of f16 and bf16, and comes while there are still 16-bit integers. */
vir_value *vir_lower_half_bits(vir_builder *b, const vir_value *inst);
vir_value *vir_lower_wire_op(vir_builder *b, const vir_value *inst);

#endif
