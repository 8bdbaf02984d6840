/* The number types, stated apart from the library: each code's value by its formula, and rounding as a search among
 * those values. A long double holds every value of every type. */
#ifndef TEST_NUMBERS_REFERENCE_H
#define TEST_NUMBERS_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct format {
  const char *name;
  enum { UNSIGNED, SIGNED, IEEE, ONE_NAN, ALL_FINITE, NF4, E8M0 } kind;
  int bits, fraction_bits;
} format;

extern const format formats[];
extern const size_t format_count;

static inline bool is_float(const format *f) { return f->kind > SIGNED; }
static inline bool is_small(const format *f) { return f->bits < (is_float(f) ? 32 : 8); }
static inline uint64_t mask_of(const format *f) { return UINT64_MAX >> (64 - f->bits); }

long double value_of(const format *f, uint64_t code);
/* An integer wraps if `x` comes from an integer, and otherwise truncates and saturates. */
uint64_t code_of(const format *f, long double x, bool from_integer, bool saturates);

#endif
