/* How a group of activations is rounded to int8, on any device. */
#include "passes/lower-matmul/product.h"

#include <float.h>

static vir_value *number(vir_builder *b, double value) { return vir_const_float(b, &vir_f32, value); }

vir_value *vir_build_peak(vir_builder *b, vir_values values) {
  vir_value *most = vir_const_u32(b, 0);
  for (uint32_t i = 0; i < values.count; i++)
    most = vir_max(b, most, vir_bitcast(b, vir_abs(b, values.items[i]), &vir_u32));
  return most;
}

vir_rounding vir_build_rounding(vir_builder *b, vir_value *peak) {
  vir_value *step = vir_div(b, vir_bitcast(b, peak, &vir_f32), number(b, INT8_MAX));
  vir_value *inverse = vir_div(b, number(b, 1), step);
  inverse = vir_select(b, vir_ge(b, step, number(b, FLT_MIN)), inverse, number(b, 0));
  return (vir_rounding){vir_add(b, step, vir_sub(b, step, step)), inverse};
}

vir_value *vir_build_record_sum(vir_builder *b, const vir_product_plan *plan, vir_value *steps, vir_value *step) {
  vir_value *sum = vir_mul(b, vir_convert(b, steps, &vir_f32), step);
  return plan->has_offsets ? sum : vir_mul(b, sum, number(b, plan->base / plan->packing->levels.step));
}
