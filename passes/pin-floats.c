/* pin-floats: keeps a driver from folding float ops into what they are not.
 *
 * - Without `ieee` it may take x * 0, x / inf and x - x for 0, and x / x for 1, which is wrong for an infinity or a
 *   NaN. With `zerodivbug` it does so for 0 / x and x / 0 too, although it promised not to. Such operands are hidden.
 * - With `convertbug` it makes one conversion of two, and so skips a rounding. The float between them is hidden.
 *
 * simplify would undo the hiding, so this comes after it. */
#include "ir/number.h"
#include "passes/idioms.h"
#include "passes/pass.h"

#include <math.h>

static double value_of(const vir_value *literal) { return vir_float_value(vir_lane_type(literal->type), literal->imm); }

static bool is_zero(const vir_value *x) { return vir_is_const(x) && value_of(x) == 0; }
static bool is_infinite(const vir_value *x) { return vir_is_const(x) && isinf(value_of(x)); }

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

/* A choice of 1 or 0 would read as a mask. */
static vir_value *hidden(vir_builder *b, vir_value *x) {
  return vir_select(b, vir_splat(b, vir_never(b), x->type->lanes), vir_const_float(b, x->type, 3), x);
}

static vir_values hidden_operands(vir_builder *b, const vir_value *inst, unsigned which) {
  vir_values args = vir_new_values(b, inst->args.count);
  for (uint32_t i = 0; i < args.count; i++)
    args.items[i] = which >> i & 1 ? hidden(b, vir_arg(inst, i)) : vir_arg(inst, i);
  return args;
}

static vir_value *pin_operands(vir_builder *b, const vir_value *inst) {
  unsigned to_hide = takes_floats(inst) ? operands_to_hide(inst, b->data) : 0;
  if (!to_hide)
    return NULL;
  vir_value copy = *inst;
  copy.args = hidden_operands(b, inst, to_hide);
  return vir_append(b, &copy); /* vir_emit would offer it to this hook again. */
}

/* Whether a target without quirks might need `inst` changed. */
static bool is_at_risk(const vir_value *inst) { return takes_floats(inst) && operands_to_hide(inst, &(vir_target){0}); }

static bool converts_floats(const vir_value *inst) {
  return inst->op == VIR_OP_CONVERT && takes_floats(inst) && vir_is_float(inst->type);
}

/* A float holds every number of half its bits. The driver sees through vectors and branches, so any use counts. */
static vir_value *pin_rounding(vir_builder *b, const vir_value *inst) {
  if (inst->op != VIR_OP_CONVERT || !vir_is_float(inst->type))
    return NULL;
  bool is_exact = 2 * vir_lane_type(vir_arg(inst, 0)->type)->bits <= vir_lane_type(inst->type)->bits;
  return is_exact ? NULL : hidden(b, vir_append(b, inst));
}

static void run(vir_func *func, const vir_target *target) {
  bool hides_divisions = vir_target_has(target, VIR_CAP_ZERO_DIV_BUG);
  if (target->architecture == VIR_SPIRV && (hides_divisions || vir_holds(func->body->region, is_at_risk)))
    vir_lower(func, pin_operands, (void *)target);
  if (vir_target_has(target, VIR_CAP_CONVERT_BUG) && vir_holds(func->body->region, converts_floats))
    vir_lower(func, pin_rounding, NULL);
}

const vir_pass vir_pass_pin_floats = {
    .name = "pin-floats",
    .summary = "Keeps a driver from folding x * 0, x - x, 0 / x and two conversions into what they are not",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
