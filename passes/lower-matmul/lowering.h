/* What the program of a lowered kernel shares with its kernels. */
#ifndef VIR_PASSES_LOWER_MATMUL_LOWERING_H
#define VIR_PASSES_LOWER_MATMUL_LOWERING_H

#include "passes/lower-matmul/product.h"

/* A kernel that makes the records of one matmul, in a temporary. Along y it has a workgroup for each item. */
typedef struct vir_preparer {
  vir_func *kernel;         /* NULL if the matmul takes the records of another. */
  uint32_t columns, groups; /* A row is filled up to a multiple of these columns, which are so many groups. */
  uint32_t record;          /* Words. */
  uint32_t takes;           /* The groups of one workgroup. */
} vir_preparer;

/* The kernels for some sizes of the batch. */
typedef struct vir_method {
  uint32_t most_items;
  const vir_preparer *preparers; /* One for each matmul. Without them, the product has a spare workgroup along x. */
  uint32_t width;                /* There are records for a multiple of this many items. */
  vir_func *product;
  uint32_t rows, items; /* Of one of its workgroups. */
  uint32_t evenly;      /* 0, or what divides the workgroups along x, so that a few threads get as many each. */
} vir_method;

typedef struct vir_lowering {
  vir_func *kernel;
  const vir_target *target;
  VIR_LIST(const vir_value *) matmuls;
  VIR_LIST(vir_method) methods; /* For ever larger batches. The last takes all the rest. */
} vir_lowering;

/* Each adds the methods for its kind of device. */
void vir_add_cpu_methods(vir_lowering *l);
void vir_add_gpu_methods(vir_lowering *l);

static inline vir_arena *vir_lowering_scratch(const vir_lowering *l) { return &l->kernel->module->context->scratch; }

/* The rows and the batch are the same for all the matmuls. */
static inline const vir_value *vir_common_operand(const vir_lowering *l, vir_matmul_operand operand) {
  return vir_arg(l->matmuls.items[0], operand);
}

/* Whether the batch may be more than `above`, and at most `most`. */
static inline bool vir_batch_may_lie(const vir_lowering *l, uint32_t above, uint32_t most) {
  const vir_value *batch = vir_common_operand(l, VIR_MATMUL_BATCH);
  return vir_is_const(batch) ? VIR_MAX(batch->imm, 1) > above && batch->imm <= most : above < most;
}

/* kernel.c: what each new kernel takes from the old one */

/* Opens a kernel with the old one's parameters. Unless `records` is VIR_ROLE_SCALAR, the method's width follows them,
 * and then the records of each matmul in that role. */
vir_rewriter vir_begin_kernel(vir_builder *b, const vir_lowering *l, const char *suffix, vir_role records,
                              uint32_t lanes);
/* The same for the preparer of one matmul, whose number follows the suffix. */
vir_rewriter vir_begin_preparer(vir_builder *b, const vir_lowering *l, const char *suffix, size_t matmul,
                                uint32_t lanes);
vir_value *vir_width_param(const vir_builder *b, const vir_lowering *l);
vir_value *vir_records_param(const vir_builder *b, const vir_lowering *l, size_t matmul);

/* Runs the rest of the old kernel for one item and one row, if there is such a row. The matmuls must be mapped to their
 * products. */
void vir_build_epilogue(vir_rewriter *r, const vir_lowering *l, vir_value *row, vir_value *item);

/* Fails the run by `op`, a trap or a report, unless the weights and the activations suit the other operands. */
void vir_check_operands(vir_builder *b, vir_op op, const vir_packing *packing, vir_values operands);

#endif
