/* hoist-invariants: marks where a model's work can leave the loop over events.
 *
 * The *frontier* is the values that one source alone touches, and that something which both touch needs. One from the
 * parameters becomes `per_call`, and one from the event `per_dataset`. lower-events then cuts the model at the marks,
 * and at the columns and parameters that are used as they are. */
#include "analysis/effects.h"
#include "analysis/slice.h"
#include "passes/hoist-invariants/hoisting.h"

typedef struct hoister {
  const vir_func *model;
  const unsigned *sources;
  bool *is_per_call, *is_per_dataset; /* By id. */
} hoister;

/* These cost nothing, and their operands may be literals, reals or repeats, which take less room. */
static bool only_gathers(const vir_value *value) {
  return value->op == VIR_OP_COMPLEX || value->op == VIR_OP_CVECTOR || value->op == VIR_OP_CMATRIX ||
         value->op == VIR_OP_SPARSE;
}

/* Literals stay where they are used, and fold. */
static bool note_frontier(const vir_value *value, void *data) {
  const hoister *h = data;
  unsigned sources = h->sources[value->id];
  if (!sources || vir_is_mixed(sources) || !vir_can_keep(h->model, value) || value->op == VIR_OP_PARAM ||
      (sources & VIR_FROM_SUM) || (only_gathers(value) && (sources & VIR_FROM_EVENT)))
    return false;
  (sources & VIR_FROM_EVENT ? h->is_per_dataset : h->is_per_call)[value->id] = true;
  return true;
}

static void find_frontier(hoister *h) {
  vir_arena *scratch = &h->model->module->context->scratch;
  const vir_region *body = h->model->body->region;
  vir_effect_table effects = vir_analyze_effects(h->model);
  VIR_LIST(vir_value *) roots = {0};
  for (uint32_t i = 0; i < body->last->args.count; i++)
    VIR_PUSH(scratch, roots, vir_arg(body->last, i));
  VIR_EACH_INST(inst, body)
    if (vir_has_side_effects(effects.of[inst->id]) && vir_is_mixed(h->sources[inst->id]))
      VIR_PUSH(scratch, roots, (vir_value *)inst);
  vir_slice(h->model, (vir_values){roots.items, (uint32_t)roots.count}, note_frontier, h);
}

static void mark(vir_rewriter *r, const vir_value *old) {
  const hoister *h = r->data;
  vir_op op = h->is_per_call[old->id] ? VIR_OP_PER_CALL : VIR_OP_PER_DATASET;
  bool is_cut_already = old->op == op || old->op == VIR_OP_COLUMN || old->op == VIR_OP_PARAMETER;
  if ((h->is_per_call[old->id] || h->is_per_dataset[old->id]) && !is_cut_already)
    vir_map_to(r, old, vir_build(r->b, op, VIR_VALUES(vir_mapped(r, old))));
}

static bool copy_and_mark(vir_rewriter *r, const vir_value *inst) {
  vir_copy_inst(r, inst);
  mark(r, inst);
  for (uint32_t i = 0; i < inst->results.count; i++)
    mark(r, inst->results.items[i]);
  return true;
}

static void run(vir_func *model, const vir_target *target) {
  vir_need_computable_shapes(model);
  vir_form_solve_rows(model);
  vir_regroup_factors(model);
  vir_pass_simplify.run(model, target);
  vir_pass_dce.run(model, target);

  hoister h = {model, vir_analyze_sources(model), VIR_SIDE_ARRAY(model->body, bool), VIR_SIDE_ARRAY(model->body, bool)};
  find_frontier(&h);
  h.is_per_dataset = vir_choose_cache(model, h.sources, h.is_per_dataset);
  vir_rewrite(model, copy_and_mark, &h);
}

const vir_pass vir_pass_hoist_invariants = {
    .name = "hoist-invariants",
    .summary = "Marks what a model computes once a call, and what it caches once a data set",
    .kinds = VIR_ON_MODELS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
