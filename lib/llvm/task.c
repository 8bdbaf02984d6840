/* A task as an LLVM function: its arguments, its float mode and its control flow. */
#include "llvm/task.h"

#include "ir/dot.h"
#include "llvm/emitter.h"

#include <string.h>

/* The parameters of a vir_task_function. */
enum { ARGUMENTS, SPAN, SCRATCH };

enum {
  MXCSR_DEFAULT = 0x1f80, /* Rounds to nearest, with all exceptions masked. */
  MXCSR_FLUSH = 0x8040,   /* FTZ and DAZ. */
  FPCR_FLUSH = 1 << 24,   /* FZ. */
};

static LLVMTypeRef pointer_type(const vir_emitter *e) { return LLVMPointerTypeInContext(e->context, 0); }

static LLVMValueRef field(const vir_emitter *e, unsigned param, uint64_t offset) {
  LLVMValueRef index = vir_llvm_const(e, &vir_u64, offset);
  return LLVMBuildGEP2(e->builder, vir_llvm_type(e, &vir_u8), LLVMGetParam(e->function, param), &index, 1, "");
}

static LLVMValueRef load(const vir_emitter *e, const vir_type *type, LLVMValueRef address) {
  LLVMValueRef value = LLVMBuildLoad2(e->builder, vir_llvm_type(e, type), address, "");
  LLVMSetAlignment(value, 1);
  return value;
}

static void define(vir_emitter *e, const vir_value *value, LLVMValueRef definition) {
  e->values[value->id] = definition;
  size_t named = 0;
  if (value->name && value->type != &vir_void && LLVMIsAInstruction(definition) &&
      (LLVMGetValueName2(definition, &named), !named))
    LLVMSetValueName2(definition, value->name, strlen(value->name));
}

/* The float mode */

/* Returns the mode before. On x86 it goes through memory. */
static LLVMValueRef exchange_mode(const vir_emitter *e, LLVMValueRef mode) {
  if (e->unit->target->architecture == VIR_AARCH64) {
    LLVMValueRef before = vir_llvm_call(e, "llvm.aarch64.get.fpcr", NULL, NULL, NULL, 0);
    vir_llvm_call(e, "llvm.aarch64.set.fpcr", NULL, NULL, VIR_LLVM_ARGS(mode));
    return before;
  }
  vir_llvm_call(e, "llvm.x86.sse.stmxcsr", NULL, NULL, VIR_LLVM_ARGS(e->mode_cell));
  LLVMValueRef before = load(e, &vir_u32, e->mode_cell);
  LLVMBuildStore(e->builder, mode, e->mode_cell);
  vir_llvm_call(e, "llvm.x86.sse.ldmxcsr", NULL, NULL, VIR_LLVM_ARGS(e->mode_cell));
  return before;
}

static LLVMValueRef own_mode(const vir_emitter *e) {
  bool flushes = e->task->float_mode & VIR_FLOAT_FLUSH;
  if (e->unit->target->architecture == VIR_AARCH64)
    return vir_llvm_const(e, &vir_u64, flushes ? FPCR_FLUSH : 0);
  return vir_llvm_const(e, &vir_u32, MXCSR_DEFAULT | (flushes ? MXCSR_FLUSH : 0));
}

static void emit_return(const vir_emitter *e, uint32_t trap) {
  exchange_mode(e, e->callers_mode);
  LLVMBuildRet(e->builder, vir_llvm_const(e, &vir_u32, trap));
}

/* Control flow */

static LLVMBasicBlockRef new_block(const vir_emitter *e, const char *name) {
  return LLVMAppendBasicBlockInContext(e->context, e->function, name);
}

/* Goes on in `block`, which moves to the end so that blocks stand in the order of the source. */
static void enter(const vir_emitter *e, LLVMBasicBlockRef block) {
  if (block != LLVMGetLastBasicBlock(e->function))
    LLVMMoveBasicBlockAfter(block, LLVMGetLastBasicBlock(e->function));
  LLVMPositionBuilderAtEnd(e->builder, block);
}

static void define_phis(vir_emitter *e, vir_values values, LLVMBasicBlockRef block) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
  LLVMPositionBuilderAtEnd(e->builder, block);
  for (uint32_t i = 0; i < values.count; i++)
    define(e, values.items[i], LLVMBuildPhi(e->builder, vir_llvm_type(e, values.items[i]->type), ""));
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

static void emit_region(vir_emitter *e, const vir_region *region);

static void emit_if(vir_emitter *e, const vir_value *inst) {
  LLVMBasicBlockRef arms[] = {new_block(e, "then"), new_block(e, "else")};
  LLVMBasicBlockRef after = new_block(e, "endif");
  define_phis(e, inst->results, after);
  LLVMBuildCondBr(e->builder, vir_llvm_arg(e, inst, 0), arms[0], arms[1]);
  for (int i = 0; i < 2; i++) {
    enter(e, arms[i]);
    emit_region(e, inst->regions[i]);
    feed_all(e, inst->results, inst->regions[i]->last->args);
    LLVMBuildBr(e->builder, after);
  }
  enter(e, after);
}

/* Steps the index of a `for`, and returns whether there is another turn. The test cannot wrap. */
static LLVMValueRef step_index(const vir_emitter *e, const vir_value *loop) {
  LLVMValueRef index = e->values[vir_loop_index(loop)->id];
  LLVMValueRef to = vir_llvm_arg(e, loop, 1);
  LLVMValueRef step = vir_llvm_const(e, &vir_u32, loop->imm);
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
  LLVMBasicBlockRef body = new_block(e, "loop");
  LLVMBasicBlockRef after = new_block(e, "endloop");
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

  enter(e, body);
  emit_region(e, region);
  feed_all(e, vir_loop_carried(loop), vir_loop_nexts(loop));
  feed_all(e, loop->results, vir_loop_nexts(loop));
  LLVMBuildCondBr(e->builder, is_for ? step_index(e, loop) : vir_llvm_arg(e, region->last, 0), body, after);
  enter(e, after);
}

static void emit_trap(vir_emitter *e, const vir_value *inst) {
  LLVMBuildStore(e->builder, vir_llvm_arg(e, inst, 0), field(e, SPAN, offsetof(vir_span, trap_address)));
  emit_return(e, ++e->trap_count);
  enter(e, new_block(e, "trapped"));
}

/* Buffers and ids */

static LLVMValueRef emit_shared(vir_emitter *e, const vir_value *inst) {
  uint64_t size = vir_size_of(inst->type->element, (uint32_t)vir_arg(inst, 0)->imm);
  LLVMValueRef address = field(e, SCRATCH, e->scratch_size);
  e->scratch_size += (size + VIR_SCRATCH_ALIGNMENT - 1) / VIR_SCRATCH_ALIGNMENT * VIR_SCRATCH_ALIGNMENT;
  e->sizes[inst->id] = vir_llvm_const(e, &vir_u64, size);
  LLVMBuildMemSet(e->builder, address, vir_llvm_const(e, &vir_u8, 0), e->sizes[inst->id], VIR_SCRATCH_ALIGNMENT);
  return address;
}

static LLVMValueRef emit_len(const vir_emitter *e, const vir_value *buffer) {
  if (buffer->type->element->bits == 0)
    return vir_llvm_const(e, &vir_u32, 0);
  LLVMValueRef size = e->sizes[vir_buffer_root(buffer)->id];
  if (buffer->op == VIR_OP_PADDED)
    size = LLVMBuildNUWAdd(e->builder, size, vir_llvm_const(e, &vir_u64, sizeof(uint32_t) - 1), "");
  LLVMValueRef bits = LLVMBuildNUWMul(e->builder, size, vir_llvm_const(e, &vir_u64, 8), "");
  LLVMValueRef count = LLVMBuildUDiv(e->builder, bits, vir_llvm_const(e, &vir_u64, buffer->type->element->bits), "");
  return LLVMBuildTrunc(e->builder, count, vir_llvm_type(e, &vir_u32), "");
}

static LLVMValueRef span_word(const vir_emitter *e, size_t offset, uint64_t index) {
  return load(e, &vir_u32, field(e, SPAN, offset + index * sizeof(uint32_t)));
}

static LLVMValueRef emit_op(vir_emitter *e, const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_SHARED: return emit_shared(e, inst);
  case VIR_OP_PADDED:
  case VIR_OP_VIEW: return vir_llvm_arg(e, inst, 0);
  case VIR_OP_PREFETCH: return vir_emit_prefetch(e, inst);
  case VIR_OP_LEN: return emit_len(e, vir_arg(inst, 0));
  case VIR_OP_GROUP_ID: return span_word(e, offsetof(vir_span, first), inst->imm);
  case VIR_OP_GRID_SIZE: return span_word(e, offsetof(vir_span, grid), inst->imm);
  case VIR_OP_SPAN_END: return span_word(e, offsetof(vir_span, end), 0);
  default:
    if (vir_op_is(inst->op, VIR_ACCESS))
      return vir_emit_access(e, inst);
    if (vir_is_madd(inst->op))
      return vir_emit_madd(e, inst);
    return vir_op_is(inst->op, VIR_LANEWISE) ? vir_emit_lanewise(e, inst) : vir_emit_vector_op(e, inst);
  }
}

static bool is_legal(const vir_emitter *e, const vir_type *type) {
  if (vir_lane_type(type) == &vir_f16)
    return vir_target_has(e->unit->target, VIR_CAP_F16_CONVERT);
  return vir_is_arithmetic(type) || vir_is_bool(type) || type->kind == VIR_TYPE_BUFFER || type == &vir_void;
}

static bool holds_quant_arrays(const vir_type *type) {
  return type->element && type->element->kind == VIR_TYPE_QUANT_ARRAY;
}

static void emit_region(vir_emitter *e, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    if (vir_is_dot(inst->op))
      vir_fail_missing_pass(e->task, inst, "lower-dot");
    for (uint32_t i = 0; i <= inst->args.count; i++)
      if (!is_legal(e, i ? vir_arg(inst, i - 1)->type : inst->type))
        vir_fail_missing_pass(e->task, inst, "legalize-types");
    if (inst->op == VIR_OP_CONVERT_SAT)
      vir_fail_missing_pass(e->task, inst, "legalize-types");
    if (inst->op == VIR_OP_MEMBER || vir_ops[inst->op].rule == VIR_RULE_SCALING ||
        (inst->op != VIR_OP_VIEW && inst->args.count && holds_quant_arrays(vir_arg(inst, 0)->type)))
      vir_fail_missing_pass(e->task, inst, "lower-quant");
    if (inst->op == VIR_OP_LANES)
      vir_fail_missing_pass(e->task, inst, "vectorize");
    if (inst->op == VIR_OP_IF)
      emit_if(e, inst);
    else if (inst->regions[0])
      emit_loop(e, inst);
    else if (vir_ops[inst->op].rule == VIR_RULE_TRAP)
      emit_trap(e, inst);
    else
      define(e, inst, emit_op(e, inst));
  }
}

static void read_argument(vir_emitter *e, const vir_value *param) {
  size_t offset = param->imm * sizeof(vir_argument);
  LLVMValueRef value =
      LLVMBuildLoad2(e->builder, pointer_type(e), field(e, ARGUMENTS, offset + offsetof(vir_argument, data)), "");
  if (param->type->kind == VIR_TYPE_BUFFER)
    e->sizes[param->id] = load(e, &vir_u64, field(e, ARGUMENTS, offset + offsetof(vir_argument, size)));
  else if (param->type == &vir_bool)
    value = LLVMBuildIsNotNull(e->builder, load(e, &vir_u8, value), "");
  else
    value = load(e, param->type, value);
  define(e, param, value);
}

static void declare_function(vir_emitter *e) {
  static const char *const names[] = {[ARGUMENTS] = "arguments", [SPAN] = "span", [SCRATCH] = "scratch"};
  LLVMTypeRef params[] = {pointer_type(e), pointer_type(e), pointer_type(e)};
  LLVMTypeRef type = LLVMFunctionType(vir_llvm_type(e, &vir_u32), params, VIR_COUNT(params), false);
  e->function = LLVMAddFunction(e->unit->module, vir_task_symbol(e->task), type);
  unsigned nounwind = LLVMGetEnumAttributeKindForName("nounwind", strlen("nounwind"));
  LLVMAddAttributeAtIndex(e->function, LLVMAttributeFunctionIndex, LLVMCreateEnumAttribute(e->context, nounwind, 0));
  for (unsigned i = 0; i < VIR_COUNT(names); i++)
    LLVMSetValueName2(LLVMGetParam(e->function, i), names[i], strlen(names[i]));
}

static LLVMValueRef opaque_zero(const vir_emitter *e) {
  static const char same_register[] = "=r,0";
  LLVMValueRef zero = vir_llvm_const(e, &vir_u32, 0);
  LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(zero), (LLVMTypeRef[]){LLVMTypeOf(zero)}, 1, false);
  LLVMValueRef nothing = LLVMGetInlineAsm(type, "", 0, same_register, sizeof same_register - 1, false, false,
                                          LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(e->builder, type, nothing, &zero, 1, "zero");
}

LLVMValueRef vir_emit_task(const vir_unit *unit, const vir_func *task) {
  vir_emitter e = {
      .unit = unit,
      .task = task,
      .context = unit->context,
      .builder = unit->builder,
      .values = VIR_SIDE_ARRAY(task->body, LLVMValueRef),
      .sizes = VIR_SIDE_ARRAY(task->body, LLVMValueRef),
  };
  declare_function(&e);
  enter(&e, new_block(&e, "entry"));
  e.mode_cell = LLVMBuildAlloca(e.builder, vir_llvm_type(&e, &vir_u32), "mode");
  e.opaque_zero = opaque_zero(&e);
  e.callers_mode = exchange_mode(&e, own_mode(&e));
  const vir_region *body = task->body->region;
  for (uint32_t i = 0; i < body->params.count; i++)
    read_argument(&e, body->params.items[i]);
  emit_region(&e, body);
  emit_return(&e, 0);

  LLVMValueRef size = LLVMAddGlobal(unit->module, vir_llvm_type(&e, &vir_u64), vir_scratch_symbol(task));
  LLVMSetInitializer(size, vir_llvm_const(&e, &vir_u64, e.scratch_size));
  LLVMSetGlobalConstant(size, true);
  return e.function;
}
