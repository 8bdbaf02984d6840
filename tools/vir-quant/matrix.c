#include "vir-quant/matrix.h"

#include "common/npy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(uint64_t size) {
  if (size > VIR_MAX_BUFFER_SIZE)
    tool_fail(EXIT_REFUSED, "a matrix would pass the limit of %zu bytes\nnote: split its rows", VIR_MAX_BUFFER_SIZE);
  return tool_allocated(calloc(size + 1, 1));
}

floats new_floats(uint32_t rows, uint32_t columns) {
  uint64_t count = (uint64_t)rows * columns;
  return (floats){allocate((count > UINT32_MAX ? UINT32_MAX : count) * sizeof(float)), rows, columns};
}

static bytes read_npy(const char *path) { return read_file(path, VIR_MAX_BUFFER_SIZE + NPY_MAX_HEADER); }

/* Leaves only the data in the file's memory. */
static npy_array strip_header(bytes *file, const char *path, const vir_type *scalar) {
  npy_array array = npy_read_header(*file, path, "matrix", scalar);
  if (array.count == 0)
    tool_fail(EXIT_REFUSED, "'%s' is empty", path);
  file->size -= array.start;
  memmove(file->data, file->data + array.start, file->size);
  return array;
}

static floats floats_in(vir_context *context, bytes file, const char *path) {
  npy_array array = strip_header(&file, path, tool_type(context, "f32"));
  return (floats){(float *)file.data, (uint32_t)(array.count / array.row_length), (uint32_t)array.row_length};
}

floats read_floats(vir_context *context, const char *path) { return floats_in(context, read_npy(path), path); }

static void write_npy(const char *path, const vir_type *scalar, size_t row_length, const void *data, size_t size) {
  bytes file = npy_make_header(scalar, (uint32_t)row_length, size);
  bytes_append(data, size, &file);
  write_file(path, file.data, file.size);
  free(file.data);
}

void write_floats(vir_context *context, const char *path, floats matrix) {
  write_npy(path, tool_type(context, "f32"), matrix.columns, matrix.values,
            sizeof(float) * matrix.rows * matrix.columns);
}

void write_weights(vir_context *context, const char *path, const vir_weights *weights) {
  write_npy(path, tool_type(context, "u8"), weights->size / weights->rows, weights->blocks, weights->size);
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

static vir_weights blocks_in(vir_context *context, const vir_type *format, bytes file, const char *path,
                             uint32_t columns) {
  npy_array array = strip_header(&file, path, tool_type(context, "u8"));
  size_t block_size = (size_t)vir_type_get_size(format);
  size_t whole = array.row_length / block_size * vir_format_get_block_length(format);
  if (array.row_length % block_size || whole > UINT32_MAX)
    tool_fail(EXIT_REFUSED, "a row of '%s' has %zu bytes, which are not whole blocks of %zu", path, array.row_length,
              block_size);
  return (vir_weights){format, (uint32_t)(array.count / array.row_length), columns ? columns : (uint32_t)whole,
                       file.data, file.size};
}

vir_weights read_weights(vir_context *context, const vir_type *format, const char *path, uint32_t columns) {
  bytes file = read_npy(path);
  if (npy_holds_bytes(file, path))
    return blocks_in(context, format, file, path, columns);
  floats matrix = floats_in(context, file, path);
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
