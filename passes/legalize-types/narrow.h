/* How legalize-types removes the small types. All but the accesses work on vectors too. */
#ifndef VIR_PASSES_LEGALIZE_TYPES_NARROW_H
#define VIR_PASSES_LEGALIZE_TYPES_NARROW_H

#include "passes/pass.h"

/* Whether the lanes are integers of under 32 bits with which the target cannot compute. */
static inline bool vir_lacks_short_int(const vir_target *target, const vir_type *type) {
  uint64_t bits = vir_lane_type(type)->bits;
  return vir_is_int(type) && bits < 32 && !vir_has_ints(target, bits);
}

/* Whether values of a small float stay as they are, and are not held as their bits. */
bool vir_keeps_float(const vir_target *target, const vir_type *small);

/* widen.c: removes `convert_sat`, and the arithmetic of under 32 bits that the target lacks. These conversions of small
 * types are left: a float to and from f32, f64 to nf4, and an integer to and from those of 32 bits. */
void vir_widen_small_ops(vir_func *func, const vir_target *target);

/* floats.c: between f32 and the code of a small float, in a u32. An nf4 may also be made from an f64. */
vir_value *vir_decode_float(vir_builder *b, vir_value *code, const vir_type *type);
vir_value *vir_encode_float(vir_builder *b, vir_value *x, const vir_type *type);

/* fields.c: a buffer of u8 as a stream of fields of under 8 bits. A field is held in a u32, with zeros above it. */
typedef struct vir_fields {
  vir_value *bytes;
  uint32_t width;
} vir_fields;

vir_value *vir_count_fields(vir_builder *b, vir_fields fields);
vir_value *vir_load_field(vir_builder *b, vir_fields fields, vir_value *index);
/* A store that `races` leaves the other bits of its bytes to other lanes. */
void vir_store_field(vir_builder *b, vir_fields fields, vir_value *index, vir_value *field, bool races);

#endif
