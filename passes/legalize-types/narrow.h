/* Numbers that a target has no registers for, held as their bits in a u8 or a u16. All of it works on vectors too. */
#ifndef VIR_PASSES_LEGALIZE_TYPES_NARROW_H
#define VIR_PASSES_LEGALIZE_TYPES_NARROW_H

#include "ir/builder.h"

/* halves.c: `type` is f16 or bf16. */
vir_value *vir_half_to_f32(vir_builder *b, vir_value *bits, const vir_type *type);
vir_value *vir_f32_to_half(vir_builder *b, vir_value *x, const vir_type *type);

/* nibbles.c: `type` is i4 or u4. A nibble is the low half of a u8, whose high half is zero. */
vir_value *vir_nibble_to_int(vir_builder *b, vir_value *nibble, const vir_type *type);
vir_value *vir_number_to_nibble(vir_builder *b, vir_value *x, const vir_type *type);
/* Nibble `index` of a buffer of u8. A store that `races` leaves the other half of the byte to other lanes. */
vir_value *vir_load_nibble(vir_builder *b, vir_value *bytes, vir_value *index);
void vir_store_nibble(vir_builder *b, vir_value *bytes, vir_value *index, vir_value *nibble, bool races);

#endif
