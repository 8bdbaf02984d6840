/* Calls saxpy.vir, which vir-opt has compiled ahead of time. The program needs neither LLVM nor libvir. */
#include "blas.h"

#include <stdio.h>

int main(void) {
  float x[] = {1, 2, 3};
  float y[] = {10, 20, 30};
  vir_aot_call call = {0};
  if (blas_saxpy(2, x, 3, y, 3, &call) != VIR_AOT_OK) {
    fprintf(stderr, "%s\n", call.message);
    return 1;
  }
  printf("%g %g %g\n", y[0], y[1], y[2]);
  return 0;
}
