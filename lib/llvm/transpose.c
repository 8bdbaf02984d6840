/* gather_quad, as one column of a transposition. LLVM shares the loads and the first shuffles among the four columns.
 *
 * Each shuffle stays within groups of four lanes, which every CPU does in one quick instruction. */
#include "llvm/emitter.h"

enum { QUAD = 4 };

/* The index of one lane. A splat in it stays scalar, so that the rest can be taken apart once, outside any loop. */
static LLVMValueRef index_in_lane(const vir_emitter *e, const vir_value *indices, uint32_t lane) {
  if (indices->op == VIR_OP_SPLAT)
    return vir_llvm_arg(e, indices, 0);
  for (uint32_t i = 0; indices->op == VIR_OP_ADD && i < 2; i++) {
    if (vir_arg(indices, i)->op != VIR_OP_SPLAT)
      continue;
    LLVMValueRef own = LLVMBuildExtractElement(e->builder, vir_llvm_arg(e, indices, 1 - i), vir_llvm_u32(e, lane), "");
    return LLVMBuildAdd(e->builder, index_in_lane(e, vir_arg(indices, i), lane), own, "");
  }
  return LLVMBuildExtractElement(e->builder, vir_llvm_value(e, indices), vir_llvm_u32(e, lane), "");
}

static LLVMValueRef load_quad(const vir_emitter *e, const vir_value *inst, uint32_t lane) {
  LLVMTypeRef element = vir_llvm_type(e, inst->type->element);
  LLVMValueRef index =
      LLVMBuildZExt(e->builder, index_in_lane(e, vir_arg(inst, 1), lane), vir_llvm_type(e, &vir_u64), "");
  LLVMValueRef pointer = LLVMBuildGEP2(e->builder, element, vir_llvm_arg(e, inst, 0), &index, 1, "");
  LLVMValueRef quad = LLVMBuildLoad2(e->builder, LLVMVectorType(element, QUAD), pointer, "");
  LLVMSetAlignment(quad, 1);
  return quad;
}

/* `picks` are from 0 to 7, among a group of x and then the same group of y. */
static LLVMValueRef shuffle_groups(const vir_emitter *e, LLVMValueRef x, LLVMValueRef y, const uint32_t picks[QUAD]) {
  uint32_t count = LLVMGetVectorSize(LLVMTypeOf(x));
  LLVMValueRef lanes[VIR_MAX_LANES];
  for (uint32_t i = 0; i < count; i++)
    lanes[i] = vir_llvm_u32(e, picks[i % QUAD] / QUAD * count + i / QUAD * QUAD + picks[i % QUAD] % QUAD);
  return LLVMBuildShuffleVector(e->builder, x, y, LLVMConstVector(lanes, count), "");
}

/* The quads of `count` lanes, a power of two, that are four apart. */
static LLVMValueRef load_row(const vir_emitter *e, const vir_value *inst, uint32_t first, uint32_t count) {
  if (count == 1)
    return load_quad(e, inst, first);
  LLVMValueRef low = load_row(e, inst, first, count / 2);
  return vir_llvm_slice(e, low, load_row(e, inst, first + count / 2 * QUAD, count / 2), 0, count * QUAD);
}

LLVMValueRef vir_emit_gather_quad(const vir_emitter *e, const vir_value *inst) {
  static const uint32_t zips[2][QUAD] = {{0, 4, 1, 5}, {2, 6, 3, 7}};
  static const uint32_t halves[2][QUAD] = {{0, 1, 4, 5}, {2, 3, 6, 7}};
  uint64_t column = vir_arg(inst, 3)->imm;
  LLVMValueRef pairs[2];
  for (uint32_t i = 0; i < 2; i++) {
    LLVMValueRef even = load_row(e, inst, 2 * i, inst->type->lanes / QUAD);
    pairs[i] = shuffle_groups(e, even, load_row(e, inst, 2 * i + 1, inst->type->lanes / QUAD), zips[column / 2]);
  }
  LLVMValueRef all = shuffle_groups(e, pairs[0], pairs[1], halves[column % 2]);
  return vir_is_const_of(vir_arg(inst, 2), true)
             ? all
             : vir_llvm_select(e, vir_llvm_arg(e, inst, 2), all, vir_llvm_const(e, inst->type, 0));
}
