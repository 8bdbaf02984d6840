#include "runtime/model.h"

#include "ir/shape.h"
#include "passes/pass.h"

#include <stdlib.h>

static const char *const suffixes[VIR_MODEL_PROGRAMS] = {"fill", "values", "sum", "gradient"};

uint32_t vir_model_get_output_count(const vir_model *model) { return model ? model->outputs : 0; }
uint32_t vir_model_get_cached_count(const vir_model *model) { return model ? model->cached : 0; }

void vir_model_free(vir_model *model) {
  if (!model)
    return;
  for (int i = 0; i < VIR_MODEL_PROGRAMS; i++)
    vir_executable_free(model->executables[i]);
  vir_module_free(model->module);
  free(model);
}

static const char *program_name(const vir_model *model, vir_model_program which) {
  return vir_format(&model->device->context->scratch, "%s.%s", model->name, suffixes[which]);
}

vir_executable *vir_model_executable(vir_model *model, vir_model_program which) {
  if (!model->executables[which])
    vir_pass_on(model->device->context,
                vir_compile(&model->executables[which], model->device, model->module, program_name(model, which)));
  return model->executables[which];
}

typedef struct compilation {
  vir_model **out;
  vir_device *device;
  const vir_module *module;
  const char *name;
  bool with_gradient;
} compilation;

/* The interpreter, which has no target, is the reference: it computes all for each event, as it is written. */
static void lower(vir_model *model, const vir_func *func) {
  vir_target host = vir_host_target();
  const vir_target *target = model->device->target ? model->device->target : &host;
  vir_run_passes(model->module, VIR_PASSES(&vir_pass_infer_shapes, &vir_pass_inline, &vir_pass_flatten_models), target);
  model->info = func->info;
  model->outputs = vir_reals_in(vir_tabulated(func));
  if (model->device->target)
    vir_run_passes(model->module, VIR_PASSES(&vir_pass_hoist_invariants), target);
  if (model->with_gradient)
    vir_run_passes(model->module, VIR_PASSES(&vir_pass_differentiate), target);
  vir_run_passes(model->module, VIR_PASSES(&vir_pass_lower_events), target);
  const vir_func *fill = vir_find_entry(model->module, program_name(model, VIR_MODEL_FILL));
  model->cached = (uint32_t)(fill->params.items[0].info.type->bits / model->info.precision->bits);
}

static void compile(void *data) {
  const compilation *c = data;
  vir_context *context = c->device->context;
  if (c->module->context != context)
    vir_fail(context, VIR_ERROR_USAGE, "the module and the device belong to different contexts");
  const vir_func *entry = vir_find_entry(c->module, c->name);
  if (entry->kind != VIR_MODEL)
    vir_fail(context, VIR_ERROR_USAGE, "'%s' is a %s, not a model", entry->name, vir_func_kind_name(entry->kind));
  vir_model *model = *c->out = malloc(sizeof *model);
  if (!model)
    vir_fail_memory(context);
  *model = (vir_model){.device = c->device, .argument_count = entry->params.count, .with_gradient = c->with_gradient};
  const vir_func *func = vir_clone_entry(&model->module, entry);
  model->name = func->name;
  model->own = func->params.items;
  lower(model, func);
}

vir_status vir_model_compile(vir_model **out, vir_device *device, const vir_module *module, const char *name,
                             bool with_gradient) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(device), out);
  VIR_NEED(VIR_CONTEXT_OF(module), device);
  VIR_NEED(device->context, module);
  vir_status status = vir_try(device->context, compile, &(compilation){out, device, module, name, with_gradient});
  if (status != VIR_OK) {
    vir_model_free(*out);
    *out = NULL;
  }
  return status;
}
