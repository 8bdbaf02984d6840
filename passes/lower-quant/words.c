#include "passes/lower-quant/words.h"

static void merge_bits(vir_builder *b, vir_update update, vir_value *bits, vir_value *mask) {
  vir_value *kept = vir_and(b, vir_begin_update(b, &update), vir_not(b, mask));
  vir_end_update(b, &update, vir_or(b, kept, vir_and(b, bits, mask)));
}

void vir_store_bits(vir_builder *b, vir_value *words, vir_value *index, vir_value *bits, vir_value *mask,
                    uint64_t usable) {
  vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, mask, usable));
  if (usable == vir_lane_mask(bits->type))
    vir_store(b, words, index, bits);
  else
    merge_bits(b, (vir_update){words, index, .is_owned = true}, bits, mask);
  vir_else(b, VIR_NO_VALUES);
  vir_begin_if(b, vir_build_imm(b, VIR_OP_NE, mask, 0));
  merge_bits(b, (vir_update){words, index, .is_owned = false}, bits, mask);
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
}

vir_value *vir_encode_element(vir_builder *b, const vir_type *array, vir_value *value) {
  return vir_join_word(b, vir_encode_members(b, array, 1, &value), array->element);
}

vir_value *vir_element_shift(vir_builder *b, const vir_type *array, vir_value *index) {
  vir_value *place = vir_build_imm(b, VIR_OP_REM, index, array->member_count);
  return vir_convert(b, vir_build_imm(b, VIR_OP_MUL, place, array->members[0].type->bits), array->element);
}

bool vir_can_merge_lanes(const vir_func *kernel, uint32_t count) {
  vir_effects effects = vir_analyze_effects(kernel).all;
  unsigned ties = VIR_EFFECT_SYNCS | VIR_EFFECT_SUBGROUP | VIR_EFFECT_RETURNS | VIR_EFFECT_SHARED;
  return count > 1 && vir_is_power_of_two(count) && kernel->workgroup[0] % count == 0 && !(effects.flags & ties);
}

void vir_merge_lanes(vir_func *kernel, uint32_t count) {
  vir_resize_workgroup(kernel, kernel->workgroup[0] / count, kernel->workgroup[1], kernel->workgroup[2]);
}
