/* A command buffer with all that it uses. It gets a barrier only where a command depends on one before it. */
#ifndef VIR_RUNTIME_VULKAN_COMMANDS_H
#define VIR_RUNTIME_VULKAN_COMMANDS_H

#include "runtime/vulkan/heap.h"

typedef struct vir_vk_access {
  vir_vk_place place;
  bool is_written;
} vir_vk_access;

/* It starts as zeros but for the first two fields. */
typedef struct vir_vk_commands {
  vir_gpu *gpu;
  vir_arena arena;
  VkCommandBuffer handle;
  VkQueryPool timestamps;
  VIR_LIST(vir_block) blocks;
  VIR_LIST(VkDescriptorPool) pools;
  uint32_t sets_left, descriptors_left; /* In the last pool. */

  /* Since the last barrier. */
  VIR_LIST(vir_vk_access) accesses;
  VkPipelineStageFlags stages;
} vir_vk_commands;

void vir_vk_begin(vir_vk_commands *c);
void vir_vk_end(vir_vk_commands *c);
void vir_vk_free_commands(vir_vk_commands *c);

/* Submits and waits. Returns the milliseconds between the two timestamps. */
double vir_vk_submit(const vir_vk_commands *c);

/* These live as long as the commands. The set has `count` storage buffers. */
vir_block vir_vk_take_block(vir_vk_commands *c, vir_vk_heap heap, size_t size);
VkDescriptorSet vir_vk_take_set(vir_vk_commands *c, VkDescriptorSetLayout layout, uint32_t count);

/* Announces what the next command touches. */
void vir_vk_touch(vir_vk_commands *c, VkPipelineStageFlags stage, const vir_vk_access *accesses, size_t count);

void vir_vk_copy(vir_vk_commands *c, vir_vk_place to, vir_vk_place from);
void vir_vk_clear(vir_vk_commands *c, vir_vk_place place);

/* Notes the time at which all commands so far have ended. `index` is 0 or 1. */
void vir_vk_timestamp(vir_vk_commands *c, uint32_t index);

#endif
