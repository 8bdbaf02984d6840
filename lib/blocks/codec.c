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
  return factor->is_power ? exp2f(level) : level;
}

static uint32_t item_at(const vir_block_format *format, vir_items *items, const vir_field *field, uint32_t index) {
  return vir_items_of(items, format, field)[index / vir_group_of(format, field)];
}

float vir_product_at(const vir_block_format *format, vir_items *items, const vir_product *product, uint32_t index) {
  float result = 1;
  for (const vir_factor *factor = product->factors; factor < product->factors + product->count; factor++)
    result *= vir_level_of(factor, item_at(format, items, factor->field, index));
  return result;
}

float vir_zero_at(const vir_block_format *format, vir_items *items, uint32_t index) {
  const vir_field *zero = format->code.zero_field;
  return zero ? number_of(zero, item_at(format, items, zero, index)) : 0;
}

float vir_value_at(const vir_block_format *format, vir_items *items, uint32_t index, float level) {
  float value = vir_product_at(format, items, &format->scale, index) * (level - vir_zero_at(format, items, index));
  if (!format->offset.count)
    return value;
  float offset = vir_product_at(format, items, &format->offset, index);
  return format->subtracts_offset ? value - offset : value + offset;
}

void vir_dequantize_blocks(vir_context *context, const vir_blocks *matrix, float *values) {
  const vir_block_format *format = matrix->format;
  vir_items *items = VIR_NEW(&context->scratch, vir_items, 1);
  for (uint32_t row = 0; row < matrix->rows; row++) {
    for (uint32_t column = 0; column < matrix->columns; column++) {
      if (column % format->values == 0)
        vir_read_block(matrix, row, column / format->values, items);
      *values++ = vir_decoded_at(format, items, column % format->values);
    }
  }
}
