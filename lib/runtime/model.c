/* Models and their data sets. lower-events has made programs of a model; this calls them, through the public API. */
#include "vir/model.h"

#include "ir/number.h"
#include "ir/shape.h"
#include "passes/pass.h"
#include "runtime/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum program { FILL, VALUES, SUM, GRADIENT, PROGRAM_COUNT } program;
static const char *const suffixes[PROGRAM_COUNT] = {"fill", "values", "sum", "gradient"};

enum { REDUCTION_COUNT = VIR_REDUCE_LOG + 1 };

struct vir_model {
  vir_device *device;
  vir_module *module; /* A copy, lowered to programs. */
  const char *name;
  vir_model_info info;
  uint32_t outputs, cached; /* Reals for each event. */
  size_t argument_count;
  bool with_gradient;
  vir_executable *executables[PROGRAM_COUNT];
};

struct vir_dataset {
  vir_model *model;
  vir_arena arena;
  uint32_t events;
  vir_argument cache;
  vir_argument *own;                           /* Copies of the model's own arguments; the buffers lie on the device. */
  vir_argument parameters, results;            /* On the host, where each replay finds and leaves them. */
  vir_sequence *sequences[2][REDUCTION_COUNT]; /* Without and with the gradient. */
};

static void check(vir_context *context, vir_status status) {
  if (status != VIR_OK)
    vir_unwind(context, status);
}

static size_t real_size(const vir_model *model) { return model->info.precision->bits / 8; }

/* Models */

uint32_t vir_model_get_output_count(const vir_model *model) { return model ? model->outputs : 0; }
uint32_t vir_model_get_cached_count(const vir_model *model) { return model ? model->cached : 0; }

void vir_model_free(vir_model *model) {
  if (!model)
    return;
  for (int i = 0; i < PROGRAM_COUNT; i++)
    vir_executable_free(model->executables[i]);
  vir_module_free(model->module);
  free(model);
}

static const char *program_name(const vir_model *model, program which) {
  return vir_format(&model->device->context->scratch, "%s.%s", model->name, suffixes[which]);
}

static vir_executable *executable_of(vir_model *model, program which) {
  if (!model->executables[which])
    check(model->device->context,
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
  const vir_func *fill = vir_find_entry(model->module, program_name(model, FILL));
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

/* Data sets */

static bool is_own_buffer(const vir_model *model, size_t index) {
  const vir_func *any = model->module->first;
  return any->params.items[any->params.count - model->argument_count + index].info.role != VIR_ROLE_SCALAR;
}

void vir_dataset_free(vir_dataset *dataset) {
  if (!dataset)
    return;
  vir_device *device = dataset->model->device;
  for (int i = 0; i < 2 * REDUCTION_COUNT; i++)
    vir_sequence_free(dataset->sequences[i % 2][i / 2]);
  for (size_t i = 0; dataset->own && i < dataset->model->argument_count; i++)
    if (is_own_buffer(dataset->model, i))
      vir_device_dealloc(device, dataset->own[i].data);
  vir_device_dealloc(device, dataset->cache.data);
  vir_arena_free(&dataset->arena);
  free(dataset);
}

/* The arguments of a program: the cache, the number of events, `count` more, and the model's own. */
static vir_argument *arguments_for(vir_dataset *dataset, const vir_argument *more, size_t *count) {
  const vir_model *model = dataset->model;
  vir_argument *all = VIR_NEW(&model->device->context->scratch, vir_argument, 2 + *count + model->argument_count);
  all[0] = dataset->cache;
  all[1] = (vir_argument){&dataset->events, sizeof dataset->events};
  memcpy(all + 2, more, *count * sizeof *more);
  for (size_t i = 0; i < model->argument_count; i++)
    all[2 + *count + i] = dataset->own[i];
  *count += 2 + model->argument_count;
  return all;
}

static void run_program(vir_dataset *dataset, program which, const vir_argument *more, size_t count) {
  const vir_argument *arguments = arguments_for(dataset, more, &count);
  check(dataset->arena.context, vir_run(executable_of(dataset->model, which), arguments, count, NULL));
}

/* The bytes of a row of `width` reals for each of so many events. */
static size_t size_of_rows(const vir_model *model, uint64_t events, uint32_t width, const char *what) {
  uint64_t most = VIR_MAX_BUFFER_SIZE / (VIR_MAX(width, 1) * real_size(model));
  if (events > most)
    vir_fail(model->device->context, VIR_ERROR_INPUT,
             "%s of '%s' can have about %zu events, and not %zu\nnote: make several data sets, and add their sums",
             what, model->name, (size_t)most, (size_t)events);
  return (size_t)events * width * real_size(model);
}

static vir_argument need_data(const vir_model *model, vir_argument argument, const char *what) {
  if (!argument.data && argument.size)
    vir_fail(model->device->context, VIR_ERROR_USAGE, "%s of '%s' cannot be NULL", what, model->name);
  return argument;
}

/* The caller's memory, with such rows. */
static vir_argument host_rows(const vir_model *model, void *data, uint64_t events, uint32_t width, const char *what) {
  return need_data(model, (vir_argument){data, size_of_rows(model, events, width, what)}, what);
}

static void keep_arguments(vir_dataset *dataset, const vir_argument *arguments) {
  const vir_model *model = dataset->model;
  vir_context *context = model->device->context;
  dataset->own = VIR_NEW(&dataset->arena, vir_argument, model->argument_count);
  for (size_t i = 0; i < model->argument_count; i++) {
    vir_argument *copy = &dataset->own[i];
    copy->size = need_data(model, arguments[i], vir_format(&context->scratch, "argument %zu", i + 1)).size;
    if (is_own_buffer(model, i))
      check(context, vir_device_alloc(&copy->data, model->device, copy->size));
    else
      copy->data = vir_allocate(&dataset->arena, copy->size, 1);
    check(context, vir_device_copy(model->device, copy->data, arguments[i].data, copy->size));
  }
}

static vir_argument host_reals(vir_dataset *dataset, size_t count) {
  size_t size = count * real_size(dataset->model);
  return (vir_argument){vir_allocate(&dataset->arena, size, 1), size};
}

typedef struct creation {
  vir_dataset **out;
  vir_model *model;
  const void *table;
  size_t events;
  const vir_argument *arguments;
  size_t count;
} creation;

static void create(void *data) {
  const creation *c = data;
  vir_model *model = c->model;
  vir_context *context = model->device->context;
  size_t given = c->arguments ? c->count : 0;
  if (given != model->argument_count)
    vir_fail(context, VIR_ERROR_USAGE, "'%s' takes %zu argument%s of its own, but is given %zu", model->name,
             model->argument_count, model->argument_count == 1 ? "" : "s", given);
  vir_argument table = host_rows(model, (void *)c->table, c->events, model->info.columns, "the table");
  size_t rows = (c->events + VIR_EVENT_ROUNDING - 1) / VIR_EVENT_ROUNDING * VIR_EVENT_ROUNDING;
  size_t cache_size = size_of_rows(model, rows, model->cached, "the cache");
  vir_dataset *dataset = *c->out = malloc(sizeof *dataset);
  if (!dataset)
    vir_fail_memory(context);
  *dataset =
      (vir_dataset){.model = model, .arena.context = context, .events = (uint32_t)c->events, .cache.size = cache_size};
  dataset->parameters = host_reals(dataset, model->info.parameters);
  dataset->results = host_reals(dataset, 2 + (size_t)model->info.parameters);
  keep_arguments(dataset, c->arguments);
  check(context, vir_device_alloc(&dataset->cache.data, model->device, cache_size));
  run_program(dataset, FILL, &table, 1);
}

vir_status vir_dataset_create(vir_dataset **out, vir_model *model, const void *table, size_t events,
                              const vir_argument *arguments, size_t count) {
  VIR_NEED_OUT(model ? model->device->context : NULL, out);
  VIR_NEED(NULL, model);
  vir_status status = vir_try(model->device->context, create, &(creation){out, model, table, events, arguments, count});
  if (status != VIR_OK) {
    vir_dataset_free(*out);
    *out = NULL;
  }
  return status;
}

/* Calls */

typedef struct call {
  vir_dataset *dataset;
  const double *parameters;
  size_t count;
  vir_reduction reduction;
  double *sum, *gradient;
  void *values;
} call;

static void set_parameters(const call *c) {
  const vir_model *model = c->dataset->model;
  size_t given = c->parameters ? c->count : 0;
  if (given != model->info.parameters)
    vir_fail(model->device->context, VIR_ERROR_INPUT, "'%s' has parameters(%u), but is given %zu", model->name,
             model->info.parameters, given);
  for (size_t i = 0; i < given; i++) {
    uint64_t bits = vir_float_bits(model->info.precision, c->parameters[i]);
    memcpy((char *)c->dataset->parameters.data + i * real_size(model), &bits, real_size(model));
  }
}

static double result_at(const vir_dataset *dataset, size_t index) {
  uint64_t bits = 0;
  memcpy(&bits, (const char *)dataset->results.data + index * real_size(dataset->model), real_size(dataset->model));
  return vir_float_value(dataset->model->info.precision, bits);
}

static vir_sequence *sequence_for(vir_dataset *dataset, bool has_gradient, uint32_t reduction) {
  vir_model *model = dataset->model;
  vir_sequence **sequence = &dataset->sequences[has_gradient][reduction];
  if (*sequence)
    return *sequence;
  const vir_executable *executable = executable_of(model, has_gradient ? GRADIENT : SUM);
  vir_argument results = {dataset->results.data, has_gradient ? dataset->results.size : 2 * real_size(model)};
  vir_argument more[] = {dataset->parameters, results, {&reduction, sizeof reduction}};
  size_t count = VIR_COUNT(more);
  const vir_argument *arguments = arguments_for(dataset, more, &count);
  vir_sequence *recorded = NULL;
  check(model->device->context, vir_sequence_create(&recorded, model->device));
  vir_status status = vir_sequence_add_run(recorded, executable, arguments, count, NULL);
  if (status != VIR_OK)
    vir_sequence_free(recorded);
  check(model->device->context, status);
  return *sequence = recorded;
}

static void reduce(void *data) {
  const call *c = data;
  const vir_model *model = c->dataset->model;
  vir_context *context = model->device->context;
  if (model->info.tabulates)
    vir_fail(context, VIR_ERROR_USAGE, "'%s' tabulates, so it has values but no sum", model->name);
  if (!c->sum || (unsigned)c->reduction >= REDUCTION_COUNT)
    vir_fail(context, VIR_ERROR_USAGE, "a reduction needs a place for its sum, and one of the values of vir_reduction");
  if (c->gradient && !model->with_gradient)
    vir_fail(context, VIR_ERROR_USAGE, "'%s' was compiled without its gradient", model->name);
  set_parameters(c);
  size_t derivatives = c->gradient ? model->info.parameters : 0;
  check(context, vir_sequence_replay(NULL, sequence_for(c->dataset, derivatives > 0, c->reduction)));
  double sum = result_at(c->dataset, 0);
  *c->sum = isfinite(sum) ? sum + result_at(c->dataset, 1) : sum;
  for (size_t i = 0; i < derivatives; i++)
    c->gradient[i] = result_at(c->dataset, 2 + i);
}

vir_status vir_dataset_reduce(double *sum, double *gradient, vir_dataset *dataset, vir_reduction reduction,
                              const double *parameters, size_t count) {
  VIR_NEED(NULL, dataset);
  return vir_try(dataset->arena.context, reduce, &(call){dataset, parameters, count, reduction, sum, gradient, NULL});
}

static void get_values(void *data) {
  const call *c = data;
  const vir_model *model = c->dataset->model;
  set_parameters(c);
  vir_argument values = host_rows(model, c->values, c->dataset->events, model->outputs, "the values");
  run_program(c->dataset, VALUES, (vir_argument[]){c->dataset->parameters, values}, 2);
}

vir_status vir_dataset_get_values(void *values, vir_dataset *dataset, const double *parameters, size_t count) {
  VIR_NEED(NULL, dataset);
  return vir_try(dataset->arena.context, get_values, &(call){dataset, parameters, count, .values = values});
}
