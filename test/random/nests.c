/* Loops that walk through a matrix, in the orders that the passes for caches, subgroups and dot products look for. */
#include "generator.h"

enum { LONG_ROW = 4001 };

static value element(generator *g, value index) {
  const buffer *matrix = &g->buffers[1];
  return define(g, matrix->element.type, false, "load %s[%s]", matrix->name, index.name);
}

static value element_at(generator *g, value row, value row_length, value column) {
  return element(g, binary(g, "add", binary(g, "mul", row, row_length), column));
}

static value row_length(generator *g) {
  return one_in(g, 3) ? g->large : literal(U32, one_in(g, 3) ? random_size(g) : LONG_ROW);
}

static value product_term(generator *g, value turn) {
  uint32_t width = ONE_OF(g, uint32_t, 9, 24, 32, 50, 64, 131);
  value row = offer_counter(g, with(g, "div", g->global, width));
  value column = offer_counter(g, with(g, "rem", g->global, width));
  value left = element_at(g, row, literal(U32, random_size(g)), turn);
  return binary(g, "mul", left, element_at(g, turn, one_in(g, 2) ? literal(U32, width) : row_length(g), column));
}

static value row_term(generator *g, value turn) {
  value row = one_in(g, 4) ? random_index(g, false) : g->global;
  value own = element_at(g, row, literal(U32, random_size(g)), turn);
  return binary(g, "mul", own, element(g, turn));
}

static value column_term(generator *g, value turn) {
  value own = element_at(g, turn, row_length(g), g->global);
  return binary(g, "mul", own, element(g, turn));
}

static value subgroup_term(generator *g, value turn) {
  value lane = with(g, "rem", g->global, SUBGROUP_SIZE);
  value column = with(g, "div", g->global, SUBGROUP_SIZE);
  value row = binary(g, "add", turn, lane);
  value own = element_at(g, row, row_length(g), column);
  if (one_in(g, 2))
    own = binary(g, "shuffle", own, with(g, NAME_FROM(g, "and", "xor"), lane, below(g, SUBGROUP_SIZE)));
  return binary(g, "mul", own, element(g, row));
}

/* Field `turn` of a row of words, with or without a sign, in one of the ways in which programs spell that. */
static value field(generator *g, value first_word, value turn, uint32_t bits) {
  value word = element(g, binary(g, "add", first_word, with(g, "div", turn, 32 / bits)));
  value shift = with(g, "mul", with(g, "rem", turn, 32 / bits), bits);
  value code = convert(g, with(g, "and", binary(g, "shr", word, shift), (1U << bits) - 1), I32);
  uint32_t half = 1U << (bits - 1);
  switch (below(g, 5)) {
  case 0: return with(g, "sub", code, below(g, 2 * half));
  case 1: return with(g, "sub", with(g, "xor", code, half), half);
  case 2: return with(g, "shr", with(g, "shl", code, 32 - bits), 32 - bits);
  case 3: {
    value is_negative = compare(g, "ge", code, literal(I32, half));
    return choose(g, is_negative, with(g, "sub", code, 2 * (uint64_t)half), code);
  }
  default: return code;
  }
}

static value field_term(generator *g, value turn) {
  value row = with(g, "mul", g->global, random_size(g));
  value weight = field(g, row, turn, ONE_OF(g, uint32_t, 2, 4, 4, 8, 8));
  return binary(g, "mul", weight, field(g, literal(U32, below(g, 9)), turn, 8));
}

static range nest_range(generator *g) {
  uint32_t turns = ONE_OF(g, uint32_t, 4, 8, 17, 20, 24, 32, 37, 64);
  turns = turns > 2 * g->scope.turns ? 2 * g->scope.turns : turns; /* Its turns are short. */
  value to = turns >= SMALL_LIMIT && one_in(g, 4) ? g->small : literal(U32, turns);
  uint32_t from = one_in(g, 6) ? 3 : 0;
  return (range){literal(U32, from), to, one_in(g, 6) ? 2 : 1, turns};
}

void random_nest(generator *g) {
  static value (*const terms[NESTS])(generator *g, value turn) = {product_term, row_term, column_term, subgroup_term,
                                                                  field_term};
  g->owes_nest = false;
  type t = g->buffers[1].element.type;
  if (g->nest == OVER_FIELDS)
    t = allows(g, F32) && one_in(g, 3) ? F32 : I32;
  range bounds = nest_range(g);
  value sum = summing_loop(g, bounds, one_in(g, 3) ? pick(g, t, false) : literal(t, 0), terms[g->nest]);
  offer(g, g->nest == BY_SUBGROUPS ? combine_lanes(g, "subgroup_reduce", sum) : sum);
}
