/* Arithmetic on 64-bit integers that are held as two u32, or as two vectors of them. */
#ifndef VIR_PASSES_LEGALIZE_TYPES_PAIR_MATH_H
#define VIR_PASSES_LEGALIZE_TYPES_PAIR_MATH_H

#include "ir/builder.h"

typedef struct vir_pair {
  vir_value *low, *high;
} vir_pair;

/* A lanewise op that takes integers and gives one. `y` is ignored by an op with one operand. */
vir_pair vir_pair_compute(vir_builder *b, vir_op op, bool is_signed, vir_pair x, vir_pair y);
vir_value *vir_pair_compare(vir_builder *b, vir_op op, bool is_signed, vir_pair x, vir_pair y);

/* As `convert`. `x` is a bool, an integer of up to 32 bits, f32 or f64, and `to` is such a type of a lane. */
vir_pair vir_convert_to_pair(vir_builder *b, vir_value *x, bool is_signed);
vir_value *vir_convert_from_pair(vir_builder *b, vir_pair x, bool is_signed, const vir_type *to);

#endif
