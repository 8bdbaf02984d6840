/* What --bench reports. */
#ifndef VIR_RUN_TIMES_H
#define VIR_RUN_TIMES_H

#include "common/clock.h"

#include <stdint.h>

typedef struct times {
  double compile_ms, run_ms;
  double fill_ms; /* Of a model: making its data set, with so many reals for an event. */
  uint32_t cached;
} times;

#endif
