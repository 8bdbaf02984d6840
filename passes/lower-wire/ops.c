/* Builds the ops that vyre lacks. It has little arithmetic on i32, and no way to the bits of a float. */
#include "passes/legalize-types/narrow.h"
#include "passes/lower-ops.h"
#include "passes/lower-wire/lowering.h"

#include <math.h>

#define SIGN_BIT UINT32_C(0x80000000)
enum { FRACTION_BITS = 23, BIAS = 127, INFINITY_BITS = 0x7f800000, NAN_BITS = 0x7fc00000 };

static vir_value *as_word(vir_builder *b, vir_value *x) { return vir_bitcast(b, x, &vir_u32); }
static vir_value *as_i32(vir_builder *b, vir_value *x) { return vir_bitcast(b, x, &vir_i32); }

/* Floats */

static vir_value *number(vir_builder *b, double value) { return vir_const_float(b, &vir_f32, value); }
static vir_value *with_number(vir_builder *b, vir_op op, vir_value *x, double value) {
  return vir_build(b, op, VIR_VALUES(x, number(b, value)));
}
static vir_value *word_if(vir_builder *b, vir_value *condition, uint32_t yes, vir_value *no) {
  return vir_select(b, condition, vir_const_u32(b, yes), no);
}
static vir_value *scaled_if(vir_builder *b, vir_value *condition, vir_value *x, int exponent) {
  return vir_select(b, condition, with_number(b, VIR_OP_MUL, x, ldexp(1, exponent)), x);
}
static vir_value *negated_if(vir_builder *b, vir_value *condition, vir_value *x) {
  return vir_select(b, condition, vir_neg(b, x), x);
}

/* The reciprocal tells the zeros apart. */
static vir_value *has_sign_bit(vir_builder *b, vir_value *x) {
  return with_number(b, VIR_OP_LT, vir_min(b, x, vir_div(b, number(b, 1), x)), 0);
}

/* A binary search for the exponent brings the magnitude between 1 and 2. Each step is exact. */
static vir_value *bits_of_float(vir_builder *b, vir_value *x) {
  vir_value *zero = vir_const_u32(b, 0);
  vir_value *magnitude = vir_abs(b, x);
  vir_value *is_small = with_number(b, VIR_OP_LT, magnitude, 1);
  vir_value *rest = scaled_if(b, is_small, magnitude, BIAS - 1);
  vir_value *exponent = word_if(b, is_small, 1, vir_const_u32(b, BIAS));
  for (int step = 64; step; step /= 2) {
    vir_value *is_over = with_number(b, VIR_OP_GE, rest, ldexp(1, step));
    rest = scaled_if(b, is_over, rest, -step);
    exponent = vir_add(b, exponent, word_if(b, is_over, (uint32_t)step, zero));
  }
  vir_value *fraction = with_number(b, VIR_OP_MUL, with_number(b, VIR_OP_SUB, rest, 1), 1 << FRACTION_BITS);
  vir_value *bits = vir_build_imm(b, VIR_OP_SHL, exponent, FRACTION_BITS);
  bits = vir_or(b, bits, vir_convert(b, fraction, &vir_u32));
  bits = word_if(b, with_number(b, VIR_OP_EQ, magnitude, 0), 0, bits);
  bits = word_if(b, with_number(b, VIR_OP_EQ, magnitude, INFINITY), INFINITY_BITS, bits);
  bits = vir_or(b, bits, word_if(b, has_sign_bit(b, x), SIGN_BIT, zero));
  return word_if(b, vir_ne(b, x, x), NAN_BITS, bits);
}

/* From the least binade, by a factor for each bit of the exponent. The last exponent overflows to infinity. */
static vir_value *float_of_bits(vir_builder *b, vir_value *bits) {
  vir_value *magnitude = vir_build_imm(b, VIR_OP_AND, bits, ~SIGN_BIT);
  vir_value *fraction = vir_build_imm(b, VIR_OP_AND, bits, (1 << FRACTION_BITS) - 1);
  vir_value *x = with_number(b, VIR_OP_MUL, vir_convert(b, fraction, &vir_f32), ldexp(1, -FRACTION_BITS));
  x = with_number(b, VIR_OP_MUL, with_number(b, VIR_OP_ADD, x, 1), ldexp(1, 1 - BIAS));
  vir_value *binades = vir_build_imm(b, VIR_OP_SUB, vir_build_imm(b, VIR_OP_SHR, magnitude, FRACTION_BITS), 1);
  for (int step = 1; step <= 128; step *= 2) {
    vir_value *is_set = vir_build_imm(b, VIR_OP_NE, vir_build_imm(b, VIR_OP_AND, binades, (uint32_t)step), 0);
    for (int done = 0; done < step; done += 64)
      x = scaled_if(b, is_set, x, VIR_MIN(step, 64));
  }
  x = vir_select(b, vir_build_imm(b, VIR_OP_LT, magnitude, 1 << FRACTION_BITS), number(b, 0), x);
  x = vir_select(b, vir_build_imm(b, VIR_OP_GT, magnitude, INFINITY_BITS), number(b, NAN), x);
  return negated_if(b, vir_build_imm(b, VIR_OP_GE, bits, SIGN_BIT), x);
}

static vir_value *round_to_even(vir_builder *b, vir_value *x) {
  vir_value *is_tie = with_number(b, VIR_OP_EQ, vir_abs(b, vir_sub(b, x, vir_trunc(b, x))), 0.5);
  vir_value *even = with_number(b, VIR_OP_MUL, vir_round(b, with_number(b, VIR_OP_MUL, x, 0.5)), 2);
  return vir_select(b, is_tie, even, vir_round(b, x));
}

static vir_value *lower_float_op(vir_builder *b, const vir_value *inst, vir_value *x, vir_value *y) {
  switch (inst->op) {
  case VIR_OP_CANONICAL: return x;
  case VIR_OP_COPYSIGN: return negated_if(b, has_sign_bit(b, y), vir_abs(b, x));
  case VIR_OP_ROUND_EVEN: return round_to_even(b, x);
  case VIR_OP_BITCAST: return inst->type == x->type ? x : vir_bitcast(b, bits_of_float(b, x), inst->type);
  case VIR_OP_TO_I32: {
    vir_value *fits = with_number(b, VIR_OP_LT, vir_abs(b, x), SIGN_BIT);
    return vir_select(b, fits, vir_convert(b, x, &vir_i32), vir_const(b, &vir_i32, SIGN_BIT));
  }
  default: return NULL;
  }
}

vir_value *vir_lower_half_bits(vir_builder *b, const vir_value *inst) {
  if (inst->op != VIR_OP_BITCAST || inst->type->bits != 16)
    return NULL;
  vir_value *x = vir_arg(inst, 0);
  if (vir_is_float(x->type))
    return vir_bitcast(b, vir_convert(b, vir_encode_float(b, vir_convert(b, x, &vir_f32), x->type), &vir_u16),
                       inst->type);
  if (!vir_is_float(inst->type))
    return NULL;
  vir_value *code = vir_convert(b, vir_bitcast(b, x, &vir_u16), &vir_u32);
  return vir_convert(b, vir_decode_float(b, code, inst->type), inst->type);
}

/* Signed integers */

/* All ones if it is negative. */
static vir_value *sign_mask(vir_builder *b, vir_value *word) {
  return vir_neg(b, vir_build_imm(b, VIR_OP_SHR, word, 31));
}

static vir_value *shift_right(vir_builder *b, vir_value *word, vir_value *count) {
  vir_value *mask = sign_mask(b, word);
  return vir_xor(b, vir_shr(b, vir_xor(b, word, mask), count), mask);
}

static vir_value *high_product(vir_builder *b, vir_value *x, vir_value *y) {
  vir_value *high = vir_mul_high(b, x, y);
  high = vir_sub(b, high, vir_and(b, sign_mask(b, x), y));
  return vir_sub(b, high, vir_and(b, sign_mask(b, y), x));
}

/* The same op on the bits, with `flip` flipped in the first operand and in the result. */
static vir_value *on_words(vir_builder *b, const vir_value *inst, uint32_t flip) {
  vir_values args = vir_new_values(b, inst->args.count);
  for (uint32_t i = 0; i < args.count; i++)
    args.items[i] = as_word(b, vir_arg(inst, i));
  args.items[0] = flip ? vir_build_imm(b, VIR_OP_XOR, args.items[0], flip) : args.items[0];
  vir_value *result = vir_build_combining(b, inst->op, inst->combine, args);
  return as_i32(b, flip ? vir_build_imm(b, VIR_OP_XOR, result, flip) : result);
}

static vir_value *lower_signed_op(vir_builder *b, const vir_value *inst, vir_value *x, vir_value *y) {
  bool cannot_fail = vir_is_const(y) && y->imm != 0 && y->imm != UINT32_MAX;
  switch (inst->op) {
  case VIR_OP_NEG: return vir_sub(b, vir_const(b, &vir_i32, 0), x);
  case VIR_OP_ABS: return vir_max(b, x, vir_neg(b, x));
  case VIR_OP_DIV: return cannot_fail ? NULL : vir_signed_division(b, inst->op, x, y);
  case VIR_OP_REM: return vir_signed_division(b, inst->op, x, y);
  case VIR_OP_ADD_SAT:
  case VIR_OP_SUB_SAT: return vir_saturating(b, inst->op == VIR_OP_ADD_SAT, x, y);
  case VIR_OP_SHR: return as_i32(b, shift_right(b, as_word(b, x), as_word(b, y)));
  case VIR_OP_MUL_HIGH: return as_i32(b, high_product(b, as_word(b, x), as_word(b, y)));
  case VIR_OP_SHUFFLE: return on_words(b, inst, 0);
  case VIR_OP_SUBGROUP_REDUCE:
    return on_words(b, inst, inst->combine == VIR_OP_MIN || inst->combine == VIR_OP_MAX ? SIGN_BIT : 0);
  default: break;
  }
  vir_rule rule = vir_ops[inst->op].rule;
  return rule == VIR_RULE_INT || rule == VIR_RULE_BITS ? on_words(b, inst, 0) : NULL;
}

/* A subgroup op on bools works on 0 and 1. */
static vir_value *on_numbers(vir_builder *b, const vir_value *inst, vir_value *x) {
  vir_values args = vir_prepend(b, vir_convert(b, x, &vir_u32), vir_values_after(inst->args, 1));
  return vir_convert(b, vir_build_combining(b, inst->op, inst->combine, args), &vir_bool);
}

vir_value *vir_lower_wire_op(vir_builder *b, const vir_value *inst) {
  if (!vir_op_is(inst->op, VIR_LANEWISE | VIR_SUBGROUP))
    return NULL;
  vir_value *x = vir_arg(inst, 0);
  vir_value *y = vir_arg(inst, inst->args.count > 1);
  if (x->type == &vir_f32)
    return lower_float_op(b, inst, x, y);
  if (inst->op == VIR_OP_BITCAST && inst->type == &vir_f32)
    return float_of_bits(b, as_word(b, x));
  if (x->type == &vir_i32)
    return lower_signed_op(b, inst, x, y);
  if (x->type == &vir_bool && inst->op == VIR_OP_XOR)
    return vir_ne(b, x, y);
  if (x->type == &vir_bool && vir_op_is(inst->op, VIR_SUBGROUP) && inst->type == &vir_bool)
    return on_numbers(b, inst, x);
  return inst->op == VIR_OP_ABS ? x : NULL;
}
