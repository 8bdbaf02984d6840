#include "analysis/classes.h"

static unsigned own_sources(const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_COLUMN:
  case VIR_OP_EVENT_ID: return VIR_FROM_EVENT;
  case VIR_OP_PARAMETERS:
  case VIR_OP_PARAMETER: return VIR_FROM_PARAMETER;
  case VIR_OP_OVER_EVENTS: return VIR_FROM_SUM | VIR_FROM_PARAMETER;
  default: return 0;
  }
}

static unsigned join(const unsigned *sources, vir_values values) {
  unsigned all = 0;
  for (uint32_t i = 0; i < values.count; i++)
    all |= sources[values.items[i]->id];
  return all;
}

static void give(unsigned *sources, vir_values values, unsigned bits) {
  for (uint32_t i = 0; i < values.count; i++)
    sources[values.items[i]->id] = bits;
}

/* `outermost` is the op at the top level that holds the region, if one does. Returns the sources of all in it. */
static unsigned sweep(unsigned *sources, const vir_region *region, const vir_value *outermost) {
  unsigned all = 0;
  for (const vir_value *inst = region->first; inst; inst = inst->next) {
    const vir_value *top = outermost ? outermost : inst;
    unsigned bits = own_sources(inst) | (inst->op == VIR_OP_OVER_EVENTS ? 0 : join(sources, inst->args));
    if (vir_is_loop(inst))
      give(sources, vir_loop_carried(inst), sources[top->id]);
    if (inst->op == VIR_OP_FOR)
      sources[vir_loop_index(inst)->id] = join(sources, (vir_values){inst->args.items, 2});
    VIR_EACH_REGION(inner, inst)
      bits |= sweep(sources, inner, top);
    sources[inst->id] = bits;
    give(sources, inst->results, bits);
    all |= bits;
  }
  return all;
}

/* The first sweep settles the ops at the top level, and the second hands that to the values which their loops carry. */
const unsigned *vir_analyze_sources(const vir_func *model) {
  unsigned *sources = VIR_SIDE_ARRAY(model->body, unsigned);
  give(sources, model->body->region->params, VIR_FROM_ARGUMENT);
  sweep(sources, model->body->region, NULL);
  sweep(sources, model->body->region, NULL);
  return sources;
}
