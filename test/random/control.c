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
    t.items[i] = new_value(g, random_model(g, uniform));
  }
  return t;
}

static tuple renamed(generator *g, tuple t) {
  for (size_t i = 0; i < t.count; i++)
    t.items[i] = new_value(g, t.items[i]);
  return t;
}

static tuple pick_all(generator *g, tuple t) {
  for (size_t i = 0; i < t.count; i++)
    t.items[i] = pick_like(g, t.items[i]);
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
  g->scope.uniform &= uniform && !g->dialect.is_wire; /* vyre sees less of what is uniform. */
  g->scope.turns = turns < g->scope.turns ? g->scope.turns / turns : 1;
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
  leave(g, &r, pick_all(g, results), closing);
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
  tuple nexts = pick_all(g, *carried);
  for (size_t i = 0; i < nexts.count; i++) {
    value sum = carried->items[i];
    if (one_in(g, 2))
      nexts.items[i] = is_shaped(sum) ? accumulate_shaped(g, sum) : accumulate(g, sum, nexts.items[i]);
  }
  return nexts;
}

/* A shaped sum grows from turn to turn. */
static void offer_carried(generator *g, tuple carried) {
  for (size_t i = 0; i < carried.count; i++)
    carried.items[i].bound = SUMMED_BOUND;
  offer_all(g, &carried);
}

typedef struct loop {
  region region;
  value index;
  tuple carried, results;
} loop;

static bool is_uniform(range bounds) { return bounds.from.uniform && bounds.to.uniform; }

static loop begin_for(generator *g, range bounds, tuple results, tuple inits) {
  loop l = {.carried = renamed(g, results), .results = results};
  l.index = new_value(g, (value){.type = U32, .uniform = is_uniform(bounds)});
  line(g, "%sfor %s = %s to %s step %u%s {", list("", &results, NULL, " = ").chars, l.index.name, bounds.from.name,
       bounds.to.name, bounds.step, list(" carry(", &l.carried, &inits, ")").chars);
  l.region = enter(g, is_uniform(bounds), bounds.turns);
  offer_counter(g, l.index);
  offer_carried(g, l.carried);
  return l;
}

/* vyre's reference needs all lanes at a subgroup op. */
static bool may_use_subgroups(const generator *g) {
  return g->has_subgroups && (g->scope.uniform || !g->dialect.is_wire);
}

static void random_for(generator *g) {
  range bounds = random_range(g, one_in(g, g->has_barriers ? 2 : 4));
  tuple results = random_results(g, is_uniform(bounds));
  loop l = begin_for(g, bounds, results, pick_all(g, results));
  if (one_in(g, 5)) /* As in a loop that unpacks words. */
    offer(g, with(g, "shr", l.index, 1 + below(g, 3)));
  if (may_use_subgroups(g) && one_in(g, 2))
    offer(g, random_subgroup_op(g));
  fill(g, &l.region, 1 + below(g, 7));
  leave(g, &l.region, nexts_of(g, &l.carried), "}");
  offer_carried(g, results);
}

value summing_loop(generator *g, range bounds, value init, value (*term)(generator *g, value turn)) {
  tuple others = one_in(g, 4) ? random_results(g, false) : (tuple){0};
  tuple inits = pick_all(g, others);
  tuple results = others;
  size_t last = others.count;
  results.items[results.count++] = new_value(g, (value){.type = init.type});
  inits.items[last] = init;
  loop l = begin_for(g, bounds, results, inits);
  value addend = offer(g, convert(g, term(g, l.index), init.type));
  random_statements(g, one_in(g, 2) ? 0 : below(g, 4));
  l.carried.count = last;
  tuple nexts = nexts_of(g, &l.carried);
  nexts.items[nexts.count++] = accumulate(g, l.carried.items[last], addend);
  leave(g, &l.region, nexts, "}");
  offer_carried(g, others);
  return results.items[last];
}

/* The last carried value counts the turns, so that the loop ends. */
static void random_while(generator *g) {
  bool uniform = one_in(g, 2);
  uint32_t turns = 1 + below(g, g->scope.turns < 6 ? g->scope.turns : 6);
  value starts = one_in(g, 2) ? literal(BOOL, true) : random_condition(g, uniform);
  tuple results = random_results(g, uniform);
  tuple inits = pick_all(g, results);
  size_t last = results.count++;
  results.items[last] = new_value(g, (value){.type = U32, .uniform = uniform});
  inits.items[last] = literal(U32, 0);
  tuple carried = renamed(g, results);
  line(g, "%swhile %s%s {", list("", &results, NULL, " = ").chars, starts.name,
       list(" carry(", &carried, &inits, ")").chars);

  region r = enter(g, uniform, turns);
  carried.items[last].is_counter = true;
  offer_carried(g, carried);
  fill(g, &r, 1 + below(g, 6));
  carried.count = last;
  tuple nexts = nexts_of(g, &carried);
  value count = nexts.items[nexts.count++] = with(g, "add", carried.items[last], 1);
  value more = compare(g, "lt", count, literal(U32, turns));
  more = binary(g, "and", more, random_condition(g, uniform));
  line(g, "yield %s%s", more.name, list(", ", &nexts, NULL, "").chars);
  leave(g, &r, (tuple){0}, "}");
  offer_carried(g, results);
}

/* A barrier that may be divergent either traps or passes. It starts no phase, as it may not be reached at all. */
static void random_barrier(generator *g) {
  if (!g->scope.uniform && !g->has_divergent_barriers)
    return;
  if (g->scope.uniform && !g->in_func && one_in(g, 6)) {
    tree_reduction(g);
    return;
  }
  if (!g->dialect.is_wire && one_in(g, 5))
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
    line(g, "if %s { %s %s, \"hit\" }", hits.name, one_in(g, 4) ? "report" : "trap", index.name);
  } else if (g->has_returns && !g->in_func) {
    line(g, "if %s { return }", random_condition(g, one_in(g, 4)).name);
  }
}

/* Each func takes the kernel's second buffer, and a func's only one. */
static void random_call(generator *g) {
  uint32_t index = below(g, (uint32_t)g->func_count);
  if (g->funcs[index].syncs && !g->scope.uniform)
    return;
  const func *f = &g->funcs[index];
  tuple args = pick_all(g, (tuple){{f->params[0], f->params[1]}, 2});
  tuple results = renamed(g, (tuple){{f->results[0], f->results[1]}, 2});
  line(g, "%scall @f%u(%s, %s, %s%s)", list("", &results, NULL, " = ").chars, index, g->buffers[!g->in_func].name,
       g->small.name, g->large.name, list(", ", &args, NULL, "").chars);
  offer_all(g, &results);
}

static void random_region_op(generator *g) {
  unsigned choice = below(g, 12);
  if (choice < 5 || g->theme == ELEMENTWISE)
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
  else if (g->owes_nest && !one_in(g, 3))
    random_nest(g);
  else if (may_use_subgroups(g) && one_in(g, 6))
    offer(g, random_subgroup_op(g));
  else if (g->scope.depth <= DEEPEST && one_in(g, 5))
    random_region_op(g);
  else if (g->has_shapes && one_in(g, 3))
    offer(g, random_shaped_op(g));
  else if (g->has_madds && one_in(g, 4))
    offer(g, random_madd(g));
  else if (g->has_vectors && one_in(g, 4))
    offer(g, random_vector_op(g));
  else if (g->has_quant && allows(g, F32) && one_in(g, 8))
    offer(g, random_scaling(g));
  else if (g->has_quant && one_in(g, 4))
    use_packed(g);
  else if (one_in(g, 4))
    random_load(g);
  else if (one_in(g, 4))
    random_store(g);
  else if (one_in(g, 14))
    random_exit(g);
  else if (g->func_count && one_in(g, 4))
    random_call(g);
  else if (one_in(g, 30))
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

static void last_statements(generator *g, size_t first_value) {
  random_statements(g, (unsigned)g->statements);
  if (g->owes_nest)
    random_nest(g);
  store_digest(g, first_value);
}

/* Most real kernels start by sending idle lanes away. */
void guarded_body(generator *g) {
  bool may_guard = g->has_ids && !(g->has_subgroups && g->dialect.is_wire);
  unsigned choice = may_guard ? below(g, 8) : 0;
  if (g->has_barriers)
    use_tile(g);
  if (choice == 3 && g->theme != ELEMENTWISE)
    single_lane(g, (unsigned)g->statements);
  if (choice <= 3) {
    last_statements(g, 0);
    return;
  }
  value id = g->theme != ANYTHING || one_in(g, 2) ? g->global : pick_counter(g, false);
  value limit = one_in(g, 3) ? g->large : literal(U32, grid_lanes(g) - below(g, grid_lanes(g) / (1 + below(g, 4))));
  if (g->theme == NEST && g->nest == BY_SUBGROUPS) { /* Whole subgroups stay or go. */
    id = with(g, "div", id, SUBGROUP_SIZE);
    limit = with(g, "div", limit, SUBGROUP_SIZE);
  }
  if (choice == 4 || g->has_barriers) {
    line(g, "if %s { return }", compare(g, "ge", id, limit).name);
    last_statements(g, 0);
    return;
  }
  line(g, "if %s {", compare(g, "lt", id, limit).name);
  region r = enter(g, false, 1);
  last_statements(g, r.outer.value_count);
  leave(g, &r, (tuple){0}, "}");
}
