/* The ops of a program, as calls of its vir_aot_host. */
#include "aot/host.h"
#include "llvm/emitter.h"

#include <string.h>

/* Memory in the function's frame, which a loop does not take anew. */
static LLVMValueRef local(const vir_emitter *e, LLVMTypeRef type) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
  LLVMPositionBuilderBefore(e->builder, e->mode_cell);
  LLVMValueRef address = LLVMBuildAlloca(e->builder, type, "");
  LLVMPositionBuilderAtEnd(e->builder, here);
  return address;
}

static LLVMValueRef stored(const vir_emitter *e, LLVMValueRef value) {
  LLVMValueRef address = local(e, LLVMTypeOf(value));
  LLVMBuildStore(e->builder, value, address);
  return address;
}

static LLVMTypeRef argument_type(const vir_emitter *e) {
  LLVMTypeRef fields[] = {vir_llvm_pointer(e), vir_llvm_type(e, &vir_u64)};
  return LLVMStructTypeInContext(e->context, fields, VIR_COUNT(fields), false);
}

/* Calls the host's function at `offset`, with the host in the first of `args`. The program ends if that fails. */
static LLVMValueRef ask_host(const vir_emitter *e, size_t offset, LLVMValueRef *args, unsigned count) {
  LLVMTypeRef *types = VIR_NEW(&e->func->module->context->scratch, LLVMTypeRef, count);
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
  LLVMValueRef per_word = vir_llvm_const(e, &vir_u32, vir_elements_per_word(element));
  LLVMValueRef has_rest = LLVMBuildIsNotNull(e->builder, LLVMBuildURem(e->builder, count, per_word, ""), "");
  LLVMValueRef words = LLVMBuildAdd(e->builder, LLVMBuildUDiv(e->builder, count, per_word, ""),
                                    LLVMBuildZExt(e->builder, has_rest, LLVMTypeOf(count), ""), "");
  LLVMValueRef out = local(e, argument_type(e));
  ask_host(e, offsetof(vir_aot_host, allocate),
           VIR_LLVM_ARGS(NULL, vir_llvm_const(e, &vir_u32, e->alloc_count++), words,
                         vir_llvm_const(e, &vir_u64, element->bits), out));
  LLVMValueRef temporary = LLVMBuildLoad2(e->builder, argument_type(e), out, "");
  e->sizes[inst->id] = LLVMBuildExtractValue(e->builder, temporary, 1, "");
  return LLVMBuildExtractValue(e->builder, temporary, 0, "");
}

static LLVMValueRef argument_of(const vir_emitter *e, const vir_value *value) {
  LLVMValueRef data = vir_llvm_value(e, value);
  LLVMValueRef size = NULL;
  if (value->type->kind == VIR_TYPE_BUFFER) {
    size = e->sizes[vir_buffer_root(value)->id];
  } else {
    data = stored(e, value->type == &vir_bool ? LLVMBuildZExt(e->builder, data, vir_llvm_type(e, &vir_u8), "") : data);
    size = vir_llvm_const(e, &vir_u64, vir_size_of(value->type, 1));
  }
  LLVMValueRef half = LLVMBuildInsertValue(e->builder, LLVMGetPoison(argument_type(e)), data, 0, "");
  return LLVMBuildInsertValue(e->builder, half, size, 1, "");
}

/* An array in the frame, of what `make` gives for each value. */
static LLVMValueRef listed(const vir_emitter *e, vir_values values, LLVMTypeRef type,
                           LLVMValueRef (*make)(const vir_emitter *e, const vir_value *value)) {
  if (!values.count)
    return LLVMConstNull(vir_llvm_pointer(e));
  LLVMValueRef array = local(e, LLVMArrayType2(type, values.count));
  for (uint32_t i = 0; i < values.count; i++) {
    LLVMValueRef index = vir_llvm_const(e, &vir_u32, i);
    LLVMBuildStore(e->builder, make(e, values.items[i]), LLVMBuildGEP2(e->builder, type, array, &index, 1, ""));
  }
  return array;
}

LLVMValueRef vir_emit_launch(const vir_emitter *e, const vir_value *inst) {
  uint32_t count = (uint32_t)inst->callee->params.count;
  const uint32_t *index = vir_map_get(&e->unit->indices, inst->callee->name, strlen(inst->callee->name));
  LLVMValueRef arguments = listed(e, (vir_values){inst->args.items, count}, argument_type(e), argument_of);
  LLVMValueRef grid = listed(e, vir_values_after(inst->args, count), vir_llvm_type(e, &vir_u32), vir_llvm_value);
  return ask_host(e, offsetof(vir_aot_host, launch),
                  VIR_LLVM_ARGS(NULL, vir_llvm_const(e, &vir_u32, *index), arguments, grid));
}
