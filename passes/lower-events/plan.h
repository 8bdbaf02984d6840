/* How a model is cut into stages, and where the values at the cuts are kept. */
#ifndef VIR_PASSES_LOWER_EVENTS_PLAN_H
#define VIR_PASSES_LOWER_EVENTS_PLAN_H

#include "ir/shape.h"
#include "passes/idioms.h"
#include "passes/pass.h"

typedef enum vir_model_stage {
  VIR_STAGE_FILL,       /* Once a data set, for each event. */
  VIR_STAGE_INVARIANTS, /* Once a call. */
  VIR_STAGE_EVENTS,     /* Once a call, for each event. */
  VIR_STAGE_CHAIN,      /* Once a call, after the sums. */
  VIR_STAGE_COUNT
} vir_model_stage;

/* Each real that is summed has a row of partial sums, with one for each lane. The first two rows are for the value and
 * for its rounding errors. */
enum { VIR_VALUE_ROWS = 2 };

/* The values that one stage leaves in memory for the next. */
typedef struct vir_handover {
  VIR_LIST(vir_value *) values;
  uint32_t size; /* In reals. */
} vir_handover;

typedef struct vir_plan {
  const vir_func *model;
  uint32_t tile;     /* The events that one workgroup takes at a time. */
  uint32_t groups;   /* The most workgroups that share the events. */
  uint32_t *offsets; /* By id: where a value lies among those that are handed over with it. */
  vir_handover cache, invariants, sums;
  uint32_t weight;                    /* Its place in the cache, or VIR_NO_WEIGHT. */
  vir_values checks[VIR_STAGE_COUNT]; /* The ops that may trap. */
} vir_plan;

vir_plan vir_plan_model(const vir_func *model, const vir_target *target);

/* What a stage reads. Each is NULL in a stage that has no such thing. */
typedef struct vir_stage_inputs {
  vir_values arguments; /* The model's own. */
  vir_value *event;
  vir_value *table, *parameters, *invariants, *totals;
  vir_value *cache, *place; /* The event's first real lies there, and the others a tile apart. */
} vir_stage_inputs;

/* Builds what the stage needs for `roots`, which are the model's values, and returns what stands for them. */
vir_values vir_build_stage(vir_builder *b, const vir_plan *plan, vir_model_stage stage, const vir_stage_inputs *inputs,
                           vir_values roots);

static inline vir_values vir_handed_over(const vir_handover *handover) {
  return (vir_values){handover->values.items, (uint32_t)handover->values.count};
}

#endif
