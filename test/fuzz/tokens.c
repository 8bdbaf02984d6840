/* Mutates text by its tokens. Most changes of bytes end in a syntax error, and these get further. */
#include "fuzz.h"
#include "ir/op.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TOKEN = 32, TRIES = 16 };

static const char *const types[] = {"bool",  "u8",    "i8",    "u16",   "i16",   "u32",   "i32",    "u64",  "i64",
                                    "f16",   "bf16",  "f32",   "f64",   "i4",    "fp4",   "f8e4m3", "u8x4", "i16x2",
                                    "u32x3", "i32x8", "u64x2", "f16x5", "f32x4", "f64x3", "bf16x2", "i8x64"};
static const char *const numbers[] = {"0",  "1",  "2",   "3",   "7",     "8",     "31",         "32",
                                      "33", "64", "255", "256", "65535", "65536", "2147483648", "4294967295"};

typedef struct text {
  char *bytes;
  size_t size, room;
  unsigned seed;
} text;

typedef struct token {
  size_t start;
  char spelling[LONGEST_TOKEN + 1]; /* Empty between tokens. */
} token;

static size_t below(text *t, size_t limit) { return (size_t)rand_r(&t->seed) % limit; }
static bool is_in_token(char c) { return isalnum((unsigned char)c) || c == '_' || c == '%' || c == '@'; }

static token token_at(const text *t, size_t at) {
  token found = {.start = at};
  while (found.start > 0 && is_in_token(t->bytes[found.start - 1]))
    found.start--;
  for (size_t i = 0; i < LONGEST_TOKEN && found.start + i < t->size && is_in_token(t->bytes[found.start + i]); i++)
    found.spelling[i] = t->bytes[found.start + i];
  return found;
}

static void replace(text *t, const token *old, const char *spelling) {
  size_t end = old->start + strlen(old->spelling);
  size_t length = strlen(spelling);
  if (old->start + length + t->size - end > t->room)
    return;
  memmove(t->bytes + old->start + length, t->bytes + end, t->size - end);
  memcpy(t->bytes + old->start, spelling, length);
  t->size = old->start + length + t->size - end;
}

static void replace_everywhere(text *t, const token *old, const char *spelling) {
  for (size_t at = t->size; at-- > 0;) {
    token each = token_at(t, at);
    if (strcmp(each.spelling, old->spelling) == 0)
      replace(t, &each, spelling);
    at = each.start;
  }
}

static bool is_type(const char *word) {
  size_t i = 0;
  while (i < COUNT(types) && strcmp(word, types[i]) != 0)
    i++;
  return i < COUNT(types);
}

/* An op with as many operands, if `word` is an op and the draw gives one. */
static const char *op_like(text *t, const char *word) {
  const vir_op_info *drawn = &vir_ops[below(t, VIR_OP_COUNT)];
  for (size_t i = 0; i < VIR_OP_COUNT; i++)
    if (strcmp(word, vir_ops[i].name) == 0 && vir_ops[i].operands == drawn->operands)
      return drawn->name;
  return NULL;
}

/* NULL if the draw gives nothing that suits. */
static const char *substitute(text *t, const char *old, const token *other) {
  bool is_number = isdigit((unsigned char)*old);
  if (is_type(old))
    return types[below(t, COUNT(types))];
  if ((is_number || *old == '%') && below(t, 2))
    return numbers[below(t, COUNT(numbers))];
  if (is_number || *old == '%')
    return *other->spelling == '%' ? other->spelling : NULL;
  return *old == '@' && *other->spelling == '@' ? other->spelling : op_like(t, old);
}

size_t mutate_tokens(uint8_t *data, size_t size, size_t room, unsigned seed) {
  text t = {(char *)data, size, room, seed};
  for (int i = 0; size && i < TRIES; i++) {
    token old = token_at(&t, below(&t, size));
    token other = token_at(&t, below(&t, size));
    const char *spelling = substitute(&t, old.spelling, &other);
    if (spelling) {
      (*old.spelling != '%' && below(&t, 2) ? replace_everywhere : replace)(&t, &old, spelling);
      return t.size;
    }
  }
  return LLVMFuzzerMutate(data, size, room);
}
