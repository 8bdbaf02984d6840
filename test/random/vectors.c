/* The ops that go across the lanes of vectors, and the dot products. */
#include "generator.h"

#include <string.h>

enum { MOST_LANES = 8 };

shape random_lanes(generator *g) { return (shape){VECTOR, ONE_OF(g, uint32_t, 2, 2, 3, 4, 4, 4, 4, 5, MOST_LANES), 0}; }

static value vector_of(generator *g, value model, value (*make_lane)(generator *g, type t, bool uniform)) {
  char lanes[MOST_LANES * (NAME_SIZE + 2)];
  for (size_t i = 0, used = 0; i < model.shape.rows; i++)
    used += (size_t)snprintf(lanes + used, sizeof lanes - used, "%s%s", i ? ", " : "",
                             make_lane(g, model.type, model.uniform).name);
  return define_like(g, model, "vector %s", lanes);
}

value make_vector(generator *g, value model) {
  if (is_plain_integer(model.type) && one_in(g, 8))
    return define_like(g, model, "iota : %s", spell(model).chars);
  if (one_in(g, 4))
    return define_like(g, model, "splat %s : %s", pick(g, model.type, model.uniform).name, spell(model).chars);
  return vector_of(g, model, pick);
}

static value pick_vector(generator *g, type t, shape lanes) { return pick_like(g, (value){.type = t, .shape = lanes}); }

/* Each signed type follows its unsigned one. */
static type with_sign(type unsigned_type, bool is_signed) { return (type)(unsigned_type + is_signed); }

static value integer_dot(generator *g) {
  const char *op = NAME_FROM(g, "sdot", "udot", "sudot");
  bool is_signed = op[0] == 's';
  bool is_mixed = !strcmp(op, "sudot");
  bool saturates = one_in(g, 3);
  type component = ONE_OF(g, type, U8, U8, U8, U16, U32);
  bool is_packed = component == U32 && !one_in(g, 4);
  shape lanes = is_packed ? (shape){SCALAR, 0, 0} : random_lanes(g);
  value a = pick_vector(g, with_sign(component, is_signed && one_in(g, 2)), lanes);
  value b = pick_vector(g, is_mixed ? component : a.type, lanes);

  /* The sum of the products must not wrap before it saturates. */
  bool has_bytes = is_packed || component == U8;
  saturates &= has_bytes || component == U16;
  type result = has_bytes && !one_in(g, 8) ? U32 : U64;
  if (!saturates && one_in(g, 3))
    result = is_packed ? U16 : component;
  result = with_sign(result, is_signed && one_in(g, 2));
  value c = pick(g, result, false);
  if (saturates)
    return define(g, result, false, "%s_acc_sat %s, %s, %s : %s", op, a.name, b.name, c.name, types[result].name);
  value dot = define(g, result, false, "%s %s, %s : %s", op, a.name, b.name, types[result].name);
  return one_in(g, 2) ? binary(g, "add", dot, c) : dot;
}

static value small_whole(generator *g, type t, bool uniform) {
  return convert(g, with(g, "rem", pick(g, I32, uniform), 5), t);
}

/* A device picks the order and the precision, which only sums of small whole numbers do not show. */
static value float_dot(generator *g) {
  type t = ONE_OF(g, type, F16, BF16, F8E4M3, F8E5M2);
  bool has_bytes = types[t].bits == 8;
  type result = has_bytes || one_in(g, 2) ? F32 : t;
  value model = {.type = t, .shape = {VECTOR, has_bytes ? 4 : 2, 0}};
  value a = vector_of(g, model, small_whole);
  model.type = has_bytes ? ONE_OF(g, type, F8E4M3, F8E5M2) : t;
  value b = vector_of(g, model, small_whole);
  value c = small_whole(g, result, false);
  return define(g, result, false, "fdot%u_acc%u %s, %s, %s : %s", model.shape.rows, types[result].bits, a.name, b.name,
                c.name, types[result].name);
}

/* It may be one past the last. */
static value lane_of(generator *g, value vector) {
  uint32_t limit = vector.shape.rows + 1;
  return one_in(g, 2) ? literal(U32, below(g, limit)) : with(g, "rem", pick(g, U32, false), limit);
}

value random_vector_op(generator *g) {
  if (one_in(g, 3))
    return allows(g, F32) && one_in(g, 5) ? float_dot(g) : integer_dot(g);
  shape lanes = random_lanes(g);
  if (one_in(g, 10))
    return define(g, U64, false, "mask_bits %s", pick_vector(g, BOOL, lanes).name);
  value a = pick_vector(g, random_type(g), lanes);
  a.uniform = false;
  switch (below(g, 4)) {
  case 0: return define(g, a.type, false, "extract %s, %s", a.name, lane_of(g, a).name);
  case 1: {
    value lane = lane_of(g, a);
    return define_like(g, a, "insert %s, %s, %s", a.name, lane.name, pick(g, a.type, false).name);
  }
  case 2: return binary(g, "permute", a, with(g, "rem", pick_vector(g, U32, lanes), lanes.rows + 1));
  default: return combine_lanes(g, "reduce", a);
  }
}
