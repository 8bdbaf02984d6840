/* Splits vectors into parts: a kernel's into the longest that the target has, and a task's into registers.
 *
 * LLVM could split a task's itself, but it packs the parts of a mask together and apart again at each use. */
#include "passes/legalize-types/retype.h"
#include "passes/legalize-types/storage.h"

static const vir_type *part_type(const vir_retyper *r, const vir_type *type) {
  if (type->lanes == 1)
    return type;
  bool has_registers = r->func->kind == VIR_TASK && vir_target_is_cpu(r->target);
  uint32_t lanes = has_registers ? vir_register_lanes(r->target) : VIR_MIN(vir_longest_vector(r->target), type->lanes);
  while (!has_registers && type->lanes % lanes)
    lanes--;
  return type->lanes % lanes ? type : vir_vector_type(r->func->module->context, type->element, lanes);
}

static uint32_t lanes_of(vir_values parts) { return parts.items[0]->type->lanes; }
static vir_value *plus(vir_builder *b, vir_value *x, uint32_t offset) {
  if (offset == 0)
    return x;
  return vir_is_const(x) ? vir_const(b, x->type, x->imm + offset) : vir_build_imm(b, VIR_OP_ADD, x, offset);
}

static vir_values new_parts(const vir_retyper *r, const vir_type *type) {
  return vir_new_values(r->b, type->lanes / part_type(r, type)->lanes);
}

/* The same op on each part. An operand in one part goes to all, as the scalar condition of a select does. */
static vir_values split_alike(const vir_retyper *r, const vir_value *inst, const vir_type *whole) {
  vir_values operands[4];
  for (uint32_t i = 0; i < inst->args.count; i++)
    operands[i] = vir_parts_of(r, vir_arg(inst, i));
  vir_values parts = new_parts(r, whole);
  for (uint32_t part = 0; part < parts.count; part++) {
    vir_value *args[4] = {0};
    for (uint32_t i = 0; i < inst->args.count; i++)
      args[i] = operands[i].items[part % operands[i].count];
    if (inst->op == VIR_OP_VLOAD || inst->op == VIR_OP_VSTORE)
      args[1] = plus(r->b, args[1], part * part_type(r, whole)->lanes);
    parts.items[part] = vir_emit(r->b, (vir_value){.op = inst->op,
                                                   .type = part_type(r, inst->type),
                                                   .args = {args, inst->args.count},
                                                   .inbounds = inst->inbounds});
  }
  return parts;
}

/* For `vector`, `splat` and `iota`. */
static vir_values split_new(const vir_retyper *r, const vir_value *inst) {
  const vir_type *type = part_type(r, inst->type);
  vir_values scalars = vir_parts_of_all(r, inst->args);
  vir_values parts = new_parts(r, inst->type);
  for (uint32_t i = 0, first = 0; i < parts.count; i++, first += type->lanes) {
    if (inst->op == VIR_OP_SPLAT)
      parts.items[i] = vir_splat(r->b, scalars.items[0], type->lanes);
    else if (inst->op == VIR_OP_IOTA)
      parts.items[i] = plus(r->b, type->lanes > 1 ? vir_iota(r->b, type) : vir_const(r->b, type, 0), first);
    else
      parts.items[i] = type->lanes > 1
                           ? vir_build(r->b, VIR_OP_VECTOR, (vir_values){scalars.items + first, type->lanes})
                           : scalars.items[first];
  }
  return parts;
}

/* `chosen` if `place` is one of a part's `lanes`, else `other`. */
static vir_value *if_inside(vir_builder *b, vir_value *place, uint32_t lanes, vir_value *chosen, vir_value *other) {
  if (vir_is_const(place))
    return place->imm < lanes ? chosen : other;
  return vir_select(b, vir_build_imm(b, VIR_OP_LT, place, lanes), chosen, other);
}

/* For `extract` and `permute`. */
static vir_values pick(vir_builder *b, vir_op op, vir_values parts, vir_values indices) {
  uint32_t lanes = lanes_of(parts);
  vir_value *zero = vir_splat(b, vir_const(b, vir_lane_type(parts.items[0]->type), 0), lanes_of(indices));
  vir_values picked = vir_repeat(b, zero, indices.count);
  for (uint32_t i = 0; i < indices.count; i++) {
    for (uint32_t part = 0; part < parts.count; part++) {
      vir_value *place = plus(b, indices.items[i], -(part * lanes));
      vir_value *chosen = lanes > 1 ? vir_build(b, op, VIR_VALUES(parts.items[part], place)) : parts.items[part];
      picked.items[i] = if_inside(b, place, lanes, chosen, picked.items[i]);
    }
  }
  return picked;
}

static vir_values insert(vir_builder *b, vir_values parts, vir_value *index, vir_value *x) {
  uint32_t lanes = lanes_of(parts);
  vir_values changed = vir_new_values(b, parts.count);
  for (uint32_t i = 0; i < parts.count; i++) {
    vir_value *place = plus(b, index, -(i * lanes));
    changed.items[i] = lanes > 1 ? vir_build(b, VIR_OP_INSERT, VIR_VALUES(parts.items[i], place, x))
                                 : if_inside(b, place, 1, x, parts.items[i]);
  }
  return changed;
}

static vir_value *reduce(vir_builder *b, vir_op combine, vir_values parts) {
  uint32_t lanes = lanes_of(parts);
  bool keeps_order = vir_is_float(parts.items[0]->type);
  const vir_type *type = keeps_order ? vir_lane_type(parts.items[0]->type) : parts.items[0]->type;
  vir_value *total = vir_const(b, type, vir_identity(combine, type));
  for (uint32_t i = 0; i < parts.count; i++) {
    for (uint32_t lane = 0; lane < lanes; lane += type->lanes) {
      vir_value *next =
          parts.items[i]->type == type ? parts.items[i] : vir_extract(b, parts.items[i], vir_const_u32(b, lane));
      total = vir_build(b, combine, VIR_VALUES(total, next));
    }
  }
  return type->lanes > 1 ? vir_reduce(b, combine, total) : total;
}

static vir_value *mask_bits(vir_builder *b, vir_values parts) {
  uint32_t lanes = lanes_of(parts);
  vir_values bits = vir_new_values(b, parts.count);
  for (uint32_t i = 0; i < parts.count; i++) {
    vir_value *own = lanes > 1 ? vir_build(b, VIR_OP_MASK_BITS, VIR_VALUES(parts.items[i]))
                               : vir_convert(b, parts.items[i], &vir_u64);
    bits.items[i] = vir_build_imm(b, VIR_OP_SHL, own, (uint64_t)i * lanes);
  }
  return reduce(b, VIR_OP_OR, bits);
}

/* For a `load` or a `store` of a buffer of vectors. */
static vir_values split_element(const vir_retyper *r, const vir_value *inst) {
  vir_builder *b = r->b;
  const vir_type *element = vir_elements_used_by(inst);
  vir_value *buffer = vir_buffer_as(r, inst, part_type(r, element));
  vir_values accesses = new_parts(r, element);
  vir_value access = vir_with_parts(r, inst);
  vir_value *first = vir_first_part(b, &access, accesses.count);
  bool stores = inst->op == VIR_OP_STORE;
  vir_values stored = stores ? vir_parts_of(r, vir_arg(inst, 2)) : VIR_NO_VALUES;
  for (uint32_t i = 0; i < accesses.count; i++) {
    vir_value *args[] = {buffer, plus(b, first, i), stores ? stored.items[i] : NULL};
    accesses.items[i] =
        vir_emit(b, (vir_value){.op = inst->op, .args = {args, inst->args.count}, .inbounds = inst->inbounds});
  }
  return accesses;
}

static vir_values split(vir_retyper *r, const vir_value *inst) {
  vir_builder *b = r->b;
  vir_values first = inst->args.count ? vir_parts_of(r, vir_arg(inst, 0)) : VIR_NO_VALUES;
  switch (inst->op) {
  case VIR_OP_VECTOR:
  case VIR_OP_SPLAT:
  case VIR_OP_IOTA: return split_new(r, inst);
  case VIR_OP_EXTRACT:
  case VIR_OP_PERMUTE: return pick(b, inst->op, first, vir_parts_of(r, vir_arg(inst, 1)));
  case VIR_OP_INSERT: return insert(b, first, vir_whole_arg(r, inst, 1), vir_whole_arg(r, inst, 2));
  case VIR_OP_REDUCE: return vir_repeat(b, reduce(b, inst->combine, first), 1);
  case VIR_OP_MASK_BITS: return vir_repeat(b, mask_bits(b, first), 1);
  case VIR_OP_LEN: return vir_repeat(b, vir_len(b, first.items[0]), 1);
  case VIR_OP_LOAD:
  case VIR_OP_STORE: return split_element(r, inst);
  default: return split_alike(r, inst, vir_op_is(inst->op, VIR_ACCESS) ? vir_arg(inst, 2)->type : inst->type);
  }
}

const vir_retype_step vir_split_vectors = {.part_type = part_type, .rewrite = split};
