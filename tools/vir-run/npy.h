/* NumPy's .npy files, versions 1 to 3. */
#ifndef VIR_RUN_NPY_H
#define VIR_RUN_NPY_H

#include "common/tool.h"
#include "vir/type.h"

/* The most bytes before the data. */
enum { NPY_MAX_HEADER = 1 << 16 };

bool is_npy_path(const char *path);

/* Checks that the file is an array of `scalar`s for the buffer called `name`, and returns where its data starts. Unless
 * `row_length` is 0, an array of several dimensions must have rows of that length. */
size_t npy_read_header(bytes file, const char *path, const char *name, const vir_type *scalar, uint32_t row_length);

/* The start of a file with `size` bytes of `scalar`s, in rows of `lanes`. */
bytes npy_make_header(const vir_type *scalar, uint32_t lanes, size_t size);

#endif
