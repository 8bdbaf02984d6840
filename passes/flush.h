/* What the flush mode does to an f32, spelled out. */
#ifndef VIR_PASSES_FLUSH_H
#define VIR_PASSES_FLUSH_H

#include "ir/builder.h"

/* `bits` are those of an f32, in u32 lanes. A subnormal becomes the zero of its sign. */
static inline vir_value *vir_flush_f32_bits(vir_builder *b, vir_value *bits) {
  vir_value *is_tiny = vir_build_imm(b, VIR_OP_EQ, vir_build_imm(b, VIR_OP_AND, bits, 0x7f800000), 0);
  return vir_select(b, is_tiny, vir_build_imm(b, VIR_OP_AND, bits, 0x80000000), bits);
}

#endif
