/* Takes a module that a reader has accepted through the rest of the compiler. */
#include "fuzz.h"
#include "vir/disassemble.h"
#include "vir/model.h"
#include "vir/pass.h"
#include "vir/spirv.h"
#include "vir/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* More entries than this add time, and little else. */
enum { MOST_ENTRIES = 2 };

static const char *const cpus[] = {"cpu:x86-64",         "cpu:znver3",     "cpu:alderlake",
                                   "cpu:sapphirerapids", "cpu:cortex-a53", "cpu:neoverse-v2"};
static const char *const gpus[] = {
    "vulkan1.1",
    "vulkan1.1+storage8+storage16+int64+atomic64+fuse+push=0+shared=0",
    "vulkan1.2+int8+int16+f16+lanes=32+zerodivbug+roundbug+convertbug+productbug+flush32",
    "vulkan1.3+int64+f64+dot4x8packed+subgroup32+ieee+roughdiv+boolloopbug+satdotbug+denorm16+fuse+lanes=1024",
    "vulkan1.4+int16+atomic64+f64+storage8+storage16+longvector+subgroup32+coop=16x16x32+ieee+denorm32",
    "vulkan1.4+dot4x8+dot4x8packed+dotall+dotf16acc32+dotf16acc16+dotbf16acc+dotf8acc32",
    "opencl+f64",
};

static void note_error(const vir_diagnostic *diagnostic, void *data) {
  trial *t = data;
  if (diagnostic->severity != VIR_SEVERITY_ERROR)
    return;
  t->errors++;
  snprintf(t->error, sizeof t->error, "%s", diagnostic->rendered);
}

void begin_trial(trial *t) { *t = (trial){.context = vir_context_create(note_error, t), .target = "none"}; }
void end_trial(const trial *t) { vir_context_free(t->context); }

void report_finding(const trial *t, const char *claim, const char *func) {
  fprintf(stderr, "finding: %s expects %s\ntarget: %s\nlast error: %s\n", func, claim, t->target, t->error);
  abort();
}

bool succeeded(trial *t, vir_status status) {
  EXPECT(t, status != VIR_ERROR_MEMORY);
  EXPECT(t, t->errors == (status != VIR_OK));
  t->errors = 0;
  return status == VIR_OK;
}

static bool has_met_a_limit(const trial *t) { return strstr(t->error, "the limit"); }

static vir_module *read_module(trial *t, const void *data, size_t size) {
  vir_module *module = NULL;
  succeeded(t, vir_module_read(&module, t->context, data, size, NULL));
  return module;
}

static bytes printed(trial *t, const vir_module *module) {
  bytes text = {0};
  EXPECT(t, succeeded(t, vir_module_print(module, bytes_append, &text)));
  return text;
}

static void read_back(trial *t, const vir_module *module) {
  bytes text = printed(t, module);
  vir_module *copy = read_module(t, text.data, text.size);
  EXPECT(t, copy || has_met_a_limit(t));
  if (copy) {
    bytes again = printed(t, copy);
    EXPECT(t, strcmp(text.data, again.data) == 0);
    free(again.data);
  }
  vir_module_free(copy);
  free(text.data);
}

/* A few passes judge the input. After the last of them, a module that is called malformed is the compiler's fault. */
typedef struct verdict {
  const char *last_judge;
  bool is_well_formed;
} verdict;

static void note_pass(const char *pass, const vir_module *module, double seconds, void *data) {
  (void)module, (void)seconds;
  verdict *v = data;
  v->is_well_formed |= strcmp(pass, v->last_judge) == 0;
}

/* Without an observer, most passes take a module that has not been verified. */
static bool run_pipeline(trial *t, vir_module *module, const vir_target *target, bool is_observed) {
  verdict v = {.last_judge = "check-runnable"};
  for (const vir_func *func = vir_module_get_first_func(module); func; func = vir_func_get_next(func))
    if (vir_func_get_model_info(func))
      v.last_judge = "lower-events";
  vir_pass_options options = {sizeof options, target, is_observed ? note_pass : NULL, &v, false};
  vir_status status = vir_module_run_passes(module, "pipeline", &options);
  EXPECT(t, status != VIR_ERROR_INPUT || !v.is_well_formed || has_met_a_limit(t));
  return succeeded(t, status);
}

static void emit_spirv(trial *t, const vir_module *module, const vir_target *target) {
  vir_spirv *spirv = NULL;
  if (!succeeded(t, vir_emit_spirv(&spirv, module, target)))
    return;
  bytes text = {0};
  EXPECT(t, succeeded(t, vir_spirv_print_reflection(spirv, bytes_append, &text)));
  size_t size = spirv->word_count * sizeof *spirv->words;
  EXPECT(t, !size || succeeded(t, vir_disassemble(t->context, spirv->words, size, NULL, bytes_append, &text)));
  free(text.data);
  vir_spirv_free(spirv);
}

static void compile(trial *t, const void *data, size_t size, const char *target_name, bool reads_back) {
  const vir_target *target = NULL;
  t->target = target_name;
  EXPECT(t, succeeded(t, vir_target_parse(&target, t->context, target_name)));
  vir_module *module = read_module(t, data, size);
  EXPECT(t, module);
  if (run_pipeline(t, module, target, !reads_back)) {
    if (reads_back)
      read_back(t, module);
    if (strstr(target_name, "vulkan"))
      emit_spirv(t, module, target);
  }
  vir_module_free(module);
}

/* A user may run any pass on any module, so a pass must refuse what the pipeline would never give it. The input's size
 * picks two, as there are more pairs of them than names in a corpus. */
static void run_some_passes(trial *t, const void *data, size_t size, const char *target_name) {
  size_t count = 0;
  while (vir_pass_get_name(count))
    count++;
  EXPECT(t, count);
  vir_pass_options options = VIR_PASS_OPTIONS_INIT;
  t->target = target_name;
  EXPECT(t, succeeded(t, vir_target_parse(&options.target, t->context, target_name)));
  vir_module *module = read_module(t, data, size);
  EXPECT(t, module);
  if (succeeded(t, vir_module_run_passes(module, vir_pass_get_name(size % count), &options)))
    succeeded(t, vir_module_run_passes(module, vir_pass_get_name(size % (count - 1)), &options));
  vir_module_free(module);
}

static void write_wire(trial *t, const vir_module *module, const vir_func *entry) {
  bytes file = {0};
  if (succeeded(t, vir_emit_wire(module, vir_func_get_name(entry), bytes_append, &file))) {
    vir_module *copy = read_module(t, file.data, file.size);
    EXPECT(t, copy);
    vir_module_free(copy);
  }
  free(file.data);
}

/* The first function's name makes the choices, so most mutations leave them as they are. */
static size_t choices_of(const vir_func *first) {
  size_t choices = 0;
  for (const char *at = first ? vir_func_get_name(first) : ""; *at; at++)
    choices = choices * 31 + (unsigned char)*at;
  return choices;
}

static size_t choose(size_t *choices, size_t count) {
  size_t choice = *choices % count;
  *choices /= count;
  return choice;
}

void exercise_module(trial *t, const void *data, size_t size) {
  vir_module *module = read_module(t, data, size);
  if (!module)
    return;
  read_back(t, module);

  const vir_func *func = vir_module_get_first_func(module);
  size_t choices = choices_of(func);
  size_t reading_back = choose(&choices, 4);
  vir_context_explain(t->context, choose(&choices, 2));
  const char *cpu = cpus[choose(&choices, COUNT(cpus))];
  const char *gpu = gpus[choose(&choices, COUNT(gpus))];
  compile(t, data, size, cpu, reading_back == 0);
  compile(t, data, size, gpu, reading_back == 1);
  run_some_passes(t, data, size, size / COUNT(gpus) % 2 ? cpu : gpu);

  t->target = "none";
  for (int entries = 0; func && entries < MOST_ENTRIES; func = vir_func_get_next(func)) {
    if (strcmp(vir_func_get_kind(func), "func") == 0)
      continue;
    write_wire(t, module, func);
    interpret(t, module, func);
    entries++;
  }
  vir_module_free(module);
}
