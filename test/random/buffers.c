/* The buffers and the scalars of a sample, and their data. */
#include "generator.h"

#include <stdlib.h>
#include <string.h>

enum { DATA_PERIOD = 1021 }; /* A longer buffer repeats itself, which saves time. */

/* Often just what the accesses cover; otherwise they overrun it, or fall short. */
static uint32_t random_length(generator *g, const buffer *b) {
  uint32_t lanes = b->shared ? g->group_lanes : grid_lanes(g);
  uint32_t covered = (b->discipline == PER_GROUP ? g->groups : lanes) * b->cells;
  if (b->discipline == SUMMED || b->discipline == SOLO || (b->discipline == READ_ONLY && one_in(g, 4)))
    covered = random_size(g);
  uint32_t least = g->dialect.is_wire; /* There, a count of 0 is none. */
  switch (below(g, 8)) {
  case 0: return covered - 1 + least;
  case 1: return below(g, covered) + least;
  case 2: return covered + below(g, 40);
  default: return covered;
  }
}

static bool may_hold(const generator *g, const buffer *b, type t) {
  unsigned bits = types[t].bits;
  if (b->discipline == SUMMED)
    return is_plain_integer(t) && (bits < 64 || !g->dialect.lacks_wide_atomics) && (bits == 32 || !g->dialect.is_wire);
  return t != BOOL && (bits >= 8 || b->discipline == READ_ONLY || !g->dialect.is_wire);
}

static void set_element(buffer *b, value model) {
  b->element = model;
  b->unit_bits = types[model.type].bits * (model.shape.kind == VECTOR ? model.shape.rows : 1);
  memcpy(b->spelling, spell(model).chars, sizeof b->spelling);
}

static void choose_element(generator *g, buffer *b) {
  if (g->has_quant && b->discipline != TILE && one_in(g, 2)) {
    choose_packing(g, b);
    return;
  }
  value model = {.type = random_type(g)};
  model.type = may_hold(g, b, model.type) ? model.type : U32;
  if (g->has_vectors && b->discipline != SUMMED && types[model.type].bits >= 8 && b->cells <= 4 && one_in(g, 3))
    model.shape = random_lanes(g);
  set_element(b, model);
}

/* One word for each lane. */
static buffer *add_buffer(generator *g, discipline d) {
  buffer *b = &g->buffers[g->buffer_count];
  *b = (buffer){.discipline = g->has_ids || d == READ_ONLY ? d : SOLO, .elements_per_unit = 1, .cells = 1};
  snprintf(b->name, sizeof b->name, "%%b%zu", g->buffer_count++);
  set_element(b, (value){.type = U32});
  b->length = grid_lanes(g);
  return b;
}

static void add_random_buffer(generator *g, discipline d, bool shared) {
  buffer *b = add_buffer(g, d);
  b->shared = shared;
  b->is_temporary = g->has_program && !shared && d != READ_ONLY && one_in(g, 3);
  if (g->theme != ELEMENTWISE) {
    b->arrangement = one_in(g, 2) || (d == TILE && !shared) ? ROWS : (arrangement)below(g, ARRANGEMENTS);
    b->cells = d == READ_ONLY ? ONE_OF(g, uint32_t, 1, 1, 8, 16) : ONE_OF(g, uint32_t, 1, 1, 1, 2, 3, 4, 8);
  }
  b->stride = b->arrangement == SHIFTED ? 1 + below(g, 3) : random_size(g);
  b->length = random_length(g, b);
  b->combine = NAME_FROM(g, "add", "add", "add", "min", "max", "and", "or", "xor");
  choose_element(g, b);
}

static void add_matrix(generator *g) {
  buffer *b = add_buffer(g, READ_ONLY);
  type t = g->nest == OVER_FIELDS ? U32 : ONE_OF(g, type, F32, F32, F32, U32, I32, I8, F16, U64);
  set_element(b, (value){.type = allows(g, t) ? t : U32});
  b->length = one_in(g, 4) ? below(g, MATRIX_LENGTH) + 1 : MATRIX_LENGTH;
}

void choose_buffers(generator *g) {
  buffer *digest = add_buffer(g, PER_LANE);
  if (g->theme == BIT_PLANES) {
    make_bit_array(g, digest);
    make_bit_array(g, add_buffer(g, READ_ONLY));
    g->buffers[1].length = random_length(g, &g->buffers[1]);
    return;
  }
  if (g->theme == NEST)
    add_matrix(g);
  for (uint32_t n = 1 + below(g, 3); n; n--)
    add_random_buffer(g, READ_ONLY, false);
  for (uint32_t n = 1 + below(g, 4); n; n--) {
    discipline d = ONE_OF(g, discipline, PER_LANE, PER_LANE, PER_LANE, PER_GROUP, SOLO, SUMMED);
    add_random_buffer(g, g->theme == ELEMENTWISE ? PER_LANE : d, false);
  }
  if (g->theme == ANYTHING && one_in(g, 4))
    add_random_buffer(g, one_in(g, 4) ? SOLO : PER_LANE, true);
  for (uint32_t n = g->has_barriers ? 1 + below(g, 2) : 0; n; n--)
    add_random_buffer(g, TILE, !one_in(g, 4));
}

void release_buffers(generator *g) {
  for (buffer *b = g->buffers + 1; b < g->buffers + g->buffer_count; b++)
    if (!b->shared && (b->is_temporary || one_in(g, 2)))
      b->discipline = READ_ONLY;
}

static uint32_t units_of(const buffer *b) { return (b->length + b->elements_per_unit - 1) / b->elements_per_unit; }

uint32_t count_of(const buffer *b) { return b->storage == QUANT_ARRAY ? b->length : units_of(b); }

uint32_t bytes_of(const buffer *b) { return (units_of(b) * b->unit_bits + 7) / 8; }

static argument *add_argument(generator *g, const char *name, uint32_t unit_bits, uint32_t units) {
  argument *a = &g->sample->arguments[g->sample->argument_count++];
  *a = (argument){.size = ((size_t)units * unit_bits + 7) / 8, .element_bits = unit_bits < 64 ? unit_bits : 64};
  snprintf(a->name, sizeof a->name, "%.*s", NAME_SIZE - 1, name + 1);
  a->bytes = calloc(a->size + 1, 1);
  if (!a->bytes)
    abort();
  return a;
}

static void fill(generator *g, argument *a, type t, uint64_t (*make)(generator *g, type t)) {
  size_t step = types[t].bits / 8;
  size_t period = DATA_PERIOD * step;
  for (size_t at = 0; at < a->size && at < period; at += step) {
    uint64_t bits = make(g, t);
    memcpy(a->bytes + at, &bits, step);
  }
  for (size_t at = period; at < a->size; at += period)
    memcpy(a->bytes + at, a->bytes, a->size - at < period ? a->size - at : period);
}

static uint64_t any_bits(generator *g, type t) {
  (void)t;
  return draw(&g->chance);
}

static uint64_t whole_part(generator *g, type t) {
  static const uint64_t doubles[] = {0, 0x3ff0, 0x4000, 0x4008, 0xbff0, 0xc000, 0xc008};
  static const uint64_t floats[] = {0, 0x3f80, 0x4000, 0x4040, 0xbf80, 0xc000, 0xc040};
  return (t == F32 ? floats : doubles)[below(g, COUNT(floats))] << (types[t].bits - 16);
}

/* Infinities and NaNs would swamp the sums of a nest. */
static uint64_t mostly_finite(generator *g, type t) {
  return t == F32 && !one_in(g, 500) ? (draw(&g->chance) & 0x81ffffff) | 0x3e000000 : random_bits(g, t);
}

static void add_buffer_argument(generator *g, const buffer *b) {
  argument *a = add_argument(g, b->name, b->unit_bits, units_of(b));
  bool is_matrix = g->theme == NEST && b == &g->buffers[1];
  if (b->discipline != READ_ONLY && one_in(g, 2))
    return;
  if (b->storage != PLAIN || types[b->element.type].bits < 8 || (is_matrix && g->nest == OVER_FIELDS))
    fill(g, a, U8, any_bits);
  else
    fill(g, a, b->element.type, is_matrix ? mostly_finite : random_bits);
}

static void add_scalar_argument(generator *g, value v, uint64_t bits) {
  argument *a = add_argument(g, v.name, types[v.type].bits, 1);
  memcpy(a->bytes, &bits, a->size);
}

void make_arguments(generator *g) {
  for (const buffer *b = g->buffers; b < g->buffers + g->buffer_count; b++)
    if (!b->shared && !b->is_temporary)
      add_buffer_argument(g, b);
  if (g->has_shapes)
    fill(g, add_argument(g, "%parts", types[g->precision].bits, PARTS_LENGTH), g->precision, whole_part);
  add_scalar_argument(g, g->small, below(g, SMALL_LIMIT));
  add_scalar_argument(g, g->large, grid_lanes(g) - below(g, grid_lanes(g) / 2 + 1));
  add_scalar_argument(g, g->extra, random_bits(g, g->extra.type));
}

static bool is_zeros(const argument *a) { return !a->bytes[0] && !memcmp(a->bytes, a->bytes + 1, a->size); }

/* A count is exact for an `out` buffer, and otherwise the least. */
static void declare_buffer(generator *g, const buffer *b, bool is_out) {
  uint32_t count = one_in(g, 4) ? 0 : count_of(b);
  if (count && !is_out && one_in(g, 4))
    count = below(g, count + 1);
  const char *written = is_out ? "out" : "inout";
  fprintf(g->out, count ? "%s: %s %s[%u], " : "%s: %s %s[], ", b->name, b->discipline == READ_ONLY ? "in" : written,
          b->spelling, count);
}

void list_parameters(generator *g, listing how) {
  const argument *a = g->sample->arguments;
  for (const buffer *b = g->buffers; b < g->buffers + g->buffer_count; b++) {
    if (b->shared || (b->is_temporary && how == OF_ENTRY))
      continue;
    if (how == OF_LAUNCH)
      fprintf(g->out, "%s, ", b->name);
    else
      declare_buffer(g, b, how == OF_ENTRY && is_zeros(a++));
  }
  if (g->has_shapes)
    fprintf(g->out, how == OF_LAUNCH ? "%%parts, " : "%%parts: in %s[], ", types[g->precision].name);
  fprintf(g->out, how == OF_LAUNCH ? "%%small, %%large, %%extra" : "%%small: u32, %%large: u32, %%extra: %s",
          types[g->extra.type].name);
}
