#include "setup.h"

#include "chance.h"
#include "vir/llvm.h"
#include "vir/vulkan.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_THREADS = 4,
  LEAST_COOP_MINOR = 3,
  SEEDS_PER_VULKAN_DEVICE = 8 /* Opening one takes longer than a kernel does. */
};

static const char *const cpus[] = {
    "cpu",           "cpu",           "cpu",        "cpu:x86-64",     "cpu:x86-64-v2",   "cpu:x86-64-v3",
    "cpu:x86-64-v4", "cpu:alderlake", "cpu:znver4", "cpu:cortex-a53", "cpu:neoverse-n1", "cpu:neoverse-v1"};
static const char *const cpu_capabilities[] = {"int8",      "int16",  "int64",      "f64",  "storage8",
                                               "storage16", "gather", "f16convert", "pmadd"};
static const char *const gpu_capabilities[] = {
    "int8",       "int16",      "int64",        "f16",      "f64",      "bf16",        "fp8",         "storage8",
    "storage16",  "longvector", "dot4x8packed", "dot4x8",   "dotall",   "dotf16acc32", "dotf16acc16", "dotbf16acc",
    "dotf8acc32", "atomic64",   "subgroup32",   "denorm16", "denorm32", "denorm64",    "flush32",     "fuse"};

typedef struct chooser {
  chance chance;
  char text[TARGET_SIZE];
} chooser;

static __attribute__((format(printf, 2, 3))) void add(chooser *c, const char *format, ...) {
  size_t used = strlen(c->text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(c->text + used, sizeof c->text - used, format, arguments);
  va_end(arguments);
}

static void choose_cpu(chooser *c) {
  snprintf(c->text, sizeof c->text, "%s", cpus[below(c, COUNT(cpus))]);
  for (size_t i = one_in(c, 3) ? 0 : COUNT(cpu_capabilities); i < COUNT(cpu_capabilities); i++)
    if (one_in(c, 4))
      add(c, "-%s", cpu_capabilities[i]);
  if (one_in(c, 8))
    add(c, "+maskedstore+scatter");
}

/* It is in the target's name, as "+coop=MxNxK". */
static coop_shape coop_shape_of(const vir_target *target) {
  char *at = strstr(vir_target_get_name(target), "+coop=");
  if (!at)
    return (coop_shape){0};
  uint32_t rows = (uint32_t)strtoul(at + strlen("+coop="), &at, 10);
  uint32_t columns = (uint32_t)strtoul(at + 1, &at, 10);
  return (coop_shape){rows, columns, (uint32_t)strtoul(at + 1, NULL, 10)};
}

/* It is small, since each lane of the interpreter multiplies the whole matrices. */
static coop_shape random_coop_shape(chooser *c) {
  return ONE_OF(c, coop_shape, {4, 4, 4}, {8, 8, 8}, {4, 8, 16}, {16, 4, 8}, {8, 4, 32});
}

/* Some of what `device` has, or of all that there is if it is NULL. */
static void choose_gpu(chooser *c, const vir_target *device) {
  uint32_t newest = device ? (uint32_t)(vir_target_get_name(device)[strlen("vulkan1.")] - '0') : 4;
  uint32_t minor = 1 + below(c, newest);
  add(c, "vulkan1.%u", minor);
  uint32_t eighths = ONE_OF(c, uint32_t, 1, 4, 4, 7);
  for (size_t i = 0; i < COUNT(gpu_capabilities); i++)
    if (below(c, 8) < eighths && (!device || vir_target_has_capability(device, gpu_capabilities[i])))
      add(c, "+%s", gpu_capabilities[i]);
  if (!one_in(c, 8) && (!device || vir_target_has_capability(device, "ieee")))
    add(c, "+ieee");
  coop_shape coop = device ? coop_shape_of(device) : random_coop_shape(c);
  if (coop.rows && minor >= LEAST_COOP_MINOR && one_in(c, 2))
    add(c, "+coop=%ux%ux%u", coop.rows, coop.columns, coop.depth);
  else if (one_in(c, 5)) /* A workgroup with cooperative matrices cannot be fitted to fewer lanes. */
    add(c, "%s", NAME_FROM(c, "+lanes=32", "+lanes=64"));
  if (one_in(c, 6))
    add(c, "%s", NAME_FROM(c, "+shared=256", "+push=0"));
  if (one_in(c, 4))
    add(c, "+boolloopbug");
}

static bool has_madd(const vir_target *target, const madd_info *m) {
  for (size_t i = 0; i < COUNT(m->capabilities); i++)
    if (vir_target_has_capability(target, m->capabilities[i]))
      return true;
  return false;
}

/* The interpreter leaves nothing open that a device may. */
static dialect dialect_for(const vir_target *target, way w) {
  bool is_cpu = strncmp(vir_target_get_name(target), "cpu", strlen("cpu")) == 0;
  dialect d = {
      .lacks_floats = w == VULKAN && !vir_target_has_capability(target, "ieee"),
      .lacks_f64 = !vir_target_has_capability(target, "f64"),
      .lacks_wide_atomics = !vir_target_has_capability(target, is_cpu ? "int64" : "atomic64"),
      .must_flush = w == VULKAN && !vir_target_has_capability(target, "denorm32"),
      .flushes_f64 = w == VULKAN && !vir_target_has_capability(target, "denorm64"),
      .has_f16 = vir_target_has_capability(target, "f16"),
      .coop = coop_shape_of(target),
  };
  for (size_t i = 0; i < MADDS; i++)
    d.madds |= (uint32_t)has_madd(target, &madds[i]) << i;
  return d;
}

static bool set_target(setup *s, vir_context *context, const chooser *c) {
  vir_device_free(s->device);
  s->device = NULL;
  memcpy(s->target_text, c->text, sizeof s->target_text);
  return vir_target_parse(&s->target, context, c->text) == VIR_OK;
}

static bool choose_any_target(setup *s, vir_context *context, chooser *c) {
  if (one_in(c, 16))
    add(c, "opencl%s", NAME_FROM(c, "", "+f64", "+f16+f64+atomic64+dot4x8packed"));
  else if (one_in(c, 3))
    choose_gpu(c, NULL);
  else
    choose_cpu(c);
  return set_target(s, context, c);
}

/* A target that the host cannot run is drawn again. */
static bool open_cpu(setup *s, vir_context *context, chooser *c) {
  vir_status status = VIR_ERROR_TARGET;
  s->threads = 1 + below(c, MOST_THREADS);
#ifdef VIR_WITH_LLVM
  do {
    choose_cpu(c);
    if (!set_target(s, context, c))
      return false;
    vir_cpu_options options = {.size = sizeof options, .target = s->target, .threads = s->threads};
    status = vir_device_open_cpu(&s->device, context, &options);
  } while (status == VIR_ERROR_TARGET && strcmp(c->text, "cpu") != 0);
#else
  (void)context;
#endif
  return status == VIR_OK;
}

static void note_first_device(const vir_vulkan_info *info, void *text) {
  if (info->index == 0)
    snprintf(text, TARGET_SIZE, "%s", info->target);
}

static bool find_vulkan(setup *s, vir_context *context) {
  char text[TARGET_SIZE];
  return vir_vulkan_list_devices(context, note_first_device, text) == VIR_OK &&
         vir_target_parse(&s->vulkan, context, text) == VIR_OK;
}

static bool open_vulkan(setup *s, vir_context *context, uint64_t seed) {
  if (!s->vulkan && !find_vulkan(s, context))
    return false;
  chooser c = {.chance = {~(seed / SEEDS_PER_VULKAN_DEVICE)}};
  choose_gpu(&c, s->vulkan);
  if (s->device && strcmp(c.text, s->target_text) == 0)
    return true;
  return set_target(s, context, &c) &&
         vir_device_open_vulkan(&s->device, context, &(vir_vulkan_options){sizeof(vir_vulkan_options), s->target, 0}) ==
             VIR_OK;
}

bool setup_choose(setup *s, vir_context *context, way w, uint64_t seed) {
  chooser c = {.chance = {~seed}};
  if (w == WIRE) {
    s->dialect = (dialect){.lacks_f64 = true, .lacks_wide_atomics = true, .must_flush = true, .is_wire = true};
    return true;
  }
  uint32_t gang = one_in(&c, 2) ? 0 : ONE_OF(&c, uint32_t, 1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 64);
  if (w == VULKAN ? !open_vulkan(s, context, seed) : !(w == CPU ? open_cpu : choose_any_target)(s, context, &c))
    return false;
  s->dialect = dialect_for(s->target, w);
  s->dialect.divides_roughly = w == VULKAN && vir_target_has_capability(s->vulkan, "roughdiv");
  s->dialect.gang = gang;
  return true;
}
