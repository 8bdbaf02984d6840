#include "passes/lower-quant/scales.h"

static vir_value *dequantize(vir_builder *b, vir_value *code, vir_value *scale, vir_value *zero_point) {
  vir_value *number = vir_convert(b, code, &vir_f32);
  return vir_mul(b, vir_is_const_of(zero_point, 0) ? number : vir_sub(b, number, zero_point), scale);
}

/* The whole part of the zero point is added after the rounding, so that it has no say in where a tie goes. */
static vir_value *whole_steps(vir_builder *b, vir_value *steps, vir_value *zero_point) {
  if (vir_is_const_of(zero_point, 0))
    return vir_round_even(b, steps);
  vir_value *whole = vir_floor(b, zero_point);
  return vir_add(b, vir_round_even(b, vir_add(b, steps, vir_sub(b, zero_point, whole))), whole);
}

static vir_value *quantize(vir_builder *b, const vir_type *type, vir_value *x, vir_value *scale,
                           vir_value *zero_point) {
  vir_value *zero = vir_const(b, &vir_f32, 0);
  vir_value *quotient = vir_div(b, x, scale);
  vir_value *steps = vir_select(b, vir_eq(b, scale, zero), zero, quotient);
  if (vir_is_int(type)) {
    steps = whole_steps(b, steps, zero_point);
  } else {
    vir_value *moved = vir_add(b, steps, zero_point);
    steps = vir_select(b, vir_ne(b, zero_point, zero), moved, steps);
  }
  return vir_build_typed(b, VIR_OP_CONVERT_SAT, type, VIR_VALUES(steps));
}

static vir_value *lower(vir_builder *b, const vir_value *inst) {
  if (inst->op == VIR_OP_DECODE)
    return vir_expand_decode(b, inst);
  if (inst->op == VIR_OP_QUANTIZE)
    return quantize(b, inst->type, vir_arg(inst, 0), vir_arg(inst, 1), vir_arg(inst, 2));
  return inst->op == VIR_OP_DEQUANTIZE ? dequantize(b, vir_arg(inst, 0), vir_arg(inst, 1), vir_arg(inst, 2)) : NULL;
}

static bool applies_scale(const vir_value *inst) {
  return vir_ops[inst->op].rule == VIR_RULE_SCALING || inst->op == VIR_OP_DECODE;
}

void vir_lower_scaling(vir_func *func) {
  if (vir_holds(func->body->region, applies_scale))
    vir_lower(func, lower, NULL);
}
