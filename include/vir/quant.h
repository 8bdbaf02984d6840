/* Quant types, which exist only in memory, and the words that hold them. docs/quant-types.md gives their meaning.
 *
 * Each function that makes a type checks its rules. On an error, which is VIR_ERROR_INPUT, *out is NULL. The text form
 * spells the same types, so vir_type_parse makes them too. */
#ifndef VIR_QUANT_H
#define VIR_QUANT_H

#include "vir/type.h"

/* An integer of 1 to 64 bits. `compute` is the type of its loads and stores; NULL means the one of its sign with 32
 * bits, or with 64 if it is wider. */
VIR_API vir_status vir_quant_int(const vir_type **out, vir_context *context, uint32_t bits, bool is_signed,
                                 const vir_type *compute);

/* `digits`, a quant int of up to 32 bits, times `scale`. `compute` is f32 or f64; NULL means f32. */
VIR_API vir_status vir_quant_fixed(const vir_type **out, vir_context *context, const vir_type *digits,
                                   const vir_type *compute, double scale);
/* The scale with which such digits reach up to `maximum`, exclusive. NaN if they are no quant int. */
VIR_API double vir_quant_scale_for(const vir_type *digits, double maximum);

/* A float, computed in f32, whose sign and fraction are the quant int `digits`. */
VIR_API vir_status vir_quant_float(const vir_type **out, vir_context *context, const vir_type *digits,
                                   uint32_t exponent_bits);

/* A word of 8, 16, 32 or 64 bits that holds `count` quant ints or quant fixeds. A buffer of it is indexed by those. */
VIR_API vir_status vir_quant_array(const vir_type **out, vir_context *context, uint32_t word_bits,
                                   const vir_type *element, uint32_t count);

/* Places members in a word, one after another from bit 0. After an error it can only be freed. */
typedef struct vir_bit_struct_builder vir_bit_struct_builder;

/* The caller owns *out. */
VIR_API vir_status vir_bit_struct_create(vir_bit_struct_builder **out, vir_context *context, uint32_t word_bits);
/* Stores the new member's index in *index, unless that is NULL. A quant float first places its exponent, as a member of
 * its own; the index is that of its digits. */
VIR_API vir_status vir_bit_struct_add(uint32_t *index, vir_bit_struct_builder *builder, const vir_type *type);
/* The floats that are added between these two have one exponent. */
VIR_API vir_status vir_bit_struct_begin_shared(vir_bit_struct_builder *builder);
VIR_API vir_status vir_bit_struct_end_shared(vir_bit_struct_builder *builder);
/* The builder is still to be freed. */
VIR_API vir_status vir_bit_struct_finish(const vir_type **out, vir_bit_struct_builder *builder);
VIR_API void vir_bit_struct_free(vir_bit_struct_builder *builder); /* Accepts NULL. */

/* New fields are only appended. */
typedef struct vir_member {
  const vir_type *type; /* An exponent is an unsigned quant int. */
  uint32_t offset;      /* Of its lowest bit. */
  int32_t exponent;     /* Of a float: the member that holds its exponent. Otherwise -1. */
  uint64_t users;       /* Of an exponent: bit i is set if member i has it. It is shared if there are several. */
} vir_member;

/* A bit struct's members, or a quant array's elements; 0 for any other type. */
VIR_API uint32_t vir_type_get_member_count(const vir_type *type);
VIR_API const vir_member *vir_type_get_member(const vir_type *type, uint32_t index); /* NULL past the last. */

#endif
