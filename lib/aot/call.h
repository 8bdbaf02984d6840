/* What a caller gives to a function that was compiled ahead of time, and gets from it. */
#ifndef VIR_AOT_CALL_H
#define VIR_AOT_CALL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The headers of one source file must agree on it. */
#define VIR_AOT_VERSION 1

/* The numbers are those of vir_status. After an error, what the results hold is unspecified. */
typedef enum vir_aot_status {
  VIR_AOT_OK = 0,
  VIR_AOT_ERROR_INPUT = 1,  /* An argument or the grid is refused. */
  VIR_AOT_ERROR_TARGET = 3, /* The CPU lacks an extension that the code was compiled for. */
  VIR_AOT_ERROR_TRAP = 4,
  VIR_AOT_ERROR_MEMORY = 5
} vir_aot_status;

/* Optional, and all zeros is the default. Calls share nothing else, so threads may call at once, each with its own. */
typedef struct vir_aot_call {
  /* Counts of workgroups, with 0 taken as 1. If all are 0, there is a lane for each element of the longest result. */
  uint32_t grid[3];

  /* Calls `work(job, i)` for each i below `count`, which is at most `threads`, at the same time if it can, and returns
   * when all have returned. Without it, the calling thread does all. */
  void (*runner)(void (*work)(void *job, uint32_t index), void *job, uint32_t count, void *data);
  uint32_t threads;

  /* For temporaries and shared memory, in place of malloc and free. Memory is released in the reverse order, before the
   * call returns. `release` may be NULL. */
  void *(*allocate)(size_t size, void *data);
  void (*release)(void *memory, void *data);

  void *data;        /* For the three functions above. */
  char message[256]; /* Gets the reason for an error, or else "". */
} vir_aot_call;

#endif
