/* What a device does. run.c does the rest for all of them: it checks arguments, infers grids and runs programs. */
#ifndef VIR_RUNTIME_DEVICE_H
#define VIR_RUNTIME_DEVICE_H

#include "ir/ir.h"
#include "vir/run.h"

/* One launch, checked: the arguments fit the kernel's parameters, and the grid is within VIR_MAX_GRID_LANES. */
typedef struct vir_launch {
  const vir_func *kernel; /* A kernel or a task. */
  const vir_argument *arguments;
  uint32_t grid[3];   /* As launched, which is what grid_size gives. */
  uint32_t groups[3]; /* The workgroups to run: the grid cut to the kernel's max_grid. None is 0. */
} vir_launch;

/* A device's own state follows this in a larger struct. The functions that can fail run under vir_try. */
struct vir_device {
  vir_context *context;
  /* Makes the kernels of `module` ready, and may lower it in place. What it stores in *code is released even if it then
   * fails. NULL if there is nothing to do. */
  void (*prepare)(vir_device *device, vir_module *module, void **code);
  void (*launch)(vir_device *device, void *code, const vir_launch *launch);
  void (*release)(void *code); /* Called only if *code is not NULL. */
  void (*close)(vir_device *device);
};

#endif
