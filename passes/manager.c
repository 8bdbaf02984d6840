/* The pass manager: finds passes by name, runs them, and verifies what they make. */
#include "ir/verify.h"
#include "passes/pipeline.h"
#include "support/clock.h"
#include "vir/pass.h"

#include <string.h>

static const vir_pass *const registry[] = {
#define VIR_PASS(id) &vir_pass_##id,
#include "passes/passes.def"
};

typedef struct manager {
  vir_module *module;
  const char *names;
  vir_pass_options options;
  VIR_LIST(const vir_pass *) passes;
} manager;

const char *vir_pass_get_name(size_t index) { return index < VIR_COUNT(registry) ? registry[index]->name : NULL; }
const char *vir_pass_get_summary(size_t index) { return index < VIR_COUNT(registry) ? registry[index]->summary : NULL; }

/* vir's passes, and then the embedder's. NULL past the last. */
static const vir_pass *pass_at(const vir_context *context, size_t index) {
  if (index < VIR_COUNT(registry))
    return registry[index];
  index -= VIR_COUNT(registry);
  return index < context->passes.count ? context->passes.items[index] : NULL;
}

const vir_pass *vir_find_pass(const vir_context *context, const char *name) {
  size_t i = 0;
  while (pass_at(context, i) && strcmp(name, pass_at(context, i)->name) != 0)
    i++;
  return pass_at(context, i);
}

static _Noreturn void fail_unknown(vir_context *context, const char *name) {
  const char *known = "";
  for (size_t i = 0; pass_at(context, i); i++)
    known = vir_format(&context->scratch, "%s%s, ", known, pass_at(context, i)->name);
  vir_fail(context, VIR_ERROR_USAGE, "unknown pass '%s'\nnote: the passes are %sand pipeline", name, known);
}

static void add_pipeline(manager *m) {
  for (const vir_pass *const *pass = vir_pipeline_for(m->options.target); *pass; pass++)
    VIR_PUSH(&m->module->context->scratch, m->passes, *pass);
}

static void add_named(manager *m, const char *name) {
  vir_context *context = m->module->context;
  if (strcmp(name, "pipeline") == 0) {
    add_pipeline(m);
    return;
  }
  const vir_pass *pass = vir_find_pass(context, name);
  if (!pass)
    fail_unknown(context, name);
  VIR_PUSH(&context->scratch, m->passes, pass);
}

static void need_shapes(const vir_func *func, const vir_pass *pass) {
  bool is_known = func->knows_shapes;
  if ((func->body->has_shapes || func->kind == VIR_MODEL) &&
      pass->shapes < (is_known ? VIR_SHAPES_KNOWN : VIR_SHAPES_UNKNOWN))
    vir_fail_at(&func->module->source, func->loc, VIR_ERROR_TARGET,
                "'%s' cannot take the shaped values of '%s' yet\nnote: run '%s' first, or the whole 'pipeline'",
                pass->name, func->name, is_known ? "lower-shapes" : "infer-shapes");
}

/* The builder has checked each op already, and verifying after every pass would add a fifth to the time. `at` points
 * into a list that ends in NULL, as below. */
static bool is_verified(const manager *m, const vir_pass *const *at) {
  return !at[1] || m->options.observer || at[0]->reveals_errors || at[0]->run_whole;
}

static void run_on_func(const manager *m, const vir_pass *const *at, vir_func *func) {
  vir_arena *scratch = &m->module->context->scratch;
  vir_arena mark = *scratch;
  need_shapes(func, *at);
  if (func->kind == VIR_TASK && !vir_target_is_cpu(m->options.target)) /* Its passes ask about registers. */
    vir_fail_task_on_gpu(func);
  (*at)->run(func, m->options.target);
  if (is_verified(m, at))
    vir_verify_if_changed(func);
  vir_arena_rewind(scratch, mark);
}

static void finish_pass(const manager *m, const vir_pass *const *at) {
  vir_arena *scratch = &m->module->context->scratch;
  vir_arena mark = *scratch;
  if ((*at)->finish)
    (*at)->finish(m->module);
  if ((*at)->run_whole)
    (*at)->run_whole(*at, m->module, m->options.target);
  if (is_verified(m, at))
    vir_verify_changes(m->module);
  vir_arena_rewind(scratch, mark);
}

/* Whether the whole module must be at one stage before the pass, and after it. */
static bool runs_alone(const manager *m, const vir_pass *pass) {
  return m->options.observer || pass->adds_funcs || pass->finish || pass->run_whole;
}

/* Takes each function through as many passes as may be, while it is in the cache. Gives the pass after those. */
static const vir_pass *const *run_stretch(const manager *m, const vir_pass *const *first) {
  const vir_pass *const *last = first;
  while (last[1] && !runs_alone(m, last[0]) && !runs_alone(m, last[1]))
    last++;
  double start = m->options.observer ? vir_now_ms() : 0;
  VIR_EACH_FUNC(func, m->module)
    for (const vir_pass *const *at = first; at <= last; at++)
      if ((*at)->kinds & 1U << func->kind)
        run_on_func(m, at, func);
  finish_pass(m, last);
  if (m->options.observer)
    m->options.observer((*last)->name, m->module, (vir_now_ms() - start) / 1e3, m->options.data);
  return last + 1;
}

static void run_all(const manager *m, const vir_pass *const *passes) {
  while (*passes)
    passes = run_stretch(m, passes);
}

void vir_run_passes(vir_module *module, const vir_pass *const *passes, const vir_target *target) {
  run_all(&(manager){.module = module, .options.target = target}, passes);
}

void vir_run_pipeline(vir_module *module, const vir_target *target) {
  vir_run_passes(module, vir_pipeline_for(target), target);
}

static void run_named(void *data) {
  manager *m = data;
  for (const char *at = m->names; *at; at += *at == ',') {
    size_t length = strcspn(at, ",");
    add_named(m, vir_copy_bytes(&m->module->context->scratch, at, length));
    at += length;
  }
  VIR_PUSH(&m->module->context->scratch, m->passes, NULL);
  run_all(m, m->passes.items);
}

vir_status vir_module_run_passes(vir_module *module, const char *passes, const vir_pass_options *options) {
  VIR_NEED(NULL, module);
  VIR_NEED(module->context, passes);
  manager m = {.module = module, .names = passes};
  VIR_READ_OPTIONS(module->context, &m.options, options);
  vir_target target = m.options.target ? *m.options.target : vir_host_target();
  target.needs_native_dots = m.options.native_dots;
  m.options.target = &target;
  return vir_try(module->context, run_named, &m);
}

void vir_explain(const vir_func *func, vir_loc loc, const char *format, ...) {
  vir_module *module = func->module;
  vir_arena *scratch = &module->context->scratch;
  if (!module->context->explains)
    return;
  va_list arguments;
  va_start(arguments, format);
  const char *message = vir_vformat(scratch, format, arguments);
  va_end(arguments);
  const char *key = vir_format(scratch, "%s %u %s", func->name, loc, message);
  void **made = vir_map_slot(&module->arena, &module->remarks, key, strlen(key));
  if (!*made)
    vir_remark_at(&module->source, loc, "%s", message);
  *made = module;
}
