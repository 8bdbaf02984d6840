/* The arithmetic of lower-matmul, which all devices share.
 *
 * A lane has one row of weights, and works through it a *group* at a time: the values that share their scales. It
 * *unpacks* the group into words, and then *multiplies* those with the activations of one or more items. Each group of
 * activations has been made a *record*. For a product in integers that is their quads of int8, their step
 * d, and d times their sum; for one in floats, the activations themselves. */
#ifndef VIR_PASSES_LOWER_MATMUL_PRODUCT_H
#define VIR_PASSES_LOWER_MATMUL_PRODUCT_H

#include "blocks/packing.h"
#include "ir/matmul.h"
#include "passes/idioms.h"
#include "passes/pass.h"

#define VIR_IN_EACH_BYTE(byte) ((byte) * UINT32_C(0x01010101))

enum { VIR_GREATEST_DIGIT = 8 }; /* In magnitude. */

/* How quads are multiplied. */
typedef enum vir_dot_way {
  VIR_DOT_FLOATS,   /* Not as quads at all. */
  VIR_DOT_UNSIGNED, /* By a dot product of unsigned weights and signed activations. */
  VIR_DOT_SIGNED,   /* By one of signed bytes. */
  VIR_DOT_PAIRS,    /* Into sums of 16 bits, as long as they cannot overflow. */
  VIR_DOT_HALVES,   /* Widened to 16 bits, where they are too large for pairs and are used many times. */
  VIR_DOT_MATRICES, /* As cooperative matrices of signed bytes. */
} vir_dot_way;

/* The plan for one matmul. */
typedef struct vir_product_plan {
  const vir_value *matmul;
  const vir_target *target;
  const vir_packing *packing;
  vir_dot_way way;
  uint32_t digits;   /* 2 if the bytes are too large for pairs. An activation is then a digit plus 16 times another. */
  uint32_t per_sum;  /* The quads that one sum of pairs can take. */
  uint32_t bias;     /* What is taken from each byte, to make it signed. */
  float base;        /* The level of the byte 0. */
  bool has_offsets;  /* Or else the level of that byte is folded into the records. */
  uint32_t groups;   /* Of a span. */
  uint32_t words;    /* That hold the weights of one group, or one digit of its activations. */
  uint32_t unpacked; /* Words of one group. */
  uint32_t record;   /* Words. */
} vir_product_plan;

/* It takes `way` if the matmul can use integers. */
vir_product_plan vir_plan_product(vir_context *context, const vir_value *matmul, const vir_target *target,
                                  vir_dot_way way);

/* The span that a lane is reading. */
typedef struct vir_span_reader {
  vir_builder *b;
  const vir_product_plan *plan;
  vir_value *weights;
  vir_value *span; /* Counted from the first of the first tile. */
  vir_value *row;  /* In the tile. */

  /* For a GPU */
  bool clamps;     /* An index past the end becomes the last, which is quicker than a test. */
  vir_value *slab; /* If not NULL, groups count from this one of the span's runs of `slab_length` values. */
  uint32_t slab_length;
  vir_value *levels; /* From vir_share_levels. */
} vir_span_reader;

/* The weights as the elements in which a strip is read. The span has `length` of them, from first + header on. */
typedef struct vir_strip_view {
  vir_value *buffer, *first;
  uint32_t header, length;
} vir_strip_view;
vir_strip_view vir_view_strip(const vir_span_reader *reader, const vir_strip *strip);

/* Builds the loads that unpacking the slab will need, and simplify will share with it. */
void vir_load_slab(const vir_span_reader *reader);

/* Gives plan->unpacked values, all u32. */
vir_values vir_unpack_group(const vir_span_reader *reader, uint32_t group);

/* Gives a word of an item's record. */
typedef struct vir_record_source {
  vir_builder *b;
  vir_value *(*word_of)(const struct vir_record_source *source, uint32_t item, uint32_t word);
} vir_record_source;

/* Adds to each of `sums` the product of a group and an item's record. */
void vir_multiply_group(const vir_record_source *records, const vir_product_plan *plan, vir_values unpacked,
                        vir_values sums);

/* An activation is `step` times the whole number that is nearest to it times `inverse`. */
typedef struct vir_rounding {
  vir_value *step; /* NaN if the group has a value that is not finite. */
  vir_value *inverse;
} vir_rounding;

/* The bits of the greatest magnitude. They order as magnitudes do, with NaN on top. */
vir_value *vir_build_peak(vir_builder *b, vir_values values);
vir_rounding vir_build_rounding(vir_builder *b, vir_value *peak);
/* The last word of a record, from the sum of its whole numbers. */
vir_value *vir_build_record_sum(vir_builder *b, const vir_product_plan *plan, vir_value *steps, vir_value *step);

/* Shared memory of which the kernel writes each element before it reads it. */
static inline vir_value *vir_workspace(vir_builder *b, const vir_type *element, uint32_t count) {
  vir_value *shared = vir_shared(b, element, count);
  shared->imm = true;
  return shared;
}

#endif
