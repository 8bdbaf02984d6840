/* Finding and inspecting what a caller can run. */
#include "ir/ir.h"

#include <string.h>

enum { MOST_NAMES_LISTED = 8 };

static const char *list_entries(const vir_module *module) {
  const char *names = "";
  unsigned count = 0;
  VIR_EACH_FUNC(func, module)
    if (func->kind != VIR_FUNC && count++ < MOST_NAMES_LISTED)
      names = vir_format(&module->context->scratch, "%s%s'%s'", names, *names ? ", " : "", func->name);
  return vir_format(&module->context->scratch, "%s%s", names, count > MOST_NAMES_LISTED ? " and more" : "");
}

vir_func *vir_find_entry(const vir_module *module, const char *name) {
  vir_func *kernel = NULL;
  vir_func *program = NULL;
  size_t kernels = 0;
  size_t programs = 0;
  VIR_EACH_FUNC(func, module) {
    if (func->kind == VIR_FUNC)
      continue;
    if (name && strcmp(func->name, name) == 0)
      return func;
    bool is_program = func->kind == VIR_PROGRAM || func->kind == VIR_MODEL;
    *(is_program ? &program : &kernel) = func;
    ++*(is_program ? &programs : &kernels);
  }
  if (!program && !kernel)
    vir_fail_at(&module->source, 0, VIR_ERROR_INPUT, "there is no kernel or program to run");
  if (name)
    vir_fail_at(&module->source, 0, VIR_ERROR_USAGE, "no kernel or program is called '%s'; there are %s", name,
                list_entries(module));
  if (program ? programs > 1 : kernels > 1)
    vir_fail_at(&module->source, 0, VIR_ERROR_USAGE, "name the one to run among %s", list_entries(module));
  return program ? program : kernel;
}

typedef struct search {
  const vir_module *module;
  const char *name;
  const vir_func **out;
} search;

static void find(void *data) {
  const search *s = data;
  *s->out = vir_find_entry(s->module, s->name);
}

vir_status vir_module_find_entry(const vir_func **out, const vir_module *module, const char *name) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(module), out);
  VIR_NEED(NULL, module);
  return vir_try(module->context, find, &(search){module, name, out});
}

const char *vir_func_get_name(const vir_func *func) { return func ? func->name : NULL; }
size_t vir_func_get_param_count(const vir_func *func) { return func ? func->params.count : 0; }

const vir_param_info *vir_func_get_param(const vir_func *func, size_t index) {
  return index < vir_func_get_param_count(func) ? &func->params.items[index].info : NULL;
}

const vir_model_info *vir_func_get_model_info(const vir_func *func) {
  return func && func->kind == VIR_MODEL ? &func->info : NULL;
}
