/* Picks the items of a block from its values, by a rounding rule that follows from the declaration. There is no search.
 *
 * Each run of values that shares the finest scale gets the scale and the offset that its extremes ask for. Those are
 * rounded to what the fields can hold, and then each value to a code. */
#include "blocks/codec.h"
#include "ir/number.h"

#include <math.h>
#include <string.h>

typedef struct quantizer {
  const vir_block_format *format;
  uint32_t runs, length; /* Of a block. */
  float lowest, highest; /* Levels of the code. */
  float levels[VIR_MAX_CODES];
  float scales[VIR_MAX_BLOCK_VALUES], offsets[VIR_MAX_BLOCK_VALUES]; /* By run: as they are wanted. */
  float values[VIR_MAX_BLOCK_VALUES];
  vir_items items;
} quantizer;

static const vir_factor *finest(const vir_product *product) { return &product->factors[product->count - 1]; }
static bool is_plain_integer(const vir_factor *factor) { return !factor->table && !factor->field->small_float; }
static bool is_power(const vir_factor *factor) { return factor->is_power || factor->field->small_float == &vir_e8m0; }
static uint32_t mask_of(const vir_field *field) { return UINT32_MAX >> (32 - field->width); }
static double least_integer(const vir_field *field) { return field->is_signed ? -ldexp(1, (int)field->width - 1) : 0; }

/* Rounding to what a factor can hold */

static uint32_t clamped_bits(const vir_field *field, double whole) {
  double least = least_integer(field);
  return (uint32_t)(int64_t)fmin(fmax(whole, least), least + mask_of(field)) & mask_of(field);
}

/* The lowest code among those whose level times `scale` is nearest to x. */
static uint32_t search(const float *levels, uint32_t count, float scale, float x) {
  uint32_t best = 0;
  float least = INFINITY;
  for (uint32_t code = 0; code < count; code++) {
    float distance = fabsf(scale * levels[code] - x);
    best = distance < least ? code : best;
    least = distance < least ? distance : least;
  }
  return best;
}

static uint32_t nearest_bits(const vir_factor *factor, float x) {
  const vir_field *field = factor->field;
  if (factor->table)
    return search(factor->table, mask_of(field) + 1, 1, x + factor->zero);
  if (!field->small_float)
    return clamped_bits(field, roundf((factor->is_power ? log2f(x) : x) + factor->zero));
  double greatest = vir_greatest_float(field->small_float);
  double least = is_power(factor) ? vir_float_value(field->small_float, 0) : -greatest;
  return (uint32_t)vir_float_bits(field->small_float, fmin(fmax(x + factor->zero, least), greatest));
}

static float nearest_level(const vir_factor *factor, float x) { return vir_level_of(factor, nearest_bits(factor, x)); }

static bool has_sign(const vir_product *product) {
  bool any = false;
  for (const vir_factor *factor = product->factors; factor < product->factors + product->count; factor++)
    any |= !is_power(factor) && nearest_level(factor, -0x1p40F) < 0;
  return any;
}

/* The first of the greatest magnitude. */
static float peak_of(const float *values, uint32_t count) {
  float peak = values[0];
  for (uint32_t i = 1; i < count; i++)
    peak = fabsf(values[i]) > fabsf(peak) ? values[i] : peak;
  return peak;
}

/* The coarse factor that lets the fine one reach `peak`. A power of two is rounded up, so that it does. */
static uint32_t coarse_bits(const vir_factor *coarse, const vir_factor *fine, float peak) {
  float most = nearest_level(fine, 0x1p40F);
  float least = nearest_level(fine, -0x1p40F);
  bool takes_sign = has_sign(&(vir_product){{*coarse}, 1});
  float reach = takes_sign && -least > most ? least : fminf(most, least < 0 ? -least : most);
  float wanted = (takes_sign ? peak : fabsf(peak)) / (fine->field->width > 8 && fine->field->small_float ? 1 : reach);
  return nearest_bits(coarse, is_power(coarse) ? exp2f(ceilf(log2f(wanted))) : wanted);
}

static void store_product(quantizer *q, const vir_product *product, const float *wanted) {
  const vir_factor *fine = finest(product);
  const vir_factor *coarse = product->count > 1 ? product->factors : NULL;
  uint32_t runs = coarse ? q->runs / coarse->field->count : q->runs; /* That share a coarse factor. */
  for (uint32_t first = 0; first < q->runs; first += runs) {
    float unit = 1;
    if (coarse) {
      uint32_t bits = coarse_bits(coarse, fine, peak_of(wanted + first, runs));
      vir_items_of(&q->items, q->format, coarse->field)[first / runs] = bits;
      unit = vir_level_of(coarse, bits);
    }
    for (uint32_t run = first; run < first + runs; run++)
      vir_items_of(&q->items, q->format, fine->field)[run] = nearest_bits(fine, unit == 0 ? 0 : wanted[run] / unit);
  }
}

/* Scales and offsets */

static float scale_for_peak(const quantizer *q, float peak) {
  const vir_block_format *format = q->format;
  float extreme = -q->lowest >= q->highest ? q->lowest : q->highest;
  if (format->scale.count == 1 && is_power(finest(&format->scale))) /* As the OCP's microscaling formats have it. */
    return exp2f(floorf(log2f(fabsf(peak))) - floorf(log2f(fabsf(extreme))));
  if (format->fit == VIR_FIT_PEAK && has_sign(&format->scale))
    return peak / extreme;
  return fabsf(peak) / (q->lowest < 0 && q->highest > 0 ? fminf(q->highest, -q->lowest) : fabsf(extreme));
}

static void fit_range(quantizer *q, uint32_t run, const float *values) {
  const vir_block_format *format = q->format;
  /* A zero point is a code, and most offsets in two levels or without a sign cannot be above zero. */
  bool is_free = format->offset.count == 1 && has_sign(&format->offset);
  float least = is_free ? INFINITY : 0;
  float most = format->offset.count ? -INFINITY : 0;
  for (uint32_t i = 0; i < q->length; i++) {
    least = fminf(least, values[i]);
    most = fmaxf(most, values[i]);
  }
  float scale = q->scales[run] = format->scale.count ? (most - least) / (q->highest - q->lowest) : 1;
  float offset = q->lowest == 0 ? least : least - scale * q->lowest;
  q->offsets[run] = format->subtracts_offset ? -offset : offset;
  if (format->code.zero_field) {
    float zero = scale == 0 || format->offset.count ? 0 : -offset / scale;
    vir_factor plain = {.field = format->code.zero_field};
    vir_items_of(&q->items, format, plain.field)[run] = nearest_bits(&plain, zero);
  }
}

/* Codes */

/* ggml rounds with the scale and the offset as it wanted them, and not as they are stored. For one wide float that
 * hardly matters, so its bytes are matched there. */
static float product_for(quantizer *q, const vir_product *product, const float *wanted, uint32_t run) {
  const vir_field *field = product->count == 1 ? finest(product)->field : NULL;
  bool is_wide =
      field && (field->small_float == &vir_f16 || field->small_float == &vir_f32) && finest(product)->zero == 0;
  return is_wide && is_plain_integer(&q->format->code) ? wanted[run]
                                                       : vir_product_at(q->format, &q->items, product, run * q->length);
}

static void round_run(quantizer *q, uint32_t run) {
  const vir_block_format *format = q->format;
  const vir_factor *code = &format->code;
  float scale = product_for(q, &format->scale, q->scales, run);
  float offset = format->offset.count ? product_for(q, &format->offset, q->offsets, run) : 0;
  float zero = vir_zero_at(format, &q->items, run * q->length);
  float inverse = scale == 0 ? 0 : 1 / scale;
  bool is_symmetric = format->fit == VIR_FIT_MAGNITUDE && code->zero == floorf(code->zero);
  uint32_t *codes = vir_items_of(&q->items, format, code->field);
  for (uint32_t i = run * q->length; i < (run + 1) * q->length; i++) {
    float x = format->subtracts_offset ? q->values[i] + offset : q->values[i] - offset;
    if (!is_plain_integer(code) || code->is_power)
      codes[i] = search(q->levels, mask_of(code->field) + 1, scale, x + scale * zero);
    else if (is_symmetric)
      codes[i] = clamped_bits(code->field, roundf(x * inverse) + code->zero);
    else
      codes[i] = clamped_bits(code->field, floorf(x * inverse + (code->zero + zero + 0.5F)));
  }
}

static void quantize_block(quantizer *q) {
  const vir_block_format *format = q->format;
  for (uint32_t run = 0; run < q->runs; run++) {
    const float *values = q->values + (size_t)run * q->length;
    if (format->fit == VIR_FIT_RANGE)
      fit_range(q, run, values);
    else
      q->scales[run] = scale_for_peak(q, peak_of(values, q->length));
  }
  if (format->scale.count)
    store_product(q, &format->scale, q->scales);
  if (format->offset.count)
    store_product(q, &format->offset, q->offsets);
  for (uint32_t run = 0; run < q->runs; run++)
    round_run(q, run);
}

/* The rule */

static void need_runs(vir_context *context, const quantizer *q, const vir_field *field, bool is_finest) {
  if (field && (is_finest ? field->count != q->runs : q->runs % field->count))
    vir_fail(
        context, VIR_ERROR_INPUT,
        "this format has no rounding rule: '%s' has %u items, which do not line up with the %u of its finest scale\n"
        "note: it can still be read; make its blocks with a quantizer of your own",
        field->name, field->count, q->runs);
}

static void prepare(vir_context *context, quantizer *q) {
  const vir_block_format *format = q->format;
  const vir_product *products[] = {&format->offset, &format->scale};
  q->runs = format->code.zero_field ? format->code.zero_field->count : 1;
  for (size_t i = 0; i < VIR_COUNT(products); i++)
    q->runs = products[i]->count ? finest(products[i])->field->count : q->runs;
  q->length = format->values / q->runs;
  need_runs(context, q, format->code.zero_field, true);
  for (size_t i = 0; i < VIR_COUNT(products); i++)
    for (uint32_t j = 0; j < products[i]->count; j++)
      need_runs(context, q, products[i]->factors[j].field, j + 1 == products[i]->count);

  q->lowest = INFINITY;
  q->highest = -INFINITY;
  for (uint32_t code = 0; code <= mask_of(format->code.field); code++) {
    float level = q->levels[code] = vir_level_of(&format->code, code);
    q->lowest = isfinite(level) ? fminf(q->lowest, level) : q->lowest;
    q->highest = isfinite(level) ? fmaxf(q->highest, level) : q->highest;
  }
}

void vir_quantize_blocks(vir_context *context, const vir_blocks *matrix, const float *values) {
  const vir_block_format *format = matrix->format;
  quantizer *q = VIR_NEW(&context->scratch, quantizer, 1);
  q->format = format;
  prepare(context, q);
  for (size_t i = 0; i < (size_t)matrix->rows * matrix->columns; i++)
    if (!isfinite(values[i]))
      vir_fail(context, VIR_ERROR_INPUT, "the weight in row %zu and column %zu is not finite", i / matrix->columns,
               i % matrix->columns);
  for (uint32_t row = 0; row < matrix->rows; row++) {
    for (uint32_t block = 0; block < vir_blocks_in(format, matrix->columns); block++) {
      uint32_t count = VIR_MIN(format->values, matrix->columns - block * format->values);
      memset(q->values, 0, format->values * sizeof *values);
      memcpy(q->values, values, count * sizeof *values);
      values += count;
      quantize_block(q);
      vir_write_block(matrix, row, block, &q->items);
    }
  }
}
