/* vir-test-random: looks for a difference between the interpreter and another way of running a random kernel.
 *
 *   --seed N --count M   try the M kernels from seed N on
 *   --way passes         interpret after each pass that changes the kernel, for any target (the default)
 *   --way cpu            compile for a target, a gang width and a number of threads
 *   --way vulkan         run on the Vulkan device, with some of its capabilities
 *   --way wire           interpret what the wire writer makes of it
 *   --cases FOLDER       with `wire`, also write each as a case for vyre-oracle
 *   --verbose            print the outcome of each seed, and at the end how many kernels each pass has changed
 *   --print              print each kernel, and run nothing
 *   --kernel FILE        run this text, such as a printed kernel that has been cut down, on the seed's data */
#include "case.h"
#include "setup.h"
#include "vir/pass.h"
#include "vir/wire.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PASSES = 128, WAY_SIZE = TARGET_SIZE + 64 };

typedef enum outcome { AGREES, TRAPS, REFUSED, DIFFERS, OUTCOMES } outcome;

typedef struct tester {
  uint64_t first_seed, count;
  way way;
  bool print, verbose;
  const char *kernel_file, *cases;

  vir_context *context;
  vir_device *interpreter;
  setup setup;
  trial trial;
  uint64_t changes[MOST_PASSES]; /* By the index of a pass. */
} tester;

static void append(const void *bytes, size_t size, void *file) { fwrite(bytes, 1, size, file); }

static vir_status print_module(const vir_module *module, const char *entry, vir_writer write, void *data) {
  (void)entry;
  return vir_module_print(module, write, data);
}

/* The caller frees out->data in any case. */
static vir_status capture(vir_argument *out, const vir_module *module,
                          vir_status (*emit)(const vir_module *, const char *, vir_writer, void *)) {
  char *bytes = NULL;
  FILE *file = open_memstream(&bytes, &out->size);
  vir_status status = emit(module, NULL, append, file);
  fclose(file);
  out->data = bytes;
  return status;
}

/* One run of the pipeline. */
typedef struct lowering {
  tester *tester;
  vir_argument text; /* Of the module that was last compared. */
  bool agrees;
} lowering;

static void count_change(tester *t, const char *pass) {
  for (size_t i = 0; i < MOST_PASSES && vir_pass_get_name(i); i++)
    t->changes[i] += strcmp(vir_pass_get_name(i), pass) == 0;
}

static void compare_after(const char *pass, const vir_module *module, double seconds, void *data) {
  (void)seconds;
  lowering *l = data;
  vir_argument before = l->text;
  capture(&l->text, module, print_module);
  if (l->agrees && (before.size != l->text.size || memcmp(before.data, l->text.data, before.size) != 0)) {
    char way[WAY_SIZE];
    snprintf(way, sizeof way, "after %s for %s", pass, l->tester->setup.target_text);
    l->agrees = trial_compare(&l->tester->trial, l->tester->interpreter, module, way);
    count_change(l->tester, pass);
  }
  free(before.data);
}

/* Stores the sample's module in *out, which the caller frees in any case. */
static bool read_sample(vir_module **out, tester *t, bool expands_math) {
  const sample *s = &t->trial.sample;
  trial_begin(&t->trial, "reader");
  if (vir_module_read(out, t->context, s->text, s->text_size, NULL) != VIR_OK)
    return trial_fail(&t->trial, "reader", "refused the kernel");
  return !expands_math || vir_module_run_passes(*out, "expand-math", NULL) == VIR_OK ||
         trial_fail(&t->trial, "expand-math", "failed");
}

/* It lowers `module`. */
static bool check_passes(tester *t, vir_module *module) {
  lowering l = {.tester = t, .agrees = true};
  capture(&l.text, module, print_module);
  vir_pass_options options = {.size = sizeof options, .target = t->setup.target, .observer = compare_after, .data = &l};
  bool lowered = vir_module_run_passes(module, "pipeline", &options) == VIR_OK;
  free(l.text.data);
  return l.agrees && (lowered || trial_fail(&t->trial, t->setup.target_text, "failed"));
}

/* If the device differs, the passes are tried on `reference`, to name the one that is to blame, if any is. */
static bool check_device(tester *t, vir_module *reference) {
  char way[WAY_SIZE];
  snprintf(way, sizeof way, t->way == CPU ? "%s with threads=%u" : "%s", t->setup.target_text, t->setup.threads);
  vir_module *module = NULL;
  bool agrees = read_sample(&module, t, false) && trial_compare(&t->trial, t->setup.device, module, way);
  vir_module_free(module);
  if (!agrees)
    check_passes(t, reference);
  return agrees;
}

static bool check_written(tester *t, vir_argument wire) {
  vir_module *again = NULL;
  bool agrees = vir_module_read(&again, t->context, wire.data, wire.size, NULL) == VIR_OK
                    ? trial_compare(&t->trial, t->interpreter, again, "wire")
                    : trial_fail(&t->trial, "wire", "cannot be read back");
  if (agrees && t->cases && !write_case(t->cases, &t->trial, wire, again))
    agrees = trial_fail(&t->trial, t->cases, "cannot be written");
  vir_module_free(again);
  return agrees;
}

static outcome outcome_of(const tester *t, bool agrees) {
  if (!agrees)
    return DIFFERS;
  return t->trial.expected_status == VIR_OK ? AGREES : TRAPS;
}

static outcome check_wire(tester *t, const vir_module *module) {
  vir_argument wire;
  trial_begin(&t->trial, "wire writer");
  vir_status status = capture(&wire, module, vir_emit_wire);
  outcome result = REFUSED;
  if (status != VIR_ERROR_TARGET || !strstr(t->trial.diagnostic, "VIR0 cannot express"))
    result = outcome_of(t, status == VIR_OK ? check_written(t, wire) : trial_fail(&t->trial, "wire writer", "failed"));
  free(wire.data);
  return result;
}

static outcome check_way(tester *t, vir_module *reference) {
  if (t->way == WIRE)
    return check_wire(t, reference);
  return outcome_of(t, (t->way == PASSES ? check_passes : check_device)(t, reference));
}

static outcome check_sample(tester *t) {
  vir_module *reference = NULL;
  bool runs =
      read_sample(&reference, t, t->trial.sample.has_math) && trial_set_expected(&t->trial, t->interpreter, reference);
  outcome result = runs ? check_way(t, reference) : DIFFERS;
  vir_module_free(reference);
  return result;
}

static void replace_text(sample *s, const char *path) {
  FILE *file = fopen(path, "r");
  ssize_t size = file ? getdelim(&s->text, &s->text_size, '\0', file) : -1;
  if (size < 0) {
    fprintf(stderr, "error: cannot read a kernel from '%s'\n", path);
    exit(2);
  }
  s->text_size = (size_t)size;
  fclose(file);
}

static void prepare_seed(tester *t, uint64_t seed) {
  if (!setup_choose(&t->setup, t->context, t->way, seed)) {
    fprintf(stderr, "error: seed %" PRIu64 " has no device for '%s'\n%s", seed, t->setup.target_text,
            t->trial.diagnostic);
    exit(2);
  }
  sample_generate(&t->trial.sample, t->trial.seed = seed, t->setup.dialect);
  if (t->kernel_file)
    replace_text(&t->trial.sample, t->kernel_file);
}

static bool check_all(tester *t) {
  static const char *const names[OUTCOMES] = {"agrees", "traps", "refused", "differs"};
  uint64_t counts[OUTCOMES] = {0};
  for (uint64_t i = 0; i < t->count; i++) {
    prepare_seed(t, t->first_seed + i);
    outcome result = check_sample(t);
    counts[result]++;
    if (t->verbose)
      printf("seed %" PRIu64 ": %s\n", t->trial.seed, names[result]);
    fflush(stdout);
    sample_free(&t->trial.sample);
  }
  for (size_t i = 0; t->verbose && t->way == PASSES && i < MOST_PASSES && vir_pass_get_name(i); i++)
    printf("pass %s: %" PRIu64 " changes\n", vir_pass_get_name(i), t->changes[i]);
  printf("%" PRIu64 " agree, %" PRIu64 " trap alike, %" PRIu64 " refused, %" PRIu64 " differ\n", counts[AGREES],
         counts[TRAPS], counts[REFUSED], counts[DIFFERS]);
  return counts[DIFFERS] == 0;
}

static bool print_all(tester *t) {
  for (uint64_t i = 0; i < t->count; i++) {
    prepare_seed(t, t->first_seed + i);
    printf("// --target=%s\n%s", t->setup.target_text, t->trial.sample.text);
    sample_free(&t->trial.sample);
  }
  return true;
}

static way parse_way(const char *name) {
  static const char *const names[WAYS] = {"passes", "cpu", "vulkan", "wire"};
  for (way w = 0; w < WAYS; w++)
    if (strcmp(name, names[w]) == 0)
      return w;
  fprintf(stderr, "error: unknown way '%s'\nnote: the ways are passes, cpu, vulkan and wire\n", name);
  exit(2);
}

static void parse_options(tester *t, int argc, char **argv) {
  static const struct option known[] = {
      {"seed", required_argument, NULL, 's'}, {"count", required_argument, NULL, 'n'},
      {"way", required_argument, NULL, 'w'},  {"cases", required_argument, NULL, 'c'},
      {"print", no_argument, NULL, 'p'},      {"kernel", required_argument, NULL, 'k'},
      {"verbose", no_argument, NULL, 'v'},    {0}};
  for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (option) {
    case 's': t->first_seed = strtoull(optarg, NULL, 0); break;
    case 'n': t->count = strtoull(optarg, NULL, 0); break;
    case 'w': t->way = parse_way(optarg); break;
    case 'c': t->cases = optarg; break;
    case 'p': t->print = true; break;
    case 'k': t->kernel_file = optarg; break;
    case 'v': t->verbose = true; break;
    default: exit(2);
    }
  }
}

int main(int argc, char **argv) {
  tester t = {.count = 1};
  parse_options(&t, argc, argv);
  trial_init(&t.trial);
  t.context = vir_context_create(trial_note, &t.trial);
  bool succeeds = t.context && vir_device_open_interpreter(&t.interpreter, t.context) == VIR_OK &&
                  (t.print ? print_all : check_all)(&t);
  vir_device_free(t.setup.device);
  vir_device_free(t.interpreter);
  vir_context_free(t.context);
  return succeeds ? EXIT_SUCCESS : EXIT_FAILURE;
}
