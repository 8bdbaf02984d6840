/* What the flush mode does, spelled out. */
#ifndef VIR_PASSES_FLUSH_H
#define VIR_PASSES_FLUSH_H

#include "ir/builder.h"

/* `bits` are those of an f32 or an f64, in unsigned lanes. A subnormal becomes the zero of its sign. */
static inline vir_value *vir_flush_bits(vir_builder *b, vir_value *bits) {
  uint64_t sign = vir_lane_mask(bits->type) / 2 + 1;
  uint64_t exponent = vir_lane_type(bits->type) == &vir_u32 ? 0x7f800000 : UINT64_C(0x7ff) << 52;
  vir_value *is_tiny = vir_build_imm(b, VIR_OP_EQ, vir_build_imm(b, VIR_OP_AND, bits, exponent), 0);
  return vir_select(b, is_tiny, vir_build_imm(b, VIR_OP_AND, bits, sign), bits);
}

#endif
