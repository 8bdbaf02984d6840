/* What tasks and kernels have in common: control flow, and the choice of who transcribes each op. */
#include "ir/dot-support.h"
#include "llvm/emitter.h"

#include <string.h>

vir_emitter vir_llvm_emitter(const vir_unit *unit, const vir_func *func, vir_op_emitter emit_own_op) {
  return (vir_emitter){
      .unit = unit,
      .func = func,
      .emit_own_op = emit_own_op,
      .context = unit->context,
      .builder = unit->builder,
      .values = VIR_SIDE_ARRAY(func->body, LLVMValueRef),
      .sizes = VIR_SIDE_ARRAY(func->body, LLVMValueRef),
  };
}

static bool has_name(LLVMValueRef value) {
  size_t length = 0;
  LLVMGetValueName2(value, &length);
  return length != 0;
}

void vir_llvm_define(vir_emitter *e, const vir_value *value, LLVMValueRef definition) {
  e->values[value->id] = definition;
  if (value->name && value->type != &vir_void && LLVMIsAInstruction(definition) && !has_name(definition))
    LLVMSetValueName2(definition, value->name, strlen(value->name));
}

LLVMBasicBlockRef vir_llvm_block(const vir_emitter *e, const char *name) {
  return LLVMAppendBasicBlockInContext(e->context, e->function, name);
}

void vir_llvm_enter(const vir_emitter *e, LLVMBasicBlockRef block) {
  if (block != LLVMGetLastBasicBlock(e->function))
    LLVMMoveBasicBlockAfter(block, LLVMGetLastBasicBlock(e->function));
  LLVMPositionBuilderAtEnd(e->builder, block);
}

static void define_phis(vir_emitter *e, vir_values values, LLVMBasicBlockRef block) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
  LLVMPositionBuilderAtEnd(e->builder, block);
  for (uint32_t i = 0; i < values.count; i++)
    vir_llvm_define(e, values.items[i], LLVMBuildPhi(e->builder, vir_llvm_type(e, values.items[i]->type), ""));
  LLVMPositionBuilderAtEnd(e->builder, here);
}

static void feed(const vir_emitter *e, const vir_value *phi, LLVMValueRef value) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
  LLVMAddIncoming(e->values[phi->id], &value, &here, 1);
}

static void feed_all(const vir_emitter *e, vir_values phis, vir_values values) {
  for (uint32_t i = 0; i < phis.count; i++)
    feed(e, phis.items[i], vir_llvm_value(e, values.items[i]));
}

static void emit_if(vir_emitter *e, const vir_value *inst) {
  LLVMBasicBlockRef arms[] = {vir_llvm_block(e, "then"), vir_llvm_block(e, "else")};
  LLVMBasicBlockRef after = vir_llvm_block(e, "endif");
  define_phis(e, inst->results, after);
  LLVMBuildCondBr(e->builder, vir_llvm_arg(e, inst, 0), arms[0], arms[1]);
  for (int i = 0; i < 2; i++) {
    vir_llvm_enter(e, arms[i]);
    vir_emit_region(e, inst->regions[i]);
    feed_all(e, inst->results, inst->regions[i]->last->args);
    LLVMBuildBr(e->builder, after);
  }
  vir_llvm_enter(e, after);
}

/* Steps the index of a `for`, and returns whether there is another turn. The test cannot wrap. */
static LLVMValueRef step_index(const vir_emitter *e, const vir_value *loop) {
  LLVMValueRef index = e->values[vir_loop_index(loop)->id];
  LLVMValueRef to = vir_llvm_arg(e, loop, 1);
  LLVMValueRef step = vir_llvm_u32(e, loop->imm);
  LLVMValueRef next = LLVMBuildAdd(e->builder, index, step, "");
  feed(e, vir_loop_index(loop), next);
  if (loop->imm == 1)
    return LLVMBuildICmp(e->builder, LLVMIntNE, next, to, "");
  return LLVMBuildICmp(e->builder, LLVMIntULT, index,
                       vir_llvm_call(e, "llvm.usub.sat", LLVMTypeOf(to), NULL, VIR_LLVM_ARGS(to, step)), "");
}

/* The test stands once before the loop and then at its foot. */
static void emit_loop(vir_emitter *e, const vir_value *loop) {
  const vir_region *region = loop->regions[0];
  bool is_for = loop->op == VIR_OP_FOR;
  LLVMBasicBlockRef body = vir_llvm_block(e, "loop");
  LLVMBasicBlockRef after = vir_llvm_block(e, "endloop");
  define_phis(e, region->params, body);
  define_phis(e, loop->results, after);

  LLVMValueRef first = vir_llvm_arg(e, loop, 0);
  if (is_for)
    feed(e, vir_loop_index(loop), first);
  feed_all(e, vir_loop_carried(loop), vir_loop_inits(loop));
  feed_all(e, loop->results, vir_loop_inits(loop));
  LLVMBuildCondBr(e->builder,
                  is_for ? LLVMBuildICmp(e->builder, LLVMIntULT, first, vir_llvm_arg(e, loop, 1), "") : first, body,
                  after);

  vir_llvm_enter(e, body);
  vir_emit_region(e, region);
  feed_all(e, vir_loop_carried(loop), vir_loop_nexts(loop));
  feed_all(e, loop->results, vir_loop_nexts(loop));
  LLVMBuildCondBr(e->builder, is_for ? step_index(e, loop) : vir_llvm_arg(e, region->last, 0), body, after);
  vir_llvm_enter(e, after);
}

static LLVMValueRef emit_len(const vir_emitter *e, const vir_value *buffer) {
  const vir_type *element = buffer->type->element;
  if (element->bits == 0)
    return vir_llvm_u32(e, 0);
  LLVMValueRef size = e->sizes[vir_buffer_root(buffer)->id];
  if (buffer->op == VIR_OP_PADDED)
    size = LLVMBuildNUWAdd(e->builder, size, vir_llvm_u64(e, sizeof(uint32_t) - 1), "");
  LLVMValueRef bits = LLVMBuildNUWMul(e->builder, size, vir_llvm_u64(e, 8), "");
  LLVMValueRef count = LLVMBuildUDiv(e->builder, bits, vir_llvm_u64(e, element->bits), "");
  uint32_t per_word = vir_elements_per_word(element);
  if (per_word > 1)
    count = LLVMBuildNUWMul(e->builder, count, vir_llvm_u64(e, per_word), "");
  if (element->bits < 8 * per_word) /* A view may have more such elements than a buffer can count. */
    count = vir_llvm_call(e, "llvm.umin", LLVMTypeOf(count), NULL,
                          VIR_LLVM_ARGS(count, vir_llvm_u64(e, VIR_MAX_ARRAY_LENGTH)));
  return LLVMBuildTrunc(e->builder, count, vir_llvm_type(e, &vir_u32), "");
}

static bool is_legal(const vir_emitter *e, const vir_type *type) {
  if (vir_lane_type(type) == &vir_f16)
    return vir_target_has(e->unit->target, VIR_CAP_F16_CONVERT | VIR_CAP_F16);
  return vir_is_arithmetic(type) || vir_is_bool(type) || type->kind == VIR_TYPE_BUFFER || type == &vir_void;
}

static bool holds_quant_arrays(const vir_type *type) {
  return type->element && type->element->kind == VIR_TYPE_QUANT_ARRAY;
}

static bool is_quant_op(const vir_value *inst) {
  bool uses_elements = vir_op_is(inst->op, VIR_ACCESS) || inst->op == VIR_OP_LEN;
  return inst->op == VIR_OP_MEMBER || inst->op == VIR_OP_DECODE || vir_ops[inst->op].rule == VIR_RULE_SCALING ||
         (uses_elements && holds_quant_arrays(vir_arg(inst, 0)->type));
}

static bool has_legal_types(const vir_emitter *e, const vir_value *inst) {
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (!is_legal(e, vir_arg(inst, i)->type))
      return false;
  return is_legal(e, inst->type);
}

/* For an op that is transcribed neither for a CPU nor for OpenCL. Otherwise NULL. */
static const char *pass_that_removes(const vir_emitter *e, const vir_value *inst) {
  const vir_target *target = e->unit->target;
  if (inst->op == VIR_OP_CALL)
    return "inline";
  if (inst->op == VIR_OP_MATMUL)
    return "lower-matmul";
  if (vir_ops[inst->op].rule == VIR_RULE_COOP)
    return "check-coop";
  if (e->func->kind != VIR_PROGRAM && is_quant_op(inst)) /* A program only hands buffers on. */
    return "lower-quant";
  if (vir_is_dot(inst->op) && (vir_target_is_cpu(target) || !vir_is_native_dot(target, inst)))
    return "lower-dot";
  if (inst->op == VIR_OP_CONVERT_SAT || !has_legal_types(e, inst))
    return "legalize-types";
  if (vir_op_is(inst->op, VIR_MATH))
    return "expand-math";
  if (inst->op == VIR_OP_LANES)
    return "vectorize";
  return vir_op_is(inst->op, VIR_ACCESS) && !inst->inbounds ? "lower-access" : NULL;
}

static LLVMValueRef emit_op(vir_emitter *e, const vir_value *inst) {
  LLVMValueRef own = e->emit_own_op(e, inst);
  if (own)
    return own;
  if (inst->op == VIR_OP_PADDED || inst->op == VIR_OP_VIEW || inst->op == VIR_OP_MEMBER)
    return vir_llvm_arg(e, inst, 0);
  if (inst->op == VIR_OP_LEN)
    return emit_len(e, vir_arg(inst, 0));
  if (vir_op_is(inst->op, VIR_ACCESS))
    return vir_emit_access(e, inst);
  return vir_op_is(inst->op, VIR_LANEWISE) ? vir_emit_lanewise(e, inst) : vir_emit_vector_op(e, inst);
}

/* LLVM selects instructions a block at a time, and not in linear time. */
static void cut_long_block(const vir_emitter *e, uint32_t ops) {
  enum { LONGEST_BLOCK = 256 };
  if (!e->unit->is_huge || ops % LONGEST_BLOCK)
    return;
  LLVMBasicBlockRef next = vir_llvm_block(e, "more");
  LLVMBuildBr(e->builder, next);
  vir_llvm_enter(e, next);
}

void vir_emit_region(vir_emitter *e, const vir_region *region) {
  uint32_t ops = 0;
  VIR_EACH_INST(inst, region) {
    cut_long_block(e, ++ops);
    const char *missing = pass_that_removes(e, inst);
    if (missing)
      vir_fail_missing_pass(e->func, inst, missing);
    if (inst->op == VIR_OP_IF)
      emit_if(e, inst);
    else if (inst->regions[0])
      emit_loop(e, inst);
    else
      vir_llvm_define(e, inst, emit_op(e, inst));
  }
}
