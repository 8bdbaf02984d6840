/* sin, cos, tan and their inverses. */
#include "passes/expand-math/expansion.h"

static vir_value *is_odd(const vir_math *m, vir_value *quadrant) {
  return vir_ne(m->b, vir_and(m->b, quadrant, word(m, 1)), word(m, 0));
}

/* `value`, negated where the top bit of `sign` is set. */
static vir_value *flipped(const vir_math *m, vir_value *value, vir_value *sign) {
  vir_value *flip = vir_and(m->b, sign, word(m, sign_mask(m)));
  return as_float(m, vir_xor(m->b, as_word(m, value), flip));
}

/* The sine of quadrant * pi/2 + r. */
static vir_value *sine(const vir_math *m, vir_value *quadrant, vir_value *r) {
  vir_builder *b = m->b;
  vir_value *z = vir_mul(b, r, r);
  vir_value *sin_r = odd_series(m, m->format->sin, r, z, r);
  vir_value *cos_r = vir_fma(b, polynomial(m, m->format->cos, z), z, num(m, 1));
  vir_value *value = vir_select(b, is_odd(m, quadrant), cos_r, sin_r);
  return flipped(m, value, vir_shl(b, quadrant, word(m, word_bits(m) - 2)));
}

vir_value *vir_expand_sin(const vir_math *m, vir_value *x) {
  vir_angle angle = vir_reduce_angle(m, vir_abs(m->b, x));
  vir_value *value = sine(m, angle.quadrant, angle.rest);
  return flipped(m, value, as_word(m, x));
}

vir_value *vir_expand_cos(const vir_math *m, vir_value *x) {
  vir_angle angle = vir_reduce_angle(m, vir_abs(m->b, x));
  return sine(m, vir_add(m->b, angle.quadrant, word(m, 1)), angle.rest);
}

/* The slope of tan magnifies an error in the angle, so the tail counts here: times 1 + z, which is near that slope. */
vir_value *vir_expand_tan(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  vir_angle angle = vir_reduce_angle(m, vir_abs(b, x));
  vir_value *z = vir_mul(b, angle.rest, angle.rest);
  vir_value *excess = odd_series(m, m->format->tan, angle.rest, z, vir_fma(b, angle.tail, z, angle.tail));
  vir_value *even = vir_add(b, angle.rest, excess);
  vir_value *odd = vir_div(b, num(m, -1), even);
  vir_value *value = vir_select(b, is_odd(m, angle.quadrant), odd, even);
  return flipped(m, value, as_word(m, x));
}

/* quadrants * pi/2 + factor * f(s), for an odd function f with the series `p`, and z = s^2. */
static vir_value *from_quadrants(const vir_math *m, vir_value *quadrants, vir_value *factor, vir_polynomial p,
                                 vir_value *s, vir_value *z) {
  vir_builder *b = m->b;
  vir_value *scaled = vir_mul(b, factor, s);
  vir_value *large = vir_fma(b, quadrants, num(m, m->format->half_pi[0]), scaled);
  vir_value *small = odd_series(m, p, scaled, z, vir_mul(b, quadrants, num(m, m->format->half_pi[1])));
  return vir_add(b, large, small);
}

static vir_value *either(const vir_math *m, vir_value *condition, double if_true, double if_false) {
  return vir_select(m->b, condition, num(m, if_true), num(m, if_false));
}

/* Past 1/2, asin |x| = pi/2 - 2 asin s, where s^2 = z = (1 - |x|) / 2. Up to there, s is |x|. */
typedef struct arc {
  vir_value *is_steep, *s, *z;
} arc;

static arc split_arc(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  vir_value *a = vir_abs(b, x);
  vir_value *is_steep = vir_gt(b, a, num(m, 0.5));
  vir_value *half_gap = vir_fma(b, a, num(m, -0.5), num(m, 0.5));
  vir_value *z = vir_select(b, is_steep, half_gap, vir_mul(b, a, a));
  return (arc){is_steep, vir_select(b, is_steep, vir_sqrt(b, z), a), z};
}

vir_value *vir_expand_asin(const vir_math *m, vir_value *x) {
  arc a = split_arc(m, x);
  vir_value *quadrants = either(m, a.is_steep, 1, 0);
  vir_value *factor = either(m, a.is_steep, -2, 1);
  return vir_copysign(m->b, from_quadrants(m, quadrants, factor, m->format->asin, a.s, a.z), x);
}

/* pi/2 - asin x, with the quadrants taken off before they can cancel anything. */
vir_value *vir_expand_acos(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  arc a = split_arc(m, x);
  vir_value *sign = vir_copysign(b, num(m, 1), x);
  vir_value *quadrants = vir_select(b, a.is_steep, vir_sub(b, num(m, 1), sign), num(m, 1));
  vir_value *factor = vir_mul(b, sign, either(m, a.is_steep, 2, -1));
  return from_quadrants(m, quadrants, factor, m->format->asin, a.s, a.z);
}

/* Past 1, atan |x| = pi/2 - atan(1 / |x|). */
vir_value *vir_expand_atan(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  vir_value *a = vir_abs(b, x);
  vir_value *is_steep = vir_gt(b, a, num(m, 1));
  vir_value *s = vir_select(b, is_steep, vir_div(b, num(m, 1), a), a);
  vir_value *quadrants = either(m, is_steep, 1, 0);
  vir_value *factor = either(m, is_steep, -1, 1);
  return vir_copysign(b, from_quadrants(m, quadrants, factor, m->format->atan, s, vir_mul(b, s, s)), x);
}
