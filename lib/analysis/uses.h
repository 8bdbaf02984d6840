/* How often each value is used. */
#ifndef VIR_ANALYSIS_USES_H
#define VIR_ANALYSIS_USES_H

#include "ir/ir.h"

typedef struct vir_use {
  uint32_t count;
  const vir_value *last;
} vir_use;

/* A side array. */
vir_use *vir_find_uses(const vir_func *func);

/* The op that takes `value`, if it has no other use and both stand in one region. Otherwise NULL. */
static inline const vir_value *vir_only_user(const vir_use *uses, const vir_value *value) {
  vir_use use = uses[value->id];
  return use.count == 1 && use.last->parent == value->parent ? use.last : NULL;
}

#endif
