/* A GPU looks up codes in shared memory: their levels as f32, or for a product in integers their bytes. */
#include "passes/levels.h"
#include "passes/lower-matmul/gpu.h"

static uint32_t codes_of(const vir_product_plan *plan) { return 1U << plan->packing->format->code.field->width; }

/* A table of bytes has room for any index of a byte, so that no lookup needs a test. */
uint32_t vir_size_of_levels(const vir_product_plan *plan) {
  if (plan->packing->levels.is_linear)
    return 0;
  return plan->way == VIR_DOT_FLOATS ? codes_of(plan) : VIR_MAX_CODES / 4;
}

static vir_value *float_of(vir_builder *b, const vir_product_plan *plan, vir_value *code) {
  const vir_byte_levels *levels = &plan->packing->levels;
  vir_factor factor = plan->packing->format->code;
  float rounded[VIR_MAX_CODES];
  if (vir_has_int8_activations(plan->matmul) && levels->exist) {
    for (uint32_t i = 0; i < codes_of(plan); i++)
      rounded[i] = levels->step * (float)levels->bytes[i] + levels->base;
    factor = (vir_factor){factor.field, .table = rounded};
  }
  return vir_build_level_of(b, &factor, code);
}

static vir_value *byte_of(vir_builder *b, const vir_product_plan *plan, vir_value *code) {
  vir_value *quad = vir_const_u32(b, 0);
  for (uint32_t first = 0; first < codes_of(plan); first += 4) {
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < 4; i++)
      bytes |= (uint32_t)(uint8_t)(plan->packing->levels.bytes[first + i] - plan->bias) << 8 * i;
    quad = vir_select(b, vir_build_imm(b, VIR_OP_GE, code, first), vir_const_u32(b, bytes), quad);
  }
  return vir_convert(b, vir_shr(b, quad, vir_build_imm(b, VIR_OP_MUL, code, 8)), &vir_i8);
}

vir_value *vir_share_levels(vir_builder *b, const vir_product_plan *plan) {
  if (!vir_size_of_levels(plan))
    return NULL;
  bool has_floats = plan->way == VIR_DOT_FLOATS;
  vir_value *table = has_floats ? vir_workspace(b, &vir_f32, codes_of(plan)) : vir_workspace(b, &vir_i8, VIR_MAX_CODES);
  vir_value *code = vir_begin_jobs(b, codes_of(plan));
  vir_store(b, table, code, (has_floats ? float_of : byte_of)(b, plan, code));
  vir_end(b, VIR_NO_VALUES);
  return table;
}
