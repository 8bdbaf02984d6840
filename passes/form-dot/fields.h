/* Recognizes the products of small numbers that are unpacked from words. */
#ifndef VIR_PASSES_FORM_DOT_FIELDS_H
#define VIR_PASSES_FORM_DOT_FIELDS_H

#include "ir/ir.h"

/* The number (code ^ flip) + bias, where the code is `width` bits of a word. It fits a signed or an unsigned byte.
 * In two's complement, `flip` is the code's top bit and `bias` is -flip. */
typedef struct vir_word_field {
  const vir_value *word; /* A 32-bit integer. */
  uint32_t offset, width, flip;
  int32_t bias;
} vir_word_field;

static inline int32_t vir_greatest_of(vir_word_field field) { return field.bias + (1 << field.width) - 1; }

/* Whether an integer or a float is such a number, however it is computed. */
bool vir_read_field(const vir_func *func, const vir_value *value, vir_word_field *field);

typedef struct vir_field_product {
  vir_word_field x, y;
} vir_field_product;

/* A side array: the two fields whose product a value is, or NULL. An fma has those of its own product. The array is
 * NULL itself if the function has no such product. */
const vir_field_product **vir_find_products(const vir_func *func);

#endif
