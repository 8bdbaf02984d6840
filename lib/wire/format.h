/* The constants of the wire format: its limits, and the words and tags that more than one file needs. */
#ifndef VIR_WIRE_FORMAT_H
#define VIR_WIRE_FORMAT_H

#define WIRE_MAGIC "VYRE"
#define WIRE_METADATA_ID "vyre.program.metadata"
#define WIRE_METADATA_MAGIC "VYRE-META"

enum {
  WIRE_OLDEST_VERSION = 4,
  WIRE_NEWEST_VERSION = 6,
  WIRE_FLAGS = 1 << 2,   /* Payloads are little-endian, and neither compressed nor sealed. */
  WIRE_EXTENSION = 0x80, /* The tag of an extension, among statements, expressions, operators and types. */
};

/* All are inclusive. The last is vir's own. */
enum {
  WIRE_MAX_PAYLOAD = 4 << 20,
  WIRE_MAX_STRING = 1 << 20,
  WIRE_MAX_STATEMENTS = 1000000,
  WIRE_MAX_VALID_STATEMENTS = 100000, /* In all, for vyre's validator. */
  WIRE_MAX_BUFFERS = 16384,
  WIRE_MAX_LIST = 4096, /* Arguments of a call, dimensions of a tensor, axes of a mesh. */
  WIRE_MAX_REGION_PAYLOAD = 64,
  WIRE_MAX_DEPTH = 64,
  WIRE_MAX_PREDICATE_DEPTH = 32,
  WIRE_MAX_PHASES = 16384,
};

typedef enum wire_statement {
  WIRE_LET,
  WIRE_ASSIGN,
  WIRE_STORE,
  WIRE_IF,
  WIRE_LOOP,
  WIRE_RETURN,
  WIRE_BLOCK,
  WIRE_BARRIER,
  WIRE_INDIRECT_DISPATCH,
  WIRE_ASYNC_LOAD,
  WIRE_ASYNC_WAIT,
  WIRE_REGION,
  WIRE_ASYNC_STORE,
  WIRE_TRAP,
  WIRE_RESUME,
  WIRE_ALL_REDUCE,
  WIRE_ALL_GATHER,
  WIRE_REDUCE_SCATTER,
  WIRE_BROADCAST,
  WIRE_OPAQUE_STATEMENT = WIRE_EXTENSION,
} wire_statement;

typedef enum wire_expression {
  WIRE_LITERAL_U32,
  WIRE_LITERAL_I32,
  WIRE_LITERAL_BOOL,
  WIRE_VARIABLE,
  WIRE_LOAD,
  WIRE_BUFFER_LENGTH,
  WIRE_INVOCATION_ID,
  WIRE_WORKGROUP_ID,
  WIRE_LOCAL_ID,
  WIRE_BINARY,
  WIRE_UNARY,
  WIRE_CALL,
  WIRE_SELECT,
  WIRE_CAST,
  WIRE_ATOMIC,
  WIRE_LITERAL_F32,
  WIRE_FMA,
  WIRE_SUBGROUP_REDUCE,
  WIRE_SUBGROUP_SHUFFLE,
  WIRE_SUBGROUP_BALLOT,
  WIRE_SUBGROUP_LOCAL_ID,
  WIRE_SUBGROUP_SIZE,
  WIRE_BUFFER_REFERENCE,
  WIRE_OPAQUE_EXPRESSION = WIRE_EXTENSION,
} wire_expression;

/* Operators count from 1, orderings from 0. */
enum {
  WIRE_LAST_BINARY = 0x21,
  WIRE_LAST_UNARY = 0x24,
  WIRE_LAST_ATOMIC = 0x0b,
  WIRE_LAST_REDUCTION = 0x07,
  WIRE_LAST_COLLECTIVE = 0x06,
  WIRE_SEQUENTIAL = 0x04,
  WIRE_GRID_SYNC = 0x05, /* The last ordering. */
};

#endif
