/* The ops, and what the table says of each. */
#ifndef VIR_IR_OP_H
#define VIR_IR_OP_H

#include "ir/type.h"

typedef enum vir_op {
#define VIR_OP(id, ...) VIR_OP_##id,
#include "ir/ops.def"
} vir_op;

enum { VIR_OP_COUNT = VIR_OP_FOREIGN + 1, VIR_ANY_OPERANDS = -1, VIR_SUBGROUP_SIZE = 32 };

typedef enum vir_op_flag {
  /* What it does */
  VIR_PURE = 1 << 0, /* Depends on its operands alone, and may run anywhere. */
  VIR_READS = 1 << 1,
  VIR_WRITES = 1 << 2,
  VIR_SYNCS = 1 << 3,    /* Waits for the workgroup. */
  VIR_SUBGROUP = 1 << 4, /* Depends on which lanes are active. */
  VIR_EXITS = 1 << 5,    /* May not go on to the next op. */
  VIR_LANEWISE = 1 << 6,
  VIR_COMMUTES = 1 << 7,
  VIR_MATH = 1 << 8,
  /* How it is written */
  VIR_HIDDEN = 1 << 9,    /* Not at all: it is in no region's list. */
  VIR_TYPED = 1 << 10,    /* With its result type, which the operands do not tell. */
  VIR_ACCESS = 1 << 11,   /* With buffer[index] first, and maybe ".inbounds". */
  VIR_AXIS = 1 << 12,     /* With ".x", ".y" or ".z". */
  VIR_COMBINES = 1 << 13, /* With the op that combines values: ".add". */
  VIR_TEXT = 1 << 14,     /* With a string. */
  /* Where it may stand; anywhere if it has none of these */
  VIR_IN_KERNEL = 1 << 15, /* And in a func. */
  VIR_IN_TASK = 1 << 16,
  VIR_IN_PROGRAM = 1 << 17,
  VIR_IN_MODEL = 1 << 18, /* A model also takes what a kernel does, if that only computes, reads or traps. */
  VIR_SHAPED = 1 << 19,   /* It is there for shaped values, or for models. */
} vir_op_flag;

/* How the result type follows from the operands; see typing.c. */
typedef enum vir_rule {
  VIR_RULE_GIVEN,
  VIR_RULE_NUMBER,
  VIR_RULE_INT,
  VIR_RULE_BITS,
  VIR_RULE_FLOAT,
  VIR_RULE_EQUALITY,
  VIR_RULE_ORDER,
  VIR_RULE_SELECT,
  VIR_RULE_CONVERT,
  VIR_RULE_BITCAST,
  VIR_RULE_TO_I32,
  VIR_RULE_SPLIT,
  VIR_RULE_JOIN,
  VIR_RULE_SCALING,
  VIR_RULE_VECTOR,
  VIR_RULE_SPLAT,
  VIR_RULE_IOTA,
  VIR_RULE_EXTRACT,
  VIR_RULE_INSERT,
  VIR_RULE_PERMUTE,
  VIR_RULE_REDUCE,
  VIR_RULE_MASK_BITS,
  VIR_RULE_WORDS,
  VIR_RULE_INT_DOT,
  VIR_RULE_FLOAT_DOT,
  VIR_RULE_DECODE,
  VIR_RULE_MATMUL,
  VIR_RULE_LEN,
  VIR_RULE_VIEW,
  VIR_RULE_PADDED,
  VIR_RULE_MEMBER,
  VIR_RULE_NEW,
  VIR_RULE_LOAD,
  VIR_RULE_STORE,
  VIR_RULE_ATOMIC,
  VIR_RULE_PREFETCH,
  VIR_RULE_VLOAD,
  VIR_RULE_VSTORE,
  VIR_RULE_INDEX,
  VIR_RULE_NOTHING,
  VIR_RULE_GROUP_ANY,
  VIR_RULE_BALLOT,
  VIR_RULE_SHUFFLE,
  VIR_RULE_COMBINED,
  VIR_RULE_IF,
  VIR_RULE_FOR,
  VIR_RULE_WHILE,
  VIR_RULE_YIELD,
  VIR_RULE_TRAP,
  VIR_RULE_CALL,
  VIR_RULE_COOP,  /* See coop.c. */
  VIR_RULE_SHAPE, /* See shape-rules.c. */
} vir_rule;

typedef struct vir_op_info {
  const char *name;
  int operands;
  vir_rule rule;
  unsigned flags;
  const char *meaning;
} vir_op_info;

extern const vir_op_info vir_ops[VIR_OP_COUNT];

/* Whether the op has any of `flags`. */
static inline bool vir_op_is(vir_op op, unsigned flags) { return (vir_ops[op].flags & flags) != 0; }

/* The bits of x for which `combine(x, y)` is y. `combine` is add, mul, min, max, and, or or xor. For floats they are
 * +0, 1 and the infinities, so a sum of -0 is +0, and the least of NaNs is infinite. */
uint64_t vir_identity(vir_op combine, const vir_type *type);

#endif
