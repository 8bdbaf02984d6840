/* check-dot: reports each dot product that the target has no instruction for. */
#include "ir/dot-support.h"
#include "passes/pass.h"

typedef struct checker {
  vir_module *module;
  const vir_target *target;
} checker;

static void check(const vir_value *inst, void *data) {
  const checker *c = data;
  if (!vir_is_dot(inst->op) || vir_is_native_dot(c->target, inst))
    return;
  const char *message = vir_explain_dot(c->module->context, c->target, inst);
  if (c->target->needs_native_dots)
    vir_fail_at(&c->module->source, inst->loc, VIR_ERROR_TARGET, "%s", message);
  vir_remark_at(&c->module->source, inst->loc, "%s", message);
}

static void run(vir_func *func, const vir_target *target) {
  vir_walk(func->body->region, check, &(checker){func->module, target});
}

const vir_pass vir_pass_check_dot = {
    .name = "check-dot",
    .summary = "Reports each dot product that the target has no instruction for",
    .kinds = VIR_ON_DEVICE_CODE,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
