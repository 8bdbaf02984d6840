/* The device's copies of the host memory that some steps use. Steps that share bytes share their mirror. */
#ifndef VIR_RUNTIME_VULKAN_MIRRORS_H
#define VIR_RUNTIME_VULKAN_MIRRORS_H

#include "runtime/vulkan/commands.h"

/* Bytes of the host, and where they are on their way to the device. */
typedef struct vir_vk_span {
  unsigned char *host;
  size_t size;
  unsigned char *mapped;
  vir_vk_place staged, local;
} vir_vk_span;

/* In the order of their addresses, and apart. */
typedef VIR_LIST(vir_vk_span) vir_vk_spans;

typedef struct vir_vk_mirrors {
  vir_vk_spans all;
  vir_vk_spans read, written; /* Each lies in one of `all`. */
} vir_vk_mirrors;

/* They live as long as the commands. */
vir_vk_mirrors vir_vk_make_mirrors(vir_vk_commands *c, vir_steps steps);

/* Where the device has some bytes of a step, whether those are the host's or its own. `size` is not 0. */
vir_vk_place vir_vk_locate(const vir_gpu *gpu, const vir_vk_mirrors *mirrors, const void *address, size_t size);

#endif
