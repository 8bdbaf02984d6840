/* The CPU device: lowers and compiles a module, and deals each launch's workgroups out to threads. */
#include "runtime/device.h"

#include "passes/pass.h"
#include "runtime/cpu/jit.h"
#include "runtime/cpu/pool.h"
#include "vir/llvm.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

typedef struct cpu_device {
  vir_device base;
  vir_cpu_options options;
  vir_target target;
  vir_pool *pool; /* NULL if the embedder has one. */
} cpu_device;

static void run_job(const cpu_device *cpu, vir_job *job, uint32_t threads) {
  if (threads == 1)
    vir_do_job_alone(job);
  else
    cpu->options.runner(vir_share_job, job, threads, cpu->options.data);
}

static void run_with_scratch(const cpu_device *cpu, vir_job *job, uint32_t threads, vir_arena *arena) {
  vir_arena mark = *arena;
  job->scratch = VIR_NEW_UNSET(arena, unsigned char, threads * job->task->scratch_size + VIR_SCRATCH_ALIGNMENT);
  job->scratch += -(uintptr_t)job->scratch % VIR_SCRATCH_ALIGNMENT;
  run_job(cpu, job, threads);
  vir_arena_rewind(arena, mark);
}

static void launch(vir_device *device, void *code, const vir_launch *what) {
  const cpu_device *cpu = (cpu_device *)device;
  vir_job job = {vir_jit_find(code, what->kernel), what->arguments, what->grid, .groups = what->groups};
  uint32_t threads = vir_cut_spans(&job, what->kernel->grain, what->kernel->has_long_spans,
                                   what->kernel->serial ? 1 : cpu->options.threads);
  if (job.task->scratch_size)
    run_with_scratch(cpu, &job, threads, &what->source->context->scratch);
  else
    run_job(cpu, &job, threads);
  if (job.trap)
    vir_fail_numbered_trap(what->source, what->kernel, (uint32_t)job.trap, (uint32_t)(job.trap >> 32));
}

static void prepare(vir_device *device, vir_module *module, void **code) {
  const cpu_device *cpu = (cpu_device *)device;
  vir_run_pipeline(module, &cpu->target);
  vir_jit_compile((vir_jit **)code, module, &cpu->target, cpu->options.cache);
}

static void release(void *code) { vir_jit_free(code); }

static void close_device(vir_device *device) {
  cpu_device *cpu = (cpu_device *)device;
  vir_pool_free(cpu->pool);
  free((char *)cpu->options.cache);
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
  if (o->options.cache && !*o->options.cache)
    vir_fail(o->context, VIR_ERROR_USAGE, "the folder of the cache has an empty name");
  cpu_device *cpu = o->cpu = malloc(sizeof *cpu);
  if (!cpu)
    vir_fail_memory(o->context);
  *cpu = (cpu_device){
      .base = {o->context, prepare, launch, release, close_device, .queue = &vir_host_queue, .is_reentrant = true},
      .options = o->options,
      .target = target};
  cpu->base.target = &cpu->target;
  cpu->options.cache = o->options.cache ? strdup(o->options.cache) : NULL;
  if (o->options.cache && !cpu->options.cache)
    vir_fail_memory(o->context);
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
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  VIR_NEED_OWN_CONTEXT(context);
  opening o = {.context = context};
  VIR_READ_OPTIONS(context, &o.options, options);
  vir_status status = vir_try(context, open_device, &o);
  if (status != VIR_OK && o.cpu)
    close_device(&o.cpu->base);
  *out = status == VIR_OK ? &o.cpu->base : NULL;
  return status;
}
