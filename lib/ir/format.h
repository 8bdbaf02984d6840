/* Block formats: how a row of weights is cut into blocks, and how each block's bytes give its values. */
#ifndef VIR_IR_FORMAT_H
#define VIR_IR_FORMAT_H

#include "ir/type.h"

enum {
  VIR_MAX_BLOCK_VALUES = 1024,
  VIR_MAX_BLOCK_SIZE = 8192, /* Bytes. */
  VIR_MAX_FIELDS = 8,
  VIR_MAX_PIECES = 8, /* Of a field. */
  VIR_MAX_RANK = 5,   /* Of a piece. */
  VIR_MAX_PLANES = 8,
  VIR_MAX_CODES = 256,
};

/* Some bits of some of a field's items. An item's number among them, in mixed radix with the fastest digit first, gives
 * its place: first_bit plus each digit times its stride. */
typedef struct vir_piece {
  const vir_type *type;
  uint32_t first_item, count;
  uint32_t shift; /* Of its bits within an item. */
  uint32_t first_bit, rank, extents[VIR_MAX_RANK], strides[VIR_MAX_RANK];
  uint32_t *places; /* Of each item. */
  uint32_t plane;
  vir_loc loc;
} vir_piece;

/* A list of numbers in each block. Each serves an equal run of the block's values. */
typedef struct vir_field {
  const char *name;
  uint32_t count, width;
  bool is_signed;
  const vir_type *small_float; /* Its type, if that is a float. */
  vir_piece pieces[VIR_MAX_PIECES];
  uint32_t piece_count;
  vir_loc loc;
} vir_field;

/* table[field] - zero, or 2 to the power of that; times a multiplier. */
typedef struct vir_factor {
  const vir_field *field;
  const float *table; /* NULL, or an entry for each value of the field. */
  const vir_field *zero_field;
  float zero; /* If there is no field for it. */
  bool is_power;
  float multiplier; /* 0 if there is none, as in a code. */
  vir_loc loc;
} vir_factor;

static inline float vir_multiplier_of(const vir_factor *factor) {
  return factor->multiplier == 0 ? 1 : factor->multiplier;
}

/* The coarser factor comes first, if there are two. */
typedef struct vir_product {
  vir_factor factors[2];
  uint32_t count;
} vir_product;

/* A part of each block that is kept apart from the others, with the same part of all other blocks. */
typedef struct vir_plane {
  uint32_t first, size; /* Bytes of the block. */
  uint32_t unit;        /* The rows take turns after so many bytes; 0 if each row is in one piece. */
} vir_plane;

/* How the scale of a run of values is picked. */
typedef enum vir_fit { VIR_FIT_MAGNITUDE, VIR_FIT_PEAK, VIR_FIT_SQUARES, VIR_FIT_RANGE } vir_fit;

/* value = scale * code + offset, or - offset, each step in f32. */
typedef struct vir_block_format {
  uint32_t values, size;
  vir_plane planes[VIR_MAX_PLANES];
  uint32_t plane_count;
  vir_field fields[VIR_MAX_FIELDS];
  uint32_t field_count;
  vir_product scale, offset;
  vir_factor code;
  bool subtracts_offset;
  vir_fit fit;
} vir_block_format;

/* The first bit of one of the piece's items, which count from 0. */
uint64_t vir_place_of(const vir_piece *piece, uint32_t item);

/* Finds the places of the items, and refuses a format whose fields overlap or leave their block or their plane. */
void vir_place_fields(const vir_source *source, vir_block_format *format);

/* The values that one item of the field serves. */
static inline uint32_t vir_group_of(const vir_block_format *format, const vir_field *field) {
  return format->values / field->count;
}

/* A row is filled up to whole blocks. */
static inline uint32_t vir_blocks_in(const vir_block_format *format, uint32_t columns) {
  return vir_divide_up(columns, format->values);
}

/* Without those that fill it up. */
static inline uint32_t vir_values_in_block(const vir_block_format *format, uint32_t columns, uint32_t block) {
  return VIR_MIN(format->values, columns - block * format->values);
}

#endif
