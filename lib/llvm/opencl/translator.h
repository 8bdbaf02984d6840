/* Runs SPIRV-LLVM-Translator. It is a child process because it exits on what it does not know, and because it may be
 * built on another LLVM than ours. */
#ifndef VIR_LLVM_OPENCL_TRANSLATOR_H
#define VIR_LLVM_OPENCL_TRANSLATOR_H

#include "support/context.h"

/* Starts with its first three fields. It holds files, so close it outside the vir_try that uses it. */
typedef struct vir_translator {
  vir_context *context;
  const char *program; /* A path, or a name on the PATH. */
  bool may_contract;   /* Otherwise each entry point forbids it, which SPIR-V for OpenCL allows by default. */
  /* Its standard streams are files in memory, so that neither side waits for the other and no pipe can break. */
  int streams[3];
  int stream_count;
} vir_translator;

/* Turns LLVM bitcode into SPIR-V, whose words lie in `arena`. */
const uint32_t *vir_translate(size_t *word_count, vir_translator *t, vir_arena *arena, const void *bitcode,
                              size_t size);

void vir_translator_close(vir_translator *t);

#endif
