/* Runs the ops of one format on the interpreter and on a device. */
#ifndef VIR_TEST_FORMATS_TRIAL_H
#define VIR_TEST_FORMATS_TRIAL_H

#include "dice.h"
#include "vir/run.h"

typedef struct trial {
  vir_context *context;
  vir_device *interpreter, *device;
  const vir_target *target; /* For which weights are repacked. */
  bool lowers;              /* The device gets the module after the target's passes. */
  bool prints;              /* Each kernel. */
  uint64_t seed;
  dice dice;
} trial;

/* These return false after they have printed what went wrong. A second matmul of the kernel is in the `other` format.
 */
bool try_matmul(trial *t, const vir_type *format, const vir_type *other);
bool try_decode(trial *t, const vir_type *format);
bool try_repacked_size(trial *t, const vir_type *format);

#endif
