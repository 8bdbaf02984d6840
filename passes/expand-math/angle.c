/* Reduces an angle modulo pi/2: with floats where that is exact enough, and otherwise with integers. */
#include "passes/expand-math/expansion.h"

#include <math.h>

enum {
  WINDOW = 3,      /* Words of 2/pi that one angle needs. */
  MOST_WORDS = 20, /* Words of 2/pi that all f64 angles together need, with one of zeros in front. */
  LOW_BITS = 0xfff /* Without them, a word converts to a float exactly. */
};

/* What rounding took from `sum` = x + y, where x is the larger or a multiple of y's last place. */
static vir_value *sum_error(vir_builder *b, vir_value *x, vir_value *y, vir_value *sum) {
  return vir_add(b, vir_sub(b, x, sum), y);
}

static vir_value *product_error(vir_builder *b, vir_value *x, vir_value *y, vir_value *product) {
  return vir_fma(b, x, y, vir_neg(b, product));
}

/* Cody and Waite's method. The first subtraction is exact. */
static vir_angle reduce_plain(const vir_math *m, vir_value *a) {
  vir_builder *b = m->b;
  const double *half_pi = m->format->half_pi;
  vir_value *shifted = vir_fma(b, a, num(m, M_2_PI), num(m, rounder(m)));
  vir_value *n = vir_sub(b, shifted, num(m, rounder(m)));
  vir_value *middle = num(m, -half_pi[1]);
  vir_value *last = num(m, -half_pi[2]);
  vir_value *first = vir_fma(b, n, num(m, -half_pi[0]), a);
  vir_value *rest = vir_fma(b, n, last, vir_fma(b, n, middle, first));

  /* The same sum again, keeping each error. It is dead code unless the tail is used. */
  vir_value *product = vir_mul(b, n, middle);
  vir_value *sum = vir_add(b, first, product);
  vir_value *error = vir_fma(b, n, last, product_error(b, n, middle, product));
  error = vir_add(b, error, sum_error(b, first, product, sum));
  vir_value *tail = sum_error(b, sum, error, rest);
  return (vir_angle){as_word(m, shifted), rest, tail};
}

/* The bit of the padded 2/pi at which the window starts, for a biased exponent of 0. Earlier bits would only add whole
 * turns. */
static int window_start(const vir_math *m) {
  return (int)word_bits(m) - 2 - m->format->bias - m->format->fraction_bits;
}

/* The words of 2/pi from bit `start` on. A barrel shifter finds them, as the IR has no constant memory. */
static void find_window(const vir_math *m, vir_value *start, vir_value *window[WINDOW]) {
  vir_builder *b = m->b;
  unsigned last_word = (unsigned)(2 * m->format->bias + window_start(m)) / word_bits(m);
  unsigned count = last_word + WINDOW + 1;
  vir_value *words[MOST_WORDS] = {0};
  for (unsigned i = 0; i < count; i++)
    words[i] = word(m, i ? vir_two_over_pi_word(word_bits(m), i - 1) : 0);
  for (unsigned step = 1U << ilogb(last_word); step; step /= 2) {
    vir_value *moves = vir_ne(b, vir_and(b, start, word(m, (uint64_t)step * word_bits(m))), word(m, 0));
    for (unsigned i = 0; i < step + WINDOW && i + step < count; i++)
      words[i] = vir_select(b, moves, words[i + step], words[i]);
  }
  vir_value *others = vir_not(b, start); /* Shifts count modulo the width, so this is one less than the bits left. */
  for (unsigned i = 0; i < WINDOW; i++) {
    vir_value *high = vir_shl(b, words[i], start);
    window[i] = vir_or(b, high, vir_shr(b, vir_shr(b, words[i + 1], word(m, 1)), others));
  }
}

static vir_value *signed_value(const vir_math *m, vir_value *bits) {
  return vir_convert(m->b, vir_bitcast(m->b, bits, vir_int_type(word_bits(m), true)), vir_lane_type(m->type));
}

/* From a number of quadrants in two words, of which the first two bits are before the point. */
static vir_angle from_quadrants(const vir_math *m, vir_value *high, vir_value *low) {
  vir_builder *b = m->b;
  int point = (int)word_bits(m) - 2;
  vir_value *quadrant = vir_shr(b, vir_add(b, high, word(m, UINT64_C(1) << (point - 1))), word(m, point));
  high = vir_sub(b, high, vir_shl(b, quadrant, word(m, point)));

  vir_value *upper = signed_value(m, vir_and(b, high, word(m, ~(uint64_t)LOW_BITS)));
  vir_value *lower = signed_value(m, vir_and(b, high, word(m, LOW_BITS)));
  vir_value *lowest = signed_value(m, vir_shr(b, low, word(m, 1)));
  vir_value *units = vir_add(b, upper, lower);
  vir_value *more = vir_fma(b, lowest, num(m, ldexp(1, -point - 1)), sum_error(b, upper, lower, units));

  vir_value *unit = num(m, ldexp(m->format->half_pi[0], -point));
  vir_value *product = vir_mul(b, units, unit);
  vir_value *error = product_error(b, units, unit, product);
  error = vir_fma(b, more, unit, vir_fma(b, units, num(m, ldexp(m->format->half_pi[1], -point)), error));
  vir_value *rest = vir_add(b, product, error);
  return (vir_angle){quadrant, rest, sum_error(b, product, error, rest)};
}

/* Payne and Hanek's method: the significand times those bits of 2/pi that matter at its exponent. */
static vir_angle reduce_huge(const vir_math *m, vir_value *a) {
  vir_builder *b = m->b;
  vir_value *bits = as_word(m, a);
  vir_value *significand = vir_or(b, vir_and(b, bits, word(m, fraction_mask(m))), word(m, fraction_mask(m) + 1));
  vir_value *exponent = vir_shr(b, bits, word(m, m->format->fraction_bits));
  vir_value *window[WINDOW];
  find_window(m, vir_sub(b, exponent, word(m, -window_start(m))), window);

  vir_value *middle = vir_mul(b, significand, window[1]);
  vir_value *low = vir_add(b, middle, vir_mul_high(b, significand, window[2]));
  vir_value *high = vir_convert(b, vir_lt(b, low, middle), m->format->word);
  high = vir_add(b, high, vir_mul_high(b, significand, window[1]));
  high = vir_add(b, high, vir_mul(b, significand, window[0]));
  return from_quadrants(m, high, low);
}

vir_angle vir_reduce_angle(const vir_math *m, vir_value *magnitude) {
  vir_builder *b = m->b;
  vir_angle plain = reduce_plain(m, magnitude);
  vir_value *is_large = vir_gt(b, magnitude, num(m, m->format->largest_plain_angle));
  vir_value *is_huge = vir_and(b, is_large, vir_lt(b, magnitude, num(m, INFINITY)));
  bool is_vector = m->type->lanes > 1;

  vir_begin_if(b, is_vector ? vir_reduce(b, VIR_OP_OR, is_huge) : is_huge);
  vir_angle huge = reduce_huge(m, magnitude);
  vir_values rarely = VIR_VALUES(huge.quadrant, huge.rest, huge.tail);
  vir_values usually = VIR_VALUES(plain.quadrant, plain.rest, plain.tail);
  for (uint32_t i = 0; is_vector && i < rarely.count; i++)
    rarely.items[i] = vir_select(b, is_huge, rarely.items[i], usually.items[i]);
  vir_else(b, rarely);
  vir_values parts = vir_end(b, usually);
  return (vir_angle){parts.items[0], parts.items[1], parts.items[2]};
}
