/* Between the bits of one lane and C's numbers. */
#ifndef VIR_IR_NUMBER_H
#define VIR_IR_NUMBER_H

#include "ir/type.h"

static inline int64_t vir_sign_extend(const vir_type *type, uint64_t bits) {
  uint64_t sign = (vir_lane_mask(type) >> 1) + 1;
  return (int64_t)((bits ^ sign) - sign);
}

/* For f16, bf16, f32 and f64, or vectors of them. Reading is exact. Writing rounds once, to nearest even, keeps
 * subnormals, and makes a NaN of f16 or bf16 the positive quiet one. */
double vir_float_value(const vir_type *type, uint64_t bits);
uint64_t vir_float_bits(const vir_type *type, double value);

#endif
