#include "runtime/executable.h"

#include "abi/spans.h"
#include "ir/rewrite.h"
#include "runtime/copies.h"
#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>

void vir_executable_free(vir_executable *executable) {
  if (!executable)
    return;
  if (executable->code)
    executable->device->release(executable->code);
  vir_module_free(executable->module);
  free(executable);
}

typedef struct compilation {
  vir_executable **out;
  vir_device *device;
  const vir_module *module;
  const char *entry;
} compilation;

static void compile(void *data) {
  const compilation *c = data;
  vir_device *device = c->device;
  if (c->module->context != device->context)
    vir_fail(device->context, VIR_ERROR_USAGE, "the module and the device belong to different contexts");
  vir_executable *e = *c->out = malloc(sizeof *e);
  if (!e)
    vir_fail_memory(device->context);
  *e = (vir_executable){.device = device};

  const vir_func *entry = vir_find_entry(c->module, c->entry);
  if (entry->kind == VIR_MODEL)
    vir_fail(device->context, VIR_ERROR_USAGE, "'%s' is a model\nnote: vir_model_compile takes it", entry->name);
  e->entry = vir_clone_entry(&e->module, entry);
  e->min_lanes = e->entry->min_lanes;
  vir_refuse_foreign(e->module);
  if (device->prepare)
    device->prepare(device, e->module, &e->code);
  vir_set_word_needs(e->module);
  if (e->entry->kind == VIR_PROGRAM)
    e->program = vir_lay_out(&(vir_map){0}, e->entry);
}

vir_status vir_compile(vir_executable **out, vir_device *device, const vir_module *module, const char *entry) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(device), out);
  VIR_NEED(VIR_CONTEXT_OF(module), device);
  VIR_NEED(device->context, module);
  vir_status status = vir_try(device->context, compile, &(compilation){out, device, module, entry});
  if (status != VIR_OK) {
    vir_executable_free(*out);
    *out = NULL;
  }
  return status;
}

typedef struct invocation {
  const vir_executable *executable;
  const vir_source *source;
  const vir_launcher *launcher;
  const uint32_t *grid; /* The caller's, or NULL. */
  uint32_t lanes;       /* That an inferred grid covers. */
} invocation;

static void default_grid(uint32_t grid[3], const invocation *call, const vir_func *kernel) {
  if (!call->grid) {
    uint32_t workgroup[] = {vir_nominal_size(kernel, 0), vir_nominal_size(kernel, 1), vir_nominal_size(kernel, 2)};
    vir_infer_grid(grid, workgroup, call->lanes);
    return;
  }
  for (int axis = 0; axis < 3; axis++)
    grid[axis] = VIR_MAX(call->grid[axis], 1);
}

/* Launches `kernel` on `grid`, or on the default one if that is NULL. An error is placed at `loc`. */
static void launch_kernel(const invocation *call, const vir_func *kernel, const vir_argument *arguments,
                          const uint32_t *grid, vir_loc loc) {
  vir_launch launch = {.kernel = kernel, .source = call->source, .arguments = arguments};
  if (grid)
    memcpy(launch.grid, grid, sizeof launch.grid);
  else
    default_grid(launch.grid, call, kernel);
  for (int axis = 0; axis < 3; axis++) {
    uint32_t groups = launch.grid[axis];
    if ((uint64_t)groups * vir_nominal_size(kernel, axis) > VIR_MAX_GRID_LANES)
      vir_fail_at(call->source, loc, VIR_ERROR_INPUT,
                  "the grid of '%s' has %u workgroups of %u lanes along %c; the limit is %u lanes", kernel->name,
                  groups, vir_nominal_size(kernel, axis), "xyz"[axis], VIR_MAX_GRID_LANES);
    launch.groups[axis] = vir_running_groups(kernel, axis, groups);
  }
  call->launcher->launch(call->executable, &launch, call->launcher->data);
}

/* The verifier has seen to it that the arguments do not overlap. */
static void launch_from_program(const vir_value *launch, const vir_argument *arguments, const uint32_t *grid,
                                void *data) {
  const invocation *call = data;
  vir_check_arguments(call->source, launch->callee, arguments, launch);
  if (!grid || (grid[0] && grid[1] && grid[2]))
    launch_kernel(call, launch->callee, arguments, grid, launch->loc);
}

static void *allocate_for_program(size_t size, uint64_t depth, void *data) {
  const invocation *call = data;
  return call->launcher->allocate(size, depth, call->launcher->data);
}

static void check_places(const vir_call *call) {
  const vir_executable *e = call->executable;
  const vir_argument *arguments = call->arguments;
  for (size_t i = 0; i < e->entry->params.count; i++) {
    const vir_param *param = &e->entry->params.items[i];
    if (param->info.role == VIR_ROLE_SCALAR && vir_find_block(e->device, arguments[i].data))
      vir_fail_at(call->source, param->loc, VIR_ERROR_INPUT,
                  "argument '%s' of '%s' is a scalar, but lies in the device's memory", param->info.name,
                  e->entry->name);
    if (param->info.role != VIR_ROLE_SCALAR && vir_leaves_block(e->device, arguments[i].data, arguments[i].size))
      vir_fail_at(call->source, param->loc, VIR_ERROR_INPUT,
                  "the %zu bytes of argument '%s' of '%s' pass the end of their allocation", arguments[i].size,
                  param->info.name, e->entry->name);
  }
}

/* The lanes that an inferred grid covers. */
static uint32_t lanes_for(const vir_executable *e, const vir_argument *arguments) {
  uint32_t lanes = e->min_lanes;
  for (size_t i = 0; i < e->entry->params.count; i++) {
    const vir_param *param = &e->entry->params.items[i];
    uint32_t length = vir_sizes_grid(param) ? vir_length_of(param->info.type, arguments[i].size) : 0;
    lanes = VIR_MAX(lanes, length);
  }
  return lanes;
}

void vir_expand_call(const vir_call *call, const vir_launcher *launcher) {
  const vir_executable *e = call->executable;
  size_t given = call->arguments ? call->count : 0;
  if (given != e->entry->params.count)
    vir_fail(call->source->context, VIR_ERROR_USAGE, "'%s' takes %zu argument%s, but is given %zu", e->entry->name,
             e->entry->params.count, e->entry->params.count == 1 ? "" : "s", given);
  if (e->device->blocks)
    check_places(call);
  vir_check_arguments(call->source, e->entry, call->arguments, NULL);
  vir_check_overlap(call->source, e->entry, call->arguments);

  invocation running = {e, call->source, launcher, call->grid, lanes_for(e, call->arguments)};
  if (e->program)
    vir_interpret_program(e->program, call->arguments,
                          &(vir_host){launch_from_program, allocate_for_program, &running, call->source});
  else
    launch_kernel(&running, e->entry, call->arguments, NULL, e->entry->loc);
}
