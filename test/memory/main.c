/* Runs a scenario once for each of its allocations, with that one failing. The call that meets the failure must report
 * it or do without, the results must stay the same, and nothing may leak.
 *
 * usage: vir-test-memory SCENARIO[=FILE]... */
#include "faults.h"
#include "scenarios.h"

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TRIALS = 1 << 16, MOST_INPUT = 1 << 16 };

static const struct scenario {
  const char *name;
  void (*run)(vir_context *context);
} scenarios[] = {
    {"builder", use_builder},
    {"errors", use_errors},
    {"formats", use_formats},
    {"reduce", use_reduce},
    {"types", use_types},
    {"wire", use_wire},
    {"cpu-pipeline", compile_for_cpu},
    {"spirv", compile_for_vulkan},
    {"interpreter", run_on_interpreter},
    {"vulkan", run_on_vulkan},
#ifdef VIR_WITH_LLVM
    {"llvm", compile_with_llvm},
    {"opencl", compile_for_opencl},
    {"cpu", run_on_cpu},
#endif
};

static struct {
  const char *name;
  char bytes[MOST_INPUT];
  size_t size;
} input;

/* The first run of a scenario has no failure. It lists the allocations that are to fail. */
static struct {
  size_t allocations[MOST_TRIALS];
  size_t count;
} plan;

static struct run {
  size_t failing; /* From 1, or 0 in the first run. */
  size_t allocations;
  bool has_run_out;
  unsigned errors; /* Of the last call. */
  char error[256];
  uint64_t digest, draft;
} run;

static void expect(bool holds, const char *claim, const char *call) {
  if (holds)
    return;
  fprintf(stderr, "%s, where allocation %zu fails: expected %s from %s\nlast error: %s\n", input.name, run.failing,
          claim, call, run.error);
  exit(EXIT_FAILURE);
}

static uint64_t mix(uint64_t digest, uint64_t more) { return (digest ^ more) * 0x100000001b3; }

/* There are too many allocations from arenas to fail each. One stands for all that come by the same last calls. */
static bool is_worth_a_trial(void) {
#ifdef VIR_SEPARATE_ALLOCATIONS
  enum { CALLS = 7 };
  static uint64_t seen[2 * MOST_TRIALS];
  void *callers[CALLS] = {NULL};
  backtrace(callers, CALLS);
  uint64_t site = 1;
  for (int i = 0; i < CALLS; i++)
    site = mix(site, (uintptr_t)callers[i]);
  size_t slot = (site >> 32) % COUNT(seen);
  while (seen[slot] && seen[slot] != site)
    slot = (slot + 1) % COUNT(seen);
  if (seen[slot])
    return false;
  seen[slot] = site;
#endif
  return true;
}

bool allocation_fails(void) {
  run.allocations++;
  if (!run.failing && is_worth_a_trial()) {
    expect(plan.count < MOST_TRIALS, "fewer allocations", "the scenario");
    plan.allocations[plan.count++] = run.allocations;
  }
  return run.allocations == run.failing;
}

static void note_error(const vir_diagnostic *diagnostic, void *data) {
  (void)data;
  if (diagnostic->severity != VIR_SEVERITY_ERROR)
    return;
  run.errors++;
  snprintf(run.error, sizeof run.error, "%s", diagnostic->message);
}

bool is_done(vir_status status, vir_status wanted, const char *call) {
  expect(run.errors == (status != VIR_OK), "one diagnostic for an error, and none otherwise", call);
  run.errors = 0;
  uint64_t draft = run.draft;
  run.draft = 0;
  if (status == wanted) {
    run.digest = mix(run.digest, draft);
    return true;
  }
  expect(status == VIR_ERROR_MEMORY && strstr(run.error, "memory"), "no other error than a lack of memory", call);
  expect(run.failing && run.allocations >= run.failing && !run.has_run_out, "an error only where memory ran out", call);
  run.has_run_out = true;
  return false;
}

static void absorb(uint64_t *digest, const unsigned char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    *digest = mix(*digest, bytes[i]);
}

void note(const void *bytes, size_t size, void *data) {
  (void)data;
  absorb(&run.digest, bytes, size);
}

void note_draft(const void *bytes, size_t size, void *data) {
  (void)data;
  absorb(&run.draft, bytes, size);
}

vir_status read_input(vir_module **out, vir_context *context) {
  return vir_module_read(out, context, input.bytes, input.size, NULL);
}

vir_status read_input_format(const vir_type **out, vir_context *context) {
  return vir_format_read(out, context, input.bytes, input.size, NULL);
}

static void run_scenario(const struct scenario *scenario, size_t failing) {
  run = (struct run){.failing = failing};
  vir_context *context = vir_context_create(note_error, NULL);
  context = context ? context : vir_context_create(note_error, NULL);
  scenario->run(context);
  vir_context_free(context);
  expect(live_allocations() == 0, "no leak", "the scenario");
}

static void try_scenario(const struct scenario *scenario) {
  plan.count = 0;
  run_scenario(scenario, 0);
  struct run first = run;
  size_t errors = 0;
  for (size_t i = 0; i < plan.count; i++) {
    run_scenario(scenario, plan.allocations[i]);
    expect(run.digest == first.digest, "the same results", "the scenario");
    errors += run.has_run_out;
  }
  printf("%s: %zu of %zu allocations failed in turn, and %zu of them gave an error\n", input.name, plan.count,
         first.allocations, errors);
  expect(errors > 0, "an error", "some trial");
}

static const struct scenario *prepare(const char *argument) {
  input.name = argument;
  size_t length = strcspn(argument, "=");
  if (argument[length]) {
    FILE *file = fopen(argument + length + 1, "rb");
    expect(file, "a file", "the command line");
    input.size = fread(input.bytes, 1, sizeof input.bytes, file);
    fclose(file);
  }
  const struct scenario *found = NULL;
  for (size_t i = 0; i < COUNT(scenarios); i++)
    if (strlen(scenarios[i].name) == length && strncmp(scenarios[i].name, argument, length) == 0)
      found = &scenarios[i];
  expect(found, "a scenario", "the command line");
  return found;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    try_scenario(prepare(argv[i]));
  return EXIT_SUCCESS;
}
