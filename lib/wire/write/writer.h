/* The wire writer. It transcribes what lower-wire leaves, and keeps to the rules of vyre's validator.
 *
 * Each value has the static type U32, I32, F32 or Bool. A narrower one is held in one of those, extended. */
#ifndef VIR_WIRE_WRITE_WRITER_H
#define VIR_WIRE_WRITE_WRITER_H

#include "analysis/uses.h"
#include "wire/file.h"
#include "wire/tags.h"

typedef VIR_LIST(uint8_t) wire_bytes;

/* A buffer of the file: a parameter of the entry, a temporary or shared memory. */
typedef struct wire_slot {
  vir_param param;
  const vir_type *element; /* As which it is reached; NULL until it is. */
  bool is_shared, has_atomics, has_plain_use;
} wire_slot;

/* What is known of a value of the kernel. */
typedef struct wire_value {
  const char *variable; /* Or NULL, if it is spelled out where it is used. */
  wire_slot *slot;      /* Of a buffer. */
  uint32_t era, depth;  /* Of the statement that holds it, and in that; see plan_region. */
  bool is_varying;      /* By vyre's rule. */
} wire_value;

typedef struct wire_writer {
  vir_arena *scratch;
  const vir_func *entry;
  VIR_LIST(wire_slot *) slots;
  vir_map buffer_names, variable_names;
  uint32_t suffix; /* The last that has made a name unique. */

  wire_bytes *out;
  uint32_t statements; /* In all. */
  size_t count_at;     /* Where the open body's count of statements is. */
  unsigned depth;
  const vir_value *place; /* For an error. */

  const vir_func *kernel;
  const vir_use *uses;
  wire_value *values; /* By id. */
  bool is_in_varying_flow;
  bool has_returned; /* Some lanes of a workgroup may have, and others not. */
  bool has_diverged; /* Lanes may have taken different numbers of steps since the last barrier. */
} wire_writer;

/* bytes.c */
void vir_put_bytes(wire_writer *w, const void *bytes, size_t size);
void vir_put_u32(wire_writer *w, uint32_t number);
void vir_put_leb(wire_writer *w, uint64_t number);
/* A name or a text of the IR. */
void vir_put_string(wire_writer *w, const char *text);
static inline void vir_put_u8(wire_writer *w, unsigned byte) { vir_put_bytes(w, &(uint8_t){(uint8_t)byte}, 1); }

/* Each statement and expression lies between these. */
void vir_open_statement(wire_writer *w, wire_statement tag);
void vir_open_expression(wire_writer *w, wire_expression tag);
static inline void vir_close_node(wire_writer *w) { w->depth--; }
/* A list of statements. The first gives what the second takes. */
size_t vir_open_body(wire_writer *w);
static inline void vir_close_body(wire_writer *w, size_t outer) { w->count_at = outer; }

/* `hint`, or that with a number after it, so that it is new among `names`. */
const char *vir_unique_name(wire_writer *w, vir_map *names, const char *hint);

/* buffers.c */
wire_slot *vir_add_param_slot(wire_writer *w, vir_param param);
/* For a `shared` or an `alloc` of `func`. */
wire_slot *vir_add_inner_slot(wire_writer *w, const vir_func *func, const vir_value *inst);
/* Once all statements are written, and before the two parts of the table are. */
void vir_settle_slots(wire_writer *w);
void vir_put_buffer_entries(wire_writer *w);
void vir_put_regions_and_outputs(wire_writer *w);

/* expressions.c */
/* The variable, the literal or the expression. */
void vir_put_value(wire_writer *w, const vir_value *value);
/* The expression that computes it. */
void vir_put_definition(wire_writer *w, const vir_value *inst);
/* A literal that the validator would refuse, though the op has a meaning for it. */
void vir_put_disguised(wire_writer *w, const vir_value *literal);
void vir_put_variable(wire_writer *w, const char *name);
void vir_put_literal(wire_writer *w, const vir_type *type, uint64_t bits);
/* What follows the tag of a `foreign` op. */
void vir_put_extension(wire_writer *w, const vir_value *inst);
/* With the static type of the buffer's element. */
void vir_put_stored(wire_writer *w, const vir_value *value);
/* The first element of a buffer. */
void vir_put_scalar(wire_writer *w, wire_slot *slot, const vir_type *type);
static inline wire_slot *vir_slot_of(const wire_writer *w, const vir_value *buffer) {
  return w->values[vir_buffer_root(buffer)->id].slot;
}

/* statements.c. The arguments are values of the entry, and `known` has their slots. */
void vir_put_kernel(wire_writer *w, const vir_func *kernel, vir_values arguments, const wire_value *known);
void vir_put_barrier(wire_writer *w, unsigned ordering);

#endif
