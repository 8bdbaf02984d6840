/* Which ops of a `for` can run for many of its turns at once. */
#ifndef VIR_PASSES_VECTORIZE_TURNS_PLAN_H
#define VIR_PASSES_VECTORIZE_TURNS_PLAN_H

#include "analysis/effects.h"
#include "analysis/slope.h"

/* Of a value, or an op with all that is in it, at the top level of the loop. */
typedef enum vir_turn_role {
  VIR_TURN_SERIAL,   /* It needs the turn before, or the lane, or its order matters. */
  VIR_TURN_INDEXING, /* Cheap arithmetic on the loop's index, which stands on both sides. */
  VIR_TURN_PARALLEL,
  VIR_TURN_TABULATED, /* A parallel value that a serial op takes. */
  VIR_TURN_REDUCING,  /* A step of a reduction. */
} vir_turn_role;

/* A carried value that each turn only combines with a parallel one, in a way that may be reordered. */
typedef struct vir_turn_reduction {
  const vir_value *combining; /* NULL if the carried value is no such thing. */
  const vir_value *choice;    /* NULL, or the select by which some turns leave it as it is. */
} vir_turn_reduction;

typedef struct vir_turn_plan {
  const vir_value *loop;
  vir_turn_reduction *reductions; /* For each carried value. */
  VIR_LIST(vir_value *) tabulated;
  bool has_serial, has_reductions;
} vir_turn_plan;

typedef struct vir_turn_planner {
  const vir_func *func;
  vir_effect_table effects;
  vir_ranges ranges;
  const struct vir_use *uses;
  vir_turn_role *roles; /* By id. */
} vir_turn_planner;

/* NULL unless it pays. `lanes` is NULL for a loop in scalar code. Otherwise the loop stands at its top level, and the
 * parallel ops are only those that are the same in all lanes and change nothing. */
const vir_turn_plan *vir_plan_turns(vir_turn_planner *planner, const vir_value *loop, const vir_value *lanes);

enum { VIR_FEWEST_TURNS = 16, VIR_LONGEST_TABLE = 8192 };

#endif
