/* Block formats of quantized weights: reading a declaration, and converting matrices. See docs/formats.md. */
#ifndef VIR_FORMAT_H
#define VIR_FORMAT_H

#include "vir/module.h"

/* The format that a file of vir text declares last. vir_type_parse takes a single one. `options` may be NULL. */
VIR_API vir_status vir_format_read(const vir_type **out, vir_context *context, const void *bytes, size_t size,
                                   const vir_read_options *options);

/* The values of one block; 0 if the type is no format. vir_type_get_size gives its bytes. */
VIR_API uint32_t vir_format_get_block_length(const vir_type *format);

/* A matrix in a format's own layout, in the caller's memory. Each row is filled up to whole blocks, and `size` is that
 * of all of them, in bytes. */
typedef struct vir_weights {
  const vir_type *format;
  uint32_t rows, columns;
  void *blocks;
  size_t size;
} vir_weights;

/* What the size of such a matrix must be. */
VIR_API uint64_t vir_format_get_size(const vir_type *format, uint32_t rows, uint32_t columns);

/* `values` has the rows one after another. Quantizing refuses a value that is not finite. */
VIR_API vir_status vir_quantize(const vir_weights *out, vir_context *context, const float *values);
VIR_API vir_status vir_dequantize(float *values, vir_context *context, const vir_weights *weights);

/* Copies the `count` rows of `from` that `rows` lists, to those of `out` from `first` on. In a format with several
 * planes, a row is not in one piece. The matrices have the same format and columns, and do not overlap. */
VIR_API vir_status vir_copy_rows(const vir_weights *out, uint32_t first, vir_context *context, const vir_weights *from,
                                 const uint32_t *rows, size_t count);

/* Writes the weights in the layout that `matmul` takes on the target, or on the host if that is NULL. All CPUs share
 * one layout, and all GPUs another. Nothing is written on an error. */
VIR_API vir_status vir_repack(vir_context *context, const vir_weights *weights, const vir_target *target,
                              vir_writer write, void *data);

#endif
