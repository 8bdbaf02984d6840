/* Operands, conversions and vectors. */
#include "ir/dot.h"
#include "ir/number.h"
#include "spirv/emitter.h"

spv_id vir_spv_glsl(spv_emitter *e, enum GLSLstd450 op, const vir_type *type, spv_words operands) {
  if (!e->m->glsl)
    e->m->glsl = vir_spv_new_id(e->m);
  uint32_t words[5] = {e->m->glsl, op};
  for (size_t i = 0; i < operands.count; i++)
    words[2 + i] = operands.items[i];
  return spv_op(e, SpvOpExtInst, type, (spv_words){words, 2 + operands.count});
}

/* Operands */

static bool is_short_int(const vir_type *type) { return vir_is_int(type) && vir_lane_type(type)->bits < 32; }
static bool is_kernel_param(const vir_value *value) { return value->op == VIR_OP_PARAM && !value->parent->owner; }

static spv_id bitcast(spv_emitter *e, spv_id x, const vir_type *from, const vir_type *to) {
  return from == to ? x : spv_op(e, SpvOpBitcast, to, SPV_WORDS(x));
}

static spv_id convert_int(spv_emitter *e, spv_id x, const vir_type *from, const vir_type *to) {
  uint64_t bits = vir_lane_type(to)->bits;
  if (vir_lane_type(from)->bits == bits)
    return bitcast(e, x, from, to);
  if (vir_lane_type(vir_lane_type(from)->bits < bits ? from : to)->is_signed)
    return spv_op(e, SpvOpSConvert, to, SPV_WORDS(x));
  const vir_type *unsigned_to = spv_like(e, vir_int_type(bits, false), to); /* OpUConvert gives nothing else. */
  return bitcast(e, spv_op(e, SpvOpUConvert, unsigned_to, SPV_WORDS(x)), unsigned_to, to);
}

static spv_id param_value(spv_emitter *e, const vir_value *param) {
  spv_id field = vir_spv_field(e, VIR_SPIRV_SCALAR, (uint32_t)param->imm);
  if (param->type == &vir_bool)
    return spv_op(e, SpvOpINotEqual, &vir_bool, SPV_WORDS(field, vir_spv_u32(e->m, 0)));
  return is_short_int(param->type) ? convert_int(e, field, &vir_u32, param->type) : field;
}

static spv_id const_value(spv_emitter *e, const vir_value *value) {
  if (!is_short_int(value->type) || vir_has_ints(e->m->target, vir_lane_type(value->type)->bits))
    return e->ids[value->id] = vir_spv_constant(e->m, value->type, value->imm);
  /* A type that may only be stored has no constants. */
  const vir_type *words = spv_like(e, &vir_u32, value->type);
  return convert_int(e, vir_spv_constant(e->m, words, value->imm), words, value->type);
}

spv_id vir_spv_value(spv_emitter *e, const vir_value *value) {
  if (e->ids[value->id])
    return e->ids[value->id];
  if (vir_is_const(value))
    return const_value(e, value);
  /* It is a parameter of the kernel. */
  spv_stream *code = e->code;
  e->code = &e->prologue;
  e->ids[value->id] = param_value(e, value);
  e->code = code;
  return e->ids[value->id];
}

/* Conversions */

/* Straight from the field, since the target may lack the parameter's own type. */
static spv_id widen_param(spv_emitter *e, const vir_value *param, const vir_type *to) {
  spv_id word = vir_spv_field(e, VIR_SPIRV_SCALAR, (uint32_t)param->imm);
  if (param->type->is_signed)
    word = spv_op(e, SpvOpBitFieldSExtract, &vir_u32,
                  SPV_WORDS(word, vir_spv_u32(e->m, 0), vir_spv_u32(e->m, (uint32_t)param->type->bits)));
  return bitcast(e, word, &vir_u32, to);
}

static spv_id convert(spv_emitter *e, const vir_value *value, const vir_type *to) {
  const vir_type *from = value->type;
  if (is_kernel_param(value) && is_short_int(from) && vir_is_int(to) && to->bits == 32)
    return widen_param(e, value, to);
  spv_id x = vir_spv_value(e, value);
  if (from == to)
    return x;
  if (vir_is_bool(from)) {
    spv_id one = vir_spv_constant(e->m, to, vir_is_float(to) ? vir_float_bits(to, 1) : 1);
    return spv_op(e, SpvOpSelect, to, SPV_WORDS(x, one, vir_spv_constant(e->m, to, 0)));
  }
  if (vir_is_bool(to))
    return spv_op(e, vir_is_int(from) ? SpvOpINotEqual : SpvOpFUnordNotEqual, to,
                  SPV_WORDS(x, vir_spv_constant(e->m, from, 0)));
  if (vir_is_int(from) && vir_is_int(to))
    return convert_int(e, x, from, to);
  if (vir_is_int(from))
    return spv_op(e, vir_lane_type(from)->is_signed ? SpvOpConvertSToF : SpvOpConvertUToF, to, SPV_WORDS(x));
  if (vir_is_int(to))
    return spv_op(e, vir_lane_type(to)->is_signed ? SpvOpConvertFToS : SpvOpConvertFToU, to, SPV_WORDS(x));
  return spv_op(e, SpvOpFConvert, to, SPV_WORDS(x));
}

static const vir_type *word_pair(const spv_emitter *e) { return vir_vector_type(e->m->context, &vir_u32, 2); }

static spv_id word_of(spv_emitter *e, const vir_value *whole, uint32_t index) {
  bool is_pair = vir_is_int(whole->type) && !vir_has_ints(e->m->target, 64);
  spv_id pair = bitcast(e, vir_spv_value(e, whole), is_pair ? word_pair(e) : whole->type, word_pair(e));
  return spv_op(e, SpvOpCompositeExtract, &vir_u32, SPV_WORDS(pair, index));
}

static spv_id join_words(spv_emitter *e, const vir_value *inst) {
  spv_id pair = spv_op(e, SpvOpCompositeConstruct, word_pair(e), SPV_WORDS(spv_arg(e, inst, 0), spv_arg(e, inst, 1)));
  return bitcast(e, pair, word_pair(e), inst->type);
}

/* Vectors */

/* The lanes are `scalars`, repeated. */
static spv_id construct(spv_emitter *e, const vir_type *type, vir_values scalars) {
  spv_id lanes[VIR_MAX_LANES];
  for (uint32_t i = 0; i < type->lanes; i++)
    lanes[i] = vir_spv_value(e, scalars.items[i % scalars.count]);
  return spv_op(e, SpvOpCompositeConstruct, type, (spv_words){lanes, type->lanes});
}

static spv_id iota(spv_emitter *e, const vir_type *type) {
  spv_id lanes[VIR_MAX_LANES];
  for (uint32_t i = 0; i < type->lanes; i++)
    lanes[i] = vir_spv_constant(e->m, type->element, i);
  return vir_spv_composite(e->m, type, (spv_words){lanes, type->lanes});
}

static spv_id extract(spv_emitter *e, const vir_value *inst) {
  const vir_value *lane = vir_arg(inst, 1);
  if (vir_is_const(lane))
    return spv_op(e, SpvOpCompositeExtract, inst->type, SPV_WORDS(spv_arg(e, inst, 0), (uint32_t)lane->imm));
  return spv_op(e, SpvOpVectorExtractDynamic, inst->type, SPV_WORDS(spv_arg(e, inst, 0), spv_arg(e, inst, 1)));
}

static spv_id insert(spv_emitter *e, const vir_value *inst) {
  const vir_value *lane = vir_arg(inst, 1);
  spv_id vector = spv_arg(e, inst, 0);
  spv_id x = spv_arg(e, inst, 2);
  if (vir_is_const(lane))
    return spv_op(e, SpvOpCompositeInsert, inst->type, SPV_WORDS(x, vector, (uint32_t)lane->imm));
  return spv_op(e, SpvOpVectorInsertDynamic, inst->type, SPV_WORDS(vector, x, spv_arg(e, inst, 1)));
}

static spv_id choose(spv_emitter *e, const vir_value *inst) {
  /* Before SPIR-V 1.4, each lane needs its own condition. */
  bool splats = vir_arg(inst, 0)->type->lanes < inst->type->lanes && e->m->version < SPV_VERSION_1(4);
  spv_id condition =
      splats ? construct(e, spv_like(e, &vir_bool, inst->type), VIR_VALUES(vir_arg(inst, 0))) : spv_arg(e, inst, 0);
  return spv_op(e, SpvOpSelect, inst->type, SPV_WORDS(condition, spv_arg(e, inst, 1), spv_arg(e, inst, 2)));
}

spv_id vir_spv_emit_pure(spv_emitter *e, const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_CONVERT: return convert(e, vir_arg(inst, 0), inst->type);
  case VIR_OP_BITCAST: return bitcast(e, spv_arg(e, inst, 0), vir_arg(inst, 0)->type, inst->type);
  case VIR_OP_LOW_WORD: return inst->type->lanes == 1 ? word_of(e, vir_arg(inst, 0), 0) : 0;
  case VIR_OP_HIGH_WORD: return inst->type->lanes == 1 ? word_of(e, vir_arg(inst, 0), 1) : 0;
  case VIR_OP_JOIN_WORDS: return inst->type->lanes == 1 ? join_words(e, inst) : 0;
  case VIR_OP_SELECT: return choose(e, inst);
  case VIR_OP_VECTOR:
  case VIR_OP_SPLAT: return construct(e, inst->type, inst->args);
  case VIR_OP_IOTA: return iota(e, inst->type);
  case VIR_OP_EXTRACT: return extract(e, inst);
  case VIR_OP_INSERT: return insert(e, inst);
  case VIR_OP_LEN: return vir_spv_emit_len(e, vir_arg(inst, 0));
  default:
    if (vir_ops[inst->op].rule == VIR_RULE_INDEX)
      return vir_spv_emit_id(e, inst);
    return vir_is_dot(inst->op) ? vir_spv_emit_dot(e, inst) : vir_spv_emit_arithmetic(e, inst);
  }
}
