/* The arithmetic of pairs. */
#include "passes/lower-shapes/pair.h"

#include "ir/number.h"

#include <math.h>

/* Parts, of which any may be NULL */

static vir_value *filled(const vir_algebra *a, vir_value *x) { return x ? x : vir_real_const(a, 0); }
static vir_value *negated(const vir_algebra *a, vir_value *x) { return x ? vir_neg(a->b, x) : NULL; }

static vir_value *plus(const vir_algebra *a, vir_value *x, vir_value *y) {
  if (!x || !y)
    return x ? x : y;
  return vir_add(a->b, x, y);
}

static vir_value *minus(const vir_algebra *a, vir_value *x, vir_value *y) {
  return x && y ? vir_sub(a->b, x, y) : plus(a, x, negated(a, y));
}

static vir_value *times(const vir_algebra *a, vir_value *x, vir_value *y) {
  if (!x || !y)
    return NULL;
  uint64_t one = vir_float_bits(a->real, 1);
  if (vir_is_const_of(x, one) || vir_is_const_of(y, one))
    return vir_is_const_of(x, one) ? y : x;
  return vir_mul(a->b, x, y);
}

static vir_value *either(const vir_algebra *a, vir_value *condition, vir_value *x, vir_value *y) {
  return x == y ? x : vir_select(a->b, condition, filled(a, x), filled(a, y));
}

/* Pairs. Each part is built in a statement of its own, since C leaves the order of arguments open. */

vir_pair vir_pair_filled(const vir_algebra *a, vir_pair z) { return (vir_pair){filled(a, z.re), filled(a, z.im)}; }

vir_pair vir_pair_add(const vir_algebra *a, vir_pair z, vir_pair w) {
  z.re = plus(a, z.re, w.re);
  z.im = plus(a, z.im, w.im);
  return z;
}

vir_pair vir_pair_neg(const vir_algebra *a, vir_pair z) {
  z.re = negated(a, z.re);
  return vir_pair_conj(a, z);
}

vir_pair vir_pair_conj(const vir_algebra *a, vir_pair z) { return (vir_pair){z.re, negated(a, z.im)}; }

vir_pair vir_pair_mul_add(const vir_algebra *a, vir_pair sum, vir_pair z, vir_pair w) {
  sum.re = plus(a, sum.re, times(a, z.re, w.re));
  sum.re = minus(a, sum.re, times(a, z.im, w.im));
  sum.im = plus(a, sum.im, times(a, z.re, w.im));
  sum.im = plus(a, sum.im, times(a, z.im, w.re));
  return sum;
}

vir_pair vir_pair_mul_sub(const vir_algebra *a, vir_pair sum, vir_pair z, vir_pair w) {
  sum.re = minus(a, sum.re, times(a, z.re, w.re));
  sum.re = plus(a, sum.re, times(a, z.im, w.im));
  sum.im = minus(a, sum.im, times(a, z.re, w.im));
  sum.im = minus(a, sum.im, times(a, z.im, w.re));
  return sum;
}

vir_pair vir_pair_mul(const vir_algebra *a, vir_pair z, vir_pair w) { return vir_pair_mul_add(a, (vir_pair){0}, z, w); }

vir_pair vir_pair_select(const vir_algebra *a, vir_value *condition, vir_pair z, vir_pair w) {
  z.re = either(a, condition, z.re, w.re);
  z.im = either(a, condition, z.im, w.im);
  return z;
}

vir_value *vir_pair_norm_sqr(const vir_algebra *a, vir_pair z) {
  vir_value *square = times(a, z.re, z.re);
  return filled(a, plus(a, square, times(a, z.im, z.im)));
}

/* The power of two that brings the filled `z` to a magnitude near 1/4, where its square is safe. Multiplying by it is
 * exact, and it takes no branch and no division. */
static vir_pair normalizer(const vir_algebra *a, vir_pair z) {
  vir_builder *b = a->b;
  int bias = a->real == &vir_f32 ? 127 : 1023;
  vir_value *size = vir_abs(b, z.re);
  size = vir_add(b, size, vir_abs(b, z.im));
  vir_value *most = vir_real_const(a, ldexp(1, bias - 3)); /* Past it, the power would be subnormal. */
  size = vir_select(b, vir_lt(b, size, most), size, most);
  vir_value *bits = vir_bitcast(b, size, vir_int_type(a->real->bits, false));
  vir_value *exponent = vir_build_imm(b, VIR_OP_AND, bits, vir_float_bits(a->real, INFINITY));
  vir_value *mirror = vir_const(b, bits->type, vir_float_bits(a->real, ldexp(1, bias - 2)));
  return (vir_pair){vir_bitcast(b, vir_sub(b, mirror, exponent), a->real), NULL};
}

vir_value *vir_pair_magnitude(const vir_algebra *a, vir_pair z) {
  vir_pair factor = normalizer(a, z);
  return vir_div(a->b, vir_sqrt(a->b, vir_pair_norm_sqr(a, vir_pair_mul(a, z, factor))), factor.re);
}

static vir_pair divide_parts(const vir_algebra *a, vir_pair z, vir_value *divisor) {
  z.re = z.re ? vir_div(a->b, z.re, divisor) : NULL;
  z.im = z.im ? vir_div(a->b, z.im, divisor) : NULL;
  return z;
}

/* Without limited_range both parts are truly divided, so that z / z is 1 and equal rows make a matrix singular. */
vir_pair vir_pair_div(const vir_algebra *a, vir_pair z, vir_pair w) {
  if (!w.im)
    return divide_parts(a, z, filled(a, w.re));
  w = vir_pair_filled(a, w);
  if (a->b->func->float_mode & VIR_FLOAT_LIMITED_RANGE) {
    vir_value *reciprocal = vir_div(a->b, vir_real_const(a, 1), vir_pair_norm_sqr(a, w));
    return vir_pair_mul(a, z, vir_pair_conj(a, vir_pair_mul(a, w, (vir_pair){reciprocal, NULL})));
  }
  vir_pair factor = normalizer(a, w);
  w = vir_pair_mul(a, w, factor);
  z = vir_pair_mul(a, z, factor);
  z = vir_pair_mul(a, z, vir_pair_conj(a, w));
  return divide_parts(a, z, vir_pair_norm_sqr(a, w));
}
