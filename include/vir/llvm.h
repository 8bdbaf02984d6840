/* The parts that need LLVM, which are in libvir-llvm: the emitter and the CPU device. */
#ifndef VIR_LLVM_H
#define VIR_LLVM_H

#include "vir/run.h"
#include "vir/target.h"

typedef enum vir_llvm_format { VIR_LLVM_IR, VIR_LLVM_ASSEMBLY, VIR_LLVM_OBJECT } vir_llvm_format;

/* Writes one function for each task of a module that has been through the pass "pipeline" for the same target. A NULL
 * target means the host. Nothing is written on an error. */
VIR_API vir_status vir_emit_llvm(const vir_module *module, const vir_target *target, vir_llvm_format format,
                                 vir_writer write, void *data);

/* Calls `work(job, i)` for each i below `count`, at the same time if it can, and returns when all have returned. */
typedef void (*vir_parallel_runner)(void (*work)(void *job, uint32_t index), void *job, uint32_t count, void *data);

#define VIR_MAX_THREADS 1024

typedef struct vir_cpu_options {
  size_t size;                /* sizeof(vir_cpu_options); new fields are only appended. */
  const vir_target *target;   /* NULL means the host. Another must need nothing that the host lacks. */
  uint32_t threads;           /* 0 means one for each core that the process may use. */
  vir_parallel_runner runner; /* The embedder's thread pool; NULL means the device's own. */
  void *data;                 /* For the runner. */
} vir_cpu_options;
#define VIR_CPU_OPTIONS_INIT {sizeof(vir_cpu_options), NULL, 0, NULL, NULL}

/* Compiles to machine code in memory, and runs it on threads. `options` may be NULL. The caller owns *out. */
VIR_API vir_status vir_device_open_cpu(vir_device **out, vir_context *context, const vir_cpu_options *options);

#endif
