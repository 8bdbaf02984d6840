/* The ops of a program, as calls of its vir_aot_host. */
#include "aot/host.h"
#include "llvm/emitter.h"

#include <string.h>

/* All calls of the host share one frame, so the stack does not grow with the program. For a launch, its cells hold the
 * arguments, then the scalars that they point to, and then the grid. */
enum { CELL = sizeof(vir_aot_argument) };

static void count_cells(const vir_value *inst, void *data) {
  uint64_t *most = data;
  if (inst->op == VIR_OP_LAUNCH)
    *most = VIR_MAX(*most, 2 * inst->callee->params.count + 1);
}

LLVMValueRef vir_emit_frame(const vir_emitter *e) {
  uint64_t cells = 1;
  vir_walk(e->func->body->region, count_cells, &cells);
  LLVMValueRef frame = LLVMBuildAlloca(e->builder, LLVMArrayType2(vir_llvm_type(e, &vir_u8), cells * CELL), "frame");
  LLVMSetAlignment(frame, CELL);
  return frame;
}

/* Writes `value` into the frame, and returns its address. */
static LLVMValueRef put(const vir_emitter *e, uint64_t offset, LLVMValueRef value) {
  LLVMValueRef address = vir_llvm_advance(e, e->frame, vir_llvm_u64(e, offset));
  LLVMBuildStore(e->builder, value, address);
  return address;
}

static LLVMTypeRef argument_type(const vir_emitter *e) {
  LLVMTypeRef fields[] = {vir_llvm_pointer(e), vir_llvm_type(e, &vir_u64)};
  return LLVMStructTypeInContext(e->context, fields, VIR_COUNT(fields), false);
}

/* Calls the host's function at `offset`, with the host in the first of `args`. The program ends if that fails. */
static LLVMValueRef ask_host(const vir_emitter *e, size_t offset, LLVMValueRef *args, unsigned count) {
  LLVMTypeRef *types = VIR_NEW(vir_llvm_scratch(e), LLVMTypeRef, count);
  args[0] = LLVMGetParam(e->function, VIR_TASK_SCRATCH);
  for (unsigned i = 0; i < count; i++)
    types[i] = LLVMTypeOf(args[i]);
  LLVMValueRef callee =
      LLVMBuildLoad2(e->builder, vir_llvm_pointer(e), vir_task_field(e, VIR_TASK_SCRATCH, offset), "");
  LLVMTypeRef type = LLVMFunctionType(vir_llvm_type(e, &vir_u32), types, count, false);
  LLVMValueRef status = LLVMBuildCall2(e->builder, type, callee, args, count, "status");
  LLVMBasicBlockRef failed = vir_llvm_block(e, "failed");
  LLVMBasicBlockRef done = vir_llvm_block(e, "done");
  LLVMBuildCondBr(e->builder, LLVMBuildIsNull(e->builder, status, ""), done, failed);
  vir_llvm_enter(e, failed);
  vir_leave_task(e, VIR_AOT_FAILED);
  vir_llvm_enter(e, done);
  return status;
}

LLVMValueRef vir_emit_alloc(vir_emitter *e, const vir_value *inst) {
  const vir_type *element = inst->type->element;
  LLVMValueRef count = vir_llvm_arg(e, inst, 0);
  LLVMValueRef per_word = vir_llvm_u32(e, vir_elements_per_word(element));
  LLVMValueRef has_rest = LLVMBuildIsNotNull(e->builder, LLVMBuildURem(e->builder, count, per_word, ""), "");
  LLVMValueRef words = LLVMBuildAdd(e->builder, LLVMBuildUDiv(e->builder, count, per_word, ""),
                                    LLVMBuildZExt(e->builder, has_rest, LLVMTypeOf(count), ""), "");
  LLVMValueRef rank = vir_llvm_u32(e, e->alloc_count++);
  ask_host(e, offsetof(vir_aot_host, allocate),
           VIR_LLVM_ARGS(NULL, rank, words, vir_llvm_u64(e, element->bits), e->frame));
  LLVMValueRef temporary = LLVMBuildLoad2(e->builder, argument_type(e), e->frame, "");
  e->sizes[inst->id] = LLVMBuildExtractValue(e->builder, temporary, 1, "");
  return LLVMBuildExtractValue(e->builder, temporary, 0, "");
}

static void put_argument(const vir_emitter *e, const vir_value *launch, uint32_t index) {
  const vir_value *value = vir_arg(launch, index);
  LLVMValueRef data = vir_llvm_value(e, value);
  bool is_buffer = value->type->kind == VIR_TYPE_BUFFER;
  if (value->type == &vir_bool)
    data = LLVMBuildZExt(e->builder, data, vir_llvm_type(e, &vir_u8), "");
  if (!is_buffer)
    data = put(e, (launch->callee->params.count + index) * CELL, data);
  put(e, index * CELL + offsetof(vir_aot_argument, data), data);
  put(e, index * CELL + offsetof(vir_aot_argument, size),
      is_buffer ? e->sizes[vir_buffer_root(value)->id] : vir_llvm_u64(e, vir_size_of(value->type, 1)));
}

LLVMValueRef vir_emit_launch(const vir_emitter *e, const vir_value *inst) {
  uint32_t count = (uint32_t)inst->callee->params.count;
  for (uint32_t i = 0; i < count; i++)
    put_argument(e, inst, i);
  LLVMValueRef grid = LLVMConstNull(vir_llvm_pointer(e));
  for (uint32_t axis = inst->args.count - count; axis--;)
    grid = put(e, 2 * count * CELL + axis * sizeof(uint32_t), vir_llvm_arg(e, inst, count + axis));
  const uint32_t *index = vir_map_get(&e->unit->indices, inst->callee->name, strlen(inst->callee->name));
  return ask_host(e, offsetof(vir_aot_host, launch), VIR_LLVM_ARGS(NULL, vir_llvm_u32(e, *index), e->frame, grid));
}
