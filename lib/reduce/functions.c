/* The cuts of whole functions and of their signatures. */
#include "analysis/uses.h"
#include "reduce/cuts.h"

#include <string.h>

typedef struct func_facts {
  uint32_t calls;
  bool *keeps_param;
} func_facts;

typedef struct cutter {
  vir_arena *scratch;
  vir_sites *sites;
  vir_table facts; /* By function. */
} cutter;

static func_facts *facts_of(cutter *c, const vir_func *func) {
  void **slot = vir_table_slot(c->scratch, &c->facts, (uintptr_t)func, 0, 0);
  if (!*slot)
    *slot = VIR_NEW(c->scratch, func_facts, 1);
  return *slot;
}

static void count_call(const vir_value *inst, void *data) {
  if (inst->callee)
    facts_of(data, inst->callee)->calls++;
}

static cutter survey(vir_module *module, vir_sites *sites) {
  cutter c = {.scratch = &module->context->scratch, .sites = sites};
  VIR_EACH_FUNC(func, module)
    vir_walk(func->body->region, count_call, &c);
  return c;
}

static bool keeps_func(const vir_func *func, void *data) {
  cutter *c = data;
  return facts_of(c, func)->calls || !vir_cuts_here(c->sites);
}

void vir_cut_funcs(vir_module *module, vir_sites *sites) {
  cutter c = survey(module, sites);
  vir_module_retain_funcs(module, keeps_func, &c);
}

static bool inline_only_call(vir_rewriter *r, const vir_value *inst) {
  cutter *c = r->data;
  if (inst->op != VIR_OP_CALL || facts_of(c, inst->callee)->calls > 1 || !vir_cuts_here(c->sites))
    return false;
  vir_inline_call(r, inst);
  return true;
}

/* A func with one call moves there, and has none from then on. */
void vir_cut_calls(vir_module *module, vir_sites *sites) {
  cutter c = survey(module, sites);
  VIR_EACH_FUNC(func, module)
    vir_rewrite(func, inline_only_call, &c);
}

static bool pass_kept_arguments(vir_rewriter *r, const vir_value *inst) {
  if (!inst->callee)
    return false;
  const bool *keeps = facts_of(r->data, inst->callee)->keeps_param;
  vir_value call = *inst;
  call.args = vir_new_values(r->b, inst->args.count);
  call.args.count = 0;
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (keeps[i])
      call.args.items[call.args.count++] = vir_arg(inst, i);
  vir_copy_inst(r, &call);
  return true;
}

static void cut_unused_params(cutter *c, vir_func *func) {
  vir_values old = func->body->region->params;
  const vir_use *uses = vir_find_uses(func);
  bool *keeps = facts_of(c, func)->keeps_param = VIR_NEW(c->scratch, bool, old.count + 3);
  memset(keeps + old.count, true, 3); /* The grid of a launch. */
  func->params.count = 0;
  for (uint32_t i = 0; i < old.count; i++) {
    vir_param param = func->params.items[i];
    if (param.binding == i)
      param.binding = (uint32_t)func->params.count;
    keeps[i] = uses[old.items[i]->id].count || !vir_cuts_here(c->sites);
    if (keeps[i])
      vir_func_add_param(func, param);
  }

  vir_builder b;
  vir_rewriter r = {&b, VIR_SIDE_ARRAY(func->body, vir_value *), pass_kept_arguments, c};
  vir_value **params = vir_begin_body(&b, func).items;
  for (uint32_t i = 0; i < old.count; i++)
    if (keeps[i])
      vir_map_to(&r, old.items[i], *params++);
  vir_end_body(&b, vir_rewrite_region(&r, func->body->region));
}

void vir_cut_params(vir_module *module, vir_sites *sites) {
  cutter c = survey(module, sites);
  VIR_EACH_FUNC(func, module)
    cut_unused_params(&c, func);
}

static void reset(vir_sites *sites, uint32_t *attribute, uint32_t plain) {
  if (*attribute != plain && vir_cuts_here(sites))
    *attribute = plain;
}

static void reset_hints(vir_sites *sites, vir_memory_hints *hints) {
  if ((hints->kind || hints->locality || hints->coalesces || hints->alignment) && vir_cuts_here(sites))
    *hints = (vir_memory_hints){0};
}

void vir_cut_attributes(vir_module *module, vir_sites *sites) {
  VIR_EACH_FUNC(func, module) {
    for (int axis = 0; axis < 3; axis++) {
      reset(sites, &func->workgroup[axis], 1);
      reset(sites, &func->max_grid[axis], 0);
    }
    reset(sites, &func->min_lanes, 0);
    reset(sites, &func->gang, 0);
    reset(sites, &func->float_mode, 0);
    for (uint32_t i = 0; i < func->params.count; i++) {
      reset(sites, &func->params.items[i].binding, i);
      reset_hints(sites, &func->params.items[i].hints);
    }
  }
}
