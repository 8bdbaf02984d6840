/* A *quad* is two to four loads by a lane among four neighbouring elements. Where they would be gathers, a gang instead
 * loads the four for each lane in one piece, and transposes them. */
#ifndef VIR_PASSES_VECTORIZE_QUADS_H
#define VIR_PASSES_VECTORIZE_QUADS_H

#include "analysis/effects.h"

enum { VIR_QUAD = 4 };

typedef struct vir_quad {
  const vir_value *loads[VIR_QUAD]; /* By element, or NULL. */
  uint32_t leader;                  /* The element whose load stands first in their region. */
} vir_quad;

/* Whether `inst`, which is inside `lanes`, is a load that can move to where another is. */
bool vir_can_join_quad(const vir_effect_table *effects, const vir_value *lanes, const vir_value *inst);

/* By the id of a load. */
const vir_quad **vir_find_quads(const vir_func *func, const vir_effect_table *effects);

#endif
