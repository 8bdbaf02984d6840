/* Cooperative matrices, which the lanes of a subgroup hold and multiply together.
 *
 * How a device deals the elements out is its own secret. In the IR each lane has the whole matrix, so nothing but these
 * ops and the values that a `for` carries may take one. */
#ifndef VIR_IR_COOP_H
#define VIR_IR_COOP_H

#include "ir/ir.h"

enum { VIR_LEAST_COOP_SIDE = 4, VIR_MAX_COOP_SIDE = 64 };
/* Of a row or a column in memory, in bytes, unless that is shorter. */
enum { VIR_COOP_ALIGNMENT = 16 };

/* The operands of `coop_load` and `coop_store`. */
enum { VIR_COOP_BUFFER, VIR_COOP_INDEX, VIR_COOP_STRIDE, VIR_COOP_BY_COLUMNS, VIR_COOP_STORED };

extern const char *const vir_coop_use_names[VIR_COOP_SUM + 1];

static inline bool vir_is_coop(const vir_type *type) { return type->kind == VIR_TYPE_COOP; }
static inline bool vir_is_coop_op(const vir_value *inst) { return vir_ops[inst->op].rule == VIR_RULE_COOP; }
static inline bool vir_is_coop_side(uint64_t side) {
  return side >= VIR_LEAST_COOP_SIDE && side <= VIR_MAX_COOP_SIDE && !(side & (side - 1));
}

/* A factor has i8, and a sum i32 or f32. */
const vir_type *vir_coop_type(vir_context *context, const vir_type *element, uint32_t rows, uint32_t columns,
                              vir_coop_use use);

/* The result type of one of the ops. Refuses it if it breaks the op's rule. */
const vir_type *vir_coop_rule(const vir_func *func, const vir_value *inst);

/* Where the matrix of a load or a store lies. A *line* is a row, or a column if the access is by columns. */
typedef struct vir_coop_place {
  const vir_type *matrix;
  bool by_columns;
  /* All in elements of the buffer. */
  uint32_t stride;
  uint32_t alignment; /* Of the index and the stride. */
  uint64_t extent;    /* From the start of the first line to the end of the last. */
  uint32_t last;      /* The greatest index at which the matrix fits. */
} vir_coop_place;
vir_coop_place vir_coop_place_of(const vir_value *access);

#endif
