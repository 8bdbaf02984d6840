/* The header of a NumPy .npy file, versions 1 to 3. */
#ifndef VIR_TOOLS_NPY_HEADER_H
#define VIR_TOOLS_NPY_HEADER_H

#include <stdbool.h>
#include <stddef.h>

#define NPY_MAGIC "\x93NUMPY"

/* An array, as rows along its last dimension. */
typedef struct npy_array {
  char dtype[8]; /* As NumPy spells it: "<f4". */
  char kind;     /* 'f' for that one. */
  size_t item_size;
  size_t start; /* Of its data in the file. */
  size_t rank, row_length;
  size_t count; /* Of all items. */
} npy_array;

/* What is wrong with a file, in words that follow its name. */
typedef struct npy_fault {
  char text[200];
} npy_fault;

/* Whether the file, which is untrusted, holds one array of little-endian numbers in C order, and nothing more. */
bool npy_parse(npy_array *array, npy_fault *fault, const char *file, size_t size);

#endif
