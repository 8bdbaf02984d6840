/* The life of modules, functions and bodies. */
#include "ir/ir.h"

#include <stdlib.h>
#include <string.h>

void vir_module_new(vir_module **out, vir_context *context, const char *source_name) {
  vir_module *module = malloc(sizeof *module);
  if (!module)
    vir_fail_memory(context);
  *module = (vir_module){.context = context, .arena = {.context = context}, .references = 1};
  *out = module;
  module->source =
      (vir_source){.context = context, .name = vir_format(&module->arena, "%s", source_name), .first_line = 1};
}

static void free_body(vir_body *body) {
  if (body)
    vir_arena_rewind(&body->arena, (vir_arena){0});
  free(body);
}

static void link_func(vir_func *func, vir_func *next) {
  vir_module *module = func->module;
  func->next = next;
  func->previous = next ? next->previous : module->last;
  *(func->previous ? &func->previous->next : &module->first) = func;
  *(next ? &next->previous : &module->last) = func;
}

static void unlink_func(const vir_func *func) {
  *(func->previous ? &func->previous->next : &func->module->first) = func->next;
  *(func->next ? &func->next->previous : &func->module->last) = func->previous;
}

static void free_bodies(vir_func *func) {
  free_body(func->body);
  free_body(func->draft);
}

static void **slot_of_name(const vir_func *func) {
  return vir_map_slot(&func->module->arena, &func->module->funcs, func->name, strlen(func->name));
}

void vir_module_retain_funcs(vir_module *module, bool (*keep)(const vir_func *func, void *data), void *data) {
  VIR_EACH_FUNC(func, module) {
    if (keep(func, data))
      continue;
    *slot_of_name(func) = NULL;
    module->func_count--;
    module->weight -= vir_share_of_weight(func);
    unlink_func(func);
    free_bodies(func);
  }
}

void vir_module_free(vir_module *module) {
  while (module && --module->references == 0) {
    vir_module *origin = module->origin;
    VIR_EACH_FUNC(func, module)
      free_bodies(func);
    vir_arena_free(&module->arena);
    free(module);
    module = origin;
  }
}

vir_func *vir_func_new(vir_module *module, vir_func_kind kind, const char *name, vir_loc loc) {
  if (module->func_count == VIR_MAX_FUNCS)
    vir_fail_at(&module->source, loc, VIR_ERROR_INPUT,
                "'%s' takes the module past the limit of %d functions\nnote: split it into several", name,
                VIR_MAX_FUNCS);
  vir_func *func = VIR_NEW(&module->arena, vir_func, 1);
  *func = (vir_func){.module = module,
                     .kind = kind,
                     .name = vir_format(&module->arena, "%s", name),
                     .loc = loc,
                     .workgroup = {1, 1, 1},
                     .fused = 1,
                     .grain = 1,
                     .info = {.precision = &vir_f64, .weight = VIR_NO_WEIGHT}};
  *slot_of_name(func) = func;
  module->func_count++;
  link_func(func, NULL);
  return func;
}

vir_func *vir_func_called(const vir_module *module, const char *name) {
  return vir_map_get(&module->funcs, name, strlen(name));
}

vir_func *vir_func_new_part(const vir_func *whole, vir_func_kind kind, const char *suffix) {
  vir_arena *scratch = &whole->module->context->scratch;
  const char *name = vir_format(scratch, "%s.%s", whole->name, suffix);
  for (uint32_t number = 2; vir_func_called(whole->module, name); number++)
    name = vir_format(scratch, "%s.%s.%u", whole->name, suffix, number);
  return vir_func_new(whole->module, kind, name, whole->loc);
}

void vir_move_last_func_before(vir_func *other) {
  vir_func *moved = other->module->last;
  unlink_func(moved);
  link_func(moved, other);
}

void vir_func_add_param(vir_func *func, vir_param param) {
  if (func->params.count == VIR_MAX_PARAMS)
    VIR_REFUSE(func, &param, "'%s' has more parameters than the limit of %d", func->name, VIR_MAX_PARAMS);
  VIR_PUSH(&func->module->arena, func->params, param);
}

vir_body *vir_func_open_draft(vir_func *func) {
  free_body(func->draft);
  func->draft = malloc(sizeof(vir_body));
  if (!func->draft)
    vir_fail_memory(func->module->context);
  *func->draft = (vir_body){.arena = {.context = func->module->context}};
  return func->draft;
}

void vir_func_commit_draft(vir_func *func) {
  func->module->weight -= vir_share_of_weight(func);
  free_body(func->body);
  func->body = func->draft;
  func->draft = NULL;
  func->module->weight += vir_share_of_weight(func);
}

const char *vir_func_kind_name(vir_func_kind kind) {
  static const char *const names[] = {[VIR_FUNC] = "func",
                                      [VIR_KERNEL] = "kernel",
                                      [VIR_TASK] = "task",
                                      [VIR_PROGRAM] = "program",
                                      [VIR_MODEL] = "model"};
  return names[kind];
}

const vir_value *vir_buffer_root(const vir_value *buffer) {
  while (buffer->op == VIR_OP_VIEW || buffer->op == VIR_OP_PADDED || buffer->op == VIR_OP_MEMBER)
    buffer = vir_arg(buffer, 0);
  return buffer;
}

void vir_resize_workgroup(vir_func *kernel, uint32_t x, uint32_t y, uint32_t z) {
  for (int axis = 0; axis < 3; axis++)
    kernel->nominal[axis] = vir_nominal_size(kernel, axis);
  memcpy(kernel->workgroup, (uint32_t[]){x, y, z}, sizeof kernel->workgroup);
}

bool vir_holds(const vir_region *region, bool (*matches)(const vir_value *inst)) {
  for (const vir_value *inst = region->first; inst; inst = inst->next) {
    if (matches(inst))
      return true;
    VIR_EACH_REGION(inner, inst)
      if (vir_holds(inner, matches))
        return true;
  }
  return false;
}

void vir_walk(const vir_region *region, void (*visit)(const vir_value *inst, void *data), void *data) {
  for (const vir_value *inst = region->first; inst; inst = inst->next) {
    visit(inst, data);
    VIR_EACH_REGION(inner, inst)
      vir_walk(inner, visit, data);
  }
}
