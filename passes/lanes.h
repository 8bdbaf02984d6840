/* What passes build on for the lanes of a workgroup: their order, and memory that they share. */
#ifndef VIR_PASSES_LANES_H
#define VIR_PASSES_LANES_H

#include "ir/builder.h"

/* A lane's place in its workgroup. It counts along x first. Subgroups are rows of 32 in this order. */
static inline vir_value *vir_local_index(vir_builder *b) {
  vir_value *index = vir_build_axis(b, VIR_OP_LOCAL_ID, 2);
  for (unsigned axis = 2; axis-- > 0;) {
    index = vir_build_imm(b, VIR_OP_MUL, index, b->func->workgroup[axis]);
    index = vir_add(b, index, vir_build_axis(b, VIR_OP_LOCAL_ID, axis));
  }
  return index;
}

/* A `shared` at the top level, wherever the cursor is. */
static inline vir_value *vir_declare_shared(const vir_builder *b, const char *name, const vir_type *element,
                                            uint32_t count) {
  vir_builder top = *b;
  top.region = top.body->region;
  vir_value *shared = vir_shared(&top, element, count);
  shared->name = name;
  return shared;
}

#endif
