/* differentiate: appends to a model, in reverse mode, the gradient of its root's real part.
 *
 * A first sweep goes back through what depends on the event. Where it reaches an invariant it stops, with an
 * `over_events`. A second goes on from there to the parameters, so that part of the chain rule runs once a call.
 *
 * There is no tape. The reverse of a region computes that region again under the same condition, so an arm that was not
 * taken cannot leak a NaN. The reverse of a turn runs the turns before it again; if the carried values are only summed,
 * nothing needs them, and dce leaves a single loop. */
#include "analysis/classes.h"
#include "analysis/slice.h"
#include "passes/differentiate/adjoints.h"
#include "passes/pass.h"

typedef VIR_LIST(vir_value *) value_list;

static vir_arena *scratch_of(const vir_sweep *s) { return &s->r->b->context->scratch; }
static vir_values values_of(value_list list) { return (vir_values){list.items, (uint32_t)list.count}; }

/* Adjoints across the end of a region */

typedef struct input_search {
  const vir_sweep *sweep;
  vir_map seen;
  value_list active;
} input_search;

static void note_input(const vir_value *input, void *data) {
  input_search *search = data;
  if (!vir_is_active(search->sweep, input))
    return;
  void **seen = vir_map_slot(scratch_of(search->sweep), &search->seen, &input->id, sizeof input->id);
  if (!*seen)
    VIR_PUSH(scratch_of(search->sweep), search->active, (vir_value *)input);
  *seen = search;
}

/* The values from outside to which the op may pass something back. */
static vir_values active_inputs(const vir_sweep *s, const vir_value *old) {
  input_search search = {.sweep = s};
  vir_visit_inputs(old, note_input, &search);
  return values_of(search.active);
}

/* Appends the adjoints of those of `olds` that can have one, and clears them. */
static void take_all(const vir_sweep *s, value_list *list, vir_values olds) {
  for (uint32_t i = 0; i < olds.count; i++)
    if (vir_precision_of(olds.items[i]->type))
      VIR_PUSH(scratch_of(s), *list, vir_take_whole_adjoint(s, olds.items[i]));
}

/* The inverse. Returns the adjoints that are left over. */
static vir_values pass_all_back(const vir_sweep *s, vir_values olds, vir_values adjoints) {
  uint32_t used = 0;
  for (uint32_t i = 0; i < olds.count; i++)
    if (vir_precision_of(olds.items[i]->type))
      vir_pass_back(s, olds.items[i], adjoints.items[used++]);
  return vir_values_after(adjoints, used);
}

static vir_values take_both(const vir_sweep *s, vir_values first, vir_values second) {
  value_list list = {0};
  take_all(s, &list, first);
  take_all(s, &list, second);
  return values_of(list);
}

/* Regions */

static void reverse_inst(const vir_sweep *s, const vir_value *old);

static vir_values insts_of(const vir_sweep *s, const vir_region *region) {
  value_list insts = {0};
  VIR_EACH_INST(inst, region)
    VIR_PUSH(scratch_of(s), insts, (vir_value *)inst);
  return values_of(insts);
}

static void reverse_region(const vir_sweep *s, const vir_region *region) {
  vir_values insts = insts_of(s, region);
  for (uint32_t i = insts.count; i-- > 0;)
    reverse_inst(s, insts.items[i]);
}

/* The forward pass has been through every trap, and a second copy would keep dead loops alive. */
static bool skip_trap(vir_rewriter *r, const vir_value *inst) {
  (void)r;
  return inst->op == VIR_OP_TRAP;
}

static void reverse_if(const vir_sweep *s, const vir_value *old) {
  vir_builder *b = s->r->b;
  vir_values inputs = active_inputs(s, old);
  vir_values before = take_both(s, old->results, inputs);
  vir_values after = VIR_NO_VALUES;
  vir_begin_if(b, vir_mapped(s->r, vir_arg(old, 0)));
  VIR_EACH_REGION(arm, old) {
    if (arm == old->regions[1])
      vir_else(b, after);
    vir_rewrite_region(s->r, arm);
    pass_all_back(s, inputs, pass_all_back(s, arm->last->args, before));
    reverse_region(s, arm);
    after = take_both(s, inputs, VIR_NO_VALUES);
  }
  pass_all_back(s, inputs, vir_end(b, after));
}

/* Computes turn number `turn` of a loop from the values that it gets. Returns what it yields. */
static vir_values forward_turn(const vir_sweep *s, const vir_value *loop, vir_value *turn, vir_values carried) {
  vir_builder *b = s->r->b;
  vir_map_all(s->r, vir_loop_carried(loop), carried);
  if (loop->op == VIR_OP_FOR) {
    vir_value *distance = vir_build_imm(b, VIR_OP_MUL, turn, loop->imm);
    vir_map_to(s->r, vir_loop_index(loop), vir_add(b, vir_mapped(s->r, vir_arg(loop, 0)), distance));
  }
  return vir_rewrite_region(s->r, loop->regions[0]);
}

static vir_value *count_turns(const vir_sweep *s, const vir_value *loop) {
  vir_builder *b = s->r->b;
  vir_values args = vir_mapped_all(s->r, loop->args);
  if (loop->op == VIR_OP_FOR) {
    vir_value *length = vir_sub_sat(b, args.items[1], args.items[0]);
    vir_value *rest = vir_build_imm(b, VIR_OP_MIN, vir_build_imm(b, VIR_OP_REM, length, loop->imm), 1);
    return vir_add(b, vir_build_imm(b, VIR_OP_DIV, length, loop->imm), rest);
  }
  vir_values inits = vir_prepend(b, vir_const_u32(b, 0), vir_values_after(args, 1));
  vir_values carried = vir_loop_carried(vir_begin_while(b, args.items[0], inits));
  vir_values yields = forward_turn(s, loop, NULL, vir_values_after(carried, 1));
  vir_value *goes_on = yields.items[0];
  yields.items[0] = vir_build_imm(b, VIR_OP_ADD, carried.items[0], 1);
  return vir_end(b, vir_prepend(b, goes_on, yields)).items[0];
}

/* The carried values after so many turns. */
static vir_values replay(const vir_sweep *s, const vir_value *loop, vir_value *turns) {
  vir_builder *b = s->r->b;
  vir_value *again = vir_begin_for(b, vir_const_u32(b, 0), turns, 1, vir_mapped_all(s->r, vir_loop_inits(loop)));
  vir_values yields = forward_turn(s, loop, vir_loop_index(again), vir_loop_carried(again));
  return vir_end(b, vir_values_after(yields, loop->op == VIR_OP_WHILE));
}

static void reverse_loop(const vir_sweep *s, const vir_value *old) {
  vir_builder *b = s->r->b;
  vir_values inputs = active_inputs(s, old);
  vir_value *turns = count_turns(s, old);
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), turns, 1, take_both(s, old->results, inputs));
  vir_value *turn = vir_sub(b, vir_build_imm(b, VIR_OP_SUB, turns, 1), vir_loop_index(loop));
  forward_turn(s, old, turn, replay(s, old, turn));
  pass_all_back(s, inputs, pass_all_back(s, vir_loop_nexts(old), vir_loop_carried(loop)));
  reverse_region(s, old->regions[0]);
  vir_values after = vir_end(b, take_both(s, vir_loop_carried(old), inputs));
  pass_all_back(s, inputs, pass_all_back(s, vir_loop_inits(old), after));
}

static bool has_adjoint(const vir_sweep *s, vir_values olds) {
  for (uint32_t i = 0; i < olds.count; i++)
    if (s->adjoints[olds.items[i]->id].sum || s->adjoints[olds.items[i]->id].entries.count)
      return true;
  return false;
}

static void reverse_inst(const vir_sweep *s, const vir_value *old) {
  s->r->b->loc = old->loc;
  if (old->op == VIR_OP_CALL)
    vir_fail_missing_pass(s->r->b->func, old, "inline");
  if ((old->op == VIR_OP_PARAMETER || old->op == VIR_OP_PARAMETERS) && !vir_is_flat_input(s->r->b->func, old))
    vir_fail_missing_pass(s->r->b->func, old, "flatten-models");
  if (has_adjoint(s, old->results))
    (old->op == VIR_OP_IF ? reverse_if : reverse_loop)(s, old);
  vir_value *g = old->op == VIR_OP_PARAMETER ? NULL : vir_take_adjoint(s, old);
  if (g)
    vir_apply_chain_rule(s, old, g);
}

/* The two sweeps */

/* Moves an invariant's adjoint from the first sweep to the second. */
static void sum_over_events(const vir_sweep *first, const vir_sweep *second, const vir_value *old) {
  bool is_summed =
      !(first->sources[old->id] & VIR_FROM_EVENT) && vir_precision_of(old->type) == first->r->b->func->info.precision;
  vir_value *adjoint = is_summed ? vir_take_adjoint(first, old) : NULL;
  if (adjoint)
    vir_pass_back(second, old, vir_build(first->r->b, VIR_OP_OVER_EVENTS, VIR_VALUES(adjoint)));
}

/* The root, and then its derivative by each parameter. */
static vir_values collect_results(const vir_sweep *s, const vir_region *body) {
  vir_builder *b = s->r->b;
  vir_values results = vir_new_values(b, 1 + b->func->info.parameters);
  results.items[0] = vir_mapped(s->r, vir_arg(body->last, 0));
  VIR_EACH_INST(inst, body) {
    vir_value *adjoint = inst->op == VIR_OP_PARAMETER ? vir_take_adjoint(s, inst) : NULL;
    vir_value **result = adjoint ? &results.items[1 + vir_arg(inst, 0)->imm] : NULL;
    if (result)
      *result = *result ? vir_add(b, *result, adjoint) : adjoint;
  }
  for (uint32_t i = 1; i < results.count; i++)
    results.items[i] = results.items[i] ? results.items[i] : vir_const(b, b->func->info.precision, 0);
  return results;
}

static void run(vir_func *model, const vir_target *target) {
  const vir_region *body = model->body->region;
  if (model->info.tabulates || body->last->args.count > 1 || !model->info.parameters)
    return;
  vir_need_computable_shapes(model);
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, model, NULL, NULL);
  vir_rewrite_region(&r, body);
  r.rewrite = skip_trap;

  vir_sweep by_event = {&r, vir_analyze_sources(model), VIR_SIDE_ARRAY(model->body, vir_adjoint)};
  vir_sweep by_call = {&r, by_event.sources, VIR_SIDE_ARRAY(model->body, vir_adjoint)};
  vir_pass_back(&by_event, vir_arg(body->last, 0), vir_const_float(&b, model->info.precision, 1));
  vir_values insts = insts_of(&by_event, body);
  for (uint32_t i = insts.count; i-- > 0;) {
    sum_over_events(&by_event, &by_call, insts.items[i]);
    for (uint32_t j = 0; j < insts.items[i]->results.count; j++)
      sum_over_events(&by_event, &by_call, insts.items[i]->results.items[j]);
    reverse_inst(&by_event, insts.items[i]);
  }
  reverse_region(&by_call, body);
  vir_end_body(&b, collect_results(&by_call, body));
  vir_pass_dce.run(model, target);
}

const vir_pass vir_pass_differentiate = {
    .name = "differentiate",
    .summary = "Appends to a model its gradient by the free parameters, in reverse mode",
    .kinds = VIR_ON_MODELS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
