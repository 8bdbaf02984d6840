/* The wire format's data types. */
#ifndef VIR_WIRE_TYPES_H
#define VIR_WIRE_TYPES_H

#include "ir/type.h"
#include "wire/cursor.h"

/* The tags of the types that `element` alone does not tell. */
enum { WIRE_TYPE_BOOL = 0x06, WIRE_TYPE_BYTES = 0x07 };

typedef struct wire_type {
  uint8_t tag;
  const char *name;        /* As vyre spells it. */
  const vir_type *element; /* What a buffer of it holds; opaque for a type that has no values. */
} wire_type;

/* The target of a cast, which is nested `depth` deep. */
wire_type vir_take_cast_type(wire_cursor *in, unsigned depth);

/* A buffer's type has two parts: the tag, and later the fields that some tags have. */
uint8_t vir_take_buffer_type_tag(wire_cursor *in);
wire_type vir_take_buffer_type(wire_cursor *in, uint8_t tag, const char *buffer);

#endif
