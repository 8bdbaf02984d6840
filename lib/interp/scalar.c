#include "interp/scalar.h"

#include "interp/dot.h"
#include "ir/number.h"

#include <float.h>
#include <math.h>

static uint64_t sign_bit(const vir_type *type) { return UINT64_C(1) << (type->bits - 1); }
static uint64_t least_int(const vir_type *type) { return type->is_signed ? sign_bit(type) : 0; }
static uint64_t greatest_int(const vir_type *type) { return vir_lane_mask(type) ^ least_int(type); }

/* Integers and bools. The caller cuts each result to the width of its type. */

static bool is_negative(const vir_type *type, uint64_t a) { return type->is_signed && (a & sign_bit(type)); }
static uint64_t extended(const vir_type *type, uint64_t a) {
  return type->is_signed ? (uint64_t)vir_sign_extend(type, a) : a;
}
static uint64_t negated_if(bool negate, uint64_t a) { return negate ? 0 - a : a; }
static uint64_t magnitude(const vir_type *type, uint64_t a) {
  return negated_if(is_negative(type, a), extended(type, a));
}

/* The place of `a` among the values of its type, from 0 for the least. */
static uint64_t rank(const vir_type *type, uint64_t a) { return a ^ least_int(type); }

static uint64_t quotient(const vir_type *type, uint64_t a, uint64_t b) {
  if (b == 0)
    return UINT64_MAX;
  return negated_if(is_negative(type, a) != is_negative(type, b), magnitude(type, a) / magnitude(type, b));
}

static uint64_t high_product(const vir_type *type, uint64_t a, uint64_t b) {
  __uint128_t product = (__uint128_t)magnitude(type, a) * magnitude(type, b);
  return (uint64_t)((is_negative(type, a) != is_negative(type, b) ? -product : product) >> type->bits);
}

/* Moves `a` up or down by `distance`, and stops at the end of its type's range. */
static uint64_t saturating_move(const vir_type *type, uint64_t a, bool up, uint64_t distance) {
  if (up)
    return distance > vir_lane_mask(type) - rank(type, a) ? greatest_int(type) : a + distance;
  return distance > rank(type, a) ? least_int(type) : a - distance;
}

static uint64_t rotated_left(const vir_type *type, uint64_t a, uint64_t count) {
  count %= type->bits;
  return a << count | a >> (type->bits - count) % type->bits;
}

static uint64_t reversed(const vir_type *type, uint64_t a) {
  uint64_t result = 0;
  for (unsigned i = 0; i < type->bits; i++)
    result = result << 1 | (a >> i & 1);
  return result;
}

static uint64_t eval_int(vir_op op, const vir_type *type, uint64_t a, uint64_t b) {
  switch (op) {
  case VIR_OP_ADD: return a + b;
  case VIR_OP_SUB: return a - b;
  case VIR_OP_MUL: return a * b;
  case VIR_OP_DIV: return quotient(type, a, b);
  case VIR_OP_REM: return b ? a - quotient(type, a, b) * b : 0;
  case VIR_OP_MIN: return rank(type, a) < rank(type, b) ? a : b;
  case VIR_OP_MAX: return rank(type, a) > rank(type, b) ? a : b;
  case VIR_OP_NEG: return 0 - a;
  case VIR_OP_ABS: return magnitude(type, a);
  case VIR_OP_MUL_HIGH: return high_product(type, a, b);
  case VIR_OP_ADD_SAT: return saturating_move(type, a, !is_negative(type, b), magnitude(type, b));
  case VIR_OP_SUB_SAT: return saturating_move(type, a, is_negative(type, b), magnitude(type, b));
  case VIR_OP_AND: return a & b;
  case VIR_OP_OR: return a | b;
  case VIR_OP_XOR: return a ^ b;
  case VIR_OP_NOT: return ~a;
  case VIR_OP_SHL: return a << b % type->bits;
  case VIR_OP_SHR: return is_negative(type, a) ? ~(~extended(type, a) >> b % type->bits) : a >> b % type->bits;
  case VIR_OP_ROTL: return rotated_left(type, a, b);
  case VIR_OP_ROTR: return rotated_left(type, a, type->bits - b % type->bits);
  case VIR_OP_POPCOUNT: return (uint64_t)__builtin_popcountll(a);
  case VIR_OP_CLZ: return a ? (uint64_t)__builtin_clzll(a) - (64 - type->bits) : type->bits;
  case VIR_OP_CTZ: return a ? (uint64_t)__builtin_ctzll(a) : type->bits;
  case VIR_OP_BITREV: return reversed(type, a);
  case VIR_OP_EQ: return a == b;
  case VIR_OP_NE: return a != b;
  case VIR_OP_LT: return rank(type, a) < rank(type, b);
  case VIR_OP_LE: return rank(type, a) <= rank(type, b);
  case VIR_OP_GT: return rank(type, a) > rank(type, b);
  case VIR_OP_GE: return rank(type, a) >= rank(type, b);
  default: __builtin_unreachable();
  }
}

/* Floats */

static uint64_t infinity_bits(const vir_type *type) { return vir_float_bits(type, INFINITY); }

static uint64_t without_subnormal(const vir_type *type, uint64_t bits) {
  return bits & infinity_bits(type) ? bits : bits & sign_bit(type);
}

static uint64_t flushed(const vir_type *type, uint64_t bits, unsigned float_mode) {
  return type == &vir_f32 && (float_mode & VIR_FLOAT_FLUSH) ? without_subnormal(type, bits) : bits;
}

static uint64_t canonical(const vir_type *type, uint64_t bits) {
  return isnan(vir_float_value(type, bits)) ? vir_float_bits(type, NAN) : without_subnormal(type, bits);
}

/* A math function, in a type that is wider than its operand's. */
#define WIDE(function, a) (type == &vir_f32 ? function(a) : (double)function##l(a))

/* A double has over twice the digits of an f32, so rounding an f32 sum, product, quotient or root to it first does not
 * change the result. That is not so for fma. */
static double arithmetic(vir_op op, const vir_type *type, double a, double b, double c) {
  switch (op) {
  case VIR_OP_ADD: return a + b;
  case VIR_OP_SUB: return a - b;
  case VIR_OP_MUL: return a * b;
  case VIR_OP_DIV: return a / b;
  case VIR_OP_MIN: return isnan(a) || b < a ? b : a;
  case VIR_OP_MAX: return isnan(a) || b > a ? b : a;
  case VIR_OP_FMA: return type == &vir_f32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
  case VIR_OP_SQRT: return sqrt(a);
  case VIR_OP_FLOOR: return floor(a);
  case VIR_OP_CEIL: return ceil(a);
  case VIR_OP_TRUNC: return trunc(a);
  case VIR_OP_ROUND: return round(a);
  case VIR_OP_ROUND_EVEN: return nearbyint(a);
  case VIR_OP_EXP: return WIDE(exp, a);
  case VIR_OP_EXP2: return WIDE(exp2, a);
  case VIR_OP_LOG: return WIDE(log, a);
  case VIR_OP_LOG2: return WIDE(log2, a);
  case VIR_OP_SIN: return WIDE(sin, a);
  case VIR_OP_COS: return WIDE(cos, a);
  case VIR_OP_TAN: return WIDE(tan, a);
  case VIR_OP_ASIN: return WIDE(asin, a);
  case VIR_OP_ACOS: return WIDE(acos, a);
  case VIR_OP_ATAN: return WIDE(atan, a);
  case VIR_OP_SINH: return WIDE(sinh, a);
  case VIR_OP_COSH: return WIDE(cosh, a);
  case VIR_OP_TANH: return WIDE(tanh, a);
  default: __builtin_unreachable();
  }
}

static uint64_t eval_float(vir_op op, const vir_type *type, const uint64_t *args, unsigned float_mode) {
  double x[3] = {0};
  for (int i = 0; i < vir_ops[op].operands; i++)
    x[i] = vir_float_value(type, flushed(type, args[i], float_mode));
  switch (op) {
  case VIR_OP_NEG: return args[0] ^ sign_bit(type);
  case VIR_OP_ABS: return args[0] & ~sign_bit(type);
  case VIR_OP_COPYSIGN: return (args[0] & ~sign_bit(type)) | (args[1] & sign_bit(type));
  case VIR_OP_CANONICAL: return canonical(type, args[0]);
  case VIR_OP_EQ: return x[0] == x[1];
  case VIR_OP_NE: return x[0] != x[1];
  case VIR_OP_LT: return x[0] < x[1];
  case VIR_OP_LE: return x[0] <= x[1];
  case VIR_OP_GT: return x[0] > x[1];
  case VIR_OP_GE: return x[0] >= x[1];
  default: return flushed(type, vir_float_bits(type, arithmetic(op, type, x[0], x[1], x[2])), float_mode);
  }
}

/* Conversions */

static uint64_t from_float(const vir_type *to, double value) {
  if (vir_is_float(to))
    return vir_float_bits(to, value);
  if (vir_is_bool(to))
    return value != 0;
  double limit = ldexp(1, (int)to->bits - to->is_signed);
  if (value >= limit)
    return greatest_int(to);
  if (value <= (to->is_signed ? -limit : 0))
    return least_int(to);
  return isnan(value) ? 0 : negated_if(value < 0, (uint64_t)fabs(value));
}

static uint64_t clamped(const vir_type *from, const vir_type *to, uint64_t a) {
  if (is_negative(from, a))
    return magnitude(from, a) > least_int(to) ? least_int(to) : extended(from, a);
  return VIR_MIN(a, greatest_int(to));
}

/* An integer as a double from which one rounding gives the nearest `to`. If digits are lost, the last one is set. */
static double int_value(const vir_type *from, const vir_type *to, uint64_t a) {
  uint64_t digits = magnitude(from, a);
  uint64_t lost = to == &vir_f64 ? 0 : UINT64_MAX >> __builtin_clzll(digits | 1) >> DBL_MANT_DIG;
  double value = (double)((digits & ~lost) | (digits & lost ? lost + 1 : 0));
  return is_negative(from, a) ? -value : value;
}

static uint64_t convert(const vir_type *from, const vir_type *to, uint64_t a, bool saturates, unsigned float_mode) {
  if (!vir_is_float(from) && vir_is_int(to))
    return saturates ? clamped(from, to, a) : extended(from, a);
  double value = vir_is_float(from) ? vir_float_value(from, flushed(from, a, float_mode)) : int_value(from, to, a);
  /* The flush mode takes a small float for an f32. */
  if ((float_mode & VIR_FLOAT_FLUSH) && (vir_is_small(from) || vir_is_small(to)) && fabs(value) < FLT_MIN)
    value = copysign(0, value);
  if (saturates && vir_is_float(to) && fabs(value) > vir_greatest_float(to))
    value = copysign(vir_greatest_float(to), value);
  return flushed(to, from_float(to, value), float_mode);
}

static uint64_t eval_small_float(vir_op op, const vir_type *from, const vir_type *to, const uint64_t *args,
                                 unsigned float_mode) {
  uint64_t wide[3] = {0};
  for (int i = 0; i < vir_ops[op].operands; i++)
    wide[i] = convert(from, &vir_f32, args[i], false, float_mode);
  uint64_t result = eval_float(op, &vir_f32, wide, float_mode);
  return vir_is_bool(to) ? result : convert(&vir_f32, to, result, false, float_mode);
}

static uint32_t to_i32(double x) { return (uint32_t)(fabs(x) < 0x1p31 ? (int32_t)x : INT32_MIN); }

uint64_t vir_eval_lane(vir_op op, const vir_type *from, const vir_type *to, const uint64_t *args, unsigned float_mode) {
  from = vir_lane_type(from);
  to = vir_lane_type(to);
  switch (op) {
  case VIR_OP_SELECT: return args[0] ? args[1] : args[2];
  case VIR_OP_BITCAST: return args[0];
  case VIR_OP_TO_I32: return to_i32(vir_float_value(from, args[0]));
  case VIR_OP_LOW_WORD: return args[0] & UINT32_MAX;
  case VIR_OP_HIGH_WORD: return args[0] >> 32;
  case VIR_OP_JOIN_WORDS: return args[0] | args[1] << 32;
  case VIR_OP_CONVERT:
  case VIR_OP_CONVERT_SAT: return convert(from, to, args[0], op == VIR_OP_CONVERT_SAT, float_mode) & vir_lane_mask(to);
  default:
    if (vir_is_madd(op))
      return vir_eval_madd(op, args);
    if (!vir_is_float(from))
      return eval_int(op, from, args[0], vir_ops[op].operands > 1 ? args[1] : 0) & vir_lane_mask(to);
    return vir_is_small(from) ? eval_small_float(op, from, to, args, float_mode)
                              : eval_float(op, from, args, float_mode);
  }
}
