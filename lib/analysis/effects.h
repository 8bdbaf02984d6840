/* What an instruction does besides giving a value, with all that is inside it or that it calls. */
#ifndef VIR_ANALYSIS_EFFECTS_H
#define VIR_ANALYSIS_EFFECTS_H

#include "ir/ir.h"

typedef enum vir_effect {
  VIR_EFFECT_SYNCS = 1 << 0,
  VIR_EFFECT_SUBGROUP = 1 << 1,
  VIR_EFFECT_RETURNS = 1 << 2,
  VIR_EFFECT_OPAQUE = 1 << 3, /* A trap, a launch, a prefetch or a foreign op: it must run if it is reached. */
  VIR_EFFECT_ATOMIC = 1 << 4,
  VIR_EFFECT_SHARED = 1 << 5,      /* Declares shared memory. */
  VIR_EFFECT_READS_LOCAL = 1 << 6, /* Tells the lanes of a workgroup apart. */
  VIR_EFFECT_READS_GROUP = 1 << 7, /* Tells workgroups apart. */
  VIR_EFFECT_LOOPS = 1 << 8,
  VIR_EFFECT_TRAPS = 1 << 9,
} vir_effect;

typedef struct vir_effects {
  unsigned flags;
  uint64_t reads, writes; /* Sets of buffers. Two buffers may share a bit, so only an empty intersection is proof. */
  uint32_t size;          /* Instructions. */
} vir_effects;

typedef struct vir_effect_table {
  vir_effects *of; /* By id. */
  vir_effects all; /* Of the whole function. */
} vir_effect_table;

/* In a func, a call counts as doing everything. To follow it would cost a chain of funcs the square of its length. */
vir_effect_table vir_analyze_effects(const vir_func *func);
vir_effect_table vir_analyze_effects_through_calls(const vir_func *func);

/* The effects of the instructions in a region. */
vir_effects vir_region_effects(const vir_effect_table *table, const vir_region *region);

/* Whether the instruction must run even if nothing uses its values. */
static inline bool vir_has_side_effects(vir_effects effects) {
  return effects.writes || (effects.flags & (VIR_EFFECT_SYNCS | VIR_EFFECT_RETURNS | VIR_EFFECT_OPAQUE));
}

/* Whether running `during` may change what `reader` reads. A barrier or an atomic shows the writes of other lanes. */
bool vir_may_clobber(const vir_effect_table *table, vir_effects during, vir_effects reader);

/* Whether a kernel runs as the first lane of one workgroup, whatever the grid: nothing tells its lanes apart, so they
 * would all repeat one job, and some such jobs work in place. */
static inline bool vir_runs_in_one_lane(vir_effects kernel) {
  return !(kernel.flags & (VIR_EFFECT_READS_LOCAL | VIR_EFFECT_READS_GROUP | VIR_EFFECT_ATOMIC | VIR_EFFECT_SUBGROUP));
}

#endif
