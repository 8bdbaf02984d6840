/* What the expansions need to know of f32 and of f64. The algorithms are the same for both. */
#ifndef VIR_PASSES_EXPAND_MATH_FORMAT_H
#define VIR_PASSES_EXPAND_MATH_FORMAT_H

#include "ir/type.h"

typedef struct vir_polynomial {
  const double *coefficients; /* From the constant term upwards. */
  size_t count;
} vir_polynomial;

typedef struct vir_float_format {
  const vir_type *word; /* The unsigned integer of the same width. */
  int fraction_bits, bias;
  double largest_plain_angle; /* Up to here, the three parts of half_pi are enough to reduce an angle. */

  /* Each part is the nearest number of the format to what those before it leave over. */
  double ln2[2], log2_e[2], half_pi[3];

  /* P, where z = x^2: */
  vir_polynomial exp;   /* e^x - 1 = x + z P(x)        |x| <= 0.347 */
  vir_polynomial atanh; /* atanh x = x + x z P(z)      |x| <= 0.1716 */
  vir_polynomial sin;   /* sin x   = x + x z P(z)      |x| <= 0.8 */
  vir_polynomial cos;   /* cos x   = 1 + z P(z)        |x| <= 0.8 */
  vir_polynomial tan;   /* tan x   = x + x z P(z)      |x| <= 0.8 */
  vir_polynomial asin;  /* asin x  = x + x z P(z)      |x| <= 0.5 */
  vir_polynomial atan;  /* atan x  = x + x z P(z)      |x| <= 1 */
  vir_polynomial sinh;  /* sinh x  = x + x z P(z)      |x| <= 1 */
} vir_float_format;

extern const vir_float_format vir_f32_format, vir_f64_format;

/* Word `index` of the fraction of 2 / pi, in words of 32 or 64 bits. There are 1216 bits. */
uint64_t vir_two_over_pi_word(unsigned word_bits, unsigned index);

#endif
