#include "trial.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SECONDS = 120 }; /* For one way of running one sample. */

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
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM};
  for (size_t i = 0; i < COUNT(crashes); i++)
    signal(crashes[i], report_crash);
}

void trial_begin(trial *t, const char *way) {
  snprintf(crash_message, sizeof crash_message, "seed %" PRIu64 ", %s: crashed or hung\n", t->seed, way);
  t->diagnostic[0] = '\0';
  alarm(MOST_SECONDS);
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

const argument *trial_find_argument(const trial *t, const vir_param_info *param) {
  for (const argument *a = t->sample.arguments; a < t->sample.arguments + t->sample.argument_count; a++)
    if (strcmp(a->name, param->name) == 0)
      return a;
  return NULL;
}

/* An argument touches the wall behind it or, for one seed in four, the wall before it. */
static vir_argument place(const trial *t, unsigned char *room, size_t size) {
  return (vir_argument){room + (t->seed % 4 ? MOST_ARGUMENT_SIZE - size : 0), size};
}

static vir_status run_entry(trial *t, vir_executable *executable, const vir_func *entry, const rooms *r,
                            const vir_argument *arguments) {
  vir_argument given[MOST_ARGUMENTS];
  size_t count = vir_func_get_param_count(entry);
  for (size_t i = 0, spare = t->sample.argument_count; i < count; i++) {
    const vir_param_info *param = vir_func_get_param(entry, i);
    const argument *a = trial_find_argument(t, param);
    if (a) {
      given[i] = arguments[a - t->sample.arguments];
      continue;
    }
    given[i] = place(t, r->starts[spare++], vir_type_get_buffer_size(param->type, param->count));
    memset(given[i].data, 0, given[i].size);
  }
  return vir_run(executable, given, count, t->sample.grid);
}

static vir_status run(trial *t, vir_device *device, const vir_module *module, const char *way, const rooms *r,
                      vir_argument *arguments) {
  trial_begin(t, way);
  for (size_t i = 0; i < t->sample.argument_count; i++) {
    arguments[i] = place(t, r->starts[i], t->sample.arguments[i].size);
    memcpy(arguments[i].data, t->sample.arguments[i].bytes, arguments[i].size);
  }
  const vir_func *entry = NULL;
  vir_executable *executable = NULL;
  vir_status status = vir_module_find_entry(&entry, module, NULL);
  if (status == VIR_OK)
    status = vir_compile(&executable, device, module, NULL);
  if (status == VIR_OK)
    status = run_entry(t, executable, entry, r, arguments);
  vir_executable_free(executable);
  return status;
}

bool trial_set_expected(trial *t, vir_device *interpreter, const vir_module *module) {
  t->expected_status = run(t, interpreter, module, "reference", &t->expected_rooms, t->expected);
  return t->expected_status == VIR_OK || t->expected_status == VIR_ERROR_TRAP || trial_fail(t, "reference", "failed");
}

static bool compare_argument(const trial *t, const char *way, size_t index, vir_argument result) {
  const argument *a = &t->sample.arguments[index];
  if (memcmp(result.data, t->expected[index].data, a->size) == 0)
    return true;
  size_t unit = (a->element_bits + 7) / 8;
  for (size_t at = 0; at < a->size; at += unit) {
    uint64_t got = 0;
    uint64_t expected = 0;
    size_t size = a->size - at < unit ? a->size - at : unit;
    memcpy(&got, (unsigned char *)result.data + at, size);
    memcpy(&expected, (unsigned char *)t->expected[index].data + at, size);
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
