/* expose-patterns: cleans and unrolls a GPU kernel ahead of form-dot and fuse-groups, whose patterns show only in clean
 * code. That costs as much as the rest of the pipeline, so it leaves alone a kernel that plainly has none. */
#include "analysis/effects.h"
#include "ir/dot-support.h"
#include "passes/pass.h"

enum { MOST_UNROLLED_TURNS = 16 };

typedef struct survey {
  bool *is_measured; /* By id: a float that comes from memory or from the caller, and so is no field of a word. */
  bool multiplies_fields, unpacks_words, has_long_loop;
} survey;

static bool may_be_field(const survey *s, const vir_value *value) {
  return !vir_is_const(value) && !s->is_measured[value->id];
}

static bool is_long_loop(const vir_value *inst) {
  if (inst->op != VIR_OP_FOR || !vir_is_const(vir_arg(inst, 0)) || !vir_is_const(vir_arg(inst, 1)))
    return false;
  return vir_arg(inst, 1)->imm > vir_arg(inst, 0)->imm + MOST_UNROLLED_TURNS * inst->imm;
}

static void visit(const vir_value *inst, void *data) {
  survey *s = data;
  bool is_measured = inst->op == VIR_OP_LOAD;
  for (uint32_t i = 0; i < inst->args.count; i++)
    is_measured |= s->is_measured[vir_arg(inst, i)->id];
  s->is_measured[inst->id] = is_measured && vir_is_float(inst->type);
  s->has_long_loop |= is_long_loop(inst);
  if (inst->op == VIR_OP_MUL || inst->op == VIR_OP_FMA)
    s->multiplies_fields |= may_be_field(s, vir_arg(inst, 0)) && may_be_field(s, vir_arg(inst, 1));
  if (inst->op == VIR_OP_SHR || inst->op == VIR_OP_SHL)
    s->unpacks_words |= inst->parent->owner && !vir_is_const(vir_arg(inst, 0)) && !vir_is_const(vir_arg(inst, 1));
}

static bool may_have_patterns(const vir_func *func, const vir_target *target) {
  bool forms_dots = vir_has_packed_dots(target);
  bool fuses = vir_target_has(target, VIR_CAP_FUSE);
  if (!forms_dots && !fuses)
    return false;
  survey s = {.is_measured = VIR_SIDE_ARRAY(func->body, bool)};
  vir_values params = func->body->region->params;
  for (uint32_t i = 0; i < params.count; i++)
    s.is_measured[params.items[i]->id] = vir_is_float(params.items[i]->type);
  vir_walk(func->body->region, visit, &s);
  if (s.unpacks_words || (forms_dots && s.multiplies_fields))
    return true;
  unsigned not_elementwise = VIR_EFFECT_SYNCS | VIR_EFFECT_SUBGROUP | VIR_EFFECT_ATOMIC;
  return fuses && !s.has_long_loop && !(vir_analyze_effects(func).all.flags & not_elementwise);
}

static void run(vir_func *func, const vir_target *target) {
  if (!may_have_patterns(func, target))
    return;
  vir_pass_simplify.run(func, target);
  vir_pass_dce.run(func, target);
  uint32_t max_grid = func->max_grid[0];
  vir_pass_trim_grid.run(func, target);
  bool has_loops = vir_holds(func->body->region, vir_is_loop);
  if (has_loops)
    vir_pass_unroll.run(func, target);
  if (has_loops || func->max_grid[0] != max_grid)
    vir_pass_simplify.run(func, target);
}

const vir_pass vir_pass_expose_patterns = {
    .name = "expose-patterns",
    .summary = "Cleans and unrolls a GPU kernel in which form-dot or fuse-groups may find something",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
