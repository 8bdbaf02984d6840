/* What the flush mode does, spelled out. */
#ifndef VIR_PASSES_FLUSH_H
#define VIR_PASSES_FLUSH_H

#include "ir/builder.h"

enum { VIR_F32_EXPONENT = 0x7f800000, VIR_F32_FRACTION = 0x7fffff };

/* Whether the op takes floats as numbers, which the mode affects, and not as bits. */
static inline bool vir_obeys_flush(vir_op op) {
  switch (op) {
  case VIR_OP_NEG:
  case VIR_OP_ABS:
  case VIR_OP_COPYSIGN:
  case VIR_OP_CANONICAL:
  case VIR_OP_SELECT:
  case VIR_OP_BITCAST: return false;
  default: return vir_op_is(op, VIR_LANEWISE | VIR_COMBINES);
  }
}

static inline bool vir_is_subnormal_literal(const vir_value *x) {
  return vir_is_const(x) && vir_lane_type(x->type) == &vir_f32 && !(x->imm & VIR_F32_EXPONENT) &&
         x->imm & VIR_F32_FRACTION;
}

/* `bits` are those of an f32 or an f64, in unsigned lanes. A subnormal becomes the zero of its sign. */
static inline vir_value *vir_flush_bits(vir_builder *b, vir_value *bits) {
  uint64_t sign = vir_lane_mask(bits->type) / 2 + 1;
  uint64_t exponent = vir_lane_type(bits->type) == &vir_u32 ? VIR_F32_EXPONENT : UINT64_C(0x7ff) << 52;
  vir_value *is_tiny = vir_build_imm(b, VIR_OP_EQ, vir_build_imm(b, VIR_OP_AND, bits, exponent), 0);
  return vir_select(b, is_tiny, vir_build_imm(b, VIR_OP_AND, bits, sign), bits);
}

/* Only an f32 changes. */
static inline vir_value *vir_flush(vir_builder *b, vir_value *x) {
  if (vir_lane_type(x->type) != &vir_f32)
    return x;
  if (vir_is_const(x))
    return vir_is_subnormal_literal(x) ? vir_const(b, x->type, x->imm & ~(uint64_t)VIR_F32_FRACTION) : x;
  return vir_bitcast(b, vir_flush_bits(b, vir_bitcast(b, x, &vir_u32)), &vir_f32);
}

#endif
