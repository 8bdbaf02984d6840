/* What a device does. The rest is the same for all: checking arguments, inferring grids and running programs. */
#ifndef VIR_RUNTIME_DEVICE_H
#define VIR_RUNTIME_DEVICE_H

#include "ir/ir.h"
#include "vir/run.h"

/* One launch, checked: the arguments fit the kernel's parameters, and the grid is within VIR_MAX_GRID_LANES. */
typedef struct vir_launch {
  const vir_func *kernel;   /* A kernel or a task. */
  const vir_source *source; /* See vir_call. */
  const vir_argument *arguments;
  uint32_t grid[3];   /* As launched, which is what grid_size gives. */
  uint32_t groups[3]; /* The workgroups to run: see vir_running_groups. None is 0. */
} vir_launch;

/* One item of a sequence. Its memory is the host's or the device's. */
typedef struct vir_step {
  enum vir_step_kind { VIR_STEP_LAUNCH, VIR_STEP_COPY, VIR_STEP_CLEAR } kind;
  void *code; /* With `launch`, of a launch. */
  vir_launch launch;
  vir_argument to;  /* Of a copy or a clear; not empty. A clear takes whole words of the device's memory. */
  const void *from; /* Of a copy. */
} vir_step;

typedef struct vir_steps {
  const vir_step *items;
  size_t count;
} vir_steps;

enum { VIR_BLOCK_ALIGNMENT = 256 };

static inline size_t vir_align_block(size_t size) { return vir_round_size(size, VIR_BLOCK_ALIGNMENT); }

/* One allocation. It has room up to the next multiple of the alignment. */
typedef struct vir_block {
  unsigned char *address;
  size_t size;
  void *storage; /* For the queue's use. */
} vir_block;

/* How a device keeps memory and carries out steps. */
typedef struct vir_queue {
  /* Sets the address of a block of a given size, which is not 0. The bytes may be anything. */
  void (*allocate)(vir_device *device, vir_block *block);
  void (*deallocate)(vir_device *device, const vir_block *block);
  /* Returns the milliseconds that the steps, of which there are some, took. What it keeps in *recording, even if it
   * then fails, serves further replays of the same steps. */
  double (*replay)(vir_device *device, vir_steps steps, void **recording);
  void (*discard)(void *recording); /* Called only if that is not NULL. */
} vir_queue;

/* The queue of a device that works in the host's memory, and has `launch`. */
extern const vir_queue vir_host_queue;

/* A device's own state follows this in a larger struct. The functions that can fail run under vir_try. */
struct vir_device {
  vir_context *context;
  /* Makes the kernels of `module` ready, and may lower it in place. What it stores in *code is released even if it then
   * fails. NULL if there is nothing to do. */
  void (*prepare)(vir_device *device, vir_module *module, void **code);
  /* Runs a kernel at once, on the host's memory. NULL if all work must go through the queue. */
  void (*launch)(vir_device *device, void *code, const vir_launch *launch);
  void (*release)(void *code); /* Called only if *code is not NULL. */
  void (*close)(vir_device *device);
  const vir_queue *queue;
  const vir_target *target; /* What it compiles for; NULL for the interpreter. */
  void *blocks;             /* A tree of tsearch, which memory.c keeps. */
  bool is_reentrant; /* `launch` changes nothing but the context of its source, so threads may call it at once. */
  struct vir_workspace *_Atomic workspaces;
};

#endif
