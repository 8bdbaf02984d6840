#include "passes/lower-quant/codec.h"

enum { HALF = 32, FRACTION_BITS = 23, LEADING_ONE = 1 << FRACTION_BITS, F32_BIAS = 127, F32_INFINITY = 0x7f800000 };
#define F32_SIGN (UINT32_C(1) << 31)

static vir_value *shl(vir_builder *b, vir_value *x, unsigned count) { return vir_build_imm(b, VIR_OP_SHL, x, count); }
static vir_value *shr(vir_builder *b, vir_value *x, unsigned count) { return vir_build_imm(b, VIR_OP_SHR, x, count); }
static vir_value *keep(vir_builder *b, vir_value *x, uint64_t mask) { return vir_build_imm(b, VIR_OP_AND, x, mask); }
static vir_value *plus(vir_builder *b, vir_value *x, uint64_t bits) { return vir_build_imm(b, VIR_OP_ADD, x, bits); }
static vir_value *at_most(vir_builder *b, vir_value *x, uint64_t bits) { return vir_build_imm(b, VIR_OP_MIN, x, bits); }

static vir_value *zero_if_zero(vir_builder *b, vir_value *tested, vir_value *x) {
  return vir_select(b, vir_build_imm(b, VIR_OP_EQ, tested, 0), vir_const(b, x->type, 0), x);
}

/* Fields */

vir_word vir_split_word(vir_builder *b, vir_value *word) {
  if (word->type->bits > HALF)
    return (vir_word){vir_low_word(b, word), vir_high_word(b, word)};
  return (vir_word){vir_convert(b, word, &vir_u32), vir_const_u32(b, 0)};
}

vir_value *vir_join_word(vir_builder *b, vir_word word, const vir_type *type) {
  return type->bits > HALF ? vir_build_typed(b, VIR_OP_JOIN_WORDS, type, VIR_VALUES(word.low, word.high))
                           : vir_convert(b, word.low, type);
}

/* The 32 bits that end with the field's highest. */
static vir_value *raised_field(vir_builder *b, const vir_member *member, vir_word word) {
  unsigned end = member->offset + (unsigned)member->type->bits;
  if (end <= HALF)
    return shl(b, word.low, HALF - end);
  vir_value *top = shl(b, word.high, 2 * HALF - end);
  return member->offset >= HALF ? top : vir_or(b, top, shr(b, word.low, end - HALF));
}

/* The field as an integer of 32 bits, or of 64 if it is wider, extended by its sign. */
static vir_value *read_field(vir_builder *b, const vir_member *member, vir_word word) {
  unsigned bits = (unsigned)member->type->bits;
  vir_value *raised = bits <= HALF ? raised_field(b, member, word)
                                   : shl(b, vir_join_word(b, word, &vir_u64), 2 * HALF - member->offset - bits);
  unsigned width = (unsigned)raised->type->bits;
  return shr(b, vir_bitcast(b, raised, vir_int_type(width, member->type->is_signed)), width - bits);
}

/* `code` is unsigned, and has no bit above the field's. */
static void write_field(vir_builder *b, const vir_member *member, vir_value *code, vir_word *word) {
  unsigned offset = member->offset;
  vir_word placed = {vir_const_u32(b, 0), vir_const_u32(b, 0)};
  if (code->type == &vir_u64)
    placed = vir_split_word(b, shl(b, code, offset));
  else if (offset >= HALF)
    placed.high = shl(b, code, offset - HALF);
  else
    placed = (vir_word){shl(b, code, offset),
                        offset + member->type->bits > HALF ? shr(b, code, HALF - offset) : placed.high};
  *word = (vir_word){vir_or(b, word->low, placed.low), vir_or(b, word->high, placed.high)};
}

/* Ints and fixeds */

static vir_value *decode_digits(vir_builder *b, const vir_member *member, vir_word word) {
  const vir_type *type = member->type;
  vir_value *value = vir_convert(b, read_field(b, member, word), type->element);
  return type->kind == VIR_TYPE_QUANT_INT ? value : vir_mul(b, value, vir_const_float(b, type->element, type->step));
}

static vir_value *round_to_steps(vir_builder *b, const vir_type *type, vir_value *value) {
  vir_value *steps = vir_mul(b, value, vir_const_float(b, value->type, 1 / type->step));
  vir_value *pushed = vir_add(b, steps, vir_copysign(b, vir_const_float(b, value->type, 0.5), steps));
  vir_value *code = vir_bitcast(b, vir_to_i32(b, pushed), &vir_u32);
  /* A negative wraps in an unsigned field too, so that an atomic add can subtract. */
  return type->is_signed
             ? code
             : vir_select(b, vir_build_imm(b, VIR_OP_LT, pushed, 0), code, vir_convert(b, pushed, &vir_u32));
}

static vir_value *encode_digits(vir_builder *b, const vir_type *type, vir_value *value) {
  vir_value *code = type->kind == VIR_TYPE_QUANT_INT ? vir_convert(b, value, type->bits > HALF ? &vir_u64 : &vir_u32)
                                                     : round_to_steps(b, type, value);
  return keep(b, code, vir_lane_mask(type));
}

/* Floats */

/* The bits of `digits` times 2 to the power of (stored + bias), or of 0 if `stored` is 0 or that is subnormal. */
static vir_value *scale_sharer(vir_builder *b, vir_value *digits, vir_value *stored, int bias) {
  vir_value *magnitude = vir_convert(b, digits, &vir_f32);
  if (1 + bias > -F32_BIAS) { /* The power is a normal number, and one serves all the sharers of a width. */
    vir_value *power = zero_if_zero(b, stored, shl(b, plus(b, stored, (uint64_t)bias + F32_BIAS), FRACTION_BITS));
    return vir_bitcast(b, vir_mul(b, magnitude, vir_bitcast(b, power, &vir_f32)), &vir_u32);
  }
  vir_value *bits = vir_bitcast(b, magnitude, &vir_u32);
  vir_value *change = plus(b, stored, (uint64_t)bias);
  vir_value *exponent = vir_bitcast(b, vir_add(b, shr(b, bits, FRACTION_BITS), change), &vir_i32);
  vir_value *scaled = at_most(b, vir_add(b, bits, shl(b, change, FRACTION_BITS)), F32_INFINITY);
  scaled = vir_select(b, vir_build_imm(b, VIR_OP_GT, exponent, 0), scaled, vir_const_u32(b, 0));
  return zero_if_zero(b, vir_min(b, digits, stored), scaled);
}

static vir_value *decode_float(vir_builder *b, const vir_type *container, uint32_t index, vir_word word) {
  const vir_member *member = &container->members[index];
  const vir_type *type = member->type;
  unsigned digit_count = vir_magnitude_bits(type);
  vir_value *raised = raised_field(b, member, word);
  unsigned below = HALF - (unsigned)type->bits;
  uint32_t digit_mask = (1U << digit_count) - 1;
  vir_value *stored = read_field(b, &container->members[member->exponent], word);
  vir_value *bits = NULL;
  if (vir_sharers(container, index)) {
    /* Below a sign they convert where they lie, and the power of two makes up for it. */
    unsigned left = type->is_signed ? below : 0;
    vir_value *digits = keep(b, shr(b, raised, below - left), digit_mask << left);
    bits = scale_sharer(b, digits, stored, (int)vir_exponent_offset(type) - (F32_BIAS - 1) - (int)(digit_count + left));
  } else {
    vir_value *exponent = zero_if_zero(b, stored, plus(b, stored, vir_exponent_offset(type)));
    vir_value *digits = keep(b, shr(b, raised, below), digit_mask);
    bits = vir_or(b, shl(b, exponent, FRACTION_BITS), shl(b, digits, FRACTION_BITS - digit_count));
  }
  return vir_bitcast(b, type->is_signed ? vir_or(b, bits, keep(b, raised, F32_SIGN)) : bits, &vir_f32);
}

/* The bits of the magnitude, plus `rounding`, cut to the greatest that the exponent can hold. */
static vir_value *clamped_magnitude(vir_builder *b, const vir_type *type, vir_value *value, uint32_t rounding) {
  return at_most(b, plus(b, keep(b, vir_bitcast(b, value, &vir_u32), ~F32_SIGN), rounding),
                 vir_greatest_magnitude(type));
}

static vir_value *with_sign(vir_builder *b, const vir_type *type, vir_value *value, vir_value *digits) {
  vir_value *sign = keep(b, vir_bitcast(b, value, &vir_u32), F32_SIGN);
  return type->is_signed ? vir_or(b, digits, shr(b, sign, HALF - (unsigned)type->bits)) : digits;
}

static vir_value *stored_exponent(vir_builder *b, const vir_type *type, vir_value *exponent) {
  return vir_build_imm(b, VIR_OP_SUB_SAT, exponent, vir_exponent_offset(type));
}

static void encode_float(vir_builder *b, const vir_type *container, const vir_member *member, vir_value *value,
                         vir_word *word) {
  unsigned dropped = FRACTION_BITS - vir_magnitude_bits(member->type);
  vir_value *rounded = clamped_magnitude(b, member->type, value, 1U << dropped >> 1);
  vir_value *stored = stored_exponent(b, member->type, shr(b, rounded, FRACTION_BITS));
  vir_value *digits = with_sign(b, member->type, value, shr(b, keep(b, rounded, LEADING_ONE - 1), dropped));
  write_field(b, &container->members[member->exponent], stored, word);
  write_field(b, member, zero_if_zero(b, stored, digits), word);
}

static void encode_sharers(vir_builder *b, const vir_type *container, const vir_member *exponent_member,
                           vir_value *const *values, vir_word *word) {
  vir_value *magnitudes[VIR_MAX_MEMBERS] = {0};
  vir_value *largest = vir_const_u32(b, 0);
  VIR_EACH_BIT(i, exponent_member->users) {
    magnitudes[i] = clamped_magnitude(b, container->members[i].type, values[i], 0);
    largest = vir_max(b, largest, magnitudes[i]);
  }
  /* Adding this to the exponents makes the largest a whole number of 24 bits. Truncating then aligns the others to it.
   */
  vir_value *rescale =
      vir_sub(b, vir_const_u32(b, (F32_BIAS + FRACTION_BITS) << FRACTION_BITS), keep(b, largest, F32_INFINITY));
  const vir_type *type = NULL;
  VIR_EACH_BIT(i, exponent_member->users) {
    type = container->members[i].type;
    unsigned dropped = FRACTION_BITS + 1 - vir_magnitude_bits(type);
    vir_value *scaled = vir_build_imm(b, VIR_OP_MAX, vir_bitcast(b, vir_add(b, magnitudes[i], rescale), &vir_i32), 0);
    vir_value *aligned = vir_bitcast(b, vir_to_i32(b, vir_bitcast(b, scaled, &vir_f32)), &vir_u32);
    vir_value *digits = shr(b, at_most(b, plus(b, aligned, 1U << dropped >> 1), 2 * LEADING_ONE - 1), dropped);
    write_field(b, &container->members[i], with_sign(b, type, values[i], digits), word);
  }
  write_field(b, exponent_member, stored_exponent(b, type, shr(b, largest, FRACTION_BITS)), word);
}

vir_value *vir_decode_member(vir_builder *b, const vir_type *container, uint32_t index, vir_word word) {
  const vir_member *member = &container->members[index];
  return member->exponent < 0 ? decode_digits(b, member, word) : decode_float(b, container, index, word);
}

vir_word vir_encode_members(vir_builder *b, const vir_type *container, uint64_t members, vir_value *const *values) {
  vir_word word = {vir_const_u32(b, 0), vir_const_u32(b, 0)};
  VIR_EACH_BIT(i, members) {
    const vir_member *member = &container->members[i];
    uint64_t sharers = vir_sharers(container, i);
    if (member->exponent < 0)
      write_field(b, member, encode_digits(b, member->type, values[i]), &word);
    else if (!sharers)
      encode_float(b, container, member, values[i], &word);
    else if (sharers >> i == 1) /* Once, at the last of them. */
      encode_sharers(b, container, &container->members[member->exponent], values, &word);
  }
  return word;
}
