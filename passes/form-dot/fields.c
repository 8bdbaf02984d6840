/* No spelling is matched. An expression that depends on only a few bits of one word is evaluated on all their values,
 * and the table tells what it is. So a sign may be extended by a select, by shifts or by xor, in integers or floats. */
#include "passes/form-dot/fields.h"

#include "analysis/interval.h"
#include "interp/scalar.h"
#include "ir/number.h"

enum { MOST_STEPS = 48, WIDEST_FIELD = 8 };

/* The search for the bits that an expression depends on. */
typedef struct trace {
  const vir_value *word;
  uint64_t bits;
  unsigned steps;
} trace;

/* `bits`, of a value that extends one of `type`, as bits of that one. */
static uint64_t before_extension(const vir_type *type, uint64_t bits) {
  uint64_t ones = vir_lane_mask(type);
  return (bits & ones) | (type->is_signed && bits > ones ? ones / 2 + 1 : 0);
}

/* If `inst` only moves, masks or flips the bits of its first operand, turns `bits` into those that they come from. */
static bool moves_bits(const vir_value *inst, uint64_t *bits) {
  if (!vir_op_is(inst->op, VIR_LANEWISE) || !vir_is_int(inst->type) || !vir_is_int(vir_arg(inst, 0)->type))
    return false;
  const vir_type *from = vir_arg(inst, 0)->type;
  const vir_value *last = vir_arg(inst, inst->args.count - 1);
  if (from->bits > 32 || (inst->args.count > 1 && !vir_is_const(last)))
    return false;
  switch (inst->op) {
  case VIR_OP_AND: *bits &= last->imm; return true;
  case VIR_OP_OR: *bits &= ~last->imm; return true;
  case VIR_OP_SHL: *bits >>= last->imm % from->bits; return true;
  case VIR_OP_SHR: *bits = before_extension(from, *bits << last->imm % from->bits); return true;
  case VIR_OP_CONVERT: *bits = before_extension(from, *bits); return true;
  case VIR_OP_XOR:
  case VIR_OP_NOT:
  case VIR_OP_BITCAST: return true;
  default: return false;
  }
}

/* Whether `bits` of `value` depend on nothing but some bits of the trace's word. */
static bool follow(trace *t, const vir_value *value, uint64_t bits) {
  if (++t->steps > MOST_STEPS || value->type->lanes != 1)
    return false;
  if (vir_is_const(value))
    return true;
  if (moves_bits(value, &bits))
    return follow(t, vir_arg(value, 0), bits);
  if (vir_is_int(value->type) && value->type->bits == 32 && bits != UINT32_MAX) {
    bool is_same = !t->word || t->word == value;
    t->word = value;
    t->bits |= bits;
    return is_same;
  }
  if (!vir_op_is(value->op, VIR_LANEWISE) || vir_op_is(value->op, VIR_MATH))
    return false;
  for (uint32_t i = 0; i < value->args.count; i++)
    if (!follow(t, vir_arg(value, i), vir_lane_mask(vir_arg(value, i)->type)))
      return false;
  return true;
}

/* It takes the ways that `follow` took, or shorter ones. */
static uint64_t evaluate(const vir_func *func, const vir_value *value, const vir_value *word, uint64_t bits) {
  if (value == word || vir_is_const(value))
    return value == word ? bits : value->imm;
  uint64_t args[3] = {0};
  for (uint32_t i = 0; i < value->args.count; i++)
    args[i] = evaluate(func, vir_arg(value, i), word, bits);
  return vir_eval_lane(value->op, vir_arg(value, value->args.count - 1)->type, value->type, args, func->float_mode);
}

/* An integer is read as signed: products wrap alike either way. */
static double number_of(const vir_type *type, uint64_t bits) {
  return vir_is_int(type) ? (double)vir_sign_extend(type, bits) : vir_float_value(type, bits);
}

static uint64_t bits_of(const vir_type *type, int32_t number) {
  return vir_is_int(type) ? (uint64_t)number & vir_lane_mask(type) : vir_float_bits(type, number);
}

/* Whether `value` is the field for some bias, which it sets. Comparing bits leaves out -0. */
static bool fits_table(const vir_func *func, const vir_value *value, vir_word_field *field) {
  double bias = number_of(value->type, evaluate(func, value, field->word, (uint64_t)field->flip << field->offset));
  if (!(bias >= INT8_MIN && bias <= UINT8_MAX))
    return false;
  field->bias = (int32_t)bias;
  for (uint32_t code = 0; code < 1U << field->width; code++) {
    uint64_t expected = bits_of(value->type, (int32_t)(code ^ field->flip) + field->bias);
    if (evaluate(func, value, field->word, (uint64_t)code << field->offset) != expected)
      return false;
  }
  return vir_greatest_of(*field) <= (field->bias < 0 ? INT8_MAX : UINT8_MAX);
}

bool vir_read_field(const vir_func *func, const vir_value *value, vir_word_field *field) {
  trace t = {0};
  if (!follow(&t, value, vir_lane_mask(value->type)) || !t.bits)
    return false;
  uint32_t offset = vir_trailing_zeros(t.bits);
  *field = (vir_word_field){.word = t.word, .offset = offset, .width = 64 - (uint32_t)__builtin_clzll(t.bits) - offset};
  if (field->width > WIDEST_FIELD)
    return false;
  if (fits_table(func, value, field))
    return true;
  field->flip = 1U << (field->width - 1);
  return fits_table(func, value, field);
}

typedef struct search {
  const vir_func *func;
  const vir_field_product **products;
  bool has_any;
} search;

/* Whether the op gives the same number, if its operand is a product of bytes. A u32 would lose the sign. */
static bool keeps_product(const vir_value *inst) {
  if (inst->op == VIR_OP_BITCAST)
    return vir_is_int(inst->type) && vir_is_int(vir_arg(inst, 0)->type);
  return inst->op == VIR_OP_CONVERT && vir_arg(inst, 0)->type == &vir_i32 && inst->type->bits >= 32;
}

static void find_product(const vir_value *inst, void *data) {
  search *s = data;
  if (keeps_product(inst))
    s->products[inst->id] = s->products[vir_arg(inst, 0)->id];
  bool multiplies = inst->op == VIR_OP_MUL || inst->op == VIR_OP_FMA;
  vir_field_product product;
  if (!multiplies || (vir_is_float(inst->type) && inst->type->bits < 32) ||
      !vir_read_field(s->func, vir_arg(inst, 0), &product.x) || !vir_read_field(s->func, vir_arg(inst, 1), &product.y))
    return;
  vir_field_product *kept = VIR_NEW(&s->func->module->context->scratch, vir_field_product, 1);
  /* In one order, however each product is written. */
  bool swaps =
      product.x.word == product.y.word ? product.x.offset > product.y.offset : product.x.word->id > product.y.word->id;
  *kept = swaps ? (vir_field_product){product.y, product.x} : product;
  s->products[inst->id] = kept;
  s->has_any = true;
}

const vir_field_product **vir_find_products(const vir_func *func) {
  search s = {func, VIR_SIDE_ARRAY(func->body, const vir_field_product *), false};
  vir_walk(func->body->region, find_product, &s);
  return s.has_any ? s.products : NULL;
}
