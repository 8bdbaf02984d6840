/* The outline of a sample: its launch, its buffers and their data, its funcs and its kernel. */
#include "generator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* These bound the time that the interpreter takes. */
enum { MOST_LANES = 1536, LANE_TURNS = 16384 };

static void choose_features(generator *g) {
  g->has_ids = !one_in(g, 20);
  g->has_barriers = one_in(g, 3);
  g->has_divergent_barriers = g->has_barriers && one_in(g, 5);
  g->has_returns = one_in(g, 3);
  g->has_traps = one_in(g, 12);
  g->has_subgroups = g->has_ids && one_in(g, 4);
  g->has_odd_types = one_in(g, 2);
}

static void choose_launch(generator *g) {
  static const uint32_t shapes[][3] = {{1, 1, 1},   {1, 1, 1},   {3, 1, 1},   {8, 1, 1},  {32, 1, 1},
                                       {33, 1, 1},  {48, 1, 1},  {64, 1, 1},  {64, 1, 1}, {100, 1, 1},
                                       {128, 1, 1}, {256, 1, 1}, {256, 1, 1}, {8, 8, 1},  {16, 16, 1},
                                       {5, 3, 1},   {1, 48, 1},  {32, 3, 1},  {4, 4, 4},  {3, 5, 2}};
  memcpy(g->workgroup, shapes[below(g, COUNT(shapes))], sizeof g->workgroup);
  g->group_lanes = g->workgroup[0] * g->workgroup[1] * g->workgroup[2];
  g->groups = 1;
  for (int axis = 2; axis >= 0; axis--) {
    uint32_t wanted = 1;
    if (axis == 0)
      wanted = ONE_OF(g, uint32_t, 1, 2, 3, 4, 5, 7, 13, 37, 64, 131);
    else if (g->workgroup[axis] > 1 || one_in(g, 12))
      wanted = 1 + below(g, 3);
    uint32_t room = MOST_LANES / grid_lanes(g);
    g->groups *= g->sample->grid[axis] = wanted < room ? wanted : room;
  }
  g->leader = one_in(g, 4) ? below(g, g->group_lanes) : 0;
  g->soloist = one_in(g, 4) ? below(g, grid_lanes(g)) : 0;
}

static argument *add_argument(generator *g, const char *name, type t, uint32_t length) {
  argument *a = &g->sample->arguments[g->sample->argument_count++];
  *a = (argument){.size = ((size_t)length * types[t].bits + 7) / 8, .element_bits = types[t].bits};
  snprintf(a->name, sizeof a->name, "%.*s", NAME_SIZE - 1, name + 1);
  a->bytes = calloc(a->size + 1, 1);
  if (!a->bytes)
    abort();
  return a;
}

static void fill_argument(generator *g, argument *a, type t) {
  type unit = types[t].bits < 8 ? U8 : t;
  for (size_t at = 0; at < a->size; at += types[unit].bits / 8) {
    uint64_t bits = random_bits(g, unit);
    memcpy(a->bytes + at, &bits, types[unit].bits / 8);
  }
}

/* Often just what the accesses cover; otherwise they overrun it, or fall short. */
static uint32_t random_length(generator *g, const buffer *b) {
  uint32_t lanes = b->shared ? g->group_lanes : grid_lanes(g);
  uint32_t covered = (b->discipline == PER_GROUP ? g->groups : lanes) * b->cells;
  if (b->discipline == SUMMED || b->discipline == SOLO || (b->discipline == READ_ONLY && one_in(g, 4)))
    covered = random_size(g);
  switch (below(g, 8)) {
  case 0: return covered - 1;
  case 1: return below(g, covered);
  case 2: return covered + below(g, 40);
  default: return covered;
  }
}

static type random_element(generator *g, discipline d) {
  if (g->has_odd_types && one_in(g, 2))
    return (type)(U8 + below(g, d == SUMMED ? I64 : BF16));
  return d == SUMMED ? ONE_OF(g, type, U32, U32, I32) : ONE_OF(g, type, U32, U32, I32, F32, F32);
}

static buffer *add_buffer(generator *g, discipline d, bool shared) {
  buffer *b = &g->buffers[g->buffer_count];
  *b = (buffer){.discipline = g->has_ids || d == READ_ONLY ? d : SOLO, .shared = shared};
  snprintf(b->name, sizeof b->name, "%%b%zu", g->buffer_count++);
  b->element = random_element(g, d);
  b->arrangement = one_in(g, 2) || (d == TILE && !shared) ? ROWS : (arrangement)below(g, ARRANGEMENTS);
  b->cells = d == READ_ONLY ? ONE_OF(g, uint32_t, 1, 1, 8, 16) : ONE_OF(g, uint32_t, 1, 1, 1, 2, 3, 4, 8);
  b->stride = b->arrangement == SHIFTED ? 1 + below(g, 3) : random_size(g);
  b->length = random_length(g, b);
  b->combine = ONE_OF(g, const char *, "add", "add", "add", "min", "max", "and", "or", "xor");
  return b;
}

static void choose_buffers(generator *g) {
  buffer *digest = add_buffer(g, PER_LANE, false);
  digest->element = U32;
  digest->arrangement = ROWS;
  digest->cells = 1;
  digest->length = grid_lanes(g);
  for (uint32_t n = 1 + below(g, 3); n; n--)
    add_buffer(g, READ_ONLY, false);
  for (uint32_t n = 1 + below(g, 4); n; n--)
    add_buffer(g, ONE_OF(g, discipline, PER_LANE, PER_LANE, PER_LANE, PER_GROUP, SOLO, SUMMED), false);
  if (one_in(g, 4))
    add_buffer(g, one_in(g, 4) ? SOLO : PER_LANE, true);
  for (uint32_t n = g->has_barriers ? 1 + below(g, 2) : 0; n; n--)
    add_buffer(g, TILE, !one_in(g, 4));
}

/* A count is exact for an `out` buffer, and otherwise the least. */
static void declare_buffer(generator *g, const buffer *b) {
  argument *a = add_argument(g, b->name, b->element, b->length);
  bool is_out = b->discipline != READ_ONLY && one_in(g, 2);
  uint32_t count = one_in(g, 4) ? 0 : b->length;
  if (count && !is_out && one_in(g, 4))
    count = below(g, count + 1);
  if (!is_out)
    fill_argument(g, a, b->element);
  const char *written = is_out ? "out" : "inout";
  const char *role = b->discipline == READ_ONLY ? "in" : written;
  fprintf(g->out, count ? "%s: %s %s[%u], " : "%s: %s %s[], ", b->name, role, types[b->element].name, count);
}

static void declare_scalar(generator *g, value v, uint64_t bits) {
  argument *a = add_argument(g, v.name, v.type, 1);
  memcpy(a->bytes, &bits, a->size);
  fprintf(g->out, "%s: %s, ", v.name, types[v.type].name);
}

static value offer_counter(generator *g, value v) {
  v.is_counter = true;
  return offer(g, v);
}

/* The place in a box of the given extents, x fastest. An axis of extent 1 may be left out. */
static value linear_id(generator *g, const char *op, bool uniform, const uint32_t extents[3]) {
  value linear = offer_counter(g, define(g, U32, uniform, "%s.x", op));
  for (uint32_t axis = 1, stride = extents[0]; axis < 3; stride *= extents[axis++]) {
    if (extents[axis] > 1 || one_in(g, 16)) {
      value id = offer_counter(g, define(g, U32, uniform, "%s.%c", op, "xyz"[axis]));
      linear = binary(g, "add", with(g, "mul", id, stride), linear);
    }
  }
  return linear;
}

static void begin_body(generator *g, uint32_t turns, int statements) {
  g->scope = (scope){.depth = 1, .turns = turns, .uniform = true, .leading = !g->has_ids, .alone = !g->has_ids};
  g->statements = statements;
  g->phase = PER_LANE;
  offer(g, g->small);
  if (!g->has_ids)
    return;
  const uint32_t *grid = g->sample->grid;
  const uint32_t *size = g->workgroup;
  g->group = linear_id(g, "group_id", true, grid);
  g->local = linear_id(g, "local_id", false, size);
  g->global = linear_id(g, "global_id", false, (uint32_t[]){grid[0] * size[0], grid[1] * size[1], grid[2] * size[2]});
  if (one_in(g, 6)) /* Uniform, though it is made of a value that is not. */
    offer_counter(g, define(g, U32, true, "div %s, %u", define(g, U32, false, "global_id.x").name, size[0]));
  if (one_in(g, 6))
    offer_counter(g, define(g, U32, true, "grid_size.%c", "xxyz"[below(g, 4)]));
}

/* A func sees one buffer, the kernel's first input. It is written by a copy of the generator that knows no other. */
static void write_func(generator *g) {
  generator inner = *g;
  inner.in_func = true;
  inner.buffers[0] = g->buffers[1];
  inner.buffer_count = 1;
  func f = {.syncs = inner.has_barriers = g->has_barriers && one_in(&inner, 2)};
  value params[2];
  for (size_t i = 0; i < 2; i++) {
    params[i] = new_value(&inner, f.params[i] = random_type(&inner), false);
    f.results[i] = random_type(&inner);
  }
  line(g, "func @f%zu(%s: in %s[], %s: u32, %s: u32, %s: %s, %s: %s) -> (%s, %s) {", g->func_count, g->buffers[1].name,
       types[g->buffers[1].element].name, g->small.name, g->large.name, params[0].name, types[f.params[0]].name,
       params[1].name, types[f.params[1]].name, types[f.results[0]].name, types[f.results[1]].name);
  begin_body(&inner, 3, 8);
  offer(&inner, params[0]);
  offer(&inner, params[1]);
  random_statements(&inner, 6);
  value first = pick(&inner, f.results[0], false);
  line(&inner, "return %s, %s", first.name, pick(&inner, f.results[1], false).name);
  line(g, "}");
  memcpy(g->random, inner.random, sizeof g->random);
  g->funcs[g->func_count++] = f;
}

static void write_kernel(generator *g, bool must_flush) {
  value extra = {.name = "%extra", .type = random_type(g), .uniform = true};
  fputs("kernel @k(", g->out);
  for (size_t i = 0; i < g->buffer_count; i++)
    if (!g->buffers[i].shared)
      declare_buffer(g, &g->buffers[i]);
  declare_scalar(g, g->small, below(g, SMALL_LIMIT));
  declare_scalar(g, g->large, grid_lanes(g) - below(g, grid_lanes(g) / 2 + 1));
  declare_scalar(g, extra, random_bits(g, extra.type));
  line(g, ") workgroup(%u, %u, %u)%s {", g->workgroup[0], g->workgroup[1], g->workgroup[2],
       one_in(g, 2) || must_flush ? " float(flush)" : "");

  begin_body(g, LANE_TURNS / grid_lanes(g), ONE_OF(g, int, 4, 8, 15, 25, 40));
  offer(g, extra);
  for (size_t i = 0; i < g->buffer_count; i++)
    if (g->buffers[i].shared)
      line(g, "%s = shared %u : %s[]", g->buffers[i].name, g->buffers[i].length, types[g->buffers[i].element].name);
  guarded_body(g);
  fputs("}\n", g->out);
}

void sample_generate(sample *s, uint64_t seed, bool must_flush) {
  *s = (sample){0};
  generator g = {.sample = s,
                 .out = open_memstream(&s->text, &s->text_size),
                 .small = {.name = "%small", .type = U32, .uniform = true},
                 .large = {.name = "%large", .type = U32, .uniform = true}};
  if (!g.out)
    abort();
  /* Neighbouring states of the generator start alike, so the seed is spread over all their bits. */
  uint64_t state = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 16;
  memcpy(g.random, &state, sizeof g.random);

  choose_features(&g);
  choose_launch(&g);
  choose_buffers(&g);
  line(&g, "// seed %" PRIu64 ", --grid=%u,%u,%u", seed, s->grid[0], s->grid[1], s->grid[2]);
  while (g.func_count < MOST_FUNCS && one_in(&g, 4))
    write_func(&g);
  write_kernel(&g, must_flush);
  fclose(g.out);
}

void sample_free(sample *s) {
  for (size_t i = 0; i < s->argument_count; i++)
    free(s->arguments[i].bytes);
  free(s->text);
}
