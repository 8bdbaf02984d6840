/* scaling FILE REPETITIONS ROUTE...: prints the CPU time and the peak memory of each stage of vir on a module.
 *
 * The linker sends libvir's calls of malloc through here, so the memory is exact and leaves out that of LLVM. */
#include "vir/pass.h"
#include "vir/spirv.h"
#include "vir/wire.h"
#include "llvm/emitter.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define GPU "vulkan1.3+int64+f64+ieee+shared=1000000"

static size_t held, most_held;

/* NOLINTBEGIN: the linker chooses these names. */
void *__real_malloc(size_t size);
void __real_free(void *memory);

void *__wrap_malloc(size_t size) {
  void *memory = __real_malloc(size);
  held += malloc_usable_size(memory);
  most_held = VIR_MAX(most_held, held);
  return memory;
}

void __wrap_free(void *memory) {
  held -= VIR_MIN(held, malloc_usable_size(memory));
  __real_free(memory);
}
/* NOLINTEND */

typedef struct job {
  vir_context *context;
  const char *input;
  size_t size;
  vir_module *module;
  vir_unit unit;
} job;

static void check(vir_status status) {
  if (status != VIR_OK)
    exit(1);
}

static void report(const vir_diagnostic *diagnostic, void *unused) {
  (void)unused;
  fprintf(stderr, "scaling: %s\n", diagnostic->message);
}

static void discard(const void *data, size_t size, void *unused) { (void)data, (void)size, (void)unused; }

static const vir_target *target_called(const job *j, const char *name) {
  const vir_target *target = NULL;
  check(vir_target_parse(&target, j->context, name));
  return target;
}

static void lower(job *j, const char *target) {
  vir_pass_options options = {.size = sizeof options, .target = target_called(j, target)};
  check(vir_module_run_passes(j->module, "pipeline", &options));
}

static void read_module(job *j) { check(vir_module_read(&j->module, j->context, j->input, j->size, NULL)); }
static void print(job *j) { check(vir_module_print(j->module, discard, NULL)); }
static void write_wire(job *j) { check(vir_emit_wire(j->module, NULL, discard, NULL)); }
static void lower_for_cpu(job *j) { lower(j, "cpu"); }
static void lower_for_gpu(job *j) { lower(j, GPU); }

static void emit_spirv(job *j) {
  vir_spirv *spirv = NULL;
  check(vir_emit_spirv(&spirv, j->module, target_called(j, GPU)));
  vir_spirv_free(spirv);
}

static void emit_tasks(void *data) {
  vir_unit *unit = data;
  VIR_EACH_FUNC(func, unit->source)
    if (func->kind == VIR_TASK)
      vir_emit_task(unit, func);
}

/* vir_emit_llvm would go on to LLVM's own passes. */
static void emit_llvm(job *j) {
  j->unit = (vir_unit){.source = j->module, .target = target_called(j, "cpu")};
  vir_unit_open(&j->unit, "");
  check(vir_try(j->context, emit_tasks, &j->unit));
}

/* Each route starts from the input. */
static const struct stage {
  const char *route, *name;
  void (*run)(job *j);
} stages[] = {
    {"text", "read", read_module},       {"text", "print", print},        {"cpu", NULL, read_module},
    {"cpu", "cpu", lower_for_cpu},       {"cpu", "llvm", emit_llvm},      {"vulkan", NULL, read_module},
    {"vulkan", "vulkan", lower_for_gpu}, {"vulkan", "spirv", emit_spirv}, {"wire", NULL, read_module},
    {"wire", "wire", write_wire},
};

typedef struct cost {
  double ms;
  size_t bytes;
} cost;

static double cpu_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

/* Otherwise a small module would work in pages that the stage before has left, and only a large one pay for new ones.
 */
static void return_spare_pages(vir_context *context) {
  vir_free_spare_chunks(&context->spare);
  context->spare = (vir_spare_chunks){0};
  malloc_trim(0);
}

static void follow(const char *route, job j, cost *best) {
  j.context = vir_context_create(report, NULL);
  for (size_t i = 0; i < VIR_COUNT(stages); i++) {
    if (strcmp(stages[i].route, route) != 0)
      continue;
    return_spare_pages(j.context);
    most_held = held;
    double start = cpu_ms();
    stages[i].run(&j);
    double ms = cpu_ms() - start;
    best[i] = (cost){best[i].bytes ? VIR_MIN(best[i].ms, ms) : ms, most_held};
  }
  if (j.unit.context)
    vir_unit_close(&j.unit);
  vir_module_free(j.module);
  vir_context_free(j.context);
}

int main(int argc, char **argv) {
  static char input[VIR_MAX_INPUT_SIZE];
  FILE *file = argc > 3 ? fopen(argv[1], "rb") : NULL;
  if (!file)
    return 2;
  job j = {.input = input, .size = fread(input, 1, sizeof input, file)};
  fclose(file);
  cost best[VIR_COUNT(stages)] = {0};
  for (int route = 3; route < argc; route++)
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
      follow(argv[route], j, best);
  for (size_t i = 0; i < VIR_COUNT(stages); i++)
    if (stages[i].name && best[i].bytes)
      printf("%s %f %zu\n", stages[i].name, best[i].ms, best[i].bytes);
  return 0;
}
