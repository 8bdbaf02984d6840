/* A libvulkan.so.1 that stands in front of the real one, and makes its device worse as the environment says.
 *
 *   MOCK_FAIL=FUNCTION MOCK_RESULT=N   The function does nothing, and gives that VkResult.
 *   MOCK_WEAK=1                        The device has low limits and no clock. To pass a limit aborts.
 *   MOCK_TRACE=1                       Dispatches, fills, barriers and submissions are printed. */
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, RANGE = 65536, BUFFERS = 4, ALLOCATIONS = 3 };
static const uint32_t group_counts[3] = {3, 2, 2};

#define WRAPPED(X)                                                                                                     \
  X(GetPhysicalDeviceProperties)                                                                                       \
  X(GetPhysicalDeviceQueueFamilyProperties)                                                                            \
  X(UpdateDescriptorSets) X(CmdDispatch) X(CmdFillBuffer) X(CmdPipelineBarrier) X(QueueSubmit)

#define DECLARE(name) static PFN_vk##name real_##name;
WRAPPED(DECLARE)

static void trace(const char *command) {
  if (getenv("MOCK_TRACE"))
    puts(command);
}

static void need_if_weak(int condition) {
  if (getenv("MOCK_WEAK") && !condition)
    abort();
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
  real_GetPhysicalDeviceProperties(device, properties);
  if (!getenv("MOCK_WEAK"))
    return;
  VkPhysicalDeviceLimits *limits = &properties->limits;
  memcpy(limits->maxComputeWorkGroupCount, group_counts, sizeof group_counts);
  limits->minStorageBufferOffsetAlignment = ALIGNMENT;
  limits->maxStorageBufferRange = RANGE;
  limits->maxPerStageDescriptorStorageBuffers = BUFFERS;
  limits->maxMemoryAllocationCount = ALLOCATIONS;
}

static void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice device, uint32_t *count,
                                                   VkQueueFamilyProperties *families) {
  real_GetPhysicalDeviceQueueFamilyProperties(device, count, families);
  for (uint32_t i = 0; families && getenv("MOCK_WEAK") && i < *count; i++)
    families[i].timestampValidBits = 0;
}

static void UpdateDescriptorSets(VkDevice device, uint32_t count, const VkWriteDescriptorSet *writes,
                                 uint32_t copy_count, const VkCopyDescriptorSet *copies) {
  for (uint32_t i = 0; i < count; i++)
    need_if_weak(writes[i].pBufferInfo->offset % ALIGNMENT == 0 && writes[i].pBufferInfo->range <= RANGE);
  real_UpdateDescriptorSets(device, count, writes, copy_count, copies);
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  trace("dispatch");
  need_if_weak(x <= group_counts[0] && y <= group_counts[1] && z <= group_counts[2]);
  real_CmdDispatch(commands, x, y, z);
}

static void CmdFillBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                          uint32_t word) {
  trace("fill");
  real_CmdFillBuffer(commands, buffer, offset, size, word);
}

static void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags before, VkPipelineStageFlags after,
                               VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier *barriers,
                               uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                               const VkImageMemoryBarrier *images) {
  trace("barrier");
  real_CmdPipelineBarrier(commands, before, after, flags, count, barriers, buffer_count, buffers, image_count, images);
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *submissions, VkFence fence) {
  trace("submit");
  return real_QueueSubmit(queue, count, submissions, fence);
}

/* It stands for a function with any parameters, which its caller cleans up. */
static VkResult fail(void) {
  const char *result = getenv("MOCK_RESULT");
  return (VkResult)(result ? strtol(result, NULL, 10) : 0);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *function) {
  const char *failing = getenv("MOCK_FAIL");
  if (failing && strcmp(function, failing) == 0)
    return (PFN_vkVoidFunction)fail;
  void *loader = dlopen(REAL_LOADER, RTLD_NOW);
  PFN_vkVoidFunction real = ((PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr"))(instance, function);
#define WRAP(name)                                                                                                     \
  if (strcmp(function, "vk" #name) == 0) {                                                                             \
    real_##name = (PFN_vk##name)real;                                                                                  \
    return (PFN_vkVoidFunction)name;                                                                                   \
  }
  WRAPPED(WRAP)
  return real;
}
