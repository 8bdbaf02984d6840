/* The second pass over the statements, which builds the IR. The survey has checked their grammar.
 *
 * A wire value is held as one of these:
 *
 *   bool, u32, i32, u64, i64, f32, f64   what operators take; narrower integers, f16 and bf16 are widened to them
 *   u32x2, u32x4, i4, fp4, nf4, fp8      what is only copied or cast
 *   u32x3                                a tail: the bytes of a Bytes buffer from some offset on
 */
#ifndef VIR_WIRE_READER_H
#define VIR_WIRE_READER_H

#include "ir/builder.h"
#include "wire/survey.h"

/* The lanes of a tail. Its word is its first four bytes, and its buffer an index in the table. */
enum { WIRE_TAIL_WORD, WIRE_TAIL_OFFSET, WIRE_TAIL_BUFFER, WIRE_TAIL_LANES };

typedef struct wire_reader {
  const wire_file *file;
  wire_survey *survey;
  wire_cursor *in;
  vir_builder *b;
  const char *entry_name;
  VIR_LIST(wire_variable *) scope; /* The visible variables, the innermost last. */
  size_t phase;                    /* Its index. */
  size_t branch_count;             /* How many of the survey's have been reached. */
  size_t transfer_count;           /* Likewise, of the phase's. */
  size_t open_pair_count;          /* Paired transfers whose wait is still to come. */
  vir_map meanings;                /* Of the values that are codes of Quantized buffers. */
  bool has_foreign;
  bool has_unchecked; /* Whether there has been a value whose type vyre's validator does not check. */
} wire_reader;

static inline wire_phase *vir_wire_phase(const wire_reader *r) { return &r->survey->phases.items[r->phase]; }
static inline bool vir_is_tail(const vir_value *x) { return x->type->lanes == WIRE_TAIL_LANES; }

/* Refuses the statement or expression that is being built. */
#define WIRE_REFUSE(r, fault, ...) vir_wire_fail((r)->in, (r)->b->loc - 1, fault, __VA_ARGS__)

/* wire.c */
void vir_wire_next_phase(wire_reader *r);

/* statements.c */
void vir_wire_statement(wire_reader *r);
/* Takes the name of a variable that is visible. */
wire_variable *vir_wire_take_variable(wire_reader *r);

/* expressions.c */
vir_value *vir_wire_expression(wire_reader *r);

/* foreign.c */
vir_value *vir_wire_foreign(wire_reader *r, const vir_type *type, vir_values operands, const char *format, ...)
    VIR_PRINTF(4, 5);
vir_value *vir_wire_foreign_extension(wire_reader *r, const vir_type *type, wire_string kind, wire_string payload);
/* Refuses operands that `what` does not take. After a foreign op, whose type is only a guess, it builds another. After
 * an unchecked value it builds a trap, since vyre runs such a program as long as no lane gets here. */
vir_value *vir_wire_mistyped(wire_reader *r, const vir_type *type, vir_values operands, const char *what);

/* operators.c */
vir_value *vir_wire_unary(wire_reader *r, wire_operator op, vir_value *x);
vir_value *vir_wire_binary(wire_reader *r, wire_operator op, vir_value *x, vir_value *y);
vir_value *vir_wire_select(wire_reader *r, vir_value *condition, vir_value *x, vir_value *y);
vir_value *vir_wire_fma(wire_reader *r, vir_values operands);
vir_value *vir_wire_subgroup_reduce(wire_reader *r, uint8_t tag, vir_value *x);
vir_value *vir_wire_shuffle(wire_reader *r, vir_value *x, vir_value *lane);

/* casts.c */
vir_value *vir_wire_cast(wire_reader *r, vir_value *x, wire_type target);
/* To a type in which values are held. */
vir_value *vir_wire_convert(wire_reader *r, vir_value *x, const vir_type *type);
vir_value *vir_wire_truth(wire_reader *r, vir_value *x);
vir_value *vir_wire_index(wire_reader *r, vir_value *x);
/* Between an element as it lies in a buffer, and its value. */
vir_value *vir_wire_widen(wire_reader *r, vir_value *element);
vir_value *vir_wire_narrow(wire_reader *r, vir_value *x, const vir_type *element);

/* quantized.c. The first three note what a new value stands for, if it is or may be a code. */
void vir_wire_note_load(wire_reader *r, const wire_buffer *buffer, vir_value *index, vir_value *code);
void vir_wire_note_select(wire_reader *r, vir_value *select, vir_values arms);
void vir_wire_note_merge(wire_reader *r, vir_values merged, vir_values sources);
/* What a cast to `target` starts from: for a code on its way to a float, the number that it stands for. */
vir_value *vir_wire_cast_operand(wire_reader *r, vir_value *x, const vir_type *target);
/* The element that stands for the float `x` at `index`. */
vir_value *vir_wire_quantize(wire_reader *r, const wire_buffer *buffer, vir_value *index, vir_value *x);

/* memory.c */
vir_value *vir_wire_load(wire_reader *r, const wire_buffer *buffer, vir_value *index);
void vir_wire_store(wire_reader *r, const wire_buffer *buffer, vir_value *index, vir_value *x);
/* `operands` are the index, the expected value if there is one, and the value. */
vir_value *vir_wire_atomic(wire_reader *r, wire_operator op, const wire_buffer *buffer, vir_values operands);
/* Copies `size` bytes, or as many as the destination has room for. Past its end the source gives zeros. */
void vir_wire_copy_bytes(vir_builder *b, vir_value *destination, vir_value *to, vir_value *source, vir_value *from,
                         vir_value *size);

/* async.c */
void vir_wire_begin_transfers(wire_reader *r);
void vir_wire_async_start(wire_reader *r, vir_value *offset, vir_value *size);
void vir_wire_async_wait(wire_reader *r, wire_string tag);
/* Traps a lane that ends here with a transfer pending. */
void vir_wire_end_transfers(wire_reader *r);

static inline vir_value *vir_wire_lane(vir_builder *b, vir_value *vector, uint32_t lane) {
  return vir_extract(b, vector, vir_const_u32(b, lane));
}

#endif
