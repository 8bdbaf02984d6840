/* The lexer, with one token of lookahead. */
#ifndef VIR_TEXT_LEXER_H
#define VIR_TEXT_LEXER_H

#include "ir/type.h"

typedef enum vir_token_kind {
  VIR_TOKEN_END,
  VIR_TOKEN_WORD,    /* kernel, f32x4, atomic.add */
  VIR_TOKEN_LITERAL, /* -5, 1.5e-3, 0xff, true, inf */
  VIR_TOKEN_VALUE,   /* %a, %"a b" */
  VIR_TOKEN_FUNC,    /* @a, @"a b" */
  VIR_TOKEN_STRING,
  VIR_TOKEN_PUNCTUATION,
} vir_token_kind;

typedef struct vir_token {
  vir_token_kind kind;
  vir_loc loc;
  const char *start; /* In the source. */
  size_t length;
  bool follows_space, starts_line;
} vir_token;

typedef struct vir_lexer {
  const vir_source *source; /* Its text ends in a NUL. */
  vir_token token;          /* The next to be taken. */
  const vir_map *aliases;   /* The types that `type` has named, or NULL. */
  unsigned type_depth;
} vir_lexer;

vir_lexer vir_lexer_start(const vir_source *source);
/* Starts on a piece of the text form that a caller of the API gives. Diagnostics call it `name`. */
vir_lexer vir_lexer_start_piece(vir_context *context, const char *name, const char *text);
/* Fails unless all of the piece has been taken. */
void vir_lexer_end_piece(const vir_lexer *lexer);

/* Returns the next token and moves past it. */
vir_token vir_take(vir_lexer *lexer);
/* The same, but fails unless the token is of that kind. `wanted` names it: "a type". */
vir_token vir_take_kind(vir_lexer *lexer, vir_token_kind kind, const char *wanted);
/* Takes a whole number of at most `limit`. */
uint64_t vir_take_number(vir_lexer *lexer, uint64_t limit);
static inline uint32_t vir_take_u32(vir_lexer *lexer) { return (uint32_t)vir_take_number(lexer, UINT32_MAX); }
/* The same in parentheses. */
uint32_t vir_take_argument(vir_lexer *lexer, uint32_t limit);
/* Takes a literal of a float type. */
double vir_take_float(vir_lexer *lexer, const vir_type *type);

/* The words that spell the values of an enum, by value. A value that has no word is NULL. */
typedef struct vir_keywords {
  const char *const *words;
  unsigned count;
} vir_keywords;
#define VIR_KEYWORDS(...)                                                                                              \
  ((vir_keywords){(const char *const[]){__VA_ARGS__}, VIR_COUNT(((const char *const[]){__VA_ARGS__}))})
/* Takes one of the words, and returns its value. */
unsigned vir_take_keyword(vir_lexer *lexer, vir_keywords keywords);

/* These three are for words and punctuation. */
bool vir_next_is(const vir_lexer *lexer, const char *text);
bool vir_accept(vir_lexer *lexer, const char *text);
void vir_expect(vir_lexer *lexer, const char *text);

/* Fails with "expected `wanted`, but found" the next token. */
_Noreturn void vir_fail_expected(const vir_lexer *lexer, const char *wanted);
#define VIR_SYNTAX_ERROR(lexer, loc, ...) vir_fail_at((lexer)->source, loc, VIR_ERROR_INPUT, __VA_ARGS__)

/* The arguments of a "%.*s" that shows a token, or the start of a long one. */
#define VIR_SHOW(token) (int)VIR_MIN((token).length, 64), (token).start

/* What a token says: a name without its sigil, a string without its quotes and escapes. */
char *vir_token_text(vir_arena *arena, vir_token token);
/* Fails unless the literal is of that type. */
uint64_t vir_token_bits(const vir_lexer *lexer, vir_token literal, const vir_type *type);

/* Whether the name can be written without quotes. */
bool vir_is_plain_name(const char *name);

#endif
