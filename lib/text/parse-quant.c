/* Parses quant types, bit structs and quant arrays. */
#include "ir/number.h"
#include "ir/quant.h"
#include "text/literal.h"
#include "text/parser.h"

#include <stdlib.h>
#include <string.h>

static vir_site here(const vir_lexer *lexer) { return (vir_site){lexer->source, lexer->token.loc}; }

/* Takes a word that is `prefix` and then a number, such as "qi13". */
static bool accept_sized(vir_lexer *lexer, const char *prefix, uint64_t *size) {
  size_t length = strlen(prefix);
  if (lexer->token.kind != VIR_TOKEN_WORD || strncmp(lexer->token.start, prefix, length) != 0)
    return false;
  const char *word = vir_token_text(&lexer->source->context->scratch, lexer->token);
  if (!vir_is_numeral(word + length))
    return false;
  *size = strtoull(word + length, NULL, 10);
  vir_take(lexer);
  return true;
}

/* A type inside another. No type nests deeper than this, so the recursion ends at once on one that tries. */
static const vir_type *parse_inner(vir_lexer *lexer) {
  enum { DEEPEST = 4 };
  if (++lexer->type_depth > DEEPEST)
    VIR_SYNTAX_ERROR(lexer, lexer->token.loc, "types nest deeper here than any can");
  const vir_type *type = vir_parse_element_type(lexer);
  lexer->type_depth--;
  return type;
}

static const vir_type *parse_int(vir_lexer *lexer, vir_site site, uint64_t bits, bool is_signed) {
  const vir_type *compute = NULL;
  if (!lexer->token.follows_space && vir_accept(lexer, "(")) {
    compute = parse_inner(lexer);
    vir_expect(lexer, ")");
  }
  return vir_quant_int_type(site, bits, is_signed, compute);
}

const vir_type *vir_spell_quant_fixed(vir_site site, const vir_type *digits, const vir_type *compute, double scale) {
  char spelled[VIR_LITERAL_SIZE];
  return vir_quant_fixed_type(site, digits, compute, scale,
                              vir_literal_print(spelled, &vir_f64, vir_float_bits(&vir_f64, scale)));
}

/* Each of these four starts inside its parentheses, and leaves the closing one. */

static const vir_type *parse_fixed(vir_lexer *lexer, vir_site site) {
  const vir_type *digits = parse_inner(lexer);
  vir_expect(lexer, ",");
  const vir_type *compute = parse_inner(lexer);
  vir_expect(lexer, ",");
  bool is_maximum = vir_accept(lexer, "max");
  double number = vir_take_float(lexer, &vir_f64);
  return vir_spell_quant_fixed(site, digits, compute, is_maximum ? vir_quant_scale_for(digits, number) : number);
}

static const vir_type *parse_float(vir_lexer *lexer, vir_site site) {
  const vir_type *digits = parse_inner(lexer);
  vir_expect(lexer, ",");
  return vir_quant_float_type(site, digits, vir_take_u32(lexer));
}

static const vir_type *parse_array(vir_lexer *lexer, vir_site site, uint64_t word_bits) {
  const vir_type *element = parse_inner(lexer);
  vir_expect(lexer, ",");
  return vir_quant_array_type(site, word_bits, element, vir_take_u32(lexer));
}

static void parse_members(vir_lexer *lexer, vir_bit_layout *layout) {
  do {
    vir_site site = here(lexer);
    if (!vir_accept(lexer, "shared")) {
      vir_pack(layout, site, parse_inner(lexer));
      continue;
    }
    vir_begin_group(layout, site);
    vir_expect(lexer, "(");
    if (!vir_accept(lexer, ")")) {
      parse_members(lexer, layout);
      vir_expect(lexer, ")");
    }
    vir_end_group(layout, site);
  } while (vir_accept(lexer, ","));
}

static const vir_type *parse_struct(vir_lexer *lexer, vir_site site, uint64_t word_bits) {
  vir_bit_layout layout;
  vir_begin_bit_struct(&layout, site, word_bits);
  parse_members(lexer, &layout);
  return vir_end_bit_struct(&layout, site);
}

static vir_lexer *opened(vir_lexer *lexer) {
  vir_expect(lexer, "(");
  return lexer;
}

const vir_type *vir_parse_quant_type(vir_lexer *lexer) {
  vir_site site = here(lexer);
  uint64_t size = 0;
  if (accept_sized(lexer, "qi", &size))
    return parse_int(lexer, site, size, true);
  if (accept_sized(lexer, "qu", &size))
    return parse_int(lexer, site, size, false);
  const vir_type *type = NULL;
  if (vir_accept(lexer, "qfx"))
    type = parse_fixed(opened(lexer), site);
  else if (vir_accept(lexer, "qfl"))
    type = parse_float(opened(lexer), site);
  else if (accept_sized(lexer, "array", &size))
    type = parse_array(opened(lexer), site, size);
  else if (accept_sized(lexer, "bits", &size))
    type = parse_struct(opened(lexer), site, size);
  if (type)
    vir_expect(lexer, ")");
  return type;
}
