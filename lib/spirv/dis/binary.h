/* A SPIR-V module that has been checked against the grammar, with the kind of each word. Whoever walks it may rely on
 * every operand that the grammar requires. It need not be valid: an id may be of the wrong sort, or never defined. */
#ifndef VIR_SPIRV_DIS_BINARY_H
#define VIR_SPIRV_DIS_BINARY_H

#include "spirv/dis/grammar.h"
#include "spirv/enumerants.h"
#include "support/context.h"

enum {
  SPV_HEADER_MAGIC,
  SPV_HEADER_VERSION,
  SPV_HEADER_GENERATOR,
  SPV_HEADER_BOUND,
  SPV_HEADER_SCHEMA,
  SPV_HEADER_WORDS
};

typedef struct vir_binary_id {
  const uint32_t *definition; /* NULL if there is none. */
  const char *debug_name;     /* Its first OpName that is not empty, or NULL. */
  const char *name;           /* How it is printed; NULL means by its number. */
  uint32_t type;              /* 0 if it is no value. */
  uint32_t mentions;
} vir_binary_id;

typedef struct vir_binary {
  vir_arena *arena;
  const uint32_t *words, *end; /* In the host's byte order. */
  vir_kind *kinds;             /* Of the operand that starts at each word. */
  /* A header may claim any bound, so the array is no longer than the module, and a map has the ids beyond it. */
  vir_binary_id *low_ids;
  uint32_t low_id_count;
  vir_map high_ids;
} vir_binary;

/* Fails on a malformed module. The result lies in scratch memory. */
vir_binary vir_binary_read(const vir_source *source, const void *bytes);

vir_binary_id *vir_binary_find(vir_binary *binary, uint32_t id);

/* An instruction is a pointer to its first word. */
static inline SpvOp vir_opcode(const uint32_t *inst) { return (SpvOp)(*inst & SpvOpCodeMask); }
static inline const uint32_t *vir_next_instruction(const uint32_t *inst) { return inst + (*inst >> SpvWordCountShift); }

#define VIR_EACH_INSTRUCTION(inst, binary)                                                                             \
  for (const uint32_t *inst = (binary)->words + SPV_HEADER_WORDS; inst < (binary)->end;                                \
       inst = vir_next_instruction(inst))

static inline vir_kind vir_kind_at(const vir_binary *binary, const uint32_t *word) {
  return binary->kinds[word - binary->words];
}

/* The instruction that defines `id`, if it has that opcode. Otherwise NULL. */
const uint32_t *vir_binary_definition(vir_binary *binary, uint32_t id, SpvOp opcode);

/* The OpTypeInt or OpTypeFloat of a constant's number or of a switch's cases. */
const uint32_t *vir_binary_number_type(vir_binary *binary, const uint32_t *inst);

/* The words of one number of that type. */
static inline size_t vir_number_words(const uint32_t *type) { return ((size_t)type[2] + 31) / 32; }

#endif
