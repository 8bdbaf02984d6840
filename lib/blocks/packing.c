/* Picks the layout of repacked weights. What it picks is part of the version in their header. */
#include "blocks/packing.h"

#include "support/blake3.h"

#include <math.h>
#include <string.h>

enum { MOST_GROWTH_PERCENT = 4, LONGEST_GROUP = 64, MOST_SHUFFLED_CODES = 16, MOST_FACTORS = 6 };

const char *const vir_header_faults[] = {
    [VIR_HEADER_MAGIC] = "the weights are not repacked: they start with the word {}",
    [VIR_HEADER_VERSION] = "the weights were repacked in version {} of the layout; repack them",
    [VIR_HEADER_RUN] = "the weights were repacked for another kind of device, in runs of {}; repack them for this one",
    [VIR_HEADER_DIGEST] = "the weights were repacked from another format, whose digest starts with {}",
    [VIR_HEADER_DIGEST_END] = "the weights were repacked from another format, whose digest ends with {}",
    [VIR_HEADER_ROWS] = "the weights were repacked with another number of rows: {}",
    [VIR_HEADER_COLUMNS] = "the weights were repacked with another number of columns: {}",
};

static uint32_t common_divisor(uint32_t x, uint32_t y) { return y ? common_divisor(y, x % y) : x; }

/* The factors of the value, with the zero's field as one more. Returns their number. */
static uint32_t list_factors(const vir_block_format *format, vir_factor factors[MOST_FACTORS]) {
  uint32_t count = 0;
  factors[count++] = format->code;
  if (format->code.zero_field)
    factors[count++] = (vir_factor){.field = format->code.zero_field};
  for (uint32_t i = 0; i < format->scale.count + format->offset.count; i++)
    factors[count++] =
        i < format->scale.count ? format->scale.factors[i] : format->offset.factors[i - format->scale.count];
  return count;
}

static uint32_t choose_group(const vir_block_format *format) {
  vir_factor factors[MOST_FACTORS];
  uint32_t shared = format->values;
  for (uint32_t i = list_factors(format, factors); i-- > 1;)
    shared = common_divisor(shared, vir_group_of(format, factors[i].field));
  if (shared % 32 == 0)
    return 32;
  uint32_t quad = shared % 4 ? 1 : 4;
  uint32_t group = LONGEST_GROUP;
  while (shared % group)
    group -= quad;
  return group;
}

/* Levels */

static bool are_multiples(const float *levels, uint32_t count, float step) {
  for (uint32_t code = 0; code < count; code++)
    if (levels[code] / step != floorf(levels[code] / step))
      return false;
  return true;
}

/* The greatest power of two of which all levels are multiples, if they then span a byte. Otherwise they are rounded. */
static float choose_step(const float *levels, uint32_t count, float least, float most) {
  float extreme = fmaxf(-least, most);
  for (int exponent = extreme > 0 ? ilogbf(extreme) : 0; most - least <= ldexpf(UINT8_MAX, exponent); exponent--)
    if (are_multiples(levels, count, ldexpf(1, exponent)))
      return ldexpf(1, exponent);
  return extreme / INT8_MAX;
}

static void find_levels(vir_packing *packing) {
  const vir_factor *code = &packing->format->code;
  vir_byte_levels *found = &packing->levels;
  uint32_t count = 1U << code->field->width;
  found->is_linear = !code->table && !code->field->small_float && !code->is_power;
  found->exist = packing->group % 4 == 0 && (found->is_linear || count <= MOST_SHUFFLED_CODES);
  float levels[VIR_MAX_CODES];
  float least = INFINITY;
  float most = -INFINITY;
  for (uint32_t i = 0; i < count; i++) {
    levels[i] = vir_level_of(code, i ^ vir_code_flip(packing));
    found->exist &= isfinite(levels[i]);
    least = fminf(least, levels[i]);
    most = fmaxf(most, levels[i]);
  }
  found->step = found->is_linear || !found->exist ? 1 : choose_step(levels, count, least, most);
  found->base = found->is_linear ? least : roundf(least / found->step) * found->step;
  for (uint32_t i = 0; found->exist && i < count; i++) {
    found->bytes[i] =
        found->is_linear ? (uint8_t)i : (uint8_t)(roundf(levels[i] / found->step) - roundf(least / found->step));
    found->most = VIR_MAX(found->most, found->bytes[i]);
  }
}

/* Strips */

static void add_strip(vir_packing *packing, const vir_field *field, uint32_t shift, uint32_t width) {
  bool is_code = field == packing->format->code.field;
  uint32_t items = packing->span / vir_group_of(packing->format, field);
  uint32_t unit_bits = is_code ? 32 : VIR_MAX(width, 8);
  uint32_t units = vir_divide_up((is_code ? vir_round_up(items, 4) : items) * width, unit_bits);
  uint32_t run = is_code ? common_divisor(units, VIR_MIN(packing->run, width)) : 1;
  packing->strips[packing->strip_count++] = (vir_strip){field, shift, width, unit_bits, units, run, packing->span_size};
  packing->span_size += units * unit_bits / 8;
}

/* With `rounds`, a field other than the code takes one strip, which is quicker to read than several. */
static void lay_out(vir_packing *packing, uint32_t blocks, bool rounds) {
  const vir_block_format *format = packing->format;
  vir_factor factors[MOST_FACTORS];
  uint32_t count = list_factors(format, factors);
  packing->span = blocks * format->values;
  packing->span_size = packing->strip_count = 0;
  bool is_done[VIR_MAX_FIELDS] = {0};
  for (uint32_t i = 0; i < count; i++) {
    const vir_field *field = factors[i].field;
    uint32_t bits = is_done[field - format->fields] ? 0 : field->width;
    is_done[field - format->fields] = true;
    if (i == 0 && packing->run == VIR_CPU_RUN) {
      add_strip(packing, field, 0, bits);
      continue;
    }
    while (rounds && i > 0 && (bits & (bits - 1)))
      bits++;
    for (uint32_t width = 32, shift = 0; width; shift += bits & width, width /= 2)
      if (bits & width)
        add_strip(packing, field, shift, width);
  }
}

/* The shortest span that wastes little, or else the longest. */
static void choose_strips(vir_packing *packing) {
  const vir_block_format *format = packing->format;
  for (uint32_t blocks = 1; blocks * format->values <= VIR_MAX_BLOCK_VALUES; blocks++) {
    for (int rounds = 1; rounds >= 0; rounds--) {
      lay_out(packing, blocks, rounds);
      if (100 * packing->span_size <= (100 + MOST_GROWTH_PERCENT) * blocks * format->size)
        return;
    }
  }
}

vir_strip_place vir_place_in_strip(const vir_packing *packing, const vir_strip *strip, uint32_t item) {
  if (strip->field != packing->format->code.field)
    return (vir_strip_place){item * strip->width / strip->unit_bits, item * strip->width % strip->unit_bits,
                             strip->width};
  uint32_t in_bytes = item / 4 * strip->width;
  return (vir_strip_place){in_bytes / 8, item % 4 * 8 + in_bytes % 8, VIR_MIN(strip->width, 8 - in_bytes % 8)};
}

/* The header */

typedef struct facts {
  vir_arena *arena;
  VIR_LIST(uint8_t) bytes;
} facts;

/* With its size first, so that no two lists of facts have the same bytes. */
static void add_fact(facts *f, const void *fact, size_t size) {
  VIR_PUSH(f->arena, f->bytes, (uint8_t)size);
  VIR_PUSH(f->arena, f->bytes, (uint8_t)(size >> 8));
  for (size_t i = 0; i < size; i++)
    VIR_PUSH(f->arena, f->bytes, ((const uint8_t *)fact)[i]);
}

/* Its strips tell which other factors have the same field. */
static void add_factor(facts *f, const vir_packing *packing, const vir_factor *factor) {
  const vir_field *field = factor->field;
  const uint32_t kind[] = {field->count, field->width, field->is_signed, factor->is_power};
  const float numbers[] = {factor->zero, factor->multiplier};
  const char *type = field->small_float ? field->small_float->name : "";
  add_fact(f, kind, sizeof kind);
  add_fact(f, numbers, sizeof numbers);
  add_fact(f, type, strlen(type));
  add_fact(f, factor->table, factor->table ? sizeof(float) << field->width : 0);
  VIR_EACH_STRIP(strip, packing) {
    const uint32_t place[] = {strip->offset, strip->shift, strip->width};
    if (strip->field == field)
      add_fact(f, place, sizeof place);
  }
}

/* Names, the fit and the places in the format's own layout leave no trace in repacked weights, and so none here. */
static void find_digest(vir_context *context, vir_packing *packing) {
  const vir_block_format *format = packing->format;
  facts f = {.arena = &context->scratch};
  const uint32_t shape[] = {format->values,      packing->span,        packing->span_size,
                            format->scale.count, format->offset.count, format->subtracts_offset};
  add_fact(&f, shape, sizeof shape);
  vir_factor factors[MOST_FACTORS];
  for (uint32_t i = list_factors(format, factors); i-- > 0;)
    add_factor(&f, packing, &factors[i]);
  uint8_t digest[VIR_BLAKE3_SIZE];
  vir_blake3(digest, f.bytes.items, f.bytes.count);
  memcpy(packing->digest, digest, sizeof packing->digest);
}

const vir_packing *vir_plan_packing(vir_context *context, const vir_block_format *format, uint32_t run) {
  enum { LINE = 64 };
  vir_packing *packing = VIR_NEW(&context->scratch, vir_packing, 1);
  *packing = (vir_packing){.format = format, .run = run, .group = choose_group(format)};
  find_levels(packing);
  choose_strips(packing);
  uint32_t tables = packing->levels.is_linear ? 0 : (sizeof(float) + 1) << format->code.field->width;
  packing->header_size = VIR_HEADER_WORDS * sizeof(uint32_t) + vir_round_up(tables, LINE);
  find_digest(context, packing);
  return packing;
}

uint64_t vir_repacked_size(const vir_packing *packing, uint32_t rows, uint32_t columns) {
  uint64_t spans = (uint64_t)vir_divide_up(rows, VIR_TILE_ROWS) * vir_divide_up(columns, packing->span);
  return packing->header_size + VIR_MIN(spans, UINT32_MAX) * VIR_TILE_ROWS * packing->span_size;
}

void vir_fill_header(const vir_packing *packing, uint32_t rows, uint32_t columns, uint32_t header[VIR_HEADER_WORDS]) {
  uint32_t magic = vir_read_bits((const unsigned char *)"VIRW", 0, 32);
  const uint32_t words[VIR_HEADER_WORDS] = {
      magic, VIR_PACKING_VERSION, packing->run, packing->digest[0], packing->digest[1], rows, columns};
  memcpy(header, words, sizeof words);
}
