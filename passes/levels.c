#include "passes/levels.h"

static vir_value *whole_number(vir_builder *b, const vir_field *field, vir_value *bits) {
  bits = vir_convert(b, bits, &vir_u32);
  if (!field->is_signed)
    return field->width < 32 ? vir_bitcast(b, bits, &vir_i32) : bits;
  vir_value *at_top = vir_bitcast(b, vir_build_imm(b, VIR_OP_SHL, bits, 32 - field->width), &vir_i32);
  return vir_build_imm(b, VIR_OP_SHR, at_top, 32 - field->width);
}

/* By a tree of selects, as the IR has no constant memory. */
static vir_value *look_up(vir_builder *b, const float *table, uint32_t width, vir_value *index) {
  if (width == 0)
    return vir_const_float(b, &vir_f32, table[0]);
  vir_value *lower = look_up(b, table, width - 1, index);
  vir_value *upper = look_up(b, table + (1U << (width - 1)), width - 1, index);
  return vir_select(b, vir_build_imm(b, VIR_OP_NE, vir_build_imm(b, VIR_OP_AND, index, 1U << (width - 1)), 0), upper,
                    lower);
}

/* Of a narrow i32 minus `zero`. It is two normal factors, whose product underflows and overflows as the power does. */
static vir_value *power_of_two(vir_builder *b, vir_value *number, float zero) {
  enum { BIAS = 127, FRACTION_BITS = 23 };
  vir_value *twice_biased = vir_build_imm(b, VIR_OP_ADD, number, (uint64_t)(2 * BIAS - (int)zero));
  twice_biased = vir_build_imm(b, VIR_OP_MIN, vir_build_imm(b, VIR_OP_MAX, twice_biased, 2), UINT64_C(4) * BIAS);
  vir_value *half = vir_build_imm(b, VIR_OP_SHR, twice_biased, 1);
  vir_value *first = vir_bitcast(b, vir_build_imm(b, VIR_OP_SHL, half, FRACTION_BITS), &vir_f32);
  vir_value *second = vir_build_imm(b, VIR_OP_SHL, vir_sub(b, twice_biased, half), FRACTION_BITS);
  return vir_mul(b, first, vir_bitcast(b, second, &vir_f32));
}

vir_value *vir_build_level_of(vir_builder *b, const vir_factor *factor, vir_value *bits) {
  const vir_field *field = factor->field;
  vir_value *level = NULL;
  if (factor->table)
    level = look_up(b, factor->table, field->width, vir_convert(b, bits, &vir_u32));
  else if (field->small_float)
    level = vir_bitcast(b, vir_convert(b, bits, vir_int_type(field->width, false)), field->small_float);
  else
    level = whole_number(b, field, bits);
  level = factor->is_power ? power_of_two(b, level, factor->zero) : vir_convert(b, level, &vir_f32);
  if (!factor->is_power && factor->zero != 0)
    level = vir_sub(b, level, vir_const_float(b, &vir_f32, factor->zero));
  return factor->multiplier == 0 ? level : vir_mul(b, level, vir_const_float(b, &vir_f32, factor->multiplier));
}

vir_value *vir_build_level(const vir_item_source *source, const vir_factor *factor) {
  return vir_build_level_of(source->b, factor, source->bits_of(source, factor->field));
}

vir_value *vir_build_product(const vir_item_source *source, const vir_product *product) {
  if (product->count == 0)
    return vir_const_float(source->b, &vir_f32, 1);
  vir_value *first = vir_build_level(source, &product->factors[0]);
  return product->count == 1 ? first : vir_mul(source->b, first, vir_build_level(source, &product->factors[1]));
}
