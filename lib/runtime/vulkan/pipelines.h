/* A module as Vulkan pipelines, one for each kernel. They are made from the public reflection alone.
 *
 * Each has a shader of its own: the validation layer adds up the shared memory of all the kernels in one. */
#ifndef VIR_RUNTIME_VULKAN_PIPELINES_H
#define VIR_RUNTIME_VULKAN_PIPELINES_H

#include "runtime/vulkan/gpu.h"
#include "vir/spirv.h"

typedef struct vir_vk_pipeline {
  vir_spirv *spirv;
  const vir_spirv_kernel *kernel;
  VkShaderModule shader;
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkPipeline handle;
} vir_vk_pipeline;

/* It lies in the module's arena. */
typedef struct vir_vk_code {
  const vir_gpu *gpu;
  VIR_LIST(vir_vk_pipeline *) pipelines;
  vir_map by_name;
} vir_vk_code;

/* As in vir_device. */
void vir_vk_prepare(vir_device *device, vir_module *module, void **out);
void vir_vk_release(void *data);

const vir_vk_pipeline *vir_vk_pipeline_of(const vir_vk_code *code, const vir_func *kernel);

static inline uint32_t vir_vk_pushed_size(const vir_spirv_kernel *kernel) {
  return kernel->pushes_arguments ? kernel->argument_size : 0;
}

#endif
