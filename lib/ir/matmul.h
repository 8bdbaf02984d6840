/* The op `matmul`. A kernel that holds one runs a lane for each row and each item of the batch, whatever its grid. */
#ifndef VIR_IR_MATMUL_H
#define VIR_IR_MATMUL_H

#include "ir/ir.h"

typedef enum vir_matmul_operand {
  VIR_MATMUL_WEIGHTS,
  VIR_MATMUL_ACTIVATIONS,
  VIR_MATMUL_ROWS,
  VIR_MATMUL_COLUMNS,
  VIR_MATMUL_BATCH,
} vir_matmul_operand;

static inline bool vir_has_int8_activations(const vir_value *matmul) { return matmul->imm != 0; }

static inline const struct vir_block_format *vir_matmul_format(const vir_value *matmul) {
  return vir_arg(matmul, VIR_MATMUL_WEIGHTS)->type->element->format;
}

/* The first at the function's top level, or NULL. */
const vir_value *vir_find_matmul(const vir_func *func);

/* Refuses a matmul whose operands or whose kernel do not leave the compiler free to deal out the lanes. */
void vir_verify_matmul(const vir_func *func, const vir_value *matmul);

#endif
