/* The steps of hoist-invariants. */
#ifndef VIR_PASSES_HOIST_INVARIANTS_HOISTING_H
#define VIR_PASSES_HOIST_INVARIANTS_HOISTING_H

#include "analysis/classes.h"
#include "ir/shape.h"
#include "passes/pass.h"

/* Sorts the factors of products by their sources, if the model allows that. */
void vir_regroup_factors(vir_func *model);

/* Rewrites the solves whose matrix no parameter touches, so that the rows of its inverse can be cached. */
void vir_form_solve_rows(vir_func *model);

/* Given by id the frontier of what only the event touches, picks what to cache. */
bool *vir_choose_cache(const vir_func *model, const unsigned *sources, const bool *is_frontier);

/* Whether the cache or the invariants can hold the value. */
static inline bool vir_can_keep(const vir_func *model, const vir_value *value) {
  return vir_precision_of(value->type) == model->info.precision;
}

#endif
