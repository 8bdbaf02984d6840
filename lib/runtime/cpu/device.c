/* The CPU device: lowers and compiles a module, and deals each launch's workgroups out to threads. */
#include "runtime/device.h"

#include "passes/pass.h"
#include "runtime/cpu/jit.h"
#include "runtime/cpu/pool.h"
#include "vir/llvm.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* More even out uneven work and a late start; fewer keep each thread in its own memory. */
enum { SPANS_PER_THREAD = 8 };

typedef struct cpu_device {
  vir_device base;
  vir_cpu_options options;
  vir_target target;
  vir_pool *pool; /* NULL if the embedder has one. */
  unsigned char *scratch;
  size_t scratch_size;
} cpu_device;

/* One launch. Each row of workgroups along x is cut into spans, and the threads take the spans in order. */
typedef struct job {
  const vir_launch *launch;
  const vir_compiled_task *task;
  unsigned char *scratch;
  uint32_t span_length, spans_per_row;
  uint64_t span_count;
  _Atomic uint64_t next_span;
  _Atomic uint64_t trap; /* The first: its number, and its address in the upper half. */
} job;

static uint64_t divide_up(uint64_t x, uint64_t y) { return x / y + (x % y != 0); }

static void run_span(job *j, uint64_t index, void *scratch) {
  const uint32_t *groups = j->launch->groups;
  uint64_t row = index / j->spans_per_row;
  uint64_t first = index % j->spans_per_row * j->span_length;
  vir_span span = {.first = {(uint32_t)first, (uint32_t)(row % groups[1]), (uint32_t)(row / groups[1])},
                   .end = (uint32_t)VIR_MIN(first + j->span_length, groups[0])};
  memcpy(span.grid, j->launch->grid, sizeof span.grid);
  uint64_t trap = j->task->run(j->launch->arguments, &span, scratch);
  if (trap)
    atomic_compare_exchange_strong(&j->trap, &(uint64_t){0}, trap | (uint64_t)span.trap_address << 32);
}

static void work(void *data, uint32_t thread) {
  job *j = data;
  for (uint64_t index = j->next_span++; index < j->span_count && !j->trap; index = j->next_span++)
    run_span(j, index, j->scratch + thread * j->task->scratch_size);
}

/* Returns the number of threads that the spans can keep busy. */
static uint32_t cut_spans(job *j, uint32_t threads) {
  const uint32_t *groups = j->launch->groups;
  uint32_t grain = j->launch->kernel->grain;
  uint64_t rows = (uint64_t)groups[1] * groups[2];
  uint64_t wanted_per_row = threads == 1 ? 1 : divide_up((uint64_t)threads * SPANS_PER_THREAD, rows);
  j->span_length = (uint32_t)(divide_up(divide_up(groups[0], wanted_per_row), grain) * grain);
  j->spans_per_row = (uint32_t)divide_up(groups[0], j->span_length);
  j->span_count = rows * j->spans_per_row;
  return (uint32_t)VIR_MIN(threads, j->span_count);
}

static unsigned char *reserve_scratch(cpu_device *cpu, size_t size) {
  size = VIR_MAX(size, VIR_SCRATCH_ALIGNMENT);
  if (size > cpu->scratch_size) {
    free(cpu->scratch);
    cpu->scratch = aligned_alloc(VIR_SCRATCH_ALIGNMENT, size);
    cpu->scratch_size = cpu->scratch ? size : 0;
  }
  if (!cpu->scratch)
    vir_fail_memory(cpu->base.context);
  return cpu->scratch;
}

static void launch(vir_device *device, void *code, const vir_launch *what) {
  cpu_device *cpu = (cpu_device *)device;
  job j = {.launch = what, .task = vir_jit_find(code, what->kernel)};
  uint32_t threads = cut_spans(&j, what->kernel->serial ? 1 : cpu->options.threads);
  j.scratch = reserve_scratch(cpu, threads * j.task->scratch_size);
  if (threads == 1)
    work(&j, 0);
  else
    cpu->options.runner(work, &j, threads, cpu->options.data);
  if (j.trap)
    vir_fail_numbered_trap(what->kernel, (uint32_t)j.trap, (uint32_t)(j.trap >> 32));
}

static void prepare(vir_device *device, vir_module *module, void **code) {
  const cpu_device *cpu = (cpu_device *)device;
  vir_run_pipeline(module, &cpu->target);
  vir_jit_compile((vir_jit **)code, module, &cpu->target);
}

static void release(void *code) { vir_jit_free(code); }

static void close_device(vir_device *device) {
  cpu_device *cpu = (cpu_device *)device;
  vir_pool_free(cpu->pool);
  free(cpu->scratch);
  free(cpu);
}

static uint32_t usable_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)VIR_MIN(CPU_COUNT(&cores), VIR_MAX_THREADS) : 1;
}

typedef struct opening {
  vir_context *context;
  vir_cpu_options options;
  cpu_device *cpu;
} opening;

static void need_runnable(vir_context *context, const vir_target *target) {
  vir_need_cpu_target(context, target);
  vir_target host = vir_host_target();
  if (target->architecture != host.architecture || target->vector_bits > host.vector_bits)
    vir_fail(context, VIR_ERROR_TARGET,
             "this machine cannot run code for %s\nnote: use the target 'cpu', or emit an object file", target->name);
  const vir_capability_info *lacking =
      vir_find_capability(host.architecture, target->capabilities & ~host.capabilities & VIR_CAPS_CPU_DOTS);
  if (lacking)
    vir_fail(
        context, VIR_ERROR_TARGET,
        "this machine cannot run code for %s, as it lacks %s\nnote: add '-%s' to the target, or emit an object file",
        target->name, lacking->title, lacking->name);
}

static void open_device(void *data) {
  opening *o = data;
  vir_target target = o->options.target ? *o->options.target : vir_host_target();
  need_runnable(o->context, &target);
  if (o->options.threads > VIR_MAX_THREADS)
    vir_fail(o->context, VIR_ERROR_USAGE, "%u threads are asked for; the limit is %d", o->options.threads,
             VIR_MAX_THREADS);
  cpu_device *cpu = o->cpu = malloc(sizeof *cpu);
  if (!cpu)
    vir_fail_memory(o->context);
  *cpu = (cpu_device){.base = {o->context, prepare, launch, release, close_device, .queue = &vir_host_queue},
                      .options = o->options,
                      .target = target};
  cpu->base.target = &cpu->target;
  if (!cpu->options.threads)
    cpu->options.threads = usable_cores();
  if (!cpu->options.runner) {
    cpu->options.runner = vir_pool_run;
    cpu->options.data = cpu->pool = vir_pool_create();
    if (!cpu->pool)
      vir_fail_memory(o->context);
  }
}

vir_status vir_device_open_cpu(vir_device **out, vir_context *context, const vir_cpu_options *options) {
  opening o = {.context = context};
  vir_read_versioned(&o.options, sizeof o.options, options);
  vir_status status = vir_try(context, open_device, &o);
  if (status != VIR_OK && o.cpu)
    close_device(&o.cpu->base);
  *out = status == VIR_OK ? &o.cpu->base : NULL;
  return status;
}
