/* Listing, opening and closing Vulkan devices. */
#include "runtime/vulkan/capabilities.h"
#include "runtime/vulkan/pipelines.h"
#include "runtime/vulkan/recording.h"
#include "vir/vulkan.h"

#include <stdlib.h>

static uint32_t newest_minor(void) { return vir_vulkan_target(UINT32_MAX).vulkan_minor; }

typedef struct listing {
  vir_vk vk;
  void (*visit)(const vir_vulkan_info *info, void *data);
  void *data;
} listing;

static void list_devices(void *data) {
  listing *l = data;
  vir_vk_open(&l->vk);
  vir_vk_adapters adapters = vir_vk_find_adapters(&l->vk);
  for (uint32_t i = 0; i < adapters.count; i++) {
    const vir_vk_adapter *adapter = &adapters.items[i];
    vir_vulkan_info info = {i, adapter->properties.deviceName, adapter->kind, vir_vk_target_of(&l->vk, adapter).name};
    l->visit(&info, l->data);
  }
}

vir_status vir_vulkan_list_devices(vir_context *context, void (*visit)(const vir_vulkan_info *info, void *data),
                                   void *data) {
  VIR_NEED(NULL, context);
  VIR_NEED(context, visit);
  listing l = {{context, .minor = newest_minor()}, visit, data};
  vir_status status = vir_try(context, list_devices, &l);
  vir_vk_close(&l.vk);
  return status;
}

static void close_device(vir_device *device) {
  vir_gpu *gpu = (vir_gpu *)device;
  if (gpu->handle) {
    vir_vk_free_heaps(gpu);
    gpu->vk.DestroyFence(gpu->handle, gpu->fence, NULL);
    gpu->vk.DestroyCommandPool(gpu->handle, gpu->command_pool, NULL);
    gpu->vk.DestroyDevice(gpu->handle, NULL);
  }
  vir_vk_close(&gpu->vk);
  free(gpu);
}

static void choose_adapter(vir_gpu *gpu, const vir_vulkan_options *options) {
  vir_context *context = gpu->base.context;
  vir_vk_adapters adapters = vir_vk_find_adapters(&gpu->vk);
  if (options->index >= adapters.count)
    vir_fail(context, VIR_ERROR_TARGET, "there is no Vulkan device %u; the last is %zu, %s", options->index,
             adapters.count - 1, adapters.items[adapters.count - 1].properties.deviceName);
  gpu->adapter = adapters.items[options->index];
  gpu->target = options->target ? vir_vk_adopt_target(&gpu->vk, &gpu->adapter, options->target)
                                : vir_vk_target_of(&gpu->vk, &gpu->adapter);
  gpu->target.name = vir_format(&context->arena, "%s", gpu->target.name);
}

static void make_device(vir_gpu *gpu) {
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = gpu->adapter.family,
                                   .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queue};
  vir_vk_enable_target(&gpu->vk, &info, &gpu->target);
  VkDevice handle = VK_NULL_HANDLE;
  VIR_VK_CALL(&gpu->vk, CreateDevice, gpu->adapter.handle, &info, NULL, &handle);
  gpu->handle = handle;
  gpu->vk.GetDeviceQueue(handle, gpu->adapter.family, 0, &gpu->queue);

  VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = gpu->adapter.family};
  VIR_GPU_MAKE(gpu, CreateCommandPool, &gpu->command_pool, &pool, NULL);
  VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VIR_GPU_MAKE(gpu, CreateFence, &gpu->fence, &fence, NULL);
}

typedef struct opening {
  vir_context *context;
  vir_vulkan_options options;
  vir_gpu *gpu;
} opening;

static void open_device(void *data) {
  opening *o = data;
  const vir_target *target = o->options.target;
  if (target && !target->vulkan_minor)
    vir_fail(o->context, VIR_ERROR_TARGET,
             "a Vulkan device cannot run code for %s\nnote: use a target such as 'vulkan1.1', or none", target->name);
  vir_gpu *gpu = o->gpu = malloc(sizeof *gpu);
  if (!gpu)
    vir_fail_memory(o->context);
  *gpu = (vir_gpu){.base = {o->context, vir_vk_prepare, .release = vir_vk_release, .close = close_device,
                            .queue = &vir_vk_queue, .target = &gpu->target},
                   .vk = {o->context, .minor = target ? target->vulkan_minor : newest_minor()}};
  vir_vk_open(&gpu->vk);
  choose_adapter(gpu, &o->options);
  make_device(gpu);
}

vir_status vir_device_open_vulkan(vir_device **out, vir_context *context, const vir_vulkan_options *options) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  opening o = {.context = context};
  VIR_READ_OPTIONS(context, &o.options, options);
  vir_status status = vir_try(context, open_device, &o);
  if (status != VIR_OK && o.gpu)
    close_device(&o.gpu->base);
  *out = status == VIR_OK ? &o.gpu->base : NULL;
  return status;
}
