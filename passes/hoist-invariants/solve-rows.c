/* Component i of solve(A, b) is row i of the inverse of A, times b: n multiplications for each call, and not n^3 / 3.
 */
#include "passes/hoist-invariants/hoisting.h"

/* Of a solution that is used as a whole, and so needs all the rows. */
enum { MOST_ROWS = 16 };

typedef struct former {
  const unsigned *sources;
  bool *is_used_whole; /* By id. */
} former;

static bool takes_one_component(const vir_value *inst) {
  return inst->op == VIR_OP_COMPONENT && vir_is_const_below(vir_arg(inst, 1), vir_arg(inst, 0)->type->rows);
}

static void note_whole_uses(const vir_value *inst, void *data) {
  const former *f = data;
  for (uint32_t i = 0; i < inst->args.count && !takes_one_component(inst); i++)
    f->is_used_whole[vir_arg(inst, i)->id] = true;
}

static bool becomes_rows(const former *f, const vir_value *solve) {
  return solve->op == VIR_OP_SOLVE && !solve->parent->owner && vir_is_mixed(f->sources[solve->id]) &&
         !(f->sources[vir_arg(solve, 0)->id] & VIR_FROM_PARAMETER) &&
         (!f->is_used_whole[solve->id] || solve->type->rows <= MOST_ROWS);
}

static vir_value *component_by_row(vir_rewriter *r, const vir_value *solve, uint64_t index) {
  vir_builder *b = r->b;
  vir_builder top = *b;
  top.region = b->body->region;
  top.loc = solve->loc;
  vir_values entry = VIR_VALUES(vir_const_u64(b, index), vir_const_float(b, solve->type->element, 1));
  vir_value *unit = vir_build_typed(&top, VIR_OP_SPARSE, solve->type, entry);
  vir_value *column = vir_build(&top, VIR_OP_SOLVE_DAGGER, VIR_VALUES(vir_mapped(r, vir_arg(solve, 0)), unit));
  vir_value *row = vir_build(&top, VIR_OP_DAGGER, VIR_VALUES(column));
  row->name = "row";
  vir_value *right = vir_mapped(r, vir_arg(solve, 1));
  if (right->op != VIR_OP_CVECTOR)
    return vir_build(b, VIR_OP_DOT, VIR_VALUES(row, right));
  return vir_build(b, VIR_OP_SOLVE_ROW, vir_prepend(b, row, right->args));
}

static bool form(vir_rewriter *r, const vir_value *inst) {
  const former *f = r->data;
  if (takes_one_component(inst) && becomes_rows(f, vir_arg(inst, 0))) {
    vir_map_to(r, inst, component_by_row(r, vir_arg(inst, 0), vir_arg(inst, 1)->imm));
    return true;
  }
  if (!becomes_rows(f, inst))
    return false;
  if (f->is_used_whole[inst->id]) {
    vir_values components = vir_new_values(r->b, vir_element_count(inst->type));
    for (uint32_t i = 0; i < components.count; i++)
      components.items[i] = component_by_row(r, inst, i);
    vir_map_to(r, inst,
               components.count ? vir_build(r->b, VIR_OP_CVECTOR, components) : vir_shaped_zero(r->b, inst->type));
  }
  return true;
}

void vir_form_solve_rows(vir_func *model) {
  former f = {vir_analyze_sources(model), VIR_SIDE_ARRAY(model->body, bool)};
  vir_walk(model->body->region, note_whole_uses, &f);
  vir_rewrite(model, form, &f);
}
