#include "vir-quant/bench.h"

#include "common/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { ALIGNMENT = 256, MOST_COPIES = 1024, STREAMS = 4, SINK_SIZE = 4096 };

#define MATMUL_SOURCE                                                                                                  \
  "kernel @matmul(%%w: in repacked<%s>[], %%x: in f32[], %%y: out f32[], %%rows: u32, %%columns: u32, %%batch: u32) {" \
  "  %%dot = matmul%s %%w, %%x, %%rows, %%columns, %%batch"                                                            \
  "  %%row = global_id.x  %%item = global_id.y  %%first = mul %%item, %%rows  %%at = add %%first, %%row"               \
  "  store %%y[%%at], %%dot }"

/* Several streams draw more from a core than one does. A workgroup reads its share of each. */
#define READ_SOURCE                                                                                                    \
  "kernel @read(%%w: in %1$s[], %%y: out %1$s[]) workgroup(%2$u) {"                                                    \
  "  %%lane = local_id.x  %%group = group_id.x  %%groups = grid_size.x  %%stream = mul %%groups, %3$u"                 \
  "  %%from = mul %%group, %3$u  %%to = add %%from, %3$u"                                                              \
  "  %%all = for %%i = %%from to %%to step %2$u carry(%%s = 0:%1$s) {"                                                 \
  "    %%a = add %%i, %%lane  %%b = add %%a, %%stream  %%c = add %%b, %%stream  %%d = add %%c, %%stream"               \
  "    %%wa = load %%w[%%a]  %%wb = load %%w[%%b]  %%wc = load %%w[%%c]  %%wd = load %%w[%%d]"                         \
  "    %%ab = xor %%wa, %%wb  %%cd = xor %%wc, %%wd  %%four = xor %%ab, %%cd  %%next = xor %%s, %%four"                \
  "    yield %%next }"                                                                                                 \
  "  %%at = %4$s  store %%y[%%at], %%all }"

typedef struct read_shape {
  const char *type;
  unsigned type_size, lanes, share; /* The last is in elements. */
  const char
      *place; /* Of the result. A GPU's is nearly always past the end, or all workgroups would queue up to write. */
} read_shape;
static const read_shape cpu_read = {"u32", 4, 16, 4096, "local_id.x"};
static const read_shape gpu_read = {"u32x4", 16, 128, 128, "reduce.xor %all"};

typedef struct bench {
  vir_context *context;
  const bench_job *job;
  const read_shape *shape;
  vir_device *device;
  vir_executable *matmul, *read;
  vir_sequence *matmuls, *reads;
  char *pool, *x, *y, *sink;
  size_t stride, copies;
  size_t read_size; /* Of each copy: whole workgroups' worth. */
  bench_times times;
} bench;

/* The device must be closed even after an error, so nothing here exits. */
#define TRY(call)                                                                                                      \
  do {                                                                                                                 \
    vir_status status = call;                                                                                          \
    if (status != VIR_OK)                                                                                              \
      return status;                                                                                                   \
  } while (0)

static size_t size_of(floats matrix) { return sizeof(float) * matrix.rows * matrix.columns; }

/* Takes over `source`, whose length is as asprintf gives it. */
static vir_status compile(const bench *b, vir_executable **out, char *source, int length) {
  vir_module *module = NULL;
  vir_status status =
      vir_module_read(&module, b->context, tool_allocated(length < 0 ? NULL : source), (size_t)length, NULL);
  status = status == VIR_OK ? vir_compile(out, b->device, module, NULL) : status;
  vir_module_free(module);
  free(source);
  return status;
}

static vir_status compile_both(bench *b) {
  char *source = NULL;
  double start = now_ms();
  int length = asprintf(&source, MATMUL_SOURCE, vir_type_get_name(b->job->format), b->job->keeps_floats ? "" : ".int8");
  TRY(compile(b, &b->matmul, source, length));
  b->times.compile_ms = now_ms() - start;
  length = asprintf(&source, READ_SOURCE, b->shape->type, b->shape->lanes, b->shape->share, b->shape->place);
  return compile(b, &b->read, source, length);
}

static vir_status upload(bench *b) {
  const bench_job *job = b->job;
  b->stride = (job->repacked.size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  b->copies = job->pool_size / b->stride;
  b->copies = b->copies > MOST_COPIES ? MOST_COPIES : b->copies + (b->copies == 0);
  TRY(vir_device_alloc((void **)&b->pool, b->device, b->copies * b->stride));
  TRY(vir_device_alloc((void **)&b->x, b->device, size_of(job->activations)));
  TRY(vir_device_alloc((void **)&b->y, b->device, size_of(job->products)));
  TRY(vir_device_alloc((void **)&b->sink, b->device, SINK_SIZE));
  for (size_t i = 0; i < b->copies; i++)
    TRY(vir_device_copy(b->device, b->pool + i * b->stride, job->repacked.data, job->repacked.size));
  return vir_device_copy(b->device, b->x, job->activations.values, size_of(job->activations));
}

/* All runs of a kind write one output, so that each waits for the one before. */
static vir_status record(bench *b) {
  const bench_job *job = b->job;
  uint32_t counts[] = {job->products.columns, job->activations.columns, job->activations.rows};
  size_t by_group = (size_t)STREAMS * b->shape->share * b->shape->type_size;
  uint32_t grid[] = {(uint32_t)(job->repacked.size / by_group), 1, 1};
  b->read_size = grid[0] * by_group;
  TRY(vir_sequence_create(&b->matmuls, b->device));
  TRY(vir_sequence_create(&b->reads, b->device));
  for (char *copy = b->pool; copy < b->pool + b->copies * b->stride; copy += b->stride) {
    vir_argument arguments[] = {{copy, job->repacked.size},     {b->x, size_of(job->activations)},
                                {b->y, size_of(job->products)}, {&counts[0], sizeof *counts},
                                {&counts[1], sizeof *counts},   {&counts[2], sizeof *counts}};
    TRY(vir_sequence_add_run(b->matmuls, b->matmul, arguments, COUNT(arguments), NULL));
    if (b->read_size)
      TRY(vir_sequence_add_run(b->reads, b->read, (vir_argument[]){{copy, b->read_size}, {b->sink, SINK_SIZE}}, 2,
                               grid));
  }
  return VIR_OK;
}

static vir_status keep_best(double *best, vir_sequence *sequence, double share) {
  double elapsed = 0;
  TRY(vir_sequence_replay(&elapsed, sequence));
  *best = *best == 0 || elapsed * share < *best ? elapsed * share : *best;
  return VIR_OK;
}

static vir_status measure(bench *b) {
  TRY(compile_both(b));
  TRY(upload(b));
  TRY(record(b));
  double share = 1.0 / (double)b->copies;
  for (uint32_t rep = 0; rep < b->job->reps; rep++) {
    TRY(keep_best(&b->times.run_ms, b->matmuls, share));
    if (b->read_size)
      TRY(keep_best(&b->times.read_ms, b->reads, share * (double)b->job->repacked.size / (double)b->read_size));
  }
  return vir_device_copy(b->device, b->job->products.values, b->y, size_of(b->job->products));
}

bench_times run_bench(vir_context *context, const bench_job *job) {
  bench b = {context, job, .shape = job->device.backend == BACKEND_VULKAN ? &gpu_read : &cpu_read};
  tool_check(tool_open_device(&b.device, context, job->device));
  vir_status status = measure(&b);
  vir_sequence_free(b.matmuls);
  vir_sequence_free(b.reads);
  vir_executable_free(b.matmul);
  vir_executable_free(b.read);
  vir_device_free(b.device);
  tool_check(status);
  return b.times;
}
