/* Threads with contexts of their own, and threads that share one executable. */
#include "vir/vir.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, COUNT = 512, TURNS = 150, TRAP_EVERY = 3 };

/* It takes all that a run may need: a temporary, shared memory, the pool and a message. */
static const char source[] = "kernel @turn(%add: u32, %from: in u32[], %to: inout u32[]) workgroup(16) {\n"
                             "  %tile = shared 16 : u32[]\n"
                             "  %i = global_id.x\n"
                             "  %l = local_id.x\n"
                             "  %x = load %from[%i]\n"
                             "  %bad = eq %x, 4294967295\n"
                             "  if %bad { trap %add, \"thread {}\" }\n"
                             "  store %tile[%l], %x\n"
                             "  barrier\n"
                             "  %m = sub 15, %l\n"
                             "  %other = load %tile[%m]\n"
                             "  %sum = add %other, %add\n"
                             "  store %to[%i], %sum\n"
                             "}\n"
                             "program @twice(%add: u32, %x: inout u32[]) {\n"
                             "  %count = len %x\n"
                             "  %spare = alloc %count : u32[]\n"
                             "  launch @turn(%add, %x, %spare)\n"
                             "  launch @turn(%add, %spare, %x)\n"
                             "}\n";

static _Thread_local char message[64];
static atomic_int wrong, traps;
static vir_executable *common;

static void remember(const vir_diagnostic *diagnostic, void *data) {
  (void)data;
  snprintf(message, sizeof message, "%s", diagnostic->message);
}

static void run_turns(vir_executable *executable, uint32_t thread) {
  char expected[sizeof message];
  snprintf(expected, sizeof expected, "trap in 'turn': thread %u", thread);
  for (uint32_t turn = 0; turn < TURNS; turn++) {
    uint32_t x[COUNT];
    bool is_marked = turn % TRAP_EVERY == 0;
    for (uint32_t i = 0; i < COUNT; i++)
      x[i] = is_marked && i == turn ? UINT32_MAX : i * turn;
    *message = 0;
    vir_status status = vir_run(executable, (vir_argument[]){{&thread, sizeof thread}, {x, sizeof x}}, 2, NULL);
    traps += status == VIR_ERROR_TRAP;
    wrong += strcmp(message, is_marked ? expected : "") != 0;
    for (uint32_t i = 0; !is_marked && i < COUNT; i++)
      wrong += x[i] != i * turn + 2 * thread;
  }
}

/* Compiles in a new context, and hands the executable to `use`. */
static void with_executable(bool is_cpu, void (*use)(vir_executable *executable, uint32_t thread), uint32_t thread) {
  vir_context *context = vir_context_create(remember, NULL);
  vir_cpu_options options = VIR_CPU_OPTIONS_INIT;
  options.threads = 3;
  vir_module *module = NULL;
  vir_device *device = NULL;
  vir_executable *executable = NULL;
  if (vir_module_read(&module, context, source, strlen(source), NULL) ||
      (is_cpu ? vir_device_open_cpu(&device, context, &options) : vir_device_open_interpreter(&device, context)) ||
      vir_compile(&executable, device, module, NULL))
    exit(puts(message));
  use(executable, thread);
  vir_executable_free(executable);
  vir_device_free(device);
  vir_module_free(module);
  vir_context_free(context);
}

static void *serve(void *thread) {
  if (common)
    run_turns(common, *(uint32_t *)thread);
  else
    with_executable(true, run_turns, *(uint32_t *)thread);
  return NULL;
}

static void run_threads(vir_executable *executable, uint32_t first) {
  pthread_t threads[THREADS];
  uint32_t numbers[THREADS];
  common = executable;
  wrong = traps = 0;
  for (uint32_t i = 0; i < THREADS; i++) {
    numbers[i] = first + i;
    if (pthread_create(&threads[i], NULL, serve, &numbers[i]) != 0)
      exit(EXIT_FAILURE);
  }
  for (uint32_t i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}

int main(void) {
  run_threads(NULL, 1);
  printf("a context for each thread: %d wrong\n", wrong);
  with_executable(true, run_threads, 10);
  printf("one executable on the CPU: %d wrong, %d traps\n", wrong, traps);
  with_executable(false, run_threads, 20);
  printf("one executable on the interpreter: %d wrong, %d traps\n", wrong, traps);
  return 0;
}
