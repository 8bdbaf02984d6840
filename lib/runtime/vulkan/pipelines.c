#include "runtime/vulkan/pipelines.h"

#include "passes/pass.h"
#include "spirv/reflection.h"

#include <string.h>

/* A driver may take memory in proportion to the highest binding, and no outside host sees these. */
static void renumber_bindings(vir_module *module) {
  VIR_EACH_FUNC(func, module)
    for (uint32_t i = 0; i < func->params.count; i++)
      func->params.items[i].binding = i;
}

static void need_descriptors(const vir_gpu *gpu, const vir_func *func, const vir_spirv_kernel *kernel) {
  const VkPhysicalDeviceLimits *limits = vir_gpu_limits(gpu);
  uint32_t most = VIR_MIN(limits->maxPerStageDescriptorStorageBuffers, limits->maxDescriptorSetStorageBuffers);
  most = VIR_MIN(most, limits->maxPerStageResources);
  if (kernel->binding_count > most)
    vir_fail_at(&func->module->source, func->loc, VIR_ERROR_TARGET,
                "'%s' needs %zu storage buffers, but %s gives a kernel at most %u\nnote: put several arrays in one",
                func->name, kernel->binding_count, vir_gpu_name(gpu), most);
}

static void make_layout(const vir_gpu *gpu, vir_vk_pipeline *p) {
  uint32_t count = (uint32_t)p->kernel->binding_count;
  VkDescriptorSetLayoutBinding *bindings = VIR_NEW(&gpu->base.context->scratch, VkDescriptorSetLayoutBinding, count);
  for (uint32_t i = 0; i < count; i++)
    bindings[i] = (VkDescriptorSetLayoutBinding){p->kernel->bindings[i].binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                                 .descriptorCount = 1, .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count,
                                         .pBindings = bindings};
  VIR_GPU_MAKE(gpu, CreateDescriptorSetLayout, &p->set_layout, &set, NULL);

  VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0, vir_vk_pushed_size(p->kernel)};
  VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                       .pSetLayouts = &p->set_layout, .pushConstantRangeCount = pushed.size != 0,
                                       .pPushConstantRanges = &pushed};
  VIR_GPU_MAKE(gpu, CreatePipelineLayout, &p->layout, &layout, NULL);
}

static void make_pipeline(const vir_gpu *gpu, vir_vk_pipeline *p) {
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, .requiredSubgroupSize = 32};
  VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                           .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = p->shader,
                                           .pName = p->kernel->entry_point};
  if (p->kernel->needs_full_subgroups) {
    stage.pNext = &subgroups;
    stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage,
                                      .layout = p->layout};
  VIR_GPU_MAKE(gpu, CreateComputePipelines, &p->handle, VK_NULL_HANDLE, 1, &info, NULL);
}

static void add_pipeline(vir_vk_code *code, const vir_func *kernel) {
  vir_module *module = kernel->module;
  const vir_gpu *gpu = code->gpu;
  vir_vk_pipeline *p = VIR_NEW(&module->arena, vir_vk_pipeline, 1);
  VIR_PUSH(&module->arena, code->pipelines, p);
  *vir_map_slot(&module->arena, &code->by_name, kernel->name, strlen(kernel->name)) = p;
  vir_status status = vir_emit_spirv_kernel(&p->spirv, kernel, &gpu->target);
  vir_pass_on(module->context, status);
  p->kernel = p->spirv->kernels[0];
  need_descriptors(gpu, kernel, p->kernel);
  VkShaderModuleCreateInfo shader = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .pCode = p->spirv->words,
                                     .codeSize = p->spirv->word_count * sizeof(uint32_t)};
  VIR_GPU_MAKE(gpu, CreateShaderModule, &p->shader, &shader, NULL);
  make_layout(gpu, p);
  make_pipeline(gpu, p);
}

void vir_vk_prepare(vir_device *device, vir_module *module, void **out) {
  vir_vk_code *code = *out = VIR_NEW(&module->arena, vir_vk_code, 1);
  code->gpu = (vir_gpu *)device;
  renumber_bindings(module);
  vir_run_pipeline(module, &code->gpu->target);
  vir_refuse_foreign(module);
  VIR_EACH_FUNC(func, module)
    if (func->kind != VIR_FUNC && func->kind != VIR_PROGRAM)
      add_pipeline(code, func);
}

void vir_vk_release(void *data) {
  const vir_vk_code *code = data;
  const vir_gpu *gpu = code->gpu;
  for (size_t i = 0; i < code->pipelines.count; i++) {
    const vir_vk_pipeline *p = code->pipelines.items[i];
    gpu->vk.DestroyPipeline(gpu->handle, p->handle, NULL);
    gpu->vk.DestroyPipelineLayout(gpu->handle, p->layout, NULL);
    gpu->vk.DestroyDescriptorSetLayout(gpu->handle, p->set_layout, NULL);
    gpu->vk.DestroyShaderModule(gpu->handle, p->shader, NULL);
    vir_spirv_free(p->spirv);
  }
}

const vir_vk_pipeline *vir_vk_pipeline_of(const vir_vk_code *code, const vir_func *kernel) {
  return vir_map_get(&code->by_name, kernel->name, strlen(kernel->name));
}
