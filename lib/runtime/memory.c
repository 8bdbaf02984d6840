#include "runtime/memory.h"

#include "runtime/workspace.h"

#include <search.h>
#include <stdlib.h>

/* Blocks that overlap are equal, so the least block around an address finds the one that holds it. */
static int compare_blocks(const void *a, const void *b) {
  const vir_block *x = a;
  const vir_block *y = b;
  return ((uintptr_t)x->address >= (uintptr_t)y->address + vir_align_block(y->size)) -
         ((uintptr_t)y->address >= (uintptr_t)x->address + vir_align_block(x->size));
}

const vir_block *vir_find_block(const vir_device *device, const void *address) {
  vir_block key = {.address = (unsigned char *)address - (uintptr_t)address % VIR_BLOCK_ALIGNMENT, .size = 1};
  vir_block **found = (vir_block **)tfind(&key, &device->blocks, compare_blocks);
  return found ? *found : NULL;
}

const vir_block *vir_new_block(vir_device *device, size_t size) {
  if (size > PTRDIFF_MAX)
    vir_fail_memory(device->context);
  vir_block made = {.size = size};
  device->queue->allocate(device, &made);
  vir_block *block = malloc(sizeof *block);
  if (block)
    *block = made;
  if (!block || !tsearch(block, &device->blocks, compare_blocks)) {
    device->queue->deallocate(device, &made);
    free(block);
    vir_fail_memory(device->context);
  }
  return block;
}

void vir_device_dealloc(vir_device *device, void *address) {
  vir_block *block = device && address ? (vir_block *)vir_find_block(device, address) : NULL;
  if (!block)
    return;
  tdelete(block, &device->blocks, compare_blocks);
  device->queue->deallocate(device, block);
  free(block);
}

void vir_device_free(vir_device *device) {
  if (!device)
    return;
  while (device->blocks) {
    const vir_block *root = *(vir_block **)device->blocks;
    vir_device_dealloc(device, root->address);
  }
  vir_free_workspaces(device);
  device->close(device);
}

bool vir_leaves_block(const vir_device *device, const void *address, size_t size) {
  const vir_block *block = size ? vir_find_block(device, address) : NULL;
  return block &&
         (size > block->size || (size_t)((const unsigned char *)address - block->address) > block->size - size);
}

void vir_check_copy(const vir_device *device, const vir_step *copy) {
  uintptr_t to = (uintptr_t)copy->to.data;
  uintptr_t from = (uintptr_t)copy->from;
  size_t size = copy->to.size;
  if (size && (!to || !from))
    vir_fail(device->context, VIR_ERROR_USAGE, "a copy of %zu bytes goes from or to NULL", size);
  if (vir_leaves_block(device, copy->to.data, size) || vir_leaves_block(device, copy->from, size))
    vir_fail(device->context, VIR_ERROR_USAGE, "a copy of %zu bytes passes the end of an allocation", size);
  if (VIR_MAX(to, from) - VIR_MIN(to, from) < size)
    vir_fail(device->context, VIR_ERROR_USAGE, "a copy of %zu bytes overlaps its source", size);
}
