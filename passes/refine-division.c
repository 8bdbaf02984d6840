/* refine-division: takes one Newton step after each f32 division and square root, on a target with `roughdiv`.
 *
 * Such a device is off by a unit or two in many results, and an iteration adds those errors up. The step leaves almost
 * all of them rounded rightly. The math functions have tolerances, so this comes before expand-math. */
#include "ir/float-modes.h"
#include "passes/pass.h"

static bool is_rough(const vir_value *inst) {
  return (inst->op == VIR_OP_DIV || inst->op == VIR_OP_SQRT) && vir_lane_type(inst->type) == &vir_f32;
}

/* `guess` is nearly x / y. At a zero or an infinity the step is 0 or not finite, and the guess stands. */
static vir_value *refine(vir_builder *b, vir_value *guess, vir_value *x, vir_value *y, vir_value *slope) {
  vir_value *step = vir_div(b, vir_fma(b, vir_neg(b, guess), y, x), slope);
  vir_value *size = vir_abs(b, step);
  vir_value *is_small = vir_lt(b, size, vir_abs(b, guess));
  vir_value *helps = vir_and(b, is_small, vir_lt(b, vir_const(b, x->type, 0), size));
  return vir_select(b, helps, vir_add(b, guess, step), guess);
}

static vir_value *square_root(vir_builder *b, vir_value *x) {
  vir_value *root = vir_sqrt(b, x);
  return refine(b, root, x, root, vir_add(b, root, root));
}

/* The device multiplies by the reciprocal, which must not be subnormal. */
static vir_value *quotient(vir_builder *b, vir_value *x, vir_value *y) {
  vir_value *is_huge = vir_lt(b, vir_const_float(b, y->type, 0x1p126), vir_abs(b, y));
  vir_value *scale = vir_select(b, is_huge, vir_const_float(b, y->type, 0.25), vir_const_float(b, y->type, 1));
  x = vir_mul(b, x, scale);
  y = vir_mul(b, y, scale);
  return refine(b, vir_div(b, x, y), x, y, y);
}

static bool rewrite(vir_rewriter *r, const vir_value *inst) {
  const bool *divides_exactly = r->data;
  if (!is_rough(inst) || (inst->op == VIR_OP_DIV && *divides_exactly))
    return false;
  vir_value *x = vir_mapped(r, vir_arg(inst, 0));
  bool divides = inst->op == VIR_OP_DIV;
  vir_map_to(r, inst, divides ? quotient(r->b, x, vir_mapped(r, vir_arg(inst, 1))) : square_root(r->b, x));
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  bool is_strict = !(func->float_mode & VIR_FLOAT_REASSOC);
  if (!vir_target_has(target, VIR_CAP_ROUGH_DIV) || !is_strict || !vir_holds(func->body->region, is_rough))
    return;
  bool divides_exactly = vir_target_has(target, VIR_CAP_FRAGILE_FLUSH) && vir_asks_for_rounding(func, target);
  vir_rewrite(func, rewrite, &divides_exactly);
}

const vir_pass vir_pass_refine_division = {
    .name = "refine-division",
    .summary = "Takes a Newton step after each f32 division and square root, where the device's own are rough",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
