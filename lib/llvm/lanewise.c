/* The lanewise ops. Each is total in vir, so the cases that LLVM leaves undefined are spelled out here. */
#include "ir/number.h"
#include "llvm/emitter.h"

#include <math.h>

/* For unsigned integers and bools, signed integers, and floats. */
enum { UNSIGNED, SIGNED, FLOAT, CLASSES };

/* An LLVMOpcode, or 0. */
static const int opcodes[VIR_OP_COUNT][CLASSES] = {
    [VIR_OP_ADD] = {LLVMAdd, LLVMAdd, LLVMFAdd}, [VIR_OP_SUB] = {LLVMSub, LLVMSub, LLVMFSub},
    [VIR_OP_MUL] = {LLVMMul, LLVMMul, LLVMFMul}, [VIR_OP_DIV] = {[FLOAT] = LLVMFDiv},
    [VIR_OP_AND] = {LLVMAnd, LLVMAnd},           [VIR_OP_OR] = {LLVMOr, LLVMOr},
    [VIR_OP_XOR] = {LLVMXor, LLVMXor},
};

static const char *const intrinsics[VIR_OP_COUNT][CLASSES] = {
    [VIR_OP_MIN] = {"llvm.umin", "llvm.smin"},
    [VIR_OP_MAX] = {"llvm.umax", "llvm.smax"},
    [VIR_OP_ADD_SAT] = {"llvm.uadd.sat", "llvm.sadd.sat"},
    [VIR_OP_SUB_SAT] = {"llvm.usub.sat", "llvm.ssub.sat"},
    [VIR_OP_POPCOUNT] = {"llvm.ctpop", "llvm.ctpop"},
    [VIR_OP_BITREV] = {"llvm.bitreverse", "llvm.bitreverse"},
    [VIR_OP_ABS] = {[FLOAT] = "llvm.fabs"},
    [VIR_OP_FMA] = {[FLOAT] = "llvm.fma"},
    [VIR_OP_SQRT] = {[FLOAT] = "llvm.sqrt"},
    [VIR_OP_FLOOR] = {[FLOAT] = "llvm.floor"},
    [VIR_OP_CEIL] = {[FLOAT] = "llvm.ceil"},
    [VIR_OP_TRUNC] = {[FLOAT] = "llvm.trunc"},
    [VIR_OP_ROUND] = {[FLOAT] = "llvm.round"},
    [VIR_OP_ROUND_EVEN] = {[FLOAT] = "llvm.roundeven"},
    [VIR_OP_COPYSIGN] = {[FLOAT] = "llvm.copysign"},
};

static const struct {
  int integer[FLOAT]; /* An LLVMIntPredicate. */
  LLVMRealPredicate real;
} predicates[VIR_OP_COUNT] = {
    [VIR_OP_EQ] = {{LLVMIntEQ, LLVMIntEQ}, LLVMRealOEQ},   [VIR_OP_NE] = {{LLVMIntNE, LLVMIntNE}, LLVMRealUNE},
    [VIR_OP_LT] = {{LLVMIntULT, LLVMIntSLT}, LLVMRealOLT}, [VIR_OP_LE] = {{LLVMIntULE, LLVMIntSLE}, LLVMRealOLE},
    [VIR_OP_GT] = {{LLVMIntUGT, LLVMIntSGT}, LLVMRealOGT}, [VIR_OP_GE] = {{LLVMIntUGE, LLVMIntSGE}, LLVMRealOGE},
};

static int class_of(const vir_type *type) {
  if (vir_is_float(type))
    return FLOAT;
  return vir_lane_type(type)->is_signed ? SIGNED : UNSIGNED;
}

static LLVMValueRef compare(const vir_emitter *e, vir_op op, const vir_type *type, LLVMValueRef x, LLVMValueRef y) {
  if (vir_is_float(type))
    return LLVMBuildFCmp(e->builder, predicates[op].real, x, y, "");
  return LLVMBuildICmp(e->builder, (LLVMIntPredicate)predicates[op].integer[class_of(type)], x, y, "");
}

static LLVMValueRef divide(const vir_emitter *e, bool is_rem, const vir_type *type, LLVMValueRef x, LLVMValueRef y) {
  bool is_signed = class_of(type) == SIGNED;
  LLVMValueRef ones = vir_llvm_const(e, type, UINT64_MAX);
  LLVMValueRef by_zero = compare(e, VIR_OP_EQ, type, y, vir_llvm_const(e, type, 0));
  LLVMValueRef by_minus_one = compare(e, VIR_OP_EQ, type, y, ones);
  LLVMValueRef would_fault = is_signed ? LLVMBuildOr(e->builder, by_zero, by_minus_one, "") : by_zero;
  LLVMValueRef divisor = vir_llvm_select(e, would_fault, vir_llvm_const(e, type, 1), y);
  if (is_rem)
    return LLVMBuildBinOp(e->builder, is_signed ? LLVMSRem : LLVMURem, x, divisor, "");
  LLVMValueRef quotient = LLVMBuildBinOp(e->builder, is_signed ? LLVMSDiv : LLVMUDiv, x, divisor, "");
  if (is_signed)
    quotient = vir_llvm_select(e, by_minus_one, LLVMBuildNeg(e->builder, x, ""), quotient);
  return vir_llvm_select(e, by_zero, ones, quotient);
}

static LLVMValueRef multiply_high(const vir_emitter *e, const vir_type *type, LLVMValueRef x, LLVMValueRef y) {
  unsigned bits = (unsigned)vir_lane_type(type)->bits;
  bool is_signed = class_of(type) == SIGNED;
  LLVMTypeRef wide = LLVMIntTypeInContext(e->context, 2 * bits);
  wide = type->lanes > 1 ? LLVMVectorType(wide, type->lanes) : wide;
  LLVMValueRef product = LLVMBuildMul(e->builder, LLVMBuildIntCast2(e->builder, x, wide, is_signed, ""),
                                      LLVMBuildIntCast2(e->builder, y, wide, is_signed, ""), "");
  LLVMValueRef shift = LLVMBuildZExt(e->builder, vir_llvm_const(e, type, bits), wide, "");
  return LLVMBuildTrunc(e->builder, LLVMBuildLShr(e->builder, product, shift, ""), LLVMTypeOf(x), "");
}

static LLVMValueRef shift(const vir_emitter *e, vir_op op, const vir_type *type, LLVMValueRef x, LLVMValueRef count) {
  count = LLVMBuildAnd(e->builder, count, vir_llvm_const(e, type, vir_lane_type(type)->bits - 1), "");
  LLVMOpcode right = class_of(type) == SIGNED ? LLVMAShr : LLVMLShr;
  return LLVMBuildBinOp(e->builder, op == VIR_OP_SHL ? LLVMShl : right, x, count, "");
}

/* Not llvm.minnum, which may answer a signalling NaN with a NaN. */
static LLVMValueRef float_extremum(const vir_emitter *e, vir_op op, const vir_type *type, LLVMValueRef x,
                                   LLVMValueRef y) {
  LLVMValueRef best = vir_llvm_select(e, compare(e, op == VIR_OP_MIN ? VIR_OP_LT : VIR_OP_GT, type, y, x), y, x);
  return vir_llvm_select(e, LLVMBuildFCmp(e->builder, LLVMRealUNO, x, x, ""), y, best);
}

/* Not llvm.fptosi.sat, which x86 does one lane at a time. */
static LLVMValueRef float_to_int(const vir_emitter *e, const vir_type *from, const vir_type *to, LLVMValueRef x) {
  bool is_signed = class_of(to) == SIGNED;
  double past_greatest = ldexp(1, (int)vir_lane_type(to)->bits - is_signed);
  LLVMValueRef upper = vir_llvm_const(e, from, vir_float_bits(from, past_greatest));
  LLVMValueRef lower = vir_llvm_const(e, from, vir_float_bits(from, is_signed ? -past_greatest : 0));
  LLVMValueRef value = LLVMBuildCast(e->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, x, vir_llvm_type(e, to), "");
  value = vir_llvm_select(e, compare(e, VIR_OP_GE, from, x, upper), vir_llvm_const(e, to, vir_identity(VIR_OP_MIN, to)),
                          value);
  value = vir_llvm_select(e, compare(e, VIR_OP_LE, from, x, lower), vir_llvm_const(e, to, vir_identity(VIR_OP_MAX, to)),
                          value);
  return vir_llvm_select(e, LLVMBuildFCmp(e->builder, LLVMRealUNO, x, x, ""), vir_llvm_const(e, to, 0), value);
}

/* The intrinsic that truncates such floats to i32 and gives MIN for any that does not fit, or NULL. */
static const char *x86_truncation(const vir_emitter *e, const vir_type *from, const vir_type *to) {
  const vir_target *target = e->unit->target;
  if (target->architecture != VIR_X86_64 || from->element != &vir_f32 || to->element != &vir_i32 ||
      from->bits > target->vector_bits)
    return NULL;
  if (from->lanes == 4)
    return "llvm.x86.sse2.cvttps2dq";
  return from->lanes == 8 ? "llvm.x86.avx.cvtt.ps2dq.256" : NULL;
}

static LLVMValueRef to_i32(const vir_emitter *e, const vir_type *from, const vir_type *to, LLVMValueRef x) {
  if (x86_truncation(e, from, to))
    return vir_llvm_call(e, x86_truncation(e, from, to), NULL, NULL, &x, 1);
  LLVMValueRef magnitude = vir_llvm_call(e, "llvm.fabs", LLVMTypeOf(x), NULL, &x, 1);
  LLVMValueRef fits = compare(e, VIR_OP_LT, from, magnitude, vir_llvm_const(e, from, vir_float_bits(from, 0x1p31)));
  return vir_llvm_select(e, fits, LLVMBuildFPToSI(e->builder, x, vir_llvm_type(e, to), ""),
                         vir_llvm_const(e, to, (uint32_t)INT32_MIN));
}

/* MIN is right below the range, and its complement is right above. That saves two blends. */
static LLVMValueRef mend_truncation(const vir_emitter *e, const vir_type *from, LLVMValueRef x, LLVMValueRef value) {
  LLVMValueRef is_above = compare(e, VIR_OP_GE, from, x, vir_llvm_const(e, from, vir_float_bits(from, 0x1p31)));
  value = LLVMBuildXor(e->builder, value, LLVMBuildSExt(e->builder, is_above, LLVMTypeOf(value), ""), "");
  return vir_llvm_select(e, LLVMBuildFCmp(e->builder, LLVMRealUNO, x, x, ""), LLVMConstNull(LLVMTypeOf(value)), value);
}

static LLVMValueRef convert(const vir_emitter *e, const vir_type *from, const vir_type *to, LLVMValueRef x) {
  LLVMTypeRef type = vir_llvm_type(e, to);
  if (vir_is_bool(to))
    return compare(e, VIR_OP_NE, from, x, vir_llvm_const(e, from, 0));
  if (x86_truncation(e, from, to))
    return mend_truncation(e, from, x, to_i32(e, from, to, x));
  if (vir_is_float(from))
    return vir_is_float(to) ? LLVMBuildFPCast(e->builder, x, type, "") : float_to_int(e, from, to, x);
  if (vir_is_float(to))
    return LLVMBuildCast(e->builder, class_of(from) == SIGNED ? LLVMSIToFP : LLVMUIToFP, x, type, "");
  return LLVMBuildIntCast2(e->builder, x, type, class_of(from) == SIGNED, "");
}

/* Words move by shuffles, which take half the instructions of shifts and extensions. All targets are little-endian. */
static LLVMValueRef word_at(const vir_emitter *e, const vir_type *to, LLVMValueRef x, unsigned half) {
  LLVMValueRef picks[VIR_MAX_LANES] = {0};
  for (uint32_t i = 0; i < to->lanes; i++)
    picks[i] = vir_llvm_u32(e, 2 * i + half);
  x = LLVMBuildBitCast(e->builder, x, LLVMVectorType(vir_llvm_type(e, &vir_u32), 2 * to->lanes), "");
  if (to->lanes == 1)
    return LLVMBuildExtractElement(e->builder, x, picks[0], "");
  return LLVMBuildShuffleVector(e->builder, x, x, LLVMConstVector(picks, to->lanes), "");
}

static LLVMValueRef join_words(const vir_emitter *e, const vir_type *to, LLVMValueRef low, LLVMValueRef high) {
  LLVMValueRef picks[2 * VIR_MAX_LANES];
  for (uint32_t i = 0; i < 2 * to->lanes; i++)
    picks[i] = vir_llvm_u32(e, i / 2 + i % 2 * to->lanes);
  LLVMValueRef both = to->lanes == 1
                          ? vir_llvm_from_lanes(e, VIR_LLVM_ARGS(low, high))
                          : LLVMBuildShuffleVector(e->builder, low, high, LLVMConstVector(picks, 2 * to->lanes), "");
  return LLVMBuildBitCast(e->builder, both, vir_llvm_type(e, to), "");
}

static LLVMValueRef with_float_mode(const vir_emitter *e, LLVMValueRef value) {
  unsigned mode = e->func->float_mode;
  if (LLVMIsAInstruction(value) && LLVMCanValueUseFastMathFlags(value))
    LLVMSetFastMathFlags(value, (mode & VIR_FLOAT_CONTRACT ? LLVMFastMathAllowContract : 0) |
                                    (mode & VIR_FLOAT_REASSOC ? LLVMFastMathAllowReassoc : 0));
  return value;
}

LLVMValueRef vir_llvm_lanewise(const vir_emitter *e, vir_op op, const vir_type *type, const vir_type *to,
                               LLVMValueRef *args) {
  LLVMValueRef x = args[0];
  LLVMValueRef y = args[1];
  LLVMValueRef never_poison = vir_llvm_const(e, &vir_bool, false);

  if (opcodes[op][class_of(type)])
    return with_float_mode(e, LLVMBuildBinOp(e->builder, (LLVMOpcode)opcodes[op][class_of(type)], x, y, ""));
  if (intrinsics[op][class_of(type)])
    return vir_llvm_call(e, intrinsics[op][class_of(type)], LLVMTypeOf(x), NULL, args, (unsigned)vir_ops[op].operands);
  if (predicates[op].real)
    return compare(e, op, type, x, y);
  switch (op) {
  case VIR_OP_DIV:
  case VIR_OP_REM: return divide(e, op == VIR_OP_REM, type, x, y);
  case VIR_OP_MUL_HIGH: return multiply_high(e, type, x, y);
  case VIR_OP_MIN:
  case VIR_OP_MAX: return float_extremum(e, op, type, x, y);
  case VIR_OP_NEG: return vir_is_float(type) ? LLVMBuildFNeg(e->builder, x, "") : LLVMBuildNeg(e->builder, x, "");
  case VIR_OP_ABS:
    return class_of(type) == SIGNED ? vir_llvm_call(e, "llvm.abs", LLVMTypeOf(x), NULL, VIR_LLVM_ARGS(x, never_poison))
                                    : x;
  case VIR_OP_NOT: return LLVMBuildNot(e->builder, x, "");
  case VIR_OP_SHL:
  case VIR_OP_SHR: return shift(e, op, type, x, y);
  case VIR_OP_ROTL:
  case VIR_OP_ROTR:
    return vir_llvm_call(e, op == VIR_OP_ROTL ? "llvm.fshl" : "llvm.fshr", LLVMTypeOf(x), NULL, VIR_LLVM_ARGS(x, x, y));
  case VIR_OP_CLZ:
  case VIR_OP_CTZ:
    return vir_llvm_call(e, op == VIR_OP_CLZ ? "llvm.ctlz" : "llvm.cttz", LLVMTypeOf(x), NULL,
                         VIR_LLVM_ARGS(x, never_poison));
  case VIR_OP_SELECT: return vir_llvm_select(e, x, y, args[2]);
  case VIR_OP_CONVERT: return convert(e, type, to, x);
  case VIR_OP_TO_I32: return to_i32(e, type, to, x);
  case VIR_OP_LOW_WORD: return word_at(e, to, x, 0);
  case VIR_OP_HIGH_WORD: return word_at(e, to, x, 1);
  case VIR_OP_JOIN_WORDS: return join_words(e, to, x, y);
  case VIR_OP_BITCAST:
  default: return LLVMBuildBitCast(e->builder, x, vir_llvm_type(e, to), "");
  }
}

/* Where it knows that the factors fit 16 bits, LLVM 22 for x86 takes the upper bits of a vector's product with pmulhw,
 * as if the product had 32 bits. For a wider one, that loses the sign or gives no value at all. */
static bool is_misread_product(const vir_emitter *e, const vir_value *inst) {
  return e->unit->target->architecture == VIR_X86_64 && vir_is_wide_product(inst) && inst->type->lanes > 1;
}

LLVMValueRef vir_emit_lanewise(const vir_emitter *e, const vir_value *inst) {
  LLVMValueRef args[3] = {0};
  for (uint32_t i = 0; i < inst->args.count; i++)
    args[i] = vir_llvm_arg(e, inst, i);
  LLVMValueRef result = vir_llvm_lanewise(e, inst->op, vir_arg(inst, 0)->type, inst->type, args);
  return is_misread_product(e, inst) ? vir_llvm_opaque(e, result) : result;
}
