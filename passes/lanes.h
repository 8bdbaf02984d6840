/* A lane's place in its workgroup, as one number. */
#ifndef VIR_PASSES_LANES_H
#define VIR_PASSES_LANES_H

#include "ir/builder.h"

/* It counts along x first. Subgroups are rows of 32 in this order. */
static inline vir_value *vir_local_index(vir_builder *b) {
  vir_value *index = vir_build_axis(b, VIR_OP_LOCAL_ID, 2);
  for (unsigned axis = 2; axis-- > 0;) {
    index = vir_build_imm(b, VIR_OP_MUL, index, b->func->workgroup[axis]);
    index = vir_add(b, index, vir_build_axis(b, VIR_OP_LOCAL_ID, axis));
  }
  return index;
}

#endif
