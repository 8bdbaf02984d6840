#include "runtime/vulkan/recording.h"

#include "runtime/vulkan/pipelines.h"

#include <stdlib.h>
#include <string.h>

enum { TRAP_NUMBER, TRAP_ADDRESS };

static void record_step(vir_vk_recording *r, const vir_step *step) {
  vir_vk_commands *c = &r->commands;
  if (step->kind == VIR_STEP_LAUNCH) {
    vir_vk_record_launch(r, step);
    return;
  }
  vir_vk_place to = vir_vk_locate(c->gpu, &r->mirrors, step->to.data, step->to.size);
  if (step->kind == VIR_STEP_COPY)
    vir_vk_copy(c, to, vir_vk_locate(c->gpu, &r->mirrors, step->from, step->to.size));
  else
    vir_vk_clear(c, to);
}

static void record(vir_gpu *gpu, vir_steps steps, void **out) {
  vir_vk_recording *r = *out = malloc(sizeof *r);
  if (!r)
    vir_fail_memory(gpu->base.context);
  *r = (vir_vk_recording){.commands = {gpu, .arena = {.context = gpu->base.context}}};
  vir_vk_commands *c = &r->commands;
  r->mirrors = vir_vk_make_mirrors(c, steps);

  vir_vk_begin(c);
  for (size_t i = 0; i < r->mirrors.read.count; i++)
    vir_vk_copy(c, r->mirrors.read.items[i].local, r->mirrors.read.items[i].staged);
  vir_vk_timestamp(c, 0);
  for (size_t i = 0; i < steps.count; i++)
    record_step(r, &steps.items[i]);
  vir_vk_timestamp(c, 1);
  for (size_t i = 0; i < r->mirrors.written.count; i++)
    vir_vk_copy(c, r->mirrors.written.items[i].staged, r->mirrors.written.items[i].local);
  vir_vk_end(c);
}

static _Noreturn void fail_trap(const vir_vk_trap_record *record) {
  const vir_func *kernel = record->step->launch.kernel;
  const vir_spirv *spirv = vir_vk_pipeline_of(record->step->code, kernel)->spirv;
  if (record->words[TRAP_NUMBER] > spirv->trap_count)
    vir_fail(kernel->module->context, VIR_ERROR_TARGET, "the Vulkan device reports a trap that '%s' does not have",
             kernel->name);
  const vir_spirv_trap *trap = spirv->traps[record->words[TRAP_NUMBER] - 1];
  vir_loc loc = trap->offset < 0 ? 0 : vir_loc_at((size_t)trap->offset - kernel->module->source.skipped);
  vir_fail_trap(&kernel->module->source, kernel, &(vir_value){.loc = loc, .text = trap->text},
                record->words[TRAP_ADDRESS]);
}

/* A replay that fails ends its recording, so the trap records are still zeros at each start. */
static double replay(vir_device *device, vir_steps steps, void **recording) {
  if (!*recording)
    record((vir_gpu *)device, steps, recording);
  const vir_vk_recording *r = *recording;
  for (size_t i = 0; i < r->mirrors.read.count; i++) {
    const vir_vk_span *span = &r->mirrors.read.items[i];
    memcpy(span->mapped, span->host, span->size);
  }
  double milliseconds = vir_vk_submit(&r->commands);
  for (size_t i = 0; i < r->trap_records.count; i++)
    if (r->trap_records.items[i].words[TRAP_NUMBER])
      fail_trap(&r->trap_records.items[i]);
  for (size_t i = 0; i < r->mirrors.written.count; i++) {
    const vir_vk_span *span = &r->mirrors.written.items[i];
    memcpy(span->host, span->mapped, span->size);
  }
  return milliseconds;
}

static void discard(void *recording) {
  vir_vk_recording *r = recording;
  vir_vk_free_commands(&r->commands);
  free(r);
}

static void allocate(vir_device *device, vir_block *block) {
  *block = vir_vk_allocate((vir_gpu *)device, VIR_VK_LOCAL, block->size);
}

static void deallocate(vir_device *device, const vir_block *block) { vir_vk_deallocate((vir_gpu *)device, block); }

const vir_queue vir_vk_queue = {allocate, deallocate, replay, discard};
