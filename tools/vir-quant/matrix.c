#include "vir-quant/matrix.h"

#include "common/npy.h"

#include <math.h>
#include <stdlib.h>

static void *allocate(uint64_t size) {
  if (size > VIR_MAX_BUFFER_SIZE)
    tool_fail(EXIT_REFUSED, "a matrix would pass the limit of %zu bytes\nnote: split its rows", VIR_MAX_BUFFER_SIZE);
  return tool_allocated(calloc(size + 1, 1));
}

floats new_floats(uint32_t rows, uint32_t columns) {
  uint64_t count = (uint64_t)rows * columns;
  return (floats){allocate((count > UINT32_MAX ? UINT32_MAX : count) * sizeof(float)), rows, columns};
}

static uint32_t count_rows(const npy_file *file, const vir_type *scalar) {
  npy_check_type(file, "matrix", scalar);
  if (file->array.count == 0)
    tool_fail(EXIT_REFUSED, "'%s' is empty", file->path);
  return (uint32_t)(file->array.count / file->array.row_length);
}

static floats floats_in(vir_context *context, npy_file file) {
  return (floats){(float *)file.data.data, count_rows(&file, tool_type(context, "f32")),
                  (uint32_t)file.array.row_length};
}

floats read_floats(vir_context *context, const char *path) { return floats_in(context, npy_read(path)); }

void write_floats(vir_context *context, const char *path, floats matrix) {
  npy_write(path, tool_type(context, "f32"), matrix.columns, matrix.values,
            sizeof(float) * matrix.rows * matrix.columns);
}

void write_weights(vir_context *context, const char *path, const vir_weights *weights) {
  npy_write(path, tool_type(context, "u8"), (uint32_t)(weights->size / weights->rows), weights->blocks, weights->size);
}

vir_weights quantized(vir_context *context, const vir_type *format, floats matrix) {
  uint64_t size = vir_format_get_size(format, matrix.rows, matrix.columns);
  vir_weights weights = {format, matrix.rows, matrix.columns, allocate(size), size};
  tool_check(vir_quantize(&weights, context, matrix.values));
  return weights;
}

floats dequantized(vir_context *context, const vir_weights *weights) {
  floats matrix = new_floats(weights->rows, weights->columns);
  tool_check(vir_dequantize(matrix.values, context, weights));
  return matrix;
}

static vir_weights blocks_in(vir_context *context, const vir_type *format, npy_file file, uint32_t columns) {
  uint32_t rows = count_rows(&file, tool_type(context, "u8"));
  size_t row_size = file.array.row_length;
  size_t block_size = (size_t)vir_type_get_size(format);
  size_t whole = row_size / block_size * vir_format_get_block_length(format);
  if (row_size % block_size || whole > UINT32_MAX)
    tool_fail(EXIT_REFUSED, "a row of '%s' has %zu bytes, which are not whole blocks of %zu", file.path, row_size,
              block_size);
  return (vir_weights){format, rows, columns ? columns : (uint32_t)whole, file.data.data, file.data.size};
}

vir_weights read_weights(vir_context *context, const vir_type *format, const char *path, uint32_t columns) {
  npy_file file = npy_read(path);
  if (file.array.kind == 'u' && file.array.item_size == 1)
    return blocks_in(context, format, file, columns);
  floats matrix = floats_in(context, file);
  if (columns && columns != matrix.columns)
    tool_fail(EXIT_REFUSED, "'%s' has %u columns, and not %u\nnote: leave --columns out", path, matrix.columns,
              columns);
  vir_weights weights = quantized(context, format, matrix);
  free(matrix.values);
  return weights;
}

void add_error(error_sum *sum, double found, double wanted) {
  sum->errors += (found - wanted) * (found - wanted);
  sum->values += wanted * wanted;
}

double relative_error(error_sum sum) { return sum.errors == 0 ? 0 : sqrt(sum.errors / sum.values); }
