/* flatten-models: brings as much of a model as it can to its top level, where each op has a class of its own.
 *
 * Loops with literal bounds are unrolled, within a budget. Then all that no parameter touches leaves its region, as do
 * the parameters themselves. What is computed from them stays under its `if`: its derivative may be infinite where the
 * condition fails. */
#include "analysis/classes.h"
#include "analysis/effects.h"
#include "ir/shape.h"
#include "passes/pass.h"
#include "passes/turns.h"

#include <inttypes.h>

enum { MOST_FLAT_SIZE = 2048, MOST_GROWTH = 8192 }; /* Ops of one loop, and values of the whole model. */

/* A `parameters`, as single ones. */
static vir_value *spell_out(vir_builder *b, const vir_value *old) {
  const vir_type *type = old->type;
  uint64_t next = vir_arg(old, 0)->imm;
  if (vir_is_real(type))
    return vir_build(b, VIR_OP_PARAMETER, VIR_VALUES(vir_const_u64(b, next)));
  vir_values elements = vir_new_values(b, vir_element_count(type));
  for (uint32_t i = 0; i < elements.count; i++) {
    vir_value *re = vir_build(b, VIR_OP_PARAMETER, VIR_VALUES(vir_const_u64(b, next)));
    vir_value *im = vir_build(b, VIR_OP_PARAMETER, VIR_VALUES(vir_const_u64(b, next + 1)));
    next += 2;
    elements.items[i] = vir_build(b, VIR_OP_COMPLEX, VIR_VALUES(re, im));
  }
  if (type->kind == VIR_TYPE_CMATRIX)
    return vir_build(
        b, VIR_OP_CMATRIX,
        vir_prepend(b, vir_const_u64(b, type->rows), vir_prepend(b, vir_const_u64(b, type->columns), elements)));
  return vir_is_complex(type) ? elements.items[0] : vir_build(b, VIR_OP_CVECTOR, elements);
}

static bool flatten(vir_rewriter *r, const vir_value *inst) {
  if (inst->op == VIR_OP_CALL)
    vir_fail_missing_pass(r->b->func, inst, "inline");
  if (inst->op == VIR_OP_PARAMETERS) {
    vir_map_to(r, inst, spell_out(r->b, inst));
    return true;
  }
  if (inst->op != VIR_OP_FOR)
    return false;
  const vir_effect_table *effects = r->data;
  const vir_value *from = vir_mapped(r, vir_arg(inst, 0));
  const vir_value *to = vir_mapped(r, vir_arg(inst, 1));
  if (!vir_is_const(from) || !vir_is_const(to) ||
      r->b->body->value_count > r->b->func->body->value_count + MOST_GROWTH ||
      (to->imm - VIR_MIN(from->imm, to->imm)) / inst->imm * effects->of[inst->id].size > MOST_FLAT_SIZE)
    return false;
  vir_flatten_loop(r, inst, from->imm, to->imm);
  return true;
}

/* A solve stays, because it fails on a matrix that its `if` may be there to keep from it. */
static bool can_lift(const vir_rewriter *r, const vir_value *inst) {
  const unsigned *sources = r->data;
  if (!vir_op_is(inst->op, VIR_PURE | VIR_READS) || inst->op == VIR_OP_SOLVE || inst->op == VIR_OP_SOLVE_DAGGER ||
      inst->inbounds || (inst->op != VIR_OP_PARAMETER && (sources[inst->id] & VIR_FROM_PARAMETER)))
    return false;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_region *home = vir_mapped(r, vir_arg(inst, i))->parent;
    if (home && home->owner)
      return false;
  }
  return true;
}

static void check_input(const vir_func *model, const vir_value *inst) {
  const vir_value *index = vir_arg(inst, 0);
  if (!vir_is_const(index))
    VIR_REFUSE(model, inst,
               "the index of this parameter is not a literal, even with short loops unrolled\n"
               "note: put the parameters in a 'cvector', and take its 'component'");
  if (inst->op == VIR_OP_PARAMETER && index->imm >= model->info.parameters)
    VIR_REFUSE(model, inst, "parameter %" PRIu64 " is out of range: '%s' has parameters(%u)\nnote: they count from 0",
               index->imm, model->name, model->info.parameters);
  uint32_t width = vir_part_count(inst->type);
  if (inst->op == VIR_OP_COLUMN && (index->imm > model->info.columns || width > model->info.columns - index->imm))
    VIR_REFUSE(model, inst,
               "column %" PRIu64 " is out of range: its %s takes %u, and '%s' has columns(%u)\nnote: they count from 0",
               index->imm, inst->type->name, width, model->name, model->info.columns);
}

static bool lift(vir_rewriter *r, const vir_value *inst) {
  if (inst->op == VIR_OP_PARAMETER || inst->op == VIR_OP_COLUMN)
    check_input(r->b->func, inst);
  if (!can_lift(r, inst))
    return false;
  vir_region *cursor = r->b->region;
  r->b->region = r->b->body->region;
  vir_copy_inst(r, inst);
  r->b->region = cursor;
  return true;
}

static void run(vir_func *model, const vir_target *target) {
  vir_need_computable_shapes(model);
  vir_pass_simplify.run(model, target);
  vir_effect_table effects = vir_analyze_effects(model);
  vir_rewrite(model, flatten, &effects);
  vir_pass_simplify.run(model, target);
  vir_rewrite(model, lift, (void *)vir_analyze_sources(model));
  vir_pass_simplify.run(model, target);
  vir_pass_dce.run(model, target);
}

const vir_pass vir_pass_flatten_models = {
    .name = "flatten-models",
    .summary = "Unrolls a model's short loops, lifts its inputs out of regions, and checks their range",
    .kinds = VIR_ON_MODELS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
