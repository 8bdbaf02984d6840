/* How a compiled task is called. */
#ifndef VIR_LLVM_TASK_H
#define VIR_LLVM_TASK_H

#include "vir/run.h"

enum { VIR_SCRATCH_ALIGNMENT = 64 };

typedef struct vir_span {
  uint32_t first[3];     /* The id of its first workgroup. */
  uint32_t end;          /* The x id after that of its last. */
  uint32_t grid[3];      /* As launched. */
  uint32_t trap_address; /* Written by a trap. */
} vir_span;

/* Returns 0, or the number of the trap that it reached, counted from 1 in the order of the task's text. It leaves the
 * caller's float mode as it was. */
typedef uint32_t (*vir_task_function)(const vir_argument *arguments, vir_span *span, void *scratch);

#endif
