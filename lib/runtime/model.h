/* A compiled model: the programs that lower-events has made of it. */
#ifndef VIR_RUNTIME_MODEL_H
#define VIR_RUNTIME_MODEL_H

#include "runtime/device.h"

typedef enum vir_model_program {
  VIR_MODEL_FILL,
  VIR_MODEL_VALUES,
  VIR_MODEL_SUM,
  VIR_MODEL_GRADIENT,
  VIR_MODEL_PROGRAMS
} vir_model_program;

struct vir_model {
  vir_device *device;
  vir_module *module; /* A copy, lowered to programs. */
  const char *name;
  vir_model_info info;
  uint32_t outputs, cached; /* Reals for each event. */
  const vir_param *own;     /* Its own parameters, which each program takes last. */
  size_t argument_count;    /* Of those. */
  bool with_gradient;
  vir_executable *executables[VIR_MODEL_PROGRAMS];
};

/* Compiles the program when it is first needed. */
vir_executable *vir_model_executable(vir_model *model, vir_model_program which);

#endif
