/* The turns of a loop: how many there are, and how an index changes from one to the next. */
#ifndef VIR_ANALYSIS_SLOPE_H
#define VIR_ANALYSIS_SLOPE_H

#include "analysis/ranges.h"

typedef struct vir_slope {
  enum {
    VIR_SLOPE_UNKNOWN,
    VIR_SLOPE_LITERAL,  /* Each turn adds `step`, wrapping. */
    VIR_SLOPE_INVARIANT /* Each turn adds the same, which is known only at run time. */
  } kind;
  uint32_t step;
} vir_slope;

/* Of a value that is visible in the `for`. If it is known, the value comes from the loop's index and from values
 * outside the loop by a few pure ops. */
vir_slope vir_slope_of(const vir_value *loop, const vir_value *value);

/* Whether a value that is visible in the first region of `op` is defined outside it. */
static inline bool vir_is_outside(const vir_value *op, const vir_value *value) {
  return vir_is_const(value) || value->parent->depth < op->regions[0]->depth;
}

/* The least and the most turns of a `for`, or lanes of a `lanes`. */
vir_range vir_turns_of(vir_ranges *ranges, const vir_value *loop);

#endif
