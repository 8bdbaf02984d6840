/* The parts of a CPU's kernels. A first kernel makes the records, and in a second a lane has one row. */
#ifndef VIR_PASSES_LOWER_MATMUL_CPU_H
#define VIR_PASSES_LOWER_MATMUL_CPU_H

#include "passes/lower-matmul/lowering.h"

/* The body of the kernel that makes the records. It has a lane for each group along x, and for each item along y.
 * `operands` are the matmul's. The records of `width` items in a row lie together, group by group. */
void vir_build_records(vir_builder *b, const vir_product_plan *plan, vir_values operands, vir_value *width,
                       vir_value *records);

/* What a kernel's lane has for one matmul. */
typedef struct vir_product_inputs {
  const vir_product_plan *plan;
  vir_value *weights, *records, *columns;
  vir_value *row; /* In a tile. */
} vir_product_inputs;

/* A core draws more from memory in several *streams* than in one. So the tiles are cut into that many stretches, and a
 * workgroup that uses its weights only once has a tile of each. */
enum { VIR_STREAMS = 4 };

static inline vir_value *vir_tile_of_stream(vir_builder *b, vir_value *stream) {
  vir_value *first = vir_mul(b, stream, vir_build_axis(b, VIR_OP_GRID_SIZE, 0));
  return vir_add(b, first, vir_build_axis(b, VIR_OP_GROUP_ID, 0));
}

/* The products for one item, straight from the weights. Gives shared memory with those of each stream's tile. */
vir_value *vir_build_direct_products(vir_builder *b, const vir_product_inputs *in, vir_value *item);

/* Those for `count` items from `first`, which is a multiple of `width`, by way of a panel of unpacked weights. Gives
 * shared memory, with room for `most` items, in which an item has the products of the tile's rows. */
vir_value *vir_build_panel_products(vir_builder *b, const vir_product_inputs *in, vir_value *first, vir_value *count,
                                    uint32_t width, uint32_t most);

#endif
