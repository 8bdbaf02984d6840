/* Rewriting a `for` turn by turn. */
#ifndef VIR_PASSES_TURNS_H
#define VIR_PASSES_TURNS_H

#include "ir/rewrite.h"

/* Rewrites the loop's body at the cursor, for one turn. Returns the next carried values. */
static inline vir_values vir_rewrite_turn(vir_rewriter *r, const vir_value *loop, vir_value *index,
                                          vir_values carried) {
  vir_map_all(r, loop->regions[0]->params, vir_prepend(r->b, index, carried));
  return vir_rewrite_region(r, loop->regions[0]);
}

/* Rewrites the loop as straight code, for the indices from `from` up to `to`. */
static inline void vir_flatten_loop(vir_rewriter *r, const vir_value *loop, uint64_t from, uint64_t to) {
  vir_values carried = vir_mapped_all(r, vir_loop_inits(loop));
  for (uint64_t index = from; index < to; index += loop->imm)
    carried = vir_rewrite_turn(r, loop, vir_const_u32(r->b, (uint32_t)index), carried);
  vir_map_all(r, loop->results, carried);
}

static inline vir_value *vir_count_turns(vir_rewriter *r, const vir_value *loop) {
  vir_value *distance = vir_sub_sat(r->b, vir_mapped(r, vir_arg(loop, 1)), vir_mapped(r, vir_arg(loop, 0)));
  return vir_build_divide_up(r->b, distance, (uint32_t)loop->imm);
}

/* The loop's index in a turn, counted from 0. */
static inline vir_value *vir_index_in_turn(vir_rewriter *r, const vir_value *loop, vir_value *turn) {
  vir_value *distance = vir_build_imm(r->b, VIR_OP_MUL, turn, loop->imm);
  return vir_add(r->b, vir_mapped(r, vir_arg(loop, 0)), distance);
}

#endif
