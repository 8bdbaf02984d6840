/* lower-ops: builds the ops that SPIR-V lacks from those that it has, and keeps from the others each operand for which
 * it leaves the result open. simplify then drops the guards that value ranges show to be idle. */
#include "passes/lower-ops.h"

#include "ir/number.h"
#include "passes/legalize-types/narrow.h"
#include "passes/legalize-types/pair-math.h"
#include "passes/pass.h"

#include <math.h>

static uint64_t width_of(const vir_value *x) { return vir_lane_type(x->type)->bits; }
static bool is_signed(const vir_value *x) { return vir_lane_type(x->type)->is_signed; }
static vir_value *like(vir_builder *b, const vir_value *x, uint64_t bits) { return vir_const(b, x->type, bits); }
static vir_value *as_unsigned(vir_builder *b, vir_value *x) {
  return vir_bitcast(b, x, vir_int_type(width_of(x), false));
}

/* The op itself, on operands that are safe. It does not come through the hook again. */
static vir_value *unguarded(vir_builder *b, const vir_value *inst, vir_values args) {
  vir_value copy = *inst;
  copy.args = args;
  return vir_append(b, &copy);
}

/* Integers */

static vir_value *is_negative(vir_builder *b, vir_value *x) { return vir_build_imm(b, VIR_OP_LT, x, 0); }

/* Vulkan leaves a signed remainder of negative operands open, so this works on magnitudes. */
vir_value *vir_signed_division(vir_builder *b, vir_op op, vir_value *x, vir_value *y) {
  vir_value *dividend = as_unsigned(b, vir_abs(b, x));
  vir_value *magnitude = vir_build(b, op, VIR_VALUES(dividend, as_unsigned(b, vir_abs(b, y))));
  vir_value *result = vir_bitcast(b, magnitude, vir_lane_type(x->type));
  vir_value *negates = is_negative(b, op == VIR_OP_REM ? x : vir_xor(b, x, y));
  if (op == VIR_OP_DIV)
    negates = vir_and(b, negates, vir_build_imm(b, VIR_OP_NE, y, 0));
  return vir_select(b, negates, vir_neg(b, result), result);
}

static vir_value *division(vir_builder *b, const vir_value *inst, vir_value *x, vir_value *y) {
  if (is_signed(x))
    return vir_signed_division(b, inst->op, x, y);
  vir_value *result = unguarded(b, inst, VIR_VALUES(x, vir_build_imm(b, VIR_OP_MAX, y, 1)));
  if (inst->op == VIR_OP_REM)
    return result;
  return vir_select(b, vir_build_imm(b, VIR_OP_EQ, y, 0), like(b, x, UINT64_MAX), result);
}

static vir_value *rotation(vir_builder *b, vir_op op, vir_value *x, vir_value *count) {
  vir_value *bits = as_unsigned(b, x);
  vir_value *forth = as_unsigned(b, count);
  vir_value *back = vir_neg(b, forth);
  vir_value *upper = vir_shl(b, bits, op == VIR_OP_ROTL ? forth : back);
  vir_value *lower = vir_shr(b, bits, op == VIR_OP_ROTL ? back : forth);
  return vir_bitcast(b, vir_or(b, upper, lower), vir_lane_type(x->type));
}

vir_value *vir_saturating(vir_builder *b, bool adds, vir_value *x, vir_value *y) {
  if (!is_signed(x))
    return adds ? vir_add(b, x, vir_min(b, y, vir_not(b, x))) : vir_sub(b, x, vir_min(b, x, y));
  vir_value *wrapped = (adds ? vir_add : vir_sub)(b, x, y);
  /* Only a step away from zero overflows, and it then changes the sign. */
  vir_value *signs_differ = vir_xor(b, x, y);
  vir_value *goes_out = adds ? vir_not(b, signs_differ) : signs_differ;
  vir_value *overflows = is_negative(b, vir_and(b, goes_out, vir_xor(b, x, wrapped)));
  vir_value *sign = vir_build_imm(b, VIR_OP_SHR, x, width_of(x) - 1);
  return vir_select(b, overflows, vir_build_imm(b, VIR_OP_XOR, sign, vir_identity(VIR_OP_MIN, x->type)), wrapped);
}

/* Vulkan counts and reverses the bits of words alone. */
static vir_value *on_words(vir_builder *b, vir_op op, vir_value *x) {
  const vir_type *type = vir_lane_type(x->type);
  if (type->bits == 64) {
    vir_value *low = vir_low_word(b, x);
    vir_pair words = {low, vir_high_word(b, x)};
    words = vir_pair_compute(b, op, false, words, words);
    return vir_join_words(b, words.low, words.high, type);
  }
  uint64_t above = 32 - type->bits;
  vir_value *word = vir_convert(b, as_unsigned(b, x), &vir_u32);
  if (op == VIR_OP_CTZ)
    word = vir_build_imm(b, VIR_OP_OR, word, UINT64_C(1) << type->bits);
  word = vir_build(b, op, VIR_VALUES(word));
  if (op == VIR_OP_CLZ || op == VIR_OP_BITREV)
    word = vir_build_imm(b, op == VIR_OP_CLZ ? VIR_OP_SUB : VIR_OP_SHR, word, above);
  return vir_convert(b, word, type);
}

/* Floats */

/* A GPU may pick either of two zeros. */
static vir_value *extremum(vir_builder *b, vir_op op, vir_value *x, vir_value *y) {
  vir_value *is_better = op == VIR_OP_MIN ? vir_lt(b, y, x) : vir_lt(b, x, y);
  return vir_select(b, vir_or(b, is_better, vir_ne(b, x, x)), y, x);
}

/* `x` and `y` are unsigned. */
static vir_value *with_top_bit(vir_builder *b, vir_value *x, vir_value *y) {
  uint64_t rest = vir_lane_mask(x->type) >> 1;
  vir_value *magnitude = vir_build_imm(b, VIR_OP_AND, x, rest);
  return vir_or(b, magnitude, vir_build_imm(b, VIR_OP_AND, y, ~rest));
}

static vir_value *copy_sign(vir_builder *b, vir_value *x, vir_value *y) {
  bool is_long = width_of(x) == 64;
  vir_value *top = is_long ? vir_high_word(b, x) : as_unsigned(b, x);
  top = with_top_bit(b, top, is_long ? vir_high_word(b, y) : as_unsigned(b, y));
  return is_long ? vir_join_words(b, vir_low_word(b, x), top, &vir_f64) : vir_bitcast(b, top, vir_lane_type(x->type));
}

/* For `round` and `round_even`. */
static vir_value *nearest_whole(vir_builder *b, vir_op op, vir_value *x) {
  vir_value *whole = vir_trunc(b, x);
  vir_value *fraction = vir_abs(b, vir_sub(b, x, whole));
  vir_value *half = vir_const_float(b, x->type, 0.5);
  vir_value *goes_up = vir_ge(b, fraction, half);
  if (op == VIR_OP_ROUND_EVEN) {
    vir_value *pairs = vir_mul(b, whole, half);
    vir_value *is_odd = vir_ne(b, vir_trunc(b, pairs), pairs);
    goes_up = vir_select(b, is_odd, goes_up, vir_gt(b, fraction, half));
  }
  return vir_select(b, goes_up, vir_add(b, whole, copy_sign(b, vir_const_float(b, x->type, 1), x)), whole);
}

/* For a `convert` to an integer, and for `to_i32`. */
static vir_value *truncation(vir_builder *b, const vir_value *inst, vir_value *x) {
  double end = ldexp(1, (int)width_of(inst) - is_signed(inst));
  vir_value *above = vir_const_float(b, x->type, end);
  vir_value *below = vir_const_float(b, x->type, is_signed(inst) ? -end : 0);
  vir_value *is_above_least = vir_gt(b, x, below);
  vir_value *fits = vir_and(b, is_above_least, vir_lt(b, x, above));
  vir_value conversion = {.op = VIR_OP_CONVERT, .type = inst->type};
  vir_value *result = unguarded(b, &conversion, VIR_VALUES(vir_select(b, fits, x, like(b, x, 0))));
  vir_value *least = like(b, inst, vir_identity(VIR_OP_MAX, inst->type));
  if (inst->op == VIR_OP_TO_I32)
    return vir_select(b, fits, result, least);
  result = vir_select(b, vir_ge(b, x, above), like(b, inst, vir_identity(VIR_OP_MIN, inst->type)), result);
  return is_signed(inst) ? vir_select(b, vir_le(b, x, below), least, result) : result;
}

static bool narrows_float(const vir_value *inst) {
  return inst->op == VIR_OP_CONVERT && vir_is_half(vir_lane_type(inst->type));
}

/* Vulkan leaves open the bits of a NaN, and the rounding too, unless `ieee` sets it for f16. */
static vir_value *narrowing(vir_builder *b, const vir_value *inst, vir_value *x) {
  const vir_type *to = vir_lane_type(inst->type);
  if (!vir_keeps_float(b->data, to)) /* It is an exact operand of a dot product. */
    return NULL;
  if (to != &vir_f16 || !vir_target_has(b->data, VIR_CAP_IEEE))
    return vir_bitcast(b, vir_convert(b, vir_encode_float(b, x, to), &vir_u16), to);
  vir_value *sign = vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_SHR, as_unsigned(b, x), 16), 0x8000);
  vir_value *nan = vir_bitcast(b, vir_convert(b, vir_build_imm(b, VIR_OP_OR, sign, 0x7e00), &vir_u16), to);
  return vir_select(b, vir_ne(b, x, x), nan, unguarded(b, inst, VIR_VALUES(x)));
}

/* Vectors */

static vir_value *lane_of(vir_builder *b, vir_value *vector, uint32_t lane) {
  return vir_extract(b, vector, vir_const_u32(b, lane));
}

/* For `extract` and `insert`. */
static vir_value *at_lane(vir_builder *b, const vir_value *inst, vir_value *vector, vir_value *lane) {
  uint32_t lanes = vector->type->lanes;
  vir_value *otherwise = inst->op == VIR_OP_INSERT ? vector : like(b, inst, 0);
  if (vir_is_const(lane))
    return otherwise;
  vir_values args = vir_prepend(b, vector, vir_values_after(inst->args, 1));
  args.items[1] = vir_build_imm(b, VIR_OP_MIN, lane, lanes - 1);
  vir_value *result = unguarded(b, inst, args);
  return vir_select(b, vir_build_imm(b, VIR_OP_LT, lane, lanes), result, otherwise);
}

static vir_value *lane_by_lane(vir_builder *b, const vir_value *inst) {
  bool permutes = inst->op == VIR_OP_PERMUTE;
  vir_values lanes = vir_new_values(b, inst->type->lanes);
  for (uint32_t lane = 0; lane < lanes.count; lane++) {
    vir_values args = vir_new_values(b, inst->args.count);
    for (uint32_t i = 0; i < args.count; i++)
      args.items[i] = permutes && i == 0 ? vir_arg(inst, 0) : lane_of(b, vir_arg(inst, i), lane);
    lanes.items[lane] = vir_build_typed(b, permutes ? VIR_OP_EXTRACT : inst->op, inst->type->element, args);
  }
  return vir_build(b, VIR_OP_VECTOR, lanes);
}

/* For `reduce` and `mask_bits`. */
static vir_value *fold_lanes(vir_builder *b, const vir_value *inst, vir_value *vector) {
  vir_op combine = inst->op == VIR_OP_REDUCE ? inst->combine : VIR_OP_OR;
  vir_value *total = like(b, inst, vir_identity(combine, inst->type));
  for (uint32_t lane = 0; lane < vector->type->lanes; lane++) {
    vir_value *x = lane_of(b, vector, lane);
    if (inst->op == VIR_OP_MASK_BITS)
      x = vir_select(b, x, like(b, inst, UINT64_C(1) << lane), like(b, inst, 0));
    total = vir_build(b, combine, VIR_VALUES(total, x));
  }
  return total;
}

/* The choice */

static bool is_nonzero_float(const vir_value *x) {
  return vir_is_const(x) && fabs(vir_float_value(x->type, x->imm)) >= 0x1p-126;
}

static bool needs_lowering(const vir_value *inst) {
  if (!vir_op_is(inst->op, VIR_PURE) || inst->args.count == 0)
    return false;
  const vir_value *x = vir_arg(inst, 0);
  const vir_value *y = vir_arg(inst, inst->args.count > 1);
  switch (inst->op) {
  case VIR_OP_DIV:
  case VIR_OP_REM: return vir_is_int(x->type) && (is_signed(x) || !vir_is_const(y) || y->imm == 0);
  case VIR_OP_SHL:
  case VIR_OP_SHR: return !vir_is_const_below(y, width_of(x));
  case VIR_OP_ABS: return vir_is_int(x->type) && !is_signed(x);
  case VIR_OP_POPCOUNT:
  case VIR_OP_CLZ:
  case VIR_OP_CTZ:
  case VIR_OP_BITREV: return width_of(x) != 32 && width_of(x) >= 8;
  case VIR_OP_MIN:
  case VIR_OP_MAX: return vir_is_float(x->type) && !is_nonzero_float(x) && !is_nonzero_float(y);
  case VIR_OP_CONVERT: return vir_is_float(x->type) && (vir_is_int(inst->type) || narrows_float(inst));
  case VIR_OP_LOW_WORD:
  case VIR_OP_HIGH_WORD:
  case VIR_OP_JOIN_WORDS: return inst->type->lanes > 1;
  case VIR_OP_EXTRACT:
  case VIR_OP_INSERT: return !vir_is_const_below(y, x->type->lanes);
  case VIR_OP_ROTL:
  case VIR_OP_ROTR:
  case VIR_OP_ADD_SAT:
  case VIR_OP_SUB_SAT:
  case VIR_OP_COPYSIGN:
  case VIR_OP_ROUND:
  case VIR_OP_TO_I32:
  case VIR_OP_PERMUTE:
  case VIR_OP_REDUCE:
  case VIR_OP_MASK_BITS: return true;
  default: return false;
  }
}

static bool needs_lowering_with_round_bug(const vir_value *inst) {
  return needs_lowering(inst) || (inst->op == VIR_OP_ROUND_EVEN && width_of(inst) == 64);
}

typedef bool (*predicate)(const vir_value *inst);

static predicate needs_lowering_on(const vir_target *target) {
  return vir_target_has(target, VIR_CAP_ROUND_BUG) ? needs_lowering_with_round_bug : needs_lowering;
}

static vir_value *lower(vir_builder *b, const vir_value *inst) {
  if (!needs_lowering_on(b->data)(inst))
    return NULL;
  vir_value *x = vir_arg(inst, 0);
  vir_value *y = vir_arg(inst, inst->args.count > 1);
  if (vir_op_is(inst->op, VIR_LANEWISE) && vir_lane_type(x->type) != &vir_f16 && vir_is_small(x->type))
    vir_fail_missing_pass(b->func, inst, "legalize-types");
  switch (inst->op) {
  case VIR_OP_DIV:
  case VIR_OP_REM: return division(b, inst, x, y);
  case VIR_OP_SHL:
  case VIR_OP_SHR: return unguarded(b, inst, VIR_VALUES(x, vir_build_imm(b, VIR_OP_AND, y, width_of(x) - 1)));
  case VIR_OP_ROTL:
  case VIR_OP_ROTR: return rotation(b, inst->op, x, y);
  case VIR_OP_ADD_SAT:
  case VIR_OP_SUB_SAT: return vir_saturating(b, inst->op == VIR_OP_ADD_SAT, x, y);
  case VIR_OP_ABS: return x;
  case VIR_OP_POPCOUNT:
  case VIR_OP_CLZ:
  case VIR_OP_CTZ:
  case VIR_OP_BITREV: return on_words(b, inst->op, x);
  case VIR_OP_MIN:
  case VIR_OP_MAX: return extremum(b, inst->op, x, y);
  case VIR_OP_COPYSIGN: return copy_sign(b, x, y);
  case VIR_OP_ROUND:
  case VIR_OP_ROUND_EVEN: return nearest_whole(b, inst->op, x);
  case VIR_OP_CONVERT:
  case VIR_OP_TO_I32: return (narrows_float(inst) ? narrowing : truncation)(b, inst, x);
  case VIR_OP_EXTRACT:
  case VIR_OP_INSERT: return at_lane(b, inst, x, y);
  case VIR_OP_REDUCE:
  case VIR_OP_MASK_BITS: return fold_lanes(b, inst, x);
  default: return lane_by_lane(b, inst);
  }
}

static void run(vir_func *func, const vir_target *target) {
  if (vir_holds(func->body->region, needs_lowering_on(target)))
    vir_lower(func, lower, (void *)target);
}

const vir_pass vir_pass_lower_ops = {
    .name = "lower-ops",
    .summary = "Builds the ops that SPIR-V lacks, and guards those whose result it leaves open",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
