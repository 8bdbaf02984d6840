/* Records one launch, as vir/spirv.h tells a host to. */
#include "runtime/vulkan/pipelines.h"
#include "runtime/vulkan/recording.h"

#include <string.h>

enum {
  LEAST_ALIGNMENT = 16,
  WANTED_SCRATCH_SIZE = 64 << 20, /* Enough workgroups to fill a GPU. */
  MOST_DISPATCHES = 2 * VIR_MAX_SEQUENCE_LENGTH,
};

/* A buffer that cannot be bound where it is, and the copy that stands in for it. */
typedef struct stand_in {
  vir_vk_place original, copy;
} stand_in;

typedef struct dispatcher {
  vir_vk_recording *recording;
  vir_vk_commands *commands;
  const vir_gpu *gpu;
  const vir_step *step;
  const vir_vk_pipeline *pipeline;
  const vir_spirv_kernel *kernel;
  uint32_t tile[3];         /* The most workgroups in one dispatch. */
  unsigned char *arguments; /* The argument block. */
  vir_vk_access *bound;     /* For each binding. */
  VIR_LIST(stand_in) written_stand_ins;
} dispatcher;

#define REFUSE(d, format, ...)                                                                                         \
  vir_fail_at(&(d)->step->launch.kernel->module->source, (d)->step->launch.kernel->loc, VIR_ERROR_TARGET, format,      \
              __VA_ARGS__)

static vir_arena *scratch_of(const dispatcher *d) { return &d->gpu->base.context->scratch; }

static void cut_grid(dispatcher *d) {
  const VkPhysicalDeviceLimits *limits = vir_gpu_limits(d->gpu);
  const uint32_t *groups = d->step->launch.groups;
  uint64_t room = UINT64_MAX;
  if (d->kernel->scratch_size)
    room = VIR_MAX(VIR_MIN(WANTED_SCRATCH_SIZE, limits->maxStorageBufferRange) / d->kernel->scratch_size, 1);
  uint64_t count = 1;
  for (int axis = 0; axis < 3; axis++) {
    d->tile[axis] = (uint32_t)VIR_MIN(VIR_MIN(groups[axis], limits->maxComputeWorkGroupCount[axis]), room);
    room /= d->tile[axis];
    count *= (groups[axis] - 1) / d->tile[axis] + 1;
    if (d->recording->dispatch_count + count > MOST_DISPATCHES)
      REFUSE(d, "the grid of '%s', %u by %u by %u workgroups, takes %s past the limit of %d dispatches",
             d->kernel->signature->name, groups[0], groups[1], groups[2], vir_gpu_name(d->gpu), MOST_DISPATCHES);
  }
  d->recording->dispatch_count += count;
}

/* Buffers */

static vir_vk_place new_place(const dispatcher *d, size_t size) {
  vir_block block = vir_vk_take_block(d->commands, VIR_VK_LOCAL, size);
  return vir_vk_place_in(&block, 0, size);
}

static vir_vk_place place_parameter(dispatcher *d, const vir_spirv_binding *binding) {
  const VkPhysicalDeviceLimits *limits = vir_gpu_limits(d->gpu);
  vir_argument argument = d->step->launch.arguments[binding->parameter];
  if (!argument.size)
    return new_place(d, LEAST_ALIGNMENT);
  if (vir_padded_size(argument.size) > limits->maxStorageBufferRange)
    REFUSE(d,
           "argument '%s' of '%s' has %zu bytes, but the maxStorageBufferRange of %s is %u\nnote: run on parts of it",
           d->kernel->signature->parameters[binding->parameter]->name, d->kernel->signature->name, argument.size,
           vir_gpu_name(d->gpu), limits->maxStorageBufferRange);

  vir_vk_place place = vir_vk_locate(d->gpu, &d->recording->mirrors, argument.data, argument.size);
  if (place.offset % VIR_MAX(limits->minStorageBufferOffsetAlignment, LEAST_ALIGNMENT)) {
    stand_in aligned = {place, new_place(d, argument.size)};
    vir_vk_copy(d->commands, aligned.copy, aligned.original);
    if (binding->is_written)
      VIR_PUSH(scratch_of(d), d->written_stand_ins, aligned);
    place = aligned.copy;
  }
  place.range = vir_padded_size(argument.size);
  return place;
}

static vir_vk_place place_trap_record(const dispatcher *d) {
  vir_block block = vir_vk_take_block(d->commands, VIR_VK_STAGING, 2 * sizeof(uint32_t));
  vir_vk_trap_record record = {d->step, memset(block.address, 0, block.size)};
  VIR_PUSH(&d->commands->arena, d->recording->trap_records, record);
  return vir_vk_place_in(&block, 0, block.size);
}

static vir_vk_place place_scratch(const dispatcher *d) {
  vir_block *scratch = &d->recording->scratch;
  size_t size = (size_t)d->kernel->scratch_size * d->tile[0] * d->tile[1] * d->tile[2];
  if (size > scratch->size)
    *scratch = vir_vk_take_block(d->commands, VIR_VK_LOCAL, VIR_MAX(size, 2 * scratch->size));
  return vir_vk_place_in(scratch, 0, size);
}

static vir_vk_place place_binding(dispatcher *d, const vir_spirv_binding *binding) {
  switch (binding->kind) {
  case VIR_SPIRV_PARAMETER: return place_parameter(d, binding);
  case VIR_SPIRV_TRAP_RECORD: return place_trap_record(d);
  case VIR_SPIRV_SCRATCH: return place_scratch(d);
  case VIR_SPIRV_ARGUMENTS: break; /* Each dispatch has its own. */
  }
  return (vir_vk_place){0};
}

static vir_vk_place place_arguments(const dispatcher *d) {
  vir_block block = vir_vk_take_block(d->commands, VIR_VK_STAGING, d->kernel->argument_size);
  memcpy(block.address, d->arguments, block.size);
  return vir_vk_place_in(&block, 0, block.size);
}

static void bind_buffers(const dispatcher *d) {
  uint32_t count = (uint32_t)d->kernel->binding_count;
  VkDescriptorSet set = vir_vk_take_set(d->commands, d->pipeline->set_layout, count);
  for (uint32_t i = 0; i < count; i++) {
    const vir_spirv_binding *binding = &d->kernel->bindings[i];
    vir_vk_place place = binding->kind == VIR_SPIRV_ARGUMENTS ? place_arguments(d) : d->bound[i].place;
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = set,
                                  .dstBinding = binding->binding,
                                  .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  .pBufferInfo = &place};
    d->gpu->vk.UpdateDescriptorSets(d->gpu->handle, 1, &write, 0, NULL);
  }
  d->gpu->vk.CmdBindDescriptorSets(d->commands->handle, VK_PIPELINE_BIND_POINT_COMPUTE, d->pipeline->layout, 0, 1, &set,
                                   0, NULL);
}

/* Dispatches */

static uint64_t value_of(const vir_launch *launch, const vir_spirv_field *field, const uint32_t first[3]) {
  uint64_t bits = 0;
  switch (field->kind) {
  case VIR_SPIRV_SCALAR:
    memcpy(&bits, launch->arguments[field->index].data, launch->arguments[field->index].size);
    break;
  case VIR_SPIRV_BUFFER_SIZE: bits = launch->arguments[field->index].size; break;
  case VIR_SPIRV_GRID_SIZE: bits = launch->grid[field->index]; break;
  case VIR_SPIRV_FIRST_GROUP: bits = first[field->index]; break;
  }
  return bits;
}

static void dispatch(const dispatcher *d, const uint32_t first[3]) {
  const vir_launch *launch = &d->step->launch;
  for (size_t i = 0; i < d->kernel->field_count; i++) {
    const vir_spirv_field *field = &d->kernel->fields[i];
    uint64_t bits = value_of(launch, field, first);
    memcpy(d->arguments + field->offset, &bits, field->size);
  }
  /* The dispatches of one launch wait for each other only to share the scratch memory. */
  if (d->kernel->scratch_size || !(first[0] || first[1] || first[2]))
    vir_vk_touch(d->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, d->bound, d->kernel->binding_count);
  bind_buffers(d);
  if (vir_vk_pushed_size(d->kernel))
    d->gpu->vk.CmdPushConstants(d->commands->handle, d->pipeline->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                d->kernel->argument_size, d->arguments);
  uint32_t groups[3];
  for (int axis = 0; axis < 3; axis++)
    groups[axis] = VIR_MIN(d->tile[axis], launch->groups[axis] - first[axis]);
  d->gpu->vk.CmdDispatch(d->commands->handle, groups[0], groups[1], groups[2]);
}

void vir_vk_record_launch(vir_vk_recording *r, const vir_step *step) {
  const vir_vk_pipeline *pipeline = vir_vk_pipeline_of(step->code, step->launch.kernel);
  dispatcher d = {r, &r->commands, r->commands.gpu, step, pipeline, .kernel = pipeline->kernel};
  vir_arena mark = *scratch_of(&d);
  d.arguments = VIR_NEW(scratch_of(&d), unsigned char, d.kernel->argument_size);
  d.bound = VIR_NEW(scratch_of(&d), vir_vk_access, d.kernel->binding_count);
  cut_grid(&d);
  for (size_t i = 0; i < d.kernel->binding_count; i++)
    d.bound[i] = (vir_vk_access){place_binding(&d, &d.kernel->bindings[i]), d.kernel->bindings[i].is_written};

  d.gpu->vk.CmdBindPipeline(d.commands->handle, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline->handle);
  const uint32_t *groups = step->launch.groups;
  for (uint32_t z = 0; z < groups[2]; z += d.tile[2])
    for (uint32_t y = 0; y < groups[1]; y += d.tile[1])
      for (uint32_t x = 0; x < groups[0]; x += d.tile[0])
        dispatch(&d, (uint32_t[]){x, y, z});

  for (size_t i = 0; i < d.written_stand_ins.count; i++)
    vir_vk_copy(d.commands, d.written_stand_ins.items[i].original, d.written_stand_ins.items[i].copy);
  vir_arena_rewind(scratch_of(&d), mark);
}
