#include "vir-run/results.h"

#include "common/npy.h"
#include "vir/literal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PRINTED = 256, PRINTED_AT_EACH_END = 4 };

/* Bytes that are a whole number of rows of `lanes` scalars. */
typedef struct result {
  const unsigned char *data;
  size_t size;
  const vir_type *scalar;
  uint32_t lanes;
} result;

static result result_of(const bindings *all, size_t index) {
  const vir_param_info *param = all->items[index].param;
  size_t begin = param->has_range ? param->range_begin : 0;
  size_t end = param->has_range ? param->range_end : all->arguments[index].size;
  result r = {(const unsigned char *)all->arguments[index].data + begin, end - begin,
              scalar_of(all->context, param->type), vir_type_get_lanes(param->type)};
  r.lanes = all->items[index].row_length ? all->items[index].row_length : r.lanes;
  uint64_t row_bits = vir_type_get_bits(r.scalar) * r.lanes;
  bool splits_an_element = 8 * begin % row_bits || 8 * end % row_bits >= 8;
  return splits_an_element ? (result){r.data, r.size, tool_type(all->context, "u8"), 1} : r;
}

static void save(const char *path, result r) {
  if (is_npy_path(path))
    npy_write(path, r.scalar, r.lanes > 1 ? r.lanes : 0, r.data, r.size);
  else
    write_file(path, r.data, r.size);
}

size_t save_results(const bindings *all) {
  size_t saved = 0;
  for (size_t i = 0; i < all->count; i++) {
    if (all->items[i].output) {
      save(all->items[i].output, result_of(all, i));
      saved++;
    }
  }
  return saved;
}

static void print_numbers(result r, size_t from, size_t to) {
  uint64_t width = vir_type_get_bits(r.scalar);
  for (size_t i = from; i < to; i++) {
    uint64_t bits = 0;
    uint64_t skipped = i * width % 8;
    memcpy(&bits, r.data + i * width / 8, (skipped + width + 7) / 8);
    bits = bits >> skipped & UINT64_MAX >> (64 - width);
    char text[VIR_LITERAL_SIZE];
    printf("%s%s", i ? ", " : "", vir_literal_print(text, r.scalar, bits));
  }
}

static void print_result(const char *name, result r, bool in_full) {
  size_t count = 8 * r.size / vir_type_get_bits(r.scalar);
  printf("%s = [", name);
  if (in_full || count <= MOST_PRINTED) {
    print_numbers(r, 0, count);
    printf("]\n");
  } else {
    print_numbers(r, 0, PRINTED_AT_EACH_END);
    printf(", ...");
    print_numbers(r, count - PRINTED_AT_EACH_END, count);
    printf("] (%zu values)\n", count);
  }
}

void print_results(const bindings *all, bool in_full) {
  for (size_t i = 0; i < all->count; i++)
    if (is_result(all->items[i].param))
      print_result(all->items[i].param->name, result_of(all, i), in_full);
}
