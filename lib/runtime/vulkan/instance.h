/* The loader, an instance, and the physical devices that it has. */
#ifndef VIR_RUNTIME_VULKAN_INSTANCE_H
#define VIR_RUNTIME_VULKAN_INSTANCE_H

#include "support/context.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

typedef struct vir_vk {
  vir_context *context;
  void *library;
  VkInstance instance;
  uint32_t minor; /* Nothing newer than Vulkan 1.`minor` is used. */
#define VIR_VK(name) PFN_vk##name name;
#include "runtime/vulkan/functions.def"
#undef VIR_VK
  PFN_vkGetInstanceProcAddr find; /* For the functions of extensions. */
} vir_vk;

/* Calls a function that gives a VkResult, and fails if that is an error. */
#define VIR_VK_CALL(vk, name, ...) vir_vk_check(vk, (vk)->name(__VA_ARGS__), "vk" #name)
void vir_vk_check(const vir_vk *vk, VkResult result, const char *function);

/* `vk` starts with its context and its minor version. It must be closed even if this fails. */
void vir_vk_open(vir_vk *vk);
void vir_vk_close(const vir_vk *vk);

/* A physical device that vir can use. */
typedef struct vir_vk_adapter {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  const char *kind;
  uint32_t family;         /* Of queues that compute. */
  uint32_t timestamp_bits; /* 0 if those have no clock. */
} vir_vk_adapter;

typedef VIR_LIST(vir_vk_adapter) vir_vk_adapters;

/* At least one, with the likely fastest first. The list lies in scratch memory. */
vir_vk_adapters vir_vk_find_adapters(const vir_vk *vk);

#endif
