/* The time, for the tools that measure it. */
#ifndef VIR_TOOLS_CLOCK_H
#define VIR_TOOLS_CLOCK_H

#include <time.h>

static inline double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

#endif
