/* An open Vulkan device, which the files of this folder share. */
#ifndef VIR_RUNTIME_VULKAN_GPU_H
#define VIR_RUNTIME_VULKAN_GPU_H

#include "ir/target.h"
#include "runtime/device.h"
#include "runtime/vulkan/instance.h"

typedef enum vir_vk_heap {
  VIR_VK_LOCAL,   /* The device's own memory. */
  VIR_VK_STAGING, /* Memory that the host can reach too. */
  VIR_VK_HEAP_COUNT,
} vir_vk_heap;

typedef struct vir_gpu {
  vir_device base;
  vir_vk vk;
  vir_vk_adapter adapter;
  vir_target target;
  VkDevice handle;
  VkQueue queue;
  VkCommandPool command_pool;
  VkFence fence;
  struct vir_vk_slab *slabs[VIR_VK_HEAP_COUNT]; /* Where small blocks come from now, or NULL. */
  uint32_t slab_count;
} vir_gpu;

#define VIR_GPU_CALL(gpu, name, ...) VIR_VK_CALL(&(gpu)->vk, name, (gpu)->handle, __VA_ARGS__)

/* Makes an object, and leaves `*out` alone if that fails: Vulkan need not. */
#define VIR_GPU_MAKE(gpu, name, out, ...)                                                                              \
  do {                                                                                                                 \
    __typeof__(*(out)) made = VK_NULL_HANDLE;                                                                          \
    VIR_GPU_CALL(gpu, name, __VA_ARGS__, &made);                                                                       \
    *(out) = made;                                                                                                     \
  } while (false)

static inline const VkPhysicalDeviceLimits *vir_gpu_limits(const vir_gpu *gpu) {
  return &gpu->adapter.properties.limits;
}

static inline const char *vir_gpu_name(const vir_gpu *gpu) { return gpu->adapter.properties.deviceName; }

#endif
