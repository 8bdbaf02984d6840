/* Seeded choices. */
#ifndef VIR_TEST_RANDOM_CHANCE_H
#define VIR_TEST_RANDOM_CHANCE_H

#include <stdint.h>

typedef struct chance {
  uint64_t state;
} chance;

/* SplitMix64, in which neighbouring seeds give unrelated streams. */
static inline uint64_t draw(chance *c) {
  uint64_t x = c->state += UINT64_C(0x9e3779b97f4a7c15);
  x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
  return x ^ x >> 31;
}

static inline uint32_t draw_below(chance *c, uint32_t limit) { return (uint32_t)((draw(c) >> 32) * limit >> 32); }

/* These take anything that has a `chance`. */
#define below(owner, limit) draw_below(&(owner)->chance, limit)
#define one_in(owner, n) (below(owner, n) == 0)
#define ONE_OF(owner, item_type, ...)                                                                                  \
  ((item_type[]){__VA_ARGS__}[below(owner, sizeof((item_type[]){__VA_ARGS__}) / sizeof(item_type))])
#define NAME_FROM(owner, ...) ONE_OF(owner, const char *, __VA_ARGS__)

#endif
