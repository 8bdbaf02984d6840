/* The interpreter as a device. Its code is a map of layouts, which lies in the module's arena. */
#include "interp/interp.h"
#include "passes/pass.h"
#include "runtime/device.h"

#include <stdlib.h>

static void prepare(vir_device *device, vir_module *module, void **code) {
  (void)device;
  vir_run_passes(module, VIR_PASSES(&vir_pass_infer_shapes), NULL);
  vir_map *layouts = *code = VIR_NEW(&module->arena, vir_map, 1);
  VIR_EACH_FUNC(func, module)
    if (func->kind != VIR_PROGRAM)
      vir_lay_out(layouts, func);
}

static void launch(vir_device *device, void *code, const vir_launch *launch) {
  (void)device;
  vir_interpret_kernel(vir_layout_of(code, launch->kernel), launch->arguments, launch->grid, launch->groups);
}

static void release(void *code) { (void)code; }
static void close_device(vir_device *device) { free(device); }

vir_status vir_device_open_interpreter(vir_device **out, vir_context *context) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  *out = malloc(sizeof **out);
  if (!*out)
    return vir_refuse_memory(context);
  **out = (vir_device){context, prepare, launch, release, close_device, .queue = &vir_host_queue};
  return VIR_OK;
}
