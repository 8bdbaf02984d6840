/* Types. The scalar ones are constants; the others are interned in a context by their names. */
#ifndef VIR_IR_TYPE_H
#define VIR_IR_TYPE_H

#include "support/context.h"
#include "vir/quant.h"

enum { VIR_MAX_LANES = 256 };

/* Which elements of a quantized buffer share one scale, or one zero point. */
typedef struct vir_sharing {
  enum { VIR_SHARING_NONE, VIR_SHARING_TENSOR, VIR_SHARING_CHANNEL, VIR_SHARING_GROUP } kind;
  uint32_t parameter; /* The axis of a channel, or the size of a group. */
} vir_sharing;

/* The place of a cooperative matrix in a product. */
typedef enum vir_coop_use { VIR_COOP_LEFT, VIR_COOP_RIGHT, VIR_COOP_SUM } vir_coop_use;

struct vir_type {
  vir_type_kind kind;
  const char *name;
  uint64_t bits;
  bool is_signed;
  uint32_t lanes;                /* 1 for all but vectors. */
  const vir_type *element;       /* See vir_type_get_element. */
  vir_sharing scale, zero_point; /* Of a quantized type. */

  double step;               /* The scale of a quant fixed. */
  uint32_t exponent_bits;    /* Of a quant float. */
  const vir_member *members; /* Of a bit struct or a quant array. */
  uint32_t member_count;
  const vir_type *container; /* Of a VIR_TYPE_MEMBER: the bit struct, and the member's index. */
  uint32_t member;
  uint64_t rows, columns; /* Of a shaped type or a cooperative matrix. A vector is one column. */
  vir_coop_use use;
  const struct vir_block_format *format; /* Of a format, and of repacked weights. */
};

/* The context's type of that name. If there is none yet, it is a copy of `type`. */
const vir_type *vir_intern_type(vir_context *context, vir_type type);

extern const vir_type vir_void, vir_bool, vir_unknown;
extern const vir_type vir_u1, vir_u2, vir_u3, vir_u5, vir_u6, vir_u7, vir_i1, vir_i2, vir_i3, vir_i5, vir_i6, vir_i7;
extern const vir_type vir_u4, vir_u8, vir_u16, vir_u32, vir_u64, vir_i4, vir_i8, vir_i16, vir_i32, vir_i64;
extern const vir_type vir_fp4, vir_nf4, vir_e8m0, vir_f8e4m3, vir_f8e5m2, vir_f16, vir_bf16, vir_f32, vir_f64;

const vir_type *vir_scalar_type_named(const char *name, size_t length); /* NULL if there is none. */
const vir_type *vir_int_type(uint64_t bits, bool is_signed);            /* NULL if there is none. */

/* `element` is a bool, an integer or a float, and `lanes` is at most VIR_MAX_LANES. One lane gives `element` itself. */
const vir_type *vir_vector_type(vir_context *context, const vir_type *element, uint32_t lanes);
const vir_type *vir_buffer_type(vir_context *context, const vir_type *element);
const vir_type *vir_quantized_type(vir_context *context, const vir_type *storage, vir_sharing scale,
                                   vir_sharing zero_point);
/* `label` is an identifier. `bits` is 0 if the size is unknown. */
const vir_type *vir_opaque_type(vir_context *context, const char *label, uint64_t bits);

/* The type of one lane: a vector's element, or the type itself. */
static inline const vir_type *vir_lane_type(const vir_type *type) {
  return type->kind == VIR_TYPE_VECTOR ? type->element : type;
}

/* The type of a quantized type's codes, or the type itself. */
static inline const vir_type *vir_storage_type(const vir_type *type) {
  return type->kind == VIR_TYPE_QUANTIZED ? type->element : type;
}

/* These three look through vectors. */
static inline bool vir_is_bool(const vir_type *type) { return vir_lane_type(type)->kind == VIR_TYPE_BOOL; }
static inline bool vir_is_int(const vir_type *type) { return vir_lane_type(type)->kind == VIR_TYPE_INT; }
static inline bool vir_is_float(const vir_type *type) { return vir_lane_type(type)->kind == VIR_TYPE_FLOAT; }

static inline bool vir_is_number(const vir_type *type) { return vir_is_int(type) || vir_is_float(type); }

static inline bool vir_is_half(const vir_type *type) { return type == &vir_f16 || type == &vir_bf16; }

/* Whether the lanes are floats of under 32 bits or integers of under 8, which compute in a wider type. */
static inline bool vir_is_small(const vir_type *type) {
  return vir_is_number(type) && vir_lane_type(type)->bits < (vir_is_int(type) ? 8U : 32U);
}

/* Whether they are any other number, which has arithmetic of its own. */
static inline bool vir_is_arithmetic(const vir_type *type) { return vir_is_number(type) && !vir_is_small(type); }

static inline bool vir_is_shaped(const vir_type *type) {
  return type->kind == VIR_TYPE_COMPLEX || type->kind == VIR_TYPE_CVECTOR || type->kind == VIR_TYPE_CMATRIX;
}
static inline bool vir_may_be_shaped(const vir_type *type) { return vir_is_shaped(type) || type == &vir_unknown; }

/* All the bits of one lane. A lane's value is held in a uint64_t with zeros above them, whatever its sign. */
static inline uint64_t vir_lane_mask(const vir_type *type) { return UINT64_MAX >> (64 - vir_lane_type(type)->bits); }

static inline bool vir_is_quant(const vir_type *type) {
  return type->kind == VIR_TYPE_QUANT_INT || type->kind == VIR_TYPE_QUANT_FIXED || type->kind == VIR_TYPE_QUANT_FLOAT;
}

/* Whether the type describes a word of quant types. Like those, it is only in memory: no value has it. */
static inline bool vir_is_packed(const vir_type *type) { return type->members || type->container; }

/* The bit struct or quant array whose members a buffer of `element`s gives, or NULL. */
static inline const vir_type *vir_container_of(const vir_type *element) {
  return element->kind == VIR_TYPE_QUANT_ARRAY ? element : element->container;
}

/* The type of what is loaded from and stored to a buffer of `element`s. */
static inline const vir_type *vir_accessed_type(const vir_type *element) {
  const vir_type *container = vir_container_of(element);
  return container ? container->members[element->member].type->element : element;
}

static inline uint32_t vir_elements_per_word(const vir_type *element) {
  return element->kind == VIR_TYPE_QUANT_ARRAY ? element->member_count : 1;
}

/* The most elements in a buffer. Only those that are smaller than a byte can reach it. */
#define VIR_MAX_ARRAY_LENGTH (UINT32_C(1) << 31)

/* The bytes that `count` elements take, and the whole elements in `size` bytes (0 if their size is unknown). */
uint64_t vir_size_of(const vir_type *element, uint32_t count);
uint32_t vir_length_of(const vir_type *element, size_t size);
/* `size` bytes, filled up to whole u32 words. */
static inline uint64_t vir_padded_size(uint64_t size) { return vir_round_size(size, sizeof(uint32_t)); }

#endif
