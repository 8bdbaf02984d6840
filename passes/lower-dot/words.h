/* The operands of a dot product, as the u32 words that instructions take. */
#ifndef VIR_PASSES_LOWER_DOT_WORDS_H
#define VIR_PASSES_LOWER_DOT_WORDS_H

#include "analysis/ranges.h"
#include "ir/rewrite.h"

typedef struct vir_packer {
  vir_rewriter *r;
  vir_ranges ranges;  /* Of the old body. */
  vir_value **loaded; /* By the id of an old load of a vector: the same bytes, loaded as words. */
} vir_packer;

/* Follows the copy of an old load. If the element is a vector that fills whole words, it loads them too, and leaves
 * dce to drop whichever load is not used. */
void vir_load_words(vir_packer *p, const vir_value *load);

/* `old` is a packed word, or a vector of 8- or 16-bit components. Zeros fill up the last word. */
uint32_t vir_word_count(const vir_value *old);
vir_value *vir_word_of(vir_packer *p, const vir_value *old, uint32_t index);

/* A bound on the bytes of `old`, read as unsigned. */
uint32_t vir_largest_byte(vir_packer *p, const vir_value *old);

#endif
