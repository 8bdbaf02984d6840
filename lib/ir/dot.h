/* The nine dot products: how each reads its operands, and their type rules. */
#ifndef VIR_IR_DOT_H
#define VIR_IR_DOT_H

#include "ir/builder.h"

static inline bool vir_is_int_dot(vir_op op) { return vir_ops[op].rule == VIR_RULE_INT_DOT; }
static inline bool vir_is_dot(vir_op op) { return vir_is_int_dot(op) || vir_ops[op].rule == VIR_RULE_FLOAT_DOT; }

static inline bool vir_is_madd(vir_op op) { return vir_ops[op].rule == VIR_RULE_WORDS; }

/* Whether an integer dot reads operand 0 or 1 as signed. The op decides, never the type. Operand 0 has the sign of the
 * sum. */
bool vir_dot_is_signed(vir_op op, uint32_t operand);

/* The operands of a packed dot are scalars, with component 0 in the lowest of four bytes. */
static inline bool vir_dot_is_packed(const vir_value *dot) { return vir_arg(dot, 0)->type->lanes == 1; }
static inline uint32_t vir_dot_length(const vir_value *dot) {
  return vir_dot_is_packed(dot) ? 4 : vir_arg(dot, 0)->type->lanes;
}
static inline uint32_t vir_dot_component_bits(const vir_value *dot) {
  return vir_dot_is_packed(dot) ? 8 : (uint32_t)vir_arg(dot, 0)->type->element->bits;
}
static inline vir_value *vir_dot_accumulator(const vir_value *dot) {
  return dot->args.count > 2 ? vir_arg(dot, 2) : NULL;
}

/* Builds the sdot, udot or sudot of two u32, with a u32 result. */
vir_value *vir_packed_dot(vir_builder *b, vir_value *x, bool x_is_signed, vir_value *y, bool y_is_signed);

/* The result type. Refuses `dot` by the first rule that it breaks, whose name ends the message. */
const vir_type *vir_dot_type(const vir_func *func, const vir_value *dot);

#endif
