/* What the members of a bit struct, and the elements of a quant array, mean. Values are the bits of their compute
 * types. */
#ifndef VIR_INTERP_QUANT_H
#define VIR_INTERP_QUANT_H

#include "ir/quant.h"

typedef struct vir_packed_word {
  const vir_type *container;
  uint64_t bits;
  unsigned float_mode;
} vir_packed_word;

uint64_t vir_read_member(vir_packed_word word, uint32_t index);

/* These two return the word's new bits. `values` has a value for each member in the set `members`, by its index. */
uint64_t vir_write_members(vir_packed_word word, uint64_t members, const uint64_t *values);
uint64_t vir_add_to_member(vir_packed_word word, uint32_t index, uint64_t value);

#endif
