/* Expressions. Every operand is evaluated, from left to right. */
#include "wire/reader.h"

enum { F32_EXPONENT = 0x7f800000, F32_FRACTION = 0x007fffff, F32_QUIET_NAN = 0x7fc00000 };

static uint32_t canonical_f32(uint32_t bits) {
  if ((bits & F32_EXPONENT) == F32_EXPONENT && bits & F32_FRACTION)
    return F32_QUIET_NAN;
  return bits & F32_EXPONENT ? bits : bits & ~(uint32_t)F32_FRACTION;
}

static vir_values read_operands(wire_reader *r, uint32_t count) {
  vir_values operands = vir_new_values(r->b, count);
  for (uint32_t i = 0; i < count; i++)
    operands.items[i] = vir_wire_expression(r);
  return operands;
}

static vir_value *read_id(const wire_reader *r, vir_op op) {
  uint8_t axis = vir_take_u8(r->in);
  if (axis > 2)
    WIRE_REFUSE(r, WIRE_NO_MEANING, "this id has axis %u\nnote: use 0, 1 or 2, for x, y or z", axis);
  return vir_build_axis(r->b, op, axis);
}

static vir_value *subgroup_local_id(const wire_reader *r) {
  vir_builder *b = r->b;
  const uint32_t *size = r->file->workgroup;
  vir_value *linear = vir_build_axis(b, VIR_OP_LOCAL_ID, 0);
  uint64_t stride = 1;
  for (unsigned axis = 1; axis < 3; axis++) {
    stride *= size[axis - 1];
    if (size[axis] > 1)
      linear = vir_add(b, linear, vir_build_imm(b, VIR_OP_MUL, vir_build_axis(b, VIR_OP_LOCAL_ID, axis), stride));
  }
  return vir_build_imm(b, VIR_OP_AND, linear, VIR_SUBGROUP_SIZE - 1);
}

static vir_value *read_load(wire_reader *r) {
  const wire_buffer *buffer = vir_take_buffer(r->file, r->in);
  return vir_wire_load(r, buffer, vir_wire_index(r, vir_wire_expression(r)));
}

static vir_value *read_unary(wire_reader *r) {
  wire_operator op = vir_take_operator(r->in, WIRE_LAST_UNARY, "unary operator");
  return vir_wire_unary(r, op, vir_wire_expression(r));
}

static vir_value *read_binary(wire_reader *r) {
  wire_operator op = vir_take_operator(r->in, WIRE_LAST_BINARY, "binary operator");
  vir_value *left = vir_wire_expression(r);
  return vir_wire_binary(r, op, left, vir_wire_expression(r));
}

static vir_value *read_select(wire_reader *r) {
  vir_value **operands = read_operands(r, 3).items;
  return vir_wire_select(r, operands[0], operands[1], operands[2]);
}

static vir_value *read_cast(wire_reader *r) {
  wire_type target = vir_take_cast_type(r->in, 1);
  return vir_wire_cast(r, vir_wire_expression(r), target);
}

static vir_value *read_atomic(wire_reader *r) {
  wire_operator op = vir_take_operator(r->in, WIRE_LAST_ATOMIC, "atomic operator");
  vir_take_u8(r->in); /* The ordering. The IR's atomics have the strongest. */
  const wire_buffer *buffer = vir_take_buffer(r->file, r->in);
  vir_value *index = vir_wire_expression(r);
  bool has_expected = vir_take_u8(r->in) != 0;
  return vir_wire_atomic(r, op, buffer, vir_prepend(r->b, index, read_operands(r, has_expected ? 2 : 1)));
}

static vir_value *read_subgroup_reduce(wire_reader *r) {
  uint8_t tag = vir_take_u8(r->in);
  return vir_wire_subgroup_reduce(r, tag, vir_wire_expression(r));
}

static vir_value *read_shuffle(wire_reader *r) {
  vir_value *value = vir_wire_expression(r);
  return vir_wire_shuffle(r, value, vir_wire_expression(r));
}

static vir_value *read_call_argument(wire_reader *r) {
  if (r->in->bytes[r->in->at] != WIRE_BUFFER_REFERENCE)
    return vir_wire_expression(r);
  vir_take_u8(r->in);
  return vir_take_buffer(r->file, r->in)->value;
}

static vir_value *read_call(wire_reader *r) {
  const char *callee = vir_string_to_name(&r->b->context->scratch, vir_take_string(r->in));
  vir_values arguments = vir_new_values(r->b, vir_take_u32(r->in));
  for (uint32_t i = 0; i < arguments.count; i++)
    arguments.items[i] = read_call_argument(r);
  return vir_wire_foreign(r, &vir_u32, arguments, "call of %s", callee);
}

static vir_value *read_extension(wire_reader *r) {
  static const struct {
    const char *kind;
    const vir_type *type;
  } literals[] = {{"vyre.literal.u64", &vir_u64}, {"vyre.literal.i64", &vir_i64}, {"vyre.literal.f64", &vir_f64}};

  wire_string kind = vir_take_string(r->in);
  for (size_t i = 0; i < VIR_COUNT(literals); i++) {
    if (!vir_string_is(kind, literals[i].kind))
      continue;
    uint32_t size = vir_take_u32(r->in);
    if (size != sizeof(uint64_t))
      WIRE_REFUSE(r, WIRE_BAD_LENGTH, "a %s has 8 bytes, not %u", literals[i].kind, size);
    return vir_const(r->b, literals[i].type, vir_take_fixed(r->in, size));
  }
  return vir_wire_foreign_extension(r, &vir_u32, kind, vir_take_opaque_payload(r->in));
}

static vir_value *read_tagged(wire_reader *r, wire_expression tag) {
  vir_builder *b = r->b;
  switch (tag) {
  case WIRE_LITERAL_U32: return vir_const_u32(b, vir_take_u32(r->in));
  case WIRE_LITERAL_I32: return vir_const(b, &vir_i32, vir_take_u32(r->in));
  case WIRE_LITERAL_F32: return vir_const(b, &vir_f32, canonical_f32(vir_take_u32(r->in)));
  case WIRE_LITERAL_BOOL: return vir_const_bool(b, vir_take_u8(r->in) != 0);
  case WIRE_VARIABLE: return vir_wire_take_variable(r)->value;
  case WIRE_LOAD: return read_load(r);
  case WIRE_BUFFER_LENGTH: return vir_len(b, vir_take_buffer(r->file, r->in)->value);
  case WIRE_INVOCATION_ID: return read_id(r, VIR_OP_GLOBAL_ID);
  case WIRE_WORKGROUP_ID: return read_id(r, VIR_OP_GROUP_ID);
  case WIRE_LOCAL_ID: return read_id(r, VIR_OP_LOCAL_ID);
  case WIRE_UNARY: return read_unary(r);
  case WIRE_BINARY: return read_binary(r);
  case WIRE_SELECT: return read_select(r);
  case WIRE_FMA: return vir_wire_fma(r, read_operands(r, 3));
  case WIRE_CAST: return read_cast(r);
  case WIRE_ATOMIC: return read_atomic(r);
  case WIRE_SUBGROUP_REDUCE: return read_subgroup_reduce(r);
  case WIRE_SUBGROUP_SHUFFLE: return read_shuffle(r);
  case WIRE_SUBGROUP_BALLOT: return vir_build(b, VIR_OP_BALLOT, VIR_VALUES(vir_wire_truth(r, vir_wire_expression(r))));
  case WIRE_SUBGROUP_LOCAL_ID: return subgroup_local_id(r);
  case WIRE_SUBGROUP_SIZE: return vir_const_u32(b, VIR_SUBGROUP_SIZE);
  case WIRE_CALL: return read_call(r);
  case WIRE_OPAQUE_EXPRESSION: return read_extension(r);
  case WIRE_BUFFER_REFERENCE: break;
  }
  WIRE_REFUSE(r, WIRE_NO_MEANING, "a BufferRef can only be the argument of a Call\nnote: use a Load or a BufLen");
}

vir_value *vir_wire_expression(wire_reader *r) {
  vir_loc outer = r->b->loc;
  r->b->loc = vir_loc_at(r->in->at);
  vir_value *value = read_tagged(r, vir_take_u8(r->in));
  r->b->loc = outer;
  return value;
}
