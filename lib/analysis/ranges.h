/* The ranges of integers at a point of a function, from their definitions and from the conditions around that point.
 *
 * The user moves through the function in order, defining values and entering and leaving regions. So the analysis
 * serves a finished body and one that is being built alike. */
#ifndef VIR_ANALYSIS_RANGES_H
#define VIR_ANALYSIS_RANGES_H

#include "analysis/interval.h"

/* One of the values that a u32 is known to be less than. */
typedef struct vir_bound {
  const vir_value *value;
  const struct vir_bound *next;
} vir_bound;

/* Starts as all zeros but for `func`. It lies in scratch memory. */
typedef struct vir_ranges {
  const vir_func *func;
  VIR_LIST(struct vir_knowledge) known; /* By id. */
  VIR_LIST(struct vir_assumption) assumptions;
  uint32_t epoch; /* Changes whenever the assumptions do. */
} vir_ranges;

/* Notes an instruction and its results; one with regions once they have been left. */
void vir_ranges_define(vir_ranges *r, const vir_value *inst);
/* Assumes what holds inside `region`, of which only the owner and the parameters need exist. Returns the mark to leave
 * by. */
size_t vir_ranges_enter(vir_ranges *r, const vir_region *region);
void vir_ranges_leave(vir_ranges *r, size_t mark);

vir_range vir_range_of(vir_ranges *r, const vir_value *value);
/* The range that `inst` would have if it were built here. */
vir_range vir_range_if_built(vir_ranges *r, const vir_value *inst);
/* Innermost first, and only the innermost few. */
const vir_bound *vir_bounds_of(vir_ranges *r, const vir_value *value);
bool vir_is_below(vir_ranges *r, const vir_value *value, const vir_value *bound);

/* Walks a function, and calls `visit`, which may be NULL, on each instruction before those inside it. Afterwards the
 * result gives each value the range that it has where it is defined. */
typedef void (*vir_range_visitor)(vir_ranges *r, const vir_value *inst, void *data);
vir_ranges vir_analyze_ranges(const vir_func *func, vir_range_visitor visit, void *data);

#endif
