/* The lanewise ops, on scalars and vectors, and the subgroup ops. */
#include "generator.h"

#include <string.h>

/* In vyre, min and max may give either zero. Adding +0 makes both the same. */
static value without_slack(generator *g, const char *op, value v) {
  bool is_extremum = !strcmp(op, "min") || !strcmp(op, "max");
  return g->dialect.is_wire && is_float(v.type) && is_extremum
             ? convert(g, with(g, "add", convert(g, v, F32), 0), v.type)
             : v;
}

static value second_operand(generator *g, value model) {
  return one_in(g, 3) ? literal_like(model, random_bits(g, model.type)) : pick_like(g, model);
}

/* An fp4 op must not make a NaN, whose sign would show. */
static value random_unary(generator *g, value a) {
  if (!is_float(a.type))
    return unary(g, a.type == BOOL ? "not" : NAME_FROM(g, "neg", "abs", "not", "popcount", "clz", "ctz", "bitrev"), a);
  if (a.type != FP4 && !g->dialect.divides_roughly && one_in(g, 8))
    return unary(g, "sqrt", a);
  return unary(g, NAME_FROM(g, "neg", "abs", "floor", "ceil", "trunc", "round", "round_even", "canonical"), a);
}

static const char *binary_op(generator *g, type t) {
  if (t == BOOL)
    return NAME_FROM(g, "and", "or", "xor");
  bool may_divide = t != FP4 && !(is_float(t) && g->dialect.divides_roughly);
  if (is_float(t) || one_in(g, 2))
    return may_divide && one_in(g, 8) ? "div" : NAME_FROM(g, "add", "add", "sub", "mul", "mul", "min", "max");
  return NAME_FROM(g, "rem", "mul_high", "add_sat", "sub_sat", "and", "or", "xor", "shl", "shr", "rotl", "rotr");
}

static value random_binary(generator *g, value a, value b) {
  if (is_float(a.type) && one_in(g, 10))
    return binary(g, "copysign", a, settled(g, b));
  const char *op = binary_op(g, a.type);
  return without_slack(g, op, one_in(g, 6) ? binary(g, op, b, a) : binary(g, op, a, b));
}

/* Small integers are the bits of subnormals. */
static value from_bits(generator *g, value v) { return v.type == F64 && g->dialect.flushes_f64 ? settled(g, v) : v; }

static value bitcast(generator *g, value a, type t) { return from_bits(g, retype(g, "bitcast", settled(g, a), t)); }

/* For the ops whose result has a type of its own. */
static value unary_to(generator *g, const char *op, value a, type t) {
  a.type = t;
  return unary(g, op, a);
}

static value join_words(generator *g, value low, type t) {
  value high = pick_like(g, low);
  low.type = t;
  return from_bits(g, define_like(g, low, "join_words %s, %s : %s", low.name, high.name, spell(low).chars));
}

static value random_cast(generator *g, value a) {
  type t = random_type(g);
  if ((a.type == F32 || a.type == F64) && one_in(g, 8))
    return unary_to(g, "to_i32", a, I32);
  if (types[a.type].bits == 64 && one_in(g, 4))
    return unary_to(g, one_in(g, 2) ? "low_word" : "high_word", settled(g, a), U32);
  if (a.type == U32 && types[t].bits == 64 && one_in(g, 2))
    return join_words(g, a, t);
  if (types[t].bits == types[a.type].bits && t != a.type && t != BOOL && a.type != BOOL && one_in(g, 2))
    return bitcast(g, a, t);
  return one_in(g, 3) ? retype(g, "convert_sat", a, t) : convert(g, a, t);
}

static value random_select(generator *g, value a, value b) {
  if (a.type != BOOL && one_in(g, a.shape.kind == VECTOR ? 2 : 4))
    return choose(g, compare(g, NAME_FROM(g, "lt", "le", "gt", "ge"), a, b), a, b);
  return choose(g, random_condition(g, a.uniform && b.uniform), a, b);
}

value random_arithmetic(generator *g) {
  value model = {.type = random_type(g), .uniform = one_in(g, 6)};
  if (g->has_vectors && one_in(g, 3))
    model.shape = random_lanes(g);
  value a = pick_like(g, model);
  unsigned choice = below(g, 16);
  if (choice < 2)
    return random_unary(g, a);
  if (choice < 5)
    return random_cast(g, a);
  value b = second_operand(g, model);
  if (choice < 7)
    return compare(g, a.type == BOOL ? NAME_FROM(g, "eq", "ne") : NAME_FROM(g, "eq", "ne", "lt", "le", "gt", "ge"), a,
                   b);
  if (choice < 9)
    return random_select(g, a, b);
  if (choice < 11 && is_float(a.type) && !(a.type == F16 && g->dialect.has_f16)) {
    value c = second_operand(g, model);
    a.uniform &= b.uniform && c.uniform;
    return define_like(g, a, "fma %s, %s, %s", a.name, b.name, c.name);
  }
  return random_binary(g, a, b);
}

static value source_lane(generator *g) {
  switch (below(g, 4)) {
  case 0: return literal(U32, below(g, 34));
  case 1: return with(g, "xor", with(g, "rem", g->local, 32), 1U << below(g, 5));
  case 2: return with(g, "rem", pick(g, U32, false), 36);
  default: return random_index(g, false);
  }
}

/* `op` is reduce or subgroup_reduce, which take no small types. */
value combine_lanes(generator *g, const char *op, value a) {
  if (is_small(a.type))
    a = convert(g, a, is_float(a.type) ? F32 : I32);
  bool is_bitwise = a.type == BOOL || (!is_float(a.type) && one_in(g, 2));
  const char *by = is_bitwise ? NAME_FROM(g, "and", "or", "xor") : NAME_FROM(g, "add", "add", "mul", "min", "max");
  return without_slack(g, by, define(g, a.type, false, "%s.%s %s", op, by, a.name));
}

value random_subgroup_op(generator *g) {
  if (one_in(g, 4))
    return define(g, U32, false, "ballot %s", random_condition(g, false).name);
  value a = pick(g, random_type(g), false);
  if (one_in(g, 2))
    return define(g, a.type, false, "shuffle %s, %s", a.name, source_lane(g).name);
  return combine_lanes(g, "subgroup_reduce", a);
}

static type unsigned_type(unsigned bits) {
  type t = U8;
  while (types[t].bits != bits || is_float(t))
    t++;
  return t;
}

/* A u32 that each bit of `v` has a part in. */
value hash_of(generator *g, value v) {
  if (is_shaped(v))
    return hash_of_shaped(g, v);
  if (is_float(v.type))
    v = bitcast(g, v, unsigned_type(types[v.type].bits));
  if (types[v.type].bits == 64)
    v = binary(g, "xor", v, with(g, "rotl", with(g, "mul", v, 3), 32));
  v = convert(g, v, U32);
  if (v.shape.kind == SCALAR)
    return v;
  value weights = with(g, "add", with(g, "mul", define_like(g, v, "iota : %s", spell(v).chars), 2), 1);
  return define(g, U32, false, "reduce.add %s", binary(g, "mul", v, weights).name);
}
