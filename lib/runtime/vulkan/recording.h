/* The steps of a sequence as one command buffer. */
#ifndef VIR_RUNTIME_VULKAN_RECORDING_H
#define VIR_RUNTIME_VULKAN_RECORDING_H

#include "runtime/vulkan/mirrors.h"

/* Where one launch tells of its first trap. */
typedef struct vir_vk_trap_record {
  const vir_step *step;
  uint32_t *words; /* See VIR_SPIRV_TRAP_RECORD. */
} vir_vk_trap_record;

typedef struct vir_vk_recording {
  vir_vk_commands commands;
  vir_vk_mirrors mirrors;
  VIR_LIST(vir_vk_trap_record) trap_records;
  vir_block scratch; /* For the launches that need some. */
  uint64_t dispatch_count;
} vir_vk_recording;

extern const vir_queue vir_vk_queue;

void vir_vk_record_launch(vir_vk_recording *r, const vir_step *step);

#endif
