/* The part of a function's top level that some of its values need. An op with regions counts as a whole. */
#ifndef VIR_ANALYSIS_SLICE_H
#define VIR_ANALYSIS_SLICE_H

#include "ir/ir.h"

/* Whether the slice ends at a value, which it then holds without what that is computed from. */
typedef bool (*vir_slice_cut)(const vir_value *value, void *data);

/* Tells by id which values are in the slice of `roots`, which are values or ops at the top level. */
const bool *vir_slice(const vir_func *func, vir_values roots, vir_slice_cut cut, void *data);

/* Calls `visit` on each operand of `inst` and of all that is inside it, if that is defined outside `inst`. */
void vir_visit_inputs(const vir_value *inst, void (*visit)(const vir_value *input, void *data), void *data);

#endif
