/* A model is built and fitted through the API, and each wrong call gives one error and leaves it usable. */
#include "api.h"

static const double table[] = {1, 0.5, 2, 1, 3, -1}; /* Each event is x and a weight. */
static const double point[] = {2, 3};

/* |p0 x + i p1|^2 times the model's own scalar, by way of a loop that starts real and turns complex. */
static vir_module *build_model(vir_context *context) {
  vir_builder *b = vir_builder_create(context, "fit");
  vir_builder_begin_func(b, "model", "m", "columns(2) weight(1) parameters(2)");
  vir_value *factor = vir_builder_param(b, "factor", "f64");
  vir_value *zero = vir_builder_int(b, "u32", 0);
  vir_value *x = vir_builder_op(b, "column", "f64", &zero, 1);
  vir_value *slope = VIR_BUILD(b, "parameter", zero);
  vir_value *height = VIR_BUILD(b, "parameter", vir_builder_int(b, "u32", 1));
  vir_value *sum = vir_builder_float(b, "f64", 0);
  vir_value *line = VIR_BUILD(b, "mul", slope, x);
  vir_value *terms = VIR_BUILD(b, "cvector", line, VIR_BUILD(b, "complex", sum, height));
  vir_value *i = vir_builder_begin_for(b, zero, vir_builder_int(b, "u32", 2), 1, &sum, 1);
  sum = VIR_BUILD(b, "add", sum, VIR_BUILD(b, "component", terms, i));
  vir_builder_end(b, &sum, 1);
  vir_value *root = VIR_BUILD(b, "mul", factor, VIR_BUILD(b, "norm_sqr", sum));
  vir_builder_end_func(b, &root, 1);

  vir_builder_begin_func(b, "kernel", "k", NULL);
  vir_builder_end_func(b, NULL, 0);
  vir_module *module = NULL;
  EXPECT(vir_builder_finish(&module, b) == VIR_OK);
  return module;
}

static void check_results(vir_dataset *dataset) {
  double values[3] = {0};
  double gradient[2] = {0};
  double sum = 0;
  EXPECT(vir_dataset_get_values(values, dataset, point, 2) == VIR_OK);
  EXPECT(values[0] == 26 && values[1] == 50 && values[2] == 90);
  EXPECT(vir_dataset_reduce(&sum, gradient, dataset, VIR_REDUCE_POSITIVE, point, 2) == VIR_OK);
  EXPECT(sum == -27 && gradient[0] == -36 && gradient[1] == 6);
}

static void misuse_module(vir_device *device, const vir_module *module) {
  vir_model *model = NULL;
  vir_executable *executable = NULL;
  EXPECT(vir_model_compile(&model, device, module, "k", true) == VIR_ERROR_USAGE && !model);
  EXPECT(vir_model_compile(&model, device, module, "absent", true) == VIR_ERROR_USAGE && !model);
  EXPECT(vir_compile(&executable, device, module, "m") != VIR_OK && !executable);
}

static void misuse_model(vir_model *model, const vir_argument *factor) {
  vir_dataset *dataset = NULL;
  EXPECT(vir_dataset_create(&dataset, model, table, 3, NULL, 0) == VIR_ERROR_USAGE && !dataset);
  EXPECT(vir_dataset_create(&dataset, model, table, 3, NULL, 1) == VIR_ERROR_USAGE && !dataset);
  EXPECT(vir_dataset_create(&dataset, model, table, 3, &(vir_argument){NULL, 8}, 1) == VIR_ERROR_USAGE && !dataset);
  EXPECT(vir_dataset_create(&dataset, model, table, 3, &(vir_argument){factor->data, 4}, 1) != VIR_OK && !dataset);
  EXPECT(vir_dataset_create(&dataset, model, NULL, 3, factor, 1) == VIR_ERROR_USAGE && !dataset);
  EXPECT(vir_dataset_create(&dataset, model, table, SIZE_MAX, factor, 1) == VIR_ERROR_INPUT && !dataset);
}

static void misuse_dataset(vir_dataset *dataset) {
  double sum = 0;
  EXPECT(vir_dataset_reduce(NULL, NULL, dataset, VIR_REDUCE_SUM, point, 2) == VIR_ERROR_USAGE);
  EXPECT(vir_dataset_reduce(&sum, NULL, dataset, VIR_REDUCE_SUM, point, 1) == VIR_ERROR_INPUT);
  EXPECT(vir_dataset_reduce(&sum, NULL, dataset, VIR_REDUCE_SUM, NULL, 2) == VIR_ERROR_INPUT);
  EXPECT(vir_dataset_reduce(&sum, NULL, dataset, VIR_REDUCE_LOG, (double[]){0, 0}, 2) == VIR_ERROR_TRAP);
  EXPECT(vir_dataset_get_values(NULL, dataset, point, 2) == VIR_ERROR_USAGE);
}

static void check_without_gradient(vir_device *device, const vir_module *module, const vir_argument *factor) {
  vir_model *model = NULL;
  vir_dataset *empty = NULL;
  double sum = 1;
  double gradient[2] = {0};
  EXPECT(vir_model_compile(&model, device, module, "m", false) == VIR_OK);
  EXPECT(vir_dataset_create(&empty, model, NULL, 0, factor, 1) == VIR_OK);
  EXPECT(vir_dataset_reduce(&sum, NULL, empty, VIR_REDUCE_LOG, point, 2) == VIR_OK && sum == 0);
  EXPECT(vir_dataset_reduce(&sum, gradient, empty, VIR_REDUCE_LOG, point, 2) == VIR_ERROR_USAGE);
  vir_dataset_free(empty);
  vir_model_free(model);
}

void test_model(vir_context *context) {
  vir_module *module = build_model(context);
  vir_argument factor = {&(double){2}, sizeof(double)};
  vir_device *device = NULL;
  vir_model *model = NULL;
  vir_dataset *dataset = NULL;
  EXPECT(vir_device_open_interpreter(&device, context) == VIR_OK);
  EXPECT(vir_model_compile(&model, device, module, "m", true) == VIR_OK);
  misuse_module(device, module);
  check_without_gradient(device, module, &factor);
  vir_module_free(module);

  misuse_model(model, &factor);
  EXPECT(vir_dataset_create(&dataset, model, table, 3, &factor, 1) == VIR_OK);
  *(double *)factor.data = 0; /* The data set has its own copy. */
  check_results(dataset);
  misuse_dataset(dataset);
  check_results(dataset);
  vir_dataset_free(dataset);
  vir_model_free(model);
  vir_device_free(device);
}
