/* Rebuilding an `if` or a loop with only some of its results. A result goes together with what stands for it: the last
 * operands of a loop, the last parameters of its region, and the last operands of each yield. */
#ifndef VIR_PASSES_PRUNE_H
#define VIR_PASSES_PRUNE_H

#include "ir/rewrite.h"

typedef struct vir_pruner {
  bool (*keeps)(const vir_rewriter *r, const vir_value *result);
  /* Rewrites a region of the op, and returns what it still yields. */
  vir_values (*rewrite_region)(vir_rewriter *r, const vir_region *region);
} vir_pruner;

/* The op whose results the last operands of `inst` flow to: a loop itself, or the owner of a yield. Otherwise NULL. */
const vir_value *vir_merge_point(const vir_value *inst);

/* The old operands of an op or a yield, less those that go. */
vir_values vir_kept_operands(vir_rewriter *r, const vir_pruner *pruner, const vir_value *inst);

/* Rebuilds `inst` on `operands`, the new values of its kept ones. */
void vir_copy_pruned(vir_rewriter *r, const vir_pruner *pruner, const vir_value *inst, vir_values operands);

#endif
