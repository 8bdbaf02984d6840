/* Parses block formats: their sizes and their fields. */
#include "text/format-parser.h"
#include "text/parser.h"

#include <stdlib.h>
#include <string.h>

#define FAIL(p, loc, ...) VIR_SYNTAX_ERROR((p)->lexer, loc, __VA_ARGS__)

static uint32_t take_count(vir_format_parser *p, uint32_t limit) {
  vir_loc loc = p->lexer->token.loc;
  uint32_t count = (uint32_t)vir_take_number(p->lexer, limit);
  if (!count)
    FAIL(p, loc, "this must be at least 1");
  return count;
}

/* "(32 values)", or "(32 values, 16 by 4 + 2 bytes)" */
static void parse_sizes(vir_format_parser *p) {
  vir_block_format *format = p->format;
  vir_expect(p->lexer, "(");
  vir_loc start = p->lexer->token.loc;
  format->values = take_count(p, UINT32_MAX);
  if (format->values > VIR_MAX_BLOCK_VALUES)
    FAIL(p, start, "a block has at most %d values\nnote: apply a scale for a whole row in the kernel, after the matmul",
         VIR_MAX_BLOCK_VALUES);
  vir_expect(p->lexer, "values");
  if (vir_accept(p->lexer, ")"))
    return;
  vir_expect(p->lexer, ",");
  do {
    vir_loc loc = p->lexer->token.loc;
    if (format->plane_count == VIR_MAX_PLANES)
      FAIL(p, loc, "a format has at most %d planes", VIR_MAX_PLANES);
    vir_plane *plane = &format->planes[format->plane_count++];
    plane->first = format->size;
    format->size += plane->size = take_count(p, VIR_MAX_BLOCK_SIZE - format->size);
    plane->unit = vir_accept(p->lexer, "by") ? take_count(p, plane->size) : 0;
    if (plane->unit && plane->size % plane->unit)
      FAIL(p, loc, "a plane of %u bytes is not made of whole units of %u", plane->size, plane->unit);
  } while (vir_accept(p->lexer, "+"));
  vir_expect(p->lexer, "bytes");
  vir_expect(p->lexer, ")");
}

/* Fields */

/* "12", or "12.4" for bit 4 of that byte. */
static uint32_t take_place(vir_format_parser *p) {
  vir_token token = vir_take_kind(p->lexer, VIR_TOKEN_LITERAL, "a byte's number");
  char *end = NULL;
  const char *text = vir_token_text(&p->context->scratch, token);
  unsigned long byte = strtoul(text, &end, 10);
  bool has_bit = end[0] == '.' && end[1] >= '0' && end[1] <= '7' && !end[2];
  if (*text < '0' || *text > '9' || (*end && !has_bit) || byte > VIR_MAX_BLOCK_SIZE)
    FAIL(p, token.loc,
         "'%.*s' is no place in a block\nnote: write a byte, as in 12, or a bit from 0 to 7 of one, as in 12.4",
         VIR_SHOW(token));
  return 8 * (uint32_t)byte + (has_bit ? (uint32_t)(end[1] - '0') : 0);
}

/* "(16:8, 2:4)". A stride that is left out goes on where the digits before it end. */
static void parse_digits(vir_format_parser *p, vir_piece *piece) {
  uint32_t dense = (uint32_t)piece->type->bits;
  do {
    if (piece->rank == VIR_MAX_RANK)
      FAIL(p, p->lexer->token.loc, "a piece has at most %d extents", VIR_MAX_RANK);
    uint32_t extent = piece->extents[piece->rank] = take_count(p, VIR_MAX_BLOCK_VALUES / piece->count);
    uint32_t stride = vir_accept(p->lexer, ":") ? take_count(p, 8 * VIR_MAX_BLOCK_SIZE) : dense;
    piece->strides[piece->rank++] = stride;
    piece->count *= extent;
    dense = stride * extent;
  } while (vir_accept(p->lexer, ","));
  vir_expect(p->lexer, ")");
}

static vir_piece *parse_piece(vir_format_parser *p, vir_field *field, uint32_t shift) {
  vir_token token = p->lexer->token;
  const vir_type *type = vir_scalar_type_named(token.start, token.length);
  if (!type || !vir_is_number(type) || type->bits + shift > 32)
    vir_fail_expected(p->lexer, "a type such as u3, i8, f16 or 'u8 below u4', of up to 32 bits in all");
  if (field->piece_count == VIR_MAX_PIECES)
    FAIL(p, token.loc, "a field has at most %d pieces", VIR_MAX_PIECES);
  vir_take(p->lexer);
  vir_piece *piece = &field->pieces[field->piece_count++];
  *piece = (vir_piece){.type = type, .first_item = field->count, .count = 1, .shift = shift, .loc = token.loc};
  uint64_t alignment = type->bits < 8 ? 1 : 8;
  piece->first_bit = vir_accept(p->lexer, "at") ? take_place(p) : (uint32_t)((p->end + alignment - 1) & -alignment);
  if (vir_accept(p->lexer, "("))
    parse_digits(p, piece);
  p->end = VIR_MAX(p->end, vir_place_of(piece, piece->count - 1) + type->bits);
  if (!p->format->size && p->end > UINT64_C(8) * VIR_MAX_BLOCK_SIZE)
    FAIL(p, token.loc, "this piece ends past %d bytes, the most that a block has", VIR_MAX_BLOCK_SIZE);
  return piece;
}

/* Pieces that are joined by `below` give the bits of the same items, from the lowest up. */
static void parse_items(vir_format_parser *p, vir_field *field) {
  const vir_piece *top = parse_piece(p, field, 0);
  while (vir_accept(p->lexer, "below")) {
    const vir_piece *lower = top;
    top = parse_piece(p, field, lower->shift + (uint32_t)lower->type->bits);
    if (!vir_is_int(top->type) || !vir_is_int(lower->type) || lower->type->is_signed)
      FAIL(p, lower->loc, "only integers come in pieces, and only the highest piece has a sign");
    if (top->count != lower->count)
      FAIL(p, top->loc, "this piece has %u items, but the one below it has %u", top->count, lower->count);
  }
  uint32_t width = top->shift + (uint32_t)top->type->bits;
  const vir_type *small_float = vir_is_float(top->type) ? top->type : NULL;
  if (field->count &&
      (width != field->width || top->type->is_signed != field->is_signed || small_float != field->small_float))
    FAIL(p, top->loc, "these items of '%s' have another type than those before them", field->name);
  field->width = width;
  field->is_signed = top->type->is_signed;
  field->small_float = small_float;
  field->count += top->count;
}

static void parse_field(vir_format_parser *p, vir_token name) {
  if (p->format->field_count == VIR_MAX_FIELDS)
    FAIL(p, name.loc, "a format has at most %d fields", VIR_MAX_FIELDS);
  vir_field *field = &p->format->fields[p->format->field_count++];
  *field = (vir_field){.name = vir_token_text(&p->context->arena, name), .loc = name.loc};
  *vir_map_slot(&p->context->scratch, &p->fields, name.start, name.length) = field;
  do
    parse_items(p, field);
  while (vir_accept(p->lexer, "then"));
}

/* The declaration */

/* Where a line that may stand only once does, or 0. */
typedef struct settings {
  vir_loc value, fit;
} settings;

static void parse_line(vir_format_parser *p, settings *s) {
  static const char *const fits[] = {
      [VIR_FIT_MAGNITUDE] = "magnitude", [VIR_FIT_PEAK] = "peak", [VIR_FIT_SQUARES] = "squares"};
  bool is_value = vir_next_is(p->lexer, "value");
  bool is_fit = vir_next_is(p->lexer, "fit");
  vir_token name = vir_take_kind(p->lexer, VIR_TOKEN_WORD, "a name, or '}'");
  if ((is_value && s->value) || (is_fit && s->fit) || vir_map_get(&p->fields, name.start, name.length) ||
      vir_map_get(&p->tables, name.start, name.length))
    FAIL(p, name.loc, "'%.*s' is declared twice", VIR_SHOW(name));
  vir_expect(p->lexer, "=");
  if (is_value) {
    s->value = name.loc;
    vir_parse_format_value(p);
  } else if (is_fit) {
    s->fit = name.loc;
    p->format->fit = vir_take_keyword(p->lexer, (vir_keywords){fits, VIR_COUNT(fits)});
  } else if (vir_accept(p->lexer, "table")) {
    vir_parse_format_table(p, name);
  } else {
    parse_field(p, name);
  }
}

/* The tokens from those of `from` up to those of `to`, on one line and without comments. */
static const char *one_line(vir_lexer from, const vir_lexer *to) {
  char *text = VIR_NEW(&from.source->context->scratch, char, (size_t)(to->token.start - from.token.start) + 1);
  for (char *end = text; from.token.start != to->token.start;) {
    vir_token token = vir_take(&from);
    if (token.follows_space && end != text)
      *end++ = ' ';
    end = mempcpy(end, token.start, token.length);
  }
  return text;
}

static const vir_block_format *parse_declaration(vir_lexer *lexer) {
  vir_context *context = lexer->source->context;
  vir_loc start = lexer->token.loc;
  vir_block_format *format = VIR_NEW(&context->arena, vir_block_format, 1);
  vir_format_parser p = {lexer, context, .format = format};
  settings s = {0};
  vir_expect(lexer, "format");
  parse_sizes(&p);
  vir_expect(lexer, "{");
  while (!vir_accept(lexer, "}"))
    parse_line(&p, &s);
  if (!s.value)
    FAIL(&p, start, "this format has no value\nnote: end it in a line such as 'value = d * (q - 8)'");
  if (format->offset.count || format->code.zero_field) {
    if (s.fit)
      FAIL(&p, s.fit, "a format with an offset or a zero point fits the range, so it takes no 'fit'");
    format->fit = VIR_FIT_RANGE;
  } else if (!s.fit && format->code.field->width == 1) {
    format->fit = VIR_FIT_SQUARES; /* By its extremes, the error would be greater than the values. */
  }
  if (!format->plane_count)
    format->size = format->planes[format->plane_count++].size = vir_divide_up((uint32_t)p.end, 8);
  vir_place_fields(lexer->source, format);
  return format;
}

static const vir_type *parse_format(vir_lexer *lexer) {
  vir_context *context = lexer->source->context;
  vir_lexer start = *lexer;
  vir_arena mark = context->arena;
  const vir_block_format *format = parse_declaration(lexer);
  vir_type type = {VIR_TYPE_FORMAT, one_line(start, lexer), 8 * (uint64_t)format->size, .lanes = 1, .format = format};
  const vir_type *known = vir_map_get(&context->types, type.name, strlen(type.name));
  if (!known)
    return vir_intern_type(context, type);
  vir_arena_rewind(&context->arena, mark); /* Or the context would grow with each reading of the same format. */
  return known;
}

const vir_type *vir_parse_format_type(vir_lexer *lexer) {
  if (!vir_accept(lexer, "repacked"))
    return vir_next_is(lexer, "format") ? parse_format(lexer) : NULL;
  vir_context *context = lexer->source->context;
  vir_expect(lexer, "<");
  const vir_type *named = lexer->aliases ? vir_map_get(lexer->aliases, lexer->token.start, lexer->token.length) : NULL;
  if (named ? named->kind != VIR_TYPE_FORMAT : !vir_next_is(lexer, "format"))
    vir_fail_expected(lexer, "a block format");
  const vir_type *format = named ? vir_parse_element_type(lexer) : parse_format(lexer);
  vir_expect(lexer, ">");
  const char *name = vir_format(&context->scratch, "repacked<%s>", format->name);
  return vir_intern_type(context, (vir_type){VIR_TYPE_REPACKED, name, 32, .lanes = 1, .format = format->format});
}
