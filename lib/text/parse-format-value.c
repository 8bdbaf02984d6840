/* Parses the value of a block format, and the tables in which it looks levels up. */
#include "text/format-parser.h"

#include <math.h>

#define FAIL(p, loc, ...) VIR_SYNTAX_ERROR((p)->lexer, loc, __VA_ARGS__)

enum { MOST_FACTORS = 3, WIDEST_EXPONENT = 16 };

typedef VIR_LIST(float) table;

/* A product as it is written. */
typedef struct term {
  vir_factor factors[MOST_FACTORS];
  uint32_t count;
  double number; /* All of its literals in one. */
  vir_loc loc;
} term;

static bool at_number(const vir_format_parser *p) { return p->lexer->token.kind == VIR_TOKEN_LITERAL; }

static float take_float(vir_format_parser *p) {
  vir_loc loc = p->lexer->token.loc;
  double number = vir_take_float(p->lexer, &vir_f32);
  if (!isfinite(number))
    FAIL(p, loc, "this number must be finite");
  return (float)number;
}

void vir_parse_format_table(vir_format_parser *p, vir_token name) {
  table *entries = VIR_NEW(&p->context->scratch, table, 1);
  vir_expect(p->lexer, "(");
  do {
    if (entries->count == VIR_MAX_CODES)
      FAIL(p, p->lexer->token.loc, "a table has at most %d entries", VIR_MAX_CODES);
    float entry = take_float(p);
    VIR_PUSH(&p->context->arena, *entries, entry);
  } while (vir_accept(p->lexer, ","));
  vir_expect(p->lexer, ")");
  *vir_map_slot(&p->context->scratch, &p->tables, name.start, name.length) = entries;
}

static const vir_field *take_field(vir_format_parser *p) {
  vir_token name = vir_take_kind(p->lexer, VIR_TOKEN_WORD, "the name of a field");
  const vir_field *field = vir_map_get(&p->fields, name.start, name.length);
  if (!field)
    FAIL(p, name.loc, "no field is called '%.*s'\nnote: a field is declared before the value", VIR_SHOW(name));
  return field;
}

/* "q" or "T[q]" */
static vir_factor parse_level(vir_format_parser *p) {
  vir_token name = p->lexer->token;
  const table *entries = vir_map_get(&p->tables, name.start, name.length);
  if (!entries)
    return (vir_factor){.field = take_field(p), .loc = name.loc};
  vir_take(p->lexer);
  vir_expect(p->lexer, "[");
  const vir_field *field = take_field(p);
  vir_expect(p->lexer, "]");
  if (field->is_signed || field->small_float)
    FAIL(p, name.loc, "'%s' indexes a table, so it must be unsigned", field->name);
  if (UINT64_C(1) << field->width > entries->count)
    FAIL(p, name.loc,
         "'%s' has %u bits, so it can index past the %zu entries of '%.*s'\n"
         "note: give each code an entry; one that is not in use can repeat another",
         field->name, field->width, entries->count, VIR_SHOW(name));
  return (vir_factor){.field = field, .table = entries->items, .loc = name.loc};
}

/* Any of "- 8", "+ 0.5" and "- z". In "q-8" the sign is part of the literal. */
static void parse_zeros(vir_format_parser *p, vir_factor *factor) {
  while (!vir_accept(p->lexer, ")")) {
    if (vir_accept(p->lexer, "+") || (at_number(p) && *p->lexer->token.start == '-'))
      factor->zero -= take_float(p);
    else if (!vir_accept(p->lexer, "-"))
      vir_fail_expected(p->lexer, "'-', '+' or ')'");
    else if (at_number(p) || factor->zero_field)
      factor->zero += take_float(p);
    else
      factor->zero_field = take_field(p);
  }
  if (!isfinite(factor->zero))
    FAIL(p, factor->loc, "the sum of these numbers must be finite");
}

static _Noreturn void refuse_product_in_parentheses(const vir_format_parser *p) {
  FAIL(p, p->lexer->token.loc,
       "parentheses hold a field and then its zero, as in '(q - 8)'\n"
       "note: write 'd * (2 * q - 1)' as '2 * d * (q - 0.5)'");
}

/* A level, "(level - zeros)", or exp2 of that. */
static vir_factor parse_factor(vir_format_parser *p) {
  bool is_power = vir_accept(p->lexer, "exp2");
  if (!is_power && !vir_next_is(p->lexer, "("))
    return parse_level(p);
  vir_expect(p->lexer, "(");
  if (at_number(p))
    refuse_product_in_parentheses(p);
  vir_factor factor = parse_level(p);
  if (vir_next_is(p->lexer, "*"))
    refuse_product_in_parentheses(p);
  parse_zeros(p, &factor);
  factor.is_power = is_power;
  bool is_whole =
      !factor.zero_field && !factor.table && !factor.field->small_float && factor.zero == floorf(factor.zero);
  if (is_power && (!is_whole || factor.field->width > WIDEST_EXPONENT || fabsf(factor.zero) > 1 << WIDEST_EXPONENT))
    FAIL(p, factor.loc, "exp2 takes an integer field minus a whole number, both of up to %d bits", WIDEST_EXPONENT);
  return factor;
}

static _Noreturn void refuse_third_factor(const vir_format_parser *p, vir_loc loc) {
  FAIL(p, loc, "a scale or an offset has at most 2 fields");
}

static term parse_term(vir_format_parser *p) {
  term t = {.number = 1, .loc = p->lexer->token.loc};
  do {
    if (at_number(p))
      t.number *= take_float(p);
    else if (t.count < MOST_FACTORS)
      t.factors[t.count++] = parse_factor(p);
    else
      refuse_third_factor(p, p->lexer->token.loc);
    while (vir_accept(p->lexer, "/"))
      t.number /= take_float(p);
  } while (vir_accept(p->lexer, "*"));
  return t;
}

/* The last factor with an item of up to 8 bits for each value, or NULL. */
static const vir_factor *find_code(const vir_format_parser *p, const term *t) {
  for (const vir_factor *factor = t->factors + t->count; factor-- > t->factors;)
    if (factor->field->count == p->format->values && factor->field->width <= 8)
      return factor;
  return NULL;
}

/* Of all of the term but the code. */
static vir_product product_of(const vir_format_parser *p, const term *t, const vir_factor *code) {
  vir_product product = {0};
  for (const vir_factor *factor = t->factors; factor < t->factors + t->count; factor++) {
    if (factor == code)
      continue;
    if (factor->field == p->format->code.field)
      FAIL(p, factor->loc, "'%s' is the code, so it can stand only once in the value", factor->field->name);
    if (factor->zero_field)
      FAIL(p, factor->loc, "only the code, '%s', can have a field as its zero", p->format->code.field->name);
    if (product.count == VIR_COUNT(product.factors))
      refuse_third_factor(p, factor->loc);
    product.factors[product.count++] = *factor;
  }
  vir_factor *factors = product.factors;
  if (product.count == 2 && factors[1].field->count < factors[0].field->count)
    product = (vir_product){{factors[1], factors[0]}, 2};
  if (!product.count && (t->number != 1 || !code))
    FAIL(p, t->loc, "a scale or an offset needs a field\nnote: put fixed levels into a table, as in 'levels[q]'");
  if (!(t->number > 0 && isnormal((float)t->number)))
    FAIL(p, t->loc, "the numbers in a product must come to a positive f32");
  factors[0].multiplier = t->number == 1 ? 0 : (float)t->number;
  return product;
}

void vir_parse_format_value(vir_format_parser *p) {
  vir_block_format *format = p->format;
  term terms[2] = {parse_term(p)};
  format->subtracts_offset = vir_accept(p->lexer, "-");
  bool has_offset = format->subtracts_offset || vir_accept(p->lexer, "+");
  if (has_offset)
    terms[1] = parse_term(p);
  if (vir_next_is(p->lexer, "+") || vir_next_is(p->lexer, "-") || at_number(p))
    FAIL(p, p->lexer->token.loc, "the value has at most one offset, after a '+' or a '-' that stands alone");
  if (format->subtracts_offset && !find_code(p, &terms[0]) && find_code(p, &terms[1]))
    FAIL(p, terms[1].loc, "the code cannot be subtracted\nnote: add it, and let its scale or its table have the sign");
  bool is_offset_first = !find_code(p, &terms[0]) && !format->subtracts_offset;
  const vir_factor *code = find_code(p, &terms[is_offset_first]);
  if (!code)
    FAIL(p, terms[0].loc,
         "the value must be a scale times a code, plus or minus an offset; but no code is there\n"
         "note: a code is a field of %u items, of up to 8 bits each",
         format->values);
  if (code->zero_field == code->field)
    FAIL(p, code->loc, "'%s' is the code, so it can stand only once in the value", code->field->name);
  format->code = *code;
  format->scale = product_of(p, &terms[is_offset_first], code);
  if (has_offset)
    format->offset = product_of(p, &terms[!is_offset_first], NULL);
}
