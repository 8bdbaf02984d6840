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
} vir_turn_role;

/* A carried value that each turn only combines with others, in a way that may be reordered. */
typedef struct vir_turn_reduction {
  vir_op op;         /* That combines the partial results. VIR_OP_CONST until one is found. */
  bool is_ruled_out; /* The carried value is no such thing. */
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
  /* By id */
  vir_turn_role *roles;
  vir_turn_reduction **chains; /* The reduction that a value is a step of. */
} vir_turn_planner;

/* One for each carried value, by the form of the ops alone: what they combine may still be serial. */
vir_turn_reduction *vir_find_reductions(const vir_turn_planner *planner, const vir_value *loop);

/* NULL unless it pays. `lanes` is NULL for a loop in scalar code. Otherwise the loop stands at its top level, and the
 * parallel ops are only those that are the same in all lanes and change nothing. */
const vir_turn_plan *vir_plan_turns(vir_turn_planner *planner, const vir_value *loop, const vir_value *lanes);

enum { VIR_FEWEST_TURNS = 16, VIR_LONGEST_TABLE = 8192 };

#endif
