/* How a seed is run: on which target, with how many threads, and in what dialect its sample must be for that. */
#ifndef VIR_TEST_RANDOM_SETUP_H
#define VIR_TEST_RANDOM_SETUP_H

#include "sample.h"
#include "vir/run.h"

typedef enum way { PASSES, CPU, VULKAN, WIRE, WAYS } way;

enum { TARGET_SIZE = 400 };

typedef struct setup {
  char target_text[TARGET_SIZE];
  const vir_target *target;
  uint32_t threads;
  dialect dialect;
  vir_device *device;       /* Of CPU and VULKAN. */
  const vir_target *vulkan; /* All that the Vulkan device can do, once that is known. */
} setup;

/* Takes the setup of an earlier seed, or zeros, and keeps its device if that suits. */
bool setup_choose(setup *s, vir_context *context, way w, uint64_t seed);

#endif
