/* Calls each function of calls.vir, well and badly. It is C and C++. */
#include "first.h"
#include "words.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 1000, THREADS = 3 };

static vir_aot_call call;

static void show(vir_aot_status status) { printf("%d [%s]\n", (int)status, call.message); }

static struct {
  void (*work)(void *job, uint32_t index);
  void *job;
  uint32_t calls;
} pool;

static void *serve(void *index) {
  pool.work(pool.job, (uint32_t)(uintptr_t)index);
  return NULL;
}

static void run_on_threads(void (*work)(void *job, uint32_t index), void *job, uint32_t count, void *data) {
  pthread_t threads[THREADS];
  (void)data;
  pool.work = work;
  pool.job = job;
  pool.calls += count;
  for (uintptr_t i = 0; i < count; i++)
    pthread_create(&threads[i], NULL, serve, (void *)i);
  for (uint32_t i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
}

static void try_kernels(void) {
  float x[] = {1, 2, 3};
  float y[] = {10, 20, 30};
  if (first_saxpy(2, x, 3, y, 3, NULL) == VIR_AOT_OK)
    printf("saxpy %g %g %g\n", y[0], y[1], y[2]);
  show(first_saxpy(2, NULL, 3, y, 3, &call));
  show(first_saxpy(2, y + 2, 1, y, 3, &call));
  show(first_saxpy(2, (const float *)((uintptr_t)x + 1), 2, y, 3, &call));
  show(first_saxpy(2, x, SIZE_MAX / 4 + 2, y, 3, &call));
  show(first_saxpy(2, NULL, 0, NULL, 0, &call));

  /* These reach bytes through words, of which the first and the last are not all theirs. */
  uint8_t bytes[] = {1, 2, 3, 4, 5, 6, 7};
  show(words_bump(bytes + 1, 5, &call));
  printf("bump %d %d %d %d\n", bytes[0], bytes[1], bytes[5], bytes[6]);
}

static void try_grids(void) {
  uint8_t cover[18] = {0};
  uint32_t sizes[3] = {0};
  first_shape(sizes, 3, cover, sizeof cover, &call);
  printf("inferred %u %u %u\n", sizes[0], sizes[1], sizes[2]);
  call.grid[1] = 5;
  first_shape(sizes, 3, cover, sizeof cover, &call);
  printf("given %u %u %u\n", sizes[0], sizes[1], sizes[2]);
  call.grid[1] = UINT32_MAX;
  show(first_shape(sizes, 3, cover, sizeof cover, &call));
  call.grid[1] = 0;
  show(first_shape(sizes, 2, cover, sizeof cover, &call));
}

static void try_threads(void) {
  static uint32_t x[COUNT];
  for (uint32_t i = 0; i < COUNT; i++)
    x[i] = i;
  call.runner = run_on_threads;
  call.threads = THREADS;
  show(first_reverse(x, COUNT, &call));
  unsigned right = 0;
  for (uint32_t i = 0; i < COUNT; i++)
    right += x[i] == (i ^ 7);
  printf("%u right on %u threads\n", right, pool.calls);
  x[777] = UINT32_MAX;
  show(first_reverse(x, COUNT, &call));
  call.runner = NULL;
}

static struct {
  int live, most, left;
} heap;

static void *allocate(size_t size, void *data) {
  (void)data;
  if (heap.left-- == 0)
    return NULL;
  if (++heap.live > heap.most)
    heap.most = heap.live;
  return memset(malloc(size), 0xff, size);
}

static void release(void *memory, void *data) {
  (void)data;
  heap.live--;
  free(memory);
}

static void try_programs(void) {
  double total = 0;
  show(first_series(4, 2, &total, 1, &call));
  printf("series %g\n", total);
  show(first_series(51, 2, &total, 1, &call));
  show(first_series(1, 1, &total, 1, &call));
  show(first_series(1, UINT32_MAX, &total, 1, &call));

  call.allocate = allocate;
  call.release = release;
  heap.left = 6;
  total = 0;
  show(first_series(4, 2, &total, 1, &call));
  printf("series %g\n", total);
  show(first_series(4, 2, &total, 1, &call));
  printf("%d blocks at most, %d left\n", heap.most, heap.live);
}

static void try_names(void) {
  uint64_t wide = 0;
  uint32_t narrow[2] = {0};
  if (!first_a_b_6(0, 0, 1, &wide, 1, NULL) && !first_a_b_7(2, 0, narrow, 1, NULL) && !first_a_b(narrow + 1, 1, NULL) &&
      !first___(NULL))
    printf("names %d %u %u\n", (int)wide, narrow[0], narrow[1]);
}

int main(void) {
  try_kernels();
  try_grids();
  try_threads();
  try_programs();
  try_names();
  return 0;
}
