/* A whole AArch64 Linux program, with no C library. It runs one kernel of vir-test-dot, from standard input to standard
 * output. */
#include "../kernels.h"
#include "abi/spans.h"
#include "vir/run.h"

enum { READ = 63, WRITE = 64, EXIT = 93 };

uint32_t vir_task_dots(const vir_argument *arguments, vir_span *span, void *scratch);

static uint32_t inputs[3][INPUT_WORDS], out[MOST_RESULTS * LANES];

static long call_linux(long number, long first, void *second, long third) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = first;
  register void *x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
}

/* NOLINTNEXTLINE(misc-use-internal-linkage): the linker starts the program here. */
void enter(void) {
  static const vir_argument arguments[] = {
      {inputs[0], sizeof inputs[0]}, {inputs[1], sizeof inputs[1]}, {inputs[2], sizeof inputs[2]}, {out, sizeof out}};
  static vir_span span = {.end = 1, .grid = {1, 1, 1}};
  bool is_well = call_linux(READ, 0, inputs, sizeof inputs) == sizeof inputs &&
                 vir_task_dots(arguments, &span, NULL) == 0 && call_linux(WRITE, 1, out, sizeof out) == sizeof out;
  call_linux(EXIT, !is_well, NULL, 0);
}
