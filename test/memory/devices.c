/* Scenarios for the devices. The input is Inputs/program.vir or Inputs/model.vir. */
#include "scenarios.h"

static void run_program(vir_device *device, const vir_module *module) {
  uint32_t x[] = {1, 2, 3, 4};
  uint32_t y[COUNT(x)] = {0};
  vir_argument arguments[] = {{x, sizeof x}, {y, sizeof y}};
  vir_executable *executable = NULL;
  STEP(vir_compile(&executable, device, module, NULL));
  STEP(vir_run(executable, arguments, COUNT(arguments), NULL));
  note(y, sizeof y, NULL);

  vir_sequence *sequence = NULL;
  STEP(vir_device_alloc(&arguments[0].data, device, sizeof x));
  STEP(vir_device_copy(device, arguments[0].data, y, sizeof y));
  STEP(vir_sequence_create(&sequence, device));
  STEP(vir_sequence_add_run(sequence, executable, arguments, COUNT(arguments), NULL));
  STEP(vir_sequence_add_copy(sequence, x, y, sizeof y));
  STEP(vir_sequence_replay(NULL, sequence));
  vir_sequence_free(sequence);
  note(x, sizeof x, NULL);

  x[0] = 0;
  arguments[0].data = x;
  STEP_TO(VIR_ERROR_TRAP, vir_run(executable, arguments, COUNT(arguments), NULL));
  vir_executable_free(executable);
}

static void fit_model(vir_device *device, const vir_module *module) {
  float table[] = {1, 2, 3};
  float values[COUNT(table)];
  double parameter = 2;
  double results[2];
  vir_model *model = NULL;
  vir_dataset *dataset = NULL;
  STEP(vir_model_compile(&model, device, module, NULL, true));
  STEP(vir_dataset_create(&dataset, model, table, COUNT(table), &(vir_argument){table, sizeof table}, 1));
  STEP(vir_dataset_reduce(&results[0], &results[1], dataset, VIR_REDUCE_SUM, &parameter, 1));
  STEP(vir_dataset_get_values(values, dataset, &parameter, 1));
  note(results, sizeof results, NULL);
  note(values, sizeof values, NULL);
  vir_dataset_free(dataset);
  vir_model_free(model);
}

static void use_and_free(vir_context *context, vir_device *device) {
  vir_module *module = NULL;
  STEP(read_input(&module, context));
  if (vir_func_get_model_info(vir_module_get_first_func(module)))
    fit_model(device, module);
  else
    run_program(device, module);
  vir_module_free(module);
  vir_device_free(device);
}

void run_on_interpreter(vir_context *context) {
  vir_device *device = NULL;
  STEP(vir_device_open_interpreter(&device, context));
  use_and_free(context, device);
}

static void note_device(const vir_vulkan_info *info, void *data) { note(&info->index, sizeof info->index, data); }

void run_on_vulkan(vir_context *context) {
  vir_device *device = NULL;
  STEP(vir_vulkan_list_devices(context, note_device, NULL));
  STEP(vir_device_open_vulkan(&device, context, NULL));
  use_and_free(context, device);
}

#ifdef VIR_WITH_LLVM
void run_on_cpu(vir_context *context) {
  vir_cpu_options options = VIR_CPU_OPTIONS_INIT;
  options.threads = 2;
  options.cache = "cache";
  vir_device *device = NULL;
  STEP(vir_device_open_cpu(&device, context, &options));
  use_and_free(context, device);
}
#endif
