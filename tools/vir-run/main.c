/* vir-run: compiles a kernel or a program, runs it on the given data, and shows or saves the results. */
#include "vir-run/results.h"
#include "vir/llvm.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
    "running:\n"
    "  --backend=B          cpu (threaded SIMD code, the default) or interp (the reference)\n"
    "  --program=NAME       the kernel or program to run, if there are several\n"
    "  --grid=X,Y,Z         workgroups; by default, a lane for each element of the longest result\n"
    "  --threads=N          by default, one for each core\n"
    "  --target=T           compile for cpu:MODEL, as in cpu:x86-64-v3, instead of this machine\n"
    "  --remarks            print the compiler's remarks, such as a dot product without an instruction\n"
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

typedef enum backend { BACKEND_CPU, BACKEND_INTERP } backend;
static const char *const backend_names[] = {"cpu", "interp"};

typedef struct options {
  const char *input, *program, *target;
  backend backend;
  uint32_t grid[3], threads, reps;
  bool has_grid, prints_all, prints_json, prints_remarks;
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
  enum { BACKEND = 256, PROGRAM, GRID, THREADS, TARGET, BENCH, JSON, PRINT_ALL, REMARKS };
  static const struct option known[] = {
      {"in", required_argument, NULL, ASSIGN_IN},
      {"values", required_argument, NULL, ASSIGN_VALUES},
      {"size", required_argument, NULL, ASSIGN_SIZE},
      {"arg", required_argument, NULL, ASSIGN_ARG},
      {"out", required_argument, NULL, ASSIGN_OUT},
      {"backend", required_argument, NULL, BACKEND},
      {"program", required_argument, NULL, PROGRAM},
      {"grid", required_argument, NULL, GRID},
      {"threads", required_argument, NULL, THREADS},
      {"target", required_argument, NULL, TARGET},
      {"bench", required_argument, NULL, BENCH},
      {"json", no_argument, NULL, JSON},
      {"print-all", no_argument, NULL, PRINT_ALL},
      {"remarks", no_argument, NULL, REMARKS},
      TOOL_OPTIONS,
  };
  options o = {.target = "cpu", .assignments = tool_allocated(calloc((size_t)argc, sizeof(assignment)))};
  for (int option = 0; (option = tool_next_option(argc, argv, "h", known, help)) != -1;) {
    switch (option) {
    case BACKEND: o.backend = (backend)tool_choose("--backend", optarg, backend_names, COUNT(backend_names)); break;
    case PROGRAM: o.program = optarg; break;
    case GRID: parse_grid(&o, optarg); break;
    case THREADS: o.threads = (uint32_t)tool_number("--threads", optarg, 1, VIR_MAX_THREADS); break;
    case TARGET: o.target = optarg; break;
    case BENCH: o.reps = (uint32_t)tool_number("--bench", optarg, 1, UINT32_MAX); break;
    case JSON: o.prints_json = true; break;
    case REMARKS: o.prints_remarks = true; break;
    case PRINT_ALL: o.prints_all = true; break;
    default: o.assignments[o.assignment_count++] = (assignment){(enum assignment_kind)option, optarg}; break;
    }
  }
  o.input = tool_input_file(argc, argv);
  if (!o.input)
    tool_fail(EXIT_USAGE, "name the file to run\nnote: 'vir-run --help' lists the options");
  return o;
}

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

typedef struct times {
  double compile_ms, run_ms;
} times;

static vir_module *read_module(vir_context *context, const char *path, times *spent) {
  bytes content = read_file(path, VIR_MAX_INPUT_SIZE);
  vir_read_options read_options = {.size = sizeof read_options, .name = input_name(path)};
  vir_module *module = NULL;
  double start = now_ms();
  tool_check(vir_module_read(&module, context, content.data, content.size, &read_options));
  spent->compile_ms += now_ms() - start;
  free(content.data);
  return module;
}

static vir_status open_device(vir_device **out, vir_context *context, const options *o) {
  vir_cpu_options cpu = {.size = sizeof cpu, .threads = o->threads};
  tool_check(vir_target_parse(&cpu.target, context, o->target));
  if (o->backend == BACKEND_INTERP)
    return vir_device_open_interpreter(out, context);
#ifdef VIR_WITH_LLVM
  return vir_device_open_cpu(out, context, &cpu);
#else
  tool_fail_without_llvm("a --backend other than 'interp'");
#endif
}

static void compile_and_run(const vir_module *module, const bindings *all, const options *o, times *spent) {
  vir_device *device = NULL;
  vir_executable *executable = NULL;
  double start = now_ms();
  tool_check(open_device(&device, all->context, o));
  tool_check(vir_compile(&executable, device, module, o->program));
  spent->compile_ms += now_ms() - start;

  for (uint32_t rep = 0; rep == 0 || rep < o->reps; rep++) {
    if (rep > 0)
      restore_results(all);
    start = now_ms();
    tool_check(vir_run(executable, all->arguments, all->count, o->has_grid ? o->grid : NULL));
    double elapsed = now_ms() - start;
    spent->run_ms = elapsed < spent->run_ms ? elapsed : spent->run_ms;
  }
  vir_executable_free(executable);
  vir_device_free(device);
}

static void report(const bindings *all, const options *o, times spent) {
  if (save_results(all) == 0 && !o->prints_json)
    print_results(all, o->prints_all);
  if (o->prints_json)
    printf("{\"compile_ms\": %.3f, \"run_ms\": %.6f}\n", spent.compile_ms, spent.run_ms);
  else if (o->reps)
    printf("compiled in %.1f ms, ran in %.3f ms (best of %u)\n", spent.compile_ms, spent.run_ms, o->reps);
}

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) {
  const options *o = data;
  if (diagnostic->severity == VIR_SEVERITY_ERROR || o->prints_remarks)
    tool_print_diagnostic(diagnostic, NULL);
}

int main(int argc, char **argv) {
  tool_start();
  options o = parse_options(argc, argv);
  times spent = {.run_ms = INFINITY};
  vir_context *context = tool_allocated(vir_context_create(print_diagnostic, &o));
  vir_module *module = read_module(context, o.input, &spent);
  const vir_func *entry = NULL;
  tool_check(vir_module_find_entry(&entry, module, o.program));

  bindings all = bind_arguments(context, entry, o.assignments, o.assignment_count);
  compile_and_run(module, &all, &o, &spent);
  report(&all, &o, spent);

  free_bindings(&all);
  vir_module_free(module);
  vir_context_free(context);
  free(o.assignments);
  tool_finish();
}
