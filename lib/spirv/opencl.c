#include "spirv/opencl.h"

typedef struct layout {
  vir_arena *arena;
  const vir_target *target;
  vir_spirv_kernel kernel;
  VIR_LIST(vir_spirv_binding) bindings;
  VIR_LIST(vir_spirv_field) fields;
  bool reports, reads_grid_size[3];
} layout;

bool vir_place_opencl_shared(vir_spirv_kernel *kernel, const vir_value *shared, const vir_target *target) {
  uint64_t bytes = vir_size_of(shared->type->element, (uint32_t)vir_arg(shared, 0)->imm);
  uint32_t size = vir_round_up((uint32_t)VIR_MAX(bytes, 1), VIR_OPENCL_SHARED_ALIGNMENT);
  bool is_local = kernel->shared_size + size <= target->limits[VIR_LIMIT_SHARED];
  *(is_local ? &kernel->shared_size : &kernel->scratch_size) += size;
  return is_local;
}

static void survey(const vir_value *inst, void *data) {
  layout *l = data;
  l->reports |= inst->op == VIR_OP_REPORT;
  if (inst->op == VIR_OP_GRID_SIZE)
    l->reads_grid_size[inst->imm] = true;
  if (inst->op == VIR_OP_SHARED)
    vir_place_opencl_shared(&l->kernel, inst, l->target);
}

static void add_binding(layout *l, vir_spirv_binding_kind kind, uint32_t parameter, bool is_written) {
  VIR_PUSH(l->arena, l->bindings, (vir_spirv_binding){kind, (uint32_t)l->bindings.count, parameter, is_written});
}

static void add_field(layout *l, vir_spirv_field_kind kind, uint32_t index, uint32_t size) {
  uint32_t offset = vir_round_up(l->kernel.argument_size, size);
  VIR_PUSH(l->arena, l->fields, (vir_spirv_field){kind, index, offset, size});
  l->kernel.argument_size = offset + size;
}

static void add_parameter(layout *l, uint32_t index, const vir_param_info *info) {
  if (info->role == VIR_ROLE_SCALAR) {
    add_field(l, VIR_SPIRV_SCALAR, index, info->type->bits > 32 ? sizeof(uint64_t) : sizeof(uint32_t));
    return;
  }
  add_binding(l, VIR_SPIRV_PARAMETER, index, info->role != VIR_ROLE_IN);
  add_field(l, VIR_SPIRV_BUFFER_SIZE, index, sizeof(uint32_t));
}

vir_spirv_kernel vir_lay_out_opencl(vir_arena *arena, const vir_func *func, const vir_target *target) {
  layout l = {.arena = arena, .target = target};
  vir_walk(func->body->region, survey, &l);
  for (uint32_t i = 0; i < func->params.count; i++)
    add_parameter(&l, i, &func->params.items[i].info);
  if (l.reports)
    add_binding(&l, VIR_SPIRV_TRAP_RECORD, 0, true);
  if (l.kernel.scratch_size)
    add_binding(&l, VIR_SPIRV_SCRATCH, 0, true);
  for (uint32_t axis = 0; axis < VIR_COUNT(l.reads_grid_size); axis++)
    if (l.reads_grid_size[axis])
      add_field(&l, VIR_SPIRV_GRID_SIZE, axis, sizeof(uint32_t));
  l.kernel.bindings = l.bindings.items;
  l.kernel.binding_count = l.bindings.count;
  l.kernel.fields = l.fields.items;
  l.kernel.field_count = l.fields.count;
  return l.kernel;
}
