/* The outline of a sample: its features, its launch, its funcs, its kernels and its program. */
#include "generator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* These bound the time that the interpreter takes. */
enum { USUAL_LANES = 320, MOST_LANES = 1536, LANE_TURNS = 6144 };

static void choose_control(generator *g) {
  bool is_free = g->theme == ANYTHING;
  g->has_ids = !is_free || !one_in(g, 20);
  g->has_barriers = is_free && one_in(g, 3);
  g->has_divergent_barriers = g->has_barriers && !g->dialect.is_wire && one_in(g, 5);
  g->has_returns = g->theme != COOP && one_in(g, is_free ? 3 : 8);
  g->has_traps = is_free && !g->dialect.is_wire && one_in(g, 12);
  g->has_subgroups = is_free && g->has_ids && !(g->dialect.is_wire && g->has_returns) && one_in(g, 4);
  g->has_program = g->theme != BIT_PLANES && one_in(g, 12);
}

static void choose_types(generator *g) {
  uint32_t rarity = g->theme == ANYTHING ? 1 : 2;
  g->has_odd_types = one_in(g, 2 * rarity);
  g->has_small_types = one_in(g, 4 * rarity);
  g->has_vectors = one_in(g, 5 * rarity);
  g->has_quant = one_in(g, 5);
  g->has_madds = g->dialect.madds && one_in(g, 5);
  g->has_shapes = g->theme == ANYTHING && allows(g, F32) && one_in(g, 8);
  g->precision = allows(g, F64) && one_in(g, 2) ? F64 : F32;
  g->flushes = one_in(g, 3) || g->dialect.must_flush;
  type extra = random_type(g);
  g->extra = (value){.name = "%extra", .type = g->dialect.is_wire || is_small(extra) ? I32 : extra, .uniform = true};
}

static void choose_features(generator *g) {
  if (one_in(g, 4))
    g->theme = one_in(g, 16) ? BIT_PLANES : ONE_OF(g, theme, NEST, NEST, NEST, ELEMENTWISE);
  if (g->dialect.coop.rows && one_in(g, 3))
    g->theme = COOP;
  g->nest = (nest)below(g, NESTS);
  if (g->dialect.is_wire && g->nest == BY_SUBGROUPS)
    g->nest = PRODUCT;
  choose_control(g);
  choose_types(g);
}

static void choose_workgroup(generator *g) {
  static const uint32_t shapes[][3] = {{1, 1, 1},   {1, 1, 1},  {3, 1, 1},   {8, 1, 1},  {32, 1, 1},
                                       {33, 1, 1},  {48, 1, 1}, {64, 1, 1},  {64, 1, 1}, {100, 1, 1},
                                       {128, 1, 1}, {16, 1, 1}, {256, 1, 1}, {8, 8, 1},  {16, 16, 1},
                                       {5, 3, 1},   {1, 48, 1}, {32, 3, 1},  {4, 4, 4},  {3, 5, 2}};
  memcpy(g->workgroup, shapes[below(g, COUNT(shapes))], sizeof g->workgroup);
  if (g->theme != ANYTHING)
    memcpy(g->workgroup, (uint32_t[]){ONE_OF(g, uint32_t, 32, 32, 64, 64, 96, 128, 1, 48), 1, 1}, sizeof g->workgroup);
  if (g->theme == COOP) /* Whole subgroups along x, and no more lanes than every device has. */
    memcpy(g->workgroup, (uint32_t[]){SUBGROUP_SIZE << below(g, 2), 1 + one_in(g, 3), 1}, sizeof g->workgroup);
  g->group_lanes = g->workgroup[0] * g->workgroup[1] * g->workgroup[2];
}

static void choose_grid(generator *g) {
  uint32_t most_lanes = one_in(g, 12) ? MOST_LANES : USUAL_LANES;
  g->groups = 1;
  for (int axis = 2; axis >= 0; axis--) {
    uint32_t wanted = 1;
    if (axis == 0 && g->theme == NEST && !one_in(g, 4)) /* Enough lanes to be worth reordering. */
      wanted = (130 + below(g, 190)) / g->group_lanes + 1;
    else if (axis == 0)
      wanted = ONE_OF(g, uint32_t, 1, 2, 3, 4, 5, 7, 13, 37, 64, 131);
    else if (g->workgroup[axis] > 1 || (g->theme == ANYTHING && one_in(g, 12)))
      wanted = 1 + below(g, 3);
    uint32_t room = most_lanes / grid_lanes(g);
    g->groups *= g->sample->grid[axis] = wanted < room ? wanted : room;
  }
  g->leader = one_in(g, 4) ? below(g, g->group_lanes) : 0;
  g->soloist = one_in(g, 4) ? below(g, grid_lanes(g)) : 0;
}

/* The place in a box of the given extents, x fastest. An axis of extent 1 may be left out. */
static value linear_id(generator *g, const char *op, bool uniform, const uint32_t extents[3]) {
  value linear = offer_counter(g, define(g, U32, uniform, "%s.x", op));
  for (uint32_t axis = 1, stride = extents[0]; axis < 3; stride *= extents[axis++]) {
    if (extents[axis] > 1 || (g->theme == ANYTHING && one_in(g, 16))) {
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
  if (!g->dialect.is_wire && one_in(g, 6))
    offer_counter(g, define(g, U32, true, "grid_size.%c", "xxyz"[below(g, 4)]));
}

/* A func sees one buffer, the kernel's first input. It is written by a copy of the generator that knows no other. */
static void write_func(generator *g) {
  generator inner = *g;
  inner.in_func = true;
  inner.buffers[0] = g->buffers[1];
  inner.buffer_count = 1;
  inner.has_subgroups &= !g->dialect.is_wire;
  func f = {.syncs = inner.has_barriers = g->has_barriers && one_in(&inner, 2)};
  for (size_t i = 0; i < 2; i++) {
    f.params[i] = new_value(&inner, random_model(&inner, false));
    f.results[i] = random_model(&inner, false);
  }
  line(g, "func @f%zu(%s: in %s[], %s: u32, %s: u32, %s: %s, %s: %s) -> (%s, %s) {", g->func_count, g->buffers[1].name,
       g->buffers[1].spelling, g->small.name, g->large.name, f.params[0].name, spell(f.params[0]).chars,
       f.params[1].name, spell(f.params[1]).chars, spell(f.results[0]).chars, spell(f.results[1]).chars);
  begin_body(&inner, 3, 6);
  offer(&inner, f.params[0]);
  offer(&inner, f.params[1]);
  random_statements(&inner, 5);
  value first = pick_like(&inner, f.results[0]);
  line(&inner, "return %s, %s", first.name, pick_like(&inner, f.results[1]).name);
  line(g, "}");
  g->chance = inner.chance;
  g->funcs[g->func_count++] = f;
}

static int random_length(generator *g) {
  if (g->theme != ANYTHING || g->has_program)
    return ONE_OF(g, int, 2, 4, 6, 10);
  return one_in(g, 16) ? 45 : ONE_OF(g, int, 5, 8, 12, 16, 22);
}

static void write_kernel(generator *g, unsigned index) {
  fprintf(g->out, "kernel @k%u(", index);
  list_parameters(g, g->has_program ? OF_LAUNCHED : OF_ENTRY);
  fprintf(g->out, ") workgroup(%u, %u, %u)%s", g->workgroup[0], g->workgroup[1], g->workgroup[2],
          g->flushes ? " float(flush)" : "");
  fprintf(g->out, g->dialect.gang ? " gang(%u) {\n" : " {\n", g->dialect.gang);

  begin_body(g, LANE_TURNS / grid_lanes(g), random_length(g));
  offer(g, g->extra);
  for (const buffer *b = g->buffers; b < g->buffers + g->buffer_count; b++)
    if (b->shared)
      line(g, "%s = shared %u : %s[]", b->name, count_of(b), b->spelling);
  if (g->has_shapes)
    declare_parts(g);
  g->owes_nest = g->theme == NEST;
  if (g->theme == COOP)
    coop_body(g);
  else
    (g->theme == BIT_PLANES ? bit_planes_body : guarded_body)(g);
  fputs("}\n", g->out);
}

static void write_launch(generator *g, unsigned index) {
  const uint32_t *grid = g->sample->grid;
  bool is_plain = g->dialect.is_wire || !one_in(g, 3);
  if (!is_plain)
    line(g, one_in(g, 2) ? "for %%turn = 0 to 2 {" : "if %s {", compare(g, "lt", g->small, literal(U32, 14)).name);
  fprintf(g->out, "  launch @k%u(", index);
  list_parameters(g, OF_LAUNCH);
  fprintf(g->out, g->dialect.is_wire || one_in(g, 2) ? ")" : ") grid(%u, %u, %u)", grid[0], grid[1], grid[2]);
  fputs(is_plain ? "\n" : " }\n", g->out);
}

/* The second kernel reads, in any lane, some of what the first has written. */
static void write_program(generator *g) {
  buffer as_declared[MOST_BUFFERS];
  memcpy(as_declared, g->buffers, sizeof as_declared);
  write_kernel(g, 0);
  release_buffers(g);
  write_kernel(g, 1);
  memcpy(g->buffers, as_declared, sizeof as_declared);

  fputs("program @main(", g->out);
  list_parameters(g, OF_ENTRY);
  fputs(") {\n", g->out);
  for (const buffer *b = g->buffers; b < g->buffers + g->buffer_count; b++)
    if (b->is_temporary)
      line(g, "%s = alloc %u : %s[]", b->name, count_of(b), b->spelling);
  write_launch(g, 0);
  write_launch(g, 1);
  fputs("}\n", g->out);
}

void sample_generate(sample *s, uint64_t seed, dialect d) {
  *s = (sample){0};
  generator g = {.chance = {seed},
                 .dialect = d,
                 .sample = s,
                 .out = open_memstream(&s->text, &s->text_size),
                 .small = {.name = "%small", .type = U32, .uniform = true},
                 .large = {.name = "%large", .type = U32, .uniform = true}};
  if (!g.out)
    abort();
  choose_features(&g);
  choose_workgroup(&g);
  choose_grid(&g);
  line(&g, "// seed %" PRIu64 ", --grid=%u,%u,%u", seed, s->grid[0], s->grid[1], s->grid[2]);
  choose_buffers(&g);
  make_arguments(&g);
  while (g.theme == ANYTHING && g.func_count < MOST_FUNCS && one_in(&g, 5))
    write_func(&g);
  if (g.has_program)
    write_program(&g);
  else
    write_kernel(&g, 0);
  fclose(g.out);
}

void sample_free(sample *s) {
  for (size_t i = 0; i < s->argument_count; i++)
    free(s->arguments[i].bytes);
  free(s->text);
}
