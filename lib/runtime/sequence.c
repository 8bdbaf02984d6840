#include "runtime/sequence.h"

#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_PAD_SIZE = 1 << 20, STEPS_PER_FLUSH = 1 << 12 };

/* A block that temporaries are cut from, one after another. One step clears them all, before the first is needed, so
 * most of them cost a GPU no command and no barrier. A pad starts over once it is full and all of them have ended. */
typedef struct vir_pad {
  struct vir_pad *next;
  const vir_block *block;
  size_t used;
  size_t clear;    /* The index of the step. */
  uint64_t lowest; /* The least depth of a temporary that may be live, or UINT64_MAX. */
} vir_pad;

/* For when the steps that clear them are gone. */
static void close_pads(const vir_sequence *s) {
  for (vir_pad *pad = s->pads; pad; pad = pad->next)
    pad->used = pad->block->size;
}

static void drop_recording(vir_sequence *s) {
  if (s->recording)
    s->device->queue->discard(s->recording);
  s->recording = NULL;
}

static double replay(vir_sequence *s) {
  vir_steps steps = {s->steps.items, s->steps.count};
  return steps.count ? s->device->queue->replay(s->device, steps, &s->recording) : 0;
}

void vir_flush(vir_sequence *sequence) {
  replay(sequence);
  drop_recording(sequence);
  close_pads(sequence);
  vir_arena_free(&sequence->arena);
  memset(&sequence->steps, 0, sizeof sequence->steps);
}

void vir_record_step(vir_sequence *sequence, vir_step step) {
  if (sequence->steps.count == VIR_MAX_SEQUENCE_LENGTH)
    vir_fail(sequence->device->context, VIR_ERROR_INPUT, "a sequence passes the limit of %d launches and copies",
             VIR_MAX_SEQUENCE_LENGTH);
  drop_recording(sequence);
  VIR_PUSH(&sequence->arena, sequence->steps, step);
}

/* Sizes that double keep the pads few, if the temporaries of a loop grow. */
static vir_pad *new_pad(vir_sequence *s, size_t size) {
  size_t room = LEAST_PAD_SIZE;
  while (room < size)
    room *= 2;
  const vir_block *block = vir_new_block(s->device, room);
  vir_pad *pad = malloc(sizeof *pad);
  if (!pad) {
    vir_device_dealloc(s->device, block->address);
    vir_fail_memory(s->device->context);
  }
  *pad = (vir_pad){.next = s->pads, .block = block, .used = room, .lowest = UINT64_MAX};
  return s->pads = pad;
}

static vir_pad *pad_with_room(vir_sequence *s, size_t size, uint64_t depth) {
  vir_pad *open = NULL;
  vir_pad *idle = NULL;
  for (vir_pad *pad = s->pads; pad; pad = pad->next) {
    if (pad->lowest >= depth)
      pad->lowest = UINT64_MAX;
    if (size <= pad->block->size - pad->used)
      open = pad;
    else if (size <= pad->block->size && pad->lowest == UINT64_MAX)
      idle = pad;
  }
  if (open)
    return open;
  vir_pad *pad = idle ? idle : new_pad(s, size);
  vir_record_step(s, (vir_step){VIR_STEP_CLEAR, .to = {pad->block->address, size}});
  pad->clear = s->steps.count - 1;
  pad->used = 0;
  return pad;
}

static void *record_temporary(size_t size, uint64_t depth, void *data) {
  vir_sequence *s = data;
  if (!size)
    return NULL;
  drop_recording(s);
  size = vir_align_block(size);
  vir_pad *pad = pad_with_room(s, size, depth);
  pad->lowest = VIR_MIN(pad->lowest, depth);
  s->steps.items[pad->clear].to.size = pad->used += size;
  return pad->block->address + pad->used - size;
}

static void record_launch(const vir_executable *executable, const vir_launch *launch, void *data) {
  vir_sequence *s = data;
  vir_argument *arguments = VIR_NEW(&s->arena, vir_argument, launch->kernel->params.count);
  for (size_t i = 0; i < launch->kernel->params.count; i++) {
    arguments[i] = launch->arguments[i];
    if (launch->kernel->params.items[i].info.role == VIR_ROLE_SCALAR)
      arguments[i].data = vir_copy_bytes(&s->arena, arguments[i].data, arguments[i].size);
  }
  vir_step step = {VIR_STEP_LAUNCH, .code = executable->code, .launch = *launch};
  step.launch.arguments = arguments;
  vir_record_step(s, step);
  if (s->runs_once && s->steps.count >= STEPS_PER_FLUSH)
    vir_flush(s);
}

void vir_record_call(vir_sequence *sequence, void *call) {
  if (((const vir_call *)call)->executable->device != sequence->device)
    vir_fail(sequence->device->context, VIR_ERROR_USAGE, "the executable and the sequence belong to different devices");
  vir_expand_call(call, &(vir_launcher){record_launch, record_temporary, sequence});
}

static vir_sequence empty_sequence(vir_device *device) {
  return (vir_sequence){.device = device, .arena = {.context = device->context}};
}

static void release(vir_sequence *s) {
  drop_recording(s);
  while (s->pads) {
    vir_pad *pad = s->pads;
    s->pads = pad->next;
    vir_device_dealloc(s->device, pad->block->address);
    free(pad);
  }
  vir_arena_free(&s->arena);
}

/* The public calls */

typedef struct request {
  vir_sequence *sequence;
  void (*record)(vir_sequence *sequence, void *data);
  void *data;
} request;

static void record_request(void *data) {
  const request *r = data;
  r->record(r->sequence, r->data);
  if (r->sequence->runs_once)
    replay(r->sequence);
}

vir_status vir_do_once(vir_device *device, void (*record)(vir_sequence *sequence, void *data), void *data) {
  vir_sequence sequence = empty_sequence(device);
  sequence.runs_once = true;
  vir_status status = vir_try(device->context, record_request, &(request){&sequence, record, data});
  release(&sequence);
  return status;
}

static vir_status add(vir_sequence *s, void (*record)(vir_sequence *sequence, void *data), void *data) {
  size_t count = s->steps.count;
  vir_status status = vir_try(s->device->context, record_request, &(request){s, record, data});
  if (status != VIR_OK) {
    s->steps.count = count;
    close_pads(s);
  }
  return status;
}

vir_status vir_sequence_add_run(vir_sequence *sequence, const vir_executable *executable, const vir_argument *arguments,
                                size_t count, const uint32_t *grid) {
  VIR_NEED(executable ? executable->device->context : NULL, sequence);
  VIR_NEED(sequence->device->context, executable);
  return add(sequence, vir_record_call, &(vir_call){executable, arguments, count, grid, &executable->module->source});
}

static void record_copy(vir_sequence *sequence, void *data) {
  const vir_step *copy = data;
  vir_check_copy(sequence->device, copy);
  if (copy->to.size)
    vir_record_step(sequence, *copy);
}

vir_status vir_sequence_add_copy(vir_sequence *sequence, void *to, const void *from, size_t size) {
  VIR_NEED(NULL, sequence);
  return add(sequence, record_copy, &(vir_step){VIR_STEP_COPY, .to = {to, size}, .from = from});
}

typedef struct timed_replay {
  vir_sequence *sequence;
  double milliseconds;
} timed_replay;

static void replay_timed(void *data) {
  timed_replay *r = data;
  r->milliseconds = replay(r->sequence);
}

vir_status vir_sequence_replay(double *milliseconds, vir_sequence *sequence) {
  VIR_NEED(NULL, sequence);
  timed_replay r = {.sequence = sequence};
  vir_status status = vir_try(sequence->device->context, replay_timed, &r);
  if (status != VIR_OK)
    drop_recording(sequence);
  if (milliseconds)
    *milliseconds = r.milliseconds;
  return status;
}

vir_status vir_sequence_create(vir_sequence **out, vir_device *device) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(device), out);
  VIR_NEED(NULL, device);
  *out = malloc(sizeof **out);
  if (!*out)
    return vir_refuse_memory(device->context);
  **out = empty_sequence(device);
  return VIR_OK;
}

void vir_sequence_free(vir_sequence *sequence) {
  if (sequence)
    release(sequence);
  free(sequence);
}
