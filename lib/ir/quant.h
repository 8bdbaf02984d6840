/* Making quant types, bit structs and quant arrays. Each function refuses what breaks a rule, at `site`. */
#ifndef VIR_IR_QUANT_H
#define VIR_IR_QUANT_H

#include "ir/type.h"

enum { VIR_MAX_MEMBERS = 64 };

/* The index of each bit that is set, from the lowest. */
#define VIR_EACH_BIT(i, set)                                                                                           \
  for (uint64_t i##_left = (set), i = 0; i##_left && ((i) = (uint64_t)__builtin_ctzll(i##_left), true);                \
       i##_left &= i##_left - 1)

/* Where a type is written. */
typedef struct vir_site {
  const vir_source *source;
  vir_loc loc;
} vir_site;

/* A NULL `compute` is the default. */
const vir_type *vir_quant_int_type(vir_site site, uint64_t bits, bool is_signed, const vir_type *compute);
/* `spelled` is the scale as the text form prints it. */
const vir_type *vir_quant_fixed_type(vir_site site, const vir_type *digits, const vir_type *compute, double scale,
                                     const char *spelled);
const vir_type *vir_quant_float_type(vir_site site, const vir_type *digits, uint64_t exponent_bits);
const vir_type *vir_quant_array_type(vir_site site, uint64_t word_bits, const vir_type *element, uint64_t count);

/* A bit struct that is being laid out. */
typedef struct vir_bit_layout {
  const vir_type *word;
  vir_member members[VIR_MAX_MEMBERS];
  uint32_t count, used_bits;
  bool in_group;
  int32_t group_exponent; /* -1 until the open group has a float. */
  uint32_t group_fields;
  char name[VIR_MAX_MEMBERS * 64]; /* So far. */
} vir_bit_layout;

void vir_begin_bit_struct(vir_bit_layout *p, vir_site site, uint64_t word_bits);
/* Returns the member's index. */
uint32_t vir_pack(vir_bit_layout *p, vir_site site, const vir_type *type);
void vir_begin_group(vir_bit_layout *p, vir_site site);
void vir_end_group(vir_bit_layout *p, vir_site site);
const vir_type *vir_end_bit_struct(vir_bit_layout *p, vir_site site);

/* The element of a buffer that shows one member of each word. */
const vir_type *vir_member_type(vir_context *context, const vir_type *bit_struct, uint32_t index);

/* The digits of a quant type that are not its sign. */
static inline unsigned vir_magnitude_bits(const vir_type *quant) { return (unsigned)quant->bits - quant->is_signed; }

/* What a float's stored exponent is below that of an f32. */
static inline uint32_t vir_exponent_offset(const vir_type *quant) { return 128 - (1U << (quant->exponent_bits - 1)); }

/* The bits of the greatest f32 whose exponent a quant float can hold. */
static inline uint32_t vir_greatest_magnitude(const vir_type *quant) {
  return ((vir_exponent_offset(quant) + (1U << quant->exponent_bits)) << 23) - 1;
}

/* The set of members that have one exponent with `index`, itself included, if there are several. Otherwise 0. */
uint64_t vir_sharers(const vir_type *container, uint32_t index);

/* The bits of a word that the members in the set `members` take, with their exponents. */
uint64_t vir_bits_of_members(const vir_type *container, uint64_t members);

/* Whether a store of those members leaves nothing of the word that was there. Bits that no member has become 0. */
bool vir_fills_word(const vir_type *container, uint64_t members);

#endif
