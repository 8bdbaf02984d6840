/* Fuzzes the text parser, with modules and with block formats. */
#include "fuzz.h"
#include "vir/format.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS = 2, COLUMNS = 40 };

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  return seed % 3 ? mutate_tokens(data, size, room, seed) : LLVMFuzzerMutate(data, size, room);
}

static void exercise_format(trial *t, const vir_type *format) {
  float values[ROWS * COLUMNS];
  for (size_t i = 0; i < COUNT(values); i++)
    values[i] = (float)(i * i % 23) - 9.5F;
  size_t size = vir_format_get_size(format, ROWS, COLUMNS);
  vir_weights weights = {format, ROWS, COLUMNS, tool_allocated(calloc(size, 1)), size};
  succeeded(t, vir_quantize(&weights, t->context, values));
  EXPECT(t, succeeded(t, vir_dequantize(values, t->context, &weights)));
  bytes repacked = {0};
  succeeded(t, vir_repack(t->context, &weights, NULL, bytes_append, &repacked));
  free(repacked.data);
  free(weights.blocks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  trial t;
  begin_trial(&t);
  exercise_module(&t, data, size);
  const vir_type *format = NULL;
  if (memmem(data, size, "format", strlen("format")) &&
      succeeded(&t, vir_format_read(&format, t.context, data, size, NULL)))
    exercise_format(&t, format);
  end_trial(&t);
  return 0;
}
