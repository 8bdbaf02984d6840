/* What each value of a model depends on, which tells how often it must be computed. */
#ifndef VIR_ANALYSIS_CLASSES_H
#define VIR_ANALYSIS_CLASSES_H

#include "ir/ir.h"

typedef enum vir_source_bit {
  VIR_FROM_EVENT = 1 << 0,
  VIR_FROM_PARAMETER = 1 << 1,
  VIR_FROM_ARGUMENT = 1 << 2, /* One of the function's own, which stay the same for a data set. */
  VIR_FROM_SUM = 1 << 3,      /* An `over_events`, which hides the event below it. */
} vir_source_bit;

/* The sources of each value, by id. An op with regions, its results and the values that it carries have the sources of
 * all that is inside it. */
const unsigned *vir_analyze_sources(const vir_func *model);

static inline bool vir_is_mixed(unsigned sources) {
  return (sources & VIR_FROM_EVENT) && (sources & VIR_FROM_PARAMETER);
}

static inline vir_class vir_class_of(unsigned sources) {
  return sources & VIR_FROM_EVENT ? VIR_CLASS_EVENT : VIR_CLASS_INVARIANT;
}

#endif
