/* Several copies of one lane's code, which all take the same way through an `if` or a loop. One op then serves them
 * all: the first copy steers it, and it carries the values of each. */
#ifndef VIR_PASSES_COPIES_H
#define VIR_PASSES_COPIES_H

#include "ir/rewrite.h"

typedef struct vir_copies {
  vir_rewriter *items; /* They have one builder, and a map each. */
  uint32_t count;
  /* Rewrites the ops of a region for all of them. */
  void (*fill)(const struct vir_copies *copies, const vir_region *region);
  const void *data;
} vir_copies;

void vir_share_control(const vir_copies *copies, const vir_value *inst);

#endif
