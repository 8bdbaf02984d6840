/* The kernels under test. Each takes three buffers of words, and fills LANES words of `out` for each of its results. */
#ifndef TEST_DOT_KERNELS_H
#define TEST_DOT_KERNELS_H

#include "support/context.h"

enum { LANES = 256, INPUT_WORDS = LANES * 8, MOST_RESULTS = 24 };

typedef struct kernel {
  vir_arena *arena;
  const char *name;
  const char *text;
  const char *labels[MOST_RESULTS];
  unsigned results;
  bool rounds;   /* The order of its float sums shows. */
  bool has_sums; /* Each result is a sum of which form-dot makes dots. */
} kernel;

/* Returns false past the last. */
bool make_kernel(kernel *k, vir_arena *arena, size_t index);

#endif
