/* Compiling a module for a device, and running it. */
#ifndef VIR_RUN_H
#define VIR_RUN_H

#include "vir/module.h"

typedef struct vir_device vir_device;
typedef struct vir_executable vir_executable;

/* The caller's memory for one parameter: a buffer's bytes, or a scalar's (one byte for a bool). A buffer is aligned to
 * the size of its scalars, and one that is written overlaps no other. */
typedef struct vir_argument {
  void *data;
  size_t size;
} vir_argument;

/* The reference interpreter. It runs the IR as it is, before or after any pass. The caller owns *out. */
VIR_API vir_status vir_device_open_interpreter(vir_device **out, vir_context *context);

/* Free the device's executables first. Accepts NULL. */
VIR_API void vir_device_free(vir_device *device);

/* Makes the entry called `entry` (see vir_module_find_entry) ready to run. The module is left as it is, and may be
 * freed at once. The caller owns *out. */
VIR_API vir_status vir_compile(vir_executable **out, vir_device *device, const vir_module *module, const char *entry);

/* Runs to the end, with one argument for each parameter. `grid` is three counts of workgroups, in which 0 counts as 1.
 * If it is NULL, the grid has a lane for each element of the longest result. */
VIR_API vir_status vir_run(vir_executable *executable, const vir_argument *arguments, size_t count,
                           const uint32_t *grid);

VIR_API void vir_executable_free(vir_executable *executable); /* Accepts NULL. */

#endif
