/* Damages the given SPIR-V files in many ways. Each result must be disassembled, or refused at a place and with no
 * text. The test has most force in a build with sanitizers. */
#include "vir/disassemble.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 3000, MOST_WORDS = 1 << 14 };

typedef struct outcome {
  size_t errors, written;
  int64_t offset;
} outcome;

static void note_error(const vir_diagnostic *diagnostic, void *data) {
  outcome *o = data;
  o->errors++;
  o->offset = diagnostic->offset;
}

static void note_text(const void *bytes, size_t size, void *data) {
  (void)bytes;
  ((outcome *)data)->written += size;
}

static uint32_t random_below(uint64_t *state, uint64_t limit) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)((*state >> 32) % limit);
}

static void damage(uint32_t *words, size_t count, uint64_t *state) {
  uint32_t *word = &words[random_below(state, count)];
  switch (random_below(state, 5)) {
  case 0: *word ^= 1U << random_below(state, 32); break;
  case 1: *word = random_below(state, 70); break;
  case 2: *word = UINT32_MAX; break;
  case 3: *word = (*word & 0xffff0000) | random_below(state, 80); break;
  default: *word = words[random_below(state, count)]; break;
  }
}

static bool survives(const char *path) {
  static uint32_t original[MOST_WORDS];
  static uint32_t words[MOST_WORDS];
  FILE *file = fopen(path, "rb");
  size_t count = file ? fread(original, sizeof *original, MOST_WORDS, file) : 0;
  if (!file || fclose(file) != 0 || count == 0)
    return false;

  outcome o;
  vir_context *context = vir_context_create(note_error, &o);
  uint64_t state = 1;
  int accepted = 0;
  int refused = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    memcpy(words, original, count * sizeof *words);
    for (int i = 0; i <= trial % 3; i++)
      damage(words, count, &state);
    size_t size = trial % 16 ? count * sizeof *words : random_below(&state, count * sizeof *words);
    o = (outcome){0};
    vir_status status = vir_disassemble(context, words, size, NULL, note_text, &o);
    accepted += status == VIR_OK && !o.errors && o.written;
    refused += status == VIR_ERROR_INPUT && o.errors == 1 && !o.written && o.offset >= 0 && (size_t)o.offset <= size;
  }
  vir_context_free(context);
  printf("%s: %d accepted and %d refused, of %d\n", path, accepted, refused, TRIALS);
  return accepted && refused && accepted + refused == TRIALS;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (!survives(argv[i]))
      return EXIT_FAILURE;
  return EXIT_SUCCESS;
}
