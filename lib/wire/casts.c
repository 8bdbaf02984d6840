/* Casts, and the conversions that a use of a value implies. */
#include "wire/reader.h"

/* Whether the type is a float of 4 or 8 bits, which no operator takes. */
static bool is_code(const vir_type *type) { return vir_is_float(type) && type->bits <= 8; }

/* The type in which the value of such an element is held. */
static const vir_type *held_type(const vir_type *element) {
  const vir_type *storage = vir_storage_type(element);
  if (vir_is_int(storage) && (storage->bits == 8 || storage->bits == 16))
    return storage->is_signed ? &vir_i32 : &vir_u32;
  return vir_is_half(storage) ? &vir_f32 : storage;
}

/* Word `index` of an integer, a bool or a vector, or zero past its last. */
static vir_value *word_of(vir_builder *b, vir_value *x, uint32_t index) {
  if (index > 0 && index >= x->type->bits / 32)
    return vir_const_u32(b, 0);
  if (x->type->lanes > 1)
    return vir_wire_lane(b, x, index);
  return vir_convert(b, index ? vir_build_imm(b, VIR_OP_SHR, x, 32) : x, &vir_u32);
}

static vir_value *to_vector(vir_builder *b, vir_value *x, const vir_type *type) {
  vir_values words = vir_new_values(b, type->lanes);
  for (uint32_t i = 0; i < words.count; i++)
    words.items[i] = word_of(b, x, i);
  return vir_build(b, VIR_OP_VECTOR, words);
}

/* The scalar that stands for a vector on its way to `type`. */
static vir_value *from_vector(vir_builder *b, vir_value *x, const vir_type *type) {
  if (type == &vir_bool)
    return vir_reduce(b, VIR_OP_OR, x);
  if (type->bits < 64)
    return word_of(b, x, 0);
  vir_value *low = vir_convert(b, word_of(b, x, 0), &vir_u64);
  vir_value *high = vir_convert(b, word_of(b, x, 1), &vir_u64);
  return vir_or(b, low, vir_build_imm(b, VIR_OP_SHL, high, 32));
}

static vir_value *no_cast(wire_reader *r, vir_value *x, const vir_type *type, const char *name) {
  return vir_wire_mistyped(r, type, VIR_VALUES(x), vir_format(&r->b->context->scratch, "a cast to %s", name));
}

static vir_value *code_bits(vir_builder *b, vir_value *x) {
  return is_code(x->type) ? vir_bitcast(b, x, vir_int_type(x->type->bits, false)) : x;
}

vir_value *vir_wire_convert(wire_reader *r, vir_value *x, const vir_type *type) {
  vir_builder *b = r->b;
  if (x->type == type)
    return x;
  if (type->lanes == WIRE_TAIL_LANES)
    return no_cast(r, x, type, "Bytes");
  if (type->lanes > 1 && vir_is_float(x->type))
    return no_cast(r, x, type, type->name);
  if (vir_is_tail(x))
    x = vir_wire_lane(b, x, WIRE_TAIL_WORD);
  if (type->lanes > 1)
    return to_vector(b, x, type);
  if (x->type->lanes > 1)
    x = from_vector(b, x, type);
  if (type == &vir_bool && vir_is_arithmetic(x->type))
    return vir_build_imm(b, VIR_OP_NE, x, 0);
  return vir_convert(b, x, type);
}

vir_value *vir_wire_truth(wire_reader *r, vir_value *x) { return vir_wire_convert(r, code_bits(r->b, x), &vir_bool); }
vir_value *vir_wire_index(wire_reader *r, vir_value *x) { return vir_wire_convert(r, code_bits(r->b, x), &vir_u32); }

vir_value *vir_wire_widen(wire_reader *r, vir_value *element) {
  return vir_convert(r->b, vir_bitcast(r->b, element, vir_lane_type(vir_storage_type(element->type))),
                     vir_lane_type(held_type(element->type)));
}

vir_value *vir_wire_narrow(wire_reader *r, vir_value *x, const vir_type *element) {
  const vir_type *storage = vir_storage_type(element);
  bool rounds_f32 = x->type == &vir_f32 && is_code(storage);
  x = vir_wire_convert(r, x, vir_is_half(storage) || rounds_f32 ? &vir_f32 : storage);
  /* The float mode flushes arithmetic, but it touches neither a copy nor the bits of a NaN. */
  if (x->type == &vir_f32 && !vir_is_const(x))
    x = vir_canonical(r->b, x);
  return vir_bitcast(r->b, vir_convert(r->b, x, vir_lane_type(storage)), vir_lane_type(element));
}

vir_value *vir_wire_cast(wire_reader *r, vir_value *x, wire_type target) {
  if (target.element->kind == VIR_TYPE_OPAQUE)
    return vir_wire_foreign(r, &vir_u32, VIR_VALUES(x), "cast to %s", target.name);
  x = vir_wire_cast_operand(r, x, target.element);
  if (target.tag == WIRE_TYPE_BOOL)
    return vir_wire_convert(r, x, &vir_bool);
  if (target.tag == WIRE_TYPE_BYTES)
    return vir_wire_convert(r, x, vir_vector_type(r->b->context, &vir_u32, WIRE_TAIL_LANES));
  const vir_type *storage = vir_storage_type(target.element);
  if (held_type(storage) == storage && !is_code(storage))
    return vir_wire_convert(r, x, storage);
  return vir_wire_widen(r, vir_wire_narrow(r, x, storage));
}
