/* vir-run: compiles a kernel, a program or a model, runs it on the given data, and shows or saves the results. */
#include "common/device.h"
#include "vir-run/model.h"
#include "vir-run/results.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: vir-run FILE [--in NAME=FILE]... [--out NAME=FILE]... [OPTION]...\n"
    "\n"
    "Compiles a kernel or a program, in vir text or a VIR0 wire file, and runs it. With no --out it\n"
    "prints the results. 'vir-opt FILE' shows the parameters.\n"
    "\n"
    "data (a FILE is raw little-endian bytes, or a NumPy array if its name ends in .npy):\n"
    "  --in NAME=FILE       the contents of an 'in' or 'inout' buffer\n"
    "  --values NAME=1,2,3  the same, as a list\n"
    "  --size NAME=COUNT    COUNT zeros; an 'out' buffer with no declared length needs it\n"
    "  --arg NAME=VALUE     a scalar\n"
    "  --out NAME=FILE      save an 'out' or 'inout' buffer, cut to its range\n"
    "  --print-all          print long results in full\n"
    "\n"
    "models (the buffer 'events' is the table, and 'parameters' holds the free ones):\n"
    "  --reduce=R           the weighted sum, positive or log; without it, the result is 'values'\n"
    "  --gradient           also the gradient of that sum\n"
    "\n"
    "running:\n"
    "  --backend=B          cpu (threaded SIMD code, the default), vulkan, or interp (the reference)\n"
    "  --program=NAME       the kernel, program or model to run, if there are several\n"
    "  --grid=X,Y,Z         workgroups; by default, a lane for each element of the longest result\n"
    "  --threads=N          by default, one for each core\n"
    "  --cache=FOLDER       keep the CPU's machine code there, for later runs\n"
    "  --list-devices       print each Vulkan device: its target, its number and its name\n"
    "  --device=N           the Vulkan device to use; by default 0, which is a GPU if there is one\n"
    "  --target=T           use less than the machine or the device has: cpu:x86-64-v3, vulkan1.1+int8\n"
    "  --remarks            tell what is vectorized, and where and why code stays slow\n"
    "  --bench=REPS         run REPS times from the same data, and print the compile time and the best run\n"
    "  --json               print only those times, as {\"compile_ms\": ..., \"run_ms\": ...}\n"
    "  -h, --help           show this text\n"
    "  --version            show the version\n"
    "\n"
    "examples:\n"
    "  vir-run saxpy.vir --arg a=2 --values x=1,2,3 --values y=4,5,6\n"
    "  vir-run gelu.vir0 --in x=x.npy --out x=y.npy --bench=10\n"
    "\n"
    "The status is 0 on success, 1 if the input is refused or the run fails, and 2 for a wrong call.\n";

static const char *const reduction_names[] = {"sum", "positive", "log"};

typedef struct options {
  const char *input, *program;
  device_choice device;
  uint32_t grid[3], reps;
  bool has_grid, prints_all, prints_json, prints_remarks, lists_devices;
  model_job job;
  assignment *assignments;
  size_t assignment_count;
} options;

static void parse_grid(options *o, char *text) {
  char *rest = text;
  for (size_t axis = 0; axis < COUNT(o->grid); axis++)
    o->grid[axis] = rest ? (uint32_t)tool_number("--grid", strsep(&rest, ","), 0, UINT32_MAX) : 1;
  if (rest)
    tool_fail(EXIT_USAGE, "--grid takes at most three counts, as in --grid=8,8,1");
  o->has_grid = true;
}

static options parse_options(int argc, char **argv) {
  enum { PROGRAM = 256, GRID, CACHE, BENCH, JSON, PRINT_ALL, REMARKS, LIST_DEVICES, REDUCE, GRADIENT };
  static const struct option known[] = {
      {"in", required_argument, NULL, ASSIGN_IN},
      {"values", required_argument, NULL, ASSIGN_VALUES},
      {"size", required_argument, NULL, ASSIGN_SIZE},
      {"arg", required_argument, NULL, ASSIGN_ARG},
      {"out", required_argument, NULL, ASSIGN_OUT},
      {"program", required_argument, NULL, PROGRAM},
      {"grid", required_argument, NULL, GRID},
      {"cache", required_argument, NULL, CACHE},
      {"bench", required_argument, NULL, BENCH},
      {"json", no_argument, NULL, JSON},
      {"print-all", no_argument, NULL, PRINT_ALL},
      {"remarks", no_argument, NULL, REMARKS},
      {"list-devices", no_argument, NULL, LIST_DEVICES},
      {"reduce", required_argument, NULL, REDUCE},
      {"gradient", no_argument, NULL, GRADIENT},
      DEVICE_OPTIONS,
      TOOL_OPTIONS,
  };
  options o = {.assignments = tool_allocated(calloc((size_t)argc, sizeof(assignment)))};
  for (int option = 0; (option = tool_next_option(argc, argv, "h", known, help)) != -1;) {
    if (tool_take_device_option(&o.device, option))
      continue;
    switch (option) {
    case PROGRAM: o.program = optarg; break;
    case GRID: parse_grid(&o, optarg); break;
    case CACHE: o.device.cache = optarg; break;
    case LIST_DEVICES: o.lists_devices = true; break;
    case BENCH: o.reps = (uint32_t)tool_number("--bench", optarg, 1, UINT32_MAX); break;
    case REDUCE:
      o.job.reduction = (vir_reduction)tool_choose("--reduce", optarg, reduction_names, COUNT(reduction_names));
      o.job.reduces = true;
      break;
    case GRADIENT: o.job.reduces = o.job.has_gradient = true; break;
    case JSON: o.prints_json = true; break;
    case REMARKS: o.prints_remarks = true; break;
    case PRINT_ALL: o.prints_all = true; break;
    default: o.assignments[o.assignment_count++] = (assignment){(enum assignment_kind)option, optarg}; break;
    }
  }
  if (o.prints_json && !o.reps)
    o.reps = 1;
  o.input = tool_input_file(argc, argv);
  tool_check_device_options(o.device);
  if (!o.input && !o.lists_devices)
    tool_fail(EXIT_USAGE, "name the file to run\nnote: 'vir-run --help' lists the options");
  return o;
}

static vir_module *read_module(vir_context *context, const char *path, times *spent) {
  bytes content = read_file(path, VIR_MAX_INPUT_SIZE);
  double start = now_ms();
  vir_module *module = tool_module(context, path, content);
  spent->compile_ms += now_ms() - start;
  return module;
}

static const uint32_t *grid_of(const options *o) { return o->has_grid ? o->grid : NULL; }

static vir_status time_runs(double *best, vir_device *device, const vir_executable *executable, const bindings *all,
                            const options *o) {
  vir_sequence *sequence = NULL;
  vir_status status = vir_sequence_create(&sequence, device);
  if (status == VIR_OK)
    status = vir_sequence_add_run(sequence, executable, all->arguments, all->count, grid_of(o));
  for (uint32_t rep = 0; status == VIR_OK && rep < o->reps; rep++) {
    double elapsed = 0;
    if (rep > 0)
      restore_results(all);
    status = vir_sequence_replay(&elapsed, sequence);
    *best = rep == 0 || elapsed < *best ? elapsed : *best;
  }
  vir_sequence_free(sequence);
  return status;
}

/* The device is closed even after an error, as a driver's threads must not outlive the program. */
static void compile_and_run(const vir_module *module, const bindings *all, const options *o, times *spent) {
  vir_device *device = NULL;
  vir_executable *executable = NULL;
  double start = now_ms();
  tool_check(tool_open_device(&device, all->context, o->device));
  vir_status status = vir_compile(&executable, device, module, o->program);
  spent->compile_ms += now_ms() - start;

  if (status == VIR_OK && o->reps)
    status = time_runs(&spent->run_ms, device, executable, all, o);
  else if (status == VIR_OK)
    status = vir_run(executable, all->arguments, all->count, grid_of(o));
  vir_executable_free(executable);
  vir_device_free(device);
  tool_check(status);
}

static void compile_and_evaluate(const vir_module *module, const bindings *all, const options *o, times *spent) {
  vir_device *device = NULL;
  size_t events = count_events(all);
  double start = now_ms();
  tool_check(tool_open_device(&device, all->context, o->device));
  spent->compile_ms += now_ms() - start;
  vir_status status = run_model(device, module, o->program, &(model_run){all, o->job, events, o->reps, spent});
  vir_device_free(device);
  tool_check(status);
}

static void report(const bindings *all, const options *o, times spent) {
  if (save_results(all) == 0 && !o->prints_json)
    print_results(all, o->prints_all);
  if (o->prints_json) {
    printf("{\"compile_ms\": %.3f, \"run_ms\": %.6f", spent.compile_ms, spent.run_ms);
    if (spent.cached)
      printf(", \"fill_ms\": %.3f, \"cached\": %u", spent.fill_ms, spent.cached);
    printf("}\n");
  } else if (o->reps) {
    printf("compiled in %.1f ms, ", spent.compile_ms);
    if (spent.cached)
      printf("cached %u reals an event in %.1f ms, ", spent.cached, spent.fill_ms);
    printf("ran in %.3f ms (best of %u)\n", spent.run_ms, o->reps);
  }
}

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) {
  const options *o = data;
  if (diagnostic->severity == VIR_SEVERITY_ERROR || o->prints_remarks)
    tool_print_diagnostic(diagnostic, NULL);
}

static void print_device(const vir_vulkan_info *info, void *data) {
  (void)data;
  printf("%s\t%u\t%s, %s\n", info->target, info->index, info->name, info->kind);
}

static void run_file(vir_context *context, const options *o) {
  times spent = {0};
  vir_module *module = read_module(context, o->input, &spent);
  const vir_func *entry = NULL;
  tool_check(vir_module_find_entry(&entry, module, o->program));

  bool is_model = vir_func_get_model_info(entry) != NULL;
  if (is_model ? o->has_grid : o->job.reduces)
    tool_fail(EXIT_USAGE, "'%s' %s", vir_func_get_name(entry),
              is_model ? "is a model, which has no --grid" : "is not a model, so it takes no --reduce or --gradient");
  vir_param_info model_params[MODEL_PARAMS];
  bindings all =
      is_model ? model_bindings(context, entry, o->job, model_params) : new_bindings(context, entry, NULL, 0);
  bind_arguments(&all, o->assignments, o->assignment_count);
  (is_model ? compile_and_evaluate : compile_and_run)(module, &all, o, &spent);
  report(&all, o, spent);
  free_bindings(&all);
  vir_module_free(module);
}

int main(int argc, char **argv) {
  tool_start();
  options o = parse_options(argc, argv);
  vir_context *context = tool_allocated(vir_context_create(print_diagnostic, &o));
  vir_context_explain(context, o.prints_remarks);
  if (o.lists_devices)
    tool_check(vir_vulkan_list_devices(context, print_device, NULL));
  else
    run_file(context, &o);
  vir_context_free(context);
  free(o.assignments);
  tool_finish();
}
