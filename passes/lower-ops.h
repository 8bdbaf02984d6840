/* The expansions of lower-ops that lower-wire needs too. */
#ifndef VIR_PASSES_LOWER_OPS_H
#define VIR_PASSES_LOWER_OPS_H

#include "ir/builder.h"

/* A `div` or a `rem` of signed integers, by one of their magnitudes. */
vir_value *vir_signed_division(vir_builder *b, vir_op op, vir_value *x, vir_value *y);
/* An `add_sat` or a `sub_sat`, by ops that wrap. */
vir_value *vir_saturating(vir_builder *b, bool adds, vir_value *x, vir_value *y);

#endif
