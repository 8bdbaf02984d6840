/* log and log2. Both write x as 2^n (1 + f), with 1 + f between the roots of 1/2 and of 2. */
#include "ir/number.h"
#include "passes/expand-math/expansion.h"

#include <math.h>

/* log x = n ln(2) + f + correction */
typedef struct logarithm {
  vir_value *n, *f, *correction;
} logarithm;

/* With s = f / (2 + f), log(1 + f) = 2 atanh s, and 2 s = f - s f. So the large term is f, which is exact. */
static vir_value *correction(const vir_math *m, vir_value *f) {
  vir_builder *b = m->b;
  vir_value *s = vir_div(b, f, vir_add(b, f, num(m, 2)));
  vir_value *z = vir_mul(b, s, s);
  vir_value *series = polynomial(m, m->format->atanh, z);
  vir_value *twice_z = vir_add(b, z, z);
  return vir_mul(b, s, vir_fma(b, twice_z, series, vir_neg(b, f)));
}

static logarithm split_logarithm(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  const vir_float_format *format = m->format;
  vir_value *offset = num(m, rounder(m) + format->bias);
  if (!m->flushes) {
    vir_value *is_subnormal = vir_lt(b, x, num(m, ldexp(1, 1 - format->bias)));
    x = vir_select(b, is_subnormal, vir_mul(b, x, num(m, ldexp(1, format->fraction_bits))), x);
    offset = vir_select(b, is_subnormal, num(m, rounder(m) + format->bias + format->fraction_bits), offset);
  }
  /* The addition carries into the exponent just when the significand is past the root of 2. */
  uint64_t root_half = vir_float_bits(m->type, M_SQRT1_2);
  vir_value *bits = vir_add(b, as_word(m, x), word(m, vir_float_bits(m->type, 1) - root_half));
  vir_value *exponent = vir_shr(b, bits, word(m, format->fraction_bits));
  vir_value *n = vir_sub(b, as_float(m, vir_or(b, exponent, word(m, vir_float_bits(m->type, rounder(m))))), offset);
  vir_value *significand = vir_add(b, vir_and(b, bits, word(m, fraction_mask(m))), word(m, root_half));
  vir_value *f = vir_sub(b, as_float(m, significand), num(m, 1));
  return (logarithm){n, f, correction(m, f)};
}

/* `result` is right where x is positive and finite. */
static vir_value *with_special_cases(const vir_math *m, vir_value *x, vir_value *result) {
  vir_builder *b = m->b;
  vir_value *positive = vir_select(b, vir_eq(b, x, num(m, INFINITY)), x, result);
  vir_value *other = vir_select(b, vir_eq(b, x, num(m, 0)), num(m, -INFINITY), num(m, NAN));
  return vir_select(b, vir_gt(b, x, num(m, 0)), positive, other);
}

vir_value *vir_expand_log(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  logarithm l = split_logarithm(m, x);
  vir_value *small = vir_add(b, l.f, vir_fma(b, l.n, num(m, m->format->ln2[1]), l.correction));
  return with_special_cases(m, x, vir_fma(b, l.n, num(m, m->format->ln2[0]), small));
}

vir_value *vir_expand_log2(const vir_math *m, vir_value *x) {
  vir_builder *b = m->b;
  const double *log2_e = m->format->log2_e;
  logarithm l = split_logarithm(m, x);
  vir_value *small = vir_fma(b, l.correction, num(m, log2_e[0]), vir_mul(b, l.f, num(m, log2_e[1])));
  return with_special_cases(m, x, vir_add(b, l.n, vir_fma(b, l.f, num(m, log2_e[0]), small)));
}
