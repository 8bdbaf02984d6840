#include "ir/scales.h"

#include <inttypes.h>

static const char *channel_fault(vir_arena *arena, const vir_scaled_lengths *l, vir_companion which) {
  int64_t length = l->companions[which];
  int64_t channels = l->companions[VIR_SCALES];
  vir_sharing scale = l->type->scale;
  bool follows_scale = scale.kind == VIR_SHARING_CHANNEL && scale.parameter == vir_sharing_of(l->type, which).parameter;
  if (follows_scale && channels != VIR_UNKNOWN_LENGTH && length != channels)
    return vir_format(arena, "'%s' has %" PRId64 " channels, as it has that many scales", l->name, channels);
  if (length && l->codes % length <= l->may_have_padding && length <= l->codes)
    return NULL;
  return vir_format(arena, "the %u codes of '%s' do not divide into that many channels", l->codes, l->name);
}

static const char *fault_of(vir_arena *arena, const vir_scaled_lengths *l, vir_companion which) {
  vir_sharing sharing = vir_sharing_of(l->type, which);
  int64_t length = l->companions[which];
  if (length == VIR_UNKNOWN_LENGTH || l->codes == 0 || sharing.kind == VIR_SHARING_NONE)
    return NULL;
  if (sharing.kind == VIR_SHARING_CHANNEL)
    return channel_fault(arena, l, which);
  if (sharing.kind == VIR_SHARING_TENSOR)
    return length ? NULL : vir_format(arena, "'%s' needs 1", l->name);
  uint32_t codes = l->codes - l->may_have_padding;
  uint32_t groups = codes / sharing.parameter + (codes % sharing.parameter != 0);
  if (length >= groups)
    return NULL;
  return vir_format(arena, "the %u codes of '%s' need %u, for groups of %u", l->codes, l->name, groups,
                    sharing.parameter);
}

const char *vir_find_length_fault(vir_arena *arena, const vir_scaled_lengths *lengths) {
  for (vir_companion which = 0; which < VIR_COMPANION_COUNT; which++) {
    const char *fault = fault_of(arena, lengths, which);
    int64_t length = lengths->companions[which];
    if (fault)
      return vir_format(arena, "buffer '%s' has %" PRId64 " element%s, but %s\nnote: mend the length of one of them",
                        vir_companion_name(arena, lengths->name, which), length, length == 1 ? "" : "s", fault);
  }
  return NULL;
}
