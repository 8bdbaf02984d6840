/* The parts that need LLVM, which are in libvir-llvm: the emitters for CPUs and OpenCL, and the CPU device. */
#ifndef VIR_LLVM_H
#define VIR_LLVM_H

#include "vir/run.h"
#include "vir/spirv.h"
#include "vir/target.h"

typedef enum vir_llvm_format { VIR_LLVM_IR, VIR_LLVM_ASSEMBLY, VIR_LLVM_OBJECT } vir_llvm_format;

/* Writes one function for each task of a module that has been through the pass "pipeline" for the same target. A NULL
 * target means the host. For OpenCL it writes the kernels, as VIR_LLVM_IR only. Nothing is written on an error. */
VIR_API vir_status vir_emit_llvm(const vir_module *module, const vir_target *target, vir_llvm_format format,
                                 vir_writer write, void *data);

/* Code that a program links with neither LLVM nor libvir. New fields are only appended. */
typedef struct vir_library {
  const void *code;
  size_t code_size;
  const char *header; /* C11 and C++ text, with the function PREFIX_NAME for each kernel and program. */
} vir_library;

/* Compiles ahead of time, for a CPU, what vir_emit_llvm takes. docs/embedding.md says how to call it. On VIR_OK the
 * caller owns *out, which needs neither the module nor the context. */
VIR_API vir_status vir_emit_library(vir_library **out, const vir_module *module, const vir_target *target,
                                    vir_llvm_format format, const char *prefix);
VIR_API void vir_library_free(vir_library *library); /* Accepts NULL. */

typedef struct vir_opencl_options {
  size_t size; /* sizeof(vir_opencl_options); new fields are only appended. */
  /* SPIRV-LLVM-Translator's llvm-spirv, as a path or a name on the PATH. NULL means the variable VIR_LLVM_SPIRV, or
   * else the one that the build found, or else "llvm-spirv". */
  const char *translator;
} vir_opencl_options;
#define VIR_OPENCL_OPTIONS_INIT {sizeof(vir_opencl_options), NULL}

/* As vir_emit_spirv, for the target "opencl". A kernel's arguments are its `bindings` and then its `fields`, and its
 * entry point is vir_kernel_NAME; docs/opencl.md has the rest. The translator runs as a child process, for which the
 * call waits, so the caller must not ignore SIGCHLD. If it is missing or fails, that is VIR_ERROR_TARGET. `options` may
 * be NULL. */
VIR_API vir_status vir_emit_opencl(vir_spirv **out, const vir_module *module, const vir_target *target,
                                   const vir_opencl_options *options);

/* Calls `work(job, i)` for each i below `count`, at the same time if it can, and returns when all have returned.
 * Threads that are in vir_run at once also call this at once. */
typedef void (*vir_parallel_runner)(void (*work)(void *job, uint32_t index), void *job, uint32_t count, void *data);

#define VIR_MAX_THREADS 1024

typedef struct vir_cpu_options {
  size_t size;                /* sizeof(vir_cpu_options); new fields are only appended. */
  const vir_target *target;   /* NULL means the host. Another must need nothing that the host lacks. */
  uint32_t threads;           /* 0 means one for each core that the process may use. */
  vir_parallel_runner runner; /* The embedder's thread pool; NULL means the device's own. */
  void *data;                 /* For the runner. */
  /* NULL, or a folder in which machine code is kept for later compiles, also by other processes. It is made if need be.
   * What is found there will run, so nobody else may write to it. If it cannot be written, that is a remark. */
  const char *cache;
} vir_cpu_options;
#define VIR_CPU_OPTIONS_INIT {sizeof(vir_cpu_options), NULL, 0, NULL, NULL, NULL}

/* Compiles to machine code in memory, and runs it on threads. `options` may be NULL. The caller owns *out. */
VIR_API vir_status vir_device_open_cpu(vir_device **out, vir_context *context, const vir_cpu_options *options);

#endif
