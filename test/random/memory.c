/* Loads, stores and atomics, each within the discipline of its buffer. */
#include "generator.h"

#include <string.h>

static discipline discipline_now(const generator *g, const buffer *b) {
  return b->discipline == TILE ? g->phase : b->discipline;
}

static bool is_plain(const buffer *b) { return b->storage == PLAIN && b->element.shape.kind == SCALAR; }

static bool may_own(const generator *g, const buffer *b) {
  switch (discipline_now(g, b)) {
  case PER_LANE: return true;
  case PER_GROUP: return g->scope.leading;
  case SOLO: return b->shared ? g->scope.leading : g->scope.alone;
  default: return false;
  }
}

static bool may_read(const generator *g, const buffer *b) { return discipline_now(g, b) == READ_ONLY || may_own(g, b); }
static bool takes_atomics(const generator *g, const buffer *b) {
  if (g->dialect.is_wire && (b->shared || b->unit_bits != 32))
    return false;
  if (b->unit_bits == 64 && g->dialect.lacks_wide_atomics)
    return false;
  return b->member_count || (is_plain(b) && is_plain_integer(b->element.type));
}
static bool may_write(const generator *g, const buffer *b) {
  return (discipline_now(g, b) == SUMMED && takes_atomics(g, b)) || may_own(g, b);
}
static bool holds_floats(const generator *g, const buffer *b) {
  (void)g;
  return b->discipline == READ_ONLY && b->storage == PLAIN && (b->element.type == F32 || b->element.type == F64);
}
static bool is_usable_tile(const generator *g, const buffer *b) {
  return b->discipline == TILE && (may_read(g, b) || may_write(g, b));
}
static bool is_usable_and_packed(const generator *g, const buffer *b) {
  return b->storage != PLAIN && (may_read(g, b) || may_write(g, b));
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
  if (g->theme == ELEMENTWISE && !one_in(g, 8))
    return g->global;
  value index = now == PER_LANE || now == PER_GROUP ? own_cell(g, b) : random_index(g, one_in(g, 4));
  if (b->discipline != TILE || b->shared)
    return index;
  /* The tiles of all workgroups lie side by side in one buffer. */
  uint32_t size = b->cells * g->group_lanes;
  index = now == PER_LANE ? index : with(g, "rem", index, size);
  return binary(g, "add", with(g, "mul", g->group, size), index);
}

/* The buffer through which one member of each word is reached. Any other buffer is that itself. */
static buffer reach(generator *g, const buffer *b, uint32_t member_index) {
  buffer part = *b;
  if (!b->member_count)
    return part;
  part.members[0] = b->members[member_index];
  part.element = (value){.type = part.members[0].computed};
  if (b->storage == BIT_STRUCT)
    memcpy(part.name, define(g, U32, true, "member %s, %u", b->name, part.members[0].index).name, NAME_SIZE);
  return part;
}

static value load(generator *g, const buffer *b, value index) {
  value model = b->element;
  model.uniform = index.uniform && discipline_now(g, b) == READ_ONLY;
  value v = define_like(g, model, "load %s[%s]", b->name, index.name);
  return b->storage == CODES ? define_like(g, v, "bitcast %s : %s", v.name, spell(v).chars) : v;
}

static value storable(generator *g, const buffer *b, value v) {
  v = encodable(g, b->members[0], v);
  return b->storage == CODES ? define_like(g, v, "bitcast %s : %s", v.name, b->spelling) : v;
}

static void store(generator *g, const buffer *b, value index, value v) {
  line(g, "store %s[%s], %s", b->name, index.name, storable(g, b, v).name);
}

static value guarded_load(generator *g, const buffer *b, value index) {
  value length = one_in(g, 2) ? define(g, U32, true, "len %s", b->name) : literal(U32, b->length + below(g, 2));
  value result = define_like(g, b->element, "if %s {", compare(g, "lt", index, length).name);
  g->scope.depth++;
  line(g, "yield %s", load(g, b, index).name);
  g->scope.depth--;
  line(g, "} else { yield %s }", literal_like(result, one_in(g, 2) ? 0 : random_bits(g, result.type)).name);
  return result;
}

static buffer random_view(generator *g, buffer b) {
  b.element = (value){.type = ONE_OF(g, type, U8, I16, U32, U4)};
  if (types[b.element.type].bits >= 8 && one_in(g, 3))
    b.element.shape = random_lanes(g);
  b.storage = PLAIN;
  b.member_count = 0;
  memcpy(b.name, define(g, U32, true, "view %s : %s[]", b.name, spell(b.element).chars).name, NAME_SIZE);
  return b;
}

/* The bytes that fill up the last word mean nothing, and are masked off. */
static value padded_load(generator *g, const buffer *b) {
  value words = define(g, U32, true, "padded %s", b->name);
  value index = random_index(g, false);
  if (one_in(g, 2))
    index = binary(g, "sub", define(g, U32, true, "len %s", words.name), with(g, "rem", index, 4));
  value word = define(g, U32, false, "load %s[%s]", words.name, index.name);
  value is_partial = compare(g, "eq", index, literal(U32, bytes_of(b) / 4));
  return choose(g, is_partial, with(g, "and", word, (1U << bytes_of(b) % 4 * 8) - 1), word);
}

static void read_from(generator *g, buffer b) {
  if (b.discipline == READ_ONLY && g->has_odd_types && !g->in_func && !g->dialect.is_wire && one_in(g, 12)) {
    offer(g, padded_load(g, &b));
    return;
  }
  bool has_words = b.storage != BLOCKS && b.unit_bits % 32 == 0;
  if (b.discipline == READ_ONLY && has_words && g->has_odd_types && one_in(g, 6))
    b = random_view(g, b);
  if (b.storage == BLOCKS) {
    offer(g, random_decode(g, &b));
    return;
  }
  b = reach(g, &b, below(g, b.member_count));
  value index = address(g, &b);
  if (one_in(g, 40))
    line(g, "prefetch %s, %s", b.name, random_index(g, false).name);
  offer(g, one_in(g, 6) ? guarded_load(g, &b, index) : load(g, &b, index));
}

/* On a cell that no other lane touches, any atomic has one result. */
static value private_atomic(generator *g, const buffer *b, value index, value v) {
  if (!b->member_count && one_in(g, 4)) {
    value expected = one_in(g, 2) ? load(g, b, index) : pick(g, v.type, false);
    return define(g, v.type, false, "atomic_cas %s[%s], %s, %s", b->name, index.name, expected.name, v.name);
  }
  const char *op = b->member_count ? ".add" : NAME_FROM(g, "_swap", ".add", ".min", ".max", ".and", ".or", ".xor");
  return define(g, v.type, false, "atomic%s %s[%s], %s", op, b->name, index.name, v.name);
}

static void store_in_a_row(generator *g, const buffer *b, value index) {
  buffer parts[MOST_MEMBERS];
  value values[MOST_MEMBERS];
  for (uint32_t i = 0; i < b->member_count; i++) {
    parts[i] = reach(g, b, i);
    values[i] = storable(g, &parts[i], pick_like(g, parts[i].element));
  }
  for (uint32_t i = 0; i < b->member_count; i++)
    if (b->members[i].encoding == AS_SHARER || !one_in(g, 6))
      line(g, "store %s[%s], %s", parts[i].name, index.name, values[i].name);
}

/* How often sharers are rounded depends on which stores come to stand in a row, unless each row has them all. */
static void write_to(generator *g, const buffer *whole) {
  value index = address(g, whole);
  uint32_t chosen = below(g, whole->member_count);
  bool is_summed = discipline_now(g, whole) == SUMMED;
  if (whole->storage == BIT_STRUCT && !is_summed && (whole->members[chosen].encoding == AS_SHARER || one_in(g, 3))) {
    store_in_a_row(g, whole, index);
    return;
  }
  buffer b = reach(g, whole, chosen);
  value v = pick_like(g, b.element);
  bool may_store_nan = b.members[0].encoding == AS_FLOAT_OR_NAN; /* Nothing can settle an atomic's sum. */
  if (is_summed)
    line(g, "atomic.%s %s[%s], %s", b.combine, b.name, index.name, storable(g, &b, v).name);
  else if (g->has_ids && takes_atomics(g, &b) && one_in(g, b.member_count ? 3 : 10) && !may_store_nan)
    offer(g, private_atomic(g, &b, index, storable(g, &b, v)));
  else
    store(g, &b, index, one_in(g, 3) ? binary(g, "add", load(g, &b, index), v) : v);
}

void random_load(generator *g) { read_from(g, *pick_buffer(g, may_read)); }

void random_store(generator *g) {
  const buffer *b = pick_buffer(g, may_write);
  if (b)
    write_to(g, b);
}

static void use(generator *g, const buffer *b) {
  if (b && may_write(g, b))
    write_to(g, b);
  else if (b)
    read_from(g, *b);
}

void use_tile(generator *g) { use(g, pick_buffer(g, is_usable_tile)); }
void use_packed(generator *g) { use(g, pick_buffer(g, is_usable_and_packed)); }

/* The operand comes straight from memory. A constant could be folded, which is more exact than the expansion. */
void random_math(generator *g) {
  const buffer *b = pick_buffer(g, holds_floats);
  if (!b || g->has_shapes || g->dialect.is_wire || g->dialect.divides_roughly)
    return;
  const char *op =
      NAME_FROM(g, "exp", "exp2", "log", "log2", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh");
  offer(g, unary(g, op, load(g, b, address(g, b))));
  g->sample->has_math = true;
}

void tree_reduction(generator *g) {
  const buffer *b = pick_buffer(g, is_shared_tile);
  if (!b)
    return;
  uint32_t levels = 1 + below(g, 6);
  value level = new_value(g, (value){.type = U32, .uniform = true});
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

void store_digest(generator *g, size_t first) {
  const buffer *digest = &g->buffers[0];
  value index = g->has_ids ? g->global : literal(U32, 0);
  value hash = load(g, digest, index);
  for (size_t i = first; i < g->scope.value_count; i++) {
    if (!g->values[i].used && !g->values[i].is_counter) {
      value bits = hash_of(g, g->values[i]);
      hash = binary(g, "add", with(g, "mul", hash, 31), bits);
    }
  }
  store(g, digest, index, with(g, "add", hash, 1));
}
