/* What a dot product asks of a target. */
#ifndef VIR_IR_DOT_SUPPORT_H
#define VIR_IR_DOT_SUPPORT_H

#include "ir/dot.h"
#include "ir/target.h"

/* In the order in which they are checked. A CPU has only the first. */
typedef enum vir_dot_need { VIR_DOT_NEEDS_OP, VIR_DOT_NEEDS_OPERANDS, VIR_DOT_NEEDS_TYPES } vir_dot_need;

/* Whether the target meets the needs up to and with `last`. `dot` need not obey its type rule. */
bool vir_meets_dot_needs(const vir_target *target, const vir_value *dot, vir_dot_need last);

/* Whether the target has an instruction for it. */
static inline bool vir_is_native_dot(const vir_target *target, const vir_value *dot) {
  return vir_meets_dot_needs(target, dot, VIR_DOT_NEEDS_TYPES);
}

/* Whether it has one for the packed integer dots. */
bool vir_has_packed_dots(const vir_target *target);

/* For a dot that is not native: a message that names the op, what the target lacks, and the way out. */
const char *vir_explain_dot(vir_context *context, const vir_target *target, const vir_value *dot);

#endif
