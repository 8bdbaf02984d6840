/* A change to a word that other lanes may be changing too. Between the two calls the caller builds the new word from
 * the old one, which the first returns. Unless the lane owns the word, that repeats until a compare-and-swap
 * succeeds. */
#ifndef VIR_PASSES_UPDATE_H
#define VIR_PASSES_UPDATE_H

#include "ir/builder.h"

typedef struct vir_update {
  vir_value *words, *index;
  bool is_owned, is_inbounds;
  vir_value *old;
} vir_update;

vir_value *vir_begin_update(vir_builder *b, vir_update *update);
/* Returns the word that was replaced. */
vir_value *vir_end_update(vir_builder *b, const vir_update *update, vir_value *word);

#endif
