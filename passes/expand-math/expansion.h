/* The vocabulary in which the math functions are written, and the functions themselves.
 *
 * Each must be right whether or not subnormals are flushed, because a func computes in its caller's mode. So no result
 * is a bare copy of the operand: it has been through arithmetic, which flushes it if need be. */
#ifndef VIR_PASSES_EXPAND_MATH_EXPANSION_H
#define VIR_PASSES_EXPAND_MATH_EXPANSION_H

#include "ir/builder.h"
#include "passes/expand-math/format.h"

/* The expansion of one op. */
typedef struct vir_math {
  vir_builder *b;
  const vir_float_format *format;
  const vir_type *type;      /* f32 or f64, or a vector of them. */
  const vir_type *word_type; /* Unsigned integers of the same lanes and width. */
  bool flushes;              /* Subnormals are known to be flushed. */
} vir_math;

static inline vir_value *num(const vir_math *m, double value) { return vir_const_float(m->b, m->type, value); }
static inline vir_value *word(const vir_math *m, uint64_t bits) { return vir_const(m->b, m->word_type, bits); }
static inline vir_value *as_word(const vir_math *m, vir_value *x) { return vir_bitcast(m->b, x, m->format->word); }
static inline vir_value *as_float(const vir_math *m, vir_value *bits) {
  return vir_bitcast(m->b, bits, vir_lane_type(m->type));
}

static inline unsigned word_bits(const vir_math *m) { return (unsigned)m->format->word->bits; }
static inline uint64_t sign_mask(const vir_math *m) { return UINT64_C(1) << (word_bits(m) - 1); }
static inline uint64_t fraction_mask(const vir_math *m) { return (UINT64_C(1) << m->format->fraction_bits) - 1; }

/* Adding this to a small number rounds it to an integer, which is then also in the low bits of the sum. That is much
 * faster than a conversion. */
static inline double rounder(const vir_math *m) { return 1.5 * (double)(fraction_mask(m) + 1); }

/* By Horner's rule. */
static inline vir_value *polynomial(const vir_math *m, vir_polynomial p, vir_value *x) {
  vir_value *sum = num(m, p.coefficients[p.count - 1]);
  for (size_t i = p.count - 1; i-- > 0;)
    sum = vir_fma(m->b, sum, x, num(m, p.coefficients[i]));
  return sum;
}

/* addend + x z P(z), for the odd functions. */
static inline vir_value *odd_series(const vir_math *m, vir_polynomial p, vir_value *x, vir_value *z,
                                    vir_value *addend) {
  vir_value *cube = vir_mul(m->b, x, z);
  return vir_fma(m->b, cube, polynomial(m, p, z), addend);
}

/* An angle as quadrant * pi/2 + rest + tail. The tail is what rounding took from the rest, whose size is below 0.8. */
typedef struct vir_angle {
  vir_value *quadrant; /* A word, of which the two low bits count. */
  vir_value *rest, *tail;
} vir_angle;

/* `magnitude` is not negative. An infinity or a NaN gives a rest that is NaN. */
vir_angle vir_reduce_angle(const vir_math *m, vir_value *magnitude);

typedef vir_value *vir_expansion(const vir_math *m, vir_value *x);
vir_expansion vir_expand_exp, vir_expand_exp2, vir_expand_sinh, vir_expand_cosh, vir_expand_tanh;
vir_expansion vir_expand_log, vir_expand_log2;
vir_expansion vir_expand_sin, vir_expand_cos, vir_expand_tan, vir_expand_asin, vir_expand_acos, vir_expand_atan;

#endif
