/* The lanewise, vector and subgroup ops. */
#include "generator.h"

#include <string.h>

#define NAME_FROM(g, ...) ONE_OF(g, const char *, __VA_ARGS__)

/* min and max may give either zero. Adding +0 makes both the same. */
static value without_slack(generator *g, const char *op, value v) {
  return is_float(v.type) && (!strcmp(op, "min") || !strcmp(op, "max")) ? with(g, "add", v, 0) : v;
}

static value second_operand(generator *g, type t, bool uniform) {
  return one_in(g, 3) ? literal(t, random_bits(g, t)) : pick(g, t, uniform);
}

static value random_unary(generator *g, value a) {
  if (is_float(a.type))
    return unary(g, NAME_FROM(g, "neg", "abs", "sqrt", "floor", "ceil", "trunc", "round", "round_even", "canonical"),
                 a);
  return unary(g, a.type == BOOL ? "not" : NAME_FROM(g, "neg", "abs", "not", "popcount", "clz", "ctz", "bitrev"), a);
}

static const char *binary_op(generator *g, type t) {
  if (t == BOOL)
    return NAME_FROM(g, "and", "or", "xor");
  if (is_float(t) || one_in(g, 2))
    return NAME_FROM(g, "add", "add", "sub", "mul", "mul", "div", "min", "max");
  return NAME_FROM(g, "rem", "mul_high", "add_sat", "sub_sat", "and", "or", "xor", "shl", "shr", "rotl", "rotr");
}

static value random_binary(generator *g, value a, value b) {
  if (is_float(a.type) && one_in(g, 10)) /* The sign of a NaN is not defined. */
    return binary(g, "copysign", a, unary(g, "canonical", b));
  const char *op = binary_op(g, a.type);
  return without_slack(g, op, one_in(g, 6) ? binary(g, op, b, a) : binary(g, op, a, b));
}

static value bitcast(generator *g, value a, type t) {
  if (is_float(a.type))
    a = unary(g, "canonical", a);
  return define(g, t, a.uniform, "bitcast %s : %s", a.name, types[t].name);
}

static value random_cast(generator *g, value a) {
  if (a.type == F32 && g->has_odd_types && one_in(g, 3))
    return convert(g, convert(g, a, one_in(g, 2) ? F16 : BF16), F32);
  type t = random_type(g);
  return types[t].bits == types[a.type].bits && t != a.type && one_in(g, 2) ? bitcast(g, a, t) : convert(g, a, t);
}

static value through_vector(generator *g, value a, value b) {
  value vector = define(g, a.type, a.uniform && b.uniform, "vector %s, %s, %s", a.name, b.name, a.name);
  value splat = define(g, a.type, b.uniform, "splat %s : %sx3", b.name, types[a.type].name);
  value mixed = binary(g, a.type == BOOL ? "xor" : "sub", vector, splat);
  if (one_in(g, 2))
    return unary(g, a.type == BOOL ? "reduce.or" : "reduce.add", mixed);
  return binary(g, "extract", mixed, with(g, "and", pick(g, U32, false), 3));
}

value random_arithmetic(generator *g) {
  type t = random_type(g);
  bool uniform = one_in(g, 6);
  value a = pick(g, t, uniform);
  unsigned choice = below(g, 16);
  if (choice < 2)
    return random_unary(g, a);
  if (choice < 4)
    return random_cast(g, a);
  value b = second_operand(g, t, uniform);
  if (choice < 6)
    return compare(g, t == BOOL ? NAME_FROM(g, "eq", "ne") : NAME_FROM(g, "eq", "ne", "lt", "le", "gt", "ge"), a, b);
  if (choice < 8) {
    value c = t != BOOL && one_in(g, 4) ? compare(g, NAME_FROM(g, "lt", "le", "gt", "ge"), a, b)
                                        : random_condition(g, uniform);
    return define(g, t, a.uniform && b.uniform && c.uniform, "select %s, %s, %s", c.name, a.name, b.name);
  }
  if (choice < 10 && is_float(t)) {
    value c = second_operand(g, t, uniform);
    return define(g, t, a.uniform && b.uniform && c.uniform, "fma %s, %s, %s", a.name, b.name, c.name);
  }
  return g->has_odd_types && one_in(g, 16) ? through_vector(g, a, b) : random_binary(g, a, b);
}

static value source_lane(generator *g) {
  switch (below(g, 4)) {
  case 0: return literal(U32, below(g, 34));
  case 1: return with(g, "xor", with(g, "rem", g->local, 32), 1U << below(g, 5));
  case 2: return with(g, "rem", pick(g, U32, false), 36);
  default: return random_index(g, false);
  }
}

value random_subgroup_op(generator *g) {
  if (one_in(g, 4))
    return define(g, U32, false, "ballot %s", random_condition(g, false).name);
  value a = pick(g, random_type(g), false);
  if (one_in(g, 2))
    return define(g, a.type, false, "shuffle %s, %s", a.name, source_lane(g).name);
  bool is_bitwise = a.type == BOOL || (is_integer(a.type) && one_in(g, 2));
  const char *op = is_bitwise ? NAME_FROM(g, "and", "or", "xor") : NAME_FROM(g, "add", "add", "mul", "min", "max");
  return without_slack(g, op, define(g, a.type, false, "subgroup_reduce.%s %s", op, a.name));
}

value as_u32(generator *g, value v) {
  if (is_float(v.type))
    v = bitcast(g, v, v.type == F32 ? U32 : U64);
  if (types[v.type].bits == 64)
    v = binary(g, "xor", v, with(g, "rotl", with(g, "mul", v, 3), 32));
  return convert(g, v, U32);
}
