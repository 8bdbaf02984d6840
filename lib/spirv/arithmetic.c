/* Arithmetic, within a lane and across a subgroup. lower-ops has seen to it that no operand is one for which SPIR-V
 * leaves the result open. */
#include "ir/dot-support.h"
#include "spirv/emitter.h"

/* The columns of the tables. */
enum { UNSIGNED, SIGNED, FLOAT, BOOL, CLASS_COUNT };

static int class_of(const vir_type *type) {
  if (vir_is_int(type))
    return vir_lane_type(type)->is_signed ? SIGNED : UNSIGNED;
  return vir_is_float(type) ? FLOAT : BOOL;
}

/* clang-format off */
static const uint16_t core_ops[VIR_OP_COUNT][CLASS_COUNT] = {
    [VIR_OP_ADD]      = {SpvOpIAdd,              SpvOpIAdd,                 SpvOpFAdd},
    [VIR_OP_SUB]      = {SpvOpISub,              SpvOpISub,                 SpvOpFSub},
    [VIR_OP_MUL]      = {SpvOpIMul,              SpvOpIMul,                 SpvOpFMul},
    [VIR_OP_DIV]      = {SpvOpUDiv,              0,                         SpvOpFDiv},
    [VIR_OP_REM]      = {SpvOpUMod},
    [VIR_OP_NEG]      = {SpvOpSNegate,           SpvOpSNegate,              SpvOpFNegate},
    [VIR_OP_AND]      = {SpvOpBitwiseAnd,        SpvOpBitwiseAnd,           0, SpvOpLogicalAnd},
    [VIR_OP_OR]       = {SpvOpBitwiseOr,         SpvOpBitwiseOr,            0, SpvOpLogicalOr},
    [VIR_OP_XOR]      = {SpvOpBitwiseXor,        SpvOpBitwiseXor,           0, SpvOpLogicalNotEqual},
    [VIR_OP_NOT]      = {SpvOpNot,               SpvOpNot,                  0, SpvOpLogicalNot},
    [VIR_OP_SHL]      = {SpvOpShiftLeftLogical,  SpvOpShiftLeftLogical},
    [VIR_OP_SHR]      = {SpvOpShiftRightLogical, SpvOpShiftRightArithmetic},
    [VIR_OP_POPCOUNT] = {SpvOpBitCount,          SpvOpBitCount},
    [VIR_OP_BITREV]   = {SpvOpBitReverse,        SpvOpBitReverse},
    [VIR_OP_EQ]       = {SpvOpIEqual,            SpvOpIEqual,               SpvOpFOrdEqual,      SpvOpLogicalEqual},
    [VIR_OP_NE]       = {SpvOpINotEqual,         SpvOpINotEqual,            SpvOpFUnordNotEqual, SpvOpLogicalNotEqual},
    [VIR_OP_LT]       = {SpvOpULessThan,         SpvOpSLessThan,            SpvOpFOrdLessThan},
    [VIR_OP_LE]       = {SpvOpULessThanEqual,    SpvOpSLessThanEqual,       SpvOpFOrdLessThanEqual},
    [VIR_OP_GT]       = {SpvOpUGreaterThan,      SpvOpSGreaterThan,         SpvOpFOrdGreaterThan},
    [VIR_OP_GE]       = {SpvOpUGreaterThanEqual, SpvOpSGreaterThanEqual,    SpvOpFOrdGreaterThanEqual},
};

static const uint8_t extended_ops[VIR_OP_COUNT][CLASS_COUNT] = {
    [VIR_OP_MIN]        = {GLSLstd450UMin, GLSLstd450SMin, GLSLstd450NMin},
    [VIR_OP_MAX]        = {GLSLstd450UMax, GLSLstd450SMax, GLSLstd450NMax},
    [VIR_OP_ABS]        = {0,              GLSLstd450SAbs, GLSLstd450FAbs},
    [VIR_OP_FMA]        = {[FLOAT] = GLSLstd450Fma},
    [VIR_OP_SQRT]       = {[FLOAT] = GLSLstd450Sqrt},
    [VIR_OP_FLOOR]      = {[FLOAT] = GLSLstd450Floor},
    [VIR_OP_CEIL]       = {[FLOAT] = GLSLstd450Ceil},
    [VIR_OP_TRUNC]      = {[FLOAT] = GLSLstd450Trunc},
    [VIR_OP_ROUND_EVEN] = {[FLOAT] = GLSLstd450RoundEven},
};

static const uint16_t reductions[VIR_OP_COUNT][CLASS_COUNT] = {
    [VIR_OP_ADD] = {SpvOpGroupNonUniformIAdd,       SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformFAdd},
    [VIR_OP_MUL] = {SpvOpGroupNonUniformIMul,       SpvOpGroupNonUniformIMul, SpvOpGroupNonUniformFMul},
    [VIR_OP_MIN] = {SpvOpGroupNonUniformUMin,       SpvOpGroupNonUniformSMin, SpvOpGroupNonUniformFMin},
    [VIR_OP_MAX] = {SpvOpGroupNonUniformUMax,       SpvOpGroupNonUniformSMax, SpvOpGroupNonUniformFMax},
    [VIR_OP_AND] = {SpvOpGroupNonUniformBitwiseAnd, SpvOpGroupNonUniformBitwiseAnd, 0, SpvOpGroupNonUniformLogicalAnd},
    [VIR_OP_OR]  = {SpvOpGroupNonUniformBitwiseOr,  SpvOpGroupNonUniformBitwiseOr,  0, SpvOpGroupNonUniformLogicalOr},
    [VIR_OP_XOR] = {SpvOpGroupNonUniformBitwiseXor, SpvOpGroupNonUniformBitwiseXor, 0, SpvOpGroupNonUniformLogicalXor},
};
/* clang-format on */

/* An op without NoContraction may be both fused and reordered, so a kernel that allows only the first frees only the
 * ops that can take part in it. */
static bool is_exact(const vir_func *func, const vir_value *inst) {
  bool is_sum = inst->op == VIR_OP_ADD || inst->op == VIR_OP_SUB;
  if (!vir_is_float(inst->type) || !(is_sum || inst->op == VIR_OP_MUL))
    return vir_is_float(inst->type) && (inst->op == VIR_OP_DIV || inst->op == VIR_OP_FMA);
  bool may_fuse = !is_sum || vir_arg(inst, 0)->op == VIR_OP_MUL || vir_arg(inst, 1)->op == VIR_OP_MUL;
  return !(func->float_mode & VIR_FLOAT_CONTRACT) || !(may_fuse || func->float_mode & VIR_FLOAT_REASSOC);
}

static spv_id mul_high(spv_emitter *e, const vir_type *type, spv_words factors) {
  SpvOp op = class_of(type) == SIGNED ? SpvOpSMulExtended : SpvOpUMulExtended;
  spv_id half = vir_spv_type(e->m, type);
  spv_id halves = vir_spv_declare_type(e->m, SpvOpTypeStruct, SPV_WORDS(half, half));
  return spv_op(e, SpvOpCompositeExtract, type, SPV_WORDS(vir_spv_put_value(e->m, e->code, op, halves, factors), 1));
}

/* Both searches give -1 if no bit is set. */
static spv_id count_zeros(spv_emitter *e, const vir_value *inst, spv_words x) {
  const vir_type *type = inst->type;
  if (inst->op == VIR_OP_CLZ)
    return spv_op(e, SpvOpISub, type,
                  SPV_WORDS(vir_spv_constant(e->m, type, 31), vir_spv_glsl(e, GLSLstd450FindUMsb, type, x)));
  return vir_spv_glsl(e, GLSLstd450UMin, type,
                      SPV_WORDS(vir_spv_glsl(e, GLSLstd450FindILsb, type, x), vir_spv_constant(e->m, type, 32)));
}

static spv_id transcribe(spv_emitter *e, const vir_value *inst, spv_words operands) {
  int column = class_of(vir_arg(inst, 0)->type);
  if (inst->op == VIR_OP_NE && column == FLOAT && vir_arg(inst, 0) == vir_arg(inst, 1))
    return spv_op(e, SpvOpIsNan, inst->type, SPV_WORDS(operands.items[0]));
  if (core_ops[inst->op][column])
    return spv_op(e, core_ops[inst->op][column], inst->type, operands);
  if (extended_ops[inst->op][column])
    return vir_spv_glsl(e, extended_ops[inst->op][column], inst->type, operands);
  if (inst->op == VIR_OP_CLZ || inst->op == VIR_OP_CTZ)
    return count_zeros(e, inst, operands);
  return inst->op == VIR_OP_MUL_HIGH ? mul_high(e, inst->type, operands) : 0;
}

/* `ids` has room for three. */
static spv_words operands_of(spv_emitter *e, const vir_value *inst, spv_id *ids) {
  for (uint32_t i = 0; i < inst->args.count; i++)
    ids[i] = spv_arg(e, inst, i);
  return (spv_words){ids, inst->args.count};
}

spv_id vir_spv_emit_arithmetic(spv_emitter *e, const vir_value *inst) {
  if (!vir_op_is(inst->op, VIR_LANEWISE))
    return 0;
  spv_id ids[3] = {0};
  spv_id result = transcribe(e, inst, operands_of(e, inst, ids));
  if (is_exact(e->func, inst))
    vir_spv_decorate(e->m, SPV_WORDS(result, SpvDecorationNoContraction));
  return result;
}

/* Dot products */

static SpvCapability operands_capability(const vir_target *target, const vir_value *dot) {
  bool is_bf16 = vir_lane_type(vir_arg(dot, 0)->type) == &vir_bf16;
  switch (dot->op) {
  case VIR_OP_FDOT2_ACC32:
    return is_bf16 ? SpvCapabilityDotProductBFloat16AccVALVE : SpvCapabilityDotProductFloat16AccFloat32VALVE;
  case VIR_OP_FDOT2_ACC16:
    return is_bf16 ? SpvCapabilityDotProductBFloat16AccVALVE : SpvCapabilityDotProductFloat16AccFloat16VALVE;
  case VIR_OP_FDOT4_ACC32: return SpvCapabilityDotProductFloat8AccFloat32VALVE;
  default:
    if (vir_dot_is_packed(dot))
      return SpvCapabilityDotProductInput4x8BitPacked;
    bool is_4x8 = vir_dot_length(dot) == 4 && vir_dot_component_bits(dot) == 8;
    return is_4x8 && vir_target_has(target, VIR_CAP_DOT_4X8) ? SpvCapabilityDotProductInput4x8Bit
                                                             : SpvCapabilityDotProductInputAll;
  }
}

spv_id vir_spv_emit_dot(spv_emitter *e, const vir_value *dot) {
  static const uint16_t opcodes[VIR_OP_COUNT] = {
      [VIR_OP_SDOT] = SpvOpSDot,
      [VIR_OP_UDOT] = SpvOpUDot,
      [VIR_OP_SUDOT] = SpvOpSUDot,
      [VIR_OP_SDOT_ACC_SAT] = SpvOpSDotAccSat,
      [VIR_OP_UDOT_ACC_SAT] = SpvOpUDotAccSat,
      [VIR_OP_SUDOT_ACC_SAT] = SpvOpSUDotAccSat,
      [VIR_OP_FDOT2_ACC32] = SpvOpFDot2MixAcc32VALVE,
      [VIR_OP_FDOT2_ACC16] = SpvOpFDot2MixAcc16VALVE,
      [VIR_OP_FDOT4_ACC32] = SpvOpFDot4MixAcc32VALVE,
  };
  if (!vir_is_native_dot(e->m->target, dot))
    return 0;
  vir_spv_need(e->m, operands_capability(e->m->target, dot));
  if (vir_is_int_dot(dot->op))
    vir_spv_need(e->m, SpvCapabilityDotProduct);
  uint32_t words[4];
  spv_words operands = operands_of(e, dot, words);
  if (vir_dot_is_packed(dot))
    words[operands.count++] = SpvPackedVectorFormatPackedVectorFormat4x8Bit;
  return spv_op(e, opcodes[dot->op], dot->type, operands);
}

/* Subgroups */

spv_id vir_spv_emit_subgroup_op(spv_emitter *e, const vir_value *inst) {
  if (!vir_target_has(e->m->target, VIR_CAP_SUBGROUP32) || inst->type->bits > 32)
    return 0;
  e->kernel.needs_full_subgroups = true;
  spv_id scope = vir_spv_u32(e->m, SpvScopeSubgroup);
  spv_id x = spv_arg(e, inst, 0);
  if (inst->op == VIR_OP_BALLOT) {
    vir_spv_need(e->m, SpvCapabilityGroupNonUniformBallot);
    const vir_type *mask = vir_vector_type(e->m->context, &vir_u32, 4);
    return spv_op(e, SpvOpCompositeExtract, &vir_u32,
                  SPV_WORDS(spv_op(e, SpvOpGroupNonUniformBallot, mask, SPV_WORDS(scope, x)), 0));
  }
  if (inst->op == VIR_OP_SHUFFLE) {
    vir_spv_need(e->m, SpvCapabilityGroupNonUniformShuffle);
    return spv_op(e, SpvOpGroupNonUniformShuffle, inst->type, SPV_WORDS(scope, x, spv_arg(e, inst, 1)));
  }
  vir_spv_need(e->m, SpvCapabilityGroupNonUniformArithmetic);
  return spv_op(e, reductions[inst->combine][class_of(inst->type)], inst->type,
                SPV_WORDS(scope, SpvGroupOperationReduce, x));
}
