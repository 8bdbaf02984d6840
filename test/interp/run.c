/* vir-test-interp: calls vir_run rightly and wrongly, and prints what comes of each call. */
#include "vir/run.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

static const char text[] = "kernel @k(%a: in f32[2], %b: in u8[], %r: out f32[2], %scale: f32, %traps: bool) {\n"
                           "  %i = global_id.x  %x = load %a[%i]  %y = mul %x, %scale  store %r[%i], %y\n"
                           "  if %traps { trap %i, \"asked to\" }\n"
                           "}\n";
enum { A, B, R, SCALE, TRAPS, PARAMS };

typedef struct fixture {
  vir_executable *executable;
  vir_argument arguments[PARAMS];
} fixture;

static void print_message(const vir_diagnostic *diagnostic, void *data) { fprintf(data, "%s\n", diagnostic->message); }

static void run(const fixture *f, const char *title, const vir_argument *arguments, size_t count) {
  printf("%s: ", title);
  if (vir_run(f->executable, arguments, count, NULL) == VIR_OK)
    puts("ok");
}

/* Runs with one argument replaced. */
static void run_with(fixture f, const char *title, int index, void *data, size_t size) {
  f.arguments[index] = (vir_argument){data, size};
  run(&f, title, f.arguments, PARAMS);
}

/* `memory` is a, then r, then more. */
static void try_arguments(fixture f, char *memory) {
  run(&f, "fitting", f.arguments, PARAMS);
  run(&f, "too few", f.arguments, PARAMS - 1);
  run(&f, "no array", NULL, PARAMS);
  run_with(f, "null", A, NULL, 8);
  run_with(f, "null and empty", B, NULL, 0);
  run_with(f, "short input", A, memory, 7);
  run_with(f, "long output", R, memory + 8, 12);
  run_with(f, "oversized", B, memory, VIR_MAX_BUFFER_SIZE + 1);
  run_with(f, "misaligned", A, memory + 17, 8);
  run_with(f, "wide scalar", SCALE, &(double){1}, sizeof(double));
  run_with(f, "bad bool", TRAPS, &(char){2}, 1);
  run_with(f, "inputs overlap", B, memory + 1, 7);
  run_with(f, "result in an input", B, memory + 1, 20);
  run_with(f, "input in the result", B, memory + 15, 2);
}

static void try_float_mode(fixture f, const float *result) {
  fesetround(FE_UPWARD);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
  run(&f, "own float mode", f.arguments, PARAMS);
  bool kept = fegetround() == FE_UPWARD;
  fenv_t odd;
  fegetenv(&odd);
  fesetenv(FE_DFL_ENV);
  printf("r = %a, %a\n", result[0], result[1]);
  fesetenv(&odd);
  run_with(f, "trapping", TRAPS, &(bool){true}, 1);
  printf("the caller's mode is %s\n", kept && fegetround() == FE_UPWARD ? "kept" : "lost");
}

int main(void) {
  float memory[8] = {0x1.000002p0F, 0x1p-149F};
  char bytes[1] = {0};
  float scale = 0x1.000002p0F;
  bool traps = false;
  fixture f = {.arguments = {{memory, 8}, {bytes, 1}, {memory + 2, 8}, {&scale, sizeof scale}, {&traps, 1}}};

  vir_context *context = vir_context_create(print_message, stdout);
  vir_module *module = NULL;
  vir_device *device = NULL;
  if (!context || vir_module_read(&module, context, text, strlen(text), NULL) != VIR_OK ||
      vir_device_open_interpreter(&device, context) != VIR_OK ||
      vir_compile(&f.executable, device, module, NULL) != VIR_OK)
    return EXIT_FAILURE;
  vir_module_free(module);

  try_arguments(f, (char *)memory);
  try_float_mode(f, memory + 2);
  vir_executable_free(f.executable);
  vir_device_free(device);
  vir_context_free(context);
  return EXIT_SUCCESS;
}
