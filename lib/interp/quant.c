#include "interp/quant.h"

#include "interp/scalar.h"
#include "ir/number.h"

#include <float.h>
#include <math.h>

enum { FRACTION_BITS = 23, LEADING_ONE = 1 << FRACTION_BITS };

static uint64_t field(vir_packed_word word, const vir_member *member) {
  return word.bits >> member->offset & vir_lane_mask(member->type);
}

static void set_field(vir_packed_word *word, const vir_member *member, uint64_t code) {
  uint64_t mask = vir_lane_mask(member->type) << member->offset;
  word->bits = (word->bits & ~mask) | (code << member->offset & mask);
}

static uint64_t apply(vir_packed_word word, vir_op op, const vir_type *type, uint64_t x, uint64_t y) {
  return vir_eval_lane(op, type, type, (uint64_t[]){x, y}, word.float_mode);
}

static uint64_t convert(const vir_type *from, const vir_type *to, uint64_t x) {
  return vir_eval_lane(VIR_OP_CONVERT, from, to, &x, 0);
}

/* Ints and fixeds */

static uint64_t decode(vir_packed_word word, const vir_type *type, uint64_t code) {
  uint64_t digits = type->is_signed ? (uint64_t)vir_sign_extend(type, code) : code;
  uint64_t value = convert(&vir_i64, type->element, digits);
  if (type->kind == VIR_TYPE_QUANT_INT)
    return value;
  return apply(word, VIR_OP_MUL, type->element, value, vir_float_bits(type->element, type->step));
}

/* Only the low bits of the result count. */
static uint64_t encode(vir_packed_word word, const vir_type *type, uint64_t value) {
  const vir_type *compute = type->element;
  if (type->kind == VIR_TYPE_QUANT_INT)
    return convert(compute, &vir_u64, value);
  uint64_t steps = apply(word, VIR_OP_MUL, compute, value, vir_float_bits(compute, 1 / type->step));
  uint64_t half = apply(word, VIR_OP_COPYSIGN, compute, vir_float_bits(compute, 0.5), steps);
  uint64_t pushed = apply(word, VIR_OP_ADD, compute, steps, half);
  if (type->is_signed || vir_float_value(compute, pushed) < 0)
    return vir_eval_lane(VIR_OP_TO_I32, compute, &vir_i32, &pushed, 0);
  return convert(compute, &vir_u32, pushed);
}

/* Floats */

static uint32_t stored_exponent(const vir_type *type, uint32_t exponent) {
  return exponent - VIR_MIN(exponent, vir_exponent_offset(type));
}

static uint64_t signed_digits(const vir_type *type, uint64_t value, uint32_t magnitude) {
  return (type->is_signed ? value >> 31 : 0) << vir_magnitude_bits(type) | magnitude;
}

static uint64_t read_float(vir_packed_word word, uint32_t index) {
  const vir_member *member = &word.container->members[index];
  int digit_count = (int)vir_magnitude_bits(member->type);
  uint64_t code = field(word, member);
  uint64_t sign = code >> digit_count << 31;
  uint64_t digits = code & ((1U << digit_count) - 1);
  uint64_t stored = field(word, &word.container->members[member->exponent]);
  uint64_t exponent = stored ? stored + vir_exponent_offset(member->type) : 0;
  if (!vir_sharers(word.container, index))
    return sign | exponent << FRACTION_BITS | digits << (FRACTION_BITS - digit_count);
  double magnitude = stored ? ldexp((double)digits, (int)exponent - 126 - digit_count) : 0;
  return sign | vir_float_bits(&vir_f32, magnitude < FLT_MIN ? 0 : magnitude);
}

static void write_float(vir_packed_word *word, const vir_member *member, uint64_t value) {
  unsigned dropped = FRACTION_BITS - vir_magnitude_bits(member->type);
  uint32_t rounded =
      VIR_MIN((uint32_t)(value & INT32_MAX) + (1U << dropped >> 1), vir_greatest_magnitude(member->type));
  uint32_t exponent = stored_exponent(member->type, rounded >> FRACTION_BITS);
  set_field(word, &word->container->members[member->exponent], exponent);
  set_field(word, member, exponent ? signed_digits(member->type, value, rounded % LEADING_ONE >> dropped) : 0);
}

/* `values` has all of the `sharers`. */
static void write_sharers(vir_packed_word *word, const vir_member *exponent_member, const uint64_t *values) {
  const vir_member *members = word->container->members;
  uint32_t magnitudes[VIR_MAX_MEMBERS] = {0};
  uint32_t exponent = 0;
  VIR_EACH_BIT(i, exponent_member->users) {
    magnitudes[i] = VIR_MIN((uint32_t)(values[i] & INT32_MAX), vir_greatest_magnitude(members[i].type));
    exponent = VIR_MAX(exponent, magnitudes[i] >> FRACTION_BITS);
  }
  VIR_EACH_BIT(i, exponent_member->users) {
    unsigned dropped = FRACTION_BITS + 1 - vir_magnitude_bits(members[i].type);
    uint32_t aligned =
        (magnitudes[i] % LEADING_ONE + LEADING_ONE) >> VIR_MIN(exponent - (magnitudes[i] >> FRACTION_BITS), 31);
    uint32_t digits = VIR_MIN(aligned + (1U << dropped >> 1), 2 * LEADING_ONE - 1) >> dropped;
    set_field(word, &members[i], signed_digits(members[i].type, values[i], digits));
    set_field(word, exponent_member, stored_exponent(members[i].type, exponent));
  }
}

uint64_t vir_read_member(vir_packed_word word, uint32_t index) {
  const vir_member *member = &word.container->members[index];
  return member->exponent < 0 ? decode(word, member->type, field(word, member)) : read_float(word, index);
}

uint64_t vir_write_members(vir_packed_word word, uint64_t members, const uint64_t *values) {
  vir_packed_word before = word;
  if (vir_fills_word(word.container, members))
    word.bits = 0;
  VIR_EACH_BIT(i, members) {
    const vir_member *member = &word.container->members[i];
    uint64_t sharers = vir_sharers(word.container, i);
    uint64_t all[VIR_MAX_MEMBERS];
    VIR_EACH_BIT(j, sharers)
      all[j] = members >> j & 1 ? values[j] : vir_read_member(before, j);
    if (sharers)
      write_sharers(&word, &word.container->members[member->exponent], all);
    else if (member->exponent >= 0)
      write_float(&word, member, values[i]);
    else
      set_field(&word, member, encode(word, member->type, values[i]));
  }
  return word.bits;
}

uint64_t vir_add_to_member(vir_packed_word word, uint32_t index, uint64_t value) {
  const vir_member *member = &word.container->members[index];
  if (member->exponent < 0) {
    set_field(&word, member, field(word, member) + encode(word, member->type, value));
    return word.bits;
  }
  uint64_t values[VIR_MAX_MEMBERS];
  values[index] = apply(word, VIR_OP_ADD, &vir_f32, vir_read_member(word, index), value);
  return vir_write_members(word, UINT64_C(1) << index, values);
}
