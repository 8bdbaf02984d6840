/* An embedder's pass: a rewrite that offers each instruction to a callback, with the public builder. */
#include "api/workshop.h"
#include "passes/pass.h"
#include "vir/pass.h"

#include <string.h>

typedef struct own_pass {
  vir_pass pass;
  vir_pass_callback callback;
  void *data;
} own_pass;

typedef struct run {
  const own_pass *own;
  const vir_target *target;
  vir_workshop w;
} run;

#define BLAME(r, inst, format, ...)                                                                                    \
  vir_fail_at(&(r)->w.module->source, (inst)->loc, VIR_ERROR_USAGE, "pass '%s' " format, (r)->own->pass.name,          \
              __VA_ARGS__)

static void replace(run *r, vir_rewriter *rewriter, const vir_value *inst, vir_values olds, vir_values news) {
  for (uint32_t i = 0; i < olds.count; i++) {
    if (!news.items[i])
      BLAME(r, inst, "replaces this '%s', but gives no value for it", vir_ops[inst->op].name);
    vir_value *value = vir_usable(&r->w.b, news.items[i]);
    const vir_type *type = olds.items[i]->type;
    if (value->type != type && value->type != &vir_unknown && type != &vir_unknown)
      BLAME(r, inst, "gives %s in place of %s", value->type->name, type->name);
    vir_map_to(rewriter, olds.items[i], value);
  }
}

static bool offer(vir_rewriter *rewriter, const vir_value *inst) {
  run *r = rewriter->data;
  vir_builder *b = &r->w.b;
  if (inst->regions[0])
    return false;
  vir_value shown = vir_remapped(rewriter, inst);
  shown.next = NULL;
  vir_values olds = inst->type == &vir_void ? inst->results : (vir_values){(vir_value **)&inst, 1};
  vir_values news = vir_new_values(b, olds.count);
  r->w.floor = b->region;
  bool replaces =
      r->own->callback(&(vir_pass_step){b, b->func, r->target, &shown, news.items, news.count}, r->own->data);
  if (r->w.status != VIR_OK)
    vir_unwind(b->context, r->w.status);
  if (b->region != r->w.floor)
    BLAME(r, inst, "leaves its '%s' open", vir_ops[b->region->owner->op].name);
  if (replaces)
    replace(r, rewriter, inst, olds, news);
  return replaces;
}

static void run_own(const vir_pass *pass, vir_module *module, const vir_target *target) {
  run r = {(const own_pass *)pass, target, {.module = module}};
  VIR_EACH_FUNC(func, module) {
    vir_rewriter rewriter = vir_begin_rewrite(&r.w.b, func, offer, &r);
    vir_end_body(&r.w.b, vir_rewrite_region(&rewriter, func->body->region));
    *vir_map_slot(&module->context->scratch, &r.w.funcs, func->name, strlen(func->name)) = func;
  }
}

typedef struct addition {
  vir_context *context;
  const char *name;
  vir_pass_callback callback;
  void *data;
} addition;

static void add(void *data) {
  const addition *a = data;
  vir_context *context = a->context;
  if (!*a->name || strchr(a->name, ','))
    vir_fail(context, VIR_ERROR_USAGE, "the name '%s' of a pass is empty or holds a comma", a->name);
  if (vir_find_pass(context, a->name) || strcmp(a->name, "pipeline") == 0)
    vir_fail(context, VIR_ERROR_USAGE, "there is a pass called '%s' already", a->name);
  own_pass *own = VIR_NEW(&context->arena, own_pass, 1);
  *own = (own_pass){{.name = vir_format(&context->arena, "%s", a->name), .run_whole = run_own}, a->callback, a->data};
  VIR_PUSH(&context->arena, context->passes, &own->pass);
}

vir_status vir_context_add_pass(vir_context *context, const char *name, vir_pass_callback callback, void *data) {
  VIR_NEED(NULL, context);
  VIR_NEED(context, name);
  VIR_NEED(context, callback);
  return vir_try(context, add, &(addition){context, name, callback, data});
}
