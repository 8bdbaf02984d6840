#include "text/lexer.h"

#include "ir/number.h"
#include "support/utf8.h"
#include "text/literal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Those of <ctype.h> depend on the locale. */
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
static bool is_hex_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
static bool ends_line(char c) { return c == '\n' || c == '\r'; }

static bool is_byte_order_mark(const char *at) {
  return *at == *VIR_UTF8_MARK && strncmp(at, VIR_UTF8_MARK, strlen(VIR_UTF8_MARK)) == 0;
}

static vir_loc loc_of(const vir_lexer *lexer, const char *at) { return vir_loc_at((size_t)(at - lexer->source->text)); }

static const char *skip_word(const char *at) {
  while (is_letter(*at) || is_digit(*at) || *at == '.')
    at++;
  return at;
}

bool vir_is_plain_name(const char *name) { return *name && !*skip_word(name); }

static const char *skip_number(const char *at) {
  at = skip_word(at + 1);
  bool has_signed_exponent = (at[-1] == 'e' || at[-1] == 'E') && (*at == '+' || *at == '-');
  return has_signed_exponent ? skip_word(at + 1) : at;
}

static const char *skip_string(const vir_lexer *lexer, const char *quote) {
  const char *at = quote + 1;
  for (; *at != '"'; at++) {
    if (!*at || ends_line(*at))
      VIR_SYNTAX_ERROR(lexer, loc_of(lexer, quote), "this string does not end on its line");
    if (*at == '\\' && !(is_hex_digit(at[1]) && is_hex_digit(at[2])))
      VIR_SYNTAX_ERROR(lexer, loc_of(lexer, at),
                       "an escape is a backslash and two hex digits\nnote: a quote is \\22, and a backslash \\5C");
  }
  const char *malformed = quote + vir_utf8_valid_prefix((const uint8_t *)quote, (size_t)(at - quote));
  if (malformed != at)
    VIR_SYNTAX_ERROR(lexer, loc_of(lexer, malformed), "this string is not UTF-8\nnote: save the file as UTF-8");
  return at + 1;
}

static const char *skip_name(const vir_lexer *lexer, const char *sigil) {
  const char *end = sigil[1] == '"' ? skip_string(lexer, sigil + 1) : skip_word(sigil + 1);
  if (end == sigil + 1)
    VIR_SYNTAX_ERROR(lexer, loc_of(lexer, sigil),
                     "expected a name after '%c'\nnote: quote a name with other than letters, digits, '_' and '.'",
                     *sigil);
  return end;
}

static const char *skip_punctuation(const vir_lexer *lexer, const char *at) {
  if (at[0] == '-' && at[1] == '>')
    return at + 2;
  if (strchr("(){}[]<>,:=?*/+-", *at))
    return at + 1;
  if (*at > ' ' && *at <= '~')
    VIR_SYNTAX_ERROR(lexer, loc_of(lexer, at), "unexpected character '%c'", *at);
  VIR_SYNTAX_ERROR(lexer, loc_of(lexer, at), "unexpected byte 0x%02x\nnote: outside comments and quotes, text is ASCII",
                   (unsigned char)*at);
}

static bool spells(vir_token token, const char *text) {
  return strncmp(token.start, text, token.length) == 0 && !text[token.length];
}

static vir_token skip_space(const vir_lexer *lexer, const char *from) {
  vir_token token = {.start = from};
  for (;;) {
    token.starts_line |= ends_line(*token.start);
    if (ends_line(*token.start) || *token.start == ' ' || *token.start == '\t')
      token.start++;
    else if (token.start[0] == '/' && token.start[1] == '/')
      token.start += strcspn(token.start, "\r\n");
    else if (is_byte_order_mark(token.start)) /* Of a later file, where `cat` has joined several. */
      token.start += strlen(VIR_UTF8_MARK);
    else
      break;
  }
  token.follows_space = token.start != from;
  token.loc = loc_of(lexer, token.start);
  return token;
}

static vir_token scan(const vir_lexer *lexer, const char *from) {
  vir_token token = skip_space(lexer, from);
  const char *end = token.start;
  char first = *token.start;
  if (first == '%' || first == '@') {
    token.kind = first == '%' ? VIR_TOKEN_VALUE : VIR_TOKEN_FUNC;
    end = skip_name(lexer, token.start);
  } else if (first == '"') {
    token.kind = VIR_TOKEN_STRING;
    end = skip_string(lexer, token.start);
  } else if (is_digit(first) || first == '.' || (first == '-' && skip_word(token.start + 1) != token.start + 1)) {
    token.kind = VIR_TOKEN_LITERAL;
    end = skip_number(token.start);
  } else if (is_letter(first)) {
    token.kind = VIR_TOKEN_WORD;
    end = skip_word(token.start);
  } else if (first) {
    token.kind = VIR_TOKEN_PUNCTUATION;
    end = skip_punctuation(lexer, token.start);
  }
  token.length = (size_t)(end - token.start);
  if (spells(token, "true") || spells(token, "false") || spells(token, "inf") || spells(token, "nan"))
    token.kind = VIR_TOKEN_LITERAL;
  return token;
}

vir_lexer vir_lexer_start(const vir_source *source) {
  vir_lexer lexer = {.source = source};
  lexer.token = scan(&lexer, source->text);
  return lexer;
}

vir_lexer vir_lexer_start_piece(vir_context *context, const char *name, const char *text) {
  vir_source *source = VIR_NEW(&context->scratch, vir_source, 1);
  *source = (vir_source){.context = context, .name = name, .text = text, .size = strlen(text), .first_line = 1};
  return vir_lexer_start(source);
}

void vir_lexer_end_piece(const vir_lexer *lexer) {
  if (lexer->token.kind != VIR_TOKEN_END)
    vir_fail_expected(lexer, "nothing more");
}

vir_token vir_take(vir_lexer *lexer) {
  vir_token token = lexer->token;
  lexer->token = scan(lexer, token.start + token.length);
  return token;
}

void vir_fail_expected(const vir_lexer *lexer, const char *wanted) {
  if (lexer->token.kind == VIR_TOKEN_END)
    VIR_SYNTAX_ERROR(lexer, lexer->token.loc, "expected %s, but the input ends", wanted);
  VIR_SYNTAX_ERROR(lexer, lexer->token.loc, "expected %s, but found '%.*s'", wanted, VIR_SHOW(lexer->token));
}

vir_token vir_take_kind(vir_lexer *lexer, vir_token_kind kind, const char *wanted) {
  if (lexer->token.kind != kind)
    vir_fail_expected(lexer, wanted);
  return vir_take(lexer);
}

uint64_t vir_take_number(vir_lexer *lexer, uint64_t limit) {
  vir_context *context = lexer->source->context;
  uint64_t number = 0;
  if (lexer->token.kind != VIR_TOKEN_LITERAL ||
      vir_read_literal(context, &vir_u64, vir_token_text(&context->scratch, lexer->token), &number) || number > limit)
    vir_fail_expected(lexer, vir_format(&context->scratch, "a whole number of at most %" PRIu64, limit));
  vir_take(lexer);
  return number;
}

uint32_t vir_take_argument(vir_lexer *lexer, uint32_t limit) {
  vir_expect(lexer, "(");
  uint32_t number = (uint32_t)vir_take_number(lexer, limit);
  vir_expect(lexer, ")");
  return number;
}

uint64_t vir_token_bits(const vir_lexer *lexer, vir_token literal, const vir_type *type) {
  vir_context *context = lexer->source->context;
  uint64_t bits = 0;
  const char *error = vir_read_literal(context, type, vir_token_text(&context->scratch, literal), &bits);
  if (error)
    VIR_SYNTAX_ERROR(lexer, literal.loc, "%s", error);
  return bits;
}

double vir_take_float(vir_lexer *lexer, const vir_type *type) {
  return vir_float_value(type, vir_token_bits(lexer, vir_take_kind(lexer, VIR_TOKEN_LITERAL, "a number"), type));
}

unsigned vir_take_keyword(vir_lexer *lexer, vir_keywords keywords) {
  for (unsigned i = 0; i < keywords.count; i++)
    if (keywords.words[i] && vir_accept(lexer, keywords.words[i]))
      return i;
  const char *wanted = "";
  for (unsigned i = 0; i < keywords.count; i++) {
    const char *joint = i + 1 < keywords.count ? ", " : " or ";
    if (keywords.words[i])
      wanted =
          vir_format(&lexer->source->context->scratch, "%s%s'%s'", wanted, *wanted ? joint : "", keywords.words[i]);
  }
  vir_fail_expected(lexer, wanted);
}

bool vir_next_is(const vir_lexer *lexer, const char *text) { return spells(lexer->token, text); }

bool vir_accept(vir_lexer *lexer, const char *text) {
  bool is_next = vir_next_is(lexer, text);
  if (is_next)
    vir_take(lexer);
  return is_next;
}

void vir_expect(vir_lexer *lexer, const char *text) {
  if (!vir_accept(lexer, text))
    vir_fail_expected(lexer, vir_format(&lexer->source->context->scratch, "'%s'", text));
}

char *vir_token_text(vir_arena *arena, vir_token token) {
  size_t sigil = token.kind == VIR_TOKEN_VALUE || token.kind == VIR_TOKEN_FUNC;
  char *text = vir_copy_bytes(arena, token.start + sigil, token.length - sigil);
  if (*text != '"')
    return text;
  char *out = text;
  for (const char *at = token.start + sigil + 1; *at != '"'; at += *at == '\\' ? 3 : 1) {
    char byte = *at == '\\' ? (char)strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at;
    if (byte)
      *out++ = byte;
    else
      out = stpcpy(out, "\xc0\x80");
  }
  *out = 0;
  return text;
}
