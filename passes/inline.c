/* inline: replaces each call by the body of its func, and drops the funcs. */
#include "passes/pass.h"

/* A call whose body is being copied. */
typedef struct frame {
  struct frame *caller;
  vir_rewriter r;
  const vir_value *call, *next;
} frame;

static bool inline_call(vir_rewriter *r, const vir_value *inst);

static frame *enter(frame *caller, const vir_value *call) {
  frame *f = VIR_NEW(&caller->r.b->context->scratch, frame, 1);
  *f = (frame){caller, vir_enter_callee(&caller->r, call), call, call->callee->body->region->first};
  f->r.rewrite = inline_call;
  return f;
}

/* Funcs stay as they are, so each op is copied only to where it ends up. A chain of calls may be long, so this recurses
 * only into regions. */
static bool inline_call(vir_rewriter *r, const vir_value *inst) {
  if (inst->op != VIR_OP_CALL)
    return false;
  frame outermost = {.r = *r};
  for (frame *f = enter(&outermost, inst); f != &outermost;) {
    const vir_value *next = f->next;
    f->next = next->next;
    if (next->op == VIR_OP_CALL) {
      f = enter(f, next);
    } else if (next->op == VIR_OP_YIELD) {
      vir_map_all(&f->caller->r, f->call->results, vir_mapped_all(&f->r, next->args));
      f = f->caller;
    } else {
      vir_rewrite_inst(&f->r, next);
    }
  }
  return true;
}

static bool is_call(const vir_value *inst) { return inst->op == VIR_OP_CALL; }

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  if (func->kind != VIR_FUNC && vir_holds(func->body->region, is_call))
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
    .reveals_errors = true,
    .run = run,
    .finish = drop_funcs,
};
