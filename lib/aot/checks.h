/* How code that is compiled ahead of time checks its arguments. It refuses those that vir_run does. */
#ifndef VIR_AOT_CHECKS_H
#define VIR_AOT_CHECKS_H

#include "abi/overlap.h"
#include "aot/state.h"

/* The whole elements in `size` bytes. */
static inline uint32_t vir_aot_length(const vir_aot_param *param, uint64_t size) {
  uint64_t length = param->bits ? size * 8 / param->bits * param->per_word : 0;
  return length < VIR_AOT_MAX_LANES ? (uint32_t)length : VIR_AOT_MAX_LANES;
}

static inline vir_aot_status vir_aot_check_argument(vir_aot_host *host, const vir_aot_param *param,
                                                    vir_aot_argument argument) {
  size_t size = argument.size;
  if (size < param->least)
    return vir_aot_refuse(host, param->title, " has # bytes, but needs #", size, param->least);
  if (size > param->most)
    return vir_aot_refuse(host, param->title, " has # bytes, but may have only #", size, param->most);
  if (size && !argument.data)
    return vir_aot_refuse(host, param->title, " is NULL, but is said to have # bytes", size, 0);
  if (size && (uintptr_t)argument.data % param->alignment)
    return vir_aot_refuse(host, param->title, " must be aligned to # bytes", param->alignment, 0);
  return VIR_AOT_OK;
}

/* A declared count tells the elements from the padding in the last byte. */
static inline uint32_t vir_aot_length_at(const vir_aot_func *func, const vir_aot_argument *arguments, uint32_t index) {
  const vir_aot_param *param = &func->params[index];
  return arguments[index].size == param->least ? param->count : vir_aot_length(param, arguments[index].size);
}

static inline vir_aot_status vir_aot_check_companion(vir_aot_host *host, const vir_aot_func *func,
                                                     const vir_aot_argument *arguments, const vir_aot_companion *c) {
  const char *title = func->params[c->param].title;
  uint32_t length = vir_aot_length_at(func, arguments, c->param);
  uint32_t codes = vir_aot_length_at(func, arguments, c->codes);
  if (!codes)
    return VIR_AOT_OK;
  /* The last code may be only the unused half of a byte. */
  uint32_t padding = func->params[c->codes].bits < 8 && arguments[c->codes].size != func->params[c->codes].least;
  if (c->sharing != VIR_AOT_PER_CHANNEL) {
    uint64_t needed = c->sharing == VIR_AOT_PER_GROUP ? vir_parts_needed(codes - padding, c->group_size) : 1;
    if (length < needed)
      return vir_aot_refuse(host, title, " has # elements, but its codes need #", length, needed);
    return VIR_AOT_OK;
  }
  uint32_t channels = vir_aot_length_at(func, arguments, c->peer);
  if (length != channels)
    return vir_aot_refuse(host, title, " has # elements, but the scales have # channels", length, channels);
  if (!length || length > codes || codes % length > padding)
    return vir_aot_refuse(host, title, " has # elements, but # codes do not divide into that many", length, codes);
  return VIR_AOT_OK;
}

static inline vir_aot_status vir_aot_check(vir_aot_host *host, const vir_aot_func *func,
                                           const vir_aot_argument *arguments) {
  for (uint32_t i = 0; i < func->param_count; i++)
    if (vir_aot_check_argument(host, &func->params[i], arguments[i]))
      return host->status;
  for (const vir_aot_companion *companion = func->companions; companion->sharing; companion++)
    if (vir_aot_check_companion(host, func, arguments, companion))
      return host->status;
  return VIR_AOT_OK;
}

static inline vir_aot_status vir_aot_check_overlap(vir_aot_host *host, const vir_aot_func *func,
                                                   const vir_aot_argument *arguments, vir_extent *extents) {
  size_t count = 0;
  for (uint32_t i = 0; i < func->param_count; i++)
    if (arguments[i].size)
      extents[count++] = vir_extent_of(arguments[i].data, arguments[i].size, i, func->params[i].is_written);
  vir_clash clash = vir_find_clash(extents, count);
  if (!clash.lower)
    return VIR_AOT_OK;
  const vir_extent *written = clash.lower->is_written ? clash.lower : clash.upper;
  const vir_extent *other = clash.lower->is_written ? clash.upper : clash.lower;
  vir_aot_refuse(host, func->params[written->param].title, " is written, and overlaps ", 0, 0);
  vir_aot_say(host, func->params[other->param].title);
  return host->status;
}

#endif
