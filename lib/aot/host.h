/* What stands in for libvir around code that is compiled ahead of time: it runs tasks, and serves a program. It is C
 * and C++, and needs no more than memset and memcpy where the caller gives it memory. */
#ifndef VIR_AOT_HOST_H
#define VIR_AOT_HOST_H

#include "abi/words.h"
#include "aot/checks.h"
#include "aot/cpu.h"

#if __STDC_HOSTED__
#include <stdlib.h>
#endif

#define VIR_AOT_FAILED UINT32_MAX /* What a program returns if its host has failed. */

/* Memory */

/* Gives bytes that may be anything, or NULL. */
static inline void *vir_aot_push(vir_aot_host *host, uint32_t rank, size_t size) {
  size_t room = sizeof(vir_aot_block) + VIR_SCRATCH_ALIGNMENT + size;
  void *memory = NULL;
  if (host->call->allocate)
    memory = host->call->allocate(room, host->call->data);
#if __STDC_HOSTED__
  else
    memory = malloc(room);
#endif
  if (!memory) {
    vir_aot_fail(host, VIR_AOT_ERROR_MEMORY, "out of memory", " for # bytes", room, 0);
    return NULL;
  }
  unsigned char *bytes = (unsigned char *)memory + sizeof(vir_aot_block);
  bytes += VIR_SCRATCH_ALIGNMENT - (uintptr_t)bytes % VIR_SCRATCH_ALIGNMENT;
  vir_aot_block block = {host->top, memory, rank};
  host->top = (vir_aot_block *)bytes - 1;
  *host->top = block;
  return bytes;
}

/* Releases the blocks of this rank and above. */
static inline void vir_aot_pop(vir_aot_host *host, uint32_t rank) {
  while (host->top && host->top->rank >= rank) {
    void *memory = host->top->memory;
    host->top = host->top->below;
    if (host->call->allocate && host->call->release)
      host->call->release(memory, host->call->data);
#if __STDC_HOSTED__
    if (!host->call->allocate)
      free(memory);
#endif
  }
}

/* The rank of an `alloc` is its place in the program's text. So if one of the same or a higher rank is still there, a
 * loop has begun another turn, and that temporary has ended. */
static inline vir_aot_status vir_aot_allocate(vir_aot_host *host, uint32_t rank, uint32_t words, uint64_t bits,
                                              vir_aot_argument *out) {
  vir_aot_pop(host, rank);
  if (words && bits > (uint64_t)VIR_AOT_MAX_SIZE * 8 / words)
    return vir_aot_refuse(host, "'alloc'", " asks for more than the limit of # bytes", VIR_AOT_MAX_SIZE, 0);
  out->size = vir_parts_needed(words * bits, 8);
  void *bytes = vir_aot_push(host, rank, out->size);
  if (bytes)
    out->data = __builtin_memset(bytes, 0, out->size);
  return host->status;
}

/* Launches */

static inline uint32_t vir_aot_lanes(const vir_aot_func *func, const vir_aot_argument *arguments) {
  uint32_t lanes = func->min_lanes;
  for (uint32_t i = 0; i < func->param_count; i++) {
    uint32_t length = func->params[i].sizes_grid ? vir_aot_length(&func->params[i], arguments[i].size) : 0;
    lanes = length > lanes ? length : lanes;
  }
  return lanes;
}

static inline void vir_aot_default_grid(uint32_t grid[3], const vir_aot_host *host, const vir_aot_func *func) {
  const uint32_t *given = host->call->grid;
  for (int axis = 0; axis < 3; axis++)
    grid[axis] = given[axis] ? given[axis] : 1;
  if (!given[0] && !given[1] && !given[2])
    vir_infer_grid(grid, func->workgroup, host->lanes);
}

/* A copy for one launch, with a word of zeros after it; or NULL. */
static inline void *vir_aot_copy(vir_aot_host *host, const void *bytes, size_t size) {
  void *copy = vir_aot_push(host, UINT32_MAX, size + 4);
  return copy ? __builtin_memcpy(__builtin_memset(copy, 0, size + 4), bytes, size) : NULL;
}

/* The task takes whole, aligned words of some arguments. Gives them as they are, with copies where it must, or NULL. */
static inline const vir_aot_argument *vir_aot_whole_words(vir_aot_host *host, const vir_aot_func *func,
                                                          const vir_aot_argument *arguments) {
  vir_aot_argument *copies = NULL;
  for (uint32_t i = 0; i < func->param_count; i++) {
    const vir_aot_param *param = &func->params[i];
    if (!vir_needs_copy(arguments[i].data, arguments[i].size, param->word_alignment, param->is_padded))
      continue;
    if (!copies)
      copies = (vir_aot_argument *)vir_aot_copy(host, arguments, func->param_count * sizeof *copies);
    if (copies)
      copies[i].data = vir_aot_copy(host, arguments[i].data, arguments[i].size);
    if (host->status)
      return NULL;
  }
  return copies ? copies : arguments;
}

static inline void vir_aot_copy_back(const vir_aot_func *func, const vir_aot_argument *arguments,
                                     const vir_aot_argument *copies) {
  for (uint32_t i = 0; i < func->param_count; i++)
    if (func->params[i].is_written && copies[i].data != arguments[i].data)
      __builtin_memcpy((void *)arguments[i].data, copies[i].data, copies[i].size);
}

static inline void vir_aot_do_job(vir_aot_host *host, const vir_aot_func *func, vir_job *job) {
  const vir_aot_call *call = host->call;
  uint32_t threads = vir_cut_spans(job, func->grain, func->has_long_spans,
                                   call->runner && call->threads && !func->is_serial ? call->threads : 1);
  if (job->task->scratch_size)
    job->scratch = (unsigned char *)vir_aot_push(host, UINT32_MAX, threads * job->task->scratch_size);
  if (host->status)
    return;
  if (threads > 1)
    call->runner(vir_share_job, job, threads, call->data);
  else
    vir_do_job_alone(job);
  if (job->trap)
    vir_aot_trapped(host, &func->traps[(uint32_t)job->trap - 1], (uint32_t)(job->trap >> 32));
}

/* Runs a task, whose arguments are checked, on `given` or else on the caller's grid. */
static inline vir_aot_status vir_aot_run_task(vir_aot_host *host, uint32_t index, const vir_aot_argument *arguments,
                                              const uint32_t *given) {
  const vir_aot_func *func = &host->funcs[index];
  uint32_t usual[3];
  uint32_t groups[3];
  if (!given)
    vir_aot_default_grid(usual, host, func);
  const uint32_t *grid = given ? given : usual;
  if (!grid[0] || !grid[1] || !grid[2])
    return VIR_AOT_OK;
  for (int axis = 0; axis < 3; axis++) {
    uint64_t lanes = (uint64_t)grid[axis] * func->workgroup[axis];
    if (lanes > VIR_AOT_MAX_LANES)
      return vir_aot_refuse(host, func->title, " has # lanes along an axis; the limit is #", lanes, VIR_AOT_MAX_LANES);
    groups[axis] = axis ? grid[axis] : (grid[0] - 1) / func->fused + 1;
    if (func->max_grid[axis] && func->max_grid[axis] < groups[axis])
      groups[axis] = func->max_grid[axis];
  }
  const vir_aot_argument *whole = vir_aot_whole_words(host, func, arguments);
  vir_job job = {&host->code[index], whole, grid, groups, NULL, 0, 0, 0, 0, 0};
  if (!host->status)
    vir_aot_do_job(host, func, &job);
  if (!host->status)
    vir_aot_copy_back(func, arguments, whole);
  vir_aot_pop(host, UINT32_MAX);
  return host->status;
}

static inline vir_aot_status vir_aot_launch(vir_aot_host *host, uint32_t func, const vir_aot_argument *arguments,
                                            const uint32_t *grid) {
  return vir_aot_check(host, &host->funcs[func], arguments) ? host->status
                                                            : vir_aot_run_task(host, func, arguments, grid);
}

static inline vir_aot_status vir_aot_run_program(vir_aot_host *host, uint32_t index,
                                                 const vir_aot_argument *arguments) {
  vir_span span = {{0, 0, 0}, 0, {0, 0, 0}, 0};
  uint32_t trap = host->code[index].run(arguments, &span, host);
  if (trap && trap != VIR_AOT_FAILED)
    vir_aot_trapped(host, &host->funcs[index].traps[trap - 1], span.trap_value);
  vir_aot_pop(host, 0);
  return host->status;
}

/* The bytes of `count` items, or as many as there can be. */
static inline size_t vir_aot_size(size_t count, size_t size) {
  return count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

/* `extents` has room for one of each argument. */
static inline vir_aot_status vir_aot_run(vir_aot_needs *needs, const vir_aot_func *funcs, const vir_compiled_task *code,
                                         uint32_t index, const vir_aot_argument *arguments, vir_extent *extents,
                                         vir_aot_call *call) {
  vir_aot_call usual;
  if (!call)
    call = (vir_aot_call *)__builtin_memset(&usual, 0, sizeof usual);
  call->message[0] = 0;
  const vir_aot_func *func = &funcs[index];
  vir_aot_host host = {vir_aot_launch, vir_aot_allocate, funcs, code, call, 0, NULL, VIR_AOT_OK, 0};
  const char *lacking = vir_aot_find_lacking(needs);
  if (lacking)
    return vir_aot_fail(&host, VIR_AOT_ERROR_TARGET, lacking,
                        " is an extension that this CPU lacks; compile for another target", 0, 0);
  if (vir_aot_check(&host, func, arguments) || vir_aot_check_overlap(&host, func, arguments, extents))
    return host.status;
  host.lanes = vir_aot_lanes(func, arguments);
  return func->is_program ? vir_aot_run_program(&host, index, arguments)
                          : vir_aot_run_task(&host, index, arguments, NULL);
}

#endif
