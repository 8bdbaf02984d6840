/* The CPU device: lowers and compiles a module, and deals each launch's workgroups out to threads. */
#include "runtime/device.h"

#include "passes/pass.h"
#include "runtime/cpu/jit.h"
#include "runtime/cpu/pool.h"
#include "vir/llvm.h"

#include <sched.h>
#include <stdlib.h>

typedef struct cpu_device {
  vir_device base;
  vir_cpu_options options;
  vir_target target;
  vir_pool *pool; /* NULL if the embedder has one. */
  unsigned char *scratch;
  size_t scratch_size;
} cpu_device;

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
  vir_job j = {vir_jit_find(code, what->kernel), what->arguments, what->grid, .groups = what->groups};
  uint32_t threads = vir_cut_spans(&j, what->kernel->grain, what->kernel->serial ? 1 : cpu->options.threads);
  j.scratch = reserve_scratch(cpu, threads * j.task->scratch_size);
  if (threads == 1)
    vir_do_job_alone(&j);
  else
    cpu->options.runner(vir_share_job, &j, threads, cpu->options.data);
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
