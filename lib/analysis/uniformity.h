/* How values differ from lane to lane: not at all, by a fixed stride, or in any way.
 *
 * A value counts as uniform if it is the same in the lanes that are active where it is defined. A load at a uniform
 * index is uniform, since anything else would take a race. */
#ifndef VIR_ANALYSIS_UNIFORMITY_H
#define VIR_ANALYSIS_UNIFORMITY_H

#include "analysis/ranges.h"

typedef struct vir_spread {
  bool varies;     /* If not, lane j holds lane 0's value plus j times `stride`, wrapping. */
  uint32_t stride; /* Only 32-bit integers have one. */
  unsigned zeros;  /* Where there is a stride: the lowest bits of lane 0's value that are all 0. */
  const struct vir_dependent *dependents; /* For the analysis: the values that vary if this one does. */
} vir_spread;

static inline bool vir_is_uniform(vir_spread spread) { return !spread.varies && spread.stride == 0; }
static inline bool vir_is_consecutive(vir_spread spread) { return !spread.varies && spread.stride == 1; }

/* Over the lanes of a kernel's workgroup, by id. No value has a stride. */
vir_spread *vir_analyze_workgroup(const vir_func *kernel);

/* Over `width` neighbouring lanes along x, from a multiple of `width`: a power of two that divides the workgroup's. */
vir_spread *vir_analyze_neighbours(const vir_func *kernel, uint32_t width);

/* Over a gang: `width` lanes of a `lanes` op in a row, starting a multiple of `width` after its first. `width` is a
 * power of two, and a subgroup if the op holds subgroup ops. Sets `spreads`, a side array that starts as zeros, for the
 * values inside the op. */
void vir_analyze_gang(vir_spread *spreads, const vir_value *lanes, uint32_t width, vir_ranges *ranges);

/* Whether lanes may disagree on the way through an `if`, a `for` or a `while`. */
bool vir_diverges(const vir_spread *spreads, const vir_value *inst);

#endif
