/* Moves items between blocks and the strips of repacked weights. */
#include "blocks/packing.h"

#include <string.h>

static size_t start_of_span(const vir_packing *packing, uint32_t columns, uint32_t row, uint32_t block) {
  size_t spans = (size_t)row / VIR_TILE_ROWS * vir_divide_up(columns, packing->span);
  spans += block / (packing->span / packing->format->values);
  return packing->header_size + spans * VIR_TILE_ROWS * packing->span_size;
}

/* Where the bits of an item of a span lie, for the first row of a tile. */
typedef struct parts {
  uint32_t low, low_width, high;
} parts;

static parts parts_of(const vir_packing *packing, const vir_strip *strip, uint32_t item) {
  vir_strip_place low = vir_place_in_strip(packing, strip, item);
  vir_strip_place high = vir_rest_of_place(strip, low);
  return (parts){vir_unit_index(strip, low.unit) * strip->unit_bits + low.bit, low.width,
                 vir_unit_index(strip, high.unit) * strip->unit_bits + high.bit};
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
      parts p = parts_of(packing, strip, first_item_of(packing, strip, block) + i);
      uint32_t width = VIR_MIN(strip->width, strip->field->width - strip->shift);
      uint32_t own = vir_read_bits(span, p.low + bits_to_row(strip, row), VIR_MIN(width, p.low_width));
      if (width > p.low_width)
        own |= vir_read_bits(span, p.high + bits_to_row(strip, row), width - p.low_width) << p.low_width;
      bits[i] = (strip->shift ? bits[i] : flip_of(packing, strip)) ^ own << strip->shift;
    }
  }
}

static void write_header(const vir_packing *packing, const vir_blocks *matrix, unsigned char *repacked) {
  uint32_t header[VIR_HEADER_WORDS];
  vir_fill_header(packing, matrix->rows, matrix->columns, header);
  repacked = mempcpy(repacked, header, sizeof header);
  uint32_t codes = packing->levels.is_linear ? 0 : 1U << packing->format->code.field->width;
  float levels[VIR_MAX_CODES];
  vir_list_levels(packing->format, levels);
  repacked = mempcpy(repacked, levels, codes * sizeof *levels);
  memcpy(repacked, packing->levels.bytes, codes);
}

/* Those of one block, for the row whose first unit is at `row`. */
static void write_items(unsigned char *row, const vir_strip *strip, const parts *places, const uint32_t *bits,
                        uint32_t flip) {
  for (uint32_t i = 0; i < strip->field->count; i++) {
    uint32_t own = (bits[i] ^ flip) >> strip->shift;
    vir_write_bits(row, places[i].low, places[i].low_width, own);
    if (places[i].low_width < strip->width)
      vir_write_bits(row, places[i].high, strip->width - places[i].low_width, own >> places[i].low_width);
  }
}

void vir_repack_blocks(vir_context *context, const vir_packing *packing, const vir_blocks *matrix,
                       unsigned char *repacked) {
  const vir_block_format *format = packing->format;
  vir_items *items = VIR_NEW(&context->scratch, vir_items, 1);
  parts(*places)[VIR_MAX_BLOCK_VALUES] = vir_allocate(&context->scratch, packing->strip_count, sizeof *places);
  VIR_EACH_STRIP(strip, packing)
    for (uint32_t item = 0; item < packing->span / vir_group_of(format, strip->field); item++)
      places[strip - packing->strips][item] = parts_of(packing, strip, item);

  memset(repacked, 0, vir_repacked_size(packing, matrix->rows, matrix->columns));
  write_header(packing, matrix, repacked);
  for (uint32_t row = 0; row < matrix->rows; row++) {
    for (uint32_t block = 0; block < vir_blocks_in(format, matrix->columns); block++) {
      unsigned char *span = repacked + start_of_span(packing, matrix->columns, row, block);
      vir_read_block(matrix, row, block, items);
      VIR_EACH_STRIP(strip, packing) {
        const parts *first = places[strip - packing->strips] + first_item_of(packing, strip, block);
        write_items(span + bits_to_row(strip, row) / 8, strip, first, vir_items_of(items, format, strip->field),
                    flip_of(packing, strip));
      }
    }
  }
}
