/* Loads, stores and atomics. All of them are in bounds by now. */
#include "llvm/emitter.h"

/* On a CPU, a view may be less aligned than its elements. OpenCL aligns each buffer to any scalar. */
static unsigned alignment_of(const vir_emitter *e, const vir_value *buffer) {
  return vir_target_is_cpu(e->unit->target) ? 1 : (unsigned)vir_lane_type(buffer->type->element)->bits / 8;
}

/* Whether the index is another plus a literal, which could be the displacement of an address. */
static bool is_displaced(const vir_value *index) {
  return index->op == VIR_OP_ADD && index->type->lanes == 1 && vir_is_const(vir_arg(index, 1));
}

/* An index in bounds is below 2^31. So the 32-bit sum of x and a literal is also their true sum, if x is read with a
 * sign where the literal is positive, and without one where that is negative. Many accesses then share one register. */
static LLVMValueRef wide_index(const vir_emitter *e, const vir_value *index) {
  LLVMTypeRef wide = vir_llvm_type(e, &vir_u64);
  if (!is_displaced(index))
    return LLVMBuildZExt(e->builder, vir_llvm_value(e, index), wide, "");
  int32_t literal = (int32_t)vir_arg(index, 1)->imm;
  LLVMValueRef rest = LLVMBuildIntCast2(e->builder, vir_llvm_arg(e, index, 0), wide, literal >= 0, "");
  return LLVMBuildAdd(e->builder, rest, vir_llvm_u64(e, (uint64_t)literal), "");
}

/* The index of a masked access extends by its sign, as in x86's gathers, and as it may start before the buffer. */
static LLVMValueRef address(const vir_emitter *e, const vir_value *inst, bool is_masked) {
  const vir_type *element = vir_arg(inst, 0)->type->element;
  /* LLVM pads a vector to a power of two. */
  LLVMTypeRef packed = LLVMArrayType2(vir_llvm_type(e, vir_lane_type(element)), element->lanes);
  LLVMValueRef index = is_masked ? vir_llvm_arg(e, inst, 1) : wide_index(e, vir_arg(inst, 1));
  return LLVMBuildGEP2(e->builder, element->lanes > 1 ? packed : vir_llvm_type(e, element), vir_llvm_arg(e, inst, 0),
                       &index, 1, "");
}

static LLVMValueRef plain_access(const vir_emitter *e, const vir_value *inst) {
  LLVMValueRef pointer = address(e, inst, false);
  LLVMValueRef access = vir_op_is(inst->op, VIR_WRITES)
                            ? LLVMBuildStore(e->builder, vir_llvm_arg(e, inst, inst->args.count - 1), pointer)
                            : LLVMBuildLoad2(e->builder, vir_llvm_type(e, inst->type), pointer, "");
  LLVMSetAlignment(access, alignment_of(e, vir_arg(inst, 0)));
  return access;
}

/* `mask`, with no lane that LLVM knows. LLVM 22 for AVX2 can take a register of a load's mask that is known to be off
 * for one that is on: it then loads all of it, or aborts. */
static LLVMValueRef opaque_mask(const vir_emitter *e, const vir_value *mask) {
  const vir_type *words = vir_vector_type(e->func->module->context, &vir_i32, mask->type->lanes);
  LLVMValueRef wide = LLVMBuildSExt(e->builder, vir_llvm_value(e, mask), vir_llvm_type(e, words), "");
  return LLVMBuildICmp(e->builder, LLVMIntSLT, vir_llvm_opaque(e, wide), vir_llvm_const(e, words, 0), "");
}

static LLVMValueRef masked_access(const vir_emitter *e, const vir_value *inst, const char *intrinsic) {
  LLVMValueRef pointer = address(e, inst, true);
  LLVMValueRef mask = inst->op == VIR_OP_VLOAD ? opaque_mask(e, vir_arg(inst, 2)) : vir_llvm_arg(e, inst, 2);
  if (vir_op_is(inst->op, VIR_WRITES)) {
    LLVMValueRef value = vir_llvm_arg(e, inst, 3);
    return vir_llvm_call(e, intrinsic, LLVMTypeOf(value), LLVMTypeOf(pointer), VIR_LLVM_ARGS(value, pointer, mask));
  }
  LLVMValueRef zeros = vir_llvm_const(e, inst->type, 0);
  return vir_llvm_call(e, intrinsic, LLVMTypeOf(zeros), LLVMTypeOf(pointer), VIR_LLVM_ARGS(pointer, mask, zeros));
}

static LLVMAtomicRMWBinOp atomic_opcode(const vir_value *inst) {
  if (inst->op == VIR_OP_ATOMIC_SWAP)
    return LLVMAtomicRMWBinOpXchg;
  switch (inst->combine) {
  case VIR_OP_MIN: return inst->type->is_signed ? LLVMAtomicRMWBinOpMin : LLVMAtomicRMWBinOpUMin;
  case VIR_OP_MAX: return inst->type->is_signed ? LLVMAtomicRMWBinOpMax : LLVMAtomicRMWBinOpUMax;
  case VIR_OP_AND: return LLVMAtomicRMWBinOpAnd;
  case VIR_OP_OR: return LLVMAtomicRMWBinOpOr;
  case VIR_OP_XOR: return LLVMAtomicRMWBinOpXor;
  default: return LLVMAtomicRMWBinOpAdd;
  }
}

static LLVMValueRef atomic(const vir_emitter *e, const vir_value *inst) {
  LLVMAtomicOrdering order =
      vir_target_is_cpu(e->unit->target) ? LLVMAtomicOrderingSequentiallyConsistent : LLVMAtomicOrderingMonotonic;
  LLVMValueRef pointer = address(e, inst, false);
  LLVMValueRef value = vir_llvm_arg(e, inst, 2);
  if (inst->op != VIR_OP_ATOMIC_CAS)
    return LLVMBuildAtomicRMW(e->builder, atomic_opcode(inst), pointer, value, order, false);
  LLVMValueRef outcome =
      LLVMBuildAtomicCmpXchg(e->builder, pointer, value, vir_llvm_arg(e, inst, 3), order, order, false);
  return LLVMBuildExtractValue(e->builder, outcome, 0, "");
}

/* An empty statement across which no access moves. Without it LLVM gathers the prefetches of a block at its end, where
 * they overrun the CPU's queue. */
static void hold_place(const vir_emitter *e) {
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(e->context), NULL, 0, false);
  LLVMValueRef nothing = LLVMGetInlineAsm(type, "", 0, "", 0, true, false, LLVMInlineAsmDialectATT, false);
  LLVMBuildCall2(e->builder, type, nothing, NULL, 0, "");
}

/* It cannot fault, so it needs no bounds. */
LLVMValueRef vir_emit_prefetch(const vir_emitter *e, const vir_value *inst) {
  enum { FOR_READING = 0, INTO_ALL_LEVELS = 3, OF_DATA = 1 };
  LLVMValueRef index = wide_index(e, vir_arg(inst, 1));
  LLVMValueRef offset = LLVMBuildMul(e->builder, index, vir_llvm_u64(e, vir_arg(inst, 0)->type->element->bits / 8), "");
  LLVMValueRef pointer = vir_llvm_advance(e, vir_llvm_arg(e, inst, 0), offset);
  hold_place(e);
  return vir_llvm_call(
      e, "llvm.prefetch", LLVMTypeOf(pointer), NULL,
      VIR_LLVM_ARGS(pointer, vir_llvm_u32(e, FOR_READING), vir_llvm_u32(e, INTO_ALL_LEVELS), vir_llvm_u32(e, OF_DATA)));
}

LLVMValueRef vir_emit_access(const vir_emitter *e, const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_LOAD:
  case VIR_OP_STORE: return plain_access(e, inst);
  case VIR_OP_VLOAD:
  case VIR_OP_VSTORE:
    if (vir_is_const_of(vir_arg(inst, 2), true))
      return plain_access(e, inst);
    return masked_access(e, inst, inst->op == VIR_OP_VLOAD ? "llvm.masked.load" : "llvm.masked.store");
  case VIR_OP_GATHER: return masked_access(e, inst, "llvm.masked.gather");
  case VIR_OP_GATHER_QUAD: return vir_emit_gather_quad(e, inst);
  case VIR_OP_SCATTER: return masked_access(e, inst, "llvm.masked.scatter");
  default: return atomic(e, inst);
  }
}
