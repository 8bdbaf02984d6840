#include "common/npy.h"

#include "vir/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DATA_ALIGNMENT = 64, MAX_HEADER = 1 << 16 };

typedef struct dtype {
  char kind;
  size_t size;
} dtype;

/* A type that NumPy lacks, such as bf16 or u4, travels as unsigned integers that hold its bits. */
static dtype dtype_of(const vir_type *scalar) {
  uint64_t bits = vir_type_get_bits(scalar);
  const char *name = vir_type_get_name(scalar);
  bool is_native = bits >= (*name == 'f' ? 16 : 8) && (*name == 'f' || *name == 'i');
  return (dtype){is_native ? *name : 'u', (bits + 7) / 8};
}

static const char *kind_name(char kind) {
  switch (kind) {
  case 'f': return "float";
  case 'i': return "int";
  default: return "uint";
  }
}

bool is_npy_path(const char *path) {
  const char *suffix = strrchr(path, '.');
  return suffix && (strcasecmp(suffix, ".npy") == 0 || strcasecmp(suffix, ".npz") == 0);
}

npy_file npy_read(const char *path) {
  bytes file = read_file(path, VIR_MAX_BUFFER_SIZE + MAX_HEADER);
  npy_array array;
  npy_fault fault;
  if (!npy_parse(&array, &fault, file.data, file.size))
    tool_fail(EXIT_REFUSED, "'%s' %s", path, fault.text);
  file.size -= array.start;
  memmove(file.data, file.data + array.start, file.size);
  return (npy_file){path, array, file};
}

void npy_check_type(const npy_file *file, const char *name, const vir_type *scalar) {
  npy_array array = file->array;
  dtype wanted = dtype_of(scalar);
  /* ml_dtypes saves its bfloat16 and float8 types as void. Its float4 is void too, but is not packed. */
  bool takes_void = wanted.kind == 'u' && vir_type_get_kind(scalar) == VIR_TYPE_FLOAT && vir_type_get_bits(scalar) >= 8;
  bool has_kind = array.kind == wanted.kind || (takes_void && array.kind == 'V');
  if (!has_kind || array.item_size != wanted.size)
    tool_fail(EXIT_REFUSED, "'%s' holds '%s', but buffer '%s' holds %s\nnote: save it as %s%zu", file->path,
              array.dtype, name, vir_type_get_name(scalar), kind_name(wanted.kind), 8 * wanted.size);
}

static bytes make_header(const vir_type *scalar, uint32_t row_length, size_t size) {
  enum { VERSION_AT = sizeof NPY_MAGIC - 1, TEXT_AT = VERSION_AT + 4, LENGTH = 2 * DATA_ALIGNMENT - TEXT_AT };
  dtype type = dtype_of(scalar);
  char dict[LENGTH];
  char text[LENGTH + 1];
  /* With a precision of 0, the number 0 has no digits. */
  snprintf(dict, sizeof dict, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%zu,%.0u)}",
           type.size == 1 ? '|' : '<', type.kind, type.size, size / type.size / (row_length ? row_length : 1),
           row_length);
  snprintf(text, sizeof text, "%-*s\n", LENGTH - 1, dict);
  bytes header = {0};
  bytes_append(NPY_MAGIC, VERSION_AT, &header);
  bytes_append((char[]){1, 0, LENGTH, 0}, TEXT_AT - VERSION_AT, &header);
  bytes_append(text, LENGTH, &header);
  return header;
}

void npy_write(const char *path, const vir_type *scalar, uint32_t row_length, const void *data, size_t size) {
  bytes file = make_header(scalar, row_length, size);
  bytes_append(data, size, &file);
  write_file(path, file.data, file.size);
  free(file.data);
}
