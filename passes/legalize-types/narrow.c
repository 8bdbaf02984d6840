/* Holds quantized values, and numbers that the target has no registers for, as plain integers. */
#include "passes/legalize-types/narrow.h"

#include "passes/legalize-types/retype.h"

static bool is_nibble(const vir_type *type) { return vir_lane_type(type)->bits == 4; }

static const vir_type *held_lane(const vir_retyper *r, const vir_type *lane) {
  lane = vir_storage_type(lane);
  if (lane == &vir_f16 && vir_target_has(r->target, VIR_CAP_F16_CONVERT))
    return lane;
  bool is_narrow = (vir_is_int(lane) || vir_is_float(lane)) && !vir_is_arithmetic(lane);
  return is_narrow ? vir_int_type(VIR_MAX(lane->bits, 8), false) : lane;
}

static const vir_type *held_type(const vir_retyper *r, const vir_type *type) {
  const vir_type *lane = held_lane(r, vir_lane_type(type));
  return lane == vir_lane_type(type) ? type : vir_vector_type(r->func->module->context, lane, type->lanes);
}

static vir_value *convert(const vir_retyper *r, const vir_value *inst) {
  const vir_type *from = vir_lane_type(vir_arg(inst, 0)->type);
  const vir_type *to = vir_lane_type(inst->type);
  vir_value *x = vir_whole_arg(r, inst, 0);
  if (held_lane(r, from) != from)
    x = is_nibble(from) ? vir_nibble_to_int(r->b, x, from) : vir_half_to_f32(r->b, x, from);
  if (held_lane(r, to) == to)
    return vir_convert(r->b, x, to);
  return is_nibble(to) ? vir_number_to_nibble(r->b, x, to) : vir_f32_to_half(r->b, x, to);
}

static vir_values access_nibbles(const vir_retyper *r, const vir_value *inst) {
  vir_builder *b = r->b;
  vir_value *bytes = vir_buffer_as(r, inst, &vir_u8);
  if (inst->op == VIR_OP_LEN)
    return vir_repeat(b, vir_build_imm(b, VIR_OP_MUL, vir_len(b, bytes), 2), 1);
  if (inst->op == VIR_OP_LOAD)
    return vir_repeat(b, vir_load_nibble(b, bytes, vir_whole_arg(r, inst, 1)), 1);
  vir_store_nibble(b, bytes, vir_whole_arg(r, inst, 1), vir_whole_arg(r, inst, 2), !r->runs_in_one_lane);
  return VIR_NO_VALUES;
}

static vir_values hold_as_bits(vir_retyper *r, const vir_value *inst) {
  if (inst->op == VIR_OP_CONVERT)
    return vir_repeat(r->b, convert(r, inst), 1);
  if (inst->op == VIR_OP_BITCAST)
    return vir_repeat(r->b, vir_bitcast(r->b, vir_whole_arg(r, inst, 0), held_lane(r, vir_lane_type(inst->type))), 1);
  const vir_type *element = vir_elements_used_by(inst);
  if (element && is_nibble(element))
    return access_nibbles(r, inst);
  /* All else only moves the bits. */
  vir_value copy = vir_with_parts(r, inst);
  if (element)
    copy.args.items[0] = vir_buffer_as(r, inst, held_type(r, element));
  return vir_repeat(r->b, vir_emit(r->b, copy), 1);
}

const vir_retype_step vir_hold_narrow_as_bits = {held_type, hold_as_bits};
