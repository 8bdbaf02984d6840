/* Slots: the arrays in which a task keeps values of its lanes, from one `lanes` to another. */
#ifndef VIR_PASSES_SLOTS_H
#define VIR_PASSES_SLOTS_H

#include "passes/lanes.h"

/* At the top level of the task, wherever the cursor is, so that it is cleared only once. */
static inline vir_value *vir_new_slot(const vir_builder *b, const vir_value *like, uint32_t count) {
  return vir_declare_shared(b, like->name, like->type == &vir_bool ? &vir_u32 : like->type, count);
}

static inline void vir_save(vir_builder *b, vir_value *slot, vir_value *place, vir_value *value) {
  vir_store(b, slot, place, vir_convert(b, value, slot->type->element));
}

static inline vir_value *vir_restore(vir_builder *b, vir_value *slot, vir_value *place, const vir_value *like) {
  return vir_convert(b, vir_load(b, slot, place), like->type);
}

/* Where `length` indices from `first` end, in a loop that ends at `to`, which is at most `most`. A plain sum keeps more
 * of what is known of `first`. */
static inline vir_value *vir_end_of_stretch(vir_builder *b, vir_value *first, uint32_t length, vir_value *to,
                                            uint64_t most) {
  return vir_min(b, vir_build_imm(b, most + length > UINT32_MAX ? VIR_OP_ADD_SAT : VIR_OP_ADD, first, length), to);
}

/* Whether an op is of the kind that makes indices. Doing it again is cheap, and unlike a slot keeps a stride known. */
static inline bool vir_is_index_arithmetic(const vir_value *inst) {
  bool is_integral = vir_is_int(inst->type) || inst->type == &vir_bool || inst->type->kind == VIR_TYPE_BUFFER;
  return vir_op_is(inst->op, VIR_PURE) && is_integral;
}

#endif
