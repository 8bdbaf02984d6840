/* Reading and writing blocks on the host. It is the definition of a format's values. */
#ifndef VIR_BLOCKS_CODEC_H
#define VIR_BLOCKS_CODEC_H

#include "ir/format.h"

/* A matrix in its format's own layout. Each plane holds its part of all blocks, and the planes follow one another. */
typedef struct vir_blocks {
  const vir_block_format *format;
  unsigned char *bytes;
  uint32_t rows, columns;
} vir_blocks;

/* The bits of each item of each field of one block. */
typedef struct vir_items {
  uint32_t of[VIR_MAX_FIELDS][VIR_MAX_BLOCK_VALUES];
} vir_items;

static inline uint32_t *vir_items_of(vir_items *items, const vir_block_format *format, const vir_field *field) {
  return items->of[field - format->fields];
}

/* Between two matrices with the same format and columns. */
void vir_copy_row(const vir_blocks *to, uint32_t to_row, const vir_blocks *from, uint32_t from_row);

void vir_read_block(const vir_blocks *matrix, uint32_t row, uint32_t block, vir_items *items);
/* The bits that no field has become zeros. */
void vir_write_block(const vir_blocks *matrix, uint32_t row, uint32_t block, vir_items *items);

/* The number that an item of the factor's field stands for, with no zero from another field. */
float vir_level_of(const vir_factor *factor, uint32_t bits);
/* These three are for the value at `index` in the block. A product of no factors is 1. */
float vir_product_at(const vir_block_format *format, vir_items *items, const vir_product *product, uint32_t index);
float vir_zero_at(const vir_block_format *format, vir_items *items, uint32_t index);
/* `level` is that of its code. */
float vir_value_at(const vir_block_format *format, vir_items *items, uint32_t index, float level);

static inline float vir_decoded_at(const vir_block_format *format, vir_items *items, uint32_t index) {
  return vir_value_at(format, items, index,
                      vir_level_of(&format->code, vir_items_of(items, format, format->code.field)[index]));
}

/* `values` has a row of matrix->columns for each of its rows. */
void vir_dequantize_blocks(vir_context *context, const vir_blocks *matrix, float *values);
void vir_quantize_blocks(vir_context *context, const vir_blocks *matrix, const float *values);

/* Up to 32 bits from bit `place` on, lowest first. Writing only sets bits. */
static inline uint32_t vir_read_bits(const unsigned char *bytes, uint64_t place, uint32_t width) {
  uint64_t bits = 0;
  for (uint64_t byte = (place + width + 7) / 8; byte-- > place / 8;)
    bits = bits << 8 | bytes[byte];
  return (uint32_t)(bits >> place % 8 & ((UINT64_C(1) << width) - 1));
}

static inline void vir_write_bits(unsigned char *bytes, uint64_t place, uint32_t width, uint32_t bits) {
  uint64_t rest = (bits & ((UINT64_C(1) << width) - 1)) << place % 8;
  for (bytes += place / 8; rest; rest >>= 8)
    *bytes++ |= (unsigned char)rest;
}

#endif
