/* Taking the wire format's primitives from bytes, and refusing a file. */
#ifndef VIR_WIRE_CURSOR_H
#define VIR_WIRE_CURSOR_H

#include "support/context.h"
#include "wire/format.h"

typedef struct wire_cursor {
  const vir_source *source;
  const uint8_t *bytes; /* The whole file. */
  size_t at, end;
  const char *part; /* What ends at `end`: "the file", "the record". */
} wire_cursor;

/* Some bytes of the file. */
typedef struct wire_string {
  const uint8_t *bytes;
  size_t size;
  size_t at; /* The offset of the length in front of them. */
} wire_string;

/* An operator's tag, and its id if that is WIRE_EXTENSION. */
typedef struct wire_operator {
  uint8_t tag;
  uint32_t extension;
} wire_operator;

typedef enum wire_fault {
  WIRE_BAD_VERSION,
  WIRE_BAD_DIGEST,
  WIRE_BAD_LENGTH,
  WIRE_OVER_LIMIT,
  WIRE_BAD_ENCODING,
  WIRE_BAD_TAG,
  WIRE_INCONSISTENT,
  WIRE_BAD_NAME,
  WIRE_BAD_TYPE,
  WIRE_NO_MEANING,
} wire_fault;

/* Refuses the file at offset `at`. The kind of fault goes in front of the message, and its usual fix after a message
 * that has no note of its own. */
_Noreturn void vir_wire_fail(const wire_cursor *in, size_t at, wire_fault fault, const char *format, ...)
    VIR_PRINTF(4, 5);

const uint8_t *vir_take_bytes(wire_cursor *in, size_t size);
uint64_t vir_take_fixed(wire_cursor *in, size_t size); /* Little-endian. */
static inline uint8_t vir_take_u8(wire_cursor *in) { return (uint8_t)vir_take_fixed(in, 1); }
static inline uint32_t vir_take_u32(wire_cursor *in) { return (uint32_t)vir_take_fixed(in, 4); }
uint64_t vir_take_leb(wire_cursor *in);
uint32_t vir_take_leb32(wire_cursor *in);

/* A byte from `first` to `last`. `what` names it in an error, as it does below. */
uint8_t vir_take_tag(wire_cursor *in, uint8_t first, uint8_t last, const char *what);
static inline bool vir_take_flag(wire_cursor *in) { return vir_take_tag(in, 0, 1, "flag"); }
wire_operator vir_take_operator(wire_cursor *in, uint8_t last, const char *what);
/* Returns `id`, which was taken at offset `at`, if an extension may have it. */
uint32_t vir_check_extension_id(const wire_cursor *in, size_t at, uint32_t id);

/* A number of items, which is at most `limit`: as a u32, or as a leb. */
uint32_t vir_take_count(wire_cursor *in, uint32_t limit, const char *what);
uint32_t vir_take_leb_count(wire_cursor *in, uint32_t limit, const char *what);

wire_string vir_take_string(wire_cursor *in);
wire_string vir_take_leb_string(wire_cursor *in);
wire_string vir_take_opaque_payload(wire_cursor *in);

/* Steps over a leb length and that many bytes, and returns a cursor on those. */
wire_cursor vir_take_part(wire_cursor *in, uint32_t limit, const char *part);
/* Refuses bytes that are left over. */
void vir_expect_end(const wire_cursor *in);
/* Refuses what starts at the cursor if `depth` passes `limit`. */
void vir_check_depth(const wire_cursor *in, unsigned depth, unsigned limit);

bool vir_string_is(wire_string string, const char *text);
/* The string as the IR keeps names. */
const char *vir_string_to_name(vir_arena *arena, wire_string string);

#endif
