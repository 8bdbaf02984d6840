/* What the math functions should give, and inputs that try them. A number is held as its bits. */
#ifndef VIR_TEST_MATH_ACCURACY_H
#define VIR_TEST_MATH_ACCURACY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct format {
  const char *name;
  size_t size;
  int digits, least_exponent, greatest_exponent; /* Of normal numbers, as ilogb gives them. */
} format;
extern const format f32, f64;

typedef struct function {
  const char *name;
  double (*for_f32)(double);
  long double (*for_f64)(long double);
  double bound; /* In ULP. docs/math.md states the same. */
} function;

double value_of(const format *type, uint64_t bits);

/* How far `result` is from the true value, in ULP. It is infinite if a special case or a sign is wrong. */
double error_of(const function *f, const format *type, bool flush, uint64_t input, uint64_t result);

/* Fills `inputs` with the edge cases, which take under FEWEST_INPUTS, and then with seeded ones. */
enum { FEWEST_INPUTS = 4096 };
void make_inputs(const format *type, uint64_t *inputs, size_t count);

#endif
