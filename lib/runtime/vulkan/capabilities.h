/* From a device's features and properties to a target, and from a target to the features to enable. */
#ifndef VIR_RUNTIME_VULKAN_CAPABILITIES_H
#define VIR_RUNTIME_VULKAN_CAPABILITIES_H

#include "ir/target.h"
#include "runtime/vulkan/instance.h"

/* All that the device can do in the instance's version. The name lies in scratch memory. */
vir_target vir_vk_target_of(const vir_vk *vk, const vir_vk_adapter *adapter);

/* The target with the driver's known quirks. One that needs what the device lacks is refused. */
vir_target vir_vk_adopt_target(const vir_vk *vk, const vir_vk_adapter *adapter, const vir_target *target);

/* Sets the features and extensions of `info` to the target's, in scratch memory. */
void vir_vk_enable_target(const vir_vk *vk, VkDeviceCreateInfo *info, const vir_target *target);

#endif
