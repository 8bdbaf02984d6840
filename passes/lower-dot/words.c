#include "passes/lower-dot/words.h"

/* How many ops an operand is followed through. */
enum { REACH = 4 };

static uint32_t component_bits(const vir_value *vector) { return (uint32_t)vir_lane_type(vector->type)->bits; }
static bool fills_words(const vir_value *vector) { return component_bits(vector) * vector->type->lanes % 32 == 0; }

uint32_t vir_word_count(const vir_value *old) { return (component_bits(old) * old->type->lanes + 31) / 32; }

void vir_load_words(vir_packer *p, const vir_value *load) {
  if (load->type->kind != VIR_TYPE_VECTOR || (component_bits(load) != 8 && component_bits(load) != 16) ||
      !fills_words(load))
    return;
  vir_builder *b = p->r->b;
  const vir_type *words = vir_vector_type(b->context, &vir_u32, vir_word_count(load));
  vir_value *buffer = vir_view(b, vir_mapped(p->r, vir_arg(load, 0)), words);
  p->loaded[load->id] = vir_load(b, buffer, vir_mapped(p->r, vir_arg(load, 1)));
}

/* A word with `bits` in each component. */
static uint64_t repeated(const vir_value *vector, uint64_t bits) {
  return bits * (UINT32_MAX / vir_lane_mask(vector->type));
}

static vir_value *assemble(vir_builder *b, vir_value *vector, uint32_t index) {
  uint32_t bits = component_bits(vector);
  uint32_t first = index * 32 / bits;
  vir_value *word = NULL;
  for (uint32_t k = first; k < VIR_MIN(first + 32 / bits, vector->type->lanes); k++) {
    vir_value *component = vir_bitcast(b, vir_extract(b, vector, vir_const_u32(b, k)), vir_int_type(bits, false));
    vir_value *wide = vir_convert(b, component, &vir_u32);
    word = word ? vir_or(b, word, vir_build_imm(b, VIR_OP_SHL, wide, (uint64_t)(k - first) * bits)) : wide;
  }
  return word;
}

static bool shifts_in_zeros(const vir_value *old) {
  return old->op == VIR_OP_SHR && !vir_lane_type(old->type)->is_signed && vir_is_const(vir_arg(old, 1));
}
static uint64_t shift_count(const vir_value *shift) { return vir_arg(shift, 1)->imm % component_bits(shift); }

/* Masks and shifts are redone on whole words, so that a vector from memory is never taken apart. */
static vir_value *pack(vir_packer *p, const vir_value *old, uint32_t index, unsigned reach) {
  vir_builder *b = p->r->b;
  vir_value *loaded = p->loaded[old->id];
  if (loaded)
    return loaded->type->lanes > 1 ? vir_extract(b, loaded, vir_const_u32(b, index)) : loaded;
  if (reach == 0 || !fills_words(old))
    return assemble(b, vir_mapped(p->r, old), index);
  if (shifts_in_zeros(old)) {
    vir_value *shifted = vir_build_imm(b, VIR_OP_SHR, pack(p, vir_arg(old, 0), index, reach - 1), shift_count(old));
    return vir_build_imm(b, VIR_OP_AND, shifted, repeated(old, vir_lane_mask(old->type) >> shift_count(old)));
  }
  switch (old->op) {
  case VIR_OP_CONST: return vir_const(b, &vir_u32, repeated(old, old->imm));
  case VIR_OP_BITCAST: return pack(p, vir_arg(old, 0), index, reach - 1);
  case VIR_OP_AND:
  case VIR_OP_OR:
  case VIR_OP_XOR: {
    vir_value *first = pack(p, vir_arg(old, 0), index, reach - 1);
    return vir_build(b, old->op, VIR_VALUES(first, pack(p, vir_arg(old, 1), index, reach - 1)));
  }
  default: return assemble(b, vir_mapped(p->r, old), index);
  }
}

vir_value *vir_word_of(vir_packer *p, const vir_value *old, uint32_t index) {
  return old->type->lanes > 1 ? pack(p, old, index, REACH) : vir_bitcast(p->r->b, vir_mapped(p->r, old), &vir_u32);
}

/* The bits that may be set in a word. A range bounds only its highest byte; masks bound the others. */
static uint64_t possible_bits(vir_packer *p, const vir_value *word, unsigned reach) {
  if (vir_is_const(word))
    return word->imm;
  uint64_t bits = vir_fill_down(vir_range_of(&p->ranges, word).hi | 1);
  if (reach == 0 || !vir_op_is(word->op, VIR_LANEWISE))
    return bits;
  const vir_value *x = vir_arg(word, 0);
  const vir_value *y = vir_arg(word, word->args.count - 1);
  if (shifts_in_zeros(word))
    return bits & possible_bits(p, x, reach - 1) >> shift_count(word);
  switch (word->op) {
  case VIR_OP_BITCAST: return bits & possible_bits(p, x, reach - 1);
  case VIR_OP_SHL: return vir_is_const(y) ? bits & possible_bits(p, x, reach - 1) << shift_count(word) : bits;
  case VIR_OP_AND: return possible_bits(p, x, reach - 1) & possible_bits(p, y, reach - 1);
  case VIR_OP_OR:
  case VIR_OP_XOR: return possible_bits(p, x, reach - 1) | possible_bits(p, y, reach - 1);
  default: return bits;
  }
}

uint32_t vir_largest_byte(vir_packer *p, const vir_value *old) {
  uint64_t largest = 0;
  if (old->op == VIR_OP_VECTOR) {
    for (uint32_t i = 0; i < old->args.count; i++)
      largest = VIR_MAX(largest, vir_range_of(&p->ranges, vir_arg(old, i)).hi);
  } else if (old->type->lanes > 1) {
    largest = vir_range_of(&p->ranges, old).hi;
  } else {
    for (uint64_t bits = possible_bits(p, old, REACH) & UINT32_MAX; bits; bits >>= 8)
      largest = VIR_MAX(largest, bits & UINT8_MAX);
  }
  return (uint32_t)largest;
}
