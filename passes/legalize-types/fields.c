/* Buffers of numbers under 8 bits. They are a stream of bits, the lowest first, so a field may span two bytes. */
#include "passes/legalize-types/narrow.h"

#include "passes/update.h"

static bool may_span(vir_fields fields) { return 8 % fields.width != 0; }
static uint32_t field_mask(vir_fields fields) { return (1U << fields.width) - 1; }

/* x * numerator / denominator, with no product that is greater than it needs to be. */
static vir_value *scaled(vir_builder *b, vir_value *x, uint32_t numerator, uint32_t denominator) {
  if (denominator % numerator == 0)
    return vir_build_imm(b, VIR_OP_DIV, x, denominator / numerator);
  if (numerator % denominator == 0)
    return vir_build_imm(b, VIR_OP_MUL, x, numerator / denominator);
  vir_value *whole = vir_build_imm(b, VIR_OP_MUL, vir_build_imm(b, VIR_OP_DIV, x, denominator), numerator);
  vir_value *rest = vir_build_imm(b, VIR_OP_MUL, vir_build_imm(b, VIR_OP_REM, x, denominator), numerator);
  return vir_add(b, whole, vir_build_imm(b, VIR_OP_DIV, rest, denominator));
}

vir_value *vir_count_fields(vir_builder *b, vir_fields fields) {
  uint64_t most_bytes = (uint64_t)VIR_MAX_ARRAY_LENGTH / 8 * fields.width;
  return scaled(b, vir_build_imm(b, VIR_OP_MIN, vir_len(b, fields.bytes), most_bytes), 8, fields.width);
}

/* The field's first byte, or one that is out of bounds if the field is not all there. */
static vir_value *first_byte(vir_builder *b, vir_fields fields, vir_value *index) {
  vir_value *limit = may_span(fields) ? vir_count_fields(b, fields) : vir_const_u32(b, VIR_MAX_ARRAY_LENGTH);
  vir_value *byte = scaled(b, index, fields.width, 8);
  return vir_select(b, vir_lt(b, index, limit), byte, vir_const_u32(b, VIR_MAX_BUFFER_SIZE));
}

static vir_value *first_bit(vir_builder *b, vir_fields fields, vir_value *index) {
  return vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_MUL, index, fields.width), 7);
}

vir_value *vir_load_field(vir_builder *b, vir_fields fields, vir_value *index) {
  vir_value *at = first_byte(b, fields, index);
  vir_value *bits = vir_convert(b, vir_load(b, fields.bytes, at), &vir_u32);
  if (may_span(fields)) {
    vir_value *next = vir_convert(b, vir_load(b, fields.bytes, vir_build_imm(b, VIR_OP_ADD, at, 1)), &vir_u32);
    bits = vir_or(b, bits, vir_build_imm(b, VIR_OP_SHL, next, 8));
  }
  return vir_build_imm(b, VIR_OP_AND, vir_shr(b, bits, first_bit(b, fields, index)), field_mask(fields));
}

/* An atomic `and` and an atomic `or` would show other lanes a zero in between. */
static void merge_byte(vir_builder *b, vir_update update, vir_value *bits, vir_value *mask) {
  vir_value *placed = vir_convert(b, bits, &vir_u8);
  vir_value *kept = vir_convert(b, vir_not(b, mask), &vir_u8);
  vir_end_update(b, &update, vir_or(b, vir_and(b, vir_begin_update(b, &update), kept), placed));
}

void vir_store_field(vir_builder *b, vir_fields fields, vir_value *index, vir_value *field, bool races) {
  vir_update update = {fields.bytes, first_byte(b, fields, index), .is_owned = !races};
  vir_value *shift = first_bit(b, fields, index);
  vir_value *bits = vir_shl(b, field, shift);
  vir_value *mask = vir_shl(b, vir_const_u32(b, field_mask(fields)), shift);
  merge_byte(b, update, bits, mask);
  if (!may_span(fields))
    return;
  mask = vir_build_imm(b, VIR_OP_SHR, mask, 8);
  vir_begin_if(b, vir_build_imm(b, VIR_OP_NE, mask, 0));
  update.index = vir_build_imm(b, VIR_OP_ADD, update.index, 1);
  merge_byte(b, update, vir_build_imm(b, VIR_OP_SHR, bits, 8), mask);
  vir_end(b, VIR_NO_VALUES);
}
