#include "passes/form-dot/group.h"

#include "analysis/interval.h"
#include "ir/dot.h"

int vir_place_product(vir_field_product product, bool is_dense, vir_rows *rows) {
  vir_word_field x = product.x;
  vir_word_field y = product.y;
  uint32_t x_stride = is_dense && x.width <= 4 && y.width == 8 ? x.width : 8;
  uint32_t y_stride = is_dense && y.width <= 4 && x.width == 8 ? y.width : 8;
  if (is_dense && x_stride == y_stride)
    return -1;
  uint32_t place = VIR_MIN(x.offset / x_stride, y.offset / y_stride);
  x.offset -= place * x_stride;
  y.offset -= place * y_stride;
  *rows = (vir_rows){{x, x_stride}, {y, y_stride}};
  return (int)place;
}

/* `bits` at each of the places, which are `stride` bits apart. */
static uint64_t at_places(unsigned places, uint64_t stride, uint64_t bits) {
  uint64_t word = 0;
  for (unsigned k = 0; k < 4; k++)
    word |= places >> k & 1 ? bits << k * stride : 0;
  return word;
}

/* Leaves out an op that would change nothing. */
static vir_value *apply(vir_builder *b, vir_op op, vir_value *x, uint64_t bits) {
  return bits == (op == VIR_OP_AND ? UINT32_MAX : 0) ? x : vir_build_imm(b, op, x, bits);
}

/* The row's codes, each in its byte. The other bytes are zero. */
static vir_value *codes_of(vir_rewriter *r, vir_row row, unsigned places) {
  vir_builder *b = r->b;
  uint64_t code = vir_low_bits(row.first.width);
  vir_value *word = vir_bitcast(b, vir_mapped(r, row.first.word), &vir_u32);
  word = apply(b, VIR_OP_AND, apply(b, VIR_OP_SHR, word, row.first.offset), at_places(places, row.stride, code));
  if (row.stride == 8)
    return word;
  /* The upper two move to the upper half, and then every second one to the byte above. */
  word = vir_or(b, word, apply(b, VIR_OP_SHL, word, 16 - 2 * row.stride));
  word = apply(b, VIR_OP_AND, word, at_places(3, 16, vir_low_bits(2 * row.first.width)));
  word = vir_or(b, word, apply(b, VIR_OP_SHL, word, 8 - row.stride));
  return apply(b, VIR_OP_AND, word, at_places(places, 8, code));
}

/* The row's numbers as bytes, which are signed if the bias is negative. No addition carries out of its byte. */
static vir_value *bytes_of(vir_rewriter *r, vir_row row, unsigned places) {
  uint32_t sign = row.first.bias < 0 ? 0x80 : 0;
  uint32_t addend = sign + (uint32_t)row.first.bias;
  vir_value *word = codes_of(r, row, places);
  if (addend == 0)
    return apply(r->b, VIR_OP_XOR, word, at_places(places, 8, row.first.flip ^ sign));
  word = apply(r->b, VIR_OP_XOR, word, at_places(places, 8, row.first.flip));
  word = apply(r->b, VIR_OP_ADD, word, at_places(places, 8, addend));
  return apply(r->b, VIR_OP_XOR, word, at_places(places, 8, sign));
}

static vir_value *dot(vir_rewriter *r, vir_row x, vir_row y, unsigned places) {
  vir_value *first = bytes_of(r, x, places);
  return vir_packed_dot(r->b, first, x.first.bias < 0, bytes_of(r, y, places), y.first.bias < 0);
}

vir_value *vir_add_group(vir_rewriter *r, vir_value *sum, vir_rows rows, unsigned places) {
  vir_builder *b = r->b;
  bool swaps = rows.y.first.width < rows.x.first.width;
  vir_row narrow = swaps ? rows.y : rows.x;
  vir_row other = swaps ? rows.x : rows.y;
  int32_t bias = narrow.first.bias;
  if (narrow.first.width == 8 || bias >= 0 || other.first.bias >= 0)
    return vir_add(b, sum, dot(r, rows.x, rows.y, places));

  /* Small unsigned codes suit every target's instruction, so the bias gets a dot of its own. That one depends on only
   * one word, which all lanes often share. */
  narrow.first.bias = 0;
  vir_value *codes = bytes_of(r, narrow, places);
  vir_value *bytes = bytes_of(r, other, places);
  vir_value *excess =
      vir_packed_dot(b, vir_const(b, &vir_u32, at_places(places, 8, (uint64_t)-bias)), false, bytes, true);
  return vir_add(b, vir_sub(b, sum, excess), vir_packed_dot(b, codes, false, bytes, true));
}
