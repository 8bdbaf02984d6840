/* The reference interpreter, which defines what the IR means.
 *
 * Workgroups run one after another, x fastest. The lanes of one run in lockstep: each op is applied to the active
 * lanes, rising, before the next op begins. An `if` runs its first region and then its second, and the lanes meet again
 * after each op with regions. Floats round to nearest even, whatever mode the caller has set. */
#ifndef VIR_INTERP_INTERP_H
#define VIR_INTERP_INTERP_H

#include "interp/layout.h"
#include "vir/run.h"

/* The most bytes that the `alloc` buffers of a program hold at one time. */
#define VIR_MAX_ALLOC_SIZE (UINT64_C(1) << 32)

/* Runs the first `groups` workgroups of `grid`, for a kernel or a task. The arguments fit its parameters. */
void vir_interpret_kernel(const vir_layout *kernel, const vir_argument *arguments, const uint32_t grid[3],
                          const uint32_t groups[3]);

/* What a program asks of the runtime. The program itself never touches a buffer's memory. */
typedef struct vir_host {
  /* Carries out a `launch`. `grid` is NULL if the op gives none. */
  void (*launch)(const vir_value *launch, const vir_argument *arguments, const uint32_t *grid, void *data);
  /* Gives the zeros of an `alloc`. Temporaries form a stack, on which this one lies at byte `depth`. */
  void *(*allocate)(size_t size, uint64_t depth, void *data);
  void *data;
  const vir_source *source; /* The module's, or a copy with another context, which is then all that the run changes. */
} vir_host;

void vir_interpret_program(const vir_layout *program, const vir_argument *arguments, const vir_host *host);

#endif
