/* Times the matmul of a format, and a kernel that only reads memory. */
#ifndef VIR_QUANT_BENCH_H
#define VIR_QUANT_BENCH_H

#include "common/device.h"
#include "vir-quant/matrix.h"

typedef struct bench_job {
  device_choice device;
  const vir_type *format;
  bytes repacked;
  floats activations, products; /* Each with a row for each item. */
  bool keeps_floats;
  uint32_t reps;
  size_t pool_size; /* The bytes of copies of the weights that are used in turn, to keep them out of the caches. */
} bench_job;

typedef struct bench_times {
  double compile_ms, run_ms;
  double read_ms; /* To only read as many bytes as the weights have, out of the same pool; 0 if they are few. */
} bench_times;

/* Fills in the job's products. */
bench_times run_bench(vir_context *context, const bench_job *job);

#endif
