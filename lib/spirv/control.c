/* A kernel's regions as structured control flow, and the choice of who transcribes each op. */
#include "ir/coop.h"
#include "ir/dot.h"
#include "spirv/emitter.h"

enum { MOST_NESTING = 1023 }; /* One of SPIR-V's universal limits. */

static void define(spv_emitter *e, const vir_value *value, spv_id id) { e->ids[value->id] = id; }

static void begin_block(spv_emitter *e, spv_id label) {
  spv_put(e, SpvOpLabel, SPV_WORDS(label));
  e->block = label;
}

static void branch(spv_emitter *e, spv_id label) { spv_put(e, SpvOpBranch, SPV_WORDS(label)); }

/* Control flow */

/* The values that flow from one block to the OpPhis of the next. */
typedef struct edge {
  spv_id block;
  spv_id *values;
} edge;

static edge edge_from_here(spv_emitter *e, vir_values values) {
  edge from = {e->block, VIR_NEW(spv_scratch(e), spv_id, values.count)};
  for (uint32_t i = 0; i < values.count; i++)
    from.values[i] = vir_spv_value(e, values.items[i]);
  return from;
}

static spv_id phi(spv_emitter *e, const vir_value *value, spv_words sources) {
  vir_spv_need_arithmetic(e->m, value->type);
  spv_id id = spv_op(e, SpvOpPhi, value->type, sources);
  vir_spv_name(e->m, id, value->name);
  return id;
}

static void begin_selection(spv_emitter *e, spv_id condition, spv_id otherwise, spv_id merge) {
  spv_id then = vir_spv_new_id(e->m);
  spv_put(e, SpvOpSelectionMerge, SPV_WORDS(merge, SpvSelectionControlMaskNone));
  spv_put(e, SpvOpBranchConditional, SPV_WORDS(condition, then, otherwise));
  begin_block(e, then);
}

static edge emit_arm(spv_emitter *e, const vir_region *arm, spv_id merge) {
  vir_spv_emit_region(e, arm);
  edge yields = edge_from_here(e, arm->last->args);
  branch(e, merge);
  return yields;
}

static void emit_if(spv_emitter *e, const vir_value *inst) {
  const vir_region *second_arm = inst->regions[1];
  bool has_else = second_arm->first != second_arm->last;
  spv_id merge = vir_spv_new_id(e->m);
  spv_id otherwise = has_else ? vir_spv_new_id(e->m) : merge;
  edge second = edge_from_here(e, has_else ? VIR_NO_VALUES : second_arm->last->args);
  begin_selection(e, spv_arg(e, inst, 0), otherwise, merge);
  edge first = emit_arm(e, inst->regions[0], merge);
  if (has_else) {
    begin_block(e, otherwise);
    second = emit_arm(e, second_arm, merge);
  }
  begin_block(e, merge);
  for (uint32_t i = 0; i < inst->results.count; i++) {
    const vir_value *result = inst->results.items[i];
    define(e, result, phi(e, result, SPV_WORDS(first.values[i], first.block, second.values[i], second.block)));
  }
}

/* The index of the next turn. It stops at the end, where a whole step might wrap. */
static spv_id next_index(spv_emitter *e, const vir_value *loop, spv_id index) {
  const vir_value *end = vir_arg(loop, 1);
  spv_id step = vir_spv_u32(e->m, (uint32_t)loop->imm);
  if ((vir_is_const(end) ? end->imm : UINT32_MAX) + loop->imm - 1 > UINT32_MAX) {
    spv_id left = spv_op(e, SpvOpISub, &vir_u32, SPV_WORDS(vir_spv_value(e, end), index));
    step = vir_spv_glsl(e, GLSLstd450UMin, &vir_u32, SPV_WORDS(step, left));
  }
  return spv_op(e, SpvOpIAdd, &vir_u32, SPV_WORDS(index, step));
}

/* A driver takes an op on a matrix for one instruction, and would unroll its loop far past the size of the cache. */
static SpvLoopControlMask loop_control(const vir_value *loop) {
  for (uint32_t i = 0; i < loop->results.count; i++)
    if (vir_is_coop(loop->results.items[i]->type))
      return SpvLoopControlDontUnrollMask;
  return SpvLoopControlMaskNone;
}

/* The header has an OpPhi for what steers the loop, which is the index or the condition, and then one for each carried
 * value. Their operands from the back edge are filled in after the body. */
static void emit_loop(spv_emitter *e, const vir_value *loop) {
  enum { PHI_WORDS = 7, PHI_NEXT = 5 };
  bool is_for = loop->op == VIR_OP_FOR;
  spv_id header = vir_spv_new_id(e->m);
  spv_id body = vir_spv_new_id(e->m);
  spv_id latch = vir_spv_new_id(e->m);
  spv_id merge = vir_spv_new_id(e->m);
  spv_id start = spv_arg(e, loop, 0);
  edge inits = edge_from_here(e, vir_loop_inits(loop));
  branch(e, header);

  begin_block(e, header);
  size_t first_phi = e->code->count;
  spv_id steer = phi(e, is_for ? vir_loop_index(loop) : vir_arg(loop, 0), SPV_WORDS(start, inits.block, 0, latch));
  for (uint32_t i = 0; i < loop->results.count; i++) {
    const vir_value *carried = vir_loop_carried(loop).items[i];
    define(e, carried, phi(e, carried, SPV_WORDS(inits.values[i], inits.block, 0, latch)));
    define(e, loop->results.items[i], e->ids[carried->id]);
  }
  if (is_for)
    define(e, vir_loop_index(loop), steer);
  spv_id goes_on = is_for ? spv_op(e, SpvOpULessThan, &vir_bool, SPV_WORDS(steer, spv_arg(e, loop, 1))) : steer;
  spv_put(e, SpvOpLoopMerge, SPV_WORDS(merge, latch, loop_control(loop)));
  spv_put(e, SpvOpBranchConditional, SPV_WORDS(goes_on, body, merge));

  begin_block(e, body);
  vir_spv_emit_region(e, loop->regions[0]);
  branch(e, latch);
  begin_block(e, latch);
  spv_id next = is_for ? next_index(e, loop, steer) : spv_arg(e, loop->regions[0]->last, 0);
  edge nexts = edge_from_here(e, vir_loop_nexts(loop));
  branch(e, header);
  for (size_t i = 0; i <= loop->results.count; i++)
    e->code->items[first_phi + i * PHI_WORDS + PHI_NEXT] = i ? nexts.values[i - 1] : next;
  begin_block(e, merge);
}

static void emit_report(spv_emitter *e, const vir_value *inst) {
  spv_id zero = vir_spv_u32(e->m, 0);
  spv_id relaxed = vir_spv_u32(e->m, SpvMemorySemanticsMaskNone);
  spv_id number = vir_spv_u32(e->m, ++e->unit->trap_count);
  spv_id earlier = spv_op(e, SpvOpAtomicCompareExchange, &vir_u32,
                          SPV_WORDS(vir_spv_trap_word(e, 0), spv_device_scope(e), relaxed, relaxed, number, zero));
  spv_id merge = vir_spv_new_id(e->m);
  begin_selection(e, spv_op(e, SpvOpIEqual, &vir_bool, SPV_WORDS(earlier, zero)), merge, merge);
  spv_put(e, SpvOpStore, SPV_WORDS(vir_spv_trap_word(e, 1), spv_arg(e, inst, 0)));
  branch(e, merge);
  begin_block(e, merge);
}

/* Single ops */

/* For an op that the emitter has no instruction for. */
static const char *pass_that_removes(const vir_value *inst) {
  if (inst->op == VIR_OP_CALL)
    return "inline";
  if (inst->op == VIR_OP_RETURN || inst->op == VIR_OP_TRAP)
    return "converge";
  if (inst->op == VIR_OP_CONVERT_SAT || inst->op == VIR_OP_LEN)
    return "legalize-types";
  if (inst->op == VIR_OP_MATMUL)
    return "lower-matmul";
  if (inst->op == VIR_OP_PREFETCH)
    return "lower-access";
  if (vir_ops[inst->op].rule == VIR_RULE_SCALING || inst->op == VIR_OP_DECODE)
    return "lower-quant";
  if (vir_is_dot(inst->op))
    return "lower-dot";
  if (vir_op_is(inst->op, VIR_SUBGROUP | VIR_SYNCS))
    return "lower-subgroups";
  if (vir_op_is(inst->op, VIR_ACCESS))
    return "lower-access";
  if (vir_is_coop_op(inst))
    return "check-coop";
  return vir_op_is(inst->op, VIR_MATH) ? "expand-math" : "lower-ops";
}

/* Whether the capabilities for narrow storage allow the op, or it only reads a parameter's field. */
static bool needs_no_arithmetic(const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_LOAD:
  case VIR_OP_STORE:
  case VIR_OP_LOW_WORD:
  case VIR_OP_HIGH_WORD: return true;
  case VIR_OP_CONVERT: {
    const vir_type *from = vir_lane_type(vir_arg(inst, 0)->type);
    return from->kind == vir_lane_type(inst->type)->kind && from->bits != vir_lane_type(inst->type)->bits;
  }
  default: return false;
  }
}

static void note_type(spv_emitter *e, const vir_value *inst, const vir_type *type) {
  const vir_type *lane = vir_lane_type(type);
  bool is_ieee = lane == &vir_f16 || lane == &vir_f32 || lane == &vir_f64;
  bool is_encoded = lane == &vir_bf16 || lane == &vir_f8e4m3 || lane == &vir_f8e5m2;
  if (lane->kind == VIR_TYPE_QUANTIZED || (vir_is_small(lane) && !is_ieee && !is_encoded))
    vir_fail_missing_pass(e->func, inst, "legalize-types");
  if (is_ieee && !vir_op_is(inst->op, VIR_ACCESS) && inst->op != VIR_OP_BITCAST)
    e->float_widths |= (unsigned)lane->bits;
  if (lane->bits < 32 && !needs_no_arithmetic(inst))
    vir_spv_need_arithmetic(e->m, lane);
}

static spv_id emit_value(spv_emitter *e, const vir_value *inst) {
  if (vir_is_coop_op(inst))
    return vir_spv_emit_coop_op(e, inst);
  note_type(e, inst, inst->type);
  for (uint32_t i = 0; i < inst->args.count; i++)
    note_type(e, inst, vir_arg(inst, i)->type);
  if (vir_op_is(inst->op, VIR_ACCESS))
    return inst->inbounds ? vir_spv_emit_access(e, inst) : 0;
  if (vir_op_is(inst->op, VIR_SUBGROUP))
    return vir_spv_emit_subgroup_op(e, inst);
  return vir_op_is(inst->op, VIR_PURE) ? vir_spv_emit_pure(e, inst) : 0;
}

static void emit_op(spv_emitter *e, const vir_value *inst) {
  if (vir_is_madd(inst->op))
    vir_fail_at(&e->func->module->source, inst->loc, VIR_ERROR_TARGET,
                "target '%s' has no instruction for '%s'\nnote: write a dot product", e->m->target->name,
                vir_ops[inst->op].name);
  spv_id last_known = e->m->last_id;
  spv_id id = emit_value(e, inst);
  if (!id)
    vir_fail_missing_pass(e->func, inst, pass_that_removes(inst));
  define(e, inst, id);
  /* spirv-val takes even a name for a use that narrow storage does not allow. */
  bool is_only_stored = vir_lane_type(inst->type)->bits < 32 && needs_no_arithmetic(inst);
  if (id > last_known && !is_only_stored)
    vir_spv_name(e->m, id, inst->name);
}

void vir_spv_emit_region(spv_emitter *e, const vir_region *region) {
  if (region->depth >= MOST_NESTING)
    vir_fail_at(&e->func->module->source, region->owner->loc, VIR_ERROR_TARGET,
                "this lies inside more regions than the %d that SPIR-V allows", MOST_NESTING);
  VIR_EACH_INST(inst, region) {
    if (inst->op == VIR_OP_IF)
      emit_if(e, inst);
    else if (vir_is_loop(inst))
      emit_loop(e, inst);
    else if (inst->op == VIR_OP_BARRIER)
      vir_spv_emit_barrier(e, inst);
    else if (inst->op == VIR_OP_REPORT)
      emit_report(e, inst);
    else if (inst->type->kind != VIR_TYPE_BUFFER) /* An access finds its way to the variable. */
      emit_op(e, inst);
  }
}
