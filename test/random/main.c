/* vir-test-random: looks for a difference between the interpreter, the passes and a device.
 *
 *   --seed N --count M   try the M kernels from seed N on
 *   --each-pass          interpret after every pass, to name the first that is wrong
 *   --vulkan TARGET      try the Vulkan device with this target, in place of the CPU and its targets
 *   --wire               try the kernel, with `flush`, once it is written as a wire file and read back
 *   --print              print each kernel, and run nothing
 *   --kernel FILE        run this text, such as a printed kernel that has been cut down, on the seed's data */
#include "trial.h"
#include "vir/llvm.h"
#include "vir/pass.h"
#include "vir/vulkan.h"
#include "vir/wire.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const target_names[] = {
    "cpu",
    "cpu:x86-64-v2",
    "cpu-gather",
    "cpu+maskedstore+scatter",
    "cpu-storage8-storage16",
    "vulkan1.3+int8+int16+f64+storage8+storage16+atomic64+subgroup32+lanes=32",
    /* These lack int64. */
    "cpu-int8-int16-int64",
    "cpu-int8-int16-int64-storage8-storage16",
    "vulkan1.3+f64",
};
enum { TARGETS = COUNT(target_names), TARGETS_WITH_INT64 = 6, MOST_THREADS = 2, WAY_SIZE = 128 };

typedef struct tester {
  uint64_t first_seed, count;
  bool each_pass, print, wire;
  uint64_t refused; /* By the wire writer. */
  const char *kernel_file, *vulkan_target;

  vir_context *context;
  vir_device *interpreter, *vulkan;
  const vir_target *targets[TARGETS];
  vir_device *cpus[TARGETS][MOST_THREADS]; /* NULL where the host cannot run the target. */
  trial trial;
} tester;

/* One run of the pipeline. */
typedef struct lowering {
  tester *tester;
  const char *target;
  bool agrees;
} lowering;

static void compare_after(const char *pass, const vir_module *module, double seconds, void *data) {
  (void)seconds;
  lowering *l = data;
  char way[WAY_SIZE];
  snprintf(way, sizeof way, "interpreter after %s for %s", pass, l->target);
  l->agrees = l->agrees && trial_compare(&l->tester->trial, l->tester->interpreter, module, way);
}

/* Stores the sample's module after `passes` in *out, which the caller frees in any case. */
static bool read_sample(vir_module **out, tester *t, const char *passes, const vir_pass_options *options) {
  const sample *s = &t->trial.sample;
  if (vir_module_read(out, t->context, s->text, s->text_size, NULL) != VIR_OK)
    return trial_fail(&t->trial, "reader", "refused the kernel");
  return vir_module_run_passes(*out, passes, options) == VIR_OK || trial_fail(&t->trial, passes, "failed");
}

static bool check_passes(tester *t, size_t target) {
  lowering l = {t, target_names[target], true};
  vir_pass_options options = {.size = sizeof options,
                              .target = t->targets[target],
                              .observer = t->each_pass ? compare_after : NULL,
                              .data = &l};
  vir_module *module = NULL;
  bool lowered = read_sample(&module, t, t->trial.sample.has_math ? "expand-math,pipeline" : "pipeline", &options);
  if (lowered)
    compare_after("pipeline", module, 0, &l);
  vir_module_free(module);
  return lowered && l.agrees;
}

static bool check_cpu(tester *t, const vir_module *module, size_t target, unsigned threads) {
  char way[WAY_SIZE];
  snprintf(way, sizeof way, "%s on %u thread%s", target_names[target], threads, threads == 1 ? "" : "s");
  vir_device *device = t->cpus[target][threads - 1];
  return !device || trial_compare(&t->trial, device, module, way);
}

/* Compiling takes most of the time. So each seed tries the host and one other target, with different threads. */
static bool check_targets(tester *t, const vir_module *module) {
  size_t choices = t->trial.sample.has_wide_atomics ? TARGETS_WITH_INT64 : TARGETS;
  size_t other = 1 + t->trial.seed % (choices - 1);
  unsigned threads = 1 + t->trial.seed / 4 % MOST_THREADS;
  return check_passes(t, 0) && check_passes(t, other) && check_cpu(t, module, 0, threads) &&
         check_cpu(t, module, other, MOST_THREADS + 1 - threads);
}

static void append(const void *bytes, size_t size, void *file) { fwrite(bytes, 1, size, file); }

static bool check_wire(tester *t, const vir_module *module) {
  char *bytes = NULL;
  size_t size = 0;
  FILE *file = open_memstream(&bytes, &size);
  vir_status status = vir_emit_wire(module, NULL, append, file);
  fclose(file);
  bool is_refused = status == VIR_ERROR_TARGET && strstr(t->trial.diagnostic, "VIR0 cannot express");
  t->refused += is_refused;
  vir_module *again = NULL;
  bool agrees = status == VIR_OK && vir_module_read(&again, t->context, bytes, size, NULL) == VIR_OK
                    ? trial_compare(&t->trial, t->interpreter, again, "wire")
                    : is_refused || trial_fail(&t->trial, "wire", "failed");
  vir_module_free(again);
  free(bytes);
  return agrees;
}

static bool check_way(tester *t, const vir_module *module) {
  if (t->wire)
    return check_wire(t, module);
  return t->vulkan ? trial_compare(&t->trial, t->vulkan, module, t->vulkan_target) : check_targets(t, module);
}

static bool check_sample(tester *t) {
  vir_module *reference = NULL;
  vir_module *module = NULL;
  bool agrees = read_sample(&reference, t, t->trial.sample.has_math && !t->wire ? "expand-math" : "", NULL) &&
                trial_set_expected(&t->trial, t->interpreter, reference) && read_sample(&module, t, "", NULL) &&
                check_way(t, module);
  vir_module_free(module);
  vir_module_free(reference);
  return agrees;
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

static bool open_cpus(tester *t, size_t target) {
#ifdef VIR_WITH_LLVM
  for (uint32_t threads = 1; threads <= MOST_THREADS; threads++) {
    vir_cpu_options options = {.size = sizeof options, .target = t->targets[target], .threads = threads};
    vir_status status = vir_device_open_cpu(&t->cpus[target][threads - 1], t->context, &options);
    if (status != VIR_OK)
      return status == VIR_ERROR_TARGET && target != 0;
  }
#endif
  printf("%s: %s\n", target_names[target], t->cpus[target][0] ? "compiled and interpreted" : "interpreted");
  return true;
}

static bool open_devices(tester *t) {
  t->context = vir_context_create(trial_note, &t->trial);
  if (!t->context || vir_device_open_interpreter(&t->interpreter, t->context) != VIR_OK)
    return false;
  if (t->vulkan_target) {
    vir_vulkan_options options = VIR_VULKAN_OPTIONS_INIT;
    return vir_target_parse(&options.target, t->context, t->vulkan_target) == VIR_OK &&
           vir_device_open_vulkan(&t->vulkan, t->context, &options) == VIR_OK;
  }
  for (size_t i = 0; i < TARGETS && !t->wire; i++)
    if (vir_target_parse(&t->targets[i], t->context, target_names[i]) != VIR_OK || !open_cpus(t, i))
      return false;
  return true;
}

static void close_devices(tester *t) {
  for (size_t i = 0; i < TARGETS; i++)
    for (size_t j = 0; j < MOST_THREADS; j++)
      vir_device_free(t->cpus[i][j]);
  vir_device_free(t->vulkan);
  vir_device_free(t->interpreter);
  vir_context_free(t->context);
}

static bool check_all(tester *t) {
  uint64_t failed = 0;
  uint64_t trapped = 0;
  for (uint64_t i = 0; i < t->count; i++) {
    sample_generate(&t->trial.sample, t->trial.seed = t->first_seed + i, t->wire);
    if (t->kernel_file)
      replace_text(&t->trial.sample, t->kernel_file);
    if (!check_sample(t))
      failed++;
    else if (t->trial.expected_status == VIR_ERROR_TRAP)
      trapped++;
    sample_free(&t->trial.sample);
  }
  printf("%" PRIu64 " kernels agree, of which %" PRIu64 " trap; %" PRIu64 " differ\n", t->count - failed, trapped,
         failed);
  if (t->wire)
    printf("%" PRIu64 " of them are refused\n", t->refused);
  return failed == 0;
}

static void print_all(const tester *t) {
  for (uint64_t i = 0; i < t->count; i++) {
    sample s;
    sample_generate(&s, t->first_seed + i, t->wire);
    fputs(s.text, stdout);
    sample_free(&s);
  }
}

static void parse_options(tester *t, int argc, char **argv) {
  static const struct option known[] = {
      {"seed", required_argument, NULL, 's'},   {"count", required_argument, NULL, 'n'},
      {"each-pass", no_argument, NULL, 'e'},    {"wire", no_argument, NULL, 'w'},
      {"print", no_argument, NULL, 'p'},        {"kernel", required_argument, NULL, 'k'},
      {"vulkan", required_argument, NULL, 'v'}, {0}};
  for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (option) {
    case 's': t->first_seed = strtoull(optarg, NULL, 0); break;
    case 'n': t->count = strtoull(optarg, NULL, 0); break;
    case 'e': t->each_pass = true; break;
    case 'w': t->wire = true; break;
    case 'p': t->print = true; break;
    case 'k': t->kernel_file = optarg; break;
    case 'v': t->vulkan_target = optarg; break;
    default: exit(2);
    }
  }
}

int main(int argc, char **argv) {
  tester t = {.count = 1};
  parse_options(&t, argc, argv);
  if (t.print) {
    print_all(&t);
    return EXIT_SUCCESS;
  }
  trial_init(&t.trial);
  bool opened = open_devices(&t);
  if (!opened)
    fputs(t.trial.diagnostic, stderr);
  bool agrees = opened && check_all(&t);
  close_devices(&t);
  return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
