/* The companions of a buffer NAME of quantized codes: its scales in NAME_scale, and its zero points in NAME_zero_point.
 */
#ifndef VIR_IR_SCALES_H
#define VIR_IR_SCALES_H

#include "ir/type.h"

typedef enum vir_companion { VIR_SCALES, VIR_ZERO_POINTS, VIR_COMPANION_COUNT } vir_companion;

static inline vir_sharing vir_sharing_of(const vir_type *quantized, vir_companion which) {
  return which == VIR_SCALES ? quantized->scale : quantized->zero_point;
}

static inline const char *vir_companion_name(vir_arena *arena, const char *codes, vir_companion which) {
  return vir_format(arena, "%s_%s", codes, which == VIR_SCALES ? "scale" : "zero_point");
}

enum { VIR_UNKNOWN_LENGTH = -1 };

typedef struct vir_scaled_lengths {
  const char *name;
  const vir_type *type;
  uint32_t codes;
  bool may_have_padding; /* Whether the last code may be only the unused half of a byte. */
  int64_t companions[VIR_COMPANION_COUNT];
} vir_scaled_lengths;

/* Says how the length of a companion does not suit the codes, or returns NULL. */
const char *vir_find_length_fault(vir_arena *arena, const vir_scaled_lengths *lengths);

#endif
