#include "passes/legalize-types/pair-math.h"

enum { WORD_BITS = 32, F32_BIAS = 127, F32_FRACTION_BITS = 23 };

typedef vir_pair pair;

/* Words */

static vir_value *word_like(vir_builder *b, const vir_value *like, uint64_t bits) {
  return vir_const(b, vir_vector_type(b->context, &vir_u32, like->type->lanes), bits);
}
static vir_value *as_signed(vir_builder *b, vir_value *word) { return vir_bitcast(b, word, &vir_i32); }
static vir_value *as_word(vir_builder *b, vir_value *x) { return vir_convert(b, x, &vir_u32); }
static vir_value *is_zero(vir_builder *b, vir_value *word) { return vir_build_imm(b, VIR_OP_EQ, word, 0); }

static vir_value *shr_word(vir_builder *b, bool is_signed, vir_value *word, vir_value *count) {
  return is_signed ? as_word(b, vir_shr(b, as_signed(b, word), as_signed(b, count))) : vir_shr(b, word, count);
}

/* The word that extends `word` upwards. */
static vir_value *extension(vir_builder *b, bool is_signed, vir_value *word) {
  return is_signed ? shr_word(b, true, word, word_like(b, word, WORD_BITS - 1)) : word_like(b, word, 0);
}

/* Pairs */

static pair constant(vir_builder *b, const vir_value *like, uint64_t bits) {
  return (pair){word_like(b, like, bits), word_like(b, like, bits >> WORD_BITS)};
}
static pair from_word(vir_builder *b, vir_value *word) { return (pair){word, word_like(b, word, 0)}; }

static pair each(vir_builder *b, vir_op op, pair x, pair y) {
  vir_value *low = vir_build(b, op, VIR_VALUES(x.low, y.low));
  return (pair){low, vir_build(b, op, VIR_VALUES(x.high, y.high))};
}

static pair choose(vir_builder *b, vir_value *condition, pair x, pair y) {
  vir_value *low = vir_select(b, condition, x.low, y.low);
  return (pair){low, vir_select(b, condition, x.high, y.high)};
}

static vir_value *is_negative(vir_builder *b, bool is_signed, pair x) {
  return vir_build_imm(b, VIR_OP_LT, is_signed ? as_signed(b, x.high) : x.high, 0);
}

static vir_value *is_nonzero(vir_builder *b, pair x) {
  return vir_build_imm(b, VIR_OP_NE, vir_or(b, x.low, x.high), 0);
}

static vir_value *less(vir_builder *b, bool is_signed, pair x, pair y) {
  const vir_type *top = vir_int_type(WORD_BITS, is_signed);
  vir_value *x_top = vir_bitcast(b, x.high, top);
  vir_value *by_high = vir_lt(b, x_top, vir_bitcast(b, y.high, top));
  vir_value *by_low = vir_lt(b, x.low, y.low);
  return vir_select(b, vir_eq(b, x.high, y.high), by_low, by_high);
}

vir_value *vir_pair_compare(vir_builder *b, vir_op op, bool is_signed, pair x, pair y) {
  switch (op) {
  case VIR_OP_LT: return less(b, is_signed, x, y);
  case VIR_OP_GT: return less(b, is_signed, y, x);
  case VIR_OP_LE: return vir_not(b, less(b, is_signed, y, x));
  case VIR_OP_GE: return vir_not(b, less(b, is_signed, x, y));
  case VIR_OP_NE: return is_nonzero(b, each(b, VIR_OP_XOR, x, y));
  default: return vir_not(b, is_nonzero(b, each(b, VIR_OP_XOR, x, y)));
  }
}

/* Sums */

static pair add(vir_builder *b, pair x, pair y) {
  pair sum = each(b, VIR_OP_ADD, x, y);
  return (pair){sum.low, vir_add(b, sum.high, as_word(b, vir_lt(b, sum.low, x.low)))};
}

static pair subtract(vir_builder *b, pair x, pair y) {
  pair difference = each(b, VIR_OP_SUB, x, y);
  return (pair){difference.low, vir_sub(b, difference.high, as_word(b, vir_lt(b, x.low, y.low)))};
}

static pair negate(vir_builder *b, pair x) { return subtract(b, constant(b, x.low, 0), x); }
static pair negate_if(vir_builder *b, vir_value *condition, pair x) { return choose(b, condition, negate(b, x), x); }

static pair magnitude(vir_builder *b, bool is_signed, pair x) {
  return is_signed ? negate_if(b, is_negative(b, true, x), x) : x;
}

/* The least or the greatest integer. */
static pair end_of_range(vir_builder *b, bool is_signed, vir_value *is_least) {
  uint64_t least = is_signed ? UINT64_C(1) << 63 : 0;
  return choose(b, is_least, constant(b, is_least, least), constant(b, is_least, ~least));
}

/* The result has wrapped if it lies on the wrong side of `x`. */
static pair saturating(vir_builder *b, bool adds, bool is_signed, pair x, pair y) {
  pair wrapped = (adds ? add : subtract)(b, x, y);
  vir_value *is_reversed = is_negative(b, is_signed, y);
  vir_value *falls = adds ? is_reversed : vir_not(b, is_reversed);
  vir_value *rose = less(b, is_signed, x, wrapped);
  vir_value *overflows = vir_select(b, falls, rose, less(b, is_signed, wrapped, x));
  return choose(b, overflows, end_of_range(b, is_signed, falls), wrapped);
}

/* Shifts. A word's shift takes its count modulo 32, so the next bit of the count says whether the words move. */

static vir_value *moves_words(vir_builder *b, vir_value *count) {
  return vir_build_imm(b, VIR_OP_NE, vir_build_imm(b, VIR_OP_AND, count, WORD_BITS), 0);
}

/* Shifts `word` by `op`, and fills it with the nearest bits of `neighbour`. */
static vir_value *funnel(vir_builder *b, vir_op op, vir_value *word, vir_value *neighbour, vir_value *count) {
  count = vir_build_imm(b, VIR_OP_AND, count, WORD_BITS - 1);
  vir_value *rest = vir_sub(b, word_like(b, count, WORD_BITS), count);
  vir_value *filling = vir_build(b, op == VIR_OP_SHL ? VIR_OP_SHR : VIR_OP_SHL, VIR_VALUES(neighbour, rest));
  filling = vir_select(b, is_zero(b, count), word_like(b, count, 0), filling);
  return vir_or(b, vir_build(b, op, VIR_VALUES(word, count)), filling);
}

static pair shift_left(vir_builder *b, pair x, vir_value *count) {
  vir_value *low = vir_shl(b, x.low, vir_build_imm(b, VIR_OP_AND, count, WORD_BITS - 1));
  pair near = {low, funnel(b, VIR_OP_SHL, x.high, x.low, count)};
  return choose(b, moves_words(b, count), (pair){word_like(b, low, 0), low}, near);
}

static pair shift_right(vir_builder *b, bool is_signed, pair x, vir_value *count) {
  vir_value *high = shr_word(b, is_signed, x.high, vir_build_imm(b, VIR_OP_AND, count, WORD_BITS - 1));
  pair near = {funnel(b, VIR_OP_SHR, x.low, x.high, count), high};
  pair far = {high, extension(b, is_signed, x.high)};
  return choose(b, moves_words(b, count), far, near);
}

static pair rotate_left(vir_builder *b, pair x, vir_value *count) {
  x = choose(b, moves_words(b, count), (pair){x.high, x.low}, x);
  vir_value *low = funnel(b, VIR_OP_SHL, x.low, x.high, count);
  return (pair){low, funnel(b, VIR_OP_SHL, x.high, x.low, count)};
}

/* For `clz` and `ctz`, which meet `first` before `second`. */
static pair count_zeros(vir_builder *b, vir_op op, vir_value *first, vir_value *second) {
  vir_value *beyond = vir_build_imm(b, VIR_OP_ADD, vir_build(b, op, VIR_VALUES(second)), WORD_BITS);
  vir_value *within = vir_build(b, op, VIR_VALUES(first));
  return from_word(b, vir_select(b, is_zero(b, first), beyond, within));
}

/* Products and quotients */

static pair multiply_words(vir_builder *b, vir_value *x, vir_value *y) {
  vir_value *low = vir_mul(b, x, y);
  return (pair){low, vir_mul_high(b, x, y)};
}

static pair multiply(vir_builder *b, pair x, pair y) {
  pair product = multiply_words(b, x.low, y.low);
  pair cross = each(b, VIR_OP_MUL, x, (pair){y.high, y.low});
  return (pair){product.low, vir_add(b, product.high, vir_add(b, cross.low, cross.high))};
}

/* x * y + z, which cannot overflow. */
static pair multiply_add(vir_builder *b, vir_value *x, vir_value *y, vir_value *z) {
  return add(b, multiply_words(b, x, y), from_word(b, z));
}

/* The bits of `y` if `x` is negative. Read as unsigned, `x` is then 2^64 too large, and so is the product by that. */
static pair excess(vir_builder *b, pair x, pair y) {
  vir_value *sign = extension(b, true, x.high);
  return each(b, VIR_OP_AND, y, (pair){sign, sign});
}

static pair multiply_high(vir_builder *b, bool is_signed, pair x, pair y) {
  pair first = multiply_add(b, x.high, y.low, vir_mul_high(b, x.low, y.low));
  pair second = multiply_add(b, x.low, y.high, first.low);
  pair high = add(b, multiply_add(b, x.high, y.high, first.high), from_word(b, second.high));
  if (!is_signed)
    return high;
  high = subtract(b, high, excess(b, x, y));
  return subtract(b, high, excess(b, y, x));
}

typedef struct division {
  pair quotient, remainder;
} division;

static pair doubled(vir_builder *b, pair x) { return add(b, x, x); }
static division division_of(vir_values words) {
  return (division){{words.items[0], words.items[1]}, {words.items[2], words.items[3]}};
}

/* One bit at a time. The dividend leaves the top of the pair that the quotient enters at the bottom. */
static division long_division(vir_builder *b, pair x, pair y) {
  vir_value *zero = word_like(b, x.low, 0);
  vir_value *loop =
      vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, 64), 1, VIR_VALUES(x.low, x.high, zero, zero));
  division d = division_of(vir_loop_carried(loop));
  pair rest = doubled(b, d.remainder);
  rest.low = vir_or(b, rest.low, vir_build_imm(b, VIR_OP_SHR, d.quotient.high, WORD_BITS - 1));
  vir_value *fits = vir_pair_compare(b, VIR_OP_GE, false, rest, y);
  rest = choose(b, fits, subtract(b, rest, y), rest);
  pair quotient = doubled(b, d.quotient);
  quotient.low = vir_or(b, quotient.low, as_word(b, fits));
  return division_of(vir_end(b, VIR_VALUES(quotient.low, quotient.high, rest.low, rest.high)));
}

static pair divide(vir_builder *b, bool is_rem, bool is_signed, pair x, pair y) {
  pair dividend = magnitude(b, is_signed, x);
  division d = long_division(b, dividend, magnitude(b, is_signed, y));
  pair result = is_rem ? d.remainder : d.quotient;
  if (is_signed)
    result = negate_if(b, is_negative(b, true, is_rem ? x : each(b, VIR_OP_XOR, x, y)), result);
  return choose(b, is_nonzero(b, y), result, constant(b, x.low, is_rem ? 0 : UINT64_MAX));
}

pair vir_pair_compute(vir_builder *b, vir_op op, bool is_signed, pair x, pair y) {
  switch (op) {
  case VIR_OP_ADD: return add(b, x, y);
  case VIR_OP_SUB: return subtract(b, x, y);
  case VIR_OP_MUL: return multiply(b, x, y);
  case VIR_OP_DIV:
  case VIR_OP_REM: return divide(b, op == VIR_OP_REM, is_signed, x, y);
  case VIR_OP_MIN: return choose(b, less(b, is_signed, x, y), x, y);
  case VIR_OP_MAX: return choose(b, less(b, is_signed, x, y), y, x);
  case VIR_OP_NEG: return negate(b, x);
  case VIR_OP_ABS: return magnitude(b, is_signed, x);
  case VIR_OP_MUL_HIGH: return multiply_high(b, is_signed, x, y);
  case VIR_OP_ADD_SAT:
  case VIR_OP_SUB_SAT: return saturating(b, op == VIR_OP_ADD_SAT, is_signed, x, y);
  case VIR_OP_NOT: return each(b, VIR_OP_XOR, x, constant(b, x.low, UINT64_MAX));
  case VIR_OP_SHL: return shift_left(b, x, y.low);
  case VIR_OP_SHR: return shift_right(b, is_signed, x, y.low);
  case VIR_OP_ROTL: return rotate_left(b, x, y.low);
  case VIR_OP_ROTR: return rotate_left(b, x, vir_neg(b, y.low));
  case VIR_OP_POPCOUNT: {
    vir_value *in_low = vir_popcount(b, x.low);
    return from_word(b, vir_add(b, in_low, vir_popcount(b, x.high)));
  }
  case VIR_OP_CLZ: return count_zeros(b, op, x.high, x.low);
  case VIR_OP_CTZ: return count_zeros(b, op, x.low, x.high);
  case VIR_OP_BITREV: {
    vir_value *low = vir_bitrev(b, x.high);
    return (pair){low, vir_bitrev(b, x.low)};
  }
  default: return each(b, op, x, y); /* and, or, xor */
  }
}

/* Conversions */

static vir_value *scaled(vir_builder *b, vir_value *x, double factor) {
  return vir_mul(b, x, vir_const_float(b, x->type, factor));
}

/* Each step is exact, and a NaN gives 0 in both words. */
static pair from_float(vir_builder *b, vir_value *x, bool is_signed) {
  vir_value *size = is_signed ? vir_abs(b, x) : vir_max(b, x, vir_const(b, x->type, 0));
  vir_value *high = vir_trunc(b, scaled(b, size, 0x1p-32));
  vir_value *low = as_word(b, vir_sub(b, size, scaled(b, high, 0x1p32)));
  pair whole = {low, as_word(b, high)};
  vir_value *is_below_zero = vir_build_imm(b, VIR_OP_LT, x, 0);
  if (is_signed)
    whole = negate_if(b, is_below_zero, whole);
  vir_value *overflows = vir_ge(b, size, vir_const_float(b, x->type, is_signed ? 0x1p63 : 0x1p64));
  return choose(b, overflows, end_of_range(b, is_signed, is_below_zero), whole);
}

pair vir_convert_to_pair(vir_builder *b, vir_value *x, bool is_signed) {
  if (vir_is_float(x->type))
    return from_float(b, x, is_signed);
  vir_value *low = as_word(b, x);
  return (pair){low, extension(b, vir_lane_type(x->type)->is_signed, low)};
}

/* Both terms are exact, so the sum is the only rounding. */
static vir_value *to_f64(vir_builder *b, pair x, bool is_signed) {
  vir_value *high = scaled(b, vir_convert(b, is_signed ? as_signed(b, x.high) : x.high, &vir_f64), 0x1p32);
  return vir_add(b, high, vir_convert(b, x.low, &vir_f64));
}

/* The sum would round twice here. The top 32 bits round as the whole does, once their last tells of all below it. */
static vir_value *to_f32(vir_builder *b, pair x, bool is_signed) {
  pair size = magnitude(b, is_signed, x);
  vir_value *zeros = vir_clz(b, size.high);
  pair top = shift_left(b, size, zeros);
  vir_value *digits = vir_or(b, top.high, vir_build_imm(b, VIR_OP_MIN, top.low, 1));
  vir_value *exponent = vir_sub(b, word_like(b, zeros, F32_BIAS + WORD_BITS), zeros);
  vir_value *scale = vir_bitcast(b, vir_build_imm(b, VIR_OP_SHL, exponent, F32_FRACTION_BITS), &vir_f32);
  vir_value *result = vir_mul(b, vir_convert(b, digits, &vir_f32), scale);
  vir_value *negated = vir_neg(b, result);
  return vir_select(b, is_negative(b, is_signed, x), negated, result);
}

vir_value *vir_convert_from_pair(vir_builder *b, pair x, bool is_signed, const vir_type *to) {
  if (vir_is_float(to))
    return (to == &vir_f64 ? to_f64 : to_f32)(b, x, is_signed);
  return vir_is_bool(to) ? is_nonzero(b, x) : vir_convert(b, x.low, to);
}
