#include "ir/op.h"

#include "ir/number.h"

#include <math.h>

/* The table's short names. */
enum {
  ANY = VIR_ANY_OPERANDS,
  PURE = VIR_PURE,
  READS = VIR_READS,
  WRITES = VIR_WRITES,
  SYNCS = VIR_SYNCS,
  SUBGROUP = VIR_SUBGROUP,
  EXITS = VIR_EXITS,
  LANEWISE = VIR_LANEWISE,
  COMMUTES = VIR_COMMUTES,
  MATH = VIR_MATH,
  HIDDEN = VIR_HIDDEN,
  TYPED = VIR_TYPED,
  ACCESS = VIR_ACCESS,
  AXIS = VIR_AXIS,
  COMBINES = VIR_COMBINES,
  TEXT = VIR_TEXT,
  KERNEL = VIR_IN_KERNEL,
  TASK = VIR_IN_TASK,
  DEVICE = VIR_IN_KERNEL | VIR_IN_TASK,
  HOST = VIR_IN_PROGRAM,
  SHAPED = VIR_SHAPED | VIR_IN_KERNEL,
  MODEL = VIR_SHAPED | VIR_IN_MODEL,
};

const vir_op_info vir_ops[VIR_OP_COUNT] = {
#define VIR_OP(id, name, operands, rule, flags, meaning) {#name, operands, VIR_RULE_##rule, flags, meaning},
#include "ir/ops.def"
};

uint64_t vir_identity(vir_op combine, const vir_type *type) {
  type = vir_lane_type(type);
  bool is_float = vir_is_float(type);
  uint64_t ones = vir_lane_mask(type);
  uint64_t greatest = type->is_signed ? ones >> 1 : ones;
  switch (combine) {
  case VIR_OP_MUL: return is_float ? vir_float_bits(type, 1) : 1;
  case VIR_OP_MIN: return is_float ? vir_float_bits(type, INFINITY) : greatest;
  case VIR_OP_MAX: return is_float ? vir_float_bits(type, -INFINITY) : ones - greatest;
  case VIR_OP_AND: return ones;
  default: return 0;
  }
}
