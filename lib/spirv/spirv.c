/* A module as SPIR-V: its kernels as entry points, and its programs as lists of launches. */
#include "spirv/emitter.h"
#include "spirv/reflection.h"

#include <stdlib.h>
#include <string.h>

typedef struct emission {
  const vir_module *module;
  const vir_target *target;
  vir_spirv_owner *owner;
  vir_map kernel_indices; /* By name. */
} emission;

static const char *copy_text(vir_arena *arena, const char *text) { return vir_copy_bytes(arena, text, strlen(text)); }

static vir_spirv_signature signature_of(vir_arena *arena, const vir_func *func) {
  size_t count = func->params.count;
  vir_param_info *infos = VIR_NEW(arena, vir_param_info, count);
  bool *sizes_grid = VIR_NEW(arena, bool, count);
  for (size_t i = 0; i < count; i++) {
    infos[i] = func->params.items[i].info;
    infos[i].name = copy_text(arena, infos[i].name);
    sizes_grid[i] = vir_sizes_grid(&func->params.items[i]);
  }
  return (vir_spirv_signature){copy_text(arena, func->name), infos, count, sizes_grid, func->min_lanes};
}

/* Programs */

typedef struct listing {
  emission *emission;
  uint32_t *temporary_of; /* By the id of an `alloc`. */
  VIR_LIST(uint64_t) temporary_sizes;
  VIR_LIST(vir_spirv_launch) launches;
} listing;

/* Each of these returns false for what is known only as the program runs. */

static bool list_argument(const listing *l, const vir_value *value, vir_spirv_argument *argument) {
  if (value->type->kind == VIR_TYPE_BUFFER)
    value = vir_buffer_root(value);
  if (value->op == VIR_OP_ALLOC)
    *argument = (vir_spirv_argument){VIR_SPIRV_FROM_TEMPORARY, l->temporary_of[value->id]};
  else
    *argument =
        (vir_spirv_argument){vir_is_const(value) ? VIR_SPIRV_FROM_LITERAL : VIR_SPIRV_FROM_PARAMETER, value->imm};
  return value->op == VIR_OP_ALLOC || value->op == VIR_OP_PARAM || vir_is_const(value);
}

static bool list_launch(listing *l, const vir_value *inst) {
  vir_arena *arena = &l->emission->owner->arena;
  const vir_func *kernel = inst->callee;
  uint32_t count = (uint32_t)kernel->params.count;
  vir_spirv_argument *arguments = VIR_NEW(arena, vir_spirv_argument, count);
  const size_t *index = vir_map_get(&l->emission->kernel_indices, kernel->name, strlen(kernel->name));
  vir_spirv_launch launch = {.kernel = *index, .arguments = arguments, .has_grid = inst->args.count > count};
  bool is_known = true;
  for (uint32_t i = 0; i < count; i++)
    is_known &= list_argument(l, vir_arg(inst, i), &arguments[i]);
  for (uint32_t i = count; i < inst->args.count; i++) {
    is_known &= vir_is_const(vir_arg(inst, i));
    launch.grid[i - count] = (uint32_t)vir_arg(inst, i)->imm;
  }
  VIR_PUSH(arena, l->launches, launch);
  return is_known;
}

static bool list_inst(listing *l, const vir_value *inst) {
  if (inst->op == VIR_OP_LAUNCH)
    return list_launch(l, inst);
  if (inst->op != VIR_OP_ALLOC)
    return vir_op_is(inst->op, VIR_PURE);
  l->temporary_of[inst->id] = (uint32_t)l->temporary_sizes.count;
  VIR_PUSH(&l->emission->owner->arena, l->temporary_sizes,
           vir_size_of(inst->type->element, (uint32_t)vir_arg(inst, 0)->imm));
  return vir_is_const(vir_arg(inst, 0));
}

static vir_spirv_program reflect_program(emission *em, const vir_func *func) {
  vir_spirv_signature signature = signature_of(&em->owner->arena, func);
  listing l = {.emission = em, .temporary_of = VIR_SIDE_ARRAY(func->body, uint32_t)};
  VIR_EACH_INST(inst, func->body->region)
    if (!list_inst(&l, inst))
      return (vir_spirv_program){.signature = signature};
  return (vir_spirv_program){signature,       true, l.temporary_sizes.items, l.temporary_sizes.count, l.launches.items,
                             l.launches.count};
}

/* Kernels */

static void add_kernel(emission *em, spv_unit *unit, const vir_func *func) {
  if (func->kind == VIR_TASK)
    vir_fail_at(&func->module->source, func->loc, VIR_ERROR_TARGET,
                "'%s' is a task, which only a CPU runs\nnote: emit SPIR-V from the kernel that it was made of",
                func->name);
  if (!vir_fits_workgroup(em->target, func->workgroup))
    vir_fail_at(&func->module->source, func->loc, VIR_ERROR_TARGET,
                "the workgroup of '%s' is too large for target '%s'\n"
                "note: run 'fit-workgroup' first, or the whole 'pipeline'",
                func->name, em->target->name);
  vir_arena *scratch = &func->module->context->scratch;
  size_t *index = VIR_NEW(scratch, size_t, 1);
  *index = unit->kernels.count;
  *vir_map_slot(scratch, &em->kernel_indices, func->name, strlen(func->name)) = index;
  vir_spirv_kernel kernel = vir_spv_emit_kernel(unit, func);
  kernel.signature = signature_of(unit->arena, func);
  VIR_PUSH(unit->arena, unit->kernels, kernel);
}

static void emit(void *data) {
  emission *em = data;
  vir_context *context = em->module->context;
  if (!em->target || !em->target->vulkan_minor)
    vir_fail(context, VIR_ERROR_TARGET,
             "target '%s' does not take SPIR-V for Vulkan\nnote: use one such as 'vulkan1.3'",
             em->target ? em->target->name : "cpu");
  vir_refuse_foreign(em->module);
  em->owner = malloc(sizeof *em->owner);
  if (!em->owner)
    vir_fail_memory(context);
  *em->owner = (vir_spirv_owner){.arena.context = context};

  spv_unit unit = {
      .binary = vir_spv_begin(context, em->target), .arena = &em->owner->arena, .source = em->module->source};
  VIR_LIST(vir_spirv_program) programs = {0};
  VIR_EACH_FUNC(func, em->module) {
    if (func->kind == VIR_PROGRAM)
      VIR_PUSH(unit.arena, programs, reflect_program(em, func));
    else if (func->kind != VIR_FUNC)
      add_kernel(em, &unit, func);
  }
  em->owner->spirv = (vir_spirv){.kernels = unit.kernels.items,
                                 .kernel_count = unit.kernels.count,
                                 .programs = programs.items,
                                 .program_count = programs.count,
                                 .traps = unit.traps.items,
                                 .trap_count = unit.traps.count};
  if (unit.kernels.count)
    vir_spv_finish(&unit.binary, &em->owner->spirv, unit.arena);
}

vir_status vir_emit_spirv(vir_spirv **out, const vir_module *module, const vir_target *target) {
  emission em = {.module = module, .target = target};
  vir_status status = vir_try(module->context, emit, &em);
  *out = (vir_spirv *)em.owner;
  if (status != VIR_OK) {
    vir_spirv_free(*out);
    *out = NULL;
  }
  return status;
}

void vir_spirv_free(vir_spirv *spirv) {
  vir_spirv_owner *owner = (vir_spirv_owner *)spirv;
  if (owner)
    vir_arena_free(&owner->arena);
  free(owner);
}
