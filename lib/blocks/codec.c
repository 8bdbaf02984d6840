#include "blocks/codec.h"

#include "ir/number.h"

#include <math.h>
#include <string.h>

/* Copies between a block's bytes in one piece, and where the planes have them. */
static void move_block(const vir_blocks *matrix, uint32_t row, uint32_t block, unsigned char *bytes, bool writes) {
  const vir_block_format *format = matrix->format;
  size_t blocks = vir_blocks_in(format, matrix->columns);
  for (const vir_plane *plane = format->planes; plane < format->planes + format->plane_count; plane++) {
    unsigned char *start = matrix->bytes + plane->first * blocks * matrix->rows;
    size_t unit = plane->unit ? plane->unit : plane->size;
    for (size_t done = 0; done < plane->size; done += unit) {
      size_t in_row = (size_t)block * plane->size + done;
      unsigned char *at = start + (plane->unit ? in_row * matrix->rows + row * unit : row * blocks * unit + in_row);
      unsigned char *own = bytes + plane->first + done;
      memcpy(writes ? at : own, writes ? own : at, unit);
    }
  }
}

void vir_copy_row(const vir_blocks *to, uint32_t to_row, const vir_blocks *from, uint32_t from_row) {
  unsigned char bytes[VIR_MAX_BLOCK_SIZE];
  for (uint32_t block = 0; block < vir_blocks_in(to->format, to->columns); block++) {
    move_block(from, from_row, block, bytes, false);
    move_block(to, to_row, block, bytes, true);
  }
}

void vir_read_block(const vir_blocks *matrix, uint32_t row, uint32_t block, vir_items *items) {
  const vir_block_format *format = matrix->format;
  unsigned char bytes[VIR_MAX_BLOCK_SIZE];
  move_block(matrix, row, block, bytes, false);
  for (const vir_field *field = format->fields; field < format->fields + format->field_count; field++) {
    uint32_t *bits = memset(vir_items_of(items, format, field), 0, field->count * sizeof *bits);
    for (const vir_piece *piece = field->pieces; piece < field->pieces + field->piece_count; piece++)
      for (uint32_t i = 0; i < piece->count; i++)
        bits[piece->first_item + i] |= vir_read_bits(bytes, piece->places[i], (uint32_t)piece->type->bits)
                                       << piece->shift;
  }
}

void vir_write_block(const vir_blocks *matrix, uint32_t row, uint32_t block, vir_items *items) {
  const vir_block_format *format = matrix->format;
  unsigned char bytes[VIR_MAX_BLOCK_SIZE];
  memset(bytes, 0, format->size);
  for (const vir_field *field = format->fields; field < format->fields + format->field_count; field++) {
    const uint32_t *bits = vir_items_of(items, format, field);
    for (const vir_piece *piece = field->pieces; piece < field->pieces + field->piece_count; piece++)
      for (uint32_t i = 0; i < piece->count; i++)
        vir_write_bits(bytes, piece->places[i], (uint32_t)piece->type->bits,
                       bits[piece->first_item + i] >> piece->shift);
  }
  move_block(matrix, row, block, bytes, true);
}

static float number_of(const vir_field *field, uint32_t bits) {
  if (field->small_float)
    return (float)vir_float_value(field->small_float, bits);
  int64_t sign = field->is_signed ? INT64_C(1) << (field->width - 1) : 0;
  return (float)((bits ^ sign) - sign);
}

float vir_level_of(const vir_factor *factor, uint32_t bits) {
  float level = (factor->table ? factor->table[bits] : number_of(factor->field, bits)) - factor->zero;
  return (factor->is_power ? exp2f(level) : level) * vir_multiplier_of(factor);
}

void vir_list_levels(const vir_block_format *format, float levels[VIR_MAX_CODES]) {
  for (uint32_t code = 0; code < 1U << format->code.field->width; code++)
    levels[code] = vir_level_of(&format->code, code);
}

void vir_spread_product(const vir_block_format *format, vir_items *items, const vir_product *product, float *spread) {
  for (uint32_t i = 0; i < format->values; i++)
    spread[i] = 1;
  for (const vir_factor *factor = product->factors; factor < product->factors + product->count; factor++) {
    uint32_t group = vir_group_of(format, factor->field);
    for (uint32_t item = 0; item < factor->field->count; item++) {
      float level = vir_level_of(factor, vir_items_of(items, format, factor->field)[item]);
      for (uint32_t i = item * group; i < (item + 1) * group; i++)
        spread[i] *= level;
    }
  }
}

void vir_spread_terms(const vir_block_format *format, vir_items *items, vir_terms *terms) {
  memset(terms->zeros, 0, format->values * sizeof(float));
  vir_spread_product(format, items, &format->scale, terms->scales);
  if (format->code.zero_field)
    vir_spread_product(format, items, &(vir_product){{{.field = format->code.zero_field}}, 1}, terms->zeros);
  vir_spread_product(format, items, &format->offset, terms->offsets);
}

void vir_decode_block(const vir_block_format *format, vir_items *items, const float *levels, uint32_t count,
                      float *values) {
  vir_terms terms;
  vir_spread_terms(format, items, &terms);
  const uint32_t *codes = vir_items_of(items, format, format->code.field);
  for (uint32_t i = 0; i < count; i++)
    values[i] = terms.scales[i] * (levels[codes[i]] - terms.zeros[i]);
  for (uint32_t i = 0; format->offset.count && i < count; i++)
    values[i] = format->subtracts_offset ? values[i] - terms.offsets[i] : values[i] + terms.offsets[i];
}

void vir_dequantize_blocks(vir_context *context, const vir_blocks *matrix, float *values) {
  const vir_block_format *format = matrix->format;
  vir_items *items = VIR_NEW(&context->scratch, vir_items, 1);
  float levels[VIR_MAX_CODES];
  vir_list_levels(format, levels);
  for (uint32_t row = 0; row < matrix->rows; row++) {
    for (uint32_t block = 0; block < vir_blocks_in(format, matrix->columns); block++) {
      uint32_t count = vir_values_in_block(format, matrix->columns, block);
      vir_read_block(matrix, row, block, items);
      vir_decode_block(format, items, levels, count, values);
      values += count;
    }
  }
}
