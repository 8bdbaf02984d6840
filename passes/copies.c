#include "passes/copies.h"

/* The first `steering` of `old` as the first copy has them, and then the others as each copy has them. */
static vir_values gather(const vir_copies *copies, vir_values old, uint32_t steering) {
  uint32_t each = old.count - steering;
  vir_values all = vir_new_values(copies->items->b, steering + copies->count * each);
  for (uint32_t i = 0; i < steering; i++)
    all.items[i] = vir_mapped(copies->items, old.items[i]);
  for (uint32_t k = 0; k < copies->count; k++)
    for (uint32_t i = steering; i < old.count; i++)
      all.items[k * each + i] = vir_mapped(&copies->items[k], old.items[i]);
  return all;
}

/* The reverse of that. */
static void deal(const vir_copies *copies, vir_values old, uint32_t steering, vir_values all) {
  uint32_t each = old.count - steering;
  for (uint32_t k = 0; k < copies->count; k++)
    for (uint32_t i = 0; i < old.count; i++)
      vir_map_to(&copies->items[k], old.items[i], all.items[i < steering ? i : k * each + i]);
}

static vir_values share_region(const vir_copies *copies, const vir_region *region) {
  copies->fill(copies, region);
  return gather(copies, region->last->args, region->owner->op == VIR_OP_WHILE);
}

void vir_share_control(const vir_copies *copies, const vir_value *inst) {
  vir_builder *b = copies->items->b;
  bool is_for = inst->op == VIR_OP_FOR;
  vir_value op = *inst;
  op.args = gather(copies, inst->args, is_for ? 2 : 1);
  b->loc = inst->loc;
  vir_begin(b, op);
  deal(copies, inst->regions[0]->params, is_for, b->region->params);
  vir_values yields = share_region(copies, inst->regions[0]);
  if (inst->regions[1]) {
    vir_else(b, yields);
    yields = share_region(copies, inst->regions[1]);
  }
  deal(copies, inst->results, 0, vir_end(b, yields));
}
