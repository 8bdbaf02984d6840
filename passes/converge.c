/* converge: removes `return`, and moves each barrier into flow that the whole workgroup takes together.
 *
 * Lanes no longer leave: they carry a mask. `alive` is false once a lane has returned, and `active` is false while it
 * goes through an arm or a turn that is not its own, on the way to a barrier. The code between barriers runs under an
 * `if` on both. A barrier under a mask checks, as it runs, that all live lanes are there or none.
 *
 * A GPU cannot stop a run, so there a trap is a report and a return. On a GPU without subgroups of 32, the subgroup ops
 * are moved as barriers are, and a lane that is masked gives them a value that changes nothing. */
#include "analysis/effects.h"
#include "analysis/uniformity.h"
#include "passes/pass.h"

typedef struct converger {
  vir_effect_table effects;
  const vir_spread *spreads;
  bool *is_steady;               /* By id: the new value is the same in all lanes, masked ones too. */
  const vir_value **guarded_run; /* By id: the start of the run under whose `if` the value is computed. */
  vir_value *active, *alive;
  unsigned returns, syncs; /* The effects that count as those. */
} converger;

static bool is_true(const vir_value *mask) { return vir_is_const_of(mask, true); }
static vir_value *both(vir_builder *b, vir_value *x, vir_value *y) {
  if (is_true(x))
    return y;
  return is_true(y) ? x : vir_and(b, x, y);
}
static vir_value *running(vir_rewriter *r) {
  const converger *c = r->data;
  return both(r->b, c->active, c->alive);
}
static vir_value *any(vir_builder *b, vir_value *x) { return vir_build(b, VIR_OP_GROUP_ANY, VIR_VALUES(x)); }

static bool does(const converger *c, const vir_value *inst, unsigned effect) {
  return c->effects.of[inst->id].flags & effect;
}
static bool is_masked(const converger *c) { return !is_true(c->active) || !is_true(c->alive); }

static bool is_steady(const converger *c, const vir_value *value) {
  return vir_is_const(value) || (value->op == VIR_OP_PARAM && !value->parent->owner) || c->is_steady[value->id];
}

/* Without a mask the analysis of the old body still holds. */
static void note_unmasked(converger *c, vir_values values) {
  for (uint32_t i = 0; i < values.count; i++)
    c->is_steady[values.items[i]->id] = !is_masked(c) && vir_is_uniform(c->spreads[values.items[i]->id]);
}

static vir_values lower_region(vir_rewriter *r, const vir_region *region);

/* An `if` that stays one. It also yields `alive`. */
static void lower_branch(vir_rewriter *r, const vir_value *inst) {
  converger *c = r->data;
  vir_value *alive = c->alive;
  vir_begin_if(r->b, vir_mapped(r, vir_arg(inst, 0)));
  vir_values yields = lower_region(r, inst->regions[0]);
  vir_else(r->b, vir_prepend(r->b, c->alive, yields));
  c->alive = alive;
  yields = lower_region(r, inst->regions[1]);
  vir_values results = vir_end(r->b, vir_prepend(r->b, c->alive, yields));
  c->alive = does(c, inst, c->returns) ? results.items[0] : alive;
  vir_map_all(r, inst->results, vir_values_after(results, 1));
}

/* An `if` of which all lanes go through both arms. */
static void lower_masked_branch(vir_rewriter *r, const vir_value *inst) {
  converger *c = r->data;
  vir_value *active = c->active;
  vir_value *condition = vir_mapped(r, vir_arg(inst, 0));
  c->active = vir_and(r->b, active, condition);
  vir_values first = lower_region(r, inst->regions[0]);
  c->active = vir_and(r->b, active, vir_not(r->b, condition));
  vir_values second = lower_region(r, inst->regions[1]);
  c->active = active;
  for (uint32_t i = 0; i < first.count; i++)
    vir_map_to(r, inst->results.items[i], vir_select(r->b, condition, first.items[i], second.items[i]));
}

/* What a loop that has become a `while` carries ahead of its own values. */
enum { CARRY_GOES_ON, CARRY_ALIVE, CARRY_INDEX, CARRY_OWN };

static vir_values carry(vir_builder *b, vir_value *goes_on, vir_value *alive, vir_value *index, vir_values own) {
  return vir_prepend(b, goes_on, vir_prepend(b, alive, vir_prepend(b, index, own)));
}

/* Rewrites one turn, from what the `while` carries to what it carries next. */
static vir_values lower_turn(vir_rewriter *r, const vir_value *loop, vir_values carried) {
  converger *c = r->data;
  vir_builder *b = r->b;
  vir_value *index = carried.items[CARRY_INDEX];
  vir_values own = vir_values_after(carried, CARRY_OWN);
  vir_map_all(r, loop->regions[0]->params, loop->op == VIR_OP_FOR ? vir_prepend(b, index, own) : own);
  vir_values yields = lower_region(r, loop->regions[0]);
  vir_values nexts = vir_values_after(yields, loop->op == VIR_OP_WHILE);
  for (uint32_t i = 0; i < nexts.count; i++)
    nexts.items[i] = vir_select(b, c->active, nexts.items[i], own.items[i]);
  if (loop->op == VIR_OP_WHILE)
    return carry(b, both(b, running(r), yields.items[0]), c->alive, index, nexts);
  vir_value *goes_on = vir_build_imm(b, VIR_OP_GT, vir_sub(b, vir_mapped(r, vir_arg(loop, 1)), index), loop->imm);
  return carry(b, both(b, running(r), goes_on), c->alive, vir_build_imm(b, VIR_OP_ADD, index, loop->imm), nexts);
}

/* A loop that each lane leaves by itself or, if it holds a barrier, that goes on while any lane is in it. */
static void lower_as_while(vir_rewriter *r, const vir_value *loop) {
  converger *c = r->data;
  vir_builder *b = r->b;
  bool together = does(c, loop, c->syncs);
  vir_value *active = c->active;
  vir_value *alive = c->alive;
  vir_values args = vir_mapped_all(r, loop->args);
  bool is_for = loop->op == VIR_OP_FOR;
  vir_value *enters = both(b, running(r), is_for ? vir_lt(b, args.items[0], args.items[1]) : args.items[0]);
  vir_values inits =
      carry(b, enters, alive, is_for ? args.items[0] : vir_const_u32(b, 0), vir_values_after(args, 1 + is_for));

  vir_values carried = vir_loop_carried(vir_begin_while(b, together ? any(b, enters) : enters, inits));
  if (together) {
    c->active = carried.items[CARRY_GOES_ON];
    c->alive = carried.items[CARRY_ALIVE];
  }
  vir_values nexts = lower_turn(r, loop, carried);
  vir_value *goes_on = nexts.items[CARRY_GOES_ON];
  vir_values results = vir_end(b, vir_prepend(b, together ? any(b, goes_on) : goes_on, nexts));

  c->active = active;
  c->alive = does(c, loop, c->returns) ? results.items[CARRY_ALIVE] : alive;
  vir_map_all(r, loop->results, vir_values_after(results, CARRY_OWN));
}

/* The end of a `for`, or 0 if no lane is running. The guard that stopped them may keep `n - 1` from wrapping. */
static vir_value *end_if_running(vir_rewriter *r, vir_value *end) {
  vir_builder *b = r->b;
  return vir_min(b, end, vir_select(b, any(b, running(r)), vir_const_u32(b, UINT32_MAX), vir_const_u32(b, 0)));
}

/* A loop without a return whose turns all lanes agree on. Under a mask it is a `for`. */
static void lower_uniform_loop(vir_rewriter *r, const vir_value *loop) {
  converger *c = r->data;
  vir_value op = vir_remapped(r, loop);
  if (is_masked(c))
    op.args.items[1] = end_if_running(r, op.args.items[1]);
  vir_begin(r->b, op);
  vir_map_all(r, loop->regions[0]->params, r->b->region->params);
  note_unmasked(c, vir_loop_carried(loop));
  if (loop->op == VIR_OP_FOR)
    c->is_steady[vir_loop_index(loop)->id] = true;
  vir_map_all(r, loop->results, vir_end(r->b, lower_region(r, loop->regions[0])));
}

static void report(vir_builder *b, vir_op op, vir_value *address, const char *text) {
  vir_emit(b, (vir_value){.op = op, .args = VIR_VALUES(address), .text = text});
}

static void lower_subgroup_op(vir_rewriter *r, const vir_value *inst) {
  vir_value op = vir_remapped(r, inst);
  const vir_type *type = vir_arg(inst, 0)->type;
  uint64_t neutral = inst->op == VIR_OP_SUBGROUP_REDUCE ? vir_identity(inst->combine, type) : 0;
  op.args.items[0] = vir_select(r->b, running(r), op.args.items[0], vir_const(r->b, type, neutral));
  vir_map_to(r, inst, vir_emit(r->b, op));
}

static void lower_barrier(vir_rewriter *r, const vir_value *inst) {
  converger *c = r->data;
  vir_builder *b = r->b;
  if (!is_true(c->active)) {
    vir_value *some_are_here = any(b, running(r));
    vir_value *some_are_not = any(b, both(b, c->alive, vir_not(b, c->active)));
    vir_begin_if(b, vir_and(b, some_are_here, some_are_not));
    report(b, c->returns & VIR_EFFECT_TRAPS ? VIR_OP_REPORT : VIR_OP_TRAP, vir_const_u32(b, 0), VIR_DIVERGENT_BARRIER);
    vir_end(b, VIR_NO_VALUES);
  }
  if (inst->op == VIR_OP_GROUP_ANY)
    vir_map_to(r, inst, any(b, both(b, running(r), vir_mapped(r, vir_arg(inst, 0)))));
  else if (is_true(c->active)) /* Otherwise the check has been the barrier. */
    vir_copy_inst(r, inst);
  c->is_steady[inst->id] = true;
}

static bool has_steady_turns(const converger *c, const vir_value *loop) {
  if (does(c, loop, c->returns) || !is_steady(c, vir_arg(loop, 0)))
    return false;
  return loop->op == VIR_OP_FOR ? is_steady(c, vir_arg(loop, 1)) : !is_masked(c) && !vir_diverges(c->spreads, loop);
}

/* For an op that is or holds a barrier. */
static void lower_sync(vir_rewriter *r, const vir_value *inst) {
  converger *c = r->data;
  r->b->loc = inst->loc;
  if (inst->op == VIR_OP_CALL)
    vir_fail_missing_pass(r->b->func, inst, "inline");
  if (vir_op_is(inst->op, VIR_SUBGROUP))
    lower_subgroup_op(r, inst);
  else if (!inst->regions[0])
    lower_barrier(r, inst);
  else if (inst->op == VIR_OP_IF && is_steady(c, vir_arg(inst, 0)))
    lower_branch(r, inst);
  else if (inst->op == VIR_OP_IF)
    lower_masked_branch(r, inst);
  else if (has_steady_turns(c, inst))
    lower_uniform_loop(r, inst);
  else
    lower_as_while(r, inst);
  note_unmasked(c, inst->results);
}

/* The rewriter's callback. It sees only ops that hold no barrier, in lanes that are running. */
static bool lower_returns(vir_rewriter *r, const vir_value *inst) {
  converger *c = r->data;
  if (!does(c, inst, c->returns))
    return false;
  if (inst->op == VIR_OP_CALL)
    vir_fail_missing_pass(r->b->func, inst, "inline");
  if (inst->op == VIR_OP_TRAP)
    report(r->b, VIR_OP_REPORT, vir_mapped(r, vir_arg(inst, 0)), inst->text);
  if (!inst->regions[0])
    c->alive = vir_const_bool(r->b, false);
  else if (inst->op == VIR_OP_IF)
    lower_branch(r, inst);
  else
    lower_as_while(r, inst);
  return true;
}

/* Builds `inst` for all lanes if that does no harm. That keeps uniform values uniform, and indices strided. */
static bool speculate(vir_rewriter *r, const vir_value *inst, const vir_value *run) {
  converger *c = r->data;
  if (!vir_op_is(inst->op, VIR_PURE) && inst->op != VIR_OP_SHARED)
    return false;
  bool steady = vir_is_uniform(c->spreads[inst->id]);
  for (uint32_t i = 0; i < inst->args.count; i++) {
    if (c->guarded_run[vir_arg(inst, i)->id] == run)
      return false;
    steady &= is_steady(c, vir_arg(inst, i));
  }
  vir_rewrite_inst(r, inst);
  c->is_steady[inst->id] = steady;
  return true;
}

/* Speculates what it can of a run, and marks the rest as guarded. Returns the values that the rest gives. */
static vir_values sort_run(vir_rewriter *r, const vir_value *first, const vir_value *end) {
  converger *c = r->data;
  VIR_LIST(vir_value *) defined = {0};
  for (vir_value *inst = (vir_value *)first; inst != end; inst = inst->next) {
    if (speculate(r, inst, first))
      continue;
    c->guarded_run[inst->id] = first;
    vir_values values = inst->type == &vir_void ? inst->results : VIR_VALUES(inst);
    for (uint32_t i = 0; i < values.count; i++) {
      c->guarded_run[values.items[i]->id] = first;
      VIR_PUSH(&r->b->context->scratch, defined, values.items[i]);
    }
  }
  return (vir_values){defined.items, (uint32_t)defined.count};
}

static void lower_guarded_run(vir_rewriter *r, const vir_value *first, const vir_value *end) {
  converger *c = r->data;
  vir_builder *b = r->b;
  vir_values old = sort_run(r, first, end);
  vir_values zeros = vir_new_values(b, old.count);
  for (uint32_t i = 0; i < old.count; i++)
    zeros.items[i] = vir_const(b, old.items[i]->type, 0);

  converger outside = *c;
  vir_begin_if(b, running(r));
  c->active = c->alive = vir_const_bool(b, true);
  for (const vir_value *inst = first; inst != end; inst = inst->next)
    if (c->guarded_run[inst->id] == first)
      vir_rewrite_inst(r, inst);
  bool may_return = !is_true(c->alive);
  vir_else(b, vir_prepend(b, c->alive, vir_mapped_all(r, old)));
  vir_values results = vir_end(b, vir_prepend(b, outside.alive, zeros));
  c->active = outside.active;
  c->alive = may_return ? results.items[0] : outside.alive;
  vir_map_all(r, old, vir_values_after(results, 1));
}

/* A run is the ops from `first` up to the next barrier, or through the next that may return. Returns its end. */
static const vir_value *lower_run(vir_rewriter *r, const vir_value *first) {
  converger *c = r->data;
  const vir_value *end = first;
  for (bool returns = false; !returns && end->op != VIR_OP_YIELD && !does(c, end, c->syncs); end = end->next)
    returns = does(c, end, c->returns);
  if (is_masked(c)) {
    lower_guarded_run(r, first, end);
    return end;
  }
  for (const vir_value *inst = first; inst != end; inst = inst->next) {
    vir_rewrite_inst(r, inst);
    note_unmasked(c, inst->regions[0] ? inst->results : VIR_VALUES((vir_value *)inst));
  }
  return end;
}

static vir_values lower_region(vir_rewriter *r, const vir_region *region) {
  const converger *c = r->data;
  const vir_value *inst = region->first;
  while (inst->op != VIR_OP_YIELD) {
    if (does(c, inst, c->syncs)) {
      lower_sync(r, inst);
      inst = inst->next;
    } else {
      inst = lower_run(r, inst);
    }
  }
  return vir_mapped_all(r, inst->args);
}

/* Whether the whole workgroup reaches each barrier in the region together. */
static bool is_converged(const converger *c, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    if (!does(c, inst, c->syncs))
      continue;
    if (inst->op == VIR_OP_CALL || (inst->regions[0] && vir_diverges(c->spreads, inst)))
      return false;
    VIR_EACH_REGION(inner, inst)
      if (!is_converged(c, inner))
        return false;
  }
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  converger c = {
      .effects = vir_analyze_effects(func),
      .returns = VIR_EFFECT_RETURNS | (vir_target_is_cpu(target) ? 0 : VIR_EFFECT_TRAPS),
      .syncs = VIR_EFFECT_SYNCS | (vir_has_subgroups(target, vir_workgroup_lanes(func)) ? 0 : VIR_EFFECT_SUBGROUP),
  };
  if (!(c.effects.all.flags & (c.returns | c.syncs)))
    return;
  c.spreads = vir_analyze_workgroup(func);
  if (!(c.effects.all.flags & c.returns) && is_converged(&c, func->body->region))
    return;
  c.is_steady = VIR_SIDE_ARRAY(func->body, bool);
  c.guarded_run = VIR_SIDE_ARRAY(func->body, const vir_value *);
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, lower_returns, &c);
  c.active = c.alive = vir_const_bool(&b, true);
  vir_end_body(&b, lower_region(&r, func->body->region));
}

const vir_pass vir_pass_converge = {
    .name = "converge",
    .summary = "Turns early returns into masks, and moves barriers into uniform flow",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
