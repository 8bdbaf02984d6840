#include "common/npy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

/* The magic is followed by two bytes of version, the length of the header's text, and that text: a Python dict. */
enum { VERSION_AT = sizeof MAGIC - 1, LENGTH_AT = VERSION_AT + 2, DATA_ALIGNMENT = 64 };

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
  return suffix && strcasecmp(suffix, ".npy") == 0;
}

#define REFUSE(path, format, ...) tool_fail(EXIT_REFUSED, "'%s' " format, path, __VA_ARGS__)

static _Noreturn void refuse_header(const char *path, const char *why) { REFUSE(path, "is not a .npy file: %s", why); }

/* Returns a copy of the header's text, and sets *end to where the data starts. */
static char *header_text(bytes file, const char *path, size_t *end) {
  if (file.size < LENGTH_AT || memcmp(file.data, MAGIC, VERSION_AT) != 0)
    refuse_header(path, "its magic is missing\nnote: a file of raw bytes needs another suffix");
  unsigned version = (unsigned char)file.data[VERSION_AT];
  if (version < 1 || version > 3)
    REFUSE(path, "is in .npy version %u; versions 1 to 3 are known", version);
  size_t start = LENGTH_AT + (version == 1 ? 2 : 4);
  uint32_t length = 0;
  if (file.size >= start)
    memcpy(&length, file.data + LENGTH_AT, start - LENGTH_AT);
  *end = start + length;
  if (*end > file.size)
    refuse_header(path, "it ends inside its header");
  return tool_allocated(strndup(file.data + start, length));
}

static const char *value_of(const char *header, const char *key, const char *path) {
  const char *at = strstr(header, key);
  if (!at)
    REFUSE(path, "is not a .npy file: its header has no '%s'", key);
  at += strlen(key);
  at += strspn(at, "'\"");
  return at + strspn(at, ": ");
}

static void check_dtype(const char *descr, const char *path, const char *name, const vir_type *scalar) {
  if (*descr != '\'' && *descr != '"')
    REFUSE(path, "holds records, but buffer '%s' holds %s", name, vir_type_get_name(scalar));
  int length = (int)strcspn(++descr, "'\"");
  dtype wanted = dtype_of(scalar);
  if (*descr == '>')
    REFUSE(path, "is big-endian ('%.*s')\nnote: save array.astype('<%c%zu')", length, descr, wanted.kind, wanted.size);
  /* ml_dtypes saves its bfloat16 and float8 types as void. Its float4 is void too, but is not packed. */
  bool takes_void = wanted.kind == 'u' && vir_type_get_kind(scalar) == VIR_TYPE_FLOAT && vir_type_get_bits(scalar) >= 8;
  if (length != 3 || (descr[1] != wanted.kind && !(takes_void && descr[1] == 'V')) ||
      descr[2] != '0' + (int)wanted.size)
    REFUSE(path, "holds '%.*s', but buffer '%s' holds %s\nnote: save it as %s%zu", length, descr, name,
           vir_type_get_name(scalar), kind_name(wanted.kind), 8 * wanted.size);
}

/* Its count is SIZE_MAX if there are more items. */
static npy_array read_shape(const char *shape, const char *path) {
  npy_array e = {.row_length = 1, .count = 1};
  if (*shape++ != '(')
    refuse_header(path, "its shape is not a tuple");
  for (; *shape != ')'; e.rank++) {
    char *end = NULL;
    e.row_length = strtoull(shape, &end, 10);
    if (__builtin_mul_overflow(e.count, e.row_length, &e.count))
      e.count = SIZE_MAX;
    if (end == shape)
      refuse_header(path, "its shape is not a tuple of numbers");
    shape = end + strspn(end, ", ");
  }
  return e;
}

npy_array npy_read_header(bytes file, const char *path, const char *name, const vir_type *scalar) {
  size_t start = 0;
  char *header = header_text(file, path, &start);
  check_dtype(value_of(header, "descr", path), path, name, scalar);
  if (strncmp(value_of(header, "fortran_order", path), "False", strlen("False")) != 0)
    REFUSE(path, "is in Fortran order\nnote: save %s(array)", "numpy.ascontiguousarray");
  npy_array shape = read_shape(value_of(header, "shape", path), path);
  size_t count = shape.count;
  size_t item_size = dtype_of(scalar).size;
  if ((file.size - start) / item_size != count || (file.size - start) % item_size)
    REFUSE(path, "has %zu bytes of data, but its shape is that of %zu items of %zu bytes", file.size - start, count,
           item_size);
  free(header);
  shape.start = start;
  return shape;
}

bool npy_holds_bytes(bytes file, const char *path) {
  size_t start = 0;
  char *header = header_text(file, path, &start);
  const char *descr = value_of(header, "descr", path);
  bool holds = strlen(descr) > 2 && strncmp(descr + 2, "u1", 2) == 0;
  free(header);
  return holds;
}

bytes npy_make_header(const vir_type *scalar, uint32_t lanes, size_t size) {
  enum { TEXT_AT = LENGTH_AT + 2, LENGTH = 2 * DATA_ALIGNMENT - TEXT_AT };
  dtype type = dtype_of(scalar);
  char dict[LENGTH];
  char text[LENGTH + 1];
  /* With a precision of 0, the number 0 has no digits. */
  snprintf(dict, sizeof dict, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%zu,%.0u)}",
           type.size == 1 ? '|' : '<', type.kind, type.size, size / type.size / lanes, lanes > 1 ? lanes : 0);
  snprintf(text, sizeof text, "%-*s\n", LENGTH - 1, dict);
  bytes header = {0};
  bytes_append(MAGIC, VERSION_AT, &header);
  bytes_append((char[]){1, 0, LENGTH, 0}, TEXT_AT - VERSION_AT, &header);
  bytes_append(text, LENGTH, &header);
  return header;
}
