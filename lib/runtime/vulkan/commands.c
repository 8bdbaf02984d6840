#include "runtime/vulkan/commands.h"

#include "support/clock.h"

enum {
  STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
  ACCESSES = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_READ_BIT |
             VK_ACCESS_TRANSFER_WRITE_BIT,
  MOST_ACCESSES = 256, /* A barrier is cheaper than a search among more. */
  SETS_PER_POOL = 128,
  DESCRIPTORS_PER_POOL = 8 * SETS_PER_POOL,
};

static void barrier(vir_vk_commands *c, VkPipelineStageFlags later_stages, VkAccessFlags later_accesses) {
  if (!c->stages)
    return;
  VkAccessFlags writes = (c->stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_WRITE_BIT : 0) |
                         (c->stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_WRITE_BIT : 0);
  VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = writes, .dstAccessMask = later_accesses};
  c->gpu->vk.CmdPipelineBarrier(c->handle, c->stages, later_stages, 0, 1, &memory, 0, NULL, 0, NULL);
  c->stages = 0;
  c->accesses.count = 0;
}

static bool clash(vir_vk_access a, vir_vk_access b) {
  return (a.is_written || b.is_written) && a.place.buffer == b.place.buffer &&
         a.place.offset < b.place.offset + b.place.range && b.place.offset < a.place.offset + a.place.range;
}

void vir_vk_touch(vir_vk_commands *c, VkPipelineStageFlags stage, const vir_vk_access *accesses, size_t count) {
  bool waits = c->accesses.count > MOST_ACCESSES;
  for (size_t i = 0; i < c->accesses.count && !waits; i++)
    for (size_t k = 0; k < count; k++)
      waits |= clash(c->accesses.items[i], accesses[k]);
  if (waits)
    barrier(c, STAGES, ACCESSES);
  for (size_t k = 0; k < count; k++)
    VIR_PUSH(&c->arena, c->accesses, accesses[k]);
  c->stages |= stage;
}

void vir_vk_copy(vir_vk_commands *c, vir_vk_place to, vir_vk_place from) {
  vir_vk_touch(c, VK_PIPELINE_STAGE_TRANSFER_BIT, (vir_vk_access[]){{to, true}, {from, false}}, 2);
  c->gpu->vk.CmdCopyBuffer(c->handle, from.buffer, to.buffer, 1, &(VkBufferCopy){from.offset, to.offset, to.range});
}

void vir_vk_clear(vir_vk_commands *c, vir_vk_place place) {
  vir_vk_touch(c, VK_PIPELINE_STAGE_TRANSFER_BIT, &(vir_vk_access){place, true}, 1);
  c->gpu->vk.CmdFillBuffer(c->handle, place.buffer, place.offset, place.range, 0);
}

void vir_vk_timestamp(vir_vk_commands *c, uint32_t index) {
  barrier(c, STAGES, ACCESSES);
  if (c->timestamps)
    c->gpu->vk.CmdWriteTimestamp(c->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, c->timestamps, index);
}

/* Each list grows before there is something to put in it, so that a failure leaks nothing. */
vir_block vir_vk_take_block(vir_vk_commands *c, vir_vk_heap heap, size_t size) {
  VIR_PUSH(&c->arena, c->blocks, (vir_block){0});
  return c->blocks.items[c->blocks.count - 1] = vir_vk_allocate(c->gpu, heap, size);
}

static void add_pool(vir_vk_commands *c, uint32_t descriptors) {
  VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, descriptors};
  VkDescriptorPoolCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = SETS_PER_POOL,
                                     .poolSizeCount = 1, .pPoolSizes = &size};
  VIR_PUSH(&c->arena, c->pools, VK_NULL_HANDLE);
  VIR_GPU_MAKE(c->gpu, CreateDescriptorPool, &c->pools.items[c->pools.count - 1], &info, NULL);
  c->sets_left = SETS_PER_POOL;
  c->descriptors_left = descriptors;
}

VkDescriptorSet vir_vk_take_set(vir_vk_commands *c, VkDescriptorSetLayout layout, uint32_t count) {
  if (!c->sets_left || count > c->descriptors_left)
    add_pool(c, VIR_MAX(count, DESCRIPTORS_PER_POOL));
  c->sets_left--;
  c->descriptors_left -= count;
  VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                      .descriptorPool = c->pools.items[c->pools.count - 1], .descriptorSetCount = 1,
                                      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  VIR_GPU_CALL(c->gpu, AllocateDescriptorSets, &info, &set);
  return set;
}

void vir_vk_begin(vir_vk_commands *c) {
  const vir_gpu *gpu = c->gpu;
  VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = gpu->command_pool,
                                      .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY, .commandBufferCount = 1};
  VIR_GPU_MAKE(gpu, AllocateCommandBuffers, &c->handle, &info);
  VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  VIR_VK_CALL(&gpu->vk, BeginCommandBuffer, c->handle, &begin);
  if (gpu->adapter.timestamp_bits) {
    VkQueryPoolCreateInfo queries = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2};
    VIR_GPU_MAKE(gpu, CreateQueryPool, &c->timestamps, &queries, NULL);
    gpu->vk.CmdResetQueryPool(c->handle, c->timestamps, 0, 2);
  }
}

/* The host, and every later submission, sees all that this one wrote. */
void vir_vk_end(vir_vk_commands *c) {
  c->stages = STAGES;
  barrier(c, STAGES | VK_PIPELINE_STAGE_HOST_BIT, ACCESSES | VK_ACCESS_HOST_READ_BIT);
  VIR_VK_CALL(&c->gpu->vk, EndCommandBuffer, c->handle);
}

static double between_timestamps(const vir_vk_commands *c) {
  uint64_t ticks[2];
  VIR_GPU_CALL(c->gpu, GetQueryPoolResults, c->timestamps, 0, 2, sizeof ticks, ticks, sizeof ticks[0],
               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  uint64_t elapsed = (ticks[1] - ticks[0]) & UINT64_MAX >> (64 - c->gpu->adapter.timestamp_bits);
  return (double)elapsed * vir_gpu_limits(c->gpu)->timestampPeriod * 1e-6;
}

double vir_vk_submit(const vir_vk_commands *c) {
  const vir_gpu *gpu = c->gpu;
  VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &c->handle};
  double start = vir_now_ms();
  VIR_GPU_CALL(gpu, ResetFences, 1, &gpu->fence);
  VIR_VK_CALL(&gpu->vk, QueueSubmit, gpu->queue, 1, &info, gpu->fence);
  VkResult waited = gpu->vk.WaitForFences(gpu->handle, 1, &gpu->fence, VK_TRUE, UINT64_MAX);
  /* What the commands use is about to be freed. */
  if (waited != VK_SUCCESS)
    gpu->vk.DeviceWaitIdle(gpu->handle);
  vir_vk_check(&gpu->vk, waited, "vkWaitForFences");
  return c->timestamps ? between_timestamps(c) : vir_now_ms() - start;
}

void vir_vk_free_commands(vir_vk_commands *c) {
  vir_gpu *gpu = c->gpu;
  gpu->vk.FreeCommandBuffers(gpu->handle, gpu->command_pool, 1, &c->handle);
  gpu->vk.DestroyQueryPool(gpu->handle, c->timestamps, NULL);
  for (size_t i = 0; i < c->pools.count; i++)
    gpu->vk.DestroyDescriptorPool(gpu->handle, c->pools.items[i], NULL);
  for (size_t i = c->blocks.count; i-- > 0;)
    if (c->blocks.items[i].storage)
      vir_vk_deallocate(gpu, &c->blocks.items[i]);
  vir_arena_free(&c->arena);
}
