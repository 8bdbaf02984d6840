#include "analysis/slice.h"

typedef struct input_search {
  uint32_t depth;
  void (*visit)(const vir_value *input, void *data);
  void *data;
} input_search;

static void visit_operands(const vir_value *inst, void *data) {
  const input_search *search = data;
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (!vir_is_const(vir_arg(inst, i)) && vir_arg(inst, i)->parent->depth <= search->depth)
      search->visit(vir_arg(inst, i), search->data);
}

void vir_visit_inputs(const vir_value *inst, void (*visit)(const vir_value *input, void *data), void *data) {
  input_search search = {inst->parent->depth, visit, data};
  visit_operands(inst, &search);
  VIR_EACH_REGION(inner, inst)
    vir_walk(inner, visit_operands, &search);
}

typedef struct slicer {
  vir_arena *scratch;
  bool *is_in;
  VIR_LIST(const vir_value *) unvisited;
} slicer;

static void reach(const vir_value *value, void *data) {
  slicer *s = data;
  if (!s->is_in[value->id] && !vir_is_const(value))
    VIR_PUSH(s->scratch, s->unvisited, value);
  s->is_in[value->id] = true;
}

const bool *vir_slice(const vir_func *func, vir_values roots, vir_slice_cut cut, void *data) {
  slicer s = {.scratch = &func->module->context->scratch, .is_in = VIR_SIDE_ARRAY(func->body, bool)};
  for (uint32_t i = 0; i < roots.count; i++)
    reach(roots.items[i], &s);
  while (s.unvisited.count) {
    const vir_value *value = s.unvisited.items[--s.unvisited.count];
    if (cut(value, data))
      continue;
    if (value->op == VIR_OP_RESULT)
      reach(value->owner, &s);
    else
      vir_visit_inputs(value, reach, &s);
  }
  return s.is_in;
}
