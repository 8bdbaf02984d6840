/* The matrices that vir-quant reads and writes, as .npy files: values as float32, and blocks as rows of uint8. */
#ifndef VIR_QUANT_MATRIX_H
#define VIR_QUANT_MATRIX_H

#include "common/tool.h"
#include "vir/format.h"

typedef struct floats {
  float *values;
  uint32_t rows, columns;
} floats;

floats new_floats(uint32_t rows, uint32_t columns);
floats read_floats(vir_context *context, const char *path);
void write_floats(vir_context *context, const char *path, floats matrix);

/* The caller frees the blocks. */
vir_weights quantized(vir_context *context, const vir_type *format, floats matrix);
floats dequantized(vir_context *context, const vir_weights *weights);

/* From a file of blocks, or of values that are then quantized. `columns` is 0 if the rows are whole blocks. */
vir_weights read_weights(vir_context *context, const vir_type *format, const char *path, uint32_t columns);
void write_weights(vir_context *context, const char *path, const vir_weights *weights);

/* For the root mean square of an error, as a share of that of the values. */
typedef struct error_sum {
  double errors, values;
} error_sum;
void add_error(error_sum *sum, double found, double wanted);
double relative_error(error_sum sum);

#endif
