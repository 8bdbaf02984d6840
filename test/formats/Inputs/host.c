/* Calls a layer that was compiled ahead of time, on the files w and x, and writes the products to standard output. */
#include "layer.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROOM = 1 << 16 };

static size_t read_words(const char *path, void *words) {
  FILE *file = fopen(path, "rb");
  return file ? fread(words, 4, ROOM, file) : 0;
}

int main(int argc, char **argv) {
  static uint32_t w[ROOM];
  static float x[ROOM];
  static float y[ROOM];
  if (argc != 4)
    return 2;
  uint32_t rows = (uint32_t)atoi(argv[1]);
  uint32_t columns = (uint32_t)atoi(argv[2]);
  uint32_t batch = (uint32_t)atoi(argv[3]);
  size_t count = (size_t)rows * batch;
  vir_aot_status status =
      layer_apply(w, 4 * read_words("w", w), x, read_words("x", x), y, count, rows, columns, batch, NULL);
  return status != VIR_AOT_OK || fwrite(y, sizeof *y, count, stdout) != count;
}
