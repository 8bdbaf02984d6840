/* A SPIR-V module as it is written: its sections, ids, types and constants, and the capabilities that they need. */
#ifndef VIR_SPIRV_BINARY_H
#define VIR_SPIRV_BINARY_H

#include "ir/target.h"
#include "spirv/enumerants.h"
#include "support/table.h"
#include "vir/spirv.h"

enum { SPV_LONGEST_STRING = 0xffff }; /* One of SPIR-V's universal limits. */

typedef uint32_t spv_id;
typedef VIR_LIST(uint32_t) spv_stream;

typedef struct spv_words {
  const uint32_t *items;
  size_t count;
} spv_words;
#define SPV_WORDS(...) ((spv_words){(uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define SPV_NO_WORDS ((spv_words){NULL, 0})
static inline spv_words spv_words_of(spv_stream stream) { return (spv_words){stream.items, stream.count}; }

#define SPV_VERSION_1(minor) (0x10000U | (minor) << 8)

/* In the order in which they are written. */
typedef enum spv_section {
  SPV_ENTRY_POINTS,
  SPV_EXECUTION_MODES,
  SPV_NAMES,
  SPV_DECORATIONS,
  SPV_GLOBALS,
  SPV_FUNCTIONS,
  SPV_SECTION_COUNT,
} spv_section;

/* All of it lies in scratch memory. */
typedef struct spv_binary {
  vir_context *context;
  const vir_target *target;
  uint32_t version;
  bool has_vulkan_model; /* Of memory, which cooperative matrices need. It holds for all kernels. */
  spv_id last_id;
  spv_id glsl; /* The extended instructions, or 0 while none is used. */
  spv_stream sections[SPV_SECTION_COUNT];
  vir_table types;  /* Ids, by the address of a vir_type. */
  vir_map declared; /* Ids of types and constants, by their instructions. */
  uint64_t needs;   /* A bit for each row of the table in needs.c. */
  /* Narrow types that are declared. Each needs a capability of its own, unless one for storage covers it. */
  bool has_int8, has_int16, has_f16;
} spv_binary;

spv_binary vir_spv_begin(vir_context *context, const vir_target *target, bool has_vulkan_model);
/* Sets the words of `spirv` and its lists of names, in `arena`. */
void vir_spv_finish(spv_binary *m, vir_spirv *spirv, vir_arena *arena);

spv_id vir_spv_new_id(spv_binary *m);
void vir_spv_append(spv_binary *m, spv_stream *stream, spv_words words);
void vir_spv_put(spv_binary *m, spv_stream *stream, SpvOp op, spv_words operands);
/* For an instruction that has a string between its other operands. */
void vir_spv_put_text(spv_binary *m, spv_stream *stream, SpvOp op, spv_words before, const char *text, spv_words after);
/* For an instruction with a result type. Returns its result. */
spv_id vir_spv_put_value(spv_binary *m, spv_stream *stream, SpvOp op, spv_id type, spv_words operands);

/* These two leave out a name that is NULL, or too long for SPIR-V. */
void vir_spv_name(spv_binary *m, spv_id id, const char *name);
void vir_spv_name_member(spv_binary *m, spv_id type, uint32_t member, const char *name);
/* `operands` are the id, the decoration and its own operands. */
void vir_spv_decorate(spv_binary *m, spv_words operands);

/* Types and constants are declared once. */
spv_id vir_spv_declare_type(spv_binary *m, SpvOp op, spv_words operands);
/* Enough to load, store and convert it. */
spv_id vir_spv_type(spv_binary *m, const vir_type *type);
spv_id vir_spv_pointer_type(spv_binary *m, SpvStorageClass storage, spv_id pointee);
/* A type that is equal to no other, and so can have its own decorations. */
spv_id vir_spv_new_type(spv_binary *m, SpvOp op, spv_words operands);
/* `bits` fills all lanes. */
spv_id vir_spv_constant(spv_binary *m, const vir_type *type, uint64_t bits);
spv_id vir_spv_composite(spv_binary *m, const vir_type *type, spv_words lanes);
static inline spv_id vir_spv_u32(spv_binary *m, uint32_t value) { return vir_spv_constant(m, &vir_u32, value); }

/* needs.c */

void vir_spv_need(spv_binary *m, SpvCapability capability);
/* What it takes to do more with a type than to load, store and convert it. */
void vir_spv_need_arithmetic(spv_binary *m, const vir_type *type);
/* For a capability that rests on one of several features of Vulkan, by the width that it is used on or the place. */
void vir_spv_need_variant(spv_binary *m, SpvCapability capability, uint32_t variant);
/* Writes the capabilities and extensions to `stream`, and lists them in `spirv`, in `arena`. */
void vir_spv_declare_needs(spv_binary *m, spv_stream *stream, vir_spirv *spirv, vir_arena *arena);

#endif
