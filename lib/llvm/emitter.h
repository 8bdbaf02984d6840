/* What the files that transcribe a task or a kernel to LLVM IR share. */
#ifndef VIR_LLVM_EMITTER_H
#define VIR_LLVM_EMITTER_H

#include "llvm/unit.h"

typedef struct vir_emitter vir_emitter;

/* Transcribes the ops that a CPU and OpenCL do in different ways. Returns NULL for any other. */
typedef LLVMValueRef (*vir_op_emitter)(vir_emitter *e, const vir_value *inst);

struct vir_emitter {
  const vir_unit *unit;
  const vir_func *func;
  vir_op_emitter emit_own_op;
  LLVMContextRef context;
  LLVMBuilderRef builder;
  LLVMValueRef function;
  LLVMValueRef *values; /* By id. A buffer's is its address. */
  LLVMValueRef *sizes;  /* By the id of a buffer's root: its bytes, as an i64. */

  /* Of a task or a program */
  uint32_t trap_count, alloc_count;
  uint64_t scratch_size;
  LLVMValueRef callers_mode, mode_cell; /* The float mode to restore, and memory to move it through. */
  LLVMValueRef frame;                   /* Of a program: see vir_emit_frame. */
  LLVMValueRef opaque_zero;             /* An i32 whose value LLVM does not know. */
};

/* The fields of a vir_compiled_task. */
typedef struct vir_emitted_task {
  LLVMValueRef function, scratch_size;
} vir_emitted_task;

/* Adds the vir_task_function of a task or a program to the unit. */
vir_emitted_task vir_emit_task(const vir_unit *unit, const vir_func *task);

/* Its parameters, an address inside what one of them points to, and its way out. */
enum { VIR_TASK_ARGUMENTS, VIR_TASK_SPAN, VIR_TASK_SCRATCH };
LLVMValueRef vir_task_field(const vir_emitter *e, unsigned param, uint64_t offset);
LLVMValueRef vir_leave_task(const vir_emitter *e, uint32_t trap);

/* Adds a kernel for OpenCL. Its arguments are the bindings of `layout`, and then the fields. */
void vir_emit_kernel(vir_unit *unit, const vir_func *kernel, const vir_spirv_kernel *layout);

/* control.c */
vir_emitter vir_llvm_emitter(const vir_unit *unit, const vir_func *func, vir_op_emitter emit_own_op);
void vir_emit_region(vir_emitter *e, const vir_region *region);
void vir_llvm_define(vir_emitter *e, const vir_value *value, LLVMValueRef definition);
LLVMBasicBlockRef vir_llvm_block(const vir_emitter *e, const char *name);
/* Goes on in `block`, which moves to the end so that blocks stand in the order of the source. */
void vir_llvm_enter(const vir_emitter *e, LLVMBasicBlockRef block);

static inline vir_arena *vir_llvm_scratch(const vir_emitter *e) { return &e->func->module->context->scratch; }

/* values.c */
LLVMTypeRef vir_llvm_type(const vir_emitter *e, const vir_type *type);
static inline LLVMTypeRef vir_llvm_pointer(const vir_emitter *e) { return LLVMPointerTypeInContext(e->context, 0); }
/* A constant with `bits` in each lane. */
LLVMValueRef vir_llvm_const(const vir_emitter *e, const vir_type *type, uint64_t bits);
static inline LLVMValueRef vir_llvm_u32(const vir_emitter *e, uint64_t x) { return vir_llvm_const(e, &vir_u32, x); }
static inline LLVMValueRef vir_llvm_u64(const vir_emitter *e, uint64_t x) { return vir_llvm_const(e, &vir_u64, x); }
/* The address that lies `bytes` after `pointer`. */
LLVMValueRef vir_llvm_advance(const vir_emitter *e, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef vir_llvm_splat(const vir_emitter *e, LLVMValueRef x, unsigned lanes);
/* `x`, a vector of 32- or 64-bit integers, in a form that no fold of LLVM's sees through. Only in a task. */
LLVMValueRef vir_llvm_opaque(const vir_emitter *e, LLVMValueRef x);
LLVMValueRef vir_llvm_select(const vir_emitter *e, LLVMValueRef condition, LLVMValueRef yes, LLVMValueRef no);
LLVMValueRef vir_llvm_value(const vir_emitter *e, const vir_value *value);
static inline LLVMValueRef vir_llvm_arg(const vir_emitter *e, const vir_value *inst, uint32_t index) {
  return vir_llvm_value(e, vir_arg(inst, index));
}
/* Declares an intrinsic, or calls it. Its overloaded types, of which there are at most two, are given or NULL. */
LLVMValueRef vir_llvm_intrinsic(const vir_emitter *e, const char *name, LLVMTypeRef first, LLVMTypeRef second);
LLVMValueRef vir_llvm_call(const vir_emitter *e, const char *name, LLVMTypeRef first, LLVMTypeRef second,
                           LLVMValueRef *args, unsigned count);
void vir_llvm_add_attribute(const vir_emitter *e, LLVMValueRef function, const char *name);
#define VIR_LLVM_ARGS(...) (LLVMValueRef[]){__VA_ARGS__}, sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)

/* lanewise.c: a VIR_LANEWISE op that is not VIR_MATH. `args` has room for three, and its first has `type`. */
LLVMValueRef vir_llvm_lanewise(const vir_emitter *e, vir_op op, const vir_type *type, const vir_type *to,
                               LLVMValueRef *args);

/* program.c: the memory through which a program calls its host, and the two ops that do. */
LLVMValueRef vir_emit_frame(const vir_emitter *e);
LLVMValueRef vir_emit_alloc(vir_emitter *e, const vir_value *inst);
LLVMValueRef vir_emit_launch(const vir_emitter *e, const vir_value *inst);

/* vector.c */
LLVMValueRef vir_llvm_from_lanes(const vir_emitter *e, const LLVMValueRef *lanes, unsigned count);
/* Lanes `first` and up of x and then y, which are of one length. Past their end come more of y's. */
LLVMValueRef vir_llvm_slice(const vir_emitter *e, LLVMValueRef x, LLVMValueRef y, uint32_t first, uint32_t count);

/* One for each family of ops. Each returns the op's value, if it has one. */
LLVMValueRef vir_emit_lanewise(const vir_emitter *e, const vir_value *inst);
LLVMValueRef vir_emit_madd(const vir_emitter *e, const vir_value *inst);
LLVMValueRef vir_emit_vector_op(const vir_emitter *e, const vir_value *inst);
LLVMValueRef vir_emit_gather_quad(const vir_emitter *e, const vir_value *inst);
LLVMValueRef vir_emit_prefetch(const vir_emitter *e, const vir_value *inst);
LLVMValueRef vir_emit_access(const vir_emitter *e, const vir_value *inst);

#endif
