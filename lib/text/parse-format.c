/* Parses block formats. docs/formats.md has the grammar. */
#include "ir/format.h"
#include "ir/number.h"
#include "text/literal.h"
#include "text/parser.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct table {
  VIR_LIST(float) entries;
} table;

typedef struct parser {
  vir_lexer *lexer;
  vir_context *context;
  vir_block_format *format;
  vir_map tables;
  bool has_value, has_fit;
} parser;

#define FAIL(p, loc, ...) VIR_SYNTAX_ERROR((p)->lexer, loc, __VA_ARGS__)

static uint32_t take_count(parser *p, uint32_t limit) {
  vir_loc loc = p->lexer->token.loc;
  uint32_t count = (uint32_t)vir_take_number(p->lexer, limit);
  if (!count)
    FAIL(p, loc, "this must be at least 1");
  return count;
}

static float take_float(parser *p) {
  vir_token token = vir_take_kind(p->lexer, VIR_TOKEN_LITERAL, "a number");
  uint64_t bits = 0;
  const char *error = vir_read_literal(p->context, &vir_f32, vir_token_text(&p->context->scratch, token), &bits);
  if (error || !isfinite(vir_float_value(&vir_f32, bits)))
    FAIL(p, token.loc, "%s", error ? error : "this number must be finite");
  return (float)vir_float_value(&vir_f32, bits);
}

/* "(32 values, 16 by 4 + 2 bytes)" */
static void parse_sizes(parser *p) {
  vir_block_format *format = p->format;
  vir_expect(p->lexer, "(");
  format->values = take_count(p, VIR_MAX_BLOCK_VALUES);
  vir_expect(p->lexer, "values");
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
static uint32_t take_place(parser *p) {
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
static void parse_digits(parser *p, vir_piece *piece) {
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

static vir_piece *parse_piece(parser *p, vir_field *field, uint32_t shift) {
  vir_token token = p->lexer->token;
  const vir_type *type = vir_scalar_type_named(token.start, token.length);
  if (!type || !vir_is_number(type) || type->bits + shift > 32)
    vir_fail_expected(p->lexer, "an integer or a float, of up to 32 bits in all");
  if (field->piece_count == VIR_MAX_PIECES)
    FAIL(p, token.loc, "a field has at most %d pieces", VIR_MAX_PIECES);
  vir_take(p->lexer);
  vir_piece *piece = &field->pieces[field->piece_count++];
  *piece = (vir_piece){.type = type, .first_item = field->count, .count = 1, .shift = shift, .loc = token.loc};
  vir_expect(p->lexer, "at");
  piece->first_bit = take_place(p);
  if (vir_accept(p->lexer, "("))
    parse_digits(p, piece);
  return piece;
}

/* Pieces that are joined by `below` give the bits of the same items, from the lowest up. */
static void parse_items(parser *p, vir_field *field) {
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

static const vir_field *find_field(const parser *p, vir_token name) {
  for (const vir_field *field = p->format->fields; field < p->format->fields + p->format->field_count; field++)
    if (strlen(field->name) == name.length && memcmp(field->name, name.start, name.length) == 0)
      return field;
  return NULL;
}

static void parse_field(parser *p, vir_token name) {
  if (p->format->field_count == VIR_MAX_FIELDS)
    FAIL(p, name.loc, "a format has at most %d fields", VIR_MAX_FIELDS);
  vir_field *field = &p->format->fields[p->format->field_count++];
  *field = (vir_field){.name = vir_token_text(&p->context->arena, name), .loc = name.loc};
  do
    parse_items(p, field);
  while (vir_accept(p->lexer, "then"));
}

static void parse_table(parser *p, vir_token name) {
  table *t = VIR_NEW(&p->context->scratch, table, 1);
  vir_expect(p->lexer, "(");
  do {
    if (t->entries.count == VIR_MAX_CODES)
      FAIL(p, p->lexer->token.loc, "a table has at most %d entries", VIR_MAX_CODES);
    float entry = take_float(p);
    VIR_PUSH(&p->context->arena, t->entries, entry);
  } while (vir_accept(p->lexer, ","));
  vir_expect(p->lexer, ")");
  *vir_map_slot(&p->context->scratch, &p->tables, name.start, name.length) = t;
}

/* The value */

static const vir_field *take_field(parser *p) {
  vir_token name = vir_take_kind(p->lexer, VIR_TOKEN_WORD, "the name of a field");
  const vir_field *field = find_field(p, name);
  if (!field)
    FAIL(p, name.loc, "no field is called '%.*s'\nnote: a field is declared before the value", VIR_SHOW(name));
  return field;
}

/* "q" or "T[q]" */
static vir_factor parse_term(parser *p) {
  vir_token name = p->lexer->token;
  const table *t = vir_map_get(&p->tables, name.start, name.length);
  if (!t)
    return (vir_factor){.field = take_field(p), .loc = name.loc};
  vir_take(p->lexer);
  vir_expect(p->lexer, "[");
  const vir_field *field = take_field(p);
  vir_expect(p->lexer, "]");
  if (field->is_signed || field->small_float)
    FAIL(p, name.loc, "'%s' indexes a table, so it must be unsigned", field->name);
  if (UINT64_C(1) << field->width > t->entries.count)
    FAIL(p, name.loc, "'%s' has %u bits, so it can index past the %zu entries of '%.*s'", field->name, field->width,
         t->entries.count, VIR_SHOW(name));
  return (vir_factor){.field = field, .table = t->entries.items, .loc = name.loc};
}

/* A term, "(term - 8)", "(term - z)", or exp2 of one of those. */
static vir_factor parse_factor(parser *p) {
  bool is_power = vir_accept(p->lexer, "exp2");
  if (!is_power && !vir_next_is(p->lexer, "("))
    return parse_term(p);
  vir_expect(p->lexer, "(");
  vir_factor factor = parse_term(p);
  factor.is_power = is_power;
  if (p->lexer->token.kind == VIR_TOKEN_LITERAL && *p->lexer->token.start == '-')
    factor.zero = -take_float(p);
  else if (vir_accept(p->lexer, "-") && p->lexer->token.kind == VIR_TOKEN_LITERAL)
    factor.zero = take_float(p);
  else if (!vir_next_is(p->lexer, ")"))
    factor.zero_field = take_field(p);
  vir_expect(p->lexer, ")");
  if (is_power &&
      (factor.zero_field || factor.table || factor.field->small_float || factor.zero != floorf(factor.zero)))
    FAIL(p, factor.loc, "exp2 takes an integer field, minus a whole number");
  return factor;
}

static void add_factor(parser *p, vir_product *product, vir_factor factor) {
  if (factor.zero_field)
    FAIL(p, factor.loc, "only the code, which is the last factor of the first product, can have a field as its zero");
  if (product->count == VIR_COUNT(product->factors))
    FAIL(p, factor.loc, "a scale or an offset has at most %zu factors", VIR_COUNT(product->factors));
  /* The product of two does not depend on their order. */
  bool is_coarser = product->count && factor.field->count < product->factors[0].field->count;
  product->factors[product->count++] = is_coarser ? product->factors[0] : factor;
  if (is_coarser)
    product->factors[0] = factor;
}

static void parse_value(parser *p) {
  vir_block_format *format = p->format;
  for (format->code = parse_factor(p); vir_accept(p->lexer, "*"); format->code = parse_factor(p))
    add_factor(p, &format->scale, format->code);
  const vir_field *code = format->code.field;
  if (code->count != format->values || code->width > 8)
    FAIL(p, format->code.loc, "the last factor is the code, which has %u items of up to 8 bits; but '%s' has %u of %u",
         format->values, code->name, code->count, code->width);
  format->subtracts_offset = vir_accept(p->lexer, "-");
  if (format->subtracts_offset || vir_accept(p->lexer, "+")) {
    do
      add_factor(p, &format->offset, parse_factor(p));
    while (vir_accept(p->lexer, "*"));
  }
}

/* A matmul lays the code out in a way of its own. */
static void need_code_once(const parser *p) {
  const vir_block_format *format = p->format;
  const vir_product *products[] = {&format->scale, &format->offset};
  bool is_repeated = format->code.zero_field == format->code.field;
  for (size_t i = 0; i < VIR_COUNT(products); i++)
    for (uint32_t j = 0; j < products[i]->count; j++)
      is_repeated |= products[i]->factors[j].field == format->code.field;
  if (is_repeated)
    FAIL(p, format->code.loc, "'%s' is the code, so it can stand only once in the value", format->code.field->name);
}

/* The declaration */

static bool is_taken(const parser *p, vir_token name, const char *text) {
  return (p->has_value && strcmp(text, "value") == 0) || (p->has_fit && strcmp(text, "fit") == 0) ||
         find_field(p, name) || vir_map_get(&p->tables, name.start, name.length);
}

static void parse_line(parser *p) {
  static const char *const fits[] = {[VIR_FIT_MAGNITUDE] = "magnitude", [VIR_FIT_PEAK] = "peak"};
  vir_token name = vir_take_kind(p->lexer, VIR_TOKEN_WORD, "a name, or '}'");
  const char *text = vir_token_text(&p->context->scratch, name);
  if (is_taken(p, name, text))
    FAIL(p, name.loc, "'%.*s' is declared twice", VIR_SHOW(name));
  vir_expect(p->lexer, "=");
  if (strcmp(text, "value") == 0) {
    p->has_value = true;
    parse_value(p);
    need_code_once(p);
  } else if (strcmp(text, "fit") == 0) {
    p->has_fit = true;
    p->format->fit = vir_take_keyword(p->lexer, (vir_keywords){fits, VIR_COUNT(fits)});
  } else if (vir_accept(p->lexer, "table")) {
    parse_table(p, name);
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

static const vir_type *parse_format(vir_lexer *lexer) {
  vir_context *context = lexer->source->context;
  vir_lexer start = *lexer;
  parser p = {lexer, context, VIR_NEW(&context->arena, vir_block_format, 1), {0}, false, false};
  vir_block_format *format = p.format;
  vir_expect(lexer, "format");
  parse_sizes(&p);
  vir_expect(lexer, "{");
  while (!vir_accept(lexer, "}"))
    parse_line(&p);
  if (!p.has_value)
    FAIL(&p, start.token.loc, "this format has no value\nnote: end it in a line such as 'value = d * (q - 8)'");
  if (format->offset.count || format->code.zero_field) {
    if (p.has_fit)
      FAIL(&p, start.token.loc, "a format with an offset or a zero point fits the range, so it takes no 'fit'");
    format->fit = VIR_FIT_RANGE;
  }
  vir_place_fields(lexer->source, format);
  vir_type type = {VIR_TYPE_FORMAT, one_line(start, lexer), 8 * (uint64_t)format->size, .lanes = 1, .format = format};
  return vir_intern_type(context, type);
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
