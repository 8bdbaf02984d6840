/* Loads, stores and atomics. */
#include "wire/reader.h"
#include "wire/tags.h"

static bool is_opaque(const wire_buffer *buffer) { return buffer->type.element->kind == VIR_TYPE_OPAQUE; }
static bool is_quantized(const wire_buffer *buffer) { return buffer->type.element->kind == VIR_TYPE_QUANTIZED; }
static bool holds_bytes(const wire_buffer *buffer) { return buffer->type.tag == WIRE_TYPE_BYTES; }

/* An offset that would wrap stays out of bounds. */
static vir_value *byte_after(vir_builder *b, vir_value *offset, uint32_t distance) {
  return distance ? vir_build_imm(b, VIR_OP_ADD_SAT, offset, distance) : offset;
}

static vir_value *load_tail(vir_builder *b, const wire_buffer *buffer, vir_value *offset) {
  vir_value *word = NULL;
  for (uint32_t i = 0; i < sizeof(uint32_t); i++) {
    vir_value *byte = vir_convert(b, vir_load(b, buffer->value, byte_after(b, offset, i)), &vir_u32);
    word = word ? vir_or(b, word, vir_build_imm(b, VIR_OP_SHL, byte, UINT64_C(8) * i)) : byte;
  }
  return vir_build(b, VIR_OP_VECTOR, VIR_VALUES(word, offset, vir_const_u32(b, buffer->index)));
}

vir_value *vir_wire_load(wire_reader *r, const wire_buffer *buffer, vir_value *index) {
  if (is_opaque(buffer))
    return vir_wire_foreign(r, &vir_u32, VIR_VALUES(buffer->value, index), "load of %s", buffer->type.name);
  if (holds_bytes(buffer))
    return load_tail(r->b, buffer, index);
  vir_value *x = vir_wire_widen(r, vir_load(r->b, buffer->value, index));
  if (is_quantized(buffer))
    vir_wire_note_load(r, buffer, index, x);
  return x;
}

static void need_writable(const wire_reader *r, const wire_buffer *buffer) {
  if (buffer->access != WIRE_WORKGROUP && buffer->param.info.role == VIR_ROLE_IN)
    WIRE_REFUSE(r, WIRE_NO_MEANING, "buffer '%s' is read-only, and this writes to it\nnote: declare it ReadWrite",
                buffer->param.info.name);
}

void vir_wire_copy_bytes(vir_builder *b, vir_value *destination, vir_value *to, vir_value *source, vir_value *from,
                         vir_value *size) {
  bool overlaps = destination == source;
  destination = vir_view(b, destination, &vir_u8);
  source = overlaps ? destination : vir_view(b, source, &vir_u8);
  size = vir_min(b, size, vir_sub_sat(b, vir_len(b, destination), to));
  vir_value *i = vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), size, 1, VIR_NO_VALUES));
  if (overlaps) {
    vir_value *backwards = vir_sub(b, vir_build_imm(b, VIR_OP_SUB, size, 1), i);
    i = vir_select(b, vir_gt(b, to, from), backwards, i);
  }
  vir_value *byte = vir_load(b, source, vir_add_sat(b, from, i));
  vir_store(b, destination, vir_add(b, to, i), byte);
  vir_end(b, VIR_NO_VALUES);
}

/* A tail may have come through a variable or a Select, so it can be of any Bytes buffer of the phase. */
static void store_tail(const wire_reader *r, const wire_buffer *buffer, vir_value *offset, vir_value *tail) {
  vir_builder *b = r->b;
  const wire_phase *phase = vir_wire_phase(r);
  vir_value *origin = vir_wire_lane(b, tail, WIRE_TAIL_BUFFER);
  vir_value *from = vir_wire_lane(b, tail, WIRE_TAIL_OFFSET);
  for (size_t i = 0; i < phase->buffers.count; i++) {
    const wire_buffer *source = phase->buffers.items[i];
    if (!holds_bytes(source))
      continue;
    vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, origin, source->index));
    vir_wire_copy_bytes(b, buffer->value, offset, source->value, from, vir_sub_sat(b, vir_len(b, source->value), from));
    vir_end(b, VIR_NO_VALUES);
  }
}

static void store_word_as_bytes(vir_builder *b, const wire_buffer *buffer, vir_value *offset, vir_value *word) {
  for (uint32_t i = 0; i < sizeof(uint32_t); i++) {
    vir_value *byte = vir_convert(b, i ? vir_build_imm(b, VIR_OP_SHR, word, UINT64_C(8) * i) : word, &vir_u8);
    vir_store(b, buffer->value, byte_after(b, offset, i), byte);
  }
}

/* What vyre writes to a buffer of floats for a word that its validator did not check: the bits, but zero for a half. */
static vir_value *word_as_float(vir_builder *b, vir_value *word, const vir_type *type) {
  if (type->bits == 16)
    return vir_const(b, &vir_f32, 0);
  return vir_bitcast(b, vir_convert(b, word, vir_int_type(type->bits, false)), type);
}

/* A store converts among the integers and rounds a float, but turns one into the other only to quantize. */
void vir_wire_store(wire_reader *r, const wire_buffer *buffer, vir_value *index, vir_value *x) {
  vir_builder *b = r->b;
  const vir_type *storage = vir_storage_type(buffer->type.element);
  need_writable(r, buffer);
  if (r->has_unchecked && x->type == &vir_u32 && vir_is_float(storage))
    x = word_as_float(b, x, storage);
  bool changes_float = vir_is_float(x->type) && x->type != storage;
  if (changes_float)
    x = vir_wire_cast_operand(r, x, &vir_f32);
  if (is_opaque(buffer))
    vir_wire_foreign(r, &vir_void, VIR_VALUES(buffer->value, index, x), "store of %s", buffer->type.name);
  else if (is_quantized(buffer) && changes_float)
    vir_store(b, buffer->value, index, vir_wire_quantize(r, buffer, index, x));
  else if (vir_is_float(x->type) != vir_is_float(storage))
    vir_wire_mistyped(r, &vir_void, VIR_VALUES(x),
                      vir_format(&b->context->scratch, "a store to a buffer of %s", buffer->type.name));
  else if (!holds_bytes(buffer))
    vir_store(b, buffer->value, index, vir_wire_narrow(r, x, buffer->type.element));
  else if (vir_is_tail(x))
    store_tail(r, buffer, index, x);
  else
    store_word_as_bytes(b, buffer, index, vir_wire_convert(r, x, &vir_u32));
}

static vir_value *fetch_nand(vir_builder *b, vir_value *buffer, vir_value *index, vir_value *x) {
  vir_value *loop = vir_begin_while(b, vir_const_bool(b, true), VIR_VALUES(vir_const_u32(b, 0)));
  vir_value *guess = vir_loop_carried(loop).items[0];
  vir_value *old = vir_build(b, VIR_OP_ATOMIC_CAS, VIR_VALUES(buffer, index, guess, vir_not(b, vir_and(b, guess, x))));
  return vir_end(b, VIR_VALUES(vir_ne(b, old, guess), old)).items[0];
}

/* A `while` stands for FetchNand, which the IR lacks. */
static const struct {
  const char *name;
  vir_op op, combine;
} atomics[WIRE_LAST_ATOMIC + 1] = {
    [0x01] = {"Add", VIR_OP_ATOMIC, VIR_OP_ADD},
    [0x02] = {"Or", VIR_OP_ATOMIC, VIR_OP_OR},
    [0x03] = {"And", VIR_OP_ATOMIC, VIR_OP_AND},
    [0x04] = {"Xor", VIR_OP_ATOMIC, VIR_OP_XOR},
    [0x05] = {"Min", VIR_OP_ATOMIC, VIR_OP_MIN},
    [0x06] = {"Max", VIR_OP_ATOMIC, VIR_OP_MAX},
    [0x07] = {"Exchange", .op = VIR_OP_ATOMIC_SWAP},
    [0x08] = {"CompareExchange", .op = VIR_OP_ATOMIC_CAS},
    [0x09] = {"CompareExchangeWeak", .op = VIR_OP_ATOMIC_CAS},
    [0x0a] = {"FetchNand", .op = VIR_OP_WHILE},
    [0x0b] = {"LruUpdate", VIR_OP_ATOMIC, VIR_OP_MAX},
};

uint8_t vir_wire_atomic_tag(vir_op op, vir_op combine) {
  for (unsigned tag = 1; tag <= WIRE_LAST_ATOMIC; tag++)
    if (atomics[tag].op == op && (op != VIR_OP_ATOMIC || atomics[tag].combine == combine))
      return (uint8_t)tag;
  return 0;
}

vir_value *vir_wire_atomic(wire_reader *r, wire_operator op, const wire_buffer *buffer, vir_values operands) {
  vir_values args = vir_prepend(r->b, buffer->value, operands);
  if (op.tag == WIRE_EXTENSION)
    return vir_wire_foreign(r, &vir_u32, args, "extension atomic 0x%08x", op.extension);
  need_writable(r, buffer);
  if (buffer->type.element != &vir_u32)
    WIRE_REFUSE(r, WIRE_BAD_TYPE, "an atomic needs a buffer of U32, but '%s' holds %s\nnote: declare it as U32",
                buffer->param.info.name, buffer->type.name);
  bool compares = atomics[op.tag].op == VIR_OP_ATOMIC_CAS;
  if (operands.count != (compares ? 3 : 2))
    WIRE_REFUSE(r, WIRE_NO_MEANING, "atomic %s %s expected value\nnote: only the two CompareExchange forms have one",
                atomics[op.tag].name, compares ? "needs an" : "takes no");
  for (uint32_t i = 1; i < args.count; i++)
    args.items[i] = vir_wire_index(r, args.items[i]);
  if (atomics[op.tag].op == VIR_OP_WHILE)
    return fetch_nand(r->b, args.items[0], args.items[1], args.items[2]);
  return vir_build_combining(r->b, atomics[op.tag].op, atomics[op.tag].combine, args);
}
