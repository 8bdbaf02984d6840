/* The parts of a GPU's kernels. Lanes take a row a *slab* at a time: some groups of one span. */
#ifndef VIR_PASSES_LOWER_MATMUL_GPU_H
#define VIR_PASSES_LOWER_MATMUL_GPU_H

#include "passes/lower-matmul/lowering.h"

/* The plan for one matmul in one kernel. The *body* of a record or of an unpacked group is its quads or its floats. */
typedef struct vir_gpu_plan {
  vir_product_plan product;
  const vir_type *vector; /* Of words. */
  uint32_t body;          /* Words. */
  uint32_t vectors;       /* Of a body, which zeros fill up. */
  uint32_t parts;         /* The lanes that make a record together. */
  uint32_t slab;          /* Values. */
} vir_gpu_plan;

static inline uint32_t vir_groups_in_slab(const vir_gpu_plan *plan) {
  return plan->slab / plan->product.packing->group;
}
static inline bool vir_has_bytes(const vir_gpu_plan *plan) { return plan->product.way != VIR_DOT_FLOATS; }

/* gpu.c */

/* It multiplies bytes, or with `slowdot` floats, or else cooperative matrices if `has_matrices`. Its vectors have at
 * most `width` words, and its slab is one group. */
vir_gpu_plan vir_plan_for_gpu(const vir_lowering *l, size_t matmul, bool has_matrices, uint32_t width);
/* Makes the slab as long as it can be with at most `most` values. */
void vir_grow_slab(vir_gpu_plan *plan, uint32_t most);
/* At most `most`, and a power of two. */
uint32_t vir_gpu_lanes(const vir_target *target, uint32_t most);

/* Opens a region in which the lanes share out `count` jobs, and gives the job. */
vir_value *vir_begin_jobs(vir_builder *b, uint32_t count);
/* Stores `words` as `count` vectors from `first` on, filled up with zeros. */
void vir_store_vectors(vir_builder *b, vir_value *buffer, vir_value *first, vir_values words, uint32_t count);
/* A word of the vectors from `first` on. */
vir_value *vir_load_word(vir_builder *b, vir_value *buffer, vir_value *first, uint32_t word);

/* Opens an `if` under which the loads of slabs need no tests. It fails only on weights that the checks refuse. */
void vir_begin_if_weights(vir_builder *b, const vir_gpu_plan *plan, vir_value *weights);
/* Starts the loads of a slab of a row, so that they are under way while other work is done. Past the row's
 * end, where the activations are zeros, its last slab is read again. `levels` is from vir_share_levels. */
vir_span_reader vir_fetch_slab(vir_builder *b, const vir_gpu_plan *plan, vir_values operands, vir_value *levels,
                               vir_value *row, vir_value *slab);

/* gpu-levels.c */

/* A table in shared memory through which the codes are looked up, or NULL if they are linear. The workgroup fills it,
 * so a barrier must follow. */
vir_value *vir_share_levels(vir_builder *b, const vir_product_plan *plan);
/* Its words. */
uint32_t vir_size_of_levels(const vir_product_plan *plan);

/* gpu-records.c */

/* What one lane has of a record. All the lanes have its step and its sum, if it is of bytes. */
typedef struct vir_record_part {
  vir_values words;
  vir_value *step, *sum;
} vir_record_part;

/* The activations of a part, counted from the first of the item. Those past the last column are zeros. */
vir_values vir_load_part(vir_builder *b, const vir_gpu_plan *plan, vir_values operands, vir_value *item,
                         vir_value *part);
/* The lanes that have the parts of one record must be neighbours, in order. */
vir_record_part vir_make_part(vir_builder *b, const vir_gpu_plan *plan, vir_values values);
/* Stores the words of a part among the bodies that start at `first`. */
void vir_store_part(vir_builder *b, const vir_gpu_plan *plan, vir_value *bodies, vir_value *first, vir_value *part,
                    vir_values words);

/* A temporary of records. The bodies come first, item by item. Then each group has the steps of all items, and maybe
 * their sums. */
typedef struct vir_record_table {
  vir_value *bodies, *words;
  vir_value *line;  /* The vectors of one item. */
  vir_value *items; /* Filled up to the method's width. */
  vir_value *steps; /* The word at which they start. */
} vir_record_table;

/* The words of a record that follow its body. */
uint32_t vir_tail_words(const vir_gpu_plan *plan);
/* The rows are filled up to a multiple of `columns`. */
vir_record_table vir_open_records(const vir_rewriter *r, const vir_lowering *l, const vir_gpu_plan *plan, size_t matmul,
                                  uint32_t columns);
vir_preparer vir_make_gpu_preparer(const vir_lowering *l, const char *method, const vir_gpu_plan *plan, size_t matmul,
                                   uint32_t columns);

/* The methods: gpu-direct.c and gpu-blocked.c */

/* A workgroup has `items` items, and makes their records itself. */
vir_method vir_make_direct_method(const vir_lowering *l, const char *name, uint32_t items);
vir_method vir_make_blocked_method(const vir_lowering *l, const char *name, bool is_wide);
/* Whether the blocks are multiplied as cooperative matrices. */
bool vir_suits_matrices(const vir_lowering *l);

#endif
