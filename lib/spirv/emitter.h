/* The state of one kernel's translation, and the parts that work on it. */
#ifndef VIR_SPIRV_EMITTER_H
#define VIR_SPIRV_EMITTER_H

#include "ir/ir.h"
#include "spirv/binary.h"

#include <spirv/unified1/GLSL.std.450.h>

/* What the kernels of a module share. */
typedef struct spv_unit {
  spv_binary binary;
  vir_arena *arena; /* Holds the reflection. */
  uint32_t trap_count, variable_count;
} spv_unit;

typedef struct spv_emitter {
  spv_unit *unit;
  spv_binary *m;
  const vir_func *func;
  vir_spirv_kernel kernel;
  spv_id *ids; /* By the id of a value. */

  spv_stream prologue, body; /* The first computes, once, what many places may ask for. */
  spv_stream *code;          /* One of those two. */
  spv_id block;              /* The label of the block that is being written. */
  spv_stream interface;      /* The variables that the entry point lists. */
  unsigned float_widths;     /* The sum of those in which the kernel computes. */

  struct spv_arguments *arguments;
  struct spv_memory *memory;
} spv_emitter;

static inline vir_arena *spv_scratch(const spv_emitter *e) { return &e->m->context->scratch; }

static inline const vir_type *spv_like(const spv_emitter *e, const vir_type *lane, const vir_type *like) {
  return vir_vector_type(e->m->context, lane, like->lanes);
}

static inline void spv_put(spv_emitter *e, SpvOp op, spv_words operands) { vir_spv_put(e->m, e->code, op, operands); }

static inline spv_id spv_op(spv_emitter *e, SpvOp op, const vir_type *type, spv_words operands) {
  return vir_spv_put_value(e->m, e->code, op, vir_spv_type(e->m, type), operands);
}

/* `op` of a u32 and a literal. */
static inline spv_id spv_op_imm(spv_emitter *e, SpvOp op, spv_id x, uint32_t literal) {
  return spv_op(e, op, &vir_u32, SPV_WORDS(x, vir_spv_u32(e->m, literal)));
}

static inline spv_id spv_device_scope(spv_emitter *e) {
  if (e->m->has_vulkan_model)
    vir_spv_need(e->m, SpvCapabilityVulkanMemoryModelDeviceScope);
  return vir_spv_u32(e->m, SpvScopeDevice);
}

/* kernel.c */

/* Adds the kernel's entry point to the binary, and returns what a vir_kernel_emitter does. */
vir_spirv_kernel vir_spv_emit_kernel(spv_unit *unit, const vir_func *func);
/* Declares the variable `id`, and lists it in the entry point if it belongs there. */
void vir_spv_declare_variable(spv_emitter *e, spv_id id, SpvStorageClass storage, spv_id type, const char *name);

/* control.c */

void vir_spv_emit_region(spv_emitter *e, const vir_region *region);

/* values.c: operands, and the ops that only compute */

spv_id vir_spv_value(spv_emitter *e, const vir_value *value);
static inline spv_id spv_arg(spv_emitter *e, const vir_value *inst, uint32_t index) {
  return vir_spv_value(e, vir_arg(inst, index));
}
spv_id vir_spv_glsl(spv_emitter *e, enum GLSLstd450 op, const vir_type *type, spv_words operands);
spv_id vir_spv_emit_pure(spv_emitter *e, const vir_value *inst);

/* arithmetic.c. Each returns 0 for an op that is not its own. */

spv_id vir_spv_emit_arithmetic(spv_emitter *e, const vir_value *inst);
spv_id vir_spv_emit_dot(spv_emitter *e, const vir_value *dot);
spv_id vir_spv_emit_subgroup_op(spv_emitter *e, const vir_value *inst);

/* coop.c */

spv_id vir_spv_emit_coop_op(spv_emitter *e, const vir_value *inst);

/* arguments.c: the argument block and the built-in ids */

void vir_spv_begin_arguments(spv_emitter *e);
/* A scalar of under 32 bits or a bool comes as a u32, and one of 64 bits that the target lacks as a u32x2. */
spv_id vir_spv_field(spv_emitter *e, vir_spirv_field_kind kind, uint32_t index);
spv_id vir_spv_built_in(spv_emitter *e, SpvBuiltIn built_in, uint32_t axis);
spv_id vir_spv_emit_id(spv_emitter *e, const vir_value *inst);
/* Declares the variables, and writes their loads at the cursor. */
void vir_spv_finish_arguments(spv_emitter *e);

/* memory.c: buffers, shared memory and the trap record */

void vir_spv_begin_memory(spv_emitter *e);
spv_id vir_spv_emit_len(spv_emitter *e, const vir_value *buffer);
spv_id vir_spv_emit_access(spv_emitter *e, const vir_value *access);
void vir_spv_emit_barrier(spv_emitter *e, const vir_value *barrier);
/* A pointer to word `index` of the trap record. */
spv_id vir_spv_trap_word(spv_emitter *e, uint32_t index);
/* Lists a binding that is no parameter's, and returns its number. */
uint32_t vir_spv_add_binding(spv_emitter *e, vir_spirv_binding_kind kind);
void vir_spv_bind(spv_emitter *e, spv_id variable, uint32_t binding);
/* Declares the variables. */
void vir_spv_finish_memory(spv_emitter *e);

#endif
