/* The numbers that the items of a block format stand for, as IR. lower-quant and lower-matmul share it. */
#ifndef VIR_PASSES_LEVELS_H
#define VIR_PASSES_LEVELS_H

#include "ir/builder.h"
#include "ir/format.h"

/* Gives the bits of the item of a field that is in question, in an unsigned type with zeros above them. */
typedef struct vir_item_source {
  vir_builder *b;
  vir_value *(*bits_of)(const struct vir_item_source *source, const vir_field *field);
} vir_item_source;

/* From the bits of an item, as an item source gives them. */
vir_value *vir_build_level_of(vir_builder *b, const vir_factor *factor, vir_value *bits);

/* Both are f32. A product of no factors is 1. */
vir_value *vir_build_level(const vir_item_source *source, const vir_factor *factor);
vir_value *vir_build_product(const vir_item_source *source, const vir_product *product);

#endif
