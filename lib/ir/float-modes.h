/* What a kernel's module asks of a GPU's floats, which the passes and the emitter must agree on. */
#ifndef VIR_IR_FLOAT_MODES_H
#define VIR_IR_FLOAT_MODES_H

#include "ir/coop.h"
#include "ir/target.h"

/* Whether f32 is asked to round to nearest even. A driver with `fragileflush` rounds so anyway. When asked, it also
 * divides exactly, but it stops flushing and no longer fuses the ops on cooperative matrices. */
static inline bool vir_asks_for_rounding(const vir_func *kernel, const vir_target *target) {
  if (!vir_target_has(target, VIR_CAP_IEEE))
    return false;
  return !vir_target_has(target, VIR_CAP_FRAGILE_FLUSH) ||
         !(kernel->float_mode & VIR_FLOAT_FLUSH || vir_holds(kernel->body->region, vir_is_coop_op));
}

/* Whether floats of that width are asked to keep subnormals. A driver with `fragileflush` keeps those of the other
 * widths anyway. When asked, it stops flushing f32. */
static inline bool vir_asks_for_subnormals(const vir_func *kernel, const vir_target *target, uint32_t bits) {
  return !(kernel->float_mode & VIR_FLOAT_FLUSH) || (bits != 32 && !vir_target_has(target, VIR_CAP_FRAGILE_FLUSH));
}

#endif
