/* The type rules of the op table, shared by the builder and the verifier. */
#ifndef VIR_IR_TYPING_H
#define VIR_IR_TYPING_H

#include "ir/ir.h"

/* The result type of `inst`. Refuses it if its operands or attributes break the op's rule. */
const vir_type *vir_infer_type(const vir_func *func, const vir_value *inst);

/* Whether the type is made of lanes of bits: a bool, a number, a vector of them, or a quantized code. */
bool vir_is_data(const vir_type *type);

/* Whether a region or a func can hand on a value of the type. */
static inline bool vir_is_value(const vir_type *type) { return vir_is_data(type) || vir_may_be_shaped(type); }

/* Whether a buffer can have such elements. */
bool vir_is_storable(const vir_type *type);

#endif
