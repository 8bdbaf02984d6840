/* Follows each carried value forwards through a turn. It is a reduction if all that comes of it is combined by one
 * kind of op, or chosen by a select or an `if`, until it is carried on in the same place. */
#include "passes/vectorize-turns/plan.h"

typedef struct search {
  const vir_turn_planner *planner;
  const vir_value *loop;
  vir_turn_reduction *reductions;
} search;

static vir_turn_reduction *chain_of(const search *s, const vir_value *value) {
  return vir_is_outside(s->loop, value) ? NULL : s->planner->chains[value->id];
}

static void rule_out(vir_turn_reduction *chain) {
  if (chain)
    chain->is_ruled_out = true;
}

/* The chain of a value that is one of two others. */
static vir_turn_reduction *join(vir_turn_reduction *x, vir_turn_reduction *y) {
  if (x == y)
    return x;
  rule_out(x);
  rule_out(y);
  return NULL;
}

/* The op by which `inst` combines one of its operands with something else, in any order; or VIR_OP_CONST. */
static vir_op combining_op(const vir_func *func, const vir_value *inst, uint32_t operand) {
  bool is_float = vir_is_float(inst->type);
  if (is_float && !((func->float_mode & VIR_FLOAT_REASSOC) && vir_is_arithmetic(inst->type)))
    return VIR_OP_CONST;
  switch (inst->op) {
  case VIR_OP_ADD:
  case VIR_OP_MUL:
  case VIR_OP_AND:
  case VIR_OP_OR:
  case VIR_OP_XOR: return inst->op;
  case VIR_OP_MIN:
  case VIR_OP_MAX: return is_float ? VIR_OP_CONST : inst->op; /* Their order picks the sign of a zero. */
  case VIR_OP_SUB: return operand == 0 ? VIR_OP_ADD : VIR_OP_CONST;
  case VIR_OP_FMA:
  case VIR_OP_MADD4_SS:
  case VIR_OP_MADD4_UU:
  case VIR_OP_MADD4_US:
  case VIR_OP_MADD2_SS: return operand == 2 ? VIR_OP_ADD : VIR_OP_CONST;
  case VIR_OP_BITCAST: /* A sum wraps alike with either sign. */
    return vir_is_int(inst->type) && vir_is_int(vir_arg(inst, 0)->type) ? VIR_OP_ADD : VIR_OP_CONST;
  default: return VIR_OP_CONST;
  }
}

static vir_turn_reduction *follow_op(const search *s, const vir_value *inst) {
  if (inst->op == VIR_OP_SELECT) {
    rule_out(chain_of(s, vir_arg(inst, 0)));
    return join(chain_of(s, vir_arg(inst, 1)), chain_of(s, vir_arg(inst, 2)));
  }
  vir_turn_reduction *found = NULL;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    vir_turn_reduction *chain = chain_of(s, vir_arg(inst, i));
    if (!chain)
      continue;
    vir_op op = combining_op(s->planner->func, inst, i);
    if (found || op == VIR_OP_CONST || (chain->op != VIR_OP_CONST && chain->op != op)) {
      rule_out(found);
      rule_out(chain);
    }
    chain->op = op;
    found = chain;
  }
  return found;
}

static void follow(const vir_value *inst, void *data) {
  const search *s = data;
  vir_turn_reduction **chains = s->planner->chains;
  const vir_value *owner = inst->parent->owner;
  if (inst->op != VIR_OP_YIELD || (owner != s->loop && owner->op != VIR_OP_IF)) {
    chains[inst->id] = follow_op(s, inst);
    return;
  }
  for (uint32_t i = 0; i < inst->args.count; i++) {
    vir_turn_reduction *chain = chain_of(s, vir_arg(inst, i));
    if (owner == s->loop)
      join(chain, &s->reductions[i]);
    else
      chains[owner->results.items[i]->id] = join(chain, chain_of(s, vir_arg(owner->regions[0]->last, i)));
  }
}

vir_turn_reduction *vir_find_reductions(const vir_turn_planner *planner, const vir_value *loop) {
  vir_values carried = vir_loop_carried(loop);
  search s = {planner, loop, VIR_NEW(&planner->func->module->context->scratch, vir_turn_reduction, carried.count)};
  for (uint32_t i = 0; i < carried.count; i++) {
    s.reductions[i].op = VIR_OP_CONST;
    planner->chains[carried.items[i]->id] = &s.reductions[i];
  }
  vir_walk(loop->regions[0], follow, &s);
  for (uint32_t i = 0; i < carried.count; i++)
    s.reductions[i].is_ruled_out |= s.reductions[i].op == VIR_OP_CONST;
  return s.reductions;
}
