/* What the parts of lower-quant share. */
#ifndef VIR_PASSES_LOWER_QUANT_WORDS_H
#define VIR_PASSES_LOWER_QUANT_WORDS_H

#include "analysis/effects.h"
#include "analysis/uniformity.h"
#include "passes/lower-quant/codec.h"
#include "passes/pass.h"
#include "passes/update.h"

/* The bit struct or quant array that an access goes to, or NULL. */
static inline const vir_type *vir_accessed_container(const vir_value *inst) {
  return vir_op_is(inst->op, VIR_ACCESS) ? vir_container_of(vir_arg(inst, 0)->type->element) : NULL;
}

/* The buffer that an old access works on, as `word`s of the new body. */
static inline vir_value *vir_words_of(vir_rewriter *r, const vir_value *access, const vir_type *word) {
  return vir_view(r->b, vir_mapped(r, vir_buffer_root(vir_arg(access, 0))), word);
}

/* Sets the bits of `mask` in a word to those of `bits`. If that is all of `usable`, no other lane has a part in it. */
void vir_store_bits(vir_builder *b, vir_value *words, vir_value *index, vir_value *bits, vir_value *mask,
                    uint64_t usable);

/* An element of a quant array at the bottom of a word, and how far up it belongs. */
vir_value *vir_encode_element(vir_builder *b, const vir_type *array, vir_value *value);
vir_value *vir_element_shift(vir_builder *b, const vir_type *array, vir_value *index);

/* ownership.c: by the id of a buffer's root, whether no two lanes write to one of its words. */
const bool *vir_find_owned_buffers(const vir_func *func);

/* Each of these makes a lane stand for the neighbours along x that fill a word of a quant array, if the kernel allows
 * it. slice.c does their work at once, on words of single bits; coarsen.c does it in turn. */
bool vir_slice_lanes(vir_func *kernel);
bool vir_coarsen_lanes(vir_func *kernel);

/* For those two: whether `count` lanes may become one, whether an index is theirs in one word, and the change to the
 * kernel's attributes. */
bool vir_can_merge_lanes(const vir_func *kernel, uint32_t count);
static inline bool vir_spans_word(vir_spread index, uint32_t count) {
  return vir_is_consecutive(index) && index.zeros >= vir_trailing_zeros(count);
}
void vir_merge_lanes(vir_func *kernel, uint32_t count);
static inline bool vir_is_id_along_x(const vir_value *inst) {
  return (inst->op == VIR_OP_GLOBAL_ID || inst->op == VIR_OP_LOCAL_ID) && inst->imm == 0;
}

#endif
