/* Proves that a sum of floats is a sum of integers that never rounds, so that it may be taken in any order. */
#ifndef VIR_PASSES_FORM_DOT_EXACT_H
#define VIR_PASSES_FORM_DOT_EXACT_H

#include "passes/form-dot/fields.h"

typedef struct vir_whole vir_whole;

/* A side array. */
const vir_whole *vir_analyze_wholes(const vir_func *func, const vir_field_product **products);

/* Whether any order of adding gives the same bits, also with some of the addends summed as integers. Those have no -0,
 * so the sum must have none either. */
bool vir_is_exact_sum(const vir_whole *wholes, const vir_value *sum);

#endif
