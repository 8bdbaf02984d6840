/* NumPy's .npy files, versions 1 to 3. */
#ifndef VIR_TOOLS_NPY_H
#define VIR_TOOLS_NPY_H

#include "common/npy-header.h"
#include "common/tool.h"
#include "vir/type.h"

/* The most bytes before the data. */
enum { NPY_MAX_HEADER = 1 << 16 };

/* A .npz file counts, so that it is refused by name and not taken for raw bytes. */
bool is_npy_path(const char *path);

/* Checks that the file is an array of `scalar`s for the buffer called `name`. */
npy_array npy_read_header(bytes file, const char *path, const char *name, const vir_type *scalar);

/* Whether its items are uint8. */
bool npy_holds_bytes(bytes file, const char *path);

/* The start of a file with `size` bytes of `scalar`s, in rows of `lanes`. */
bytes npy_make_header(const vir_type *scalar, uint32_t lanes, size_t size);

#endif
