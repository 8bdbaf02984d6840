#include "product.h"

#include "blocks/packing.h"

#include <math.h>
#include <stdlib.h>

uint32_t group_of(vir_context *context, const vir_type *format) {
  return vir_plan_packing(context, format->format, vir_packing_run(NULL))->group;
}

double growth_of(vir_context *context, const vir_type *format, const vir_target *target) {
  enum { ROWS = 256, BLOCKS = 4096 };
  const vir_packing *packing = vir_plan_packing(context, format->format, vir_packing_run(target));
  uint32_t columns = BLOCKS * format->format->values;
  return (double)vir_repacked_size(packing, ROWS, columns) / (double)vir_format_get_size(format, ROWS, columns);
}

/* An item whose level is neither huge nor tiny, if one turns up. */
static uint32_t tame_item(dice *d, const vir_factor *factor) {
  for (int tries = 0;; tries++) {
    uint32_t bits = roll_bits(d) >> (32 - factor->field->width);
    float size = fabsf(vir_level_of(factor, bits));
    if ((size >= 0x1p-4F && size <= 0x1p7F) || (tries > 1000 && isfinite(size)))
      return bits;
  }
}

static void fill_factor(dice *d, const vir_block_format *format, vir_items *items, const vir_factor *factor) {
  for (uint32_t i = 0; i < factor->field->count; i++)
    vir_items_of(items, format, factor->field)[i] = tame_item(d, factor);
}

/* The codes whose levels are finite. */
typedef struct codes {
  uint32_t all[VIR_MAX_CODES], count;
  uint32_t ends[2]; /* Those of the lowest level and of the highest. */
  float extreme;    /* The greatest magnitude. */
} codes;

static codes list_codes(const vir_factor *code) {
  codes c = {0};
  for (uint32_t bits = 0; bits < 1U << code->field->width; bits++) {
    float level = vir_level_of(code, bits);
    if (!isfinite(level))
      continue;
    c.all[c.count++] = bits;
    c.ends[0] = level < vir_level_of(code, c.ends[0]) ? bits : c.ends[0];
    c.ends[1] = level > vir_level_of(code, c.ends[1]) ? bits : c.ends[1];
    c.extreme = fmaxf(c.extreme, fabsf(level));
  }
  return c;
}

static void fill_weights(const vir_blocks *matrix, const codes *c, dice *d) {
  const vir_block_format *format = matrix->format;
  for (uint32_t row = 0; row < matrix->rows; row++) {
    uint32_t kind = roll(d, 0, 5);
    for (uint32_t block = 0; block < vir_blocks_in(format, matrix->columns); block++) {
      if (one_in(d, 16))
        continue;
      vir_items items = {0};
      for (uint32_t i = 0; i < format->values; i++)
        vir_items_of(&items, format, format->code.field)[i] =
            kind < 2 ? c->ends[kind] : c->all[roll(d, 0, c->count - 1)];
      for (uint32_t i = 0; i < format->scale.count; i++)
        fill_factor(d, format, &items, &format->scale.factors[i]);
      for (uint32_t i = 0; i < format->offset.count; i++)
        fill_factor(d, format, &items, &format->offset.factors[i]);
      if (format->code.zero_field)
        fill_factor(d, format, &items, &(vir_factor){.field = format->code.zero_field});
      vir_write_block(matrix, row, block, &items);
    }
  }
}

/* No activation is near a tie, so each device rounds it in the same way. */
static void fill_activations(product *p, uint32_t item, dice *d) {
  uint32_t columns = p->weights.columns;
  bool is_extreme = one_in(d, 4);
  float peak = one_in(d, 2) ? INT8_MAX : -INT8_MAX;
  for (uint32_t first = 0; first < columns; first += p->group) {
    uint32_t count = VIR_MIN(p->group, columns - first);
    uint32_t at_peak = roll(d, 0, count - 1);
    float step = one_in(d, 16) ? 0 : exp2f(2 * roll_float(d) - 7);
    for (uint32_t i = 0; i < count; i++) {
      bool is_peak = is_extreme || i == at_peak;
      float whole = is_peak ? peak : roundf(126 * roll_float(d));
      size_t at = (size_t)item * columns + first + i;
      p->activations[at] = step * (is_peak ? whole : whole + 0.4F * roll_float(d));
      p->seen[at] = p->is_int8 ? step * whole : p->activations[at];
    }
  }
}

static void multiply_row(product *p, const vir_blocks *matrix, const codes *c, uint32_t row) {
  const vir_block_format *format = matrix->format;
  bool may_round_levels = p->is_int8 && (format->code.table || format->code.field->small_float);
  vir_items items;
  vir_terms terms = {0};
  for (uint32_t column = 0; column < matrix->columns; column++) {
    uint32_t index = column % format->values;
    if (index == 0) {
      vir_read_block(matrix, row, column / format->values, &items);
      vir_spread_terms(format, &items, &terms);
    }
    double scale = fabsf(terms.scales[index]);
    double offset = format->offset.count ? fabsf(terms.offsets[index]) : 0;
    double reach = scale * (c->extreme + fabsf(terms.zeros[index])) + offset;
    for (size_t item = 0, at = row; item < p->batch; item++, at += matrix->rows) {
      double x = p->seen[item * matrix->columns + column];
      p->exact[at] += x * p->dequantized[(size_t)row * matrix->columns + column];
      p->size[at] += fabs(x) * reach;
      p->slack[at] += may_round_levels ? fabs(x) * scale * c->extreme / (2 * INT8_MAX) : 0;
    }
  }
}

void product_fill(product *p, vir_context *context, dice *d) {
  vir_weights *w = &p->weights;
  w->size = vir_format_get_size(w->format, w->rows, w->columns);
  w->blocks = calloc(w->size, 1);
  p->group = group_of(context, w->format);
  p->dequantized = calloc((size_t)w->rows * w->columns, sizeof(float));
  p->activations = calloc((size_t)p->batch * w->columns, sizeof(float));
  p->seen = calloc((size_t)p->batch * w->columns, sizeof(float));
  p->exact = calloc((size_t)p->batch * w->rows, sizeof(double));
  p->size = calloc((size_t)p->batch * w->rows, sizeof(double));
  p->slack = calloc((size_t)p->batch * w->rows, sizeof(double));

  vir_blocks matrix = {w->format->format, w->blocks, w->rows, w->columns};
  codes c = list_codes(&matrix.format->code);
  fill_weights(&matrix, &c, d);
  if (vir_dequantize(p->dequantized, context, w) != VIR_OK)
    abort();
  for (uint32_t item = 0; item < p->batch; item++)
    fill_activations(p, item, d);
  for (uint32_t row = 0; row < w->rows; row++)
    multiply_row(p, &matrix, &c, row);
}

void product_free(product *p) {
  void *const owned[] = {p->weights.blocks, p->dequantized, p->activations, p->seen, p->exact, p->size, p->slack};
  for (size_t i = 0; i < VIR_COUNT(owned); i++)
    free(owned[i]);
}
