/* The kernel before a matmul: it checks the operands, and makes the records of the activations. */
#include "passes/lower-matmul/product.h"

#include <float.h>

static vir_value *number(vir_builder *b, double value) { return vir_const_float(b, &vir_f32, value); }

static void trap_if(vir_builder *b, vir_value *condition, vir_value *address, const char *text) {
  vir_begin_if(b, condition);
  vir_trap(b, address, text);
  vir_end(b, VIR_NO_VALUES);
}

/* Whether x y > most, without overflow. */
static vir_value *product_exceeds(vir_builder *b, vir_value *x, vir_value *y, vir_value *most) {
  return vir_gt(b, x, vir_div(b, most, y));
}

static void check_operands(vir_builder *b, const vir_packing *packing, vir_value **operands) {
  vir_value *words = vir_view(b, operands[VIR_MATMUL_WEIGHTS], &vir_u32);
  vir_value *rows = operands[VIR_MATMUL_ROWS];
  vir_value *columns = operands[VIR_MATMUL_COLUMNS];
  uint32_t header[VIR_HEADER_WORDS];
  vir_fill_header(packing, 0, 0, header);
  for (uint32_t i = 0; i < VIR_COUNT(vir_header_faults); i++) {
    vir_value *extent = i == VIR_HEADER_ROWS ? rows : columns;
    vir_value *found = vir_load(b, words, vir_const_u32(b, i));
    trap_if(b, vir_ne(b, found, i < VIR_HEADER_ROWS ? vir_const_u32(b, header[i]) : extent), found,
            vir_header_faults[i]);
  }
  vir_value *spans = vir_build_imm(b, VIR_OP_SUB_SAT, vir_len(b, words), packing->header_size / 4);
  spans = vir_build_imm(b, VIR_OP_DIV, spans, VIR_TILE_ROWS * packing->span_size / 4);
  vir_value *tiles = vir_build_divide_up(b, rows, VIR_TILE_ROWS);
  vir_value *is_short = product_exceeds(b, tiles, vir_build_divide_up(b, columns, packing->span), spans);
  trap_if(b, is_short, vir_len(b, words), VIR_SHORT_WEIGHTS);
  vir_value *count = vir_len(b, operands[VIR_MATMUL_ACTIVATIONS]);
  trap_if(b, product_exceeds(b, operands[VIR_MATMUL_BATCH], columns, count), count, VIR_SHORT_ACTIVATIONS);
}

/* Those past the last column are zeros. */
static vir_values load_group(vir_builder *b, uint32_t length, vir_value **operands, vir_value *item, vir_value *group) {
  vir_value *column = vir_build_imm(b, VIR_OP_MUL, group, length);
  vir_value *left = vir_sub_sat(b, operands[VIR_MATMUL_COLUMNS], column);
  vir_value *first = vir_add(b, vir_mul(b, item, operands[VIR_MATMUL_COLUMNS]), column);
  vir_values values = vir_new_values(b, length);
  for (uint32_t i = 0; i < length; i++) {
    vir_value *x = vir_load(b, operands[VIR_MATMUL_ACTIVATIONS], vir_build_imm(b, VIR_OP_ADD, first, i));
    values.items[i] = vir_select(b, vir_build_imm(b, VIR_OP_GT, left, i), x, number(b, 0));
  }
  return values;
}

/* Rounds the values to whole steps, and returns the step. That is NaN if any value is not finite. */
static vir_value *round_group(vir_builder *b, vir_values values) {
  vir_value *most = vir_const_u32(b, 0); /* Magnitudes order as their bits do, with NaN on top. */
  for (uint32_t i = 0; i < values.count; i++)
    most = vir_max(b, most, vir_bitcast(b, vir_abs(b, values.items[i]), &vir_u32));
  vir_value *step = vir_div(b, vir_bitcast(b, most, &vir_f32), number(b, INT8_MAX));
  vir_value *inverse = vir_div(b, number(b, 1), step);
  inverse = vir_select(b, vir_ge(b, step, number(b, FLT_MIN)), inverse, number(b, 0));
  for (uint32_t i = 0; i < values.count; i++)
    values.items[i] = vir_round_even(b, vir_mul(b, values.items[i], inverse));
  return vir_add(b, step, vir_sub(b, step, step));
}

static vir_values byte_record(vir_builder *b, const vir_product_plan *plan, vir_values steps, vir_value *step) {
  vir_values record = vir_new_values(b, plan->record);
  vir_value *sum = vir_const(b, &vir_i32, 0);
  for (uint32_t i = 0; i < steps.count; i++) {
    vir_value *whole = vir_to_i32(b, steps.items[i]);
    sum = vir_add(b, sum, whole);
    vir_value *byte = vir_build_imm(b, VIR_OP_SHL, vir_build_imm(b, VIR_OP_AND, whole, UINT8_MAX), i % 4 * UINT64_C(8));
    record.items[i / 4] = i % 4 ? vir_or(b, record.items[i / 4], byte) : byte;
  }
  sum = vir_mul(b, vir_convert(b, sum, &vir_f32), step);
  record.items[record.count - 2] = step;
  record.items[record.count - 1] =
      plan->has_offsets ? sum : vir_mul(b, sum, number(b, plan->base / plan->packing->levels.step));
  return record;
}

static vir_values make_record(vir_builder *b, const vir_product_plan *plan, vir_values values) {
  if (!vir_has_int8_activations(plan->matmul))
    return values;
  vir_value *step = round_group(b, values);
  if (plan->way != VIR_DOT_FLOATS)
    return byte_record(b, plan, values, step);
  for (uint32_t i = 0; i < values.count; i++)
    values.items[i] = vir_mul(b, values.items[i], step);
  return values;
}

void vir_build_records(vir_builder *b, const vir_product_plan *plan, vir_values operands, vir_value *width,
                       vir_value *records) {
  vir_value *group = vir_build_axis(b, VIR_OP_GLOBAL_ID, 0);
  vir_value *item = vir_build_axis(b, VIR_OP_GLOBAL_ID, 1);
  vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, vir_or(b, group, item), 0));
  check_operands(b, plan->packing, operands.items);
  vir_end(b, VIR_NO_VALUES);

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
