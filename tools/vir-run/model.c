#include "vir-run/model.h"

#include <stdlib.h>
#include <string.h>

enum { EVENTS, PARAMETERS, RESULT, GRADIENT };

static size_t first_own(model_job job) { return job.has_gradient ? GRADIENT + 1 : GRADIENT; }

static void need_free_name(const vir_func *model, const char *name) {
  for (size_t i = 0; i < vir_func_get_param_count(model); i++)
    if (strcmp(vir_func_get_param(model, i)->name, name) == 0)
      tool_fail(EXIT_REFUSED,
                "'%s' names both a parameter of '%s' and a buffer of every model\nnote: rename the parameter", name,
                vir_func_get_name(model));
}

bindings model_bindings(vir_context *context, const vir_func *model, model_job job,
                        vir_param_info params[MODEL_PARAMS]) {
  const vir_model_info *info = vir_func_get_model_info(model);
  const vir_type *f64 = tool_type(context, "f64");
  params[EVENTS] = (vir_param_info){.name = "events", .type = info->precision, .role = VIR_ROLE_IN};
  params[PARAMETERS] = (vir_param_info){.name = "parameters", .type = f64, .role = VIR_ROLE_IN};
  params[RESULT] =
      (vir_param_info){job.reduces ? "sum" : "values", job.reduces ? f64 : info->precision, VIR_ROLE_OUT, .count = 1};
  params[GRADIENT] = (vir_param_info){"gradient", f64, VIR_ROLE_OUT, .count = info->parameters};
  for (size_t i = 0; i < first_own(job); i++)
    need_free_name(model, params[i].name);
  bindings all = new_bindings(context, model, params, first_own(job));
  all.items[EVENTS].row_length = info->columns;
  all.items[PARAMETERS].is_optional = info->parameters == 0;
  if (job.has_gradient)
    all.items[GRADIENT].is_optional = true;
  return all;
}

/* A model with no columns has an event for each real. */
size_t count_events(const bindings *all) {
  size_t columns = all->items[EVENTS].row_length;
  size_t row_size = (columns ? columns : 1) * (size_t)vir_type_get_size(all->items[EVENTS].param->type);
  size_t size = all->arguments[EVENTS].size;
  if (size % row_size)
    tool_fail(EXIT_REFUSED, "'events' has %zu bytes, which are not whole rows of %zu columns of %s", size, columns,
              vir_type_get_name(all->items[EVENTS].param->type));
  return size / row_size;
}

static void make_room_for_values(const model_run *run, const vir_model *model) {
  binding *values = &run->all->items[RESULT];
  vir_argument *argument = &run->all->arguments[RESULT];
  values->row_length = vir_model_get_output_count(model);
  free(argument->data);
  argument->size = run->events * values->row_length * (size_t)vir_type_get_size(values->param->type);
  argument->data = tool_allocated(malloc(argument->size + 1));
}

static vir_status evaluate(const model_run *run, vir_dataset *dataset) {
  const vir_argument *arguments = run->all->arguments;
  const double *parameters = arguments[PARAMETERS].data;
  size_t count = arguments[PARAMETERS].size / sizeof *parameters;
  if (!run->job.reduces)
    return vir_dataset_get_values(arguments[RESULT].data, dataset, parameters, count);
  double *gradient = run->job.has_gradient ? arguments[GRADIENT].data : NULL;
  return vir_dataset_reduce(arguments[RESULT].data, gradient, dataset, run->job.reduction, parameters, count);
}

/* Makes a data set of the first `events`, and evaluates it `reps` times. */
static vir_status run_on(const model_run *run, vir_model *model, size_t events, uint32_t reps) {
  const bindings *all = run->all;
  size_t first = first_own(run->job);
  vir_dataset *dataset = NULL;
  double start = now_ms();
  vir_status status = vir_dataset_create(&dataset, model, all->arguments[EVENTS].data, events, all->arguments + first,
                                         all->count - first);
  run->spent->fill_ms = now_ms() - start;
  for (uint32_t rep = 0; status == VIR_OK && rep < reps; rep++) {
    start = now_ms();
    status = evaluate(run, dataset);
    double elapsed = now_ms() - start;
    run->spent->run_ms = rep == 0 || elapsed < run->spent->run_ms ? elapsed : run->spent->run_ms;
  }
  vir_dataset_free(dataset);
  return status;
}

vir_status run_model(vir_device *device, const vir_module *module, const char *name, const model_run *run) {
  vir_model *model = NULL;
  double start = now_ms();
  vir_status status = vir_model_compile(&model, device, module, name, run->job.has_gradient);
  if (status != VIR_OK)
    return status;
  if (!run->job.reduces)
    make_room_for_values(run, model);
  if (run->reps) /* A first call compiles, which must not count as running. */
    status = run_on(run, model, 0, 1);
  run->spent->compile_ms += now_ms() - start;
  run->spent->cached = vir_model_get_cached_count(model);
  if (status == VIR_OK)
    status = run_on(run, model, run->events, run->reps ? run->reps : 1);
  vir_model_free(model);
  return status;
}
