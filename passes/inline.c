/* inline: replaces each call by the body of its func, and drops the funcs. */
#include "passes/pass.h"

/* A callee stands earlier in the module, so it holds no call by now. */
static bool inline_call(vir_rewriter *r, const vir_value *inst) {
  if (inst->op != VIR_OP_CALL)
    return false;
  vir_inline_call(r, inst);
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
