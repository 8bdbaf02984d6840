#include "ir/decimal.h"

#include "ir/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_SIZE = 64 };

double vir_read_decimal(const vir_type *type, const char *text) {
  return type == &vir_f32 ? strtof(text, NULL) : strtod(text, NULL);
}

static vir_decimal nearest_decimal(double magnitude, int count) {
  char text[TEXT_SIZE];
  snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
  const char *mark = strrchr(text, 'e');
  vir_decimal d = {.digits = {text[0]}, .count = count, .exponent = (int)strtol(mark + 1, NULL, 10)};
  memcpy(d.digits + 1, mark - (count - 1), (size_t)count - 1);
  return d;
}

static bool reads_back(const vir_type *type, double magnitude, const vir_decimal *d) {
  char text[TEXT_SIZE];
  snprintf(text, sizeof text, "%se%d", d->digits, d->exponent - (d->count - 1));
  return vir_float_bits(type, vir_read_decimal(type, text)) == vir_float_bits(type, magnitude);
}

static bool find_decimal(vir_decimal *d, const vir_type *type, double magnitude, int count) {
  *d = nearest_decimal(magnitude, count);
  if (reads_back(type, magnitude, d))
    return true;
  /* Floats lie twice as far apart above a power of two as below, so there a farther decimal may still read back. */
  char *last = &d->digits[count - 1];
  if (frexp(magnitude, &(int){0}) != 0.5 || *last == '9')
    return false;
  ++*last;
  return reads_back(type, magnitude, d);
}

/* A decimal of up to this many digits survives the way through the type, so a shorter one shows as trailing zeros. */
static int safe_digits(const vir_type *type, double magnitude) {
  if (type == &vir_f64 && magnitude >= DBL_MIN)
    return DBL_DIG;
  return type == &vir_f32 && magnitude >= FLT_MIN ? FLT_DIG : 1;
}

vir_decimal vir_shortest_decimal(const vir_type *type, double magnitude) {
  vir_decimal d;
  int count = safe_digits(type, magnitude);
  while (!find_decimal(&d, type, magnitude, count) && count < VIR_MOST_DIGITS)
    count++;
  while (d.count > 1 && d.digits[d.count - 1] == '0')
    d.digits[--d.count] = '\0';
  return d;
}
