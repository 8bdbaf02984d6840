/* Compares lowered dot products with the interpreter's answers for the ops themselves, on extreme inputs.
 *
 *   vir-test-dot                     For each target, interprets the lowered code, and runs it if this machine can.
 *   vir-test-dot TARGET COMMAND...   Writes kernel.o and input.bin, from which the command makes output.bin.
 */
#include "kernels.h"

#include "ir/dot-support.h"
#include "vir/llvm.h"
#include "vir/vir.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FORMING "simplify,dce,unroll,simplify,form-dot"

static const char *const target_names[] = {
    "cpu",
    "cpu-int8-int16-int64-storage8-storage16",
    "cpu:x86-64",
    "cpu:x86-64-v2",
    "cpu:alderlake",
    "cpu:skylake-avx512",
    "cpu:sapphirerapids",
    "cpu:sapphirerapids-avx512vnni",
    "cpu:x86-64-v3+avx512vnni+avx512bf16",
    "cpu:neoverse-n1",
    "cpu:neoverse-v1",
    "cpu:neoverse-v1-dotprod",
    "vulkan1.3+f64+dot4x8packed",
    "vulkan1.3+f64+int16+dotall+dot4x8+dotf16acc32+dotf16acc16+dotbf16acc+dotf8acc32",
};

typedef struct output {
  uint32_t words[MOST_RESULTS * LANES];
} output;

typedef struct bench {
  vir_context *context;
  vir_device *interpreter;
  uint32_t inputs[3][INPUT_WORDS];
  bool is_probing; /* Errors are expected. */
  unsigned failures;
} bench;

static void print_error(const vir_diagnostic *diagnostic, void *data) {
  if (diagnostic->severity == VIR_SEVERITY_ERROR && !((const bench *)data)->is_probing)
    fputs(diagnostic->rendered, stderr);
}

static void need(bool holds) {
  if (!holds)
    exit(EXIT_FAILURE);
}

static uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*state >> 32);
}

/* First comes each pair of extreme words, and then runs of them among random ones. */
static void fill_inputs(bench *b) {
  static const uint32_t extremes[] = {0,          0x7f7f7f7f, 0x80808080, 0xffffffff, 0x81818181, 0x80008000,
                                      0x7fff7fff, 0x7fffffff, 0x80000000, 0x88888888, 0x77777777};
  const size_t count = VIR_COUNT(extremes);
  uint64_t state = 1;
  for (size_t buffer = 0; buffer < 3; buffer++) {
    uint32_t *words = b->inputs[buffer];
    for (size_t i = 0; i < INPUT_WORDS; i++) {
      uint32_t choices[] = {i ? words[i - 1] : 0, extremes[next_random(&state) % count], next_random(&state)};
      words[i] =
          buffer < 2 && i < count * count ? extremes[buffer ? i / count : i % count] : choices[next_random(&state) % 3];
    }
  }
}

static vir_module *lowered(const bench *b, const kernel *k, const char *passes, const vir_target *target) {
  vir_module *module = NULL;
  need(vir_module_read(&module, b->context, k->text, strlen(k->text), NULL) == VIR_OK);
  need(vir_module_run_passes(module, passes, &(vir_pass_options){.size = sizeof(vir_pass_options), .target = target}) ==
       VIR_OK);
  return module;
}

/* Frees the module. */
static output run(bench *b, vir_device *device, vir_module *module) {
  output out = {0};
  vir_argument arguments[4] = {[3] = {&out, sizeof out}};
  for (size_t i = 0; i < 3; i++)
    arguments[i] = (vir_argument){b->inputs[i], sizeof b->inputs[i]};
  vir_executable *executable = NULL;
  need(vir_compile(&executable, device, module, NULL) == VIR_OK);
  need(vir_run(executable, arguments, 4, (uint32_t[]){1, 1, 1}) == VIR_OK);
  vir_executable_free(executable);
  vir_module_free(module);
  return out;
}

static void compare(bench *b, const kernel *k, const char *target, const char *how, const output *expected,
                    output found) {
  for (size_t result = 0; result < k->results; result++) {
    for (size_t lane = 0, i = result * LANES; lane < LANES; lane++, i++) {
      if (found.words[i] != expected->words[i]) {
        printf("%s, %s: %s, %s: lane %zu has %08x, not %08x\n", target, how, k->name, k->labels[result], lane,
               found.words[i], expected->words[i]);
        b->failures++;
        break;
      }
    }
  }
}

typedef struct census {
  vir_loc last;
  unsigned sums;
} census;

/* The dots that are made of one sum have its place in the text. */
static void count_sum(const vir_value *inst, void *data) {
  census *c = data;
  if (vir_is_dot(inst->op) && inst->loc != c->last)
    *c = (census){inst->loc, c->sums + 1};
}

static void need_all_formed(bench *b, const kernel *k, const vir_target *target) {
  vir_module *module = lowered(b, k, FORMING, target);
  census c = {0};
  vir_walk(module->first->body->region, count_sum, &c);
  if (c.sums != k->results) {
    printf("%s: form-dot takes %u of %u sums\n", target->name, c.sums, k->results);
    b->failures++;
  }
  vir_module_free(module);
}

#ifdef VIR_WITH_LLVM
/* NULL if this machine cannot run the target's code. */
static vir_device *open_cpu(bench *b, const vir_target *target) {
  vir_device *device = NULL;
  b->is_probing = true;
  vir_device_open_cpu(&device, b->context,
                      &(vir_cpu_options){.size = sizeof(vir_cpu_options), .target = target, .threads = 1});
  b->is_probing = false;
  return device;
}

static void write_to(const void *bytes, size_t size, void *file) { need(fwrite(bytes, 1, size, file) == size); }

static FILE *open_file(const char *path, const char *mode) {
  FILE *file = fopen(path, mode);
  need(file != NULL);
  return file;
}

static output run_through(bench *b, const kernel *k, const vir_target *target, char **command) {
  vir_module *module = lowered(b, k, "pipeline", target);
  FILE *file = open_file("kernel.o", "wb");
  need(vir_emit_llvm(module, target, VIR_LLVM_OBJECT, write_to, file) == VIR_OK && fclose(file) == 0);
  vir_module_free(module);
  file = open_file("input.bin", "wb");
  write_to(b->inputs, sizeof b->inputs, file);
  need(fclose(file) == 0);
  pid_t child = 0;
  int status = 0;
  need(posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0 && waitpid(child, &status, 0) == child &&
       status == 0);
  output out;
  file = open_file("output.bin", "rb");
  need(fread(&out, sizeof out, 1, file) == 1 && fclose(file) == 0);
  return out;
}
#endif

static void try_target(bench *b, const char *name, char **command) {
  const vir_target *target = NULL;
  need(vir_target_parse(&target, b->context, name) == VIR_OK);
  vir_device *cpu = NULL;
#ifdef VIR_WITH_LLVM
  cpu = open_cpu(b, target);
#endif
  kernel k;
  for (size_t index = 0; make_kernel(&k, &b->context->arena, index); index++) {
    output meant = run(b, b->interpreter, lowered(b, &k, "", target));
    const char *passes = k.has_sums ? FORMING ",lower-dot,dce" : "lower-dot";
    output interpreted =
        run(b, b->interpreter, lowered(b, &k, vir_target_is_cpu(target) ? passes : "pipeline", target));
    if (k.has_sums && vir_has_packed_dots(target))
      need_all_formed(b, &k, target);
    /* Only vdpbf16ps has an order of its own. */
    if (!k.rounds || !vir_target_has(target, VIR_CAP_AVX512_BF16))
      compare(b, &k, name, "lowered", &meant, interpreted);
    if (cpu)
      compare(b, &k, name, "run", &interpreted, run(b, cpu, lowered(b, &k, "", target)));
#ifdef VIR_WITH_LLVM
    if (command)
      compare(b, &k, name, "emulated", &interpreted, run_through(b, &k, target, command));
#endif
  }
  printf("%s: interpreted%s\n", name, cpu || command ? " and run" : "");
  vir_device_free(cpu);
}

int main(int argc, char **argv) {
  static bench b;
  b.context = vir_context_create(print_error, &b);
  need(b.context && vir_device_open_interpreter(&b.interpreter, b.context) == VIR_OK);
  fill_inputs(&b);
  if (argc > 1)
    try_target(&b, argv[1], argc > 2 ? argv + 2 : NULL);
  for (size_t i = 0; argc == 1 && i < VIR_COUNT(target_names); i++)
    try_target(&b, target_names[i], NULL);
  printf("%u results differ\n", b.failures);
  vir_device_free(b.interpreter);
  vir_context_free(b.context);
  return b.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
