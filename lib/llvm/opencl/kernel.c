/* A kernel as a spir_kernel function: its arguments, its shared memory, its ids and its traps. */
#include "ir/dot.h"
#include "spirv/opencl.h"
#include "llvm/opencl/builtins.h"

#include <string.h>

enum { GLOBAL_SPACE = 1, LOCAL_SPACE = 3, AXES = 3 };

typedef struct kernel_emitter {
  vir_emitter e;
  const vir_spirv_kernel *layout;
  uint32_t *trap_count;    /* Of the whole module. */
  vir_spirv_kernel placed; /* The sizes of the shared memory so far. */
  LLVMValueRef trap_record, scratch, grid_size[AXES];
} kernel_emitter;

/* Shared memory */

static LLVMValueRef local_variable(const vir_emitter *e, const char *name, uint32_t size) {
  LLVMTypeRef type = LLVMArrayType2(vir_llvm_type(e, &vir_u32), size / sizeof(uint32_t));
  /* The prefix keeps a user's name from those that LLVM and the translator give a meaning. */
  const char *symbol = vir_format(vir_llvm_scratch(e), "shared.%s", name ? name : "");
  LLVMValueRef variable = LLVMAddGlobalInAddressSpace(e->unit->module, type, symbol, LOCAL_SPACE);
  LLVMSetLinkage(variable, LLVMInternalLinkage);
  LLVMSetInitializer(variable, LLVMGetUndef(type));
  LLVMSetAlignment(variable, VIR_OPENCL_SHARED_ALIGNMENT);
  return variable;
}

static LLVMValueRef workgroups_scratch(const kernel_emitter *k) {
  const vir_emitter *e = &k->e;
  LLVMValueRef place = vir_spir_id(e, "WorkgroupId", AXES - 1);
  for (uint32_t axis = AXES - 1; axis-- > 0;) {
    place = LLVMBuildMul(e->builder, place, vir_spir_id(e, "NumWorkgroups", axis), "");
    place = LLVMBuildAdd(e->builder, place, vir_spir_id(e, "WorkgroupId", axis), "");
  }
  LLVMValueRef size = vir_llvm_u64(e, k->layout->scratch_size);
  return vir_llvm_advance(e, k->scratch, LLVMBuildMul(e->builder, place, size, ""));
}

static LLVMValueRef emit_shared(kernel_emitter *k, const vir_value *inst) {
  vir_emitter *e = &k->e;
  vir_spirv_kernel before = k->placed;
  e->sizes[inst->id] = vir_llvm_u64(e, vir_size_of(inst->type->element, (uint32_t)vir_arg(inst, 0)->imm));
  if (vir_place_opencl_shared(&k->placed, inst, e->unit->target))
    return local_variable(e, inst->name, k->placed.shared_size - before.shared_size);
  return vir_llvm_advance(e, workgroups_scratch(k), vir_llvm_u64(e, before.scratch_size));
}

/* Single ops */

static LLVMValueRef emit_id(const vir_emitter *e, const char *built_in, uint64_t axis) {
  return LLVMBuildTrunc(e->builder, vir_spir_id(e, built_in, axis), vir_llvm_type(e, &vir_u32), "");
}

/* The first lane to report leaves its number and its address. */
static LLVMValueRef emit_report(kernel_emitter *k, const vir_value *inst) {
  vir_emitter *e = &k->e;
  LLVMBasicBlockRef first = vir_llvm_block(e, "first");
  LLVMBasicBlockRef after = vir_llvm_block(e, "reported");
  LLVMValueRef outcome =
      LLVMBuildAtomicCmpXchg(e->builder, k->trap_record, vir_llvm_u32(e, 0), vir_llvm_u32(e, ++*k->trap_count),
                             LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic, false);
  LLVMBuildCondBr(e->builder, LLVMBuildExtractValue(e->builder, outcome, 1, ""), first, after);
  vir_llvm_enter(e, first);
  LLVMBuildStore(e->builder, vir_llvm_arg(e, inst, 0),
                 vir_llvm_advance(e, k->trap_record, vir_llvm_u64(e, sizeof(uint32_t))));
  LLVMBuildBr(e->builder, after);
  vir_llvm_enter(e, after);
  return outcome;
}

/* For an op that has no form which the translator takes. Otherwise NULL. */
static const char *pass_that_removes(const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_PREFETCH: return "lower-access";
  case VIR_OP_RETURN:
  case VIR_OP_TRAP: return "converge";
  case VIR_OP_GROUP_ANY:
  case VIR_OP_BALLOT:
  case VIR_OP_SHUFFLE:
  case VIR_OP_SUBGROUP_REDUCE: return "lower-subgroups";
  case VIR_OP_REDUCE:
  case VIR_OP_MASK_BITS: return "lower-ops";
  default: return vir_is_madd(inst->op) ? "lower-dot" : NULL;
  }
}

static LLVMValueRef emit_own_op(vir_emitter *e, const vir_value *inst) {
  kernel_emitter *k = (kernel_emitter *)e;
  if (pass_that_removes(inst))
    vir_fail_missing_pass(e->func, inst, pass_that_removes(inst));
  switch (inst->op) {
  case VIR_OP_SHARED: return emit_shared(k, inst);
  case VIR_OP_GLOBAL_ID: return emit_id(e, "GlobalInvocationId", inst->imm);
  case VIR_OP_LOCAL_ID: return emit_id(e, "LocalInvocationId", inst->imm);
  case VIR_OP_GROUP_ID: return emit_id(e, "WorkgroupId", inst->imm);
  case VIR_OP_GRID_SIZE: return k->grid_size[inst->imm];
  case VIR_OP_BARRIER: return vir_spir_barrier(e);
  case VIR_OP_REPORT: return emit_report(k, inst);
  case VIR_OP_MUL_HIGH: return vir_spir_mul_high(e, inst);
  default: return vir_is_dot(inst->op) ? vir_spir_dot(e, inst) : NULL;
  }
}

/* Arguments */

static LLVMValueRef argument(const vir_emitter *e, size_t index, const char *name, const char *suffix) {
  const char *text = vir_format(vir_llvm_scratch(e), "%s%s", name, suffix);
  LLVMValueRef value = LLVMGetParam(e->function, (unsigned)index);
  LLVMSetValueName2(value, text, strlen(text));
  return value;
}

static void read_binding(kernel_emitter *k, vir_spirv_binding binding) {
  vir_emitter *e = &k->e;
  if (binding.kind == VIR_SPIRV_TRAP_RECORD)
    k->trap_record = argument(e, binding.binding, "trap_record", "");
  else if (binding.kind == VIR_SPIRV_SCRATCH)
    k->scratch = argument(e, binding.binding, "scratch", "");
  else
    e->values[e->func->body->region->params.items[binding.parameter]->id] =
        argument(e, binding.binding, e->func->params.items[binding.parameter].info.name, "");
}

static LLVMValueRef from_bits(const vir_emitter *e, const vir_type *type, LLVMValueRef bits) {
  if (type == &vir_bool)
    return LLVMBuildIsNotNull(e->builder, bits, "");
  bits = LLVMBuildTrunc(e->builder, bits, LLVMIntTypeInContext(e->context, (unsigned)type->bits), "");
  return LLVMBuildBitCast(e->builder, bits, vir_llvm_type(e, type), "");
}

static void read_field(kernel_emitter *k, vir_spirv_field field, size_t index) {
  vir_emitter *e = &k->e;
  if (field.kind == VIR_SPIRV_GRID_SIZE) {
    k->grid_size[field.index] = argument(e, index, "grid_size_", (char[]){"xyz"[field.index], '\0'});
    return;
  }
  const vir_value *param = e->func->body->region->params.items[field.index];
  const char *name = e->func->params.items[field.index].info.name;
  if (field.kind == VIR_SPIRV_BUFFER_SIZE)
    e->sizes[param->id] = LLVMBuildZExt(e->builder, argument(e, index, name, "_size"), vir_llvm_type(e, &vir_u64), "");
  else
    e->values[param->id] = from_bits(e, param->type, argument(e, index, name, ""));
}

/* The function */

static void declare_function(kernel_emitter *k) {
  vir_emitter *e = &k->e;
  size_t bindings = k->layout->binding_count;
  size_t count = bindings + k->layout->field_count;
  LLVMTypeRef *types = VIR_NEW(vir_llvm_scratch(e), LLVMTypeRef, count);
  for (size_t i = 0; i < count; i++)
    types[i] = i < bindings ? LLVMPointerTypeInContext(e->context, GLOBAL_SPACE)
                            : LLVMIntTypeInContext(e->context, 8 * k->layout->fields[i - bindings].size);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(e->context), types, (unsigned)count, false);
  e->function = LLVMAddFunction(e->unit->module, vir_kernel_symbol(e->func), type);
  LLVMSetFunctionCallConv(e->function, LLVMSPIRKERNELCallConv);
}

static void require_workgroup(const vir_emitter *e) {
  static const char workgroup[] = "reqd_work_group_size";
  const uint32_t *size = e->func->workgroup;
  LLVMGlobalSetMetadata(
      e->function, LLVMGetMDKindIDInContext(e->context, workgroup, strlen(workgroup)),
      LLVMValueAsMetadata(LLVMMDNodeInContext(
          e->context, VIR_LLVM_ARGS(vir_llvm_u32(e, size[0]), vir_llvm_u32(e, size[1]), vir_llvm_u32(e, size[2])))));
}

void vir_emit_kernel(vir_unit *unit, const vir_func *kernel, const vir_spirv_kernel *layout) {
  kernel_emitter k = {
      .e = vir_llvm_emitter(unit, kernel, emit_own_op), .layout = layout, .trap_count = &unit->trap_count};
  vir_emitter *e = &k.e;
  declare_function(&k);
  require_workgroup(e);
  vir_llvm_enter(e, vir_llvm_block(e, "entry"));
  for (size_t i = 0; i < layout->binding_count; i++)
    read_binding(&k, layout->bindings[i]);
  for (size_t i = 0; i < layout->field_count; i++)
    read_field(&k, layout->fields[i], layout->binding_count + i);
  vir_emit_region(e, kernel->body->region);
  LLVMBuildRetVoid(e->builder);
}
