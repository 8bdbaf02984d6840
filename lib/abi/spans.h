/* Grids, and how threads share one. The CPU device and code that is compiled ahead of time both run this. */
#ifndef VIR_ABI_SPANS_H
#define VIR_ABI_SPANS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  VIR_SCRATCH_ALIGNMENT = 64,
  /* More even out uneven work and a late start; fewer keep each thread in its own memory. */
  VIR_SPANS_PER_THREAD = 8
};

typedef struct vir_span {
  uint32_t first[3];   /* The id of its first workgroup. */
  uint32_t end;        /* The x id after that of its last. */
  uint32_t grid[3];    /* As launched. */
  uint32_t trap_value; /* A trap writes its value here. */
} vir_span;

/* `arguments` has an address and a size_t of bytes for each parameter. Returns 0, or the number of the trap that it
 * reached, counted from 1 in the order of the task's text. It leaves the caller's float mode as it was. */
typedef uint32_t (*vir_task_function)(const void *arguments, vir_span *span, void *scratch);

typedef struct vir_compiled_task {
  vir_task_function run;
  uint64_t scratch_size;
} vir_compiled_task;

/* One launch. Each row of workgroups along x is cut into spans, and the threads take the spans in order. */
typedef struct vir_job {
  const vir_compiled_task *task;
  const void *arguments;
  const uint32_t *grid, *groups; /* As launched, and those that run. */
  unsigned char *scratch;        /* The task's, once for each thread. */
  uint32_t span_length, spans_per_row;
  uint64_t span_count, next_span;
  uint64_t trap; /* The first: its number, and its value in the upper half. */
} vir_job;

static inline uint64_t vir_parts_needed(uint64_t whole, uint64_t part) { return whole / part + (whole % part != 0); }

/* The least side of a line, a square or a cube that holds `count`. */
static inline uint32_t vir_least_side(uint32_t count, unsigned axes) {
  uint64_t side = 1;
  if (axes < 2)
    return count;
  while (side * side * (axes == 3 ? side : 1) < count)
    side++;
  return (uint32_t)side;
}

/* The least grid with `lanes` lanes or more that is equally long on each axis along which the workgroup has several
 * lanes. A workgroup of one lane is repeated along x. */
static inline void vir_infer_grid(uint32_t grid[3], const uint32_t workgroup[3], uint32_t lanes) {
  unsigned axes = 0;
  for (int axis = 0; axis < 3; axis++)
    axes += workgroup[axis] > 1;
  uint32_t count = lanes ? (lanes - 1) / (workgroup[0] * workgroup[1] * workgroup[2]) + 1 : 1;
  uint32_t side = vir_least_side(count, axes);
  for (int axis = 0; axis < 3; axis++)
    grid[axis] = workgroup[axis] > 1 || (axes == 0 && axis == 0) ? side : 1;
}

/* Cuts the job into spans that start at multiples of `grain`. Returns the number of threads that they can keep busy. */
static inline uint32_t vir_cut_spans(vir_job *job, uint32_t grain, bool are_long, uint32_t threads) {
  uint64_t rows = (uint64_t)job->groups[1] * job->groups[2];
  job->span_length = job->groups[0];
  job->spans_per_row = 1;
  if (threads > 1) {
    uint64_t wanted_per_row = vir_parts_needed((uint64_t)threads * (are_long ? 1 : VIR_SPANS_PER_THREAD), rows);
    job->span_length = (uint32_t)(vir_parts_needed(vir_parts_needed(job->groups[0], wanted_per_row), grain) * grain);
    job->spans_per_row = (uint32_t)vir_parts_needed(job->groups[0], job->span_length);
  }
  job->span_count = rows * job->spans_per_row;
  return job->span_count < threads ? (uint32_t)job->span_count : threads;
}

static inline void vir_run_span(vir_job *job, uint64_t index, uint32_t thread) {
  const uint32_t *groups = job->groups;
  uint64_t row = index / job->spans_per_row;
  uint32_t first = (uint32_t)(index % job->spans_per_row) * job->span_length;
  vir_span span = {{first, (uint32_t)(row % groups[1]), (uint32_t)(row / groups[1])},
                   groups[0] - first < job->span_length ? groups[0] : first + job->span_length,
                   {job->grid[0], job->grid[1], job->grid[2]},
                   0};
  uint64_t trap =
      job->task->run(job->arguments, &span, job->scratch ? job->scratch + thread * job->task->scratch_size : NULL);
  uint64_t none = 0;
  if (trap)
    __atomic_compare_exchange_n(&job->trap, &none, trap | (uint64_t)span.trap_value << 32, 0, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
}

/* The share of one among several threads. The runner that joins them orders their memory. */
static inline void vir_share_job(void *data, uint32_t thread) {
  vir_job *job = (vir_job *)data;
  uint64_t index = 0;
  while ((index = __atomic_fetch_add(&job->next_span, 1, __ATOMIC_RELAXED)) < job->span_count &&
         !__atomic_load_n(&job->trap, __ATOMIC_RELAXED))
    vir_run_span(job, index, thread);
}

static inline void vir_do_job_alone(vir_job *job) {
  for (uint64_t index = 0; index < job->span_count && !job->trap; index++)
    vir_run_span(job, index, 0);
}

#endif
