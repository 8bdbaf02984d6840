/* The host's monotonic clock. */
#ifndef VIR_SUPPORT_CLOCK_H
#define VIR_SUPPORT_CLOCK_H

#include <time.h>

static inline double vir_now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

#endif
