/* Loads, stores and atomics, each within the discipline of its buffer. */
#include "generator.h"

static discipline discipline_now(const generator *g, const buffer *b) {
  return b->discipline == TILE ? g->phase : b->discipline;
}

static bool may_own(const generator *g, const buffer *b) {
  switch (discipline_now(g, b)) {
  case PER_LANE: return true;
  case PER_GROUP: return g->scope.leading;
  case SOLO: return b->shared ? g->scope.leading : g->scope.alone;
  default: return false;
  }
}

static bool may_read(const generator *g, const buffer *b) { return discipline_now(g, b) == READ_ONLY || may_own(g, b); }
static bool may_write(const generator *g, const buffer *b) {
  return (discipline_now(g, b) == SUMMED && is_integer(b->element)) || may_own(g, b);
}
static bool holds_floats(const generator *g, const buffer *b) {
  return discipline_now(g, b) == READ_ONLY && b->discipline != TILE && is_float(b->element);
}
static bool is_usable_tile(const generator *g, const buffer *b) {
  return b->discipline == TILE && (may_read(g, b) || may_write(g, b));
}
static bool is_shared_tile(const generator *g, const buffer *b) {
  (void)g;
  return b->discipline == TILE && b->shared;
}

/* NULL if no buffer suits. */
static const buffer *pick_buffer(generator *g, bool (*suits)(const generator *g, const buffer *b)) {
  const buffer *found = NULL;
  for (uint32_t i = 0, seen = 0; i < g->buffer_count; i++)
    if (suits(g, &g->buffers[i]) && one_in(g, ++seen))
      found = &g->buffers[i];
  return found;
}

static value own_cell(generator *g, const buffer *b) {
  value owner = b->shared || b->discipline == TILE ? g->local : g->global;
  uint32_t owners = b->shared || b->discipline == TILE ? g->group_lanes : grid_lanes(g);
  if (b->discipline == PER_GROUP) {
    owner = g->group;
    owners = g->groups;
  }
  if (b->arrangement == REVERSED)
    owner = binary(g, "sub", literal(U32, owners - 1), owner);
  if (b->arrangement == TRANSPOSED) {
    value column = with(g, "mul", with(g, "rem", owner, b->stride), (owners - 1) / b->stride + 1);
    owner = binary(g, "add", column, with(g, "div", owner, b->stride));
  }
  value index = owner;
  if (b->cells > 1) {
    value cell = one_in(g, 3) ? literal(U32, below(g, b->cells)) : with(g, "rem", pick_counter(g, false), b->cells);
    index = b->arrangement == COLUMNS ? binary(g, "add", with(g, "mul", cell, owners), owner)
                                      : binary(g, "add", with(g, "mul", owner, b->cells), cell);
  }
  return b->arrangement == SHIFTED ? with(g, "sub", index, b->stride) : index;
}

static value address(generator *g, const buffer *b) {
  discipline now = discipline_now(g, b);
  value index = now == PER_LANE || now == PER_GROUP ? own_cell(g, b) : random_index(g, one_in(g, 4));
  if (b->discipline != TILE || b->shared)
    return index;
  /* The tiles of all workgroups lie side by side in one buffer. */
  uint32_t size = b->cells * g->group_lanes;
  index = now == PER_LANE ? index : with(g, "rem", index, size);
  return binary(g, "add", with(g, "mul", g->group, size), index);
}

static value load(generator *g, const buffer *b, value index) {
  bool uniform = index.uniform && discipline_now(g, b) == READ_ONLY;
  return convert(g, define(g, b->element, uniform, "load %s[%s]", b->name, index.name), types[b->element].computed);
}

static void store(generator *g, const buffer *b, value index, value v) {
  /* The bits of a NaN are not defined until they are made canonical. */
  v = convert(g, is_float(v.type) ? unary(g, "canonical", v) : v, b->element);
  line(g, "store %s[%s], %s", b->name, index.name, v.name);
}

static value guarded_load(generator *g, const buffer *b, value index) {
  value length = one_in(g, 2) ? define(g, U32, true, "len %s", b->name) : literal(U32, b->length + below(g, 2));
  value inside = compare(g, "lt", index, length);
  type t = types[b->element].computed;
  value result = define(g, t, false, "if %s {", inside.name);
  g->scope.depth++;
  line(g, "yield %s", load(g, b, index).name);
  g->scope.depth--;
  line(g, "} else { yield %s }", literal(t, one_in(g, 2) ? 0 : random_bits(g, t)).name);
  return result;
}

/* One of three elements in a row, by way of a vector. */
static value load_triple(generator *g, const buffer *b, value index) {
  value view = define(g, b->element, true, "view %s : %sx3[]", b->name, types[b->element].name);
  value triple = define(g, b->element, index.uniform, "load %s[%s]", view.name, index.name);
  return binary(g, "extract", triple, literal(U32, below(g, 3)));
}

static void read_from(generator *g, buffer b) {
  if (b.discipline == READ_ONLY && g->has_odd_types && types[b.element].bits >= 32 && one_in(g, 8)) {
    b.element = ONE_OF(g, type, U8, I16, U32);
    value view = define(g, b.element, true, "view %s : %s[]", b.name, types[b.element].name);
    snprintf(b.name, sizeof b.name, "%s", view.name);
  }
  value index = address(g, &b);
  if (b.discipline == READ_ONLY && b.element < U4 && g->has_odd_types && one_in(g, 10))
    offer(g, load_triple(g, &b, index));
  else
    offer(g, one_in(g, 6) ? guarded_load(g, &b, index) : load(g, &b, index));
}

/* On a cell that no other lane touches, any atomic has one result. */
static value private_atomic(generator *g, const buffer *b, value index, value v) {
  if (one_in(g, 4)) {
    value expected = one_in(g, 2) ? load(g, b, index) : pick(g, v.type, false);
    return define(g, v.type, false, "atomic_cas %s[%s], %s, %s", b->name, index.name, expected.name, v.name);
  }
  const char *op = ONE_OF(g, const char *, "_swap", ".add", ".min", ".max", ".and", ".or", ".xor");
  return define(g, v.type, false, "atomic%s %s[%s], %s", op, b->name, index.name, v.name);
}

static void write_to(generator *g, const buffer *b) {
  value index = address(g, b);
  value v = pick(g, types[b->element].computed, false);
  bool is_summed = discipline_now(g, b) == SUMMED;
  bool is_atomic = is_summed || (g->has_ids && is_integer(b->element) && one_in(g, 12));
  g->sample->has_wide_atomics |= is_atomic && (b->element == U64 || b->element == I64);
  if (is_summed)
    line(g, "atomic.%s %s[%s], %s", b->combine, b->name, index.name, v.name);
  else if (is_atomic)
    offer(g, private_atomic(g, b, index, v));
  else
    store(g, b, index, one_in(g, 3) ? binary(g, "add", load(g, b, index), v) : v);
}

void random_load(generator *g) { read_from(g, *pick_buffer(g, may_read)); }

void random_store(generator *g) {
  const buffer *b = pick_buffer(g, may_write);
  if (b)
    write_to(g, b);
}

void use_tile(generator *g) {
  const buffer *b = pick_buffer(g, is_usable_tile);
  if (b && may_write(g, b))
    write_to(g, b);
  else if (b)
    read_from(g, *b);
}

/* The operand comes straight from memory. A constant could be folded, which is more exact than the expansion. */
void random_math(generator *g) {
  const buffer *b = pick_buffer(g, holds_floats);
  if (!b)
    return;
  value x = load(g, b, address(g, b));
  offer(g, unary(g,
                 ONE_OF(g, const char *, "exp", "exp2", "log", "log2", "sin", "cos", "tan", "asin", "acos", "atan",
                        "sinh", "cosh", "tanh"),
                 x));
  g->sample->has_math = true;
}

void tree_reduction(generator *g) {
  const buffer *b = pick_buffer(g, is_shared_tile);
  if (!b)
    return;
  uint32_t levels = 1 + below(g, 6);
  value level = new_value(g, U32, true);
  line(g, "barrier");
  line(g, "for %s = 0 to %u {", level.name, levels);
  g->scope.depth++;
  value half = binary(g, "shr", literal(U32, 1U << (levels - 1)), level);
  line(g, "if %s {", compare(g, "lt", g->local, half).name);
  g->scope.depth++;
  value mine = load(g, b, g->local);
  store(g, b, g->local, binary(g, "add", mine, load(g, b, binary(g, "add", g->local, half))));
  g->scope.depth--;
  line(g, "}");
  line(g, "barrier");
  g->scope.depth--;
  line(g, "}");
  g->phase = READ_ONLY;
}

/* A kernel's first buffer is the digest, which has a cell for each lane. */
void store_digest(generator *g, size_t first) {
  const buffer *digest = &g->buffers[0];
  value index = g->has_ids ? g->global : literal(U32, 0);
  value hash = load(g, digest, index);
  for (size_t i = first; i < g->scope.value_count; i++) {
    if (!g->values[i].used && !g->values[i].is_counter) {
      value bits = as_u32(g, g->values[i]);
      hash = binary(g, "add", with(g, "mul", hash, 31), bits);
    }
  }
  store(g, digest, index, with(g, "add", hash, 1));
}
