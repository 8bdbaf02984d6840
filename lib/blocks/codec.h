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
/* That of each code. */
void vir_list_levels(const vir_block_format *format, float levels[VIR_MAX_CODES]);

/* The product for each value of the block. One of no factors is 1. */
void vir_spread_product(const vir_block_format *format, vir_items *items, const vir_product *product, float *spread);

/* What each value of a block is made of, beside its code. */
typedef struct vir_terms {
  float scales[VIR_MAX_BLOCK_VALUES], zeros[VIR_MAX_BLOCK_VALUES], offsets[VIR_MAX_BLOCK_VALUES];
} vir_terms;
void vir_spread_terms(const vir_block_format *format, vir_items *items, vir_terms *terms);

/* The first `count` values of the block, if its codes stand for `levels`. */
void vir_decode_block(const vir_block_format *format, vir_items *items, const float *levels, uint32_t count,
                      float *values);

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
