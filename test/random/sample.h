/* A random kernel or program, with the grid and the data to run it on. All of it follows from a seed and a dialect.
 *
 * It is valid and free of races, and keeps clear of all slack in the ops' meanings. So every way of running it must
 * give the same bits, or else every way must trap. */
#ifndef VIR_TEST_RANDOM_SAMPLE_H
#define VIR_TEST_RANDOM_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { MOST_ARGUMENTS = 20, MOST_ARGUMENT_SIZE = 1 << 20, NAME_SIZE = 40 };

/* Those before MADD_PAIRS_US add to a sum, which is an integer in those before MADD2_BF16. */
/* clang-format off */
typedef enum madd {
  MADD4_SS, MADD4_UU, MADD4_US, MADD4_US_SAT, MADD2_SS, MADD2_BF16, MADD_PAIRS_US, ADD_HALVES, LOOKUP_BYTES,
  MADDS
} madd;
/* clang-format on */

typedef struct madd_info {
  const char *name;
  const char *capabilities[3]; /* Any one gives a target the op. */
} madd_info;
extern const madd_info madds[MADDS];

typedef struct coop_shape {
  uint32_t rows, columns, depth;
} coop_shape;

/* What a way of running would refuse, or leaves open. */
typedef struct dialect {
  bool lacks_floats, lacks_f64, lacks_wide_atomics;
  bool divides_roughly; /* Then nothing takes a float quotient or root, as the math functions do. */
  bool must_flush;
  bool flushes_f64; /* The device may. */
  bool has_f16;     /* Then an fma of f16 rounds once, and not twice. */
  bool is_wire;     /* It must get past the wire writer and vyre's reference interpreter. */
  uint32_t gang;    /* 0 leaves the width to the compiler. */
  uint32_t madds;   /* A bit for each that the target has. */
  coop_shape coop;  /* Zeros if the target has no cooperative matrices. */
} dialect;

typedef struct argument {
  char name[NAME_SIZE];
  unsigned char *bytes;
  size_t size;
  unsigned element_bits;
} argument;

typedef struct sample {
  char *text;
  size_t text_size;
  uint32_t grid[3];
  argument arguments[MOST_ARGUMENTS];
  size_t argument_count;
  bool has_math; /* Then only the kernel after expand-math has exact results. */
} sample;

void sample_generate(sample *s, uint64_t seed, dialect d);
void sample_free(sample *s);

#endif
