/* Literals: between the bits of one lane and text. The C locale has no say in either direction. */
#ifndef VIR_TEXT_LITERAL_H
#define VIR_TEXT_LITERAL_H

#include "ir/typing.h"
#include "vir/literal.h"

/* Whether the type has literals: a bool, a number, a vector of them, or a quantized code. */
static inline bool vir_has_literals(const vir_type *type) { return vir_is_data(type); }

/* Quantized codes are written by their bits. */
static inline bool vir_has_decimals(const vir_type *type) { return type->kind == VIR_TYPE_FLOAT; }

/* The type of a literal where nothing else tells: 5 is u32, -5 i32, 1.0 f32 and true bool. */
const vir_type *vir_default_literal_type(const char *text);

/* Sets *bits and returns NULL, or returns a message, in scratch memory, that says why `text` is not of that type. */
const char *vir_read_literal(vir_context *context, const vir_type *type, const char *text, uint64_t *bits);

#endif
