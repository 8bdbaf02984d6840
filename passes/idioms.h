/* Short phrases that several passes build with. */
#ifndef VIR_PASSES_IDIOMS_H
#define VIR_PASSES_IDIOMS_H

#include "ir/builder.h"

/* `first` and then `second`, in scratch memory. */
static inline vir_values vir_join_values(vir_context *context, vir_values first, vir_values second) {
  vir_values all = {VIR_NEW(&context->scratch, vir_value *, first.count + second.count), first.count + second.count};
  for (uint32_t i = 0; i < all.count; i++)
    all.items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
  return all;
}

static inline vir_values vir_copy_values(vir_builder *b, vir_values values) {
  return vir_join_values(b->context, values, VIR_NO_VALUES);
}

/* Opens a loop from 0 up to `count`, and gives its index. */
static inline vir_value *vir_begin_counting(vir_builder *b, vir_value *count) {
  return vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), count, 1, VIR_NO_VALUES));
}

/* False, which a driver cannot know: the grid's size reaches it only at run time, and is never 0. */
static inline vir_value *vir_never(vir_builder *b) {
  return vir_build_imm(b, VIR_OP_EQ, vir_build_axis(b, VIR_OP_GRID_SIZE, 0), 0);
}

static inline vir_value *vir_times_plus(vir_builder *b, vir_value *x, uint64_t factor, vir_value *y) {
  return vir_add(b, vir_build_imm(b, VIR_OP_MUL, x, factor), y);
}

#endif
