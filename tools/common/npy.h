/* NumPy's .npy files, versions 1 to 3. */
#ifndef VIR_TOOLS_NPY_H
#define VIR_TOOLS_NPY_H

#include "common/npy-header.h"
#include "common/tool.h"
#include "vir/type.h"

/* A .npz file counts, so that it is refused by name and not taken for raw bytes. */
bool is_npy_path(const char *path);

typedef struct npy_file {
  const char *path;
  npy_array array;
  bytes data; /* Without the header. The caller frees it. */
} npy_file;

npy_file npy_read(const char *path);

/* Checks that the file is an array of `scalar`s for the buffer called `name`. */
void npy_check_type(const npy_file *file, const char *name, const vir_type *scalar);

/* Writes `size` bytes of `scalar`s, in rows of `row_length`, or in one dimension if that is 0. */
void npy_write(const char *path, const vir_type *scalar, uint32_t row_length, const void *data, size_t size);

#endif
