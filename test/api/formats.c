/* Converting weights, and each wrong way to ask for it. */
#include "api.h"

#include <malloc.h>
#include <math.h>
#include <string.h>

static void count_bytes(const void *bytes, size_t size, void *data) {
  EXPECT(memcmp(bytes, "VIRW", 4) == 0);
  *(size_t *)data += size;
}

static size_t bytes_in_use(void) {
  struct mallinfo2 info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

static void expect_no_growth(vir_context *context, const char *text) {
  const vir_type *format = NULL;
  size_t before = bytes_in_use();
  for (int i = 0; i < 1000; i++)
    EXPECT(vir_format_read(&format, context, text, strlen(text), NULL) == VIR_OK);
  EXPECT(bytes_in_use() < before + (1 << 20));
}

void test_formats(vir_context *context) {
  static const char text[] = "type A = format(1 values) { q = u8  value = q }\n"
                             "type B = format(4 values) { d = f16  q = i4 (4)  value = d * q }";
  const vir_type *format = NULL;
  const vir_type *scalar = NULL;
  EXPECT(vir_format_read(&format, context, "//", 2, NULL) == VIR_ERROR_INPUT && !format);
  EXPECT(vir_format_read(&format, context, text, strlen(text), NULL) == VIR_OK);
  expect_no_growth(context, text);
  EXPECT(vir_type_parse(&scalar, context, "f32") == VIR_OK);
  EXPECT(vir_format_get_block_length(format) == 4 && vir_type_get_size(format) == 4);
  EXPECT(vir_format_get_size(format, 3, 5) == 24 && vir_format_get_size(scalar, 3, 5) == 0);

  float values[] = {14, -2, 0, 4, 7};
  float back[5] = {0};
  unsigned char blocks[8];
  vir_weights weights = {format, 1, 5, blocks, sizeof blocks};
  size_t size = 0;
  EXPECT(vir_quantize(&weights, context, values) == VIR_OK && memcmp(blocks, "\0\x40\xf7\x20\0\x3c\7\0", 8) == 0);
  EXPECT(vir_dequantize(back, context, &weights) == VIR_OK);
  for (size_t i = 0; i < 5; i++)
    EXPECT(back[i] == values[i]);
  EXPECT(vir_repack(context, &weights, NULL, count_bytes, &size) == VIR_OK && size > sizeof blocks);
  EXPECT(vir_quantize(&(vir_weights){.format = format, .columns = 5}, context, NULL) == VIR_OK);

  values[3] = INFINITY;
  EXPECT(vir_quantize(&weights, context, values) == VIR_ERROR_INPUT);
  EXPECT(vir_dequantize(back, context, &(vir_weights){format, 1, 5, blocks, 4}) == VIR_ERROR_INPUT);
  EXPECT(vir_dequantize(back, context, &(vir_weights){scalar, 1, 2, blocks, 8}) == VIR_ERROR_USAGE);
  EXPECT(vir_dequantize(back, context, NULL) == VIR_ERROR_USAGE);
  EXPECT(vir_dequantize(NULL, context, &weights) == VIR_ERROR_USAGE);
  EXPECT(vir_repack(context, &weights, NULL, NULL, NULL) == VIR_ERROR_USAGE);
}
