/* The operands of one matmul, and what it must give. */
#ifndef VIR_TEST_FORMATS_PRODUCT_H
#define VIR_TEST_FORMATS_PRODUCT_H

#include "dice.h"
#include "vir/format.h"

typedef struct product {
  vir_weights weights;
  uint32_t batch;
  bool is_int8;
  uint32_t group; /* The activations that are rounded with one step. */

  float *dequantized;
  float *activations;
  float *seen; /* The activations, after any rounding. */

  /* By item and row. */
  double *exact;
  double *size;  /* The sum of the magnitudes of all terms, to which rounding errors are in proportion. */
  double *slack; /* How far rounding the levels of a codebook to bytes can move the product. */
} product;

/* Fills in all but the format, the shape and is_int8. Scales are finite and differ. Some rows hold only the extreme
 * codes, some items only the extreme activations, and some blocks and groups only zeros. */
void product_fill(product *p, vir_context *context, dice *d);
void product_free(product *p);

/* The group of a product in that format, and the bytes that it takes when it is repacked, for each of its own. */
uint32_t group_of(vir_context *context, const vir_type *format);
double growth_of(vir_context *context, const vir_type *format, const vir_target *target);

#endif
