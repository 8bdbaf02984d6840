/* pin-floats: keeps a driver from folding float ops into what they are not.
 *
 * - Without `ieee` it may take x * 0, x / inf and x - x for 0, and x / x for 1, which is wrong for an infinity or a
 *   NaN. With `zerodivbug` it does so for 0 / x and x / 0 too, although it promised not to. Such operands are hidden.
 * - With `convertbug` it skips the rounding of an integer whose float is converted again. That float is hidden.
 * - A device that flushes with no mode for it may test x == 0 on the bits, where a subnormal is not zero, and may
 *   round a subnormal to 1. It folds a subnormal literal without flushing it, so that is hidden.
 *
 * simplify would undo the hiding, so this comes after it. */
#include "ir/number.h"
#include "passes/flush.h"
#include "passes/pass.h"

#include <float.h>
#include <math.h>

static double value_of(const vir_value *literal) { return vir_float_value(vir_lane_type(literal->type), literal->imm); }

static bool is_zero(const vir_value *x) { return vir_is_const(x) && value_of(x) == 0; }
static bool is_infinite(const vir_value *x) { return vir_is_const(x) && isinf(value_of(x)); }

static bool is_subnormal(const vir_value *x) {
  return vir_is_const(x) && vir_lane_type(x->type) == &vir_f32 && fpclassify((float)value_of(x)) == FP_SUBNORMAL;
}

/* A driver folds each lane of a vector by itself. */
static bool in_a_lane(bool (*is_wanted)(const vir_value *), const vir_value *x) {
  for (uint32_t i = 0; x->op == VIR_OP_VECTOR && i < x->args.count; i++)
    if (is_wanted(vir_arg(x, i)))
      return true;
  return is_wanted(x);
}

/* The driver may fold more than simplify has. */
static bool may_be_zero(const vir_value *x) { return !vir_is_const(x) || is_zero(x); }

static bool takes_floats(const vir_value *inst) {
  return vir_op_is(inst->op, VIR_LANEWISE) && vir_is_float(vir_arg(inst, 0)->type);
}

/* Sets of operands. */
enum { FIRST = 1, SECOND = 2 };

static unsigned operands_to_hide(const vir_value *inst, const vir_target *target) {
  if (inst->op != VIR_OP_MUL && inst->op != VIR_OP_DIV && inst->op != VIR_OP_SUB && inst->op != VIR_OP_FMA)
    return 0;
  const vir_value *x = vir_arg(inst, 0);
  const vir_value *y = vir_arg(inst, 1);
  bool is_at_fault = inst->op == VIR_OP_DIV && vir_target_has(target, VIR_CAP_ZERO_DIV_BUG);
  unsigned for_bug = is_at_fault ? may_be_zero(x) * FIRST | may_be_zero(y) * SECOND : 0;
  if (vir_target_has(target, VIR_CAP_IEEE))
    return for_bug;
  bool cancels = x == y && (inst->op == VIR_OP_SUB || inst->op == VIR_OP_DIV);
  bool vanishes = inst->op == VIR_OP_DIV && in_a_lane(is_infinite, y);
  return for_bug | (in_a_lane(is_zero, x) || cancels) * FIRST | (in_a_lane(is_zero, y) || vanishes) * SECOND;
}

static unsigned subnormal_operands(const vir_value *inst) {
  unsigned found = 0;
  for (uint32_t i = 0; i < inst->args.count; i++)
    found |= (unsigned)in_a_lane(is_subnormal, vir_arg(inst, i)) << i;
  return found;
}

/* The grid's size reaches the driver only at run time, and is never 0. A choice of 1 or 0 would read as a mask. */
static vir_value *hidden(vir_builder *b, vir_value *x) {
  vir_value *never = vir_build_imm(b, VIR_OP_EQ, vir_build_axis(b, VIR_OP_GRID_SIZE, 0), 0);
  return vir_select(b, vir_splat(b, never, x->type->lanes), vir_const_float(b, x->type, 3), x);
}

static vir_values hidden_operands(vir_builder *b, const vir_value *inst, unsigned which) {
  vir_values args = vir_new_values(b, inst->args.count);
  for (uint32_t i = 0; i < args.count; i++)
    args.items[i] = which >> i & 1 ? hidden(b, vir_arg(inst, i)) : vir_arg(inst, i);
  return args;
}

/* The f32 that `inst` tests for zero, or NULL. */
static vir_value *tested_for_zero(const vir_value *inst) {
  vir_value *x = vir_arg(inst, 0);
  if (vir_lane_type(x->type) != &vir_f32)
    return NULL;
  if (inst->op != VIR_OP_EQ && inst->op != VIR_OP_NE)
    return inst->op == VIR_OP_CONVERT && vir_is_bool(inst->type) ? x : NULL;
  if (is_zero(x))
    return vir_arg(inst, 1);
  return is_zero(vir_arg(inst, 1)) ? x : NULL;
}

static bool rounds_away_from_zero(const vir_value *inst) {
  return (inst->op == VIR_OP_FLOOR || inst->op == VIR_OP_CEIL) && vir_lane_type(inst->type) == &vir_f32;
}

/* Returns NULL for an op that the device flushes by itself. */
static vir_value *flush_explicitly(vir_builder *b, const vir_value *inst) {
  if (rounds_away_from_zero(inst)) {
    vir_value copy = *inst;
    copy.args = VIR_VALUES(vir_bitcast(b, vir_flush_bits(b, vir_bitcast(b, vir_arg(inst, 0), &vir_u32)), &vir_f32));
    return vir_append(b, &copy);
  }
  vir_value *x = tested_for_zero(inst);
  if (!x)
    return NULL;
  vir_value *is_tiny = vir_lt(b, vir_abs(b, x), vir_const_float(b, x->type, FLT_MIN));
  return inst->op == VIR_OP_EQ ? is_tiny : vir_not(b, is_tiny);
}

static vir_value *lower(vir_builder *b, const vir_value *inst) {
  if (!takes_floats(inst))
    return NULL;
  bool lacks_mode = b->func->float_mode & VIR_FLOAT_FLUSH && !vir_target_has(b->data, VIR_CAP_FLUSH32);
  unsigned to_hide = operands_to_hide(inst, b->data) | (lacks_mode ? subnormal_operands(inst) : 0);
  vir_value copy = *inst;
  if (to_hide)
    copy.args = hidden_operands(b, inst, to_hide);
  vir_value *flushed = lacks_mode ? flush_explicitly(b, &copy) : NULL;
  if (flushed)
    return flushed;
  return to_hide ? vir_append(b, &copy) : NULL; /* vir_emit would offer it to this hook again. */
}

/* Whether a target without quirks might need `inst` changed. */
static bool is_at_risk(const vir_value *inst) {
  return takes_floats(inst) && (tested_for_zero(inst) || rounds_away_from_zero(inst) || subnormal_operands(inst) ||
                                operands_to_hide(inst, &(vir_target){0}));
}

static bool converts_floats(const vir_value *inst) {
  return inst->op == VIR_OP_CONVERT && takes_floats(inst) && vir_is_float(inst->type);
}

/* A float holds every integer of half its bits. The driver sees through vectors and branches, so any use counts. */
static vir_value *pin_rounding(vir_builder *b, const vir_value *inst) {
  if (inst->op != VIR_OP_CONVERT || takes_floats(inst) || !vir_is_float(inst->type))
    return NULL;
  bool is_exact = 2 * vir_lane_type(vir_arg(inst, 0)->type)->bits <= vir_lane_type(inst->type)->bits;
  return is_exact ? NULL : hidden(b, vir_append(b, inst));
}

static void run(vir_func *func, const vir_target *target) {
  bool hides_divisions = vir_target_has(target, VIR_CAP_ZERO_DIV_BUG);
  if (target->architecture == VIR_SPIRV && (hides_divisions || vir_holds(func->body->region, is_at_risk)))
    vir_lower(func, lower, (void *)target);
  if (vir_target_has(target, VIR_CAP_CONVERT_BUG) && vir_holds(func->body->region, converts_floats))
    vir_lower(func, pin_rounding, NULL);
}

const vir_pass vir_pass_pin_floats = {
    .name = "pin-floats",
    .summary = "Keeps a driver from folding x * 0, x - x, 0 / x and x == 0 into what they are not",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
