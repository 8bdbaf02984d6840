/* vir-test-formats: tries `matmul` and `decode` on random shapes and data. The interpreter must agree with the
 * dequantized weights, and a device with the interpreter.
 *
 *   --seed N --count M   try the M seeds from N on
 *   --backend B          cpu, vulkan or interp
 *   --target T           in place of the device's own. The interpreter runs what the passes make for it
 *   --print              print each kernel before it runs
 *   FILE...              take these formats in turn, in place of random declarations */
#include "declaration.h"
#include "trial.h"
#include "vir/format.h"
#include "vir/llvm.h"
#include "vir/vulkan.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct options {
  uint64_t first_seed, count;
  const char *backend, *target;
  bool prints;
  char **files;
  size_t file_count;
} options;

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) {
  (void)data;
  fputs(diagnostic->rendered, stdout);
}

static char *read_text(const char *path) {
  char *text = NULL;
  size_t size = 0;
  FILE *file = fopen(path, "r");
  if (!file || getdelim(&text, &size, '\0', file) < 0) {
    fprintf(stderr, "error: cannot read '%s'\n", path);
    exit(2);
  }
  fclose(file);
  return text;
}

static const vir_type *next_format(trial *t, const options *o, uint64_t file) {
  char *text = o->file_count ? read_text(o->files[file % o->file_count]) : random_declaration(&t->dice);
  const vir_type *format = NULL;
  if (vir_format_read(&format, t->context, text, strlen(text), NULL) != VIR_OK)
    exit(EXIT_FAILURE);
  free(text);
  return format;
}

static bool try_seed(trial *t, const options *o, uint64_t seed) {
  t->seed = seed;
  t->dice = (dice){seed};
  const vir_type *format = next_format(t, o, seed);
  const vir_type *other = next_format(t, o, roll_bits(&t->dice));
  return try_repacked_size(t, format) && try_matmul(t, format, other) && try_decode(t, format);
}

static vir_status open_device(trial *t, const options *o) {
  if (o->target && vir_target_parse(&t->target, t->context, o->target) != VIR_OK)
    return VIR_ERROR_USAGE;
  if (strcmp(o->backend, "vulkan") == 0) {
    vir_vulkan_options vulkan = {.size = sizeof vulkan, .target = t->target};
    vir_status status = vir_device_open_vulkan(&t->device, t->context, &vulkan);
    return status != VIR_OK || t->target ? status : vir_target_parse(&t->target, t->context, "vulkan1.1");
  }
#ifdef VIR_WITH_LLVM
  if (strcmp(o->backend, "cpu") == 0)
    return vir_device_open_cpu(&t->device, t->context,
                               &(vir_cpu_options){.size = sizeof(vir_cpu_options), .target = t->target, .threads = 2});
#endif
  t->lowers = t->target;
  return strcmp(o->backend, "interp") == 0 ? vir_device_open_interpreter(&t->device, t->context) : VIR_ERROR_USAGE;
}

static options parse_options(int argc, char **argv) {
  static const struct option known[] = {
      {"seed", required_argument, NULL, 's'},    {"count", required_argument, NULL, 'n'},
      {"backend", required_argument, NULL, 'b'}, {"target", required_argument, NULL, 't'},
      {"print", no_argument, NULL, 'p'},         {0}};
  options o = {.count = 1, .backend = "cpu"};
  for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (option) {
    case 's': o.first_seed = strtoull(optarg, NULL, 0); break;
    case 'n': o.count = strtoull(optarg, NULL, 0); break;
    case 'b': o.backend = optarg; break;
    case 't': o.target = optarg; break;
    case 'p': o.prints = true; break;
    default: exit(2);
    }
  }
  o.files = argv + optind;
  o.file_count = (size_t)(argc - optind);
  return o;
}

int main(int argc, char **argv) {
  options o = parse_options(argc, argv);
  trial t = {vir_context_create(print_diagnostic, NULL), .prints = o.prints};
  if (vir_device_open_interpreter(&t.interpreter, t.context) != VIR_OK || open_device(&t, &o) != VIR_OK)
    return 2;
  uint64_t failed = 0;
  for (uint64_t i = 0; i < o.count; i++)
    failed += !try_seed(&t, &o, o.first_seed + i);
  printf("%" PRIu64 " agree; %" PRIu64 " differ\n", o.count - failed, failed);
  vir_device_free(t.device);
  vir_device_free(t.interpreter);
  vir_context_free(t.context);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
