/* Picks the way to multiply from the range of the codes, and unpacks groups for it. */
#include "passes/levels.h"
#include "passes/lower-matmul/product.h"

#define IN_EACH_BYTE(byte) ((byte) * UINT32_C(0x01010101))

/* The plan */

static vir_dot_way choose_way(const vir_target *target) {
  if (vir_target_has(target, VIR_CAPS_VNNI | VIR_CAP_I8MM))
    return VIR_DOT_UNSIGNED;
  return vir_target_has(target, VIR_CAP_PMADD) ? VIR_DOT_PAIRS : VIR_DOT_SIGNED;
}

static bool flips_bytes(const vir_product_plan *plan) {
  return plan->way == VIR_DOT_SIGNED && plan->packing->levels.most > INT8_MAX;
}

vir_product_plan vir_plan_product(vir_context *context, const vir_value *matmul, const vir_target *target) {
  const vir_block_format *format = vir_matmul_format(matmul);
  const vir_packing *packing = vir_plan_packing(context, format, vir_packing_run(target));
  const vir_byte_levels *levels = &packing->levels;
  vir_product_plan plan = {matmul,
                           target,
                           packing,
                           VIR_DOT_FLOATS,
                           .digits = 1,
                           .groups = packing->span / packing->group,
                           .unpacked = packing->group,
                           .record = packing->group};
  if (!vir_has_int8_activations(matmul) || !levels->exist)
    return plan;
  plan.way = choose_way(target);
  uint32_t most_in_pair = INT16_MAX / (2 * INT8_MAX);
  plan.digits = plan.way == VIR_DOT_PAIRS && levels->most > most_in_pair ? 2 : 1;
  plan.per_sum = most_in_pair / (plan.digits == 2 ? 15 : VIR_MAX(levels->most, 1));
  plan.base = levels->base + (flips_bytes(&plan) ? 128 * levels->step : 0);
  plan.has_offsets = format->offset.count || format->code.zero_field;
  plan.unpacked = plan.digits * packing->group / 4 + 1 + plan.has_offsets;
  plan.record = packing->group / 4 + 2;
  return plan;
}

/* Reading strips. simplify shares the loads that repeat. */

vir_strip_view vir_view_strip(const vir_span_reader *r, const vir_strip *strip) {
  vir_builder *b = r->b;
  const vir_packing *packing = r->plan->packing;
  const vir_type *element = vir_vector_type(b->context, vir_int_type(strip->unit_bits, false), strip->run);
  uint32_t size = (uint32_t)element->bits / 8;
  uint32_t length = VIR_TILE_ROWS * packing->span_size / size;
  vir_value *first = vir_build_imm(b, VIR_OP_MUL, r->span, length);
  return (vir_strip_view){vir_view(b, r->weights, element), first, packing->header_size / size, length};
}

static vir_value *load_unit(const vir_span_reader *r, const vir_strip *strip, uint32_t unit) {
  vir_builder *b = r->b;
  vir_strip_view view = vir_view_strip(r, strip);
  vir_value *index = vir_add(b, view.first, r->row);
  index = vir_build_imm(b, VIR_OP_ADD, index, view.header + vir_unit_index(strip, unit) / strip->run);
  vir_value *units = vir_load(b, view.buffer, index);
  return strip->run == 1 ? units : vir_extract(b, units, vir_const_u32(b, unit % strip->run));
}

/* The item's bits, gathered from its field's strips. With `lanes` of IN_EACH_BYTE(1), those of a quad. */
static vir_value *gather_bits(const vir_span_reader *r, const vir_field *field, uint32_t item, uint32_t lanes) {
  vir_builder *b = r->b;
  vir_value *bits = NULL;
  VIR_EACH_STRIP(strip, r->plan->packing) {
    if (strip->field != field)
      continue;
    vir_strip_place place = vir_place_in_strip(r->plan->packing, strip, item);
    vir_value *part = load_unit(r, strip, place.unit);
    if (field->width == strip->unit_bits)
      return part;
    part = vir_convert(b, part, &vir_u32);
    part = place.bit < strip->shift ? vir_build_imm(b, VIR_OP_SHL, part, strip->shift - place.bit)
                                    : vir_build_imm(b, VIR_OP_SHR, part, place.bit - strip->shift);
    part = vir_build_imm(b, VIR_OP_AND, part, ((UINT64_C(1) << strip->width) - 1) * lanes << strip->shift);
    bits = bits ? vir_or(b, bits, part) : part;
  }
  return bits;
}

/* The items that serve one group. */
typedef struct group_source {
  vir_item_source source;
  const vir_span_reader *reader;
  uint32_t first; /* Value of the span. */
} group_source;

static vir_value *item_of_group(const vir_item_source *source, const vir_field *field) {
  const group_source *s = (const group_source *)source;
  return gather_bits(s->reader, field, s->first / vir_group_of(s->reader->plan->packing->format, field), 1);
}

/* What a weight is when its level is `base`. */
static vir_value *weight_at(const group_source *s, vir_value *scale, float base) {
  vir_builder *b = s->source.b;
  const vir_block_format *format = s->reader->plan->packing->format;
  vir_value *level = vir_const_float(b, &vir_f32, base);
  if (format->code.zero_field)
    level = vir_sub(b, level, vir_build_level(&s->source, &(vir_factor){.field = format->code.zero_field}));
  if (!format->offset.count)
    return vir_mul(b, scale, level);
  vir_value *offset = vir_build_product(&s->source, &format->offset);
  offset = format->subtracts_offset ? vir_neg(b, offset) : offset;
  return vir_is_const_of(level, 0) ? offset : vir_fma(b, scale, level, offset);
}

/* Floats */

static void unpack_floats(const group_source *s, vir_value *scale, vir_value **weights) {
  const vir_span_reader *r = s->reader;
  const vir_packing *packing = r->plan->packing;
  vir_builder *b = r->b;
  vir_value *least = weight_at(s, scale, packing->levels.is_linear ? packing->levels.base : 0);
  for (uint32_t i = 0; i < packing->group; i++) {
    vir_value *code = gather_bits(r, packing->format->code.field, s->first + i, 1);
    vir_value *level = packing->levels.is_linear ? vir_convert(b, vir_bitcast(b, code, &vir_i32), &vir_f32)
                                                 : vir_load(b, vir_view(b, r->weights, &vir_f32),
                                                            vir_build_imm(b, VIR_OP_ADD, code, VIR_HEADER_WORDS));
    weights[i] = vir_fma(b, level, scale, least);
  }
}

/* Bytes */

static uint8_t digit_of(const vir_product_plan *plan, uint8_t byte, uint32_t digit) {
  if (plan->digits == 2)
    return byte >> 4 * digit & 15;
  return flips_bytes(plan) ? byte ^ 0x80 : byte;
}

static vir_value *shuffle_levels(const vir_span_reader *r, vir_value *codes, uint32_t digit) {
  uint64_t halves[2] = {0};
  for (uint32_t code = 0; code < 16; code++)
    halves[code / 8] |= (uint64_t)digit_of(r->plan, r->plan->packing->levels.bytes[code], digit) << code % 8 * 8;
  return vir_lookup_bytes(r->b, codes, vir_const(r->b, &vir_u64, halves[0]), vir_const(r->b, &vir_u64, halves[1]));
}

static vir_value *load_levels(const vir_span_reader *r, vir_value *codes) {
  vir_builder *b = r->b;
  uint32_t table = sizeof(uint32_t) * (VIR_HEADER_WORDS + (1U << r->plan->packing->format->code.field->width));
  vir_value *quad = vir_const_u32(b, 0);
  for (uint32_t shift = 0; shift < 32; shift += 8) {
    vir_value *code = vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_SHR, codes, shift), UINT8_MAX);
    vir_value *byte = vir_load(b, vir_view(b, r->weights, &vir_u8), vir_build_imm(b, VIR_OP_ADD, code, table));
    quad = vir_or(b, quad, vir_build_imm(b, VIR_OP_SHL, vir_convert(b, byte, &vir_u32), shift));
  }
  return quad;
}

static vir_value *unpack_quad(const vir_span_reader *r, uint32_t first, uint32_t digit) {
  const vir_product_plan *plan = r->plan;
  vir_builder *b = r->b;
  vir_value *quad = gather_bits(r, plan->packing->format->code.field, first, IN_EACH_BYTE(1));
  if (!plan->packing->levels.is_linear) {
    if (vir_has_byte_lookup(plan->target))
      return shuffle_levels(r, quad, digit);
    quad = load_levels(r, quad);
  }
  if (plan->digits == 2)
    return vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_SHR, quad, UINT64_C(4) * digit), IN_EACH_BYTE(15));
  return flips_bytes(plan) ? vir_build_imm(b, VIR_OP_XOR, quad, IN_EACH_BYTE(0x80)) : quad;
}

/* The quads of each digit, the weight of one step, and maybe that of the byte 0. */
static void unpack_bytes(const group_source *s, vir_value *scale, vir_value **words) {
  const vir_product_plan *plan = s->reader->plan;
  vir_builder *b = s->source.b;
  for (uint32_t digit = 0; digit < plan->digits; digit++)
    for (uint32_t i = 0; i < plan->packing->group; i += 4)
      *words++ = unpack_quad(s->reader, s->first + i, digit);
  float step = plan->packing->levels.step;
  *words++ = step == 1 ? scale : vir_mul(b, scale, vir_const_float(b, &vir_f32, step));
  if (plan->has_offsets)
    *words = weight_at(s, scale, plan->base);
}

vir_values vir_unpack_group(const vir_span_reader *reader, uint32_t group) {
  const vir_product_plan *plan = reader->plan;
  group_source s = {{reader->b, item_of_group}, reader, group * plan->packing->group};
  vir_values words = vir_new_values(reader->b, plan->unpacked);
  vir_value *scale = vir_build_product(&s.source, &plan->packing->format->scale);
  (plan->way == VIR_DOT_FLOATS ? unpack_floats : unpack_bytes)(&s, scale, words.items);
  for (uint32_t i = 0; i < words.count; i++)
    words.items[i] = vir_bitcast(reader->b, words.items[i], &vir_u32);
  return words;
}
