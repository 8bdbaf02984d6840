/* Up to four products of fields that one packed dot product can take. */
#ifndef VIR_PASSES_FORM_DOT_GROUP_H
#define VIR_PASSES_FORM_DOT_GROUP_H

#include "ir/rewrite.h"
#include "passes/form-dot/fields.h"

/* One side of a group: like fields of a word, `stride` bits apart. Field k becomes byte k of the dot's operand. */
typedef struct vir_row {
  vir_word_field first; /* Field 0, even if the group has no product there. */
  uint64_t stride;
} vir_row;

/* All that the products of a group have in common. It has no padding, and serves as a key. */
typedef struct vir_rows {
  vir_row x, y;
} vir_rows;

/* Sets the rows to which a product belongs, and returns its place in them, or -1. Fields are a byte apart, but with
 * `is_dense`, narrow fields that lie side by side meet bytes. */
int vir_place_product(vir_field_product product, bool is_dense, vir_rows *rows);

/* Builds `sum`, a u32, plus the products at the places whose bits are set in `places`. */
vir_value *vir_add_group(vir_rewriter *r, vir_value *sum, vir_rows rows, unsigned places);

#endif
