/* The type rules of the op table, shared by the builder and the verifier. */
#ifndef VIR_IR_TYPING_H
#define VIR_IR_TYPING_H

#include "ir/ir.h"

/* The result type of `inst`. Refuses it if its operands or attributes break the op's rule. */
const vir_type *vir_infer_type(const vir_func *func, const vir_value *inst);

/* Whether a value can have the type. */
bool vir_is_data(const vir_type *type);

/* Whether a buffer can have such elements. */
bool vir_is_storable(const vir_type *type);

#endif
