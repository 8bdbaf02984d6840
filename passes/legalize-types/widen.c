/* Computes on small types in 32 bits, and breaks each conversion into steps of which only one rounds. What is built
 * here comes through the hook again, until only the conversions that narrow.h lists are left. */
#include "passes/legalize-types/narrow.h"

#include "ir/number.h"

#include <float.h>

static const vir_type *wide_lane(const vir_type *type) {
  return vir_is_float(type) ? &vir_f32 : vir_int_type(32, vir_lane_type(type)->is_signed);
}

static vir_value *widened(vir_builder *b, vir_value *x) {
  return vir_is_number(x->type) && vir_lane_type(x->type)->bits < 32 ? vir_convert(b, x, wide_lane(x->type)) : x;
}

/* Conversions */

/* `x` is an integer. Each bound fits its type, or it would not be needed. */
static vir_value *clamp_int(vir_builder *b, vir_value *x, const vir_type *to) {
  int64_t least = to->is_signed ? vir_sign_extend(to, vir_identity(VIR_OP_MAX, to)) : 0;
  uint64_t greatest = vir_identity(VIR_OP_MIN, to);
  if (vir_lane_type(x->type)->is_signed && least > vir_sign_extend(x->type, vir_identity(VIR_OP_MAX, x->type)))
    x = vir_build_imm(b, VIR_OP_MAX, x, (uint64_t)least);
  return greatest < vir_identity(VIR_OP_MIN, x->type) ? vir_build_imm(b, VIR_OP_MIN, x, greatest) : x;
}

/* Not `min` and `max`, which would drop a NaN. */
static vir_value *clamp_float(vir_builder *b, vir_value *x, const vir_type *to) {
  vir_value *greatest = vir_const_float(b, x->type, vir_greatest_float(to));
  vir_value *least = vir_const_float(b, x->type, -vir_greatest_float(to));
  x = vir_select(b, vir_gt(b, x, greatest), greatest, x);
  return vir_select(b, vir_lt(b, x, least), least, x);
}

/* The next two round to an f32 by truncating, and set its last bit if that loses anything. A small float that is
 * rounded from the result is the one nearest to `x`. */

static vir_value *f64_to_odd(vir_builder *b, vir_value *x) {
  vir_value *nearest = vir_convert(b, x, &vir_f32);
  vir_value *back = vir_convert(b, nearest, &vir_f64);
  vir_value *excess = vir_convert(b, vir_gt(b, vir_abs(b, back), vir_abs(b, x)), &vir_u32);
  vir_value *truncated = vir_sub(b, vir_bitcast(b, nearest, &vir_u32), excess);
  return vir_bitcast(b, vir_or(b, truncated, vir_convert(b, vir_ne(b, back, x), &vir_u32)), &vir_f32);
}

static vir_value *int_to_odd(vir_builder *b, vir_value *x) {
  vir_value *magnitude = vir_bitcast(b, vir_abs(b, x), vir_int_type(vir_lane_type(x->type)->bits, false));
  vir_value *ones = vir_const(b, magnitude->type, vir_lane_mask(x->type) >> FLT_MANT_DIG);
  vir_value *lost = vir_shr(b, ones, vir_clz(b, vir_build_imm(b, VIR_OP_OR, magnitude, 1)));
  vir_value *sticky = vir_add(b, vir_and(b, magnitude, lost), lost);
  vir_value *odd = vir_convert(b, vir_and(b, vir_or(b, magnitude, sticky), vir_not(b, lost)), &vir_f32);
  return vir_select(b, vir_build_imm(b, VIR_OP_LT, x, 0), vir_neg(b, odd), odd);
}

/* The float from which `x` is rounded to the small float `to`. */
static vir_value *last_step_to(vir_builder *b, vir_value *x, const vir_type *to) {
  if (vir_lane_type(x->type) == &vir_f64)
    return to == &vir_nf4 ? x : f64_to_odd(b, x); /* The midpoints of nf4 have more digits than an f32. */
  bool may_round = vir_is_int(x->type) && vir_lane_type(x->type)->bits > FLT_MANT_DIG;
  return may_round && vir_greatest_float(to) > 1 << FLT_MANT_DIG ? int_to_odd(b, x) : vir_convert(b, x, &vir_f32);
}

static vir_value *convert(vir_builder *b, vir_value *x, const vir_type *to, bool saturates) {
  x = widened(b, x);
  if (vir_is_float(to)) {
    x = vir_is_small(to) ? last_step_to(b, x, to) : vir_convert(b, x, to);
    return vir_convert(b, saturates ? clamp_float(b, x, to) : x, to);
  }
  if (vir_is_float(x->type) && vir_is_small(to))
    x = clamp_int(b, vir_convert(b, x, &vir_i32), to);
  else if (saturates && !vir_is_float(x->type) && vir_is_int(to))
    x = clamp_int(b, vir_is_bool(x->type) ? vir_convert(b, x, &vir_u32) : x, to);
  return vir_convert(b, vir_is_small(to) ? vir_convert(b, x, wide_lane(to)) : x, to);
}

static bool is_one_step(const vir_type *from, const vir_type *to) {
  if (vir_is_small(from))
    return to == wide_lane(from);
  return !vir_is_small(to) || from == wide_lane(to) || (from == &vir_f64 && to == &vir_nf4);
}

/* Arithmetic */

/* The bits of a small integer, with zeros above them, in its wide type. */
static vir_value *bits_of(vir_builder *b, vir_value *x) {
  return vir_build_imm(b, VIR_OP_AND, widened(b, x), vir_lane_mask(x->type));
}

static vir_value *shift(vir_builder *b, vir_op op, vir_value *x, vir_value *count) {
  uint64_t width = vir_lane_type(x->type)->bits;
  count = vir_build_imm(b, VIR_OP_REM, bits_of(b, count), width);
  if (op == VIR_OP_SHL || op == VIR_OP_SHR)
    return vir_build(b, op, VIR_VALUES(widened(b, x), count));
  vir_value *twice = vir_build_imm(b, VIR_OP_MUL, bits_of(b, x), (1U << width) + 1);
  return op == VIR_OP_ROTR ? vir_shr(b, twice, count) : vir_build_imm(b, VIR_OP_SHR, vir_shl(b, twice, count), width);
}

static vir_value *saturating(vir_builder *b, vir_op op, vir_value *x, vir_value *y) {
  vir_value *left = vir_convert(b, x, &vir_i32);
  return clamp_int(b, vir_build(b, op, VIR_VALUES(left, vir_convert(b, y, &vir_i32))), vir_lane_type(x->type));
}

static vir_value *in_wide_type(vir_builder *b, vir_op op, vir_values args) {
  vir_values wide = vir_new_values(b, args.count);
  for (uint32_t i = 0; i < args.count; i++)
    wide.items[i] = widened(b, args.items[i]);
  return vir_build(b, op, wide);
}

/* The result before it is rounded or wrapped. The cases are the ops that depend on an integer's width. */
static vir_value *compute(vir_builder *b, const vir_value *inst) {
  vir_value *x = vir_arg(inst, 0);
  uint64_t width = vir_lane_type(x->type)->bits;
  switch (inst->op) {
  case VIR_OP_SHL:
  case VIR_OP_SHR:
  case VIR_OP_ROTL:
  case VIR_OP_ROTR: return shift(b, inst->op, x, vir_arg(inst, 1));
  case VIR_OP_ADD_SAT: return saturating(b, VIR_OP_ADD, x, vir_arg(inst, 1));
  case VIR_OP_SUB_SAT: return saturating(b, VIR_OP_SUB, x, vir_arg(inst, 1));
  case VIR_OP_MUL_HIGH: return vir_build_imm(b, VIR_OP_SHR, in_wide_type(b, VIR_OP_MUL, inst->args), width);
  case VIR_OP_POPCOUNT: return vir_popcount(b, bits_of(b, x));
  case VIR_OP_CLZ: return vir_build_imm(b, VIR_OP_SUB, vir_clz(b, bits_of(b, x)), 32 - width);
  case VIR_OP_CTZ: return vir_ctz(b, vir_build_imm(b, VIR_OP_OR, widened(b, x), 1U << width));
  case VIR_OP_BITREV: return vir_build_imm(b, VIR_OP_SHR, vir_bitrev(b, widened(b, x)), 32 - width);
  default: return in_wide_type(b, inst->op, inst->args);
  }
}

typedef struct widening {
  const vir_target *target;
  bool has_work;
} widening;

static bool needs_widening(const widening *w, const vir_value *inst) {
  if (!vir_op_is(inst->op, VIR_LANEWISE) || inst->op == VIR_OP_SELECT || inst->op == VIR_OP_BITCAST)
    return false;
  const vir_type *from = vir_lane_type(vir_arg(inst, 0)->type);
  if (vir_ops[inst->op].rule == VIR_RULE_CONVERT)
    return inst->op == VIR_OP_CONVERT_SAT || !is_one_step(from, vir_lane_type(inst->type));
  bool is_native = from == &vir_f16 && vir_target_has(w->target, VIR_CAP_F16) && vir_keeps_float(w->target, from) &&
                   !vir_op_is(inst->op, VIR_MATH);
  return (vir_is_small(from) && !is_native) || vir_lacks_short_int(w->target, from);
}

static vir_value *widen(vir_builder *b, const vir_value *inst) {
  if (!needs_widening(b->data, inst))
    return NULL;
  const vir_type *to = vir_lane_type(inst->type);
  if (vir_ops[inst->op].rule == VIR_RULE_CONVERT)
    return convert(b, vir_arg(inst, 0), to, inst->op == VIR_OP_CONVERT_SAT);
  return vir_convert(b, compute(b, inst), to);
}

static void find_work(const vir_value *inst, void *data) {
  widening *w = data;
  w->has_work |= needs_widening(w, inst);
}

void vir_widen_small_ops(vir_func *func, const vir_target *target) {
  widening w = {target, false};
  vir_walk(func->body->region, find_work, &w);
  if (w.has_work)
    vir_lower(func, widen, &w);
}
