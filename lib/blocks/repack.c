/* Moves items between blocks and the strips of repacked weights. */
#include "blocks/packing.h"

#include <string.h>

static size_t start_of_span(const vir_packing *packing, uint32_t columns, uint32_t row, uint32_t block) {
  size_t spans = (size_t)row / VIR_TILE_ROWS * vir_divide_up(columns, packing->span);
  spans += block / (packing->span / packing->format->values);
  return packing->header_size + spans * VIR_TILE_ROWS * packing->span_size;
}

/* Of an item of a span, for the first row of a tile. */
static uint32_t first_bit_of(const vir_packing *packing, const vir_strip *strip, uint32_t item) {
  vir_strip_place place = vir_place_in_strip(packing, strip, item);
  return vir_unit_index(strip, place.unit) * strip->unit_bits + place.bit;
}

static uint32_t bits_to_row(const vir_strip *strip, uint32_t row) {
  return row % VIR_TILE_ROWS * strip->run * strip->unit_bits;
}

static uint32_t first_item_of(const vir_packing *packing, const vir_strip *strip, uint32_t block) {
  return block % (packing->span / packing->format->values) * strip->field->count;
}

static uint32_t flip_of(const vir_packing *packing, const vir_strip *strip) {
  return strip->field == packing->format->code.field ? vir_code_flip(packing) : 0;
}

void vir_read_repacked_block(const vir_packing *packing, const unsigned char *repacked, uint32_t columns, uint32_t row,
                             uint32_t block, vir_items *items) {
  const unsigned char *span = repacked + start_of_span(packing, columns, row, block);
  VIR_EACH_STRIP(strip, packing) {
    uint32_t *bits = vir_items_of(items, packing->format, strip->field);
    for (uint32_t i = 0; i < strip->field->count; i++) {
      uint32_t place = first_bit_of(packing, strip, first_item_of(packing, strip, block) + i) + bits_to_row(strip, row);
      uint32_t width = VIR_MIN(strip->width, strip->field->width - strip->shift);
      bits[i] = (strip->shift ? bits[i] : flip_of(packing, strip)) ^ vir_read_bits(span, place, width) << strip->shift;
    }
  }
}

static void write_header(const vir_packing *packing, const vir_blocks *matrix, unsigned char *repacked) {
  uint32_t header[VIR_HEADER_WORDS];
  vir_fill_header(packing, matrix->rows, matrix->columns, header);
  repacked = mempcpy(repacked, header, sizeof header);
  uint32_t codes = packing->levels.is_linear ? 0 : 1U << packing->format->code.field->width;
  for (uint32_t code = 0; code < codes; code++)
    repacked = mempcpy(repacked, &(float){vir_level_of(&packing->format->code, code)}, sizeof(float));
  memcpy(repacked, packing->levels.bytes, codes);
}

void vir_repack_blocks(vir_context *context, const vir_packing *packing, const vir_blocks *matrix,
                       unsigned char *repacked) {
  const vir_block_format *format = packing->format;
  vir_items *items = VIR_NEW(&context->scratch, vir_items, 1);
  uint32_t (*places)[VIR_MAX_BLOCK_VALUES] = vir_allocate(&context->scratch, packing->strip_count, sizeof *places);
  VIR_EACH_STRIP(strip, packing)
  for (uint32_t item = 0; item < packing->span / vir_group_of(format, strip->field); item++)
    places[strip - packing->strips][item] = first_bit_of(packing, strip, item);

  memset(repacked, 0, vir_repacked_size(packing, matrix->rows, matrix->columns));
  write_header(packing, matrix, repacked);
  for (uint32_t row = 0; row < matrix->rows; row++) {
    for (uint32_t block = 0; block < vir_blocks_in(format, matrix->columns); block++) {
      unsigned char *span = repacked + start_of_span(packing, matrix->columns, row, block);
      vir_read_block(matrix, row, block, items);
      VIR_EACH_STRIP(strip, packing) {
        const uint32_t *bits = vir_items_of(items, format, strip->field);
        const uint32_t *place = places[strip - packing->strips] + first_item_of(packing, strip, block);
        uint32_t flip = flip_of(packing, strip);
        for (uint32_t i = 0; i < strip->field->count; i++)
          vir_write_bits(span, place[i] + bits_to_row(strip, row), strip->width, (bits[i] ^ flip) >> strip->shift);
      }
    }
  }
}
