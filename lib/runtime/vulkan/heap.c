#include "runtime/vulkan/heap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { SHARED_SLAB_SIZE = 16 << 20 };

/* One allocation of Vulkan, as one buffer. Those are slow to make and limited in number, so small blocks share one. */
typedef struct vir_vk_slab {
  vir_gpu *gpu;
  vir_vk_heap heap;
  VkBuffer buffer;
  VkDeviceMemory memory;
  unsigned char *address;
  size_t size, used;
  size_t block_count;
} slab;

static void free_slab(slab *s) {
  vir_gpu *gpu = s->gpu;
  if (s->heap == VIR_VK_LOCAL && s->address)
    munmap(s->address, s->size);
  gpu->vk.DestroyBuffer(gpu->handle, s->buffer, NULL);
  gpu->vk.FreeMemory(gpu->handle, s->memory, NULL);
  gpu->slab_count--;
  free(s);
}

static void need_room(const slab *s) {
  const vir_gpu *gpu = s->gpu;
  VkPhysicalDeviceMaintenance3Properties limits = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceProperties2 head = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &limits};
  gpu->vk.GetPhysicalDeviceProperties2(gpu->adapter.handle, &head);
  if (s->size > limits.maxMemoryAllocationSize)
    vir_fail(gpu->base.context, VIR_ERROR_MEMORY, "%zu bytes pass the maxMemoryAllocationSize of %s, which is %" PRIu64,
             s->size, vir_gpu_name(gpu), limits.maxMemoryAllocationSize);
  if (gpu->slab_count > vir_gpu_limits(gpu)->maxMemoryAllocationCount)
    vir_fail(gpu->base.context, VIR_ERROR_MEMORY,
             "the allocations pass the maxMemoryAllocationCount of %s, which is %u\nnote: make fewer and larger ones",
             vir_gpu_name(gpu), vir_gpu_limits(gpu)->maxMemoryAllocationCount);
}

static uint32_t choose_memory_type(const slab *s, VkMemoryRequirements needs) {
  enum { MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT };
  /* The best, and what will do. The host reads memory that it does not cache very slowly. */
  static const VkMemoryPropertyFlags wishes[VIR_VK_HEAP_COUNT][2] = {
      [VIR_VK_LOCAL] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
      [VIR_VK_STAGING] = {MAPPED | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, MAPPED},
  };
  VkPhysicalDeviceMemoryProperties all;
  s->gpu->vk.GetPhysicalDeviceMemoryProperties(s->gpu->adapter.handle, &all);
  for (size_t choice = 0; choice < VIR_COUNT(wishes[0]); choice++) {
    VkMemoryPropertyFlags wish = wishes[s->heap][choice];
    for (uint32_t i = 0; i < all.memoryTypeCount; i++)
      if (needs.memoryTypeBits >> i & 1 && (all.memoryTypes[i].propertyFlags & wish) == wish &&
          needs.size <= all.memoryHeaps[all.memoryTypes[i].heapIndex].size)
        return i;
  }
  vir_fail(s->gpu->base.context, VIR_ERROR_MEMORY, "%s has no heap that can hold %zu bytes", vir_gpu_name(s->gpu),
           s->size);
}

static void *address_for(const slab *s) {
  void *address = NULL;
  if (s->heap == VIR_VK_STAGING)
    VIR_GPU_CALL(s->gpu, MapMemory, s->memory, 0, VK_WHOLE_SIZE, 0, &address);
  else
    address = mmap(NULL, s->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED)
    vir_fail_memory(s->gpu->base.context);
  return address;
}

static void set_up_slab(void *data) {
  slab *s = data;
  const vir_gpu *gpu = s->gpu;
  need_room(s);
  VkBufferCreateInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = s->size,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VIR_GPU_MAKE(gpu, CreateBuffer, &s->buffer, &buffer, NULL);
  VkMemoryRequirements needs;
  gpu->vk.GetBufferMemoryRequirements(gpu->handle, s->buffer, &needs);
  VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                 .memoryTypeIndex = choose_memory_type(s, needs)};
  VIR_GPU_MAKE(gpu, AllocateMemory, &s->memory, &memory, NULL);
  VIR_GPU_CALL(gpu, BindBufferMemory, s->buffer, s->memory, 0);
  s->address = address_for(s);
}

static slab *new_slab(vir_gpu *gpu, vir_vk_heap heap, size_t size) {
  slab *s = malloc(sizeof *s);
  if (!s)
    vir_fail_memory(gpu->base.context);
  *s = (slab){gpu, heap, .size = size};
  gpu->slab_count++;
  vir_status status = vir_try(gpu->base.context, set_up_slab, s);
  if (status != VIR_OK) {
    free_slab(s);
    vir_unwind(gpu->base.context, status);
  }
  return s;
}

static slab *slab_with_room(vir_gpu *gpu, vir_vk_heap heap, size_t room) {
  if (room > SHARED_SLAB_SIZE / 2)
    return new_slab(gpu, heap, room);
  /* A slab that is replaced has blocks, the last of which frees it. */
  if (!gpu->slabs[heap] || room > SHARED_SLAB_SIZE - gpu->slabs[heap]->used)
    gpu->slabs[heap] = new_slab(gpu, heap, SHARED_SLAB_SIZE);
  return gpu->slabs[heap];
}

vir_block vir_vk_allocate(vir_gpu *gpu, vir_vk_heap heap, size_t size) {
  slab *s = slab_with_room(gpu, heap, vir_align_block(size));
  vir_block block = {s->address + s->used, size, s};
  s->used += vir_align_block(size);
  s->block_count++;
  return block;
}

void vir_vk_deallocate(vir_gpu *gpu, const vir_block *block) {
  slab *s = block->storage;
  if (block->address + vir_align_block(block->size) == s->address + s->used)
    s->used -= vir_align_block(block->size);
  if (--s->block_count)
    return;
  s->used = 0;
  if (s != gpu->slabs[s->heap])
    free_slab(s);
}

void vir_vk_free_heaps(vir_gpu *gpu) {
  for (size_t heap = 0; heap < VIR_VK_HEAP_COUNT; heap++)
    if (gpu->slabs[heap])
      free_slab(gpu->slabs[heap]);
}

vir_vk_place vir_vk_place_in(const vir_block *block, size_t offset, size_t size) {
  const slab *s = block->storage;
  return (vir_vk_place){s->buffer, (size_t)(block->address - s->address) + offset, size};
}
