/* The C header for a module that is compiled ahead of time. */
#ifndef VIR_AOT_HEADER_H
#define VIR_AOT_HEADER_H

#include "aot/cpu.h"
#include "ir/ir.h"

typedef struct vir_header {
  const char *text;
  /* The one symbol that it needs: an array with a vir_compiled_task for each function that vir_is_compiled, in order.
   * It holds a digest of the text, so a header does not link with the object of another. */
  const char *symbol;
} vir_header;

static inline bool vir_is_compiled(const vir_func *func) { return func->kind == VIR_TASK || func->kind == VIR_PROGRAM; }

/* The module has been through the pipeline, and holds such a function. The result lies in scratch memory. */
vir_header vir_make_header(const vir_module *module, const char *prefix, const vir_aot_extension *extensions);

#endif
