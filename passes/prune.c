#include "passes/prune.h"

const vir_value *vir_merge_point(const vir_value *inst) {
  if (inst->op == VIR_OP_YIELD)
    return inst->parent->owner;
  return vir_is_loop(inst) ? inst : NULL;
}

/* The last of `values` stand for `results`. */
static vir_values kept(vir_rewriter *r, const vir_pruner *pruner, vir_values values, vir_values results) {
  uint32_t fixed = values.count - results.count;
  vir_values part = vir_new_values(r->b, values.count);
  part.count = 0;
  for (uint32_t i = 0; i < values.count; i++)
    if (i < fixed || pruner->keeps(r, results.items[i - fixed]))
      part.items[part.count++] = values.items[i];
  return part;
}

vir_values vir_kept_operands(vir_rewriter *r, const vir_pruner *pruner, const vir_value *inst) {
  const vir_value *merge = vir_merge_point(inst);
  return kept(r, pruner, inst->args, merge ? merge->results : VIR_NO_VALUES);
}

void vir_copy_pruned(vir_rewriter *r, const vir_pruner *pruner, const vir_value *inst, vir_values operands) {
  vir_value op = *inst;
  op.args = operands;
  r->b->loc = inst->loc;
  vir_begin(r->b, op);
  if (vir_is_loop(inst))
    vir_map_all(r, kept(r, pruner, inst->regions[0]->params, inst->results), r->b->region->params);
  vir_values yields = pruner->rewrite_region(r, inst->regions[0]);
  if (inst->regions[1]) {
    vir_else(r->b, yields);
    yields = pruner->rewrite_region(r, inst->regions[1]);
  }
  vir_map_all(r, kept(r, pruner, inst->results, inst->results), vir_end(r->b, yields));
}
