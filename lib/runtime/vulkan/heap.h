/* Blocks of Vulkan memory. A block of staging memory is mapped at its address. That of a local one is reserved and
 * never mapped, so that it differs from every address of the host. */
#ifndef VIR_RUNTIME_VULKAN_HEAP_H
#define VIR_RUNTIME_VULKAN_HEAP_H

#include "runtime/vulkan/gpu.h"

/* Some bytes of a buffer. */
typedef VkDescriptorBufferInfo vir_vk_place;

/* The bytes may be anything. Blocks that are freed in the reverse order leave no gaps. */
vir_block vir_vk_allocate(vir_gpu *gpu, vir_vk_heap heap, size_t size);
void vir_vk_deallocate(vir_gpu *gpu, const vir_block *block);

/* Once all blocks are freed. */
void vir_vk_free_heaps(vir_gpu *gpu);

vir_vk_place vir_vk_place_in(const vir_block *block, size_t offset, size_t size);

#endif
