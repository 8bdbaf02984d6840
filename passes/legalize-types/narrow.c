/* Holds quantized values, and numbers that the target has no registers for, as plain integers. */
#include "passes/legalize-types/narrow.h"

#include "ir/dot.h"
#include "passes/legalize-types/retype.h"

bool vir_keeps_float(const vir_target *target, const vir_type *small) {
  if (!vir_has_ints(target, small->bits)) /* Its bits would have no way into a word. */
    return false;
  if (small == &vir_f16)
    return vir_target_has(target, VIR_CAP_F16 | VIR_CAP_F16_CONVERT);
  if (small == &vir_bf16)
    return vir_target_has(target, VIR_CAP_BF16);
  return (small == &vir_f8e4m3 || small == &vir_f8e5m2) && vir_target_has(target, VIR_CAP_FP8);
}

/* A number of under 8 bits has zeros above it. */
static const vir_type *held_lane(const vir_retyper *r, const vir_type *lane) {
  lane = vir_storage_type(lane);
  return vir_is_small(lane) && !vir_keeps_float(r->target, lane) ? vir_int_type(VIR_MAX(lane->bits, 8), false) : lane;
}

static const vir_type *held_type(const vir_retyper *r, const vir_type *type) {
  const vir_type *lane = held_lane(r, vir_lane_type(type));
  return lane == vir_lane_type(type) ? type : vir_vector_type(r->func->module->context, lane, type->lanes);
}

static vir_value *decode(vir_builder *b, vir_value *code, const vir_type *type) {
  if (vir_is_float(type))
    return vir_decode_float(b, code, type);
  if (!type->is_signed)
    return code;
  vir_value *raised = vir_bitcast(b, vir_build_imm(b, VIR_OP_SHL, code, 32 - type->bits), &vir_i32);
  return vir_build_imm(b, VIR_OP_SHR, raised, 32 - type->bits);
}

static vir_value *encode(vir_builder *b, vir_value *x, const vir_type *type) {
  return vir_is_float(type) ? vir_encode_float(b, x, type) : vir_build_imm(b, VIR_OP_AND, x, vir_lane_mask(type));
}

static vir_value *convert(const vir_retyper *r, const vir_value *inst) {
  const vir_type *from = vir_lane_type(vir_arg(inst, 0)->type);
  const vir_type *to = vir_lane_type(inst->type);
  vir_value *x = vir_whole_arg(r, inst, 0);
  if (vir_is_small(from))
    return decode(r->b, vir_convert(r->b, x, &vir_u32), from);
  return vir_convert(r->b, encode(r->b, x, to), held_lane(r, to));
}

static vir_values access_fields(const vir_retyper *r, const vir_value *inst) {
  vir_builder *b = r->b;
  vir_fields fields = {vir_buffer_as(r, inst, &vir_u8), (uint32_t)vir_elements_used_by(inst)->bits};
  if (inst->op == VIR_OP_LEN)
    return vir_repeat(b, vir_count_fields(b, fields), 1);
  vir_value *index = vir_whole_arg(r, inst, 1);
  if (inst->op == VIR_OP_LOAD)
    return vir_repeat(b, vir_convert(b, vir_load_field(b, fields, index), &vir_u8), 1);
  vir_store_field(b, fields, index, vir_convert(b, vir_whole_arg(r, inst, 2), &vir_u32), !r->runs_in_one_lane);
  return VIR_NO_VALUES;
}

/* A dot product that is left is one that the target has, so its floats exist for as long as it needs them. */
static vir_value *native_dot(const vir_retyper *r, const vir_value *inst) {
  vir_builder *b = r->b;
  vir_values args = vir_parts_of_all(r, inst->args);
  for (uint32_t i = 0; i < args.count; i++) {
    const vir_type *lane = vir_lane_type(vir_arg(inst, i)->type);
    if (held_lane(r, lane) != lane)
      args.items[i] = vir_convert(b, decode(b, vir_convert(b, args.items[i], &vir_u32), lane), lane);
  }
  vir_value *sum = vir_build_typed(b, inst->op, inst->type, args);
  const vir_type *held = held_lane(r, inst->type);
  return held == inst->type ? sum : vir_convert(b, encode(b, vir_convert(b, sum, &vir_f32), inst->type), held);
}

static vir_values hold_as_bits(vir_retyper *r, const vir_value *inst) {
  if (inst->op == VIR_OP_CONVERT)
    return vir_repeat(r->b, convert(r, inst), 1);
  if (vir_is_dot(inst->op))
    return vir_repeat(r->b, native_dot(r, inst), 1);
  if (inst->op == VIR_OP_BITCAST)
    return vir_repeat(r->b, vir_bitcast(r->b, vir_whole_arg(r, inst, 0), held_lane(r, vir_lane_type(inst->type))), 1);
  const vir_type *element = vir_elements_used_by(inst);
  if (element && element->bits < 8)
    return access_fields(r, inst);
  /* All else only moves the bits. */
  vir_value copy = vir_with_parts(r, inst);
  if (element)
    copy.args.items[0] = vir_buffer_as(r, inst, held_type(r, element));
  return vir_repeat(r->b, vir_emit(r->b, copy), 1);
}

const vir_retype_step vir_hold_narrow_as_bits = {.part_type = held_type, .rewrite = hold_as_bits};
