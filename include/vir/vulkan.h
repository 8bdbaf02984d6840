/* The Vulkan device. It opens libvulkan.so.1 at run time, and needs Vulkan 1.1. */
#ifndef VIR_VULKAN_H
#define VIR_VULKAN_H

#include "vir/run.h"
#include "vir/target.h"

/* Valid only during the call of the visitor. New fields are only appended. */
typedef struct vir_vulkan_info {
  uint32_t index;
  const char *name;
  const char *kind;   /* "discrete GPU", "integrated GPU", "virtual GPU", "CPU" or "other". */
  const char *target; /* All that it can do, as text for vir_target_parse. */
} vir_vulkan_info;

/* Calls `visit`, which must not call into vir, for each device, in the order of the kinds above. Finding none is an
 * error. */
VIR_API vir_status vir_vulkan_list_devices(vir_context *context, void (*visit)(const vir_vulkan_info *info, void *data),
                                           void *data);

typedef struct vir_vulkan_options {
  size_t size;              /* sizeof(vir_vulkan_options); new fields are only appended. */
  const vir_target *target; /* NULL means the device's own. Another must need nothing that the device lacks. */
  uint32_t index;           /* Of the device, in the list. */
} vir_vulkan_options;
#define VIR_VULKAN_OPTIONS_INIT {sizeof(vir_vulkan_options), NULL, 0}

/* Compiles to SPIR-V, and runs that with no feature enabled but the target's. `options` may be NULL. The caller owns
 * *out. Once a call has reported that the device is lost, all that is left to do is to free it. */
VIR_API vir_status vir_device_open_vulkan(vir_device **out, vir_context *context, const vir_vulkan_options *options);

#endif
