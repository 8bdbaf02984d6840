/* Types. They are interned: two types of one context are equal exactly when their pointers are.
 * Each question below takes a NULL type for void. */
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
  VIR_TYPE_QUANT_INT, /* These three are the quant types; see vir/quant.h. */
  VIR_TYPE_QUANT_FIXED,
  VIR_TYPE_QUANT_FLOAT,
  VIR_TYPE_BIT_STRUCT,
  VIR_TYPE_QUANT_ARRAY,
  VIR_TYPE_MEMBER,  /* The element of a buffer that shows one member of a bit struct. */
  VIR_TYPE_COMPLEX, /* These three are the shaped types. Their elements are complex numbers. */
  VIR_TYPE_CVECTOR,
  VIR_TYPE_CMATRIX,
  VIR_TYPE_UNKNOWN,  /* Of a value that waits for infer-shapes. */
  VIR_TYPE_FORMAT,   /* One block of a block format; see vir/format.h. */
  VIR_TYPE_REPACKED, /* One word of a matrix in such a format, as vir_repack lays it out. */
  VIR_TYPE_COOP,     /* A cooperative matrix. */
} vir_type_kind;

/* The type that the text form spells as `text`: "u32", "f32x4", or "f32[]" for a buffer. */
VIR_API vir_status vir_type_parse(const vir_type **out, vir_context *context, const char *text);

VIR_API vir_type_kind vir_type_get_kind(const vir_type *type);

/* As the text form spells it: "u32", "f32x4". */
VIR_API const char *vir_type_get_name(const vir_type *type);

/* The bits of one value: all lanes of a vector, the digits of a quant type, the word of a bit struct or a quant array.
 */
VIR_API uint64_t vir_type_get_bits(const vir_type *type);

/* The bytes of one value, with 1 for a bool. It is -1 for a quant type, and where the size is unknown or not whole. */
VIR_API int64_t vir_type_get_size(const vir_type *type);

/* The bytes of a buffer of `count` elements. */
VIR_API uint64_t vir_type_get_buffer_size(const vir_type *type, uint32_t count);

VIR_API bool vir_type_is_quant(const vir_type *type);

/* A vector is none of these four. Only an integral type is signed or unsigned. */
VIR_API bool vir_type_is_real(const vir_type *type);     /* A float, a quant fixed or a quant float. */
VIR_API bool vir_type_is_integral(const vir_type *type); /* An integer, a quant int, or bool, which is unsigned. */
VIR_API bool vir_type_is_signed(const vir_type *type);
VIR_API bool vir_type_is_unsigned(const vir_type *type);

/* The unsigned twin of a signed integer, and NULL for any other type. */
VIR_API const vir_type *vir_type_get_unsigned(const vir_type *type);

/* For an integer, f32 or f64: stores the bits of its least and greatest finite values, as vir/literal.h holds them.
 * Otherwise returns false. */
VIR_API bool vir_type_get_limits(uint64_t *least, uint64_t *greatest, const vir_type *type);

/* The printf conversion for a real or integral type, such as "%d". Otherwise NULL. */
VIR_API const char *vir_type_get_print_format(const vir_type *type);

/* A vector's number of lanes, and 1 for any other type. */
VIR_API uint32_t vir_type_get_lanes(const vir_type *type);

/* Returns the number of dimensions, which is 1 for a vector and otherwise 0, and points *extents at their sizes. */
VIR_API size_t vir_type_get_shape(const uint32_t **extents, const vir_type *type);

/* The element of a vector or a buffer, the storage of a quantized type, the compute type of a quant type, the word of a
 * bit struct or a quant array, the real type of a shaped one, or NULL. */
VIR_API const vir_type *vir_type_get_element(const vir_type *type);

#endif
