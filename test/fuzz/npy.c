/* Fuzzes the .npy reader. The data of a file that it accepts go on to the quantizer, as in vir-quant. */
#include "common/npy.h"
#include "fuzz.h"
#include "vir/format.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT "format(32 values, 34 bytes) {\n d = f16 at 0\n q = i8 at 2 (32)\n value = d * q\n}"

static void quantize(trial *t, const npy_array *array, const uint8_t *file) {
  const vir_type *format = NULL;
  EXPECT(t, succeeded(t, vir_type_parse(&format, t->context, FORMAT)));
  float *values = tool_allocated(malloc(array->count * sizeof *values));
  memcpy(values, file + array->start, array->count * sizeof *values);
  vir_weights weights = {format, (uint32_t)(array->count / array->row_length), (uint32_t)array->row_length, NULL, 0};
  weights.size = vir_format_get_size(format, weights.rows, weights.columns);
  weights.blocks = tool_allocated(malloc(weights.size));
  if (succeeded(t, vir_quantize(&weights, t->context, values)))
    EXPECT(t, succeeded(t, vir_dequantize(values, t->context, &weights)));
  free(weights.blocks);
  free(values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  trial t;
  begin_trial(&t);
  npy_array array;
  npy_fault fault = {""};
  bool is_accepted = npy_parse(&array, &fault, (const char *)data, size);
  EXPECT(&t, is_accepted == !*fault.text);
  if (is_accepted && array.count) {
    EXPECT(&t, array.start <= size && (size - array.start) / array.count == array.item_size);
    if (array.kind == 'f' && array.item_size == sizeof(float))
      quantize(&t, &array, data);
  }
  end_trial(&t);
  return 0;
}
