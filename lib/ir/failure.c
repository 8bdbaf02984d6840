/* The errors that several back ends and passes report, so that all use the same words. */
#include "ir/ir.h"

void vir_fail_missing_pass(const vir_func *func, const vir_value *inst, const char *pass) {
  vir_fail_at(&func->module->source, inst->loc, VIR_ERROR_TARGET,
              "this '%s' has not been lowered yet\nnote: run '%s' first, or the whole 'pipeline'",
              vir_ops[inst->op].name, pass);
}

static void refuse_foreign(const vir_value *inst, void *data) {
  const vir_func *func = data;
  if (inst->op == VIR_OP_FOREIGN)
    VIR_REFUSE(func, inst, "'%s' cannot be run, because vir gives no meaning to this: %s", func->name, inst->text);
}

void vir_refuse_foreign(const vir_module *module) {
  VIR_EACH_FUNC(func, module)
    vir_walk(func->body->region, refuse_foreign, func);
}

void vir_fail_trap(const vir_func *func, const vir_value *trap, uint32_t address) {
  vir_fail_at(&func->module->source, trap->loc, VIR_ERROR_TRAP, "trap in '%s' at address %u: %s", func->name, address,
              trap->text);
}
