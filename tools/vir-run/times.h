/* What --bench reports. */
#ifndef VIR_RUN_TIMES_H
#define VIR_RUN_TIMES_H

#include <stdint.h>
#include <time.h>

typedef struct times {
  double compile_ms, run_ms;
  double fill_ms; /* Of a model: making its data set, with so many reals for an event. */
  uint32_t cached;
} times;

static inline double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

#endif
