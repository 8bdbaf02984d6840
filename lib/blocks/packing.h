/* The layout of repacked weights, which suits a matmul and not a file.
 *
 * A *tile* is 16 rows, and a *span* is one block or a few along them. After a header come the tiles, each with its
 * spans in order. A span of a tile is a list of *strips*. A strip holds 1, 2, 4, 8, 16 or 32 bits of each item of one
 * field, in *units* of 8, 16 or 32 bits, with the rows' units side by side. So a lane for each row reads plain vectors.
 *
 * The codes lie in words, of which each byte serves another value: one shift and one mask give a *quad* of 4 in a row.
 * For a CPU they are one strip of any width, so that few quads need more, and some go on into the next word.
 */
#ifndef VIR_BLOCKS_PACKING_H
#define VIR_BLOCKS_PACKING_H

#include "blocks/codec.h"
#include "ir/target.h"

enum { VIR_TILE_ROWS = 16, VIR_PACKING_VERSION = 1, VIR_MAX_STRIPS = 5 * VIR_MAX_FIELDS };

/* The most words of codes that lie together in a row. A lane of a CPU reads one at a time, and one of a GPU four,
 * or those of 32 codes if they are fewer. */
enum { VIR_CPU_RUN = 1, VIR_GPU_RUN = 4 };

/* NULL is the host. */
static inline uint32_t vir_packing_run(const vir_target *target) {
  return !target || vir_target_is_cpu(target) ? VIR_CPU_RUN : VIR_GPU_RUN;
}

/* The words at the start. The code's levels follow as f32 if they are not linear, and then as bytes. */
typedef enum vir_header_word {
  VIR_HEADER_MAGIC,
  VIR_HEADER_VERSION,
  VIR_HEADER_RUN,    /* Which names the layout. */
  VIR_HEADER_DIGEST, /* Of all in the format that bears on the meaning of the rest. */
  VIR_HEADER_DIGEST_END,
  VIR_HEADER_ROWS,
  VIR_HEADER_COLUMNS,
  VIR_HEADER_WORDS = 16
} vir_header_word;

/* What a run is told if that word of the header is wrong. "{}" stands for the word. */
extern const char *const vir_header_faults[VIR_HEADER_COLUMNS + 1];
#define VIR_SHORT_WEIGHTS "the repacked weights have only {} words, which is too few for their rows and columns"
#define VIR_SHORT_ACTIVATIONS "there are only {} activations, which is less than the columns times the batch"

typedef struct vir_strip {
  const vir_field *field;
  uint32_t shift, width; /* The bits of an item that it holds. */
  uint32_t unit_bits, units;
  uint32_t run;    /* The units of one row that lie together. */
  uint32_t offset; /* The bytes of one row in the strips before it. */
} vir_strip;

/* The code's levels as step * byte + base, for bytes from 0 up to `most`. */
typedef struct vir_byte_levels {
  bool exist;     /* A matmul on int8 activations can use integers. */
  bool is_linear; /* The repacked code is the byte itself. */
  float step, base;
  uint32_t most;
  uint8_t bytes[VIR_MAX_CODES];
} vir_byte_levels;

typedef struct vir_packing {
  const vir_block_format *format;
  uint32_t run;
  uint32_t span, span_size; /* Values, and bytes of one row. */
  uint32_t group;           /* Values in a row that share all scales, and whose activations share one. */
  uint32_t header_size;     /* Bytes. */
  uint32_t digest[2];
  vir_strip strips[VIR_MAX_STRIPS];
  uint32_t strip_count;
  vir_byte_levels levels;
} vir_packing;

#define VIR_EACH_STRIP(strip, packing)                                                                                 \
  for (const vir_strip *strip = (packing)->strips; (strip) < (packing)->strips + (packing)->strip_count; (strip)++)

const vir_packing *vir_plan_packing(vir_context *context, const vir_block_format *format, uint32_t run);

/* Where an item of a span lies in a strip. */
typedef struct vir_strip_place {
  uint32_t unit, bit;
  uint32_t width; /* Of its lowest bits, which lie there. Any others start the same byte of the next unit. */
} vir_strip_place;
vir_strip_place vir_place_in_strip(const vir_packing *packing, const vir_strip *strip, uint32_t item);

static inline vir_strip_place vir_rest_of_place(const vir_strip *strip, vir_strip_place place) {
  return (vir_strip_place){place.unit + 1, place.bit / 8 * 8, strip->width - place.width};
}

/* Of a unit of the first row, in units from the start of its tile's span. That of the next row is strip->run on. */
static inline uint32_t vir_unit_index(const vir_strip *strip, uint32_t unit) {
  uint32_t first = VIR_TILE_ROWS * strip->offset * 8 / strip->unit_bits;
  return first + VIR_TILE_ROWS * (unit / strip->run * strip->run) + unit % strip->run;
}

/* What is flipped in a repacked code, so that a linear one has no sign. */
static inline uint32_t vir_code_flip(const vir_packing *packing) {
  const vir_field *code = packing->format->code.field;
  return packing->levels.is_linear && code->is_signed ? 1U << (code->width - 1) : 0;
}

uint64_t vir_repacked_size(const vir_packing *packing, uint32_t rows, uint32_t columns);
void vir_fill_header(const vir_packing *packing, uint32_t rows, uint32_t columns, uint32_t header[VIR_HEADER_WORDS]);

void vir_repack_blocks(vir_context *context, const vir_packing *packing, const vir_blocks *matrix,
                       unsigned char *repacked);
/* The inverse, for one block. */
void vir_read_repacked_block(const vir_packing *packing, const unsigned char *repacked, uint32_t columns, uint32_t row,
                             uint32_t block, vir_items *items);

#endif
