/* What an embedder sees of the CPU device: its thread pool, the float mode, traps and errors. */
#include "vir/llvm.h"
#include "vir/vir.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 10000 };

static const char source[] = "kernel @third(%a: inout f32[]) workgroup(64) float(flush) {\n"
                             "  %i = global_id.x\n"
                             "  %x = load %a[%i]\n"
                             "  %bad = lt %x, 0.0\n"
                             "  if %bad { trap %i, \"negative\" }\n"
                             "  %y = div %x, 3.0\n"
                             "  store %a[%i], %y\n"
                             "}\n";

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) {
  (void)data;
  printf("%s\n", diagnostic->message);
}

static void discard(const void *bytes, size_t size, void *data) { (void)bytes, (void)size, (void)data; }

static void need(vir_status status) {
  if (status != VIR_OK)
    exit(EXIT_FAILURE);
}

/* Runs the calls backwards on the calling thread. */
static void own_runner(void (*work)(void *job, uint32_t index), void *job, uint32_t count, void *data) {
  *(uint32_t *)data = count;
  while (count)
    work(job, --count);
}

/* Divides COUNT ones by 3, with one of them made negative unless `negative` is COUNT. */
static void divide(vir_executable *executable, size_t negative) {
  static float a[COUNT];
  for (size_t i = 0; i < COUNT; i++)
    a[i] = i == negative ? -1 : 1;
  if (vir_run(executable, &(vir_argument){a, sizeof a}, 1, NULL) != VIR_OK)
    return;
  size_t right = 0;
  for (size_t i = 0; i < COUNT; i++)
    right += a[i] == 0x1.555556p-2F;
  printf("%zu right\n", right);
}

static void try_device(vir_context *context, const vir_module *module, const vir_cpu_options *options) {
  vir_device *device = NULL;
  vir_executable *executable = NULL;
  need(vir_device_open_cpu(&device, context, options));
  need(vir_compile(&executable, device, module, NULL));
  divide(executable, 7777);
  fesetround(FE_TOWARDZERO);
  divide(executable, COUNT);
  volatile float tiny = 0x1p-140F;
  volatile float one = 1;
  printf("the caller's mode %s\n", tiny * 2 != 0 && one / 3 < 0x1.555556p-2F ? "is back" : "is lost");
  fesetround(FE_TONEAREST);
  vir_executable_free(executable);
  vir_device_free(device);
}

int main(void) {
  vir_context *context = vir_context_create(print_diagnostic, NULL);
  vir_module *module = NULL;
  need(vir_module_read(&module, context, source, strlen(source), NULL));

  vir_cpu_options options = VIR_CPU_OPTIONS_INIT;
  options.threads = 5;
  try_device(context, module, &options);
  uint32_t calls = 0;
  options.runner = own_runner;
  options.data = &calls;
  try_device(context, module, &options);
  printf("%u calls\n", calls);

  printf("status %d\n", vir_emit_llvm(module, NULL, VIR_LLVM_IR, discard, NULL) == VIR_ERROR_TARGET);
  need(vir_module_run_passes(module, "split-barriers", NULL));
  vir_emit_llvm(module, NULL, VIR_LLVM_IR, discard, NULL);
  need(vir_module_run_passes(module, "vectorize", NULL));
  vir_emit_llvm(module, NULL, VIR_LLVM_IR, discard, NULL);
  vir_module_free(module);
  vir_context_free(context);
  return 0;
}
