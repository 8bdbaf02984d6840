#include "ir/matmul.h"

#include "ir/coop.h"

const vir_value *vir_find_matmul(const vir_func *func) {
  VIR_EACH_INST(inst, func->body->region)
    if (inst->op == VIR_OP_MATMUL)
      return inst;
  return NULL;
}

static void refuse_workgroup_op(const vir_value *inst, void *data) {
  const vir_func *kernel = data;
  bool is_other_id = vir_ops[inst->op].rule == VIR_RULE_INDEX && inst->op != VIR_OP_GLOBAL_ID;
  if (is_other_id || vir_op_is(inst->op, VIR_SYNCS | VIR_SUBGROUP) || inst->op == VIR_OP_SHARED ||
      inst->op == VIR_OP_RETURN || vir_is_coop_op(inst))
    VIR_REFUSE(kernel, inst,
               "'%s' cannot stand in a kernel with a matmul, whose workgroups the compiler picks\n"
               "note: such a kernel has exactly one lane for each row, global_id.x, and each item, global_id.y",
               vir_ops[inst->op].name);
}

void vir_verify_matmul(const vir_func *func, const vir_value *matmul) {
  if (func->kind != VIR_KERNEL || matmul->parent->owner)
    VIR_REFUSE(func, matmul, "'matmul' must stand at the top level of a kernel");
  for (uint32_t i = 0; i < matmul->args.count; i++) {
    const vir_value *operand = vir_arg(matmul, i);
    bool is_given = operand->op == VIR_OP_PARAM && func->params.items[operand->imm].info.role <= VIR_ROLE_IN;
    if (!is_given && !vir_is_const(operand))
      VIR_REFUSE(func, matmul, "operand %u of 'matmul' must be a literal, a scalar parameter or an 'in' buffer", i + 1);
  }
  const vir_value *first = vir_find_matmul(func);
  if (vir_arg(matmul, VIR_MATMUL_ROWS) != vir_arg(first, VIR_MATMUL_ROWS) ||
      vir_arg(matmul, VIR_MATMUL_BATCH) != vir_arg(first, VIR_MATMUL_BATCH))
    VIR_REFUSE(func, matmul, "the matmuls of a kernel must have the same rows and the same batch");
  if (matmul != first)
    return;
  if (vir_workgroup_lanes(func) != 1 || func->max_grid[0] || func->max_grid[1])
    VIR_REFUSE(func, func, "'%s' has a matmul, so the compiler picks its workgroup and its grid", func->name);
  vir_walk(func->body->region, refuse_workgroup_op, (void *)func);
}
