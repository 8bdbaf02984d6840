/* Addresses and guards, in the shapes that an optimizer reasons about. */
#include "generator.h"

uint32_t random_size(generator *g) {
  switch (below(g, 4)) {
  case 0: return ONE_OF(g, uint32_t, g->workgroup[0], g->group_lanes, 2 * g->group_lanes);
  case 1: return ONE_OF(g, uint32_t, 1, 3, 5, 7, 12, 24, 48, 100);
  default: return ONE_OF(g, uint32_t, 2, 4, 8, 8, 8, 16, 32, 64, 128);
  }
}

static value counter(generator *g, bool uniform) {
  return g->has_ids && !uniform && one_in(g, 3) ? g->global : pick_counter(g, uniform);
}

static value factor(generator *g) { return one_in(g, 8) ? g->small : literal(U32, random_size(g)); }

/* An op after which a range is harder to know: one that wraps, saturates or mixes bits, maybe in another type. */
static value twist(generator *g, value v, bool uniform) {
  type t = ONE_OF(g, type, U32, U32, U32, I32, I32, U8, I8, U16, I16, U64, I64);
  v = convert(g, v, t);
  for (uint32_t n = 1 + below(g, 2); n; n--) {
    value other = one_in(g, 3) ? convert(g, counter(g, uniform), t) : literal(t, random_bits(g, t));
    const char *op = NAME_FROM(g, "add", "sub", "mul", "div", "rem", "min", "max", "and", "or", "xor", "shl", "shr",
                               "add_sat", "sub_sat");
    v = one_in(g, 4) ? binary(g, op, other, v) : binary(g, op, v, other);
  }
  if (one_in(g, 6))
    v = unary(g, NAME_FROM(g, "not", "neg", "abs", "popcount", "ctz"), v);
  return convert(g, v, U32);
}

static value term(generator *g, bool uniform) {
  value v = counter(g, uniform);
  if (one_in(g, 10))
    v = with(g, one_in(g, 2) ? "add" : "sub", v, 1 + below(g, 9));
  switch (below(g, 12)) {
  case 0:
  case 1: v = binary(g, "div", v, factor(g)); break;
  case 2:
  case 3: v = binary(g, "rem", v, factor(g)); break;
  case 4: v = one_in(g, 2) ? with(g, "shr", v, below(g, 6)) : with(g, "and", v, random_size(g) - 1); break;
  case 5: v = twist(g, v, uniform); break;
  default: break;
  }
  return one_in(g, 3) ? binary(g, "mul", v, factor(g)) : v;
}

value random_index(generator *g, bool uniform) {
  if (one_in(g, 12))
    return pick(g, U32, uniform);
  if (one_in(g, 10)) {
    value data = pick(g, U32, uniform);
    return binary(g, one_in(g, 2) ? "rem" : "min", data, factor(g));
  }
  value sum = term(g, uniform);
  while (one_in(g, 3))
    sum = binary(g, one_in(g, 8) ? "sub" : "add", sum, term(g, uniform));
  switch (below(g, 16)) {
  case 0: return with(g, "sub", sum, 1);
  case 1:
  case 2: return with(g, "add", sum, below(g, 40));
  case 3: return binary(g, "sub", literal(U32, grid_lanes(g) - 1), sum);
  case 4: return with(g, "add", sum, ONE_OF(g, uint32_t, UINT32_MAX - 20, INT32_MAX - 20));
  case 5: return binary(g, one_in(g, 2) ? "div" : "rem", sum, factor(g));
  default: return sum;
  }
}

static value bound(generator *g, bool uniform) {
  switch (below(g, 8)) {
  case 0: return one_in(g, 2) ? g->small : g->large;
  case 1: return define(g, U32, true, "len %s", g->buffers[below(g, (uint32_t)g->buffer_count)].name);
  case 2: return literal(U32, below(g, grid_lanes(g) + 2));
  case 3: return literal(U32, below(g, g->group_lanes + 2));
  case 4: return literal(U32, below(g, 4));
  case 5: return term(g, uniform);
  default: return literal(U32, random_size(g));
  }
}

/* A truth that is made a number and tested again, as in a language without bools. */
static value retested(generator *g, value truth) {
  uint32_t if_true = below(g, 3);
  value counted = define(g, U32, truth.uniform, "select %s, %u, %u", truth.name, if_true, below(g, 2));
  const char *op = one_in(g, 2) ? "eq" : "ne";
  return compare(g, op, counted, literal(U32, below(g, 2)));
}

value random_condition(generator *g, bool uniform) {
  if (one_in(g, 20))
    return retested(g, random_condition(g, uniform));
  if (g->has_ids && !uniform && one_in(g, 8)) /* The commonest guard of all. */
    return compare(g, "lt", g->global, one_in(g, 2) ? g->large : bound(g, true));
  if (one_in(g, 5))
    return pick(g, BOOL, uniform);
  if (one_in(g, 6)) {
    value first = random_condition(g, uniform);
    value second = random_condition(g, uniform);
    return binary(g, one_in(g, 3) ? "or" : "and", first, second);
  }
  value index = one_in(g, 2) ? counter(g, uniform) : random_index(g, uniform);
  value limit = bound(g, uniform);
  if (one_in(g, 8)) {
    type t = ONE_OF(g, type, I32, I32, I32, I8, U8, I64);
    index = convert(g, index, t);
    limit = convert(g, one_in(g, 4) ? unary(g, "neg", limit) : limit, t);
  }
  const char *op = NAME_FROM(g, "lt", "lt", "lt", "lt", "le", "gt", "ge", "eq", "ne");
  value holds = one_in(g, 8) ? compare(g, op, limit, index) : compare(g, op, index, limit);
  return one_in(g, 16) ? unary(g, "not", holds) : holds;
}
