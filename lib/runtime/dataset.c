/* The data sets of a model. They call its programs through the public API. */
#include "ir/number.h"
#include "ir/shape.h"
#include "runtime/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REDUCTION_COUNT = VIR_REDUCE_LOG + 1 };

struct vir_dataset {
  vir_model *model;
  vir_arena arena;
  uint32_t events;
  vir_argument cache;
  vir_argument *own;                           /* Copies of the model's own arguments; the buffers lie on the device. */
  vir_argument parameters, results;            /* On the host, where each replay finds and leaves them. */
  vir_sequence *sequences[2][REDUCTION_COUNT]; /* Without and with the gradient. */
};

static size_t real_size(const vir_model *model) { return model->info.precision->bits / 8; }
static bool is_own_buffer(const vir_model *model, size_t index) {
  return model->own[index].info.role != VIR_ROLE_SCALAR;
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

static void run_program(vir_dataset *dataset, vir_model_program which, const vir_argument *more, size_t count) {
  const vir_argument *arguments = arguments_for(dataset, more, &count);
  vir_pass_on(dataset->arena.context, vir_run(vir_model_executable(dataset->model, which), arguments, count, NULL));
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
      vir_pass_on(context, vir_device_alloc(&copy->data, model->device, copy->size));
    else
      copy->data = vir_allocate(&dataset->arena, copy->size, 1);
    vir_pass_on(context, vir_device_copy(model->device, copy->data, arguments[i].data, copy->size));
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
  size_t rows = vir_round_size(c->events, VIR_EVENT_ROUNDING);
  size_t cache_size = size_of_rows(model, rows, model->cached, "the cache");
  vir_dataset *dataset = *c->out = malloc(sizeof *dataset);
  if (!dataset)
    vir_fail_memory(context);
  *dataset =
      (vir_dataset){.model = model, .arena.context = context, .events = (uint32_t)c->events, .cache.size = cache_size};
  dataset->parameters = host_reals(dataset, model->info.parameters);
  dataset->results = host_reals(dataset, 2 + (size_t)model->info.parameters);
  keep_arguments(dataset, c->arguments);
  vir_pass_on(context, vir_device_alloc(&dataset->cache.data, model->device, cache_size));
  run_program(dataset, VIR_MODEL_FILL, &table, 1);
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
  const vir_executable *executable = vir_model_executable(model, has_gradient ? VIR_MODEL_GRADIENT : VIR_MODEL_SUM);
  vir_argument results = {dataset->results.data, has_gradient ? dataset->results.size : 2 * real_size(model)};
  vir_argument more[] = {dataset->parameters, results, {&reduction, sizeof reduction}};
  size_t count = VIR_COUNT(more);
  const vir_argument *arguments = arguments_for(dataset, more, &count);
  vir_sequence *recorded = NULL;
  vir_pass_on(model->device->context, vir_sequence_create(&recorded, model->device));
  vir_status status = vir_sequence_add_run(recorded, executable, arguments, count, NULL);
  if (status != VIR_OK)
    vir_sequence_free(recorded);
  vir_pass_on(model->device->context, status);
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
  vir_pass_on(context, vir_sequence_replay(NULL, sequence_for(c->dataset, derivatives > 0, c->reduction)));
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
  run_program(c->dataset, VIR_MODEL_VALUES, (vir_argument[]){c->dataset->parameters, values}, 2);
}

vir_status vir_dataset_get_values(void *values, vir_dataset *dataset, const double *parameters, size_t count) {
  VIR_NEED(NULL, dataset);
  return vir_try(dataset->arena.context, get_values, &(call){dataset, parameters, count, .values = values});
}
