/* Kernels with cooperative matrices.
 *
 * The whole workgroup must be seen to reach their ops, so they stand outside all random control flow. Each subgroup
 * reads from any place in the tiles of words and of scales, and writes to a slot of its own in the tile of sums.
 *
 * A device may reorder the ops on floats, and lose the sign of a zero. So a kernel with floats has only small whole
 * numbers in its tiles, whose sums stay below 2^24, and they leave as integers. */
#include "generator.h"

enum { MOST_ALIGNMENT = 16, MOST_GAP = 2, MOST_TURNS = 3, DEEPEST = 3, WHOLE_LIMIT = 9 };

typedef enum use { LEFT, RIGHT, SUM } use;

typedef struct matrix {
  use use;
  type type;
  uint32_t rows, columns;
} matrix;

typedef struct tile {
  const char *name;
  value element;
  uint32_t length;
} tile;

typedef struct tiles {
  tile words, scales, sums;
  value subgroup;
} tiles;

/* How a matrix lies in a tile, in the elements of that. */
typedef struct layout {
  const char *by_columns;
  uint32_t stride, alignment;
} layout;

static matrix matrix_for(const generator *g, use u, type t) {
  coop_shape s = g->dialect.coop;
  return (matrix){u, t, u == RIGHT ? s.depth : s.rows, u == LEFT ? s.depth : s.columns};
}

static spelling spell_matrix(matrix m) {
  static const char *const uses[] = {"left", "right", "sum"};
  spelling s;
  snprintf(s.chars, NAME_SIZE, "coop<%s, %s, %u, %u>", uses[m.use], types[m.type].name, m.rows, m.columns);
  return s;
}

static uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }
static uint32_t bytes_in(value element) { return 4 * (element.shape.kind == VECTOR ? element.shape.rows : 1); }

/* The bytes that `m` may reach over, in any layout. */
static uint32_t room_for(matrix m) {
  uint32_t most_lines = m.rows + m.columns - least(m.rows, m.columns);
  return m.rows * m.columns * types[m.type].bits / 8 + most_lines * MOST_GAP * MOST_ALIGNMENT;
}

static tile declare_tile(generator *g, const char *name, type t, uint32_t shortest_line, uint32_t bytes) {
  uint32_t lanes = least(1U << below(g, 3), shortest_line / 4);
  tile made = {name, {.type = t, .shape = lanes > 1 ? (shape){VECTOR, lanes, 0} : (shape){0}}, bytes / (4 * lanes)};
  line(g, "%s = shared %u : %s[]", name, made.length, spell(made.element).chars);
  return made;
}

/* The lines of a load may overlap. */
static layout random_layout(generator *g, const tile *t, matrix m, bool may_overlap) {
  bool by_columns = one_in(g, 2);
  uint32_t bytes = (by_columns ? m.rows : m.columns) * types[m.type].bits / 8;
  uint32_t alignment = least(bytes, MOST_ALIGNMENT);
  uint32_t stride = (may_overlap && one_in(g, 4) ? 0 : bytes) + alignment * below(g, MOST_GAP + 1);
  return (layout){by_columns ? "true" : "false", stride / bytes_in(t->element), alignment / bytes_in(t->element)};
}

/* The index need not be aligned, nor leave room for the matrix. */
static value load_matrix(generator *g, const tiles *all, matrix m) {
  const tile *t = m.type == F32 ? &all->scales : &all->words;
  layout l = random_layout(g, t, m, true);
  value index = one_in(g, 4) ? literal(U32, below(g, t->length)) : random_index(g, true);
  if (one_in(g, 2))
    index = binary(g, "add", index, with(g, "mul", all->subgroup, random_size(g)));
  return define(g, m.type, false, "coop_load %s[%s], %u, %s : %s", t->name, index.name, l.stride, l.by_columns,
                spell_matrix(m).chars);
}

static value random_sum(generator *g, const tiles *all, type t, unsigned depth);

static value next_sum(generator *g, const tiles *all, value sum, unsigned depth) {
  if (sum.type == I32) {
    value left = load_matrix(g, all, matrix_for(g, LEFT, I8));
    value right = load_matrix(g, all, matrix_for(g, RIGHT, I8));
    return define_like(g, sum, "coop_madd %s, %s, %s", left.name, right.name, sum.name);
  }
  value term = random_sum(g, all, one_in(g, 4) ? F32 : I32, depth);
  if (!one_in(g, 4))
    term = define_like(g, sum, "coop_mul %s, %s", term.name, load_matrix(g, all, matrix_for(g, SUM, F32)).name);
  return define_like(g, sum, "coop_add %s, %s", term.name, sum.name);
}

static value carried_sum(generator *g, const tiles *all, value init, unsigned depth) {
  value turns = one_in(g, 2) ? literal(U32, 1 + below(g, MOST_TURNS)) : with(g, "rem", g->small, MOST_TURNS + 1);
  value result = new_value(g, init);
  value sum = new_value(g, init);
  value turn = new_value(g, turns);
  line(g, "%s = for %s = 0 to %s carry(%s = %s) {", result.name, turn.name, turns.name, sum.name, init.name);
  scope outer = g->scope;
  g->scope.depth++;
  g->scope.turns = g->scope.turns / MOST_TURNS + 1;
  offer_counter(g, turn);
  random_statements(g, below(g, 3));
  line(g, "yield %s", next_sum(g, all, sum, depth).name);
  g->scope = outer;
  line(g, "}");
  return result;
}

static value random_sum(generator *g, const tiles *all, type t, unsigned depth) {
  matrix m = matrix_for(g, SUM, t);
  value sum = one_in(g, 2) ? define(g, t, false, "coop_zero : %s", spell_matrix(m).chars) : load_matrix(g, all, m);
  return depth ? (one_in(g, 3) ? carried_sum : next_sum)(g, all, sum, depth - 1) : sum;
}

/* Starts a loop in which the lanes share out the elements of a tile, and returns the index. */
static value begin_sweep(generator *g, const tile *t) {
  value index = new_value(g, g->local);
  line(g, "for %s = %s to %u step %u {", index.name, g->local.name, t->length, g->group_lanes);
  g->scope.depth++;
  return index;
}

static void end_sweep(generator *g) {
  g->scope.depth--;
  line(g, "}");
}

/* The bytes of a small i32 are small too. */
static void fill_tile(generator *g, const tile *t, bool with_small_numbers) {
  value salt = pick(g, U32, false);
  value index = begin_sweep(g, t);
  value bits = with(g, "mul", binary(g, "add", with(g, "mul", index, 4), salt), (uint32_t)draw(&g->chance) | 1);
  if (t->element.shape.kind == VECTOR) {
    bits.shape = t->element.shape;
    bits = define_like(g, bits, "splat %s : %s", bits.name, spell(bits).chars);
    bits = binary(g, "rotl", bits, with(g, "mul", define_like(g, bits, "iota : %s", spell(bits).chars), 5));
  }
  if (with_small_numbers)
    bits = with(g, "rem", convert(g, bits, I32), WHOLE_LIMIT);
  line(g, "store %s[%s], %s", t->name, index.name, convert(g, bits, t->element.type).name);
  end_sweep(g);
}

static void store_sum(generator *g, const tiles *all, value sum) {
  layout l = random_layout(g, &all->sums, matrix_for(g, SUM, sum.type), false);
  value slot = with(g, "mul", all->subgroup, all->sums.length / (g->group_lanes / SUBGROUP_SIZE));
  if (one_in(g, 2))
    slot = binary(g, "add", slot, with(g, "rem", pick(g, U32, true), l.alignment));
  line(g, "coop_store %s[%s], %u, %s, %s", all->sums.name, slot.name, l.stride, l.by_columns, sum.name);
}

static void digest_tile(generator *g, const tile *t) {
  size_t first = g->scope.value_count;
  value index = begin_sweep(g, t);
  offer(g, convert(g, define_like(g, t->element, "load %s[%s]", t->name, index.name), I32));
  store_digest(g, first);
  g->scope.value_count = first;
  end_sweep(g);
}

static tiles declare_tiles(generator *g, type t) {
  coop_shape s = g->dialect.coop;
  uint32_t sum = room_for(matrix_for(g, SUM, I32));
  uint32_t any = sum + room_for(matrix_for(g, LEFT, I8)) + room_for(matrix_for(g, RIGHT, I8));
  tiles all;
  all.words = declare_tile(g, "%words", one_in(g, 4) ? I32 : U32, least(s.depth, least(s.rows, s.columns)), any);
  all.scales = declare_tile(g, "%scales", t, MOST_ALIGNMENT, sum + 4 * below(g, 40));
  all.sums = declare_tile(g, "%sums", t, MOST_ALIGNMENT, sum * (g->group_lanes / SUBGROUP_SIZE));
  all.subgroup = with(g, "div", g->local, SUBGROUP_SIZE);
  return all;
}

void coop_body(generator *g) {
  type t = allows(g, F32) && one_in(g, 2) ? F32 : I32;
  tiles all = declare_tiles(g, t);
  random_statements(g, below(g, 4));
  fill_tile(g, &all.words, t == F32);
  if (t == F32)
    fill_tile(g, &all.scales, true);
  line(g, "barrier");
  store_sum(g, &all, random_sum(g, &all, t, 1 + below(g, DEEPEST)));
  line(g, "barrier");
  digest_tile(g, &all.sums);
  random_statements(g, (unsigned)g->statements);
  store_digest(g, 0);
}
