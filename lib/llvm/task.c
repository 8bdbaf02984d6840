/* A task or a program as an LLVM function: its arguments, its float mode and its traps. */
#include "abi/spans.h"
#include "ir/dot.h"
#include "vir/run.h"
#include "llvm/emitter.h"

#include <string.h>

enum {
  MXCSR_DEFAULT = 0x1f80, /* Rounds to nearest, with all exceptions masked. */
  MXCSR_FLUSH = 0x8040,   /* FTZ and DAZ. */
  FPCR_FLUSH = 1 << 24,   /* FZ. */
};

LLVMValueRef vir_task_field(const vir_emitter *e, unsigned param, uint64_t offset) {
  return vir_llvm_advance(e, LLVMGetParam(e->function, param), vir_llvm_u64(e, offset));
}

static LLVMValueRef load(const vir_emitter *e, const vir_type *type, LLVMValueRef address) {
  LLVMValueRef value = LLVMBuildLoad2(e->builder, vir_llvm_type(e, type), address, "");
  LLVMSetAlignment(value, 1);
  return value;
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
  bool flushes = e->func->float_mode & VIR_FLOAT_FLUSH;
  if (e->unit->target->architecture == VIR_AARCH64)
    return vir_llvm_u64(e, flushes ? FPCR_FLUSH : 0);
  return vir_llvm_u32(e, MXCSR_DEFAULT | (flushes ? MXCSR_FLUSH : 0));
}

LLVMValueRef vir_leave_task(const vir_emitter *e, uint32_t trap) {
  exchange_mode(e, e->callers_mode);
  return LLVMBuildRet(e->builder, vir_llvm_u32(e, trap));
}

static LLVMValueRef emit_trap(vir_emitter *e, const vir_value *inst) {
  LLVMBuildStore(e->builder, vir_llvm_arg(e, inst, 0),
                 vir_task_field(e, VIR_TASK_SPAN, offsetof(vir_span, trap_value)));
  LLVMValueRef leaving = vir_leave_task(e, ++e->trap_count);
  vir_llvm_enter(e, vir_llvm_block(e, "trapped"));
  return leaving;
}

/* Buffers and ids */

static LLVMValueRef emit_shared(vir_emitter *e, const vir_value *inst) {
  uint64_t size = vir_size_of(inst->type->element, (uint32_t)vir_arg(inst, 0)->imm);
  LLVMValueRef address = vir_task_field(e, VIR_TASK_SCRATCH, e->scratch_size);
  e->scratch_size += vir_round_size(size, VIR_SCRATCH_ALIGNMENT);
  e->sizes[inst->id] = vir_llvm_u64(e, size);
  if (!vir_is_written_first(inst))
    LLVMBuildMemSet(e->builder, address, vir_llvm_const(e, &vir_u8, 0), e->sizes[inst->id], VIR_SCRATCH_ALIGNMENT);
  return address;
}

static LLVMValueRef span_word(const vir_emitter *e, size_t offset, uint64_t index) {
  return load(e, &vir_u32, vir_task_field(e, VIR_TASK_SPAN, offset + index * sizeof(uint32_t)));
}

static LLVMValueRef emit_own_op(vir_emitter *e, const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_SHARED: return emit_shared(e, inst);
  case VIR_OP_ALLOC: return vir_emit_alloc(e, inst);
  case VIR_OP_LAUNCH: return vir_emit_launch(e, inst);
  case VIR_OP_REPORT:
  case VIR_OP_TRAP: return emit_trap(e, inst);
  case VIR_OP_PREFETCH: return vir_emit_prefetch(e, inst);
  case VIR_OP_GROUP_ID: return span_word(e, offsetof(vir_span, first), inst->imm);
  case VIR_OP_GRID_SIZE: return span_word(e, offsetof(vir_span, grid), inst->imm);
  case VIR_OP_SPAN_END: return span_word(e, offsetof(vir_span, end), 0);
  default: return vir_is_madd(inst->op) ? vir_emit_madd(e, inst) : NULL;
  }
}

static void read_argument(vir_emitter *e, const vir_value *param) {
  size_t offset = param->imm * sizeof(vir_argument);
  LLVMValueRef value = LLVMBuildLoad2(e->builder, vir_llvm_pointer(e),
                                      vir_task_field(e, VIR_TASK_ARGUMENTS, offset + offsetof(vir_argument, data)), "");
  if (param->type->kind == VIR_TYPE_BUFFER)
    e->sizes[param->id] =
        load(e, &vir_u64, vir_task_field(e, VIR_TASK_ARGUMENTS, offset + offsetof(vir_argument, size)));
  else if (param->type == &vir_bool)
    value = LLVMBuildIsNotNull(e->builder, load(e, &vir_u8, value), "");
  else
    value = load(e, param->type, value);
  vir_llvm_define(e, param, value);
}

static void declare_function(vir_emitter *e) {
  static const char *const names[] = {
      [VIR_TASK_ARGUMENTS] = "arguments", [VIR_TASK_SPAN] = "span", [VIR_TASK_SCRATCH] = "scratch"};
  LLVMTypeRef params[] = {vir_llvm_pointer(e), vir_llvm_pointer(e), vir_llvm_pointer(e)};
  LLVMTypeRef type = LLVMFunctionType(vir_llvm_type(e, &vir_u32), params, VIR_COUNT(params), false);
  e->function = LLVMAddFunction(e->unit->module, vir_task_symbol(e->func), type);
  vir_llvm_add_attribute(e, e->function, "nounwind");
  for (unsigned i = 0; i < VIR_COUNT(names); i++)
    LLVMSetValueName2(LLVMGetParam(e->function, i), names[i], strlen(names[i]));
}

static LLVMValueRef opaque_zero(const vir_emitter *e) {
  static const char same_register[] = "=r,0";
  LLVMValueRef zero = vir_llvm_u32(e, 0);
  LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(zero), (LLVMTypeRef[]){LLVMTypeOf(zero)}, 1, false);
  LLVMValueRef nothing = LLVMGetInlineAsm(type, "", 0, same_register, sizeof same_register - 1, false, false,
                                          LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(e->builder, type, nothing, &zero, 1, "zero");
}

vir_emitted_task vir_emit_task(const vir_unit *unit, const vir_func *task) {
  vir_emitter e = vir_llvm_emitter(unit, task, emit_own_op);
  declare_function(&e);
  vir_llvm_enter(&e, vir_llvm_block(&e, "entry"));
  e.mode_cell = LLVMBuildAlloca(e.builder, vir_llvm_type(&e, &vir_u32), "mode");
  /* LLVM spills vectors across cache lines, unless something else makes it align the frame. */
  LLVMSetAlignment(e.mode_cell, unit->target->vector_bits / 8);
  e.frame = task->kind == VIR_PROGRAM ? vir_emit_frame(&e) : NULL;
  e.opaque_zero = opaque_zero(&e);
  e.callers_mode = exchange_mode(&e, own_mode(&e));
  const vir_region *body = task->body->region;
  for (uint32_t i = 0; i < body->params.count; i++)
    read_argument(&e, body->params.items[i]);
  vir_emit_region(&e, body);
  vir_leave_task(&e, 0);
  return (vir_emitted_task){e.function, vir_llvm_const(&e, &vir_u64, e.scratch_size)};
}
