/* The reader's tables, looked up the other way. Each gives 0 if the wire format has no such thing. */
#ifndef VIR_WIRE_TAGS_H
#define VIR_WIRE_TAGS_H

#include "ir/op.h"

/* The operator that is just `op`, on bools or on numbers. */
uint8_t vir_wire_operator_tag(vir_op op, bool on_bools);
uint8_t vir_wire_reduction_tag(vir_op combine);
uint8_t vir_wire_atomic_tag(vir_op op, vir_op combine);

/* Of a type that has no fields. */
uint8_t vir_wire_type_tag(const vir_type *type);

#endif
