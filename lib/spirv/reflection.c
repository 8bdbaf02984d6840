#include "spirv/reflection.h"

#include "ir/shape.h"
#include "ir/symbol.h"

#include <stdlib.h>
#include <string.h>

typedef struct owner {
  vir_spirv spirv;
  vir_arena arena;
} owner;

vir_spirv *vir_spirv_new(vir_context *context) {
  owner *o = malloc(sizeof *o);
  if (!o)
    vir_fail_memory(context);
  *o = (owner){.arena.context = context};
  return &o->spirv;
}

vir_arena *vir_spirv_arena(vir_spirv *spirv) { return &((owner *)spirv)->arena; }
vir_context *vir_spirv_context(const vir_spirv *spirv) { return ((const owner *)spirv)->arena.context; }

void vir_spirv_free(vir_spirv *spirv) {
  if (spirv)
    vir_arena_free(vir_spirv_arena(spirv));
  free(spirv);
}

typedef struct reflector {
  const vir_source *source;
  vir_arena *arena;
  vir_map kernel_indices; /* By name. */
  VIR_LIST(const vir_spirv_kernel *) kernels;
  VIR_LIST(const vir_spirv_program *) programs;
  VIR_LIST(const vir_spirv_trap *) traps;
} reflector;

/* A copy of a variable in the arena. Lists hold pointers to such, so that the structs can grow. */
#define KEPT(arena, variable) memcpy(vir_allocate_unset(arena, 1, sizeof(variable)), &(variable), sizeof(variable))

static const char *copy_text(vir_arena *arena, const char *text) { return vir_copy_bytes(arena, text, strlen(text)); }

static const vir_spirv_signature *signature_of(vir_arena *arena, const vir_func *func) {
  size_t count = func->params.count;
  const vir_param_info **infos = VIR_NEW(arena, const vir_param_info *, count);
  bool *sizes_grid = VIR_NEW(arena, bool, count);
  for (size_t i = 0; i < count; i++) {
    vir_param_info info = func->params.items[i].info;
    info.name = copy_text(arena, info.name);
    infos[i] = KEPT(arena, info);
    sizes_grid[i] = vir_sizes_grid(&func->params.items[i]);
  }
  vir_spirv_signature signature = {copy_text(arena, func->name), infos, count, sizes_grid, func->min_lanes};
  return KEPT(arena, signature);
}

/* Programs */

typedef struct listing {
  const reflector *reflector;
  uint32_t *temporary_of; /* By the id of an `alloc`. */
  VIR_LIST(uint64_t) temporary_sizes;
  VIR_LIST(const vir_spirv_launch *) launches;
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
  vir_arena *arena = l->reflector->arena;
  const vir_func *kernel = inst->callee;
  uint32_t count = (uint32_t)kernel->params.count;
  vir_spirv_argument *arguments = VIR_NEW(arena, vir_spirv_argument, count);
  const size_t *index = vir_map_get(&l->reflector->kernel_indices, kernel->name, strlen(kernel->name));
  vir_spirv_launch launch = {.kernel = *index, .arguments = arguments, .has_grid = inst->args.count > count};
  bool is_known = true;
  for (uint32_t i = 0; i < count; i++)
    is_known &= list_argument(l, vir_arg(inst, i), &arguments[i]);
  for (uint32_t i = count; i < inst->args.count; i++) {
    is_known &= vir_is_const(vir_arg(inst, i));
    launch.grid[i - count] = (uint32_t)vir_arg(inst, i)->imm;
  }
  VIR_PUSH(arena, l->launches, KEPT(arena, launch));
  return is_known;
}

static bool list_inst(listing *l, const vir_value *inst) {
  if (inst->op == VIR_OP_LAUNCH)
    return list_launch(l, inst);
  if (inst->op != VIR_OP_ALLOC)
    return vir_op_is(inst->op, VIR_PURE);
  l->temporary_of[inst->id] = (uint32_t)l->temporary_sizes.count;
  VIR_PUSH(l->reflector->arena, l->temporary_sizes, vir_size_of(inst->type->element, (uint32_t)vir_arg(inst, 0)->imm));
  return vir_is_const(vir_arg(inst, 0));
}

static vir_spirv_program reflect_program(const reflector *r, const vir_func *func) {
  const vir_spirv_signature *signature = signature_of(r->arena, func);
  listing l = {.reflector = r, .temporary_of = VIR_SIDE_ARRAY(func->body, uint32_t)};
  VIR_EACH_INST(inst, func->body->region)
    if (!list_inst(&l, inst))
      return (vir_spirv_program){.signature = signature};
  return (vir_spirv_program){signature,       true, l.temporary_sizes.items, l.temporary_sizes.count, l.launches.items,
                             l.launches.count};
}

/* Kernels */

static void refuse_shapes(const vir_value *inst, void *func) {
  if (vir_touches_shapes(inst))
    vir_fail_missing_pass(func, inst, "lower-shapes");
}

static void check_kernel(const vir_func *func, const vir_target *target) {
  if (func->kind == VIR_TASK)
    vir_fail_task_on_gpu(func);
  if (func->kind == VIR_MODEL)
    vir_fail_at(&func->module->source, func->loc, VIR_ERROR_TARGET,
                "model '%s' is not a kernel yet\nnote: run 'lower-events' first, or the whole 'pipeline'", func->name);
  if (func->body->has_shapes)
    vir_walk(func->body->region, refuse_shapes, (void *)func);
  if (!vir_fits_workgroup(target, func->workgroup))
    vir_fail_at(&func->module->source, func->loc, VIR_ERROR_TARGET,
                "the workgroup of '%s' is too large for target '%s'\n"
                "note: run 'fit-workgroup' first, or the whole 'pipeline'",
                func->name, target->name);
}

static void add_trap(const vir_value *inst, void *data) {
  reflector *r = data;
  if (inst->op != VIR_OP_REPORT)
    return;
  vir_spirv_trap *trap = VIR_NEW(r->arena, vir_spirv_trap, 1);
  vir_diagnostic place = vir_locate(r->source, inst->loc);
  *trap = (vir_spirv_trap){.kernel = r->kernels.count,
                           .text = copy_text(r->arena, inst->text),
                           .line = place.line,
                           .column = place.column,
                           .offset = place.offset};
  VIR_PUSH(r->arena, r->traps, trap);
}

static void add_kernel(reflector *r, const vir_func *func, vir_spirv_kernel kernel, const vir_target *target) {
  vir_arena *scratch = &func->module->context->scratch;
  size_t *index = VIR_NEW(scratch, size_t, 1);
  *index = r->kernels.count;
  *vir_map_slot(scratch, &r->kernel_indices, func->name, strlen(func->name)) = index;
  kernel.signature = signature_of(r->arena, func);
  kernel.entry_point = copy_text(r->arena, target->vulkan_minor ? vir_entry_point(func) : vir_kernel_symbol(func));
  for (int axis = 0; axis < 3; axis++) {
    kernel.local_size[axis] = func->workgroup[axis];
    kernel.workgroup[axis] = vir_nominal_size(func, axis);
    kernel.max_grid[axis] = func->max_grid[axis];
  }
  kernel.fused = func->fused;
  vir_walk(func->body->region, add_trap, r);
  VIR_PUSH(r->arena, r->kernels, KEPT(r->arena, kernel));
}

void vir_reflect(vir_spirv *spirv, const vir_module *module, const vir_func *only, const vir_target *target,
                 vir_kernel_emitter emit, void *data) {
  if (!only)
    vir_refuse_foreign(module);
  reflector r = {.source = &module->source, .arena = vir_spirv_arena(spirv)};
  for (const vir_func *func = only ? only : module->first; func; func = only ? NULL : func->next) {
    if (func->kind == VIR_PROGRAM) {
      vir_spirv_program program = reflect_program(&r, func);
      VIR_PUSH(r.arena, r.programs, KEPT(r.arena, program));
    } else if (func->kind != VIR_FUNC) {
      check_kernel(func, target);
      add_kernel(&r, func, emit(func, data), target);
    }
  }
  *spirv = (vir_spirv){.kernels = r.kernels.items,
                       .kernel_count = r.kernels.count,
                       .programs = r.programs.items,
                       .program_count = r.programs.count,
                       .traps = r.traps.items,
                       .trap_count = r.traps.count};
}
