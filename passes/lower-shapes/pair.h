/* A complex number as a pair of reals, and its arithmetic. */
#ifndef VIR_PASSES_LOWER_SHAPES_PAIR_H
#define VIR_PASSES_LOWER_SHAPES_PAIR_H

#include "ir/shape.h"

/* A part that is NULL is known to be zero, and costs nothing: a real number has no `im`. */
typedef struct vir_pair {
  vir_value *re, *im;
} vir_pair;

/* The lowering of one op. */
typedef struct vir_algebra {
  vir_builder *b;
  const vir_type *real;
  bool is_looped; /* See array.h. */
} vir_algebra;

static inline vir_value *vir_real_const(const vir_algebra *a, double value) {
  return vir_const_float(a->b, a->real, value);
}

/* `z` with a value for each part. */
vir_pair vir_pair_filled(const vir_algebra *a, vir_pair z);

vir_pair vir_pair_add(const vir_algebra *a, vir_pair z, vir_pair w);
vir_pair vir_pair_neg(const vir_algebra *a, vir_pair z);
vir_pair vir_pair_conj(const vir_algebra *a, vir_pair z);
vir_pair vir_pair_mul(const vir_algebra *a, vir_pair z, vir_pair w);
/* sum + z w and sum - z w, as chains that contract into multiply-adds. */
vir_pair vir_pair_mul_add(const vir_algebra *a, vir_pair sum, vir_pair z, vir_pair w);
vir_pair vir_pair_mul_sub(const vir_algebra *a, vir_pair sum, vir_pair z, vir_pair w);
vir_pair vir_pair_div(const vir_algebra *a, vir_pair z, vir_pair w);
vir_pair vir_pair_select(const vir_algebra *a, vir_value *condition, vir_pair z, vir_pair w);
vir_value *vir_pair_norm_sqr(const vir_algebra *a, vir_pair z);
/* The magnitude of a filled pair, which overflows or underflows only if the true one does. */
vir_value *vir_pair_magnitude(const vir_algebra *a, vir_pair z);

/* `op` is sqrt, exp, log, sin or cos, and `z` is filled. */
vir_pair vir_pair_function(const vir_algebra *a, vir_op op, vir_pair z);
vir_pair vir_pair_power(const vir_algebra *a, vir_pair z, int64_t exponent);
/* The angle of a filled pair, as C's atan2 gives it. */
vir_value *vir_pair_angle(const vir_algebra *a, vir_pair z);

#endif
