/* Every literal reads back to its bits: all of them in the narrow types, and a seeded sample in the wide ones. */
#include "api.h"

#include <string.h>

enum { SAMPLES = 20000 };

static uint64_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return *state ^ *state >> 32;
}

static void expect_round_trip(vir_context *context, const vir_type *type, uint64_t bits) {
  char text[VIR_LITERAL_SIZE];
  uint64_t again = 0;
  EXPECT(vir_literal_parse(&again, context, type, vir_literal_print(text, type, bits)) == VIR_OK);
  expect(again == bits, text, vir_type_get_name(type), __LINE__);
}

static void test_type(vir_context *context, const char *name) {
  const vir_type *type = NULL;
  EXPECT(vir_type_parse(&type, context, name) == VIR_OK);
  uint64_t width = vir_type_get_bits(type);
  uint64_t mask = UINT64_MAX >> (64 - width);
  char clean[VIR_LITERAL_SIZE];
  char dirty[VIR_LITERAL_SIZE];
  EXPECT(strcmp(vir_literal_print(clean, type, 0), vir_literal_print(dirty, type, ~mask)) == 0);
  if (width <= 16) {
    for (uint64_t bits = 0; bits <= mask; bits++)
      expect_round_trip(context, type, bits);
    return;
  }
  /* Each value of the top 12 bits, with its neighbours, covers the ends of every binade. */
  for (uint64_t top = 0; top < 1 << 12; top++)
    for (uint64_t step = 0; step < 3; step++)
      expect_round_trip(context, type, ((top << (width - 12)) + step - 1) & mask);
  uint64_t state = width;
  for (int i = 0; i < SAMPLES; i++)
    expect_round_trip(context, type, next_random(&state) & mask);
}

void test_literals(vir_context *context) {
  static const char *const names[] = {"bool", "u1",   "i1",     "u2",     "i2",  "u3",   "i3",  "u4",
                                      "i4",   "u5",   "i5",     "u6",     "i6",  "u7",   "i7",  "u8",
                                      "i8",   "u16",  "i16",    "u32",    "i32", "u64",  "i64", "fp4",
                                      "nf4",  "e8m0", "f8e4m3", "f8e5m2", "f16", "bf16", "f32", "f64"};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
    test_type(context, names[i]);
}
