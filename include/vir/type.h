/* Types. They are interned: two types of one context are equal exactly when their pointers are. */
#ifndef VIR_TYPE_H
#define VIR_TYPE_H

#include "vir/context.h"

/* Lives as long as the context. */
typedef struct vir_type vir_type;

typedef enum vir_type_kind {
  VIR_TYPE_VOID,
  VIR_TYPE_BOOL,
  VIR_TYPE_INT,
  VIR_TYPE_FLOAT,
  VIR_TYPE_VECTOR,
  VIR_TYPE_QUANTIZED, /* Codes with a scale and a zero point that are kept elsewhere. */
  VIR_TYPE_OPAQUE,    /* Has a name and a size, but no operations. */
  VIR_TYPE_BUFFER,
} vir_type_kind;

/* The type that the text form spells as `text`: "u32", "f32x4", or "f32[]" for a buffer. */
VIR_API vir_status vir_type_parse(const vir_type **out, vir_context *context, const char *text);

VIR_API vir_type_kind vir_type_get_kind(const vir_type *type);

/* As the text form spells it: "u32", "f32x4". */
VIR_API const char *vir_type_get_name(const vir_type *type);

/* The bits of one value; all lanes together for a vector. */
VIR_API uint64_t vir_type_get_bits(const vir_type *type);

VIR_API bool vir_type_is_signed(const vir_type *type); /* False for all but signed integers. */

/* A vector's number of lanes, and 1 for any other type. */
VIR_API uint32_t vir_type_get_lanes(const vir_type *type);

/* The element of a vector or a buffer, the storage of a quantized type, or NULL. */
VIR_API const vir_type *vir_type_get_element(const vir_type *type);

#endif
