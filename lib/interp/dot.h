/* What the dot products mean. */
#ifndef VIR_INTERP_DOT_H
#define VIR_INTERP_DOT_H

#include "interp/frame.h"
#include "ir/dot.h"

uint64_t vir_eval_dot(const vir_frame *f, const vir_value *dot, uint32_t lane);

/* One lane of a madd op. */
uint32_t vir_eval_madd(vir_op op, const uint64_t *args);

#endif
