/* A random kernel, with the grid and the data to run it on. All of it follows from one seed.
 *
 * The kernel is valid and free of races, and keeps clear of all slack in the ops' meanings. So every way of running it
 * must give the same bits, or else every way must trap. */
#ifndef VIR_TEST_RANDOM_SAMPLE_H
#define VIR_TEST_RANDOM_SAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { MOST_ARGUMENTS = 16, MOST_ARGUMENT_SIZE = 1 << 20, NAME_SIZE = 32 };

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
  bool has_math;         /* Then only the kernel after expand-math has exact results. */
  bool has_wide_atomics; /* Then it needs a target with int64. */
} sample;

void sample_generate(sample *s, uint64_t seed, bool must_flush);
void sample_free(sample *s);

#endif
