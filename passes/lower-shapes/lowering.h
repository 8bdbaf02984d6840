/* The state of lower-shapes, which its files share. */
#ifndef VIR_PASSES_LOWER_SHAPES_LOWERING_H
#define VIR_PASSES_LOWER_SHAPES_LOWERING_H

#include "ir/rewrite.h"
#include "passes/lower-shapes/array.h"

/* What stands for an old complex number, or for an old vector or matrix. The rewriter's data has one for each id. */
typedef struct vir_lowered {
  vir_pair pair;
  vir_array *array;
} vir_lowered;

static inline vir_lowered *vir_lowered_of(const vir_rewriter *r, const vir_value *old) {
  return (vir_lowered *)r->data + old->id;
}

/* Of an old real or complex number. */
static inline vir_pair vir_pair_of(const vir_rewriter *r, const vir_value *old) {
  return vir_is_complex(old->type) ? vir_lowered_of(r, old)->pair : (vir_pair){vir_mapped(r, old), NULL};
}

/* Rewrites an op with regions, whose results may be shaped. */
void vir_lower_shaped_control(vir_rewriter *r, const vir_value *old);

#endif
