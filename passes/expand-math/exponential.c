/* exp, exp2 and the hyperbolic functions. All write e^x as 2^n e^r, with an integer n and |r| <= ln(2) / 2. */
#include "passes/expand-math/expansion.h"

typedef struct power {
  vir_value *n; /* A word whose low bits hold n, plus an offset that the caller chose. */
  vir_value *r;
} power;

/* These keep a NaN, and take one instruction each where min and max take several. */
static vir_value *at_most(const vir_math *m, vir_value *x, double limit) {
  return vir_select(m->b, vir_gt(m->b, x, num(m, limit)), num(m, limit), x);
}
static vir_value *at_least(const vir_math *m, vir_value *x, double limit) {
  return vir_select(m->b, vir_lt(m->b, x, num(m, limit)), num(m, limit), x);
}

static power split_power(const vir_math *m, vir_value *x, int offset) {
  vir_builder *b = m->b;
  vir_value *shift = num(m, rounder(m) + offset);
  vir_value *shifted = vir_fma(b, x, num(m, m->format->log2_e[0]), shift);
  vir_value *n = vir_sub(b, shifted, shift);
  vir_value *r = vir_fma(b, n, num(m, -m->format->ln2[0]), x);
  r = vir_fma(b, n, num(m, -m->format->ln2[1]), r);
  return (power){as_word(m, shifted), r};
}

/* The power of two with the given biased exponent. */
static vir_value *from_exponent(const vir_math *m, vir_value *exponent) {
  return as_float(m, vir_shl(m->b, exponent, word(m, m->format->fraction_bits)));
}

/* 2^n e^r, for an offset of twice the bias. 2^n comes as two factors, so that each is a normal number, and the last
 * multiplication overflows and underflows just as the true value does. */
static vir_value *join_power(const vir_math *m, power p) {
  vir_builder *b = m->b;
  vir_value *value = vir_fma(b, polynomial(m, m->format->exp, p.r), p.r, num(m, 1));
  value = vir_fma(b, value, p.r, num(m, 1));
  vir_value *half = vir_shr(b, p.n, word(m, 1));
  value = vir_mul(b, value, from_exponent(m, half));
  return vir_mul(b, value, from_exponent(m, vir_sub(b, p.n, half)));
}

/* e^bias overflows and e^-bias underflows to 0, yet both are in reach of join_power. */
vir_value *vir_expand_exp(const vir_math *m, vir_value *x) {
  int bias = m->format->bias;
  return join_power(m, split_power(m, at_least(m, at_most(m, x, bias), -bias), 2 * bias));
}

vir_value *vir_expand_exp2(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  int bias = m->format->bias;
  x = at_least(m, at_most(m, x, 1.5 * bias), -1.5 * bias);
  vir_value *shift = num(m, rounder(m) + 2 * bias);
  vir_value *shifted = vir_add(b, x, shift);
  vir_value *fraction = vir_sub(b, x, vir_sub(b, shifted, shift));
  vir_value *r = vir_mul(b, fraction, num(m, m->format->ln2[0]));
  return join_power(m, (power){as_word(m, shifted), r});
}

/* (e^a + sign e^-a) / 2. The halving is in the exponent, because e^a overflows before the result does. */
static vir_value *mean_of_powers(const vir_math *m, vir_value *a, double sign) {
  int bias = m->format->bias;
  vir_value *half = join_power(m, split_power(m, at_most(m, a, bias), 2 * bias - 1));
  return vir_add(m->b, half, vir_div(m->b, num(m, sign / 4), half));
}

vir_value *vir_expand_cosh(const vir_math *m, vir_value *x) { return mean_of_powers(m, vir_abs(m->b, x), 1); }

vir_value *vir_expand_sinh(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  vir_value *a = vir_abs(b, x);
  vir_value *near_zero = odd_series(m, m->format->sinh, a, vir_mul(b, a, a), a);
  vir_value *beyond = mean_of_powers(m, a, -1);
  return vir_copysign(b, vir_select(b, vir_lt(b, a, num(m, 1)), near_zero, beyond), x);
}

/* (e^2a - 1) / (e^2a + 1). With e^r - 1 in place of e^r, nothing cancels near 0, so one path serves all operands. */
vir_value *vir_expand_tanh(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  vir_value *a = at_most(m, vir_abs(b, x), m->format->fraction_bits); /* The result is 1 long before that. */
  power p = split_power(m, vir_add(b, a, a), m->format->bias);
  vir_value *square = vir_mul(b, p.r, p.r);
  vir_value *excess = vir_fma(b, polynomial(m, m->format->exp, p.r), square, p.r);
  vir_value *scale = from_exponent(m, p.n);
  vir_value *above = vir_fma(b, excess, scale, vir_sub(b, scale, num(m, 1)));
  vir_value *below = vir_add(b, above, num(m, 2));
  return vir_copysign(b, vir_div(b, above, below), x);
}
