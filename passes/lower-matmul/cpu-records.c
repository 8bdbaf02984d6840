/* A CPU's kernel before a matmul: it makes the records of the activations. */
#include "passes/lower-matmul/cpu.h"

/* Those past the last column are zeros. */
static vir_values load_group(vir_builder *b, uint32_t length, vir_value **operands, vir_value *item, vir_value *group) {
  vir_value *column = vir_build_imm(b, VIR_OP_MUL, group, length);
  vir_value *left = vir_sub_sat(b, operands[VIR_MATMUL_COLUMNS], column);
  vir_value *first = vir_add(b, vir_mul(b, item, operands[VIR_MATMUL_COLUMNS]), column);
  vir_values values = vir_new_values(b, length);
  for (uint32_t i = 0; i < length; i++) {
    vir_value *x = vir_load(b, operands[VIR_MATMUL_ACTIVATIONS], vir_build_imm(b, VIR_OP_ADD, first, i));
    values.items[i] = vir_select(b, vir_build_imm(b, VIR_OP_GT, left, i), x, vir_const(b, &vir_f32, 0));
  }
  return values;
}

/* Rounds the values to whole steps, and returns the step. */
static vir_value *round_group(vir_builder *b, vir_values values) {
  vir_rounding rounding = vir_build_rounding(b, vir_build_peak(b, values));
  for (uint32_t i = 0; i < values.count; i++)
    values.items[i] = vir_round_even(b, vir_mul(b, values.items[i], rounding.inverse));
  return rounding.step;
}

/* Puts number `i` of a group, an i32, into its words. As halves, two words take turns at the four of a quad. */
static void put_number(vir_builder *b, const vir_product_plan *plan, vir_value **words, uint32_t i, vir_value *number) {
  uint32_t by_quad = plan->way == VIR_DOT_HALVES ? 2 : 1;
  uint64_t shift = UINT64_C(8) * (i % 4 - i % by_quad);
  vir_value *bits = vir_build_imm(b, VIR_OP_SHL, vir_build_imm(b, VIR_OP_AND, number, (1U << 8 * by_quad) - 1), shift);
  vir_value **word = &words[i / 4 * by_quad + i % by_quad];
  *word = shift ? vir_or(b, *word, bits) : bits;
}

static vir_values whole_record(vir_builder *b, const vir_product_plan *plan, vir_values steps, vir_value *step) {
  vir_values record = vir_new_values(b, plan->record);
  vir_value *sum = vir_const(b, &vir_i32, 0);
  for (uint32_t i = 0; i < steps.count; i++) {
    vir_value *whole = vir_to_i32(b, steps.items[i]);
    sum = vir_add(b, sum, whole);
    if (plan->digits == 2) {
      vir_value *high = vir_build_imm(b, VIR_OP_SHR, vir_build_imm(b, VIR_OP_ADD, whole, VIR_GREATEST_DIGIT), 4);
      put_number(b, plan, record.items + plan->words, i, high);
      whole = vir_sub(b, whole, vir_build_imm(b, VIR_OP_SHL, high, 4));
    }
    put_number(b, plan, record.items, i, whole);
  }
  record.items[record.count - 2] = step;
  record.items[record.count - 1] = vir_build_record_sum(b, plan, sum, step);
  return record;
}

static vir_values make_record(vir_builder *b, const vir_product_plan *plan, vir_values values) {
  if (!vir_has_int8_activations(plan->matmul))
    return values;
  vir_value *step = round_group(b, values);
  if (plan->way != VIR_DOT_FLOATS)
    return whole_record(b, plan, values, step);
  for (uint32_t i = 0; i < values.count; i++)
    values.items[i] = vir_mul(b, values.items[i], step);
  return values;
}

void vir_build_records(vir_builder *b, const vir_product_plan *plan, vir_values operands, vir_value *width,
                       vir_value *records) {
  vir_value *group = vir_build_axis(b, VIR_OP_GLOBAL_ID, 0);
  vir_value *item = vir_build_axis(b, VIR_OP_GLOBAL_ID, 1);
  vir_value *spans = vir_build_divide_up(b, operands.items[VIR_MATMUL_COLUMNS], plan->packing->span);
  vir_value *groups = vir_build_imm(b, VIR_OP_MUL, spans, plan->groups);
  vir_begin_if(b, vir_lt(b, group, groups));
  vir_values record = make_record(b, plan, load_group(b, plan->packing->group, operands.items, item, group));
  vir_value *place = vir_add(b, vir_mul(b, vir_div(b, item, width), groups), group);
  place = vir_mul(b, place, width);
  place = vir_build_imm(b, VIR_OP_MUL, vir_add(b, place, vir_rem(b, item, width)), plan->record);
  for (uint32_t i = 0; i < record.count; i++) {
    vir_value *word = vir_bitcast(b, record.items[i], &vir_u32);
    vir_store(b, records, vir_build_imm(b, VIR_OP_ADD, place, i), word);
  }
  vir_end(b, VIR_NO_VALUES);
}
