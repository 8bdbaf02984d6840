/* Expands `decode`: finds each item's bytes by the declaration's rules, and computes the value from them. */
#include "passes/idioms.h"
#include "passes/levels.h"
#include "passes/lower-quant/scales.h"

typedef struct decoder {
  vir_item_source source;
  const vir_block_format *format;
  vir_value *bytes;
  vir_value *rows, *blocks; /* Of the matrix, and of one row. */
  vir_value *row, *block, *index;
} decoder;

/* `byte` counts from the start of the block's part in the plane. */
static vir_value *load_byte(const decoder *d, const vir_plane *plane, vir_value *byte) {
  vir_builder *b = d->source.b;
  vir_value *in_row = vir_times_plus(b, d->block, plane->size, byte);
  vir_value *place = NULL;
  if (plane->unit) {
    vir_value *turn = vir_mul(b, vir_build_imm(b, VIR_OP_DIV, in_row, plane->unit), d->rows);
    turn = vir_add(b, turn, d->row);
    place = vir_times_plus(b, turn, plane->unit, vir_build_imm(b, VIR_OP_REM, in_row, plane->unit));
  } else {
    place = vir_times_plus(b, vir_mul(b, d->row, d->blocks), plane->size, in_row);
  }
  place = vir_times_plus(b, vir_mul(b, d->rows, d->blocks), plane->first, place);
  return vir_convert(b, vir_load(b, d->bytes, place), &vir_u32);
}

static uint32_t most_bytes_touched(const vir_piece *piece) {
  uint32_t most = 0;
  for (uint32_t i = 0; i < piece->count; i++)
    most = VIR_MAX(most, vir_divide_up(piece->places[i] % 8 + (uint32_t)piece->type->bits, 8));
  return most;
}

static vir_value *read_piece(const decoder *d, const vir_piece *piece, vir_value *item) {
  vir_builder *b = d->source.b;
  const vir_plane *plane = &d->format->planes[piece->plane];
  vir_value *place = vir_const_u32(b, piece->first_bit - 8 * plane->first);
  for (uint32_t i = 0; i < piece->rank; i++) {
    place = vir_times_plus(b, vir_build_imm(b, VIR_OP_REM, item, piece->extents[i]), piece->strides[i], place);
    item = vir_build_imm(b, VIR_OP_DIV, item, piece->extents[i]);
  }
  vir_value *first = vir_build_imm(b, VIR_OP_DIV, place, 8);
  vir_value *bits = vir_const_u32(b, 0);
  for (uint32_t i = most_bytes_touched(piece); i-- > 0;) {
    vir_value *byte = load_byte(d, plane, vir_build_imm(b, VIR_OP_ADD, first, i));
    bits = vir_or(b, vir_build_imm(b, VIR_OP_SHL, bits, 8), byte);
  }
  bits = vir_shr(b, bits, vir_build_imm(b, VIR_OP_REM, place, 8));
  return vir_build_imm(b, VIR_OP_SHL, vir_build_imm(b, VIR_OP_AND, bits, vir_lane_mask(piece->type)), piece->shift);
}

static vir_value *read_item(const vir_item_source *source, const vir_field *field) {
  const decoder *d = (const decoder *)source;
  vir_builder *b = source->b;
  vir_value *item = vir_build_imm(b, VIR_OP_DIV, d->index, vir_group_of(d->format, field));
  vir_value *zero = vir_const_u32(b, 0);
  vir_value *bits = zero;
  for (const vir_piece *piece = field->pieces; piece < field->pieces + field->piece_count; piece++) {
    vir_value *own = vir_build_imm(b, VIR_OP_SUB, item, piece->first_item);
    vir_value *has_item = vir_build_imm(b, VIR_OP_LT, own, piece->count);
    bits = vir_or(b, bits, vir_select(b, has_item, read_piece(d, piece, own), zero));
  }
  return bits;
}

static vir_value *build_value(const decoder *d) {
  vir_builder *b = d->source.b;
  const vir_block_format *format = d->format;
  vir_value *level = vir_build_level(&d->source, &format->code);
  if (format->code.zero_field)
    level = vir_sub(b, level, vir_build_level(&d->source, &(vir_factor){.field = format->code.zero_field}));
  vir_value *value = vir_mul(b, vir_build_product(&d->source, &format->scale), level);
  if (!format->offset.count)
    return value;
  return (format->subtracts_offset ? vir_sub : vir_add)(b, value, vir_build_product(&d->source, &format->offset));
}

vir_value *vir_expand_decode(vir_builder *b, const vir_value *inst) {
  vir_value *columns = vir_arg(inst, 1);
  vir_value *column = vir_arg(inst, 3);
  decoder d = {{b, read_item},
               vir_arg(inst, 0)->type->element->format,
               vir_view(b, vir_arg(inst, 0), &vir_u8),
               .row = vir_arg(inst, 2)};
  uint32_t values = d.format->values;
  d.blocks =
      vir_build_imm(b, VIR_OP_ADD, vir_build_imm(b, VIR_OP_DIV, vir_build_imm(b, VIR_OP_SUB, columns, 1), values), 1);
  d.rows = vir_div(b, vir_build_imm(b, VIR_OP_DIV, vir_len(b, d.bytes), d.format->size), d.blocks);
  d.block = vir_build_imm(b, VIR_OP_DIV, column, values);
  d.index = vir_build_imm(b, VIR_OP_REM, column, values);
  vir_value *exists = vir_lt(b, column, columns);
  exists = vir_and(b, exists, vir_lt(b, d.row, d.rows));
  return vir_select(b, exists, build_value(&d), vir_const(b, &vir_f32, 0));
}
