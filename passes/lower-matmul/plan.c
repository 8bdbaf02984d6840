/* Picks the way to multiply from the range of the codes. */
#include "passes/lower-matmul/product.h"

#include <math.h>

/* A matrix has no cheap way to add the level of the byte 0, so that becomes 0 if it can. */
static uint32_t choose_bias(const vir_byte_levels *levels, vir_dot_way way) {
  float zero = roundf(-levels->base / levels->step);
  bool is_level = zero * levels->step == -levels->base && zero >= 0 && zero <= -INT8_MIN;
  if (way == VIR_DOT_MATRICES && is_level && (float)levels->most - zero <= INT8_MAX)
    return (uint32_t)zero;
  return (way == VIR_DOT_SIGNED || way == VIR_DOT_MATRICES) && levels->most > INT8_MAX ? -INT8_MIN : 0;
}

vir_product_plan vir_plan_product(vir_context *context, const vir_value *matmul, const vir_target *target,
                                  vir_dot_way way) {
  const vir_block_format *format = vir_matmul_format(matmul);
  const vir_packing *packing = vir_plan_packing(context, format, vir_packing_run(target));
  const vir_byte_levels *levels = &packing->levels;
  vir_product_plan plan = {matmul,
                           target,
                           packing,
                           VIR_DOT_FLOATS,
                           .digits = 1,
                           .groups = packing->span / packing->group,
                           .unpacked = packing->group,
                           .record = packing->group};
  if (way == VIR_DOT_FLOATS || !vir_has_int8_activations(matmul) || !levels->exist)
    return plan;
  plan.way = way;
  bool saturates = way == VIR_DOT_PAIRS && 2 * levels->most * INT8_MAX > INT16_MAX;
  plan.digits = saturates ? 2 : 1;
  plan.per_sum = INT16_MAX / (2 * VIR_MAX(levels->most, 1) * (saturates ? VIR_GREATEST_DIGIT : INT8_MAX));
  plan.bias = choose_bias(levels, way);
  plan.base = levels->base + (float)plan.bias * levels->step;
  plan.has_offsets = format->offset.count || format->code.zero_field || (way == VIR_DOT_MATRICES && plan.base != 0);
  plan.words = packing->group / (way == VIR_DOT_HALVES ? 2 : 4);
  plan.unpacked = plan.words + 1 + plan.has_offsets;
  plan.record = plan.digits * plan.words + 2;
  return plan;
}
