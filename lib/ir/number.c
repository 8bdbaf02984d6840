#include "ir/number.h"

#include <math.h>

typedef union {
  uint32_t bits;
  float value;
} pun32;
typedef union {
  uint64_t bits;
  double value;
} pun64;

/* An IEEE format of 16 bits. */
typedef struct half_format {
  int fraction_bits, bias;
  uint32_t infinity;
} half_format;

enum { HALF_SIGN = 0x8000 };

static half_format format_of(const vir_type *type) {
  return type == &vir_f16 ? (half_format){10, 15, 0x7c00} : (half_format){7, 127, 0x7f80};
}

static double half_magnitude(half_format format, uint32_t bits) {
  if (bits >= format.infinity)
    return bits == format.infinity ? INFINITY : NAN;
  int exponent = VIR_MAX((int)(bits >> format.fraction_bits), 1);
  uint32_t significand = bits - ((uint32_t)(exponent - 1) << format.fraction_bits);
  return ldexp(significand, exponent - format.bias - format.fraction_bits);
}

static uint32_t half_bits(half_format format, double magnitude) {
  if (isinf(magnitude))
    return format.infinity;
  int exponent = magnitude == 0 ? 1 : VIR_MAX(ilogb(magnitude) + format.bias, 1);
  /* The leading 1, and a carry out of the rounding, add themselves to the exponent. */
  uint32_t significand = (uint32_t)nearbyint(ldexp(magnitude, format.bias + format.fraction_bits - exponent));
  uint32_t bits = ((uint32_t)(exponent - 1) << format.fraction_bits) + significand;
  return VIR_MIN(bits, format.infinity);
}

double vir_float_value(const vir_type *type, uint64_t bits) {
  type = vir_lane_type(type);
  if (type == &vir_f64)
    return (pun64){.bits = bits}.value;
  if (type == &vir_f32)
    return (pun32){.bits = (uint32_t)bits}.value;
  double magnitude = half_magnitude(format_of(type), bits & (HALF_SIGN - 1));
  return bits & HALF_SIGN ? -magnitude : magnitude;
}

uint64_t vir_float_bits(const vir_type *type, double value) {
  type = vir_lane_type(type);
  if (type == &vir_f64)
    return (pun64){.value = value}.bits;
  if (type == &vir_f32)
    return (pun32){.value = (float)value}.bits;
  half_format format = format_of(type);
  if (isnan(value))
    return format.infinity | 1U << (format.fraction_bits - 1);
  return (signbit(value) ? HALF_SIGN : 0) | half_bits(format, fabs(value));
}
