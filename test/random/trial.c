#include "trial.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A signal handler has no other way to know it. */
static char crash_message[MESSAGE_SIZE];

static void report_crash(int number) {
  signal(number, SIG_DFL);
  if (write(STDERR_FILENO, crash_message, strlen(crash_message)) < 0)
    _exit(EXIT_FAILURE);
  raise(number);
}

static void make_rooms(rooms *r) {
  for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
    unsigned char *all = mmap(NULL, 3 * (size_t)MOST_ARGUMENT_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED || mprotect(all + MOST_ARGUMENT_SIZE, MOST_ARGUMENT_SIZE, PROT_READ | PROT_WRITE) != 0) {
      perror("error: cannot map memory");
      exit(EXIT_FAILURE);
    }
    r->starts[i] = all + MOST_ARGUMENT_SIZE;
  }
}

void trial_init(trial *t) {
  *t = (trial){0};
  make_rooms(&t->expected_rooms);
  make_rooms(&t->rooms);
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  for (size_t i = 0; i < COUNT(crashes); i++)
    signal(crashes[i], report_crash);
}

void trial_note(const vir_diagnostic *diagnostic, void *data) {
  trial *t = data;
  snprintf(t->diagnostic, sizeof t->diagnostic, "%s", diagnostic->rendered);
}

bool trial_fail(const trial *t, const char *way, const char *what) {
  printf("seed %" PRIu64 ", %s: %s\n%s", t->seed, way, what, t->diagnostic);
  fflush(stdout);
  return false;
}

/* An argument touches the wall behind it or, for one seed in four, the wall before it. */
static vir_status run(trial *t, vir_device *device, const vir_module *module, const char *way, const rooms *r,
                      vir_argument *arguments) {
  snprintf(crash_message, sizeof crash_message, "seed %" PRIu64 ", %s: crashed\n", t->seed, way);
  t->diagnostic[0] = '\0';
  for (size_t i = 0; i < t->sample.argument_count; i++) {
    const argument *a = &t->sample.arguments[i];
    unsigned char *place = r->starts[i] + (t->seed % 4 ? MOST_ARGUMENT_SIZE - a->size : 0);
    arguments[i] = (vir_argument){memcpy(place, a->bytes, a->size), a->size};
  }
  vir_executable *executable = NULL;
  vir_status status = vir_compile(&executable, device, module, NULL);
  if (status == VIR_OK)
    status = vir_run(executable, arguments, t->sample.argument_count, t->sample.grid);
  vir_executable_free(executable);
  return status;
}

bool trial_set_expected(trial *t, vir_device *interpreter, const vir_module *module) {
  t->expected_status = run(t, interpreter, module, "reference", &t->expected_rooms, t->expected);
  return t->expected_status == VIR_OK || t->expected_status == VIR_ERROR_TRAP || trial_fail(t, "reference", "failed");
}

static bool compare_argument(const trial *t, const char *way, size_t index, vir_argument result) {
  const argument *a = &t->sample.arguments[index];
  size_t unit = (a->element_bits + 7) / 8;
  for (size_t at = 0; at < a->size; at += unit) {
    uint64_t got = 0;
    uint64_t expected = 0;
    memcpy(&got, (unsigned char *)result.data + at, unit);
    memcpy(&expected, (unsigned char *)t->expected[index].data + at, unit);
    if (got != expected) {
      char what[MESSAGE_SIZE];
      snprintf(what, sizeof what, "%s[%zu] is 0x%" PRIx64 ", not 0x%" PRIx64, a->name, at / unit, got, expected);
      return trial_fail(t, way, what);
    }
  }
  return true;
}

bool trial_compare(trial *t, vir_device *device, const vir_module *module, const char *way) {
  vir_argument results[MOST_ARGUMENTS];
  vir_status status = run(t, device, module, way, &t->rooms, results);
  if (status != t->expected_status)
    return trial_fail(t, way, status == VIR_OK ? "did not trap" : "failed");
  for (size_t i = 0; status == VIR_OK && i < t->sample.argument_count; i++)
    if (!compare_argument(t, way, i, results[i]))
      return false;
  return true;
}
