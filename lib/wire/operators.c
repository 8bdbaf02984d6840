/* Operators: the types that each takes, and the ops that it becomes. */
#include "wire/reader.h"
#include "wire/tags.h"

#include <math.h>

/* Classes of types. An operator on TRUTH takes any value, as a bool. */
enum { INT = 1 << 0, FLOAT = 1 << 1, BOOL = 1 << 2, TRUTH = 1 << 3, NUMBER = INT | FLOAT };

/* Marks an operator that vyre's validator lets pass on operands of any one type. */
enum { UNCHECKED = 1 << 4 };

typedef struct operator_info {
  const char *name;
  unsigned takes;
  vir_op op;
  vir_value *(*build)(vir_builder *b, vir_values operands); /* In place of `op`, unless it is NULL. */
} operator_info;

static unsigned class_of(const vir_value *x) {
  if (x->type == &vir_bool)
    return BOOL;
  if (x->type->lanes > 1 || !vir_is_arithmetic(x->type))
    return 0;
  return vir_is_int(x->type) ? INT : FLOAT;
}

static vir_value *as_unsigned(vir_builder *b, vir_value *x) {
  return vir_convert(b, x, vir_int_type(x->type->bits, false));
}

static vir_value *abs_diff(vir_builder *b, vir_values operands) {
  vir_value *greater = vir_build(b, VIR_OP_MAX, operands);
  return as_unsigned(b, vir_sub(b, greater, vir_build(b, VIR_OP_MIN, operands)));
}

static vir_value *unsigned_mul_high(vir_builder *b, vir_values operands) {
  vir_value *x = as_unsigned(b, operands.items[0]);
  vir_value *y = as_unsigned(b, operands.items[1]);
  return vir_convert(b, vir_mul_high(b, x, y), operands.items[0]->type);
}

static vir_value *sign_bits(vir_builder *b, vir_value *x) { return vir_build_imm(b, VIR_OP_SHR, x, x->type->bits - 1); }

static vir_value *saturating_mul(vir_builder *b, vir_values operands) {
  vir_value *low = vir_build(b, VIR_OP_MUL, operands);
  vir_value *high = vir_build(b, VIR_OP_MUL_HIGH, operands);
  const vir_type *type = low->type;
  if (!type->is_signed)
    return vir_select(b, vir_build_imm(b, VIR_OP_EQ, high, 0), low, vir_const(b, type, UINT64_MAX));
  vir_value *bound = vir_build_imm(b, VIR_OP_XOR, sign_bits(b, high), vir_lane_mask(type) >> 1);
  return vir_select(b, vir_eq(b, high, sign_bits(b, low)), low, bound);
}

static vir_value *with_float(vir_builder *b, vir_op op, vir_value *x, double number) {
  return vir_build(b, op, VIR_VALUES(x, vir_const_float(b, x->type, number)));
}

static vir_value *sign(vir_builder *b, vir_values operands) {
  vir_value *x = operands.items[0];
  vir_value *zero = vir_const(b, x->type, 0);
  vir_value *unit = vir_copysign(b, vir_const_float(b, x->type, 1), x);
  vir_value *of_number = vir_select(b, vir_eq(b, x, zero), zero, unit);
  return vir_select(b, vir_ne(b, x, x), x, of_number);
}

static vir_value *is_nan(vir_builder *b, vir_values operands) {
  return vir_ne(b, operands.items[0], operands.items[0]);
}

static vir_value *is_infinite(vir_builder *b, vir_values operands) {
  return with_float(b, VIR_OP_EQ, vir_build(b, VIR_OP_ABS, operands), INFINITY);
}

static vir_value *is_finite(vir_builder *b, vir_values operands) {
  return with_float(b, VIR_OP_LT, vir_build(b, VIR_OP_ABS, operands), INFINITY);
}

static vir_value *reciprocal(vir_builder *b, vir_values operands) {
  return vir_div(b, vir_const_float(b, operands.items[0]->type, 1), operands.items[0]);
}

static vir_value *inverse_sqrt(vir_builder *b, vir_values operands) {
  return reciprocal(b, VIR_VALUES(vir_build(b, VIR_OP_SQRT, operands)));
}

static vir_value *unpack(vir_builder *b, vir_values operands, unsigned shift, uint32_t mask) {
  vir_value *word = vir_convert(b, operands.items[0], &vir_u32);
  return vir_build_imm(b, VIR_OP_AND, shift ? vir_build_imm(b, VIR_OP_SHR, word, shift) : word, mask);
}

static vir_value *unpack4_low(vir_builder *b, vir_values operands) { return unpack(b, operands, 0, 0xf); }
static vir_value *unpack4_high(vir_builder *b, vir_values operands) { return unpack(b, operands, 4, 0xf); }
static vir_value *unpack8_low(vir_builder *b, vir_values operands) { return unpack(b, operands, 0, 0xff); }
static vir_value *unpack8_high(vir_builder *b, vir_values operands) { return unpack(b, operands, 24, 0xff); }

static const operator_info binary_operators[WIRE_LAST_BINARY + 1] = {
    [0x01] = {"Add", NUMBER, .op = VIR_OP_ADD},
    [0x02] = {"Sub", NUMBER, .op = VIR_OP_SUB},
    [0x03] = {"Mul", NUMBER, .op = VIR_OP_MUL},
    [0x04] = {"Div", NUMBER, .op = VIR_OP_DIV},
    [0x05] = {"Mod", INT, .op = VIR_OP_REM},
    [0x06] = {"BitAnd", INT, .op = VIR_OP_AND},
    [0x07] = {"BitOr", INT, .op = VIR_OP_OR},
    [0x08] = {"BitXor", INT, .op = VIR_OP_XOR},
    [0x09] = {"Shl", INT, .op = VIR_OP_SHL},
    [0x0a] = {"Shr", INT, .op = VIR_OP_SHR},
    [0x0b] = {"Eq", NUMBER | BOOL, .op = VIR_OP_EQ},
    [0x0c] = {"Ne", NUMBER | BOOL, .op = VIR_OP_NE},
    [0x0d] = {"Lt", NUMBER | UNCHECKED, .op = VIR_OP_LT},
    [0x0e] = {"Gt", NUMBER | UNCHECKED, .op = VIR_OP_GT},
    [0x0f] = {"Le", NUMBER | UNCHECKED, .op = VIR_OP_LE},
    [0x10] = {"Ge", NUMBER | UNCHECKED, .op = VIR_OP_GE},
    [0x11] = {"And", TRUTH, .op = VIR_OP_AND},
    [0x12] = {"Or", TRUTH, .op = VIR_OP_OR},
    [0x13] = {"AbsDiff", INT | UNCHECKED, .build = abs_diff},
    [0x14] = {"Min", NUMBER, .op = VIR_OP_MIN},
    [0x15] = {"Max", NUMBER, .op = VIR_OP_MAX},
    [0x16] = {"SaturatingAdd", INT, .op = VIR_OP_ADD_SAT},
    [0x17] = {"SaturatingSub", INT, .op = VIR_OP_SUB_SAT},
    [0x18] = {"SaturatingMul", INT, .build = saturating_mul},
    [0x19] = {.name = "Shuffle"},
    [0x1a] = {.name = "Ballot"},
    [0x1b] = {.name = "WaveReduce"},
    [0x1c] = {.name = "WaveBroadcast"},
    [0x1d] = {"RotateLeft", INT, .op = VIR_OP_ROTL},
    [0x1e] = {"RotateRight", INT, .op = VIR_OP_ROTR},
    [0x1f] = {"WrappingAdd", INT | UNCHECKED, .op = VIR_OP_ADD},
    [0x20] = {"WrappingSub", INT | UNCHECKED, .op = VIR_OP_SUB},
    [0x21] = {"MulHigh", INT | UNCHECKED, VIR_OP_MUL_HIGH, unsigned_mul_high},
};

enum { FIRST_UNPACK = 0x20, LAST_UNPACK = 0x23 };

static const operator_info unary_operators[WIRE_LAST_UNARY + 1] = {
    [0x01] = {"Negate", NUMBER, .op = VIR_OP_NEG},
    [0x02] = {"BitNot", INT, .op = VIR_OP_NOT},
    [0x03] = {"LogicalNot", TRUTH, .op = VIR_OP_NOT},
    [0x04] = {"Popcount", INT, .op = VIR_OP_POPCOUNT},
    [0x05] = {"Clz", INT, .op = VIR_OP_CLZ},
    [0x06] = {"Ctz", INT, .op = VIR_OP_CTZ},
    [0x07] = {"ReverseBits", INT, .op = VIR_OP_BITREV},
    [0x08] = {"Cos", FLOAT, .op = VIR_OP_COS},
    [0x09] = {"Sin", FLOAT, .op = VIR_OP_SIN},
    [0x0a] = {"Abs", FLOAT, .op = VIR_OP_ABS},
    [0x0b] = {"Sqrt", FLOAT, .op = VIR_OP_SQRT},
    [0x0c] = {"Floor", FLOAT, .op = VIR_OP_FLOOR},
    [0x0d] = {"Ceil", FLOAT, .op = VIR_OP_CEIL},
    [0x0e] = {"Round", FLOAT, .op = VIR_OP_ROUND},
    [0x0f] = {"Trunc", FLOAT, .op = VIR_OP_TRUNC},
    [0x10] = {"Sign", FLOAT, .build = sign},
    [0x11] = {"IsNan", FLOAT, .build = is_nan},
    [0x12] = {"IsInf", FLOAT, .build = is_infinite},
    [0x13] = {"IsFinite", FLOAT, .build = is_finite},
    [0x14] = {"Exp", FLOAT, .op = VIR_OP_EXP},
    [0x15] = {"Log", FLOAT, .op = VIR_OP_LOG},
    [0x16] = {"Log2", FLOAT, .op = VIR_OP_LOG2},
    [0x17] = {"Exp2", FLOAT, .op = VIR_OP_EXP2},
    [0x18] = {"Tan", FLOAT, .op = VIR_OP_TAN},
    [0x19] = {"Acos", FLOAT, .op = VIR_OP_ACOS},
    [0x1a] = {"Asin", FLOAT, .op = VIR_OP_ASIN},
    [0x1b] = {"Atan", FLOAT, .op = VIR_OP_ATAN},
    [0x1c] = {"Tanh", FLOAT, .op = VIR_OP_TANH},
    [0x1d] = {"Sinh", FLOAT, .op = VIR_OP_SINH},
    [0x1e] = {"Cosh", FLOAT, .op = VIR_OP_COSH},
    [0x1f] = {"InverseSqrt", FLOAT, .build = inverse_sqrt},
    [0x20] = {"Unpack4Low", INT, .build = unpack4_low},
    [0x21] = {"Unpack4High", INT, .build = unpack4_high},
    [0x22] = {"Unpack8Low", INT, .build = unpack8_low},
    [0x23] = {"Unpack8High", INT, .build = unpack8_high},
    [0x24] = {"Reciprocal", FLOAT, .build = reciprocal},
};

static const operator_info reductions[WIRE_LAST_REDUCTION + 1] = {
    [0x01] = {"SubgroupReduce Add", NUMBER, .op = VIR_OP_ADD},
    [0x02] = {"SubgroupReduce Mul", NUMBER, .op = VIR_OP_MUL},
    [0x03] = {"SubgroupReduce Min", NUMBER, .op = VIR_OP_MIN},
    [0x04] = {"SubgroupReduce Max", NUMBER, .op = VIR_OP_MAX},
    [0x05] = {"SubgroupReduce And", INT, .op = VIR_OP_AND},
    [0x06] = {"SubgroupReduce Or", INT, .op = VIR_OP_OR},
    [0x07] = {"SubgroupReduce Xor", INT, .op = VIR_OP_XOR},
};

static uint8_t tag_in(const operator_info *table, unsigned last, vir_op op, bool on_bools) {
  for (unsigned tag = 1; tag <= last; tag++)
    if (table[tag].op == op && (table[tag].takes == TRUTH) == on_bools)
      return (uint8_t)tag;
  return 0;
}

uint8_t vir_wire_operator_tag(vir_op op, bool on_bools) {
  return vir_ops[op].operands == 1 ? tag_in(unary_operators, WIRE_LAST_UNARY, op, on_bools)
                                   : tag_in(binary_operators, WIRE_LAST_BINARY, op, on_bools);
}

uint8_t vir_wire_reduction_tag(vir_op combine) { return tag_in(reductions, WIRE_LAST_REDUCTION, combine, false); }

/* The one type that the operands are brought to, or NULL. Among integers the leftmost wins, and a bool wins over all of
 * them, since a Bool buffer gives a u32. */
static const vir_type *common_type(vir_values operands) {
  const vir_type *type = operands.items[0]->type;
  for (uint32_t i = 1; i < operands.count; i++) {
    const vir_value *x = operands.items[i];
    if (x->type != type && !(class_of(x) & (INT | BOOL) && class_of(operands.items[0]) & (INT | BOOL)))
      return NULL;
    type = x->type == &vir_bool ? x->type : type;
  }
  return type;
}

static vir_values convert_all(wire_reader *r, vir_values operands, const vir_type *type) {
  vir_values converted = vir_new_values(r->b, operands.count);
  for (uint32_t i = 0; i < operands.count; i++)
    converted.items[i] = vir_wire_convert(r, operands.items[i], type);
  return converted;
}

static vir_value *apply(wire_reader *r, const operator_info *info, vir_values operands) {
  if (info->takes == TRUTH)
    return vir_build(r->b, info->op, convert_all(r, operands, &vir_bool));
  const vir_type *type = common_type(operands);
  vir_values converted = type ? convert_all(r, operands, type) : operands;
  if (!type || !(class_of(converted.items[0]) & info->takes)) {
    r->has_unchecked |= type && info->takes & UNCHECKED;
    return vir_wire_mistyped(r, operands.items[0]->type, operands, info->name);
  }
  return info->build ? info->build(r->b, converted) : vir_build(r->b, info->op, converted);
}

static vir_value *apply_tagged(wire_reader *r, const operator_info *table, wire_operator op, vir_values operands) {
  if (op.tag == WIRE_EXTENSION)
    return vir_wire_foreign(r, operands.items[0]->type, operands, "extension operator 0x%08x", op.extension);
  if (!table[op.tag].takes)
    WIRE_REFUSE(r, WIRE_NO_MEANING, "the operator %s has no definition\nnote: use a subgroup expression",
                table[op.tag].name);
  return apply(r, &table[op.tag], operands);
}

vir_value *vir_wire_unary(wire_reader *r, wire_operator op, vir_value *x) {
  vir_value *result = apply_tagged(r, unary_operators, op, VIR_VALUES(x));
  /* vyre's validator gives the result of an Unpack no type, so any use of it passes. */
  r->has_unchecked |= op.tag >= FIRST_UNPACK && op.tag <= LAST_UNPACK;
  return result;
}

vir_value *vir_wire_binary(wire_reader *r, wire_operator op, vir_value *x, vir_value *y) {
  return apply_tagged(r, binary_operators, op, VIR_VALUES(x, y));
}

vir_value *vir_wire_fma(wire_reader *r, vir_values operands) {
  return apply(r, &(operator_info){"Fma", FLOAT, .op = VIR_OP_FMA}, operands);
}

vir_value *vir_wire_select(wire_reader *r, vir_value *condition, vir_value *x, vir_value *y) {
  vir_values arms = VIR_VALUES(x, y);
  const vir_type *type = common_type(arms);
  condition = vir_wire_truth(r, condition);
  if (!type)
    return vir_wire_mistyped(r, x->type, arms, "Select");
  vir_value *select = vir_build(r->b, VIR_OP_SELECT, vir_prepend(r->b, condition, convert_all(r, arms, type)));
  vir_wire_note_select(r, select, VIR_VALUES(x, y));
  return select;
}

vir_value *vir_wire_subgroup_reduce(wire_reader *r, uint8_t tag, vir_value *x) {
  if (!(class_of(x) & reductions[tag].takes))
    return vir_wire_mistyped(r, x->type, VIR_VALUES(x), reductions[tag].name);
  return vir_build_combining(r->b, VIR_OP_SUBGROUP_REDUCE, reductions[tag].op, VIR_VALUES(x));
}

vir_value *vir_wire_shuffle(wire_reader *r, vir_value *x, vir_value *lane) {
  if (!class_of(x))
    return vir_wire_mistyped(r, x->type, VIR_VALUES(x, lane), "SubgroupShuffle");
  return vir_build(r->b, VIR_OP_SHUFFLE, VIR_VALUES(x, vir_wire_index(r, lane)));
}
