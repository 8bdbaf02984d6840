/* The ops that only compute: on lanes, on vectors, on places in the grid, and across a subgroup. */
#include "interp/dot.h"
#include "interp/frame.h"
#include "interp/scalar.h"
#include "interp/scales.h"

static uint64_t combined(const vir_frame *f, const vir_value *inst, uint64_t a, uint64_t b) {
  return vir_eval_lane(inst->combine, inst->type, inst->type, (uint64_t[]){a, b}, f->machine->entry->float_mode);
}

static uint64_t element_or_zero(const vir_frame *f, const vir_value *vector, uint32_t lane, uint64_t index) {
  return index < vector->type->lanes ? vir_element(f, vector, lane, (uint32_t)index) : 0;
}

static uint64_t reduce(const vir_frame *f, const vir_value *inst, uint32_t lane) {
  const vir_value *vector = vir_arg(inst, 0);
  uint64_t result = vir_identity(inst->combine, inst->type);
  for (uint32_t i = 0; i < vector->type->lanes; i++)
    result = combined(f, inst, result, vir_element(f, vector, lane, i));
  return result;
}

static uint64_t mask_bits(const vir_frame *f, const vir_value *mask, uint32_t lane) {
  uint64_t bits = 0;
  for (uint32_t i = 0; i < mask->type->lanes; i++)
    bits |= vir_element(f, mask, lane, i) << i;
  return bits;
}

static uint32_t local_id(const vir_machine *m, uint32_t lane, uint64_t axis) {
  for (uint64_t faster = 0; faster < axis; faster++)
    lane /= m->entry->workgroup[faster];
  return lane % m->entry->workgroup[axis];
}

/* Element `index` of what `inst` gives in `lane`. */
static uint64_t evaluate(const vir_frame *f, const vir_value *inst, uint32_t lane, uint32_t index) {
  const vir_machine *m = f->machine;
  vir_value *const *args = inst->args.items;
  switch (inst->op) {
  case VIR_OP_VECTOR: return vir_scalar(f, args[index], lane);
  case VIR_OP_SPLAT: return vir_scalar(f, args[0], lane);
  case VIR_OP_IOTA: return index;
  case VIR_OP_EXTRACT:
  case VIR_OP_PERMUTE: return element_or_zero(f, args[0], lane, vir_element(f, args[1], lane, index));
  case VIR_OP_INSERT: return vir_element(f, vir_scalar(f, args[1], lane) == index ? args[2] : args[0], lane, index);
  case VIR_OP_REDUCE: return reduce(f, inst, lane);
  case VIR_OP_MASK_BITS: return mask_bits(f, args[0], lane);
  case VIR_OP_QUANTIZE:
  case VIR_OP_DEQUANTIZE: return vir_eval_scaling(f, inst, lane);
  case VIR_OP_LEN: return vir_length_of(args[0]->type->element, vir_buffer(f, args[0]).size);
  case VIR_OP_GLOBAL_ID: return m->group[inst->imm] * m->entry->workgroup[inst->imm] + local_id(m, lane, inst->imm);
  case VIR_OP_LOCAL_ID: return local_id(m, lane, inst->imm);
  case VIR_OP_GROUP_ID: return m->group[inst->imm];
  case VIR_OP_GRID_SIZE: return m->grid[inst->imm];
  case VIR_OP_SPAN_END: return m->span_end;
  default: return vir_eval_dot(f, inst, lane);
  }
}

static void run_lanewise(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  uint32_t last = inst->args.count - 1;
  const vir_type *from = vir_arg(inst, last)->type;
  unsigned float_mode = f->machine->entry->float_mode;
  vir_words result = vir_words_of(f, inst);
  vir_words a = vir_words_of(f, vir_arg(inst, 0));
  vir_words b = vir_words_of(f, vir_arg(inst, VIR_MIN(1, last)));
  vir_words c = vir_words_of(f, vir_arg(inst, last));
  VIR_EACH_LANE(lane, active) {
    for (uint32_t i = 0; i < inst->type->lanes; i++) {
      uint64_t args[] = {*vir_word_at(a, lane, i), *vir_word_at(b, lane, i), *vir_word_at(c, lane, i)};
      *vir_word_at(result, lane, i) = vir_eval_lane(inst->op, from, inst->type, args, float_mode);
    }
  }
}

void vir_run_pure_op(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  if (vir_op_is(inst->op, VIR_LANEWISE)) {
    run_lanewise(f, inst, active);
    return;
  }
  VIR_EACH_LANE(lane, active) {
    uint64_t *result = vir_elements(f, inst, lane);
    for (uint32_t i = 0; i < inst->type->lanes; i++)
      result[i] = evaluate(f, inst, lane, i);
  }
}

static void shuffle(const vir_frame *f, const vir_value *inst, vir_lanes subgroup) {
  uint64_t offered[VIR_SUBGROUP_SIZE] = {0};
  VIR_EACH_LANE(lane, subgroup)
    offered[lane % VIR_SUBGROUP_SIZE] = vir_scalar(f, vir_arg(inst, 0), lane);
  VIR_EACH_LANE(lane, subgroup) {
    uint64_t source = vir_scalar(f, vir_arg(inst, 1), lane);
    *vir_elements(f, inst, lane) = source < VIR_SUBGROUP_SIZE ? offered[source] : 0;
  }
}

/* A ballot or a reduction: all lanes get one result. */
static void gather_up(const vir_frame *f, const vir_value *inst, vir_lanes subgroup) {
  bool is_ballot = inst->op == VIR_OP_BALLOT;
  uint64_t result = is_ballot ? 0 : vir_identity(inst->combine, inst->type);
  VIR_EACH_LANE(lane, subgroup) {
    uint64_t value = vir_scalar(f, vir_arg(inst, 0), lane);
    result = is_ballot ? result | value << lane % VIR_SUBGROUP_SIZE : combined(f, inst, result, value);
  }
  VIR_EACH_LANE(lane, subgroup)
    *vir_elements(f, inst, lane) = result;
}

/* Removes the lanes of the first subgroup from `lanes`, and returns them. */
static vir_lanes take_subgroup(vir_lanes *lanes) {
  vir_lanes first = {lanes->items, 0};
  while (first.count < lanes->count &&
         first.items[first.count] / VIR_SUBGROUP_SIZE == first.items[0] / VIR_SUBGROUP_SIZE)
    first.count++;
  *lanes = (vir_lanes){lanes->items + first.count, lanes->count - first.count};
  return first;
}

void vir_run_subgroup_op(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  while (active.count)
    (inst->op == VIR_OP_SHUFFLE ? shuffle : gather_up)(f, inst, take_subgroup(&active));
}
