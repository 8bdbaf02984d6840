/* Numbers of 4 bits. Two lie in a byte, the low one first. */
#include "passes/legalize-types/narrow.h"

enum { NIBBLE_BITS = 4, NIBBLE_MASK = 0xf, NIBBLE_SIGN = 0x8 };

vir_value *vir_nibble_to_int(vir_builder *b, vir_value *nibble, const vir_type *type) {
  if (!type->is_signed)
    return nibble;
  vir_value *raised = vir_bitcast(b, vir_build_imm(b, VIR_OP_SHL, nibble, NIBBLE_BITS), &vir_i8);
  return vir_build_imm(b, VIR_OP_SHR, raised, NIBBLE_BITS);
}

vir_value *vir_number_to_nibble(vir_builder *b, vir_value *x, const vir_type *type) {
  if (vir_is_float(x->type)) {
    int64_t least = type->is_signed ? -NIBBLE_SIGN : 0;
    x = vir_build_imm(b, VIR_OP_MAX, vir_convert(b, x, &vir_i32), (uint64_t)least);
    x = vir_build_imm(b, VIR_OP_MIN, x, (uint64_t)(least + NIBBLE_MASK));
  }
  return vir_build_imm(b, VIR_OP_AND, vir_convert(b, x, &vir_u8), NIBBLE_MASK);
}

static vir_value *shift_of(vir_builder *b, vir_value *index) {
  return vir_convert(b, vir_build_imm(b, VIR_OP_MUL, vir_build_imm(b, VIR_OP_AND, index, 1), NIBBLE_BITS), &vir_u8);
}

vir_value *vir_load_nibble(vir_builder *b, vir_value *bytes, vir_value *index) {
  vir_value *byte = vir_load(b, bytes, vir_build_imm(b, VIR_OP_SHR, index, 1));
  return vir_build_imm(b, VIR_OP_AND, vir_shr(b, byte, shift_of(b, index)), NIBBLE_MASK);
}

void vir_store_nibble(vir_builder *b, vir_value *bytes, vir_value *index, vir_value *nibble, bool races) {
  vir_value *at = vir_build_imm(b, VIR_OP_SHR, index, 1);
  vir_value *shift = shift_of(b, index);
  vir_value *kept = vir_shr(b, vir_const(b, &vir_u8, NIBBLE_MASK << NIBBLE_BITS), shift);
  vir_value *placed = vir_shl(b, nibble, shift);
  vir_value *byte = vir_load(b, bytes, at);
  if (!races) {
    vir_store(b, bytes, at, vir_or(b, vir_and(b, byte, kept), placed));
    return;
  }
  /* An atomic `and` and an atomic `or` would show other lanes a zero in between. */
  byte = vir_loop_carried(vir_begin_while(b, vir_const_bool(b, true), VIR_VALUES(byte))).items[0];
  vir_value *changed = vir_or(b, vir_and(b, byte, kept), placed);
  vir_value *found = vir_build(b, VIR_OP_ATOMIC_CAS, VIR_VALUES(bytes, at, byte, changed));
  vir_end(b, VIR_VALUES(vir_ne(b, found, byte), found));
}
