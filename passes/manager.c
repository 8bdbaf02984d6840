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

static void run_pass(const manager *m, const vir_pass *pass, bool is_last) {
  /* The builder has checked each op already, and verifying after every pass would add a fifth to the time. */
  bool verifies = is_last || m->options.observer || pass->reveals_errors || pass->run_whole;
  vir_arena *scratch = &m->module->context->scratch;
  vir_arena mark = *scratch;
  double start = m->options.observer ? vir_now_ms() : 0;
  VIR_EACH_FUNC(func, m->module) {
    if (pass->kinds & 1U << func->kind) {
      need_shapes(func, pass);
      pass->run(func, m->options.target);
      if (verifies)
        vir_verify_if_changed(func); /* While it is in the cache. */
    }
    vir_arena_rewind(scratch, mark);
  }
  if (pass->finish)
    pass->finish(m->module);
  if (pass->run_whole)
    pass->run_whole(pass, m->module, m->options.target);
  if (verifies)
    vir_verify_changes(m->module);
  vir_arena_rewind(scratch, mark);
  if (m->options.observer)
    m->options.observer(pass->name, m->module, (vir_now_ms() - start) / 1e3, m->options.data);
}

static void run_all(const manager *m, const vir_pass *const *passes) {
  for (; *passes; passes++)
    run_pass(m, passes[0], !passes[1]);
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
