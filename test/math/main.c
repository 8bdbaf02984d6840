/* vir-test-math: measures the worst error of each expanded math function, and fails if one is past its bound.
 *
 *   --count N   inputs for each function and variant
 *   --sweep N   instead, every Nth f32
 *   --only NAME one function
 *   --cpu       on the CPU device, not on the interpreter after expand-math
 *   --libm      on the interpreter with no expansion, which must round all but correctly */
#include "accuracy.h"
#include "vir/llvm.h"
#include "vir/pass.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION(name, bound) {#name, name, name##l, bound}
static const function functions[] = {
    FUNCTION(exp, 1.5), FUNCTION(exp2, 1.5), FUNCTION(log, 1.5),  FUNCTION(log2, 2),   FUNCTION(sin, 2),
    FUNCTION(cos, 2),   FUNCTION(tan, 2.5),  FUNCTION(asin, 2.5), FUNCTION(acos, 1.5), FUNCTION(atan, 2),
    FUNCTION(sinh, 2),  FUNCTION(cosh, 2),   FUNCTION(tanh, 2.6),
};

typedef struct variant {
  const format *type;
  const char *element;
  const char *mode;
} variant;

static const variant variants[] = {
    {&f32, "f32", ""}, {&f32, "f32", "float(flush)"},   {&f32, "f32x4", ""}, {&f32, "f32", "float(contract, reassoc)"},
    {&f64, "f64", ""}, {&f64, "f64x2", "float(flush)"},
};

enum { BATCH = 1 << 16 };

typedef struct options {
  size_t count;
  uint64_t sweep;
  const char *only;
  bool on_cpu, by_libm;
} options;

typedef struct worst {
  double error;
  uint64_t input;
} worst;

/* One function in one variant, ready to run. */
typedef struct subject {
  const function *function;
  const variant *variant;
  vir_executable *executable;
} subject;

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) { fputs(diagnostic->rendered, data); }

static void require(bool holds) {
  if (!holds)
    exit(EXIT_FAILURE);
}

static vir_executable *compile(vir_context *context, vir_device *device, const subject *s, bool expand) {
  char text[512];
  snprintf(text, sizeof text,
           "kernel @k(%%x: in %s[], %%y: out %s[]) workgroup(64) %s {\n"
           "  %%i = global_id.x  %%a = load %%x[%%i]  %%b = %s %%a  store %%y[%%i], %%b\n}\n",
           s->variant->element, s->variant->element, s->variant->mode, s->function->name);
  vir_module *module = NULL;
  vir_executable *executable = NULL;
  require(vir_module_read(&module, context, text, strlen(text), NULL) == VIR_OK);
  require(!expand || vir_module_run_passes(module, "expand-math", NULL) == VIR_OK);
  require(vir_compile(&executable, device, module, NULL) == VIR_OK);
  vir_module_free(module);
  return executable;
}

/* `count` is at most BATCH, and fills whole vectors. */
static void measure_batch(const subject *s, const uint64_t *inputs, size_t count, worst *w) {
  static _Alignas(uint64_t) unsigned char x[BATCH * sizeof(uint64_t)];
  static _Alignas(uint64_t) unsigned char y[sizeof x];
  const format *type = s->variant->type;
  bool flush = type == &f32 && strstr(s->variant->mode, "flush");
  for (size_t i = 0; i < count; i++)
    memcpy(x + i * type->size, &inputs[i], type->size);
  memset(y, 0, count * type->size);
  require(vir_run(s->executable, (vir_argument[]){{x, count * type->size}, {y, count * type->size}}, 2, NULL) ==
          VIR_OK);
  for (size_t i = 0; i < count; i++) {
    uint64_t result = 0;
    memcpy(&result, y + i * type->size, type->size);
    double error = error_of(s->function, type, flush, inputs[i], result);
    if (error > w->error)
      *w = (worst){error, inputs[i]};
  }
}

static worst measure_seeded(const subject *s, size_t count) {
  uint64_t *inputs = calloc(count, sizeof *inputs);
  require(inputs);
  make_inputs(s->variant->type, inputs, count);
  worst w = {0};
  for (size_t at = 0; at < count; at += BATCH)
    measure_batch(s, inputs + at, count - at < BATCH ? count - at : BATCH, &w);
  free(inputs);
  return w;
}

static worst measure_sweep(const subject *s, uint64_t stride) {
  static uint64_t inputs[BATCH];
  worst w = {0};
  for (uint64_t bits = 0; bits <= UINT32_MAX;) {
    for (size_t i = 0; i < BATCH; i++, bits += stride)
      inputs[i] = (uint32_t)bits;
    measure_batch(s, inputs, BATCH, &w);
  }
  return w;
}

static bool check(vir_context *context, vir_device *device, const options *o, subject s) {
  s.executable = compile(context, device, &s, !o->on_cpu && !o->by_libm);
  worst w = o->sweep ? measure_sweep(&s, o->sweep) : measure_seeded(&s, o->count);
  vir_executable_free(s.executable);
  double bound = o->by_libm ? 0.51 : s.function->bound;
  bool passes = w.error <= bound;
  printf("%s %-4s %-5s %-24s %.3f ULP (bound %.2f) at %a\n", passes ? "ok  " : "FAIL", s.function->name,
         s.variant->element, s.variant->mode, w.error, bound, value_of(s.variant->type, w.input));
  fflush(stdout);
  return passes;
}

static options parse_options(int argc, char **argv) {
  static const struct option known[] = {
      {"count", required_argument, NULL, 'n'}, {"sweep", required_argument, NULL, 's'},
      {"only", required_argument, NULL, 'o'},  {"cpu", no_argument, NULL, 'c'},
      {"libm", no_argument, NULL, 'l'},        {0}};
  options o = {.count = 1 << 15};
  for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (option) {
    case 'n': o.count = strtoull(optarg, NULL, 0); break;
    case 's': o.sweep = strtoull(optarg, NULL, 0); break;
    case 'o': o.only = optarg; break;
    case 'c': o.on_cpu = true; break;
    case 'l': o.by_libm = true; break;
    default: exit(2);
    }
  }
  o.count = o.count < FEWEST_INPUTS ? FEWEST_INPUTS : o.count - o.count % 4;
  return o;
}

static vir_status open_device(vir_device **out, vir_context *context, bool on_cpu) {
  if (!on_cpu)
    return vir_device_open_interpreter(out, context);
#ifdef VIR_WITH_LLVM
  return vir_device_open_cpu(out, context, NULL);
#else
  fputs("error: this build has no CPU device\n", stderr);
  return VIR_ERROR_TARGET;
#endif
}

int main(int argc, char **argv) {
  options o = parse_options(argc, argv);
  vir_context *context = vir_context_create(print_diagnostic, stderr);
  vir_device *device = NULL;
  require(context && open_device(&device, context, o.on_cpu) == VIR_OK);

  size_t checked = 0;
  size_t passed = 0;
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    if (o.only && strcmp(o.only, functions[i].name) != 0)
      continue;
    for (size_t j = 0; j < (o.sweep ? 1 : sizeof variants / sizeof *variants); j++, checked++)
      passed += check(context, device, &o, (subject){&functions[i], &variants[j], NULL});
  }
  printf("%zu of %zu within their bounds\n", passed, checked);
  vir_device_free(device);
  vir_context_free(context);
  return checked && passed == checked ? EXIT_SUCCESS : EXIT_FAILURE;
}
