/* Between the members of a word and their values, in IR. lib/interp/quant.c is the definition. */
#ifndef VIR_PASSES_LOWER_QUANT_CODEC_H
#define VIR_PASSES_LOWER_QUANT_CODEC_H

#include "ir/builder.h"
#include "ir/quant.h"

/* A word in halves of 32 bits, since twice as many of those fit a vector. `high` is 0 in a word that has none. */
typedef struct vir_word {
  vir_value *low, *high;
} vir_word;

vir_word vir_split_word(vir_builder *b, vir_value *word);
vir_value *vir_join_word(vir_builder *b, vir_word word, const vir_type *type);

vir_value *vir_decode_member(vir_builder *b, const vir_type *container, uint32_t index, vir_word word);

/* The bits of the members in the set `members`, in their places, and zeros elsewhere. `values` is by member, and has
 * all that share an exponent with one of them. */
vir_word vir_encode_members(vir_builder *b, const vir_type *container, uint64_t members, vir_value *const *values);

#endif
