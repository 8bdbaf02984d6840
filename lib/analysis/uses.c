#include "analysis/uses.h"

static void count_operands(const vir_value *inst, void *data) {
  for (uint32_t i = 0; i < inst->args.count; i++) {
    vir_use *use = (vir_use *)data + vir_arg(inst, i)->id;
    *use = (vir_use){use->count + 1, inst};
  }
}

vir_use *vir_find_uses(const vir_func *func) {
  vir_use *uses = VIR_SIDE_ARRAY(func->body, vir_use);
  vir_walk(func->body->region, count_operands, uses);
  return uses;
}
