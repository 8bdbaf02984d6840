/* Unpacks a group of weights into the words that its plan multiplies. */
#include "passes/levels.h"
#include "passes/lower-matmul/product.h"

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

static vir_value *load_units(const vir_span_reader *r, vir_value *buffer, vir_value *index) {
  if (r->clamps)
    index = vir_min(r->b, index, vir_build_imm(r->b, VIR_OP_ADD, vir_len(r->b, buffer), UINT32_MAX));
  return vir_load(r->b, buffer, index);
}

/* The runs of units that a slab has in the strip, or 0 if they are not whole. */
static uint32_t runs_in_slab(const vir_span_reader *r, const vir_strip *strip) {
  uint32_t served = vir_group_of(r->plan->packing->format, strip->field) * strip->unit_bits * strip->run / strip->width;
  return r->slab_length % served ? 0 : r->slab_length / served;
}

/* A unit, and where the bits of an item start in it. */
typedef struct unit {
  vir_value *bits;
  uint32_t first, width;
} unit;

/* For an item whose place in its run is the same in all slabs. */
static unit load_from_run(const vir_span_reader *r, const vir_strip *strip, vir_strip_place place) {
  vir_builder *b = r->b;
  vir_strip_view view = vir_view_strip(r, strip);
  vir_value *index = vir_add(b, view.first, r->row);
  if (r->slab)
    index = vir_times_plus(b, r->slab, (uint64_t)runs_in_slab(r, strip) * VIR_TILE_ROWS, index);
  index = vir_build_imm(b, VIR_OP_ADD, index, view.header + vir_unit_index(strip, place.unit) / strip->run);
  vir_value *units = load_units(r, view.buffer, index);
  return (unit){strip->run == 1 ? units : vir_extract(b, units, vir_const_u32(b, place.unit % strip->run)), place.bit,
                place.width};
}

/* For any other. It does as it runs what vir_place_in_strip does. */
static unit load_from_anywhere(const vir_span_reader *r, const vir_strip *strip, uint32_t value) {
  vir_builder *b = r->b;
  const vir_block_format *format = r->plan->packing->format;
  uint32_t served = vir_group_of(format, strip->field);
  vir_value *item = vir_times_plus(b, r->slab, r->slab_length, vir_const_u32(b, served % r->slab_length ? value : 0));
  item = vir_build_imm(b, VIR_OP_DIV, item, served);
  uint32_t side_by_side = strip->field == format->code.field ? 4 : 1;
  uint32_t depth = strip->unit_bits / side_by_side;
  vir_value *place = vir_build_imm(b, VIR_OP_MUL, vir_build_imm(b, VIR_OP_DIV, item, side_by_side), strip->width);
  vir_value *bit = vir_times_plus(b, vir_build_imm(b, VIR_OP_REM, item, side_by_side), depth,
                                  vir_build_imm(b, VIR_OP_REM, place, depth));
  place = vir_build_imm(b, VIR_OP_DIV, place, depth);

  vir_strip_view view = vir_view_strip(r, strip);
  vir_value *index =
      vir_times_plus(b, vir_build_imm(b, VIR_OP_DIV, place, strip->run), VIR_TILE_ROWS, vir_add(b, view.first, r->row));
  vir_value *units = load_units(
      r, view.buffer, vir_build_imm(b, VIR_OP_ADD, index, view.header + vir_unit_index(strip, 0) / strip->run));
  units = strip->run == 1 ? units : vir_extract(b, units, vir_build_imm(b, VIR_OP_REM, place, strip->run));
  return (unit){strip->width == strip->unit_bits ? units : vir_shr(b, vir_convert(b, units, &vir_u32), bit), 0,
                strip->width};
}

static vir_strip_place place_of(const vir_span_reader *r, const vir_strip *strip, uint32_t value) {
  const vir_packing *packing = r->plan->packing;
  return vir_place_in_strip(packing, strip, value / vir_group_of(packing->format, strip->field));
}

static unit load_unit(const vir_span_reader *r, const vir_strip *strip, uint32_t value) {
  if (r->slab && !runs_in_slab(r, strip))
    return load_from_anywhere(r, strip, value);
  return load_from_run(r, strip, place_of(r, strip, value));
}

void vir_load_slab(const vir_span_reader *r) {
  const vir_packing *packing = r->plan->packing;
  uint32_t codes_at_once = r->plan->way == VIR_DOT_FLOATS ? 1 : 4;
  VIR_EACH_STRIP(strip, packing) {
    uint32_t step = strip->field == packing->format->code.field ? codes_at_once : packing->group;
    for (uint32_t value = 0; value < r->slab_length; value += step)
      load_unit(r, strip, value);
  }
}

/* `bits`, which may be NULL, with those of the unit moved to `shift`. */
static vir_value *add_bits(vir_builder *b, vir_value *bits, unit u, uint32_t shift, uint32_t lanes) {
  vir_value *part = vir_convert(b, u.bits, &vir_u32);
  part = u.first < shift ? vir_build_imm(b, VIR_OP_SHL, part, shift - u.first)
                         : vir_build_imm(b, VIR_OP_SHR, part, u.first - shift);
  part = vir_build_imm(b, VIR_OP_AND, part, ((UINT64_C(1) << u.width) - 1) * lanes << shift);
  return bits ? vir_or(b, bits, part) : part;
}

/* The bits of the item that serves a value of the slab, gathered from its field's strips. With `lanes` of
 * VIR_IN_EACH_BYTE(1), those of a quad. */
static vir_value *gather_bits(const vir_span_reader *r, const vir_field *field, uint32_t value, uint32_t lanes) {
  vir_builder *b = r->b;
  vir_value *bits = NULL;
  VIR_EACH_STRIP(strip, r->plan->packing) {
    if (strip->field != field)
      continue;
    unit u = load_unit(r, strip, value);
    if (field->width == strip->unit_bits)
      return u.bits;
    bits = add_bits(b, bits, u, strip->shift, lanes);
    if (u.width < strip->width)
      bits = add_bits(b, bits, load_from_run(r, strip, vir_rest_of_place(strip, place_of(r, strip, value))), u.width,
                      lanes);
  }
  return bits;
}

/* The items that serve one group. */
typedef struct group_source {
  vir_item_source source;
  const vir_span_reader *reader;
  uint32_t first; /* Value of the slab. */
} group_source;

static vir_value *item_of_group(const vir_item_source *source, const vir_field *field) {
  const group_source *s = (const group_source *)source;
  return gather_bits(s->reader, field, s->first, 1);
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

static vir_value *float_level(const vir_span_reader *r, vir_value *code) {
  vir_builder *b = r->b;
  if (r->plan->packing->levels.is_linear)
    return vir_convert(b, vir_bitcast(b, code, &vir_i32), &vir_f32);
  if (r->levels)
    return vir_load(b, r->levels, code);
  const vir_factor *factor = &r->plan->packing->format->code;
  if (factor->field->small_float && factor->field->width == 8 && !factor->table) /* Quicker than a gather. */
    return vir_build_level_of(b, factor, code);
  return vir_load(b, vir_view(b, r->weights, &vir_f32), vir_build_imm(b, VIR_OP_ADD, code, VIR_HEADER_WORDS));
}

static void unpack_floats(const group_source *s, vir_value *scale, vir_value **weights) {
  const vir_span_reader *r = s->reader;
  const vir_packing *packing = r->plan->packing;
  vir_builder *b = r->b;
  vir_value *least = weight_at(s, scale, packing->levels.is_linear ? packing->levels.base : 0);
  for (uint32_t i = 0; i < packing->group; i++) {
    vir_value *code = gather_bits(r, packing->format->code.field, s->first + i, 1);
    weights[i] = vir_fma(b, float_level(r, code), scale, least);
  }
}

/* Bytes */

static vir_value *shuffle_levels(const vir_span_reader *r, vir_value *codes) {
  uint64_t halves[2] = {0};
  for (uint32_t code = 0; code < 16; code++)
    halves[code / 8] |= (uint64_t)(uint8_t)(r->plan->packing->levels.bytes[code] - r->plan->bias) << code % 8 * 8;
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

/* A dot product picks out a code in one instruction, where a shift and a mask are two. The bytes are signed, as a GPU
 * loads them; with their top bits flipped, none borrows from the next. */
static vir_value *look_up_levels(vir_builder *b, vir_value *levels, vir_value *codes) {
  vir_value *quad = vir_const_u32(b, VIR_IN_EACH_BYTE(0x80));
  for (uint32_t place = 1; place; place <<= 8) {
    vir_value *code = vir_build_typed(b, VIR_OP_UDOT, &vir_u32, VIR_VALUES(codes, vir_const_u32(b, place)));
    quad = vir_times_plus(b, vir_convert(b, vir_load(b, levels, code), &vir_u32), place, quad);
  }
  return vir_build_imm(b, VIR_OP_XOR, quad, VIR_IN_EACH_BYTE(0x80));
}

static vir_value *unpack_quad(const vir_span_reader *r, uint32_t first) {
  const vir_product_plan *plan = r->plan;
  vir_builder *b = r->b;
  vir_value *quad = gather_bits(r, plan->packing->format->code.field, first, VIR_IN_EACH_BYTE(1));
  if (!plan->packing->levels.is_linear) {
    if (r->levels)
      return look_up_levels(b, r->levels, quad);
    if (vir_has_byte_lookup(plan->target))
      return shuffle_levels(r, quad);
    quad = load_levels(r, quad);
  }
  if (plan->bias % 0x80) /* With its top bit flipped the difference is not negative, so no byte borrows. */
    quad = vir_build_imm(b, VIR_OP_ADD, quad, VIR_IN_EACH_BYTE(0x80 - plan->bias));
  return plan->bias ? vir_build_imm(b, VIR_OP_XOR, quad, VIR_IN_EACH_BYTE(0x80)) : quad;
}

/* As halves, its even bytes come first and then its odd ones. */
static vir_value **put_quad(vir_builder *b, const vir_product_plan *plan, vir_value *quad, vir_value **words) {
  if (plan->way != VIR_DOT_HALVES)
    *words++ = quad;
  for (uint32_t shift = 0; plan->way == VIR_DOT_HALVES && shift <= 8; shift += 8)
    *words++ = vir_build_imm(b, VIR_OP_AND, vir_build_imm(b, VIR_OP_SHR, quad, shift), 0x00ff00ff);
  return words;
}

/* The quads, the weight of one step, and maybe that of the byte 0. */
static void unpack_bytes(const group_source *s, vir_value *scale, vir_value **words) {
  const vir_product_plan *plan = s->reader->plan;
  vir_builder *b = s->source.b;
  for (uint32_t i = 0; i < plan->packing->group; i += 4)
    words = put_quad(b, plan, unpack_quad(s->reader, s->first + i), words);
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
