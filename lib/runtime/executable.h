/* An executable, and how one run of it becomes launches. */
#ifndef VIR_RUNTIME_EXECUTABLE_H
#define VIR_RUNTIME_EXECUTABLE_H

#include "abi/arguments.h"
#include "interp/interp.h"
#include "runtime/device.h"

struct vir_executable {
  vir_device *device;
  vir_module *module; /* A copy, which the device may lower. */
  const vir_func *entry;
  void *code;
  const vir_layout *program; /* Of an entry that is a program. */
  uint32_t min_lanes;
};

/* The arguments of vir_run. */
typedef struct vir_call {
  const vir_executable *executable;
  const vir_argument *arguments;
  size_t count;
  const uint32_t *grid;
  const vir_source *source; /* That of the executable's module, or a copy whose context is a workspace. */
} vir_call;

/* Takes the launches of a call, to do them or to record them. A launch is valid only until the function returns. */
typedef struct vir_launcher {
  void (*launch)(const vir_executable *executable, const vir_launch *launch, void *data);
  void *(*allocate)(size_t size, uint64_t depth, void *data); /* As in vir_host. */
  void *data;
} vir_launcher;

/* Checks the call, and hands over its launches in order. */
void vir_expand_call(const vir_call *call, const vir_launcher *launcher);

#endif
