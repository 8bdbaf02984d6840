/* A gang is the lanes that run together as one vector: often several of the CPU's registers, so that each lane's chain
 * of dependent ops does not bound the speed. */
#ifndef VIR_PASSES_VECTORIZE_GANG_H
#define VIR_PASSES_VECTORIZE_GANG_H

#include "analysis/effects.h"
#include "analysis/uniformity.h"
#include "analysis/uses.h"
#include "passes/pass.h"
#include "passes/vectorize/quads.h"

enum { VIR_MOST_SCALAR_LANES = 2 }; /* So few are not worth a vector. */

typedef struct vir_gang {
  const vir_target *target;
  vir_effect_table effects;
  vir_ranges ranges;
  vir_spread *spreads;    /* By id, for the current width. */
  const vir_use *uses;    /* By id. */
  double *ready;          /* By id: room for the estimates of width.c. */
  const vir_quad **quads; /* By id. */
  uint32_t width;
  vir_value *mask; /* The active lanes; never none of them. NULL outside a gang. */
} vir_gang;

/* Whether the lanes' atomics can be combined into one. */
static inline bool vir_can_merge_atomic(const vir_gang *gang, const vir_value *inst) {
  return inst->op == VIR_OP_ATOMIC && !gang->uses[inst->id].count &&
         vir_is_uniform(gang->spreads[vir_arg(inst, 1)->id]);
}

/* The quad that an access is done in, by a gang of this width; or NULL. */
static inline const vir_quad *vir_quad_of(const vir_gang *gang, const vir_value *access, uint32_t width) {
  vir_spread index = gang->spreads[vir_arg(access, 1)->id];
  return width < VIR_QUAD || vir_is_uniform(index) || vir_is_consecutive(index) ? NULL : gang->quads[access->id];
}

/* Makes the remarks on a `lanes` op, if the context wants them. */
void vir_explain_gang(vir_gang *gang, const vir_value *lanes, uint32_t width, uint32_t most_lanes);

/* The best width for a `lanes` op of at most `most_lanes`, where 1 is scalar code. */
uint32_t vir_choose_width(vir_gang *gang, const vir_value *lanes, uint32_t most_lanes);

/* Rewrites an instruction inside a `lanes` for the gang in r->data. A value that varies is mapped to a vector, and any
 * other to its scalar in lane 0. */
void vir_widen(vir_rewriter *r, const vir_value *inst);

#endif
