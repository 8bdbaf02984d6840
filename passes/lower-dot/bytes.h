/* The cheapest exact way to multiply two words of bytes on a target. */
#ifndef VIR_PASSES_LOWER_DOT_BYTES_H
#define VIR_PASSES_LOWER_DOT_BYTES_H

#include "ir/builder.h"
#include "ir/target.h"

typedef struct vir_bytes {
  vir_value *word; /* A u32. */
  bool is_signed;
  uint32_t largest; /* Of the four, read as unsigned. */
} vir_bytes;

/* sum + x . y, in u32, for a target of which vir_has_packed_dots holds. */
vir_value *vir_add_byte_dot(vir_builder *b, const vir_target *target, vir_value *sum, vir_bytes x, vir_bytes y);

#endif
