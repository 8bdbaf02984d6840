/* Floats as decimal digits. The C locale has no say. */
#ifndef VIR_IR_DECIMAL_H
#define VIR_IR_DECIMAL_H

#include "ir/type.h"

enum { VIR_MOST_DIGITS = 17 };

/* The number D.DDD times ten to the `exponent`. */
typedef struct vir_decimal {
  char digits[VIR_MOST_DIGITS + 1];
  int count, exponent;
} vir_decimal;

/* `text` is digits and an exponent. It has no decimal point, which is all that a locale could change. */
double vir_read_decimal(const vir_type *type, const char *text);

/* The fewest digits that read back as `magnitude`, a finite value of the type. */
vir_decimal vir_shortest_decimal(const vir_type *type, double magnitude);

#endif
