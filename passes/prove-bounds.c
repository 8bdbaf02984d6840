/* prove-bounds: marks an access `inbounds` where value ranges show it to be, and unmarks all others.
 *
 * Unmarking is what keeps a program in its buffers: the mark is also in the text form, where anyone can write it. */
#include "analysis/ranges.h"
#include "passes/pass.h"

static bool is_below_length(vir_ranges *ranges, const vir_value *index, const vir_value *buffer) {
  for (const vir_bound *bound = vir_bounds_of(ranges, index); bound; bound = bound->next)
    if (bound->value->op == VIR_OP_LEN && vir_arg(bound->value, 0) == buffer)
      return true;
  return false;
}

static void prove(vir_ranges *ranges, const vir_value *inst, void *data) {
  if (!vir_op_is(inst->op, VIR_ACCESS))
    return;
  const vir_value *buffer = vir_arg(inst, 0);
  const vir_value *index = vir_arg(inst, 1);
  uint32_t count = inst->op == VIR_OP_VLOAD || inst->op == VIR_OP_VSTORE ? vir_arg(inst, 2)->type->lanes : 1;
  bool *proven = data;
  proven[inst->id] = vir_range_of(ranges, index).hi + count <= vir_length_range(ranges->func, buffer).lo ||
                     (count == 1 && is_below_length(ranges, index, buffer));
}

static bool mark(vir_rewriter *r, const vir_value *inst) {
  const bool *proven = r->data;
  vir_value marked = *inst;
  marked.inbounds = proven[inst->id];
  vir_copy_inst(r, &marked);
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  bool *proven = VIR_SIDE_ARRAY(func->body, bool);
  vir_analyze_ranges(func, prove, proven);
  vir_rewrite(func, mark, proven);
}

const vir_pass vir_pass_prove_bounds = {
    .name = "prove-bounds",
    .summary = "Marks the accesses that value ranges show to be in bounds, and only those",
    .kinds = VIR_ON_DEVICE_CODE,
    .run = run,
};
