/* Between the bits of one lane and C's numbers. All of it looks through vectors. */
#ifndef VIR_IR_NUMBER_H
#define VIR_IR_NUMBER_H

#include "ir/type.h"

static inline int64_t vir_sign_extend(const vir_type *type, uint64_t bits) {
  uint64_t sign = (vir_lane_mask(type) >> 1) + 1;
  return (int64_t)((bits ^ sign) - sign);
}

/* A small float with a sign, an exponent and a fraction: any but nf4 and e8m0. The codes are those of magnitudes. */
typedef struct vir_minifloat {
  int fraction_bits, bias;
  uint32_t sign;
  uint32_t greatest; /* The last finite code. */
  uint32_t overflow; /* What a greater magnitude becomes. */
  uint32_t nan;      /* What a NaN becomes. A negative one flips the sign bit of this. */
} vir_minifloat;

vir_minifloat vir_minifloat_of(const vir_type *type);

enum { VIR_NF4_CODES = 16, VIR_NF4_ZERO = 7, VIR_E8M0_NAN = 0xff };

/* Half way between an nf4 code and the next. */
double vir_nf4_midpoint(uint32_t code);

/* Reading is exact. Writing rounds once, as docs/number-formats.md says. A small float's NaN keeps only its sign. */
double vir_float_value(const vir_type *type, uint64_t bits);
uint64_t vir_float_bits(const vir_type *type, double value);

/* The greatest finite value of a float type. */
double vir_greatest_float(const vir_type *type);

#endif
