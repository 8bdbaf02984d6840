/* Seeded random numbers: SplitMix64. */
#ifndef VIR_TEST_FORMATS_DICE_H
#define VIR_TEST_FORMATS_DICE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dice {
  uint64_t state;
} dice;

static inline uint32_t roll_bits(dice *d) {
  uint64_t z = d->state += UINT64_C(0x9e3779b97f4a7c15);
  z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
  return (uint32_t)((z ^ z >> 31) >> 32);
}

/* Both ends are included. */
static inline uint32_t roll(dice *d, uint32_t least, uint32_t most) {
  return least + roll_bits(d) % (most - least + 1);
}
static inline bool one_in(dice *d, uint32_t count) { return roll_bits(d) % count == 0; }

/* From -1 to 1. */
static inline float roll_float(dice *d) { return (float)roll(d, 0, 1 << 24) * 0x1p-23F - 1; }

#define PICK(d, array) ((array)[roll_bits(d) % (sizeof(array) / sizeof((array)[0]))])

#endif
