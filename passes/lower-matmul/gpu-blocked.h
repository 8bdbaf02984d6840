/* A GPU's kernel for a large batch. A workgroup has a *block* of rows and items, and goes along the columns a *stage*
 * at a time: it puts the unpacked weights and the records in shared memory, where each serves many products.
 *
 * *Workers* share out the block, and each sums a grid of *cells* in registers. A worker is a lane and its cell one
 * product, or it is a subgroup and its cell a cooperative matrix. */
#ifndef VIR_PASSES_LOWER_MATMUL_GPU_BLOCKED_H
#define VIR_PASSES_LOWER_MATMUL_GPU_BLOCKED_H

#include "passes/lower-matmul/gpu.h"

typedef struct vir_extent {
  uint32_t rows, items;
} vir_extent;

/* Where the rows or the items of a stage lie. Each has a line of `bodies`, with its groups in turn. In `tails`, each
 * group has a list of all their first words after the body, and maybe one of the second. */
typedef struct vir_staged {
  uint32_t count;
  uint32_t first_vector;
  uint32_t first_tail, tail_words;
} vir_staged;

typedef struct vir_stage {
  vir_gpu_plan plan;
  uint32_t slabs, groups;
  uint32_t line; /* Vectors. It is odd, so that the lines start in different banks. */
  vir_staged rows, items;
  uint32_t vectors, tails; /* In all. */
  vir_value *levels;
} vir_stage;

typedef struct vir_blocking vir_blocking;

/* A way to multiply. The sums are in the order of the cells: item by item, and in that row by row. */
typedef struct vir_engine {
  uint32_t worker_lanes;
  vir_value *(*zero)(const vir_blocking *k);
  void (*multiply)(const vir_blocking *k, const vir_stage *stage, vir_value *group, vir_values sums);
  /* The vectors of `bodies` that `finish` needs for each matmul. */
  uint32_t (*room)(const vir_blocking *k);
  /* Runs the epilogue on the sums of all the matmuls. */
  void (*finish)(const vir_blocking *k, const vir_values *sums);
} vir_engine;
extern const vir_engine vir_lane_engine, vir_matrix_engine;

struct vir_blocking {
  const vir_lowering *l;
  const vir_engine *engine;
  vir_extent cell, cells, workers; /* A worker's cells lie `workers` apart, so that those of all make one patch. */
  vir_stage *stages;               /* One for each matmul. */

  vir_rewriter *r;
  vir_builder *b;
  vir_value *bodies, *tails;         /* In shared memory. The matmuls use them in turn. */
  vir_value *row, *item;             /* In the block, of the worker's first cell. */
  vir_value *first_row, *first_item; /* Of the block. */
};

/* What one cell of each worker covers. */
static inline vir_extent vir_patch_of(const vir_blocking *k) {
  return (vir_extent){k->workers.rows * k->cell.rows, k->workers.items * k->cell.items};
}

static inline vir_extent vir_block_of(const vir_blocking *k) {
  return (vir_extent){vir_patch_of(k).rows * k->cells.rows, vir_patch_of(k).items * k->cells.items};
}

/* Of a row or an item of the block: where a group's body starts, and where a word of its tail is. */
vir_value *vir_place_of_body(const vir_blocking *k, const vir_stage *stage, const vir_staged *side, vir_value *index,
                             vir_value *group);
vir_value *vir_place_of_tail(const vir_blocking *k, const vir_staged *side, vir_value *index, vir_value *group,
                             uint32_t word);

/* Of the worker's cell in the block. */
vir_value *vir_row_of_cell(const vir_blocking *k, uint32_t cell);
vir_value *vir_item_of_cell(const vir_blocking *k, uint32_t cell);

/* The epilogue for a row and an item of the block, if the matrix has them. */
void vir_finish_product(const vir_blocking *k, vir_value *row, vir_value *item);

#endif
