/* The jobs of the wire examples, as one would write them for a CPU. The sizes are defined on the command line. */
#include <math.h>
#include <omp.h>
#include <stdint.h>

void set_threads(int count) { omp_set_num_threads(count); }

void run_gelu(float *x) {
#pragma omp parallel for simd
  for (int i = 0; i < LENGTH; i++)
    x[i] = 0.5F * x[i] * (1 + tanhf(0.7978845608F * (x[i] + 0.044715F * x[i] * x[i] * x[i])));
}

void run_matmul(const float *restrict a, const float *restrict b, float *restrict c) {
#pragma omp parallel for
  for (int row = 0; row < MATRIX_SIDE; row++)
    for (int k = 0; k < MATRIX_SIDE; k++)
      for (int column = 0; column < MATRIX_SIDE; column++)
        c[row * MATRIX_SIDE + column] += a[row * MATRIX_SIDE + k] * b[k * MATRIX_SIDE + column];
}

void run_linear_4bit(const float *restrict x, const uint32_t *restrict codes, const float *restrict scales,
                     float *restrict y) {
#pragma omp parallel for reduction(+ : y[ : LINEAR_SIDE])
  for (int k = 0; k < LINEAR_SIDE / 8; k++) {
    const float *group_scales = scales + k * 8 / LINEAR_GROUP * LINEAR_SIDE;
#pragma omp simd
    for (int i = 0; i < LINEAR_SIDE; i++) {
      float sum = 0;
      for (int j = 0; j < 8; j++)
        sum += x[k * 8 + j] * (float)((int)(codes[k * LINEAR_SIDE + i] >> 4 * j & 15) - 8);
      y[i] += sum * group_scales[i];
    }
  }
}

static void softmax_row(const float *restrict x, float *restrict y) {
  float peak = x[0];
  for (int i = 0; i < SOFTMAX_COLUMNS; i++)
    peak = fmaxf(peak, x[i]);
  float total = 0;
  for (int i = 0; i < SOFTMAX_COLUMNS; i++)
    total += y[i] = expf(x[i] - peak);
  for (int i = 0; i < SOFTMAX_COLUMNS; i++)
    y[i] /= total;
}

void run_softmax(const float *x, float *y) {
#pragma omp parallel for
  for (int row = 0; row < SOFTMAX_ROWS; row++)
    softmax_row(x + row * SOFTMAX_COLUMNS, y + row * SOFTMAX_COLUMNS);
}

void run_histogram(const uint32_t *restrict keys, uint32_t *restrict bins) {
#pragma omp parallel for reduction(+ : bins[ : BINS])
  for (int i = 0; i < LENGTH; i++)
    bins[keys[i] % BINS]++;
}

/* One pass on one thread, which needs no sums of blocks. */
void run_prefix_sum(const uint32_t *restrict x, uint32_t *restrict y, const uint32_t *sums) {
  (void)sums;
  uint32_t total = 0;
  for (int i = 0; i < SCAN_LANES * SCAN_LANES; i++)
    y[i] = total += x[i];
}
