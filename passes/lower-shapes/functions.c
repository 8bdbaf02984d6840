/* The elementary functions of pairs, in terms of those of reals. */
#include "passes/lower-shapes/pair.h"

#include <math.h>

static vir_value *half_of(const vir_algebra *a, vir_value *x) { return vir_mul(a->b, x, vir_real_const(a, 0.5)); }

vir_value *vir_pair_angle(const vir_algebra *a, vir_pair z) {
  vir_builder *b = a->b;
  vir_value *zero = vir_real_const(a, 0);
  vir_value *across = vir_abs(b, z.re);
  vir_value *up = vir_abs(b, z.im);
  vir_value *is_steep = vir_gt(b, up, across);
  vir_value *lesser = vir_select(b, is_steep, across, up);
  vir_value *slope = vir_div(b, lesser, vir_select(b, is_steep, up, across));
  vir_value *diagonal = vir_convert(b, vir_ne(b, up, zero), a->real); /* For two zeros, or two infinities. */
  vir_value *angle = vir_atan(b, vir_select(b, vir_eq(b, up, across), diagonal, slope));
  angle = vir_select(b, is_steep, vir_sub(b, vir_real_const(a, M_PI_2), angle), angle);
  vir_value *is_left = vir_lt(b, vir_copysign(b, vir_real_const(a, 1), z.re), zero);
  angle = vir_select(b, is_left, vir_sub(b, vir_real_const(a, M_PI), angle), angle);
  return vir_copysign(b, angle, z.im);
}

/* The greater part comes from a sum and the lesser from a quotient, so nothing cancels. */
static vir_pair root(const vir_algebra *a, vir_pair z) {
  vir_builder *b = a->b;
  vir_value *zero = vir_real_const(a, 0);
  vir_value *half_magnitude = half_of(a, vir_pair_magnitude(a, z));
  vir_value *greater = vir_sqrt(b, vir_add(b, half_magnitude, half_of(a, vir_abs(b, z.re))));
  vir_value *lesser = half_of(a, vir_div(b, vir_abs(b, z.im), greater));
  lesser = vir_select(b, vir_eq(b, greater, zero), zero, lesser);
  vir_pair result = vir_pair_select(a, vir_lt(b, z.re, zero), (vir_pair){lesser, greater}, (vir_pair){greater, lesser});
  return (vir_pair){result.re, vir_copysign(b, result.im, z.im)};
}

/* f(x) g(y) */
static vir_value *product_of(const vir_algebra *a, vir_op f, vir_value *x, vir_op g, vir_value *y) {
  vir_value *first = vir_build(a->b, f, VIR_VALUES(x));
  return vir_mul(a->b, first, vir_build(a->b, g, VIR_VALUES(y)));
}

vir_pair vir_pair_function(const vir_algebra *a, vir_op op, vir_pair z) {
  vir_pair result = {0};
  switch (op) {
  case VIR_OP_SQRT: return root(a, z);
  case VIR_OP_LOG:
    result.re = vir_log(a->b, vir_pair_magnitude(a, z));
    result.im = vir_pair_angle(a, z);
    return result;
  case VIR_OP_EXP:
    result.re = product_of(a, VIR_OP_EXP, z.re, VIR_OP_COS, z.im);
    result.im = product_of(a, VIR_OP_EXP, z.re, VIR_OP_SIN, z.im);
    return result;
  case VIR_OP_SIN:
    result.re = product_of(a, VIR_OP_SIN, z.re, VIR_OP_COSH, z.im);
    result.im = product_of(a, VIR_OP_COS, z.re, VIR_OP_SINH, z.im);
    return result;
  default:
    result.re = product_of(a, VIR_OP_COS, z.re, VIR_OP_COSH, z.im);
    result.im = product_of(a, VIR_OP_SIN, z.re, VIR_OP_SINH, z.im);
    return vir_pair_conj(a, result);
  }
}

vir_pair vir_pair_power(const vir_algebra *a, vir_pair z, int64_t exponent) {
  vir_pair one = {vir_real_const(a, 1), NULL};
  /* A complex power that overflows has NaN for parts, where its reciprocal should be 0. */
  if (exponent < 0 && z.im)
    return vir_pair_power(a, vir_pair_div(a, one, z), -exponent);
  vir_pair power = one;
  for (uint64_t rest = exponent < 0 ? -exponent : exponent; rest; rest /= 2) {
    if (rest % 2)
      power = vir_pair_mul(a, power, z);
    if (rest > 1)
      z = vir_pair_mul(a, z, z);
  }
  return exponent < 0 ? vir_pair_div(a, one, power) : power;
}
