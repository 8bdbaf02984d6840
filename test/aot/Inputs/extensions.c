#include "blas.h"

#include <stdio.h>

int main(void) {
  float x[] = {1, 2, 3};
  float y[] = {10, 20, 30};
  for (int i = 0; i < 2; i++) {
    vir_aot_call call = {0};
    vir_aot_status status = blas_saxpy(2, x, 3, y, 3, &call);
    printf("%d %g [%s]\n", status, y[2], call.message);
  }
  return 0;
}
