/* The queue of the CPU and of the interpreter: plain memory, and one step after another. */
#include "runtime/copies.h"
#include "support/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void allocate(vir_device *device, vir_block *block) {
  size_t size = vir_align_block(block->size);
  if (posix_memalign(&block->storage, size < HUGE_PAGE ? VIR_BLOCK_ALIGNMENT : HUGE_PAGE, size) != 0)
    vir_fail_memory(device->context);
  /* A kernel that strides through a matrix would otherwise miss the TLB at each step. */
  if (size >= HUGE_PAGE)
    madvise(block->storage, size, MADV_HUGEPAGE);
  block->address = block->storage;
}

static void deallocate(vir_device *device, const vir_block *block) {
  (void)device;
  free(block->storage);
}

static double replay(vir_device *device, vir_steps steps, void **recording) {
  (void)recording;
  double start = vir_now_ms();
  for (const vir_step *step = steps.items; step < steps.items + steps.count; step++) {
    switch (step->kind) {
    case VIR_STEP_LAUNCH: vir_launch_on_whole_words(device, step->code, &step->launch); break;
    case VIR_STEP_COPY: memcpy(step->to.data, step->from, step->to.size); break;
    case VIR_STEP_CLEAR: memset(step->to.data, 0, step->to.size); break;
    }
  }
  return vir_now_ms() - start;
}

const vir_queue vir_host_queue = {.allocate = allocate, .deallocate = deallocate, .replay = replay};
