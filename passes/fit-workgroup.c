/* fit-workgroup: gives a kernel a workgroup that the GPU can run: one row of lanes, which take turns at the work of the
 * old ones.
 *
 * Without barriers the turns are a loop around the kernel. With them, the code between two barriers is written once for
 * each turn, so that the values which cross a barrier stay in registers. converge has made the flow around barriers the
 * same in all lanes, so the first turn steers it. */
#include "analysis/effects.h"
#include "passes/copies.h"
#include "passes/pass.h"

/* The work of one old lane. It is the data of a rewriter. */
typedef struct turn {
  const uint32_t *size; /* Of the old workgroup. */
  vir_value *index;     /* The old lane's place in it. */
  vir_value *is_real;   /* NULL unless that may lie past its end. */
} turn;

static vir_value *old_local_id(vir_builder *b, const turn *t, unsigned axis) {
  vir_value *id = t->index;
  for (unsigned below = 0; below < axis; below++)
    id = vir_build_imm(b, VIR_OP_DIV, id, t->size[below]);
  return vir_build_imm(b, VIR_OP_REM, id, t->size[axis]);
}

static bool replace_ids(vir_rewriter *r, const vir_value *inst) {
  const turn *t = r->data;
  if (inst->op != VIR_OP_LOCAL_ID && inst->op != VIR_OP_GLOBAL_ID)
    return inst->op == VIR_OP_SHARED; /* It stands before all turns. */
  unsigned axis = (unsigned)inst->imm;
  vir_value *id = old_local_id(r->b, t, axis);
  if (inst->op == VIR_OP_GLOBAL_ID)
    id = vir_add(r->b, vir_build_imm(r->b, VIR_OP_MUL, vir_build_axis(r->b, VIR_OP_GROUP_ID, axis), t->size[axis]), id);
  vir_map_to(r, inst, id);
  return true;
}

static void rewrite_if_real(vir_rewriter *r, const vir_value *inst) {
  const turn *t = r->data;
  vir_builder *b = r->b;
  if (!t->is_real || vir_op_is(inst->op, VIR_PURE) || inst->op == VIR_OP_LOAD || inst->op == VIR_OP_SHARED) {
    vir_rewrite_inst(r, inst);
    return;
  }
  vir_values old = inst->type == &vir_void ? inst->results : vir_prepend(b, (vir_value *)inst, VIR_NO_VALUES);
  vir_values zeros = vir_new_values(b, old.count);
  for (uint32_t i = 0; i < old.count; i++)
    zeros.items[i] = vir_const(b, old.items[i]->type, 0);
  vir_begin_if(b, t->is_real);
  vir_rewrite_inst(r, inst);
  vir_else(b, vir_mapped_all(r, old));
  vir_map_all(r, old, vir_end(b, zeros));
}

static bool ends_run(const vir_copies *turns, const vir_value *inst) {
  const vir_effect_table *effects = turns->data;
  return inst->op == VIR_OP_YIELD || (effects->of[inst->id].flags & VIR_EFFECT_SYNCS);
}

/* Writes the ops from `first` up to the next barrier, for each turn. Returns where they end. */
static const vir_value *fit_run(const vir_copies *turns, const vir_value *first) {
  const vir_value *inst = first;
  for (uint32_t i = 0; i < turns->count; i++)
    for (inst = first; !ends_run(turns, inst); inst = inst->next)
      rewrite_if_real(&turns->items[i], inst);
  return inst;
}

static void fit_region(const vir_copies *turns, const vir_region *region) {
  for (const vir_value *end = fit_run(turns, region->first); end != region->last; end = fit_run(turns, end->next)) {
    if (end->op == VIR_OP_BARRIER)
      vir_rewrite_inst(turns->items, end);
    else
      vir_share_control(turns, end);
  }
}

static void write_each_turn(const vir_rewriter *r, uint32_t lanes, uint32_t count, const vir_effect_table *effects) {
  const turn *first = r->data;
  vir_builder *b = r->b;
  const vir_body *old = b->func->body;
  uint32_t row = b->func->workgroup[0];
  vir_copies turns = {VIR_NEW(&b->context->scratch, vir_rewriter, count), count, fit_region, effects};
  for (uint32_t i = 0; i < count; i++) {
    turn *t = VIR_NEW(&b->context->scratch, turn, 1);
    t->size = first->size;
    t->index = vir_build_imm(b, VIR_OP_ADD, first->index, (uint64_t)i * row);
    t->is_real = (i + 1) * row > lanes ? vir_build_imm(b, VIR_OP_LT, t->index, lanes) : NULL;
    turns.items[i] = (vir_rewriter){b, VIR_SIDE_ARRAY(old, vir_value *), replace_ids, t};
    for (uint32_t id = 0; id < old->value_count; id++)
      turns.items[i].map[id] = r->map[id];
  }
  fit_region(&turns, old->region);
}

static void loop_over_turns(vir_rewriter *r, uint32_t lanes) {
  turn *t = r->data;
  vir_builder *b = r->b;
  t->index = vir_loop_index(vir_begin_for(b, t->index, vir_const_u32(b, lanes), b->func->workgroup[0], VIR_NO_VALUES));
  vir_end(b, vir_rewrite_region(r, b->func->body->region));
}

static void refuse_unlowered(const vir_value *inst, void *data) {
  if (inst->op == VIR_OP_CALL)
    vir_fail_missing_pass(data, inst, "inline");
  if (inst->op == VIR_OP_RETURN)
    vir_fail_missing_pass(data, inst, "converge");
  if (inst->op == VIR_OP_GROUP_ANY)
    vir_fail_missing_pass(data, inst, "lower-subgroups");
}

static bool is_subgroup_op(const vir_value *inst) { return vir_op_is(inst->op, VIR_SUBGROUP); }

static void run(vir_func *func, const vir_target *target) {
  /* A GPU's subgroups are in order only if they fill the rows along x. */
  uint32_t unit = vir_holds(func->body->region, is_subgroup_op) ? VIR_SUBGROUP_SIZE : 1;
  if (vir_target_is_cpu(target) || (vir_fits_workgroup(target, func->workgroup) && func->workgroup[0] % unit == 0))
    return;
  vir_walk(func->body->region, refuse_unlowered, func);
  uint32_t lanes = vir_workgroup_lanes(func);
  uint32_t limit = target->limits[VIR_LIMIT_LANES];
  uint32_t count = vir_divide_up(lanes, limit / unit * unit);
  vir_effect_table effects = vir_analyze_effects(func);
  bool has_barriers = effects.all.flags & VIR_EFFECT_SYNCS;
  if (has_barriers && (uint64_t)count * func->body->value_count > VIR_MAX_VALUES)
    vir_fail_at(&func->module->source, func->loc, VIR_ERROR_TARGET,
                "'%s' has %u lanes in a workgroup, and is too long to be fitted to the %u of target '%s'", func->name,
                lanes, limit, target->name);

  uint32_t size[] = {func->workgroup[0], func->workgroup[1], func->workgroup[2]};
  vir_resize_workgroup(func, vir_round_up(vir_divide_up(lanes, count), unit), 1, 1);
  turn first = {.size = size};
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, replace_ids, &first);
  first.index = vir_build_axis(&b, VIR_OP_LOCAL_ID, 0);
  VIR_EACH_INST(inst, func->body->region)
    if (inst->op == VIR_OP_SHARED)
      vir_copy_inst(&r, inst);
  if (has_barriers)
    write_each_turn(&r, lanes, count, &effects);
  else
    loop_over_turns(&r, lanes);
  vir_end_body(&b, VIR_NO_VALUES);
}

const vir_pass vir_pass_fit_workgroup = {
    .name = "fit-workgroup",
    .summary = "Lets fewer lanes, in one row, take turns at the work of a workgroup that the GPU cannot run",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
