/* What the lanewise ops mean on one lane. The interpreter and the constant folder both use it. */
#ifndef VIR_INTERP_SCALAR_H
#define VIR_INTERP_SCALAR_H

#include "ir/ir.h"

/* Applies a VIR_LANEWISE op to the bits in `args`. `from` is the type of the last operand and `to` that of the result;
 * either may be a vector type, which stands for its lanes. `float_mode` is the kernel's. */
uint64_t vir_eval_lane(vir_op op, const vir_type *from, const vir_type *to, const uint64_t *args, unsigned float_mode);

#endif
