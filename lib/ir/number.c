#include "ir/number.h"

#include <float.h>
#include <math.h>

typedef union {
  uint32_t bits;
  float value;
} pun32;
typedef union {
  uint64_t bits;
  double value;
} pun64;

vir_minifloat vir_minifloat_of(const vir_type *type) {
  static const struct {
    const vir_type *type;
    vir_minifloat format;
  } formats[] = {
      {&vir_f16, {10, 15, .sign = 0x8000, .greatest = 0x7bff, .overflow = 0x7c00, .nan = 0x7e00}},
      {&vir_bf16, {7, 127, .sign = 0x8000, .greatest = 0x7f7f, .overflow = 0x7f80, .nan = 0x7fc0}},
      {&vir_f8e4m3, {3, 7, .sign = 0x80, .greatest = 0x7e, .overflow = 0x7f, .nan = 0x7f}},
      {&vir_f8e5m2, {2, 15, .sign = 0x80, .greatest = 0x7b, .overflow = 0x7c, .nan = 0x7e}},
      {&vir_fp4, {1, 1, .sign = 0x8, .greatest = 0x7, .overflow = 0x7, .nan = 0x8}},
  };
  size_t i = 0;
  while (formats[i].type != vir_lane_type(type))
    i++;
  return formats[i].format;
}

static double minifloat_magnitude(vir_minifloat format, uint32_t code) {
  if (code > format.greatest)
    return code % (1U << format.fraction_bits) ? NAN : INFINITY;
  int exponent = VIR_MAX((int)(code >> format.fraction_bits), 1);
  uint32_t significand = code - ((uint32_t)(exponent - 1) << format.fraction_bits);
  return ldexp(significand, exponent - format.bias - format.fraction_bits);
}

static uint32_t minifloat_code(vir_minifloat format, double magnitude) {
  if (!isfinite(magnitude))
    return isnan(magnitude) ? format.nan : format.overflow;
  int exponent = magnitude == 0 ? 1 : VIR_MAX(ilogb(magnitude) + format.bias, 1);
  /* The leading 1, and a carry out of the rounding, add themselves to the exponent. */
  uint32_t significand = (uint32_t)nearbyint(ldexp(magnitude, format.bias + format.fraction_bits - exponent));
  uint32_t code = ((uint32_t)(exponent - 1) << format.fraction_bits) + significand;
  return VIR_MIN(code, format.overflow);
}

/* clang-format off */
static const float nf4_values[VIR_NF4_CODES] = {
    -1.0F,        -0.6961928F,  -0.52507305F, -0.3949175F, -0.28444138F, -0.18477343F, -0.091050036F, 0.0F,
    0.0795803F,   0.1609302F,   0.2461123F,   0.33791524F, 0.44070983F,  0.562617F,    0.72295684F,   1.0F};
/* clang-format on */

double vir_nf4_midpoint(uint32_t code) { return ((double)nf4_values[code] + nf4_values[code + 1]) / 2; }

static uint32_t nf4_code(double value) {
  if (isnan(value))
    return VIR_NF4_ZERO;
  uint32_t code = 0;
  while (code + 1 < VIR_NF4_CODES && (code % 2 ? value >= vir_nf4_midpoint(code) : value > vir_nf4_midpoint(code)))
    code++;
  return code;
}

enum { E8M0_BIAS = 127 };

static uint32_t e8m0_code(double value) {
  if (!isfinite(value) || value <= 0)
    return VIR_E8M0_NAN;
  int exponent = ilogb(value);
  exponent += value >= ldexp(1.5, exponent);
  return (uint32_t)VIR_MIN(VIR_MAX(exponent + E8M0_BIAS, 0), VIR_E8M0_NAN);
}

double vir_float_value(const vir_type *type, uint64_t bits) {
  type = vir_lane_type(type);
  if (type == &vir_f64)
    return (pun64){.bits = bits}.value;
  if (type == &vir_f32)
    return (pun32){.bits = (uint32_t)bits}.value;
  if (type == &vir_nf4)
    return nf4_values[bits];
  if (type == &vir_e8m0)
    return bits == VIR_E8M0_NAN ? NAN : ldexp(1, (int)bits - E8M0_BIAS);
  vir_minifloat format = vir_minifloat_of(type);
  return copysign(minifloat_magnitude(format, bits & (format.sign - 1)), bits & format.sign ? -1 : 1);
}

uint64_t vir_float_bits(const vir_type *type, double value) {
  type = vir_lane_type(type);
  if (type == &vir_f64)
    return (pun64){.value = value}.bits;
  if (type == &vir_f32)
    return (pun32){.value = (float)value}.bits;
  if (type == &vir_nf4)
    return nf4_code(value);
  if (type == &vir_e8m0)
    return e8m0_code(value);
  vir_minifloat format = vir_minifloat_of(type);
  return (signbit(value) ? format.sign : 0) ^ minifloat_code(format, fabs(value));
}

double vir_greatest_float(const vir_type *type) {
  type = vir_lane_type(type);
  if (!vir_is_small(type))
    return type == &vir_f64 ? DBL_MAX : FLT_MAX;
  if (type == &vir_nf4 || type == &vir_e8m0)
    return vir_float_value(type, type == &vir_nf4 ? VIR_NF4_CODES - 1 : VIR_E8M0_NAN - 1);
  return vir_float_value(type, vir_minifloat_of(type).greatest);
}
