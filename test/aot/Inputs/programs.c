/* Runs one program on the files "w" and "x", and writes its result to NAME.aot. */
#include "fit.h"
#include "layer.h"
#include "scan.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

enum { ROOM = 1 << 20, REDUCE_LOG = 2 };

static vir_aot_call call;

static size_t load(const char *path, void *data, size_t size) {
  FILE *file = fopen(path, "rb");
  size_t count = fread(data, size, ROOM, file);
  fclose(file);
  return count;
}

static int save(vir_aot_status status, const char *path, const void *data, size_t size) {
  if (status != VIR_AOT_OK)
    errx(EXIT_FAILURE, "%s", call.message);
  FILE *file = fopen(path, "wb");
  fwrite(data, 1, size, file);
  return fclose(file);
}

static int layer(uint32_t rows, uint32_t columns, uint32_t batch) {
  static _Alignas(64) char w[ROOM];
  static float x[ROOM], y[ROOM];
  size_t bytes = load("w", w, 1);
  size_t count = load("x", x, sizeof *x);
  return save(layer_apply(w, bytes, x, count, y, rows * batch, rows, columns, batch, &call), "layer.aot", y,
              rows * batch * sizeof *y);
}

static int scan(void) {
  static uint32_t x[ROOM], y[ROOM], sums[1024];
  return save(scan_prefix_sum(x, load("x", x, sizeof *x), y, ROOM, sums, 1024, &call), "scan.aot", y, sizeof y);
}

static int fit(void) {
  static double table[ROOM], cache[ROOM], results[4];
  const double parameters[] = {0.775, 0.15};
  uint32_t events = (uint32_t)load("x", table, sizeof *table);
  vir_aot_status status = fit_peak_fill(cache, sizeof cache, events, table, events, &call);
  if (status == VIR_AOT_OK)
    status = fit_peak_gradient(cache, sizeof cache, events, parameters, 2, results, 4, REDUCE_LOG, &call);
  return save(status, "fit.aot", results + 2, sizeof parameters);
}

int main(int argc, char **argv) {
  if (argc == 5)
    return layer(atoi(argv[2]), atoi(argv[3]), atoi(argv[4]));
  return strcmp(argv[1], "scan") == 0 ? scan() : fit();
}
