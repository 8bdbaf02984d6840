/* Times launches of a small kernel on one thread: through vir_run, and through a function that vir-opt has compiled
 * ahead of time.
 *
 *   launch BATCHES examples/saxpy.vir
 *
 * It prints the best milliseconds for one launch of each, and for the same loop in plain C. */
#include "saxpy.h"

#include <vir/vir.h>

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 64, BATCH = 10000 };

static float a = 1, x[COUNT], y[COUNT];
static vir_executable *executable;

static void report(const vir_diagnostic *diagnostic, void *data) { fputs(diagnostic->rendered, data); }

static void by_vir_run(void) {
  vir_argument arguments[] = {{&a, sizeof a}, {x, sizeof x}, {y, sizeof y}};
  vir_run(executable, arguments, 3, NULL);
}

static void ahead_of_time(void) { saxpy_saxpy(a, x, COUNT, y, COUNT, NULL); }

static void in_plain_c(void) {
  for (int i = 0; i < COUNT; i++)
    y[i] += a * x[i];
}

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

static double best_ms(void (*volatile launch)(void), int batches) {
  double best = INFINITY;
  while (batches-- > 0) {
    for (int i = 0; i < COUNT; i++)
      x[i] = (float)i, y[i] = 0;
    double start = now_ms();
    for (int i = 0; i < BATCH; i++)
      launch();
    best = fmin(best, (now_ms() - start) / BATCH);
    for (int i = 0; i < COUNT; i++)
      if (y[i] != (float)(i * BATCH))
        errx(EXIT_FAILURE, "element %d is %g", i, y[i]);
  }
  return best;
}

int main(int argc, char **argv) {
  static char text[1 << 16];
  FILE *file = argc == 3 ? fopen(argv[2], "rb") : NULL;
  if (!file)
    errx(2, "usage: launch BATCHES examples/saxpy.vir");
  size_t size = fread(text, 1, sizeof text, file);
  fclose(file);

  vir_context *context = vir_context_create(report, stderr);
  vir_cpu_options options = VIR_CPU_OPTIONS_INIT;
  options.threads = 1;
  vir_module *module = NULL;
  vir_device *device = NULL;
  if (vir_module_read(&module, context, text, size, NULL) || vir_device_open_cpu(&device, context, &options) ||
      vir_compile(&executable, device, module, NULL))
    return EXIT_FAILURE;
  int batches = atoi(argv[1]);
  printf("%g %g %g\n", best_ms(by_vir_run, batches), best_ms(ahead_of_time, batches), best_ms(in_plain_c, batches));
  vir_executable_free(executable);
  vir_device_free(device);
  vir_module_free(module);
  vir_context_free(context);
}
