/* Conversions between f32 and the floats of 16 bits. No step has a subnormal f32 that matters, so they are right in any
 * float mode. */
#include "passes/flush.h"
#include "passes/legalize-types/narrow.h"

enum {
  F32_FRACTION_BITS = 23,
  F32_MAGNITUDE = 0x7fffffff,
  F32_INFINITY = 0x7f800000,
  HALF_SIGN = 0x8000,
  BF16_DROPPED_BITS = 16,
  BF16_NAN = 0x7fc0,
  F16_DROPPED_BITS = 13,
  F16_LEAST_NORMAL = 0x0400,
  F16_INFINITY = 0x7c00,
  F16_NAN = 0x7e00,
  F16_REBIAS = (127 - 15) << F32_FRACTION_BITS,
};

static vir_value *flush_by_mode(vir_builder *b, vir_value *bits) {
  return b->func->float_mode & VIR_FLOAT_FLUSH ? vir_flush_bits(b, bits) : bits;
}

/* Shifts right, and rounds to nearest even. */
static vir_value *drop_bits(vir_builder *b, vir_value *bits, unsigned count) {
  vir_value *is_odd = vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_SHR, bits, count), 1);
  vir_value *bias = vir_build_imm(b, VIR_OP_ADD, is_odd, (1U << (count - 1)) - 1);
  return vir_build_imm(b, VIR_OP_SHR, vir_add(b, bits, bias), count);
}

static vir_value *widen_f16(vir_builder *b, vir_value *bits) {
  vir_value *magnitude = vir_build_imm(b, VIR_OP_AND, bits, HALF_SIGN - 1);
  vir_value *normal =
      vir_build_imm(b, VIR_OP_ADD, vir_build_imm(b, VIR_OP_SHL, magnitude, F16_DROPPED_BITS), F16_REBIAS);
  vir_value *special = vir_build_imm(b, VIR_OP_OR, normal, F32_INFINITY);
  vir_value *steps = vir_convert(b, vir_bitcast(b, magnitude, &vir_i32), &vir_f32);
  vir_value *subnormal = vir_bitcast(b, vir_mul(b, steps, vir_const_float(b, steps->type, 0x1p-24)), &vir_u32);
  vir_value *wide = vir_select(b, vir_build_imm(b, VIR_OP_GE, magnitude, F16_INFINITY), special, normal);
  wide = vir_select(b, vir_build_imm(b, VIR_OP_LT, magnitude, F16_LEAST_NORMAL), subnormal, wide);
  return vir_or(b, wide, vir_build_imm(b, VIR_OP_SHL, vir_build_imm(b, VIR_OP_AND, bits, HALF_SIGN), 16));
}

/* `magnitude` is the bits of an f32 that is neither negative nor a NaN. */
static vir_value *narrow_to_f16(vir_builder *b, vir_value *magnitude) {
  vir_value *rounded = drop_bits(b, vir_build_imm(b, VIR_OP_SUB, magnitude, F16_REBIAS), F16_DROPPED_BITS);
  vir_value *normal = vir_build_imm(b, VIR_OP_MIN, rounded, F16_INFINITY);
  /* The last place of 0.5 is worth the least f16, so adding it rounds, and leaves the result in the low bits. */
  vir_value *x = vir_bitcast(b, magnitude, &vir_f32);
  vir_value *sum = vir_bitcast(b, vir_add(b, x, vir_const_float(b, x->type, 0.5)), &vir_u32);
  vir_value *subnormal = vir_build_imm(b, VIR_OP_AND, sum, HALF_SIGN - 1);
  vir_value *is_small = vir_build_imm(b, VIR_OP_LT, magnitude, F16_REBIAS + (1 << F32_FRACTION_BITS));
  return vir_select(b, is_small, subnormal, normal);
}

vir_value *vir_half_to_f32(vir_builder *b, vir_value *bits, const vir_type *type) {
  bits = vir_convert(b, bits, &vir_u32);
  bits =
      type == &vir_f16 ? widen_f16(b, bits) : flush_by_mode(b, vir_build_imm(b, VIR_OP_SHL, bits, BF16_DROPPED_BITS));
  return vir_bitcast(b, bits, &vir_f32);
}

vir_value *vir_f32_to_half(vir_builder *b, vir_value *x, const vir_type *type) {
  vir_value *bits = vir_bitcast(b, x, &vir_u32);
  vir_value *magnitude = vir_build_imm(b, VIR_OP_AND, bits, F32_MAGNITUDE);
  vir_value *half =
      type == &vir_f16 ? narrow_to_f16(b, magnitude) : drop_bits(b, flush_by_mode(b, magnitude), BF16_DROPPED_BITS);
  half = vir_or(b, half, vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_SHR, bits, 16), HALF_SIGN));
  vir_value *nan = vir_const(b, half->type, type == &vir_f16 ? F16_NAN : BF16_NAN);
  return vir_convert(b, vir_select(b, vir_build_imm(b, VIR_OP_GT, magnitude, F32_INFINITY), nan, half), &vir_u16);
}
