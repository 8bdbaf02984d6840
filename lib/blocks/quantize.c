/* Picks the items of a block from its values, by a rounding rule that follows from the declaration.
 *
 * The offsets come first, then the scales, then the zero points, and last the codes. Each item gets what the extremes
 * of the values that it serves ask for, given those before it, and that is rounded to what its field can hold. */
#include "blocks/codec.h"
#include "ir/number.h"

#include <math.h>
#include <string.h>

typedef struct quantizer {
  const vir_block_format *format;
  float levels[VIR_MAX_CODES];
  float lowest, highest; /* Of those that are finite. */
  bool scale_has_sign, offset_has_sign;

  float values[VIR_MAX_BLOCK_VALUES];
  vir_terms terms; /* With which the codes are rounded. The offsets are those to add. */
  vir_items items;
} quantizer;

static const vir_factor *finest(const vir_product *product) { return &product->factors[product->count - 1]; }
static bool is_integer(const vir_factor *f) { return !f->table && !f->field->small_float && !f->is_power; }
static bool is_power(const vir_factor *factor) { return factor->is_power || factor->field->small_float == &vir_e8m0; }
static uint32_t mask_of(const vir_field *field) { return UINT32_MAX >> (32 - field->width); }

/* Rounding to what a factor can hold */

static uint32_t clamped_bits(const vir_field *field, double whole) {
  double least = field->is_signed ? -(double)(UINT32_C(1) << (field->width - 1)) : 0;
  double most = least + mask_of(field);
  return (uint32_t)(int64_t)(whole > least ? VIR_MIN(whole, most) : least) & mask_of(field);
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

static uint32_t nearest_bits(const vir_factor *factor, float level) {
  const vir_field *field = factor->field;
  float x = level / vir_multiplier_of(factor);
  if (factor->table)
    return search(factor->table, mask_of(field) + 1, 1, x + factor->zero);
  if (!field->small_float)
    return clamped_bits(field, roundf((factor->is_power ? log2f(x) : x) + factor->zero));
  double greatest = vir_greatest_float(field->small_float);
  double least = is_power(factor) ? vir_float_value(field->small_float, 0) : -greatest;
  x = factor->zero == 0 ? x : x + factor->zero; /* Which keeps a -0. */
  return (uint32_t)vir_float_bits(field->small_float, fmin(fmax(x, least), greatest));
}

typedef struct range {
  float least, most;
} range;

static range widened(range r, float x) { return (range){x < r.least ? x : r.least, x > r.most ? x : r.most}; }

/* Of those that are finite. */
static range range_of(const float *values, uint32_t count) {
  range r = {INFINITY, -INFINITY};
  for (uint32_t i = 0; i < count; i++)
    r = isfinite(values[i]) ? widened(r, values[i]) : r;
  return r;
}

/* The least level of a factor, and the greatest. */
static range reach_of(const vir_factor *factor) {
  range items = factor->table ? range_of(factor->table, mask_of(factor->field) + 1) : (range){-0x1p40F, 0x1p40F};
  float multiplier = vir_multiplier_of(factor);
  return (range){vir_level_of(factor, nearest_bits(factor, (items.least - factor->zero) * multiplier)),
                 vir_level_of(factor, nearest_bits(factor, (items.most - factor->zero) * multiplier))};
}

static bool has_sign(const vir_product *product) {
  return (product->count > 0 && reach_of(product->factors).least < 0) ||
         (product->count > 1 && reach_of(finest(product)).least < 0);
}

/* The first of the greatest magnitude. */
static float peak_of(const float *values, uint32_t count) {
  float peak = values[0];
  for (uint32_t i = 1; i < count; i++)
    peak = fabsf(values[i]) > fabsf(peak) ? values[i] : peak;
  return peak;
}

/* `x` is a value less its offset. */
static uint32_t nearest_code(const quantizer *q, float x, float scale, float zero) {
  const vir_factor *code = &q->format->code;
  if (!is_integer(code))
    return search(q->levels, mask_of(code->field) + 1, scale, x + scale * zero);
  x *= scale == 0 ? 0 : 1 / scale;
  if (q->format->fit == VIR_FIT_MAGNITUDE && code->zero == floorf(code->zero))
    return clamped_bits(code->field, roundf(x) + code->zero);
  return clamped_bits(code->field, floorf(x + (code->zero + zero + 0.5F)));
}

/* Storing a scale or an offset */

/* A power of two is rounded up, as the nearest one could leave much of the range out of reach. */
static float at_least(const vir_factor *factor, float level) {
  float multiplier = vir_multiplier_of(factor);
  return is_power(factor) ? multiplier * exp2f(ceilf(log2f(level / multiplier))) : level;
}

/* The coarse factor that lets the fine one reach `peak`. */
static uint32_t coarse_bits(const vir_factor *coarse, const vir_factor *fine, float peak) {
  range r = reach_of(fine);
  bool takes_sign = reach_of(coarse).least < 0;
  float reach = takes_sign && -r.least > r.most ? r.least : fminf(r.most, r.least < 0 ? -r.least : r.most);
  bool spans_all = is_power(fine) || (fine->field->small_float && fine->field->width > 8);
  float wanted = (takes_sign ? peak : fabsf(peak)) / (spans_all ? fminf(reach, 1) : reach);
  return nearest_bits(coarse, at_least(coarse, wanted));
}

/* ggml rounds codes with the scale and the offset as it wanted them, and not as they are stored. For one wide float
 * that hardly matters, so its bytes are matched there. */
static bool keeps_wanted(const quantizer *q, const vir_product *product) {
  const vir_type *type = product->factors[0].field->small_float;
  return product->count == 1 && (type == &vir_f16 || type == &vir_f32) && is_integer(&q->format->code);
}

/* `spread` has what is wanted for each value, and gets what the codes are to be rounded with. */
static void store_product(quantizer *q, const vir_product *product, float *spread) {
  const vir_block_format *format = q->format;
  const vir_factor *coarse = product->count > 1 ? product->factors : NULL;
  const vir_factor *fine = finest(product);
  for (uint32_t item = 0; coarse && item < coarse->field->count; item++) {
    uint32_t group = vir_group_of(format, coarse->field);
    vir_items_of(&q->items, format, coarse->field)[item] =
        coarse_bits(coarse, fine, peak_of(spread + (size_t)item * group, group));
  }
  float units[VIR_MAX_BLOCK_VALUES];
  vir_spread_product(format, &q->items, &(vir_product){{product->factors[0]}, product->count - 1}, units);
  for (uint32_t item = 0, first = 0; first < format->values; item++, first += vir_group_of(format, fine->field))
    vir_items_of(&q->items, format, fine->field)[item] =
        nearest_bits(fine, units[first] == 0 ? 0 : spread[first] / units[first]);
  if (!keeps_wanted(q, product))
    vir_spread_product(format, &q->items, product, spread);
}

/* What an item asks for. It serves `count` values from `first` on. */
typedef float (*rule)(const quantizer *q, uint32_t first, uint32_t count);

static void fit_product(quantizer *q, const vir_product *product, rule wanted, float *spread) {
  uint32_t group = vir_group_of(q->format, finest(product)->field);
  for (uint32_t first = 0; first < q->format->values; first += group) {
    float level = wanted(q, first, group);
    for (uint32_t i = first; i < first + group; i++)
      spread[i] = level;
  }
  store_product(q, product, spread);
}

/* The rules */

/* An offset that cannot take either sign can only serve a range that holds zero. */
static float offset_for_range(const quantizer *q, uint32_t first, uint32_t count) {
  range r = range_of(q->values + first, count);
  r.least = q->offset_has_sign ? r.least : fminf(r.least, 0);
  float scale = q->format->scale.count ? (r.most - r.least) / (q->highest - q->lowest) : 1;
  float offset = q->lowest == 0 ? r.least : r.least - scale * q->lowest;
  return q->format->subtracts_offset ? -offset : offset;
}

/* Of the values less their offsets, and zero. */
static range remainders(const quantizer *q, uint32_t first, uint32_t count) {
  range r = {0, 0};
  for (uint32_t i = first; i < first + count; i++)
    r = widened(r, q->values[i] - q->terms.offsets[i]);
  return r;
}

static float scale_for_range(const quantizer *q, uint32_t first, uint32_t count) {
  range r = remainders(q, first, count);
  float above = q->highest > 0 ? r.most / q->highest : 0;
  float below = q->lowest < 0 ? r.least / q->lowest : 0;
  float scale = q->format->code.zero_field ? (r.most - r.least) / (q->highest - q->lowest) : VIR_MAX(below, above);
  return q->format->scale.count == 1 ? at_least(finest(&q->format->scale), scale) : scale;
}

static float scale_for_peak(const quantizer *q, uint32_t first, uint32_t count) {
  const vir_block_format *format = q->format;
  float peak = peak_of(q->values + first, count);
  float extreme = -q->lowest >= q->highest ? q->lowest : q->highest;
  float reach = q->lowest < 0 && q->highest > 0 ? fminf(q->highest, -q->lowest) : fabsf(extreme);
  if (format->scale.count == 1 && is_power(finest(&format->scale))) { /* As the OCP's microscaling formats have it. */
    float multiplier = vir_multiplier_of(finest(&format->scale));
    return multiplier * exp2f(floorf(log2f(fabsf(peak))) - floorf(log2f(reach * multiplier)));
  }
  if (format->fit != VIR_FIT_MAGNITUDE && q->scale_has_sign)
    return peak / extreme;
  return fabsf(peak) / reach;
}

/* Rounds the codes, and then takes the scale that suits those best. Neither step can make the error greater. */
static float scale_for_squares(const quantizer *q, uint32_t first, uint32_t count) {
  enum { MOST_ROUNDS = 16 };
  float scale = scale_for_peak(q, first, count);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    double products = 0;
    double squares = 0;
    for (uint32_t i = first; i < first + count; i++) {
      double level = q->levels[nearest_code(q, q->values[i], scale, 0)];
      products += level * q->values[i];
      squares += level * level;
    }
    if (squares == 0 || (float)(products / squares) == scale)
      break;
    scale = (float)(products / squares);
  }
  return scale;
}

/* It puts the middle of the range at the middle of the levels. */
static float zero_for_range(const quantizer *q, uint32_t first, uint32_t count) {
  range steps = {0, 0};
  for (uint32_t i = first; i < first + count; i++)
    if (q->terms.scales[i] != 0)
      steps = widened(steps, (q->values[i] - q->terms.offsets[i]) / q->terms.scales[i]);
  return (q->lowest + q->highest - steps.least - steps.most) / 2;
}

/* Of those from `least` to `most`, of which there must be one. */
static float mean_within(const float *values, uint32_t count, float least, float most) {
  double sum = 0;
  uint32_t taken = 0;
  for (uint32_t i = 0; i < count; i++) {
    bool is_within = values[i] >= least && values[i] <= most;
    sum += is_within ? values[i] : 0;
    taken += is_within;
  }
  return (float)(sum / taken);
}

/* Two levels at the ends of a range would lose more than zeros do. So it is cut to the means of its two sides. */
static void narrow_ranges(quantizer *q) {
  const vir_block_format *format = q->format;
  const vir_product *product = format->scale.count ? &format->scale : &format->offset;
  uint32_t group = product->count ? vir_group_of(format, finest(product)->field) : format->values;
  for (float *values = q->values; values < q->values + format->values; values += group) {
    float middle = mean_within(values, group, -INFINITY, INFINITY);
    range r = {mean_within(values, group, -INFINITY, middle), mean_within(values, group, middle, INFINITY)};
    for (uint32_t i = 0; i < group; i++)
      values[i] = fminf(fmaxf(values[i], r.least), r.most);
  }
}

static void quantize_block(quantizer *q) {
  static const rule scale_rules[] = {[VIR_FIT_MAGNITUDE] = scale_for_peak,
                                     [VIR_FIT_PEAK] = scale_for_peak,
                                     [VIR_FIT_SQUARES] = scale_for_squares,
                                     [VIR_FIT_RANGE] = scale_for_range};
  const vir_block_format *format = q->format;
  if (format->fit == VIR_FIT_RANGE && format->code.field->width == 1)
    narrow_ranges(q);
  if (format->offset.count)
    fit_product(q, &format->offset, offset_for_range, q->terms.offsets);
  for (uint32_t i = 0; format->subtracts_offset && i < format->values; i++)
    q->terms.offsets[i] = -q->terms.offsets[i];
  if (format->scale.count)
    fit_product(q, &format->scale, scale_rules[format->fit], q->terms.scales);
  if (format->code.zero_field)
    fit_product(q, &(vir_product){{{.field = format->code.zero_field}}, 1}, zero_for_range, q->terms.zeros);
  for (uint32_t i = 0; i < format->values; i++)
    vir_items_of(&q->items, format, format->code.field)[i] =
        nearest_code(q, q->values[i] - q->terms.offsets[i], q->terms.scales[i], q->terms.zeros[i]);
}

static void need_rule(vir_context *context, const vir_block_format *format) {
  const vir_field *uses[] = {format->scale.factors[0].field, format->scale.factors[1].field,
                             format->offset.factors[0].field, format->offset.factors[1].field, format->code.zero_field};
  for (size_t i = 0; i < VIR_COUNT(uses); i++)
    for (size_t j = 0; j < i; j++)
      if (uses[i] && uses[i] == uses[j])
        vir_fail(context, VIR_ERROR_INPUT,
                 "this format has no rounding rule, since '%s' stands twice in its value\n"
                 "note: it can still be read; make its blocks with a quantizer of your own",
                 uses[i]->name);
}

static quantizer *new_quantizer(vir_context *context, const vir_block_format *format) {
  need_rule(context, format);
  quantizer *q = VIR_NEW(&context->scratch, quantizer, 1);
  q->format = format;
  vir_list_levels(format, q->levels);
  range levels = range_of(q->levels, mask_of(format->code.field) + 1);
  q->lowest = levels.least;
  q->highest = levels.most;
  q->scale_has_sign = has_sign(&format->scale);
  q->offset_has_sign = format->offset.count && reach_of(finest(&format->offset)).least < 0;
  for (uint32_t i = 0; i < format->values; i++)
    q->terms.scales[i] = 1;
  return q;
}

void vir_quantize_blocks(vir_context *context, const vir_blocks *matrix, const float *values) {
  const vir_block_format *format = matrix->format;
  quantizer *q = new_quantizer(context, format);
  for (size_t i = 0; i < (size_t)matrix->rows * matrix->columns; i++)
    if (!isfinite(values[i]))
      vir_fail(context, VIR_ERROR_INPUT, "the weight in row %zu and column %zu is not finite", i / matrix->columns,
               i % matrix->columns);
  for (uint32_t row = 0; row < matrix->rows; row++) {
    for (uint32_t block = 0; block < vir_blocks_in(format, matrix->columns); block++) {
      uint32_t count = vir_values_in_block(format, matrix->columns, block);
      memset(q->values, 0, format->values * sizeof *values);
      memcpy(q->values, values, count * sizeof *values);
      values += count;
      quantize_block(q);
      vir_write_block(matrix, row, block, &q->items);
    }
  }
}
