/* The parts of lower-matmul.
 *
 * A lane has one row of weights, and works through it a *group* at a time: the values that share their scales. It
 * *unpacks* the group into words, and then *multiplies* those with the activations of one or more items. A first kernel
 * has made a *record* of each group of activations. For a product in integers that is their quads of int8, their step
 * d, and d times their sum; for one in floats, the activations themselves. */
#ifndef VIR_PASSES_LOWER_MATMUL_PRODUCT_H
#define VIR_PASSES_LOWER_MATMUL_PRODUCT_H

#include "blocks/packing.h"
#include "ir/matmul.h"
#include "passes/pass.h"

/* How quads are multiplied. */
typedef enum vir_dot_way {
  VIR_DOT_FLOATS,   /* Not as quads at all. */
  VIR_DOT_UNSIGNED, /* By a dot product of unsigned weights and signed activations. */
  VIR_DOT_SIGNED,   /* By one of signed bytes. */
  VIR_DOT_PAIRS,    /* Into sums of 16 bits, as long as they cannot overflow. */
} vir_dot_way;

/* The plan for one matmul. */
typedef struct vir_product_plan {
  const vir_value *matmul;
  const vir_target *target;
  const vir_packing *packing;
  vir_dot_way way;
  uint32_t digits;   /* 2 if the bytes are too large for pairs, and go as two nibbles. */
  uint32_t per_sum;  /* The quads that one sum of pairs can take. */
  float base;        /* The level of the byte 0. */
  bool has_offsets;  /* Or else the level of that byte is folded into the records. */
  uint32_t groups;   /* Of a span. */
  uint32_t unpacked; /* Words of one group. */
  uint32_t record;   /* Words. */
} vir_product_plan;

vir_product_plan vir_plan_product(vir_context *context, const vir_value *matmul, const vir_target *target);

/* The span that a lane is reading. */
typedef struct vir_span_reader {
  vir_builder *b;
  const vir_product_plan *plan;
  vir_value *weights;
  vir_value *span; /* Counted from the first of the first tile. */
  vir_value *row;  /* In the tile. */
} vir_span_reader;

/* The weights as elements of the size that a strip is read in. The span has `length` of them, from first + header on.
 */
typedef struct vir_strip_view {
  vir_value *buffer, *first;
  uint32_t header, length;
} vir_strip_view;
vir_strip_view vir_view_strip(const vir_span_reader *reader, const vir_strip *strip);

/* Gives plan->unpacked values, all u32. */
vir_values vir_unpack_group(const vir_span_reader *reader, uint32_t group);

/* Adds to each of `sums` the product of a group and an item's record. The records lie one after another from `first`.
 */
void vir_multiply_group(vir_builder *b, const vir_product_plan *plan, vir_values unpacked, vir_value *records,
                        vir_value *first, uint32_t skipped, vir_values sums);

/* The body of the kernel that checks the weights and makes the records. It has a lane for each group along x, and for
 * each item along y. `operands` are the matmul's. The records of `width` items in a row lie together, group by group.
 */
void vir_build_records(vir_builder *b, const vir_product_plan *plan, vir_values operands, vir_value *width,
                       vir_value *records);

/* What a kernel's lane has for one matmul. */
typedef struct vir_product_inputs {
  const vir_product_plan *plan;
  vir_value *weights, *records, *columns;
  vir_value *tile, *row;
} vir_product_inputs;

/* The product for one item, straight from the weights. The lane takes every `step`th span from `first`. */
vir_value *vir_build_direct_product(vir_builder *b, const vir_product_inputs *in, vir_value *item, vir_value *first,
                                    uint32_t step);

/* Those for `count` items from `first`, which is a multiple of `width`, by way of a panel of unpacked weights. Gives
 * shared memory, with room for `most` items, in which an item has the products of the tile's rows. */
vir_value *vir_build_panel_products(vir_builder *b, const vir_product_inputs *in, vir_value *first, vir_value *count,
                                    uint32_t width, uint32_t most);

static inline vir_value *vir_times_plus(vir_builder *b, vir_value *x, uint64_t factor, vir_value *y) {
  return vir_add(b, vir_build_imm(b, VIR_OP_MUL, x, factor), y);
}

static inline vir_value *vir_build_divide_up(vir_builder *b, vir_value *x, uint32_t y) {
  vir_value *whole = vir_build_imm(b, VIR_OP_DIV, x, y);
  return vir_add(b, whole, vir_build_imm(b, VIR_OP_MIN, vir_build_imm(b, VIR_OP_REM, x, y), 1));
}

#endif
