/* inline: replaces each call by the body of its func, and drops the funcs. */
#include "passes/pass.h"

/* A callee stands earlier in the module, so it holds no call by now. */
static bool inline_call(vir_rewriter *r, const vir_value *inst) {
  if (inst->op != VIR_OP_CALL)
    return false;
  r->b->func->knows_shapes |= inst->callee->knows_shapes;
  const vir_body *body = inst->callee->body;
  vir_rewriter callee = {.b = r->b, .map = VIR_SIDE_ARRAY(body, vir_value *)};
  vir_map_all(&callee, body->region->params, vir_mapped_all(r, inst->args));
  vir_map_all(r, inst->results, vir_rewrite_region(&callee, body->region));
  return true;
}

static bool is_call(const vir_value *inst) { return inst->op == VIR_OP_CALL; }

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  if (vir_holds(func->body->region, is_call))
    vir_rewrite(func, inline_call, NULL);
}

static bool is_entry(const vir_func *func, void *data) {
  (void)data;
  return func->kind != VIR_FUNC;
}

static void drop_funcs(vir_module *module) { vir_module_retain_funcs(module, is_entry, NULL); }

const vir_pass vir_pass_inline = {
    .name = "inline",
    .summary = "Replaces each call by the body of its func",
    .kinds = VIR_ON_FUNCS | VIR_ON_KERNELS | VIR_ON_MODELS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
    .finish = drop_funcs,
};
