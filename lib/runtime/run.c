/* The calls that do their work at once. */
#include "runtime/copies.h"
#include "runtime/memory.h"
#include "runtime/sequence.h"
#include "runtime/workspace.h"

/* A longer copy goes in pieces, which bounds the memory that it is staged in. */
enum { LONGEST_COPY = 8 << 20 };

static void launch_now(const vir_executable *executable, const vir_launch *launch, void *data) {
  (void)data;
  vir_launch_on_whole_words(executable->device, executable->code, launch);
}

/* The interpreter rewinds the arena when the temporary ends. */
static void *allocate_scratch(size_t size, uint64_t depth, void *scratch) {
  (void)depth;
  return vir_allocate(scratch, size, 1);
}

static void run_on_host(void *data) {
  const vir_call *call = data;
  vir_expand_call(call, &(vir_launcher){launch_now, allocate_scratch, &call->source->context->scratch});
}

static vir_status run_in_workspace(vir_call call) {
  vir_device *device = call.executable->device;
  vir_source source = *call.source;
  source.context = vir_borrow_workspace(device);
  if (!source.context)
    return vir_refuse_memory(device->context);
  call.source = &source;
  vir_status status = vir_try(source.context, run_on_host, &call);
  vir_return_workspace(source.context);
  return status;
}

static vir_status run_in_turn(vir_call call) {
  vir_device *device = call.executable->device;
  vir_lock_context(device->context);
  vir_status status =
      device->launch ? vir_try(device->context, run_on_host, &call) : vir_do_once(device, vir_record_call, &call);
  vir_unlock_context(device->context);
  return status;
}

vir_status vir_run(vir_executable *executable, const vir_argument *arguments, size_t count, const uint32_t *grid) {
  VIR_NEED(NULL, executable);
  vir_call call = {executable, arguments, count, grid, &executable->module->source};
  return executable->device->is_reentrant ? run_in_workspace(call) : run_in_turn(call);
}

static void record_pieces(vir_sequence *sequence, void *data) {
  const vir_step *copy = data;
  vir_check_copy(sequence->device, copy);
  for (size_t at = 0; at < copy->to.size; at += LONGEST_COPY) {
    vir_argument to = {(char *)copy->to.data + at, VIR_MIN(copy->to.size - at, LONGEST_COPY)};
    vir_record_step(sequence, (vir_step){VIR_STEP_COPY, .to = to, .from = (const char *)copy->from + at});
    vir_flush(sequence);
  }
}

vir_status vir_device_copy(vir_device *device, void *to, const void *from, size_t size) {
  VIR_NEED(NULL, device);
  return vir_do_once(device, record_pieces, &(vir_step){VIR_STEP_COPY, .to = {to, size}, .from = from});
}

static void record_zeros(vir_sequence *sequence, void *data) {
  vir_argument *zeros = data;
  size_t size = VIR_MAX(zeros->size, 1);
  zeros->data = vir_new_block(sequence->device, size)->address;
  vir_record_step(sequence, (vir_step){VIR_STEP_CLEAR, .to = {zeros->data, vir_align_block(size)}});
}

vir_status vir_device_alloc(void **out, vir_device *device, size_t size) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(device), out);
  VIR_NEED(NULL, device);
  vir_argument zeros = {.size = size};
  vir_status status = vir_do_once(device, record_zeros, &zeros);
  if (status != VIR_OK)
    vir_device_dealloc(device, zeros.data);
  *out = status == VIR_OK ? zeros.data : NULL;
  return status;
}
