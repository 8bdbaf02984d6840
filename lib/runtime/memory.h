/* The allocations of a device, and how to tell their addresses from the host's. */
#ifndef VIR_RUNTIME_MEMORY_H
#define VIR_RUNTIME_MEMORY_H

#include "runtime/device.h"

/* `size` is not 0. The bytes may be anything. vir_device_dealloc frees it. */
const vir_block *vir_new_block(vir_device *device, size_t size);

/* The block that has `address` in its room, or NULL for an address of the host. */
const vir_block *vir_find_block(const vir_device *device, const void *address);

/* Whether these bytes start in a block, and do not end in it. */
bool vir_leaves_block(const vir_device *device, const void *address, size_t size);

/* Checks a copy that a caller asks for. */
void vir_check_copy(const vir_device *device, const vir_step *copy);

#endif
