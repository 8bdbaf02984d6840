/* The codes of small floats, to and from f32, without branches. No step computes with a subnormal f32 that matters, so
 * they are right in any float mode. */
#include "ir/number.h"
#include "passes/flush.h"
#include "passes/legalize-types/narrow.h"

#include <math.h>

enum {
  F32_FRACTION_BITS = 23,
  F32_BIAS = 127,
  F32_LEAST_NORMAL = 1 << F32_FRACTION_BITS,
  F32_HALF = F32_LEAST_NORMAL / 2, /* The top bit of the fraction. */
  F32_INFINITY = 0x7f800000,
  F32_MAGNITUDE = 0x7fffffff,
};

static vir_value *flush_by_mode(vir_builder *b, vir_value *bits) {
  return b->func->float_mode & VIR_FLOAT_FLUSH ? vir_flush_bits(b, bits) : bits;
}

/* A u32 in as many lanes as `like` has. */
static vir_value *word(vir_builder *b, const vir_value *like, uint64_t bits) {
  return vir_splat(b, vir_const(b, &vir_u32, bits), like->type->lanes);
}

/* Floats with a sign, an exponent and a fraction */

static unsigned dropped_bits(vir_minifloat format) { return F32_FRACTION_BITS - (unsigned)format.fraction_bits; }
static unsigned sign_distance(vir_minifloat format) { return (unsigned)__builtin_clz(format.sign); }
static uint32_t rebias(vir_minifloat format) { return (uint32_t)(F32_BIAS - format.bias) << F32_FRACTION_BITS; }
static double least_step(vir_minifloat format) { return ldexp(1, 1 - format.bias - format.fraction_bits); }

static vir_value *decode_minifloat(vir_builder *b, vir_value *code, vir_minifloat format) {
  if (format.bias == F32_BIAS)
    return flush_by_mode(b, vir_build_imm(b, VIR_OP_SHL, code, dropped_bits(format)));
  vir_value *magnitude = vir_build_imm(b, VIR_OP_AND, code, format.sign - 1);
  vir_value *normal =
      vir_build_imm(b, VIR_OP_ADD, vir_build_imm(b, VIR_OP_SHL, magnitude, dropped_bits(format)), rebias(format));
  vir_value *special = vir_build_imm(b, VIR_OP_OR, normal, F32_INFINITY);
  vir_value *steps = vir_convert(b, vir_bitcast(b, magnitude, &vir_i32), &vir_f32);
  vir_value *subnormal = vir_mul(b, steps, vir_const_float(b, steps->type, least_step(format)));
  vir_value *bits = vir_select(b, vir_build_imm(b, VIR_OP_GT, magnitude, format.greatest), special, normal);
  vir_value *is_subnormal = vir_build_imm(b, VIR_OP_LT, magnitude, 1U << format.fraction_bits);
  bits = vir_select(b, is_subnormal, vir_bitcast(b, subnormal, &vir_u32), bits);
  vir_value *sign = vir_build_imm(b, VIR_OP_AND, code, format.sign);
  return vir_or(b, bits, vir_build_imm(b, VIR_OP_SHL, sign, sign_distance(format)));
}

/* Shifts right, and rounds to nearest even. */
static vir_value *drop_bits(vir_builder *b, vir_value *bits, unsigned count) {
  vir_value *is_odd = vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_SHR, bits, count), 1);
  vir_value *bias = vir_build_imm(b, VIR_OP_ADD, is_odd, (1U << (count - 1)) - 1);
  return vir_build_imm(b, VIR_OP_SHR, vir_add(b, bits, bias), count);
}

/* `magnitude` is the bits of an f32 that is neither negative nor a NaN. */
static vir_value *encode_magnitude(vir_builder *b, vir_value *magnitude, vir_minifloat format) {
  if (format.bias == F32_BIAS)
    return drop_bits(b, flush_by_mode(b, magnitude), dropped_bits(format));
  vir_value *rounded = drop_bits(b, vir_build_imm(b, VIR_OP_SUB, magnitude, rebias(format)), dropped_bits(format));
  vir_value *normal = vir_build_imm(b, VIR_OP_MIN, rounded, format.overflow);
  /* Adding a number whose last place is worth one step rounds, and leaves the count of steps in the low bits. */
  vir_value *x = vir_bitcast(b, magnitude, &vir_f32);
  vir_value *sum = vir_add(b, x, vir_const_float(b, x->type, ldexp(least_step(format), F32_FRACTION_BITS)));
  vir_value *subnormal = vir_build_imm(b, VIR_OP_AND, vir_bitcast(b, sum, &vir_u32), format.sign - 1);
  return vir_select(b, vir_build_imm(b, VIR_OP_LT, magnitude, rebias(format) + F32_LEAST_NORMAL), subnormal, normal);
}

static vir_value *encode_minifloat(vir_builder *b, vir_value *bits, vir_minifloat format) {
  vir_value *magnitude = vir_build_imm(b, VIR_OP_AND, bits, F32_MAGNITUDE);
  vir_value *code = encode_magnitude(b, magnitude, format);
  code = vir_select(b, vir_build_imm(b, VIR_OP_GT, magnitude, F32_INFINITY), word(b, bits, format.nan), code);
  vir_value *sign = vir_build_imm(b, VIR_OP_SHR, bits, sign_distance(format));
  return vir_xor(b, code, vir_build_imm(b, VIR_OP_AND, sign, format.sign));
}

/* nf4 */

/* A tree of selects, with a level for each bit of the code. */
static vir_value *decode_nf4(vir_builder *b, vir_value *code) {
  vir_value *choices[VIR_NF4_CODES];
  for (uint32_t i = 0; i < VIR_NF4_CODES; i++)
    choices[i] = word(b, code, vir_float_bits(&vir_f32, vir_float_value(&vir_nf4, i)));
  for (uint32_t bit = 1; bit < VIR_NF4_CODES; bit *= 2) {
    vir_value *is_set = vir_build_imm(b, VIR_OP_NE, vir_build_imm(b, VIR_OP_AND, code, bit), 0);
    for (uint32_t i = 0; i < VIR_NF4_CODES; i += 2 * bit)
      choices[i] = vir_select(b, is_set, choices[i + bit], choices[i]);
  }
  return choices[0];
}

static vir_value *encode_nf4(vir_builder *b, vir_value *x) {
  vir_value *code = word(b, x, 0);
  for (uint32_t below = 0; below + 1 < VIR_NF4_CODES; below++) {
    double midpoint = vir_nf4_midpoint(below);
    vir_value *bound = vir_const_float(b, x->type, midpoint);
    /* The bound is the midpoint rounded to x's type, so it may itself be on either side. */
    bool bound_is_above = vir_float_bits(&vir_nf4, vir_float_value(x->type, bound->imm)) > below;
    code = vir_select(b, (bound_is_above ? vir_ge : vir_gt)(b, x, bound), word(b, x, below + 1), code);
  }
  return vir_select(b, vir_ne(b, x, x), word(b, x, VIR_NF4_ZERO), code);
}

/* e8m0 */

/* The first and the last code need the same bit of the fraction: one is half the least normal, the other a NaN. */
static vir_value *decode_e8m0(vir_builder *b, vir_value *code) {
  vir_value *power = vir_build_imm(b, VIR_OP_SHL, code, F32_FRACTION_BITS);
  vir_value *is_end = vir_build_imm(b, VIR_OP_GE, vir_build_imm(b, VIR_OP_SUB, code, 1), VIR_E8M0_NAN - 1);
  return flush_by_mode(b, vir_select(b, is_end, vir_build_imm(b, VIR_OP_OR, power, F32_HALF), power));
}

static vir_value *encode_e8m0(vir_builder *b, vir_value *bits) {
  bits = flush_by_mode(b, bits);
  vir_value *code = vir_build_imm(b, VIR_OP_SHR, vir_build_imm(b, VIR_OP_ADD, bits, F32_HALF), F32_FRACTION_BITS);
  code = vir_select(b, vir_build_imm(b, VIR_OP_LT, bits, F32_HALF + F32_HALF / 2), word(b, bits, 0), code);
  vir_value *is_positive = vir_build_imm(b, VIR_OP_LT, vir_build_imm(b, VIR_OP_SUB, bits, 1), F32_INFINITY);
  return vir_select(b, is_positive, code, word(b, bits, VIR_E8M0_NAN));
}

vir_value *vir_decode_float(vir_builder *b, vir_value *code, const vir_type *type) {
  if (type == &vir_nf4)
    return vir_bitcast(b, decode_nf4(b, code), &vir_f32);
  if (type == &vir_e8m0)
    return vir_bitcast(b, decode_e8m0(b, code), &vir_f32);
  return vir_bitcast(b, decode_minifloat(b, code, vir_minifloat_of(type)), &vir_f32);
}

vir_value *vir_encode_float(vir_builder *b, vir_value *x, const vir_type *type) {
  if (type == &vir_nf4)
    return encode_nf4(b, x);
  vir_value *bits = vir_bitcast(b, x, &vir_u32);
  return type == &vir_e8m0 ? encode_e8m0(b, bits) : encode_minifloat(b, bits, vir_minifloat_of(type));
}
