/* Statements: branches, loops, barriers, exits and calls. */
#include "generator.h"

enum { DEEPEST = 5, LIST_SIZE = 512 };

/* The values that a region yields, or that a loop carries. */
typedef struct tuple {
  value items[MOST_CARRIED + 1];
  size_t count;
} tuple;

typedef struct text {
  char chars[LIST_SIZE];
} text;

/* "a, b", or with `inits` "a = x, b = y"; between `before` and `after` unless it is empty. */
static text list(const char *before, const tuple *t, const tuple *inits, const char *after) {
  text out = {""};
  for (size_t i = 0, used = 0; i < t->count; i++)
    used += (size_t)snprintf(out.chars + used, LIST_SIZE - used, "%s%s%s%s%s", i ? ", " : before, t->items[i].name,
                             inits ? " = " : "", inits ? inits->items[i].name : "", i + 1 < t->count ? "" : after);
  return out;
}

/* New values of random types. Some are uniform if `may_be_uniform`, and then all that flows into them must be. */
static tuple random_results(generator *g, bool may_be_uniform) {
  tuple t = {.count = below(g, MOST_CARRIED + 1)};
  for (size_t i = 0; i < t.count; i++) {
    bool uniform = may_be_uniform && one_in(g, 4);
    t.items[i] = new_value(g, random_type(g), uniform);
  }
  return t;
}

static tuple renamed(generator *g, tuple t) {
  for (size_t i = 0; i < t.count; i++)
    t.items[i] = new_value(g, t.items[i].type, t.items[i].uniform);
  return t;
}

static tuple pick_like(generator *g, tuple t) {
  for (size_t i = 0; i < t.count; i++)
    t.items[i] = pick(g, t.items[i].type, t.items[i].uniform);
  return t;
}

static void offer_all(generator *g, const tuple *t) {
  for (size_t i = 0; i < t->count; i++)
    offer(g, t->items[i]);
}

/* What is needed to leave a region again. */
typedef struct region {
  scope outer;
  discipline phase;
} region;

static region enter(generator *g, bool uniform, uint32_t turns) {
  region r = {g->scope, g->phase};
  g->scope.depth++;
  g->scope.uniform &= uniform;
  g->scope.turns /= turns;
  return r;
}

/* Whichever way a lane goes, the tiles must be in one phase afterwards. */
static void fill(generator *g, const region *r, unsigned statements) {
  random_statements(g, statements);
  if (g->phase != r->phase)
    line(g, "barrier");
  g->phase = r->phase;
  if (!g->in_func && one_in(g, 2))
    store_digest(g, r->outer.value_count);
}

static void leave(generator *g, const region *r, tuple yields, const char *closing) {
  if (yields.count)
    line(g, "%s", list("yield ", &yields, NULL, "").chars);
  g->scope = r->outer;
  line(g, "%s", closing);
}

static void arm(generator *g, value condition, tuple results, const char *closing) {
  region r = enter(g, condition.uniform, 1);
  fill(g, &r, below(g, 6));
  if (g->has_returns && !g->in_func && one_in(g, 8))
    line(g, "return");
  leave(g, &r, pick_like(g, results), closing);
}

static void random_if(generator *g) {
  value condition = random_condition(g, one_in(g, g->has_barriers ? 2 : 4));
  tuple results = random_results(g, condition.uniform);
  bool has_else = results.count || one_in(g, 2);
  line(g, "%sif %s {", list("", &results, NULL, " = ").chars, condition.name);
  arm(g, condition, results, has_else ? "} else {" : "}");
  if (has_else)
    arm(g, condition, results, "}");
  offer_all(g, &results);
}

/* A region for the workgroup's leader, or for one lane of the whole grid. */
static void single_lane(generator *g, unsigned statements) {
  bool alone = one_in(g, 2);
  value chosen = compare(g, "eq", alone ? g->global : g->local, literal(U32, alone ? g->soloist : g->leader));
  line(g, "if %s {", chosen.name);
  region r = enter(g, false, 1);
  *(alone ? &g->scope.alone : &g->scope.leading) = true;
  fill(g, &r, statements);
  leave(g, &r, (tuple){0}, "}");
}

typedef struct range {
  value from, to;
  uint32_t step, turns; /* No lane takes more turns. */
} range;

static range random_range(generator *g, bool uniform) {
  uint32_t turns = ONE_OF(g, uint32_t, 1, 2, 3, 4, 5, 8, 9, 16, 19, 24, 32, 64, 67);
  turns = turns > g->scope.turns ? g->scope.turns : turns;
  range r = {literal(U32, 0), literal(U32, turns), 1, turns};
  switch (below(g, 12)) {
  case 0: r.to = with(g, "rem", random_index(g, uniform), turns + 1); break;
  case 1: r.to = with(g, "min", random_index(g, uniform), turns); break;
  case 2: r.to = with(g, "rem", pick(g, U32, uniform), turns + 1); break;
  case 3: r.to = turns >= SMALL_LIMIT ? g->small : with(g, "min", g->small, turns); break;
  case 4:
    r.from = random_index(g, uniform);
    r.to = with(g, "add", r.from, turns);
    break;
  case 5: /* Lanes share out a range, as in a strided loop. */
    r.step = random_size(g);
    r.from = uniform || !g->has_ids ? pick_counter(g, uniform) : g->local;
    r.to = literal(U32, r.step * turns - below(g, r.step));
    break;
  case 6: /* The step after the last would wrap. */
    r.step = 1 + below(g, 7);
    r.from = binary(g, "sub", literal(U32, UINT32_MAX), with(g, "rem", pick(g, U32, uniform), r.step * turns));
    r.to = literal(U32, UINT32_MAX);
    break;
  case 7: r.from = literal(U32, below(g, 4)); break;
  default: break;
  }
  return r;
}

/* What a loop carries on is often a sum, as in real kernels. */
static tuple nexts_of(generator *g, const tuple *carried) {
  tuple nexts = pick_like(g, *carried);
  for (size_t i = 0; i < nexts.count; i++)
    if (one_in(g, 2))
      nexts.items[i] = binary(g, carried->items[i].type == BOOL ? "xor" : "add", carried->items[i], nexts.items[i]);
  return nexts;
}

static void random_for(generator *g) {
  range bounds = random_range(g, one_in(g, g->has_barriers ? 2 : 4));
  bool uniform = bounds.from.uniform && bounds.to.uniform;
  tuple results = random_results(g, uniform);
  tuple inits = pick_like(g, results);
  tuple carried = renamed(g, results);
  value index = new_value(g, U32, uniform);
  index.is_counter = true;
  line(g, "%sfor %s = %s to %s step %u%s {", list("", &results, NULL, " = ").chars, index.name, bounds.from.name,
       bounds.to.name, bounds.step, list(" carry(", &carried, &inits, ")").chars);
  region r = enter(g, uniform, bounds.turns);
  offer(g, index);
  offer_all(g, &carried);
  if (one_in(g, 5)) /* As in a loop that unpacks words. */
    offer(g, with(g, "shr", index, 1 + below(g, 3)));
  if (g->has_subgroups && one_in(g, 2))
    offer(g, random_subgroup_op(g));
  fill(g, &r, 1 + below(g, 7));
  leave(g, &r, nexts_of(g, &carried), "}");
  offer_all(g, &results);
}

/* The last carried value counts the turns, so that the loop ends. */
static void random_while(generator *g) {
  bool uniform = one_in(g, 2);
  uint32_t turns = 1 + below(g, g->scope.turns < 6 ? g->scope.turns : 6);
  value starts = one_in(g, 2) ? literal(BOOL, true) : random_condition(g, uniform);
  tuple results = random_results(g, uniform);
  tuple inits = pick_like(g, results);
  size_t last = results.count++;
  results.items[last] = new_value(g, U32, uniform);
  inits.items[last] = literal(U32, 0);
  tuple carried = renamed(g, results);
  line(g, "%swhile %s%s {", list("", &results, NULL, " = ").chars, starts.name,
       list(" carry(", &carried, &inits, ")").chars);

  region r = enter(g, uniform, turns);
  carried.items[last].is_counter = true;
  offer_all(g, &carried);
  fill(g, &r, 1 + below(g, 6));
  carried.count = last;
  tuple nexts = nexts_of(g, &carried);
  value count = nexts.items[nexts.count++] = with(g, "add", carried.items[last], 1);
  value more = compare(g, "lt", count, literal(U32, turns));
  more = binary(g, "and", more, random_condition(g, uniform));
  line(g, "yield %s%s", more.name, list(", ", &nexts, NULL, "").chars);
  leave(g, &r, (tuple){0}, "}");
  offer_all(g, &results);
}

/* A barrier that may be divergent either traps or passes. It starts no phase, as it may not be reached at all. */
static void random_barrier(generator *g) {
  if (!g->scope.uniform && !g->has_divergent_barriers)
    return;
  if (g->scope.uniform && !g->in_func && one_in(g, 6)) {
    tree_reduction(g);
    return;
  }
  if (one_in(g, 5))
    offer(g, define(g, BOOL, true, "group_any %s", random_condition(g, false).name));
  else
    line(g, "barrier");
  if (!g->scope.uniform || g->in_func)
    return;
  g->phase = ONE_OF(g, discipline, PER_LANE, PER_LANE, READ_ONLY, READ_ONLY, READ_ONLY, SUMMED);
  use_tile(g);
}

static void random_exit(generator *g) {
  if (g->has_traps && one_in(g, 2)) {
    value index = random_index(g, false);
    value hits = compare(g, "eq", index, literal(U32, below(g, 2 * grid_lanes(g))));
    line(g, "if %s { trap %s, \"hit\" }", hits.name, index.name);
  } else if (g->has_returns && !g->in_func) {
    line(g, "if %s { return }", random_condition(g, one_in(g, 4)).name);
  }
}

/* Each func takes the kernel's second buffer, and a func's only one. */
static void random_call(generator *g) {
  uint32_t index = below(g, (uint32_t)g->func_count);
  if (!g->func_count || (g->funcs[index].syncs && !g->scope.uniform))
    return;
  const func *f = &g->funcs[index];
  tuple args = pick_like(g, (tuple){{{.type = f->params[0]}, {.type = f->params[1]}}, 2});
  tuple results = renamed(g, (tuple){{{.type = f->results[0]}, {.type = f->results[1]}}, 2});
  line(g, "%scall @f%u(%s, %s, %s%s)", list("", &results, NULL, " = ").chars, index, g->buffers[!g->in_func].name,
       g->small.name, g->large.name, list(", ", &args, NULL, "").chars);
  offer_all(g, &results);
}

static void random_region_op(generator *g) {
  unsigned choice = below(g, 12);
  if (choice < 5)
    random_if(g);
  else if (choice < 9)
    random_for(g);
  else if (choice < 11 || !g->has_ids || g->in_func)
    random_while(g);
  else
    single_lane(g, 2 + below(g, 6));
}

static void random_statement(generator *g) {
  if (g->has_barriers && one_in(g, 6))
    random_barrier(g);
  else if (g->has_subgroups && one_in(g, 6))
    offer(g, random_subgroup_op(g));
  else if (g->scope.depth <= DEEPEST && one_in(g, 5))
    random_region_op(g);
  else if (one_in(g, 4))
    random_load(g);
  else if (one_in(g, 4))
    random_store(g);
  else if (one_in(g, 14))
    random_exit(g);
  else if (one_in(g, 14))
    random_call(g);
  else if (one_in(g, 50))
    random_math(g);
  else
    offer(g, one_in(g, 8) ? random_index(g, false) : random_arithmetic(g));
}

void random_statements(generator *g, unsigned count) {
  for (; count && g->statements > 0; count--) {
    g->statements--;
    random_statement(g);
  }
}

/* Most real kernels start by sending idle lanes away. */
void guarded_body(generator *g) {
  unsigned all = (unsigned)g->statements;
  unsigned choice = g->has_ids ? below(g, 8) : 0;
  if (g->has_barriers)
    use_tile(g);
  if (choice < 3) {
    random_statements(g, all);
  } else if (choice == 3) {
    single_lane(g, all);
  } else {
    value id = one_in(g, 2) ? g->global : pick_counter(g, false);
    value limit = one_in(g, 3) ? g->large : literal(U32, 1 + below(g, grid_lanes(g)));
    if (choice == 4 || g->has_barriers) {
      line(g, "if %s { return }", compare(g, "ge", id, limit).name);
      random_statements(g, all);
    } else {
      line(g, "if %s {", compare(g, "lt", id, limit).name);
      region r = enter(g, false, 1);
      random_statements(g, all);
      store_digest(g, r.outer.value_count);
      leave(g, &r, (tuple){0}, "}");
      return;
    }
  }
  store_digest(g, 0);
}
