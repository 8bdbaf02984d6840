/* Splits each vector into its lanes. */
#include "passes/legalize-types/retype.h"

static const vir_type *lane_type(const vir_retyper *r, const vir_type *type) {
  (void)r;
  return vir_lane_type(type);
}

static vir_values split_lanewise(const vir_retyper *r, const vir_value *inst) {
  vir_values operands[3];
  for (uint32_t i = 0; i < inst->args.count; i++)
    operands[i] = vir_parts_of(r, vir_arg(inst, i));
  vir_values lanes = vir_new_values(r->b, inst->type->lanes);
  for (uint32_t lane = 0; lane < lanes.count; lane++) {
    vir_value *args[3];
    for (uint32_t i = 0; i < inst->args.count; i++)
      args[i] = operands[i].items[lane % operands[i].count]; /* The condition of a select may be a scalar. */
    lanes.items[lane] = vir_build_typed(r->b, inst->op, inst->type->element, (vir_values){args, inst->args.count});
  }
  return lanes;
}

static vir_values iota(vir_builder *b, const vir_type *type) {
  vir_values lanes = vir_new_values(b, type->lanes);
  for (uint32_t i = 0; i < lanes.count; i++)
    lanes.items[i] = vir_const(b, type->element, i);
  return lanes;
}

/* `chosen` if `index` is `lane`, else `other`. */
static vir_value *if_lane_is(vir_builder *b, vir_value *index, uint32_t lane, vir_value *chosen, vir_value *other) {
  if (vir_is_const(index))
    return index->imm == lane ? chosen : other;
  return vir_select(b, vir_build_imm(b, VIR_OP_EQ, index, lane), chosen, other);
}

static vir_values permute(vir_builder *b, vir_values lanes, vir_values indices) {
  vir_values picked = vir_repeat(b, vir_const(b, lanes.items[0]->type, 0), indices.count);
  for (uint32_t i = 0; i < indices.count; i++)
    for (uint32_t lane = 0; lane < lanes.count; lane++)
      picked.items[i] = if_lane_is(b, indices.items[i], lane, lanes.items[lane], picked.items[i]);
  return picked;
}

static vir_values insert(vir_builder *b, vir_values lanes, vir_value *index, vir_value *x) {
  vir_values changed = vir_new_values(b, lanes.count);
  for (uint32_t i = 0; i < lanes.count; i++)
    changed.items[i] = if_lane_is(b, index, i, x, lanes.items[i]);
  return changed;
}

static vir_value *reduce(vir_builder *b, vir_op combine, vir_values lanes) {
  const vir_type *type = lanes.items[0]->type;
  vir_value *total = vir_const(b, type, vir_identity(combine, type));
  for (uint32_t i = 0; i < lanes.count; i++)
    total = vir_build(b, combine, VIR_VALUES(total, lanes.items[i]));
  return total;
}

static vir_value *mask_bits(vir_builder *b, vir_values lanes) {
  vir_values bits = vir_new_values(b, lanes.count);
  for (uint32_t i = 0; i < lanes.count; i++)
    bits.items[i] = vir_build_imm(b, VIR_OP_SHL, vir_convert(b, lanes.items[i], &vir_u64), i);
  return reduce(b, VIR_OP_OR, bits);
}

static vir_value *whole_elements(vir_builder *b, vir_value *scalars, const vir_type *element) {
  return vir_build_imm(b, VIR_OP_DIV, vir_len(b, scalars), element->lanes);
}

static vir_values split_access(const vir_retyper *r, const vir_value *inst) {
  vir_builder *b = r->b;
  const vir_type *element = vir_elements_used_by(inst);
  vir_value *scalars = vir_buffer_as(r, inst, element->element);
  vir_value *index = vir_whole_arg(r, inst, 1);
  vir_value *first = vir_build_imm(b, VIR_OP_MUL, index, element->lanes);
  /* The product may wrap, or reach the lanes of a last element that is not whole. */
  if (!inst->inbounds)
    first = vir_select(b, vir_lt(b, index, whole_elements(b, scalars, element)), first,
                       vir_const_u32(b, VIR_MAX_BUFFER_SIZE));
  bool stores = inst->op == VIR_OP_STORE;
  vir_values stored = stores ? vir_parts_of(r, vir_arg(inst, 2)) : VIR_NO_VALUES;
  vir_values accesses = vir_new_values(b, element->lanes);
  for (uint32_t i = 0; i < accesses.count; i++) {
    vir_value *args[] = {scalars, i ? vir_build_imm(b, VIR_OP_ADD, first, i) : first, stores ? stored.items[i] : NULL};
    accesses.items[i] =
        vir_emit(b, (vir_value){.op = inst->op, .args = {args, inst->args.count}, .inbounds = inst->inbounds});
  }
  return accesses;
}

static vir_value *split_len(const vir_retyper *r, const vir_value *inst) {
  const vir_type *element = vir_elements_used_by(inst);
  return whole_elements(r->b, vir_buffer_as(r, inst, element->element), element);
}

static vir_values split(vir_retyper *r, const vir_value *inst) {
  vir_builder *b = r->b;
  vir_values first = inst->args.count ? vir_parts_of(r, vir_arg(inst, 0)) : VIR_NO_VALUES;
  switch (inst->op) {
  case VIR_OP_VECTOR: return vir_parts_of_all(r, inst->args);
  case VIR_OP_SPLAT: return vir_repeat(b, first.items[0], inst->type->lanes);
  case VIR_OP_IOTA: return iota(b, inst->type);
  case VIR_OP_EXTRACT:
  case VIR_OP_PERMUTE: return permute(b, first, vir_parts_of(r, vir_arg(inst, 1)));
  case VIR_OP_INSERT: return insert(b, first, vir_whole_arg(r, inst, 1), vir_whole_arg(r, inst, 2));
  case VIR_OP_REDUCE: return vir_repeat(b, reduce(b, inst->combine, first), 1);
  case VIR_OP_MASK_BITS: return vir_repeat(b, mask_bits(b, first), 1);
  case VIR_OP_LEN: return vir_repeat(b, split_len(r, inst), 1);
  case VIR_OP_LOAD:
  case VIR_OP_STORE: return split_access(r, inst);
  default: return split_lanewise(r, inst);
  }
}

const vir_retype_step vir_split_vectors = {lane_type, split};
