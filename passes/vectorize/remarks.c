/* Tells the user what has become of the lanes, and what in them stays slow. */
#include "passes/vectorize/gang.h"

#define REMARK(gang, inst, ...) vir_explain((gang)->ranges.func, (inst)->loc, __VA_ARGS__)

typedef struct explainer {
  const vir_gang *gang;
  const char *is; /* For scalar code "would be", as the remarks then tell what vectors would have cost. */
} explainer;

static void explain_access(const explainer *e, const vir_value *inst) {
  const vir_gang *gang = e->gang;
  vir_spread index = gang->spreads[vir_arg(inst, 1)->id];
  const char *name = vir_buffer_root(vir_arg(inst, 0))->name;
  vir_arena *scratch = &gang->ranges.func->module->context->scratch;
  const char *buffer = name ? vir_format(scratch, "'%s'", name) : "a buffer";
  const char *way = inst->op == VIR_OP_LOAD ? "gathered" : "scattered";
  const vir_quad *quad = vir_quad_of(gang, inst, gang->width);
  if (quad && quad->loads[quad->leader] == inst)
    REMARK(gang, inst, "%s %s loaded four elements at a time for each lane, and transposed", buffer, e->is);
  else if (!quad && index.varies)
    REMARK(gang, inst, "%s %s %s, as the indices of neighbouring lanes have no known distance", buffer, e->is, way);
  else if (!quad && index.stride > 1)
    REMARK(gang, inst, "%s %s %s, as the indices of neighbouring lanes are %d apart", buffer, e->is, way,
           (int32_t)index.stride);
}

static void explain(const vir_value *inst, void *data) {
  const explainer *e = data;
  const vir_gang *gang = e->gang;
  bool divides = (inst->op == VIR_OP_DIV || inst->op == VIR_OP_REM) && vir_is_int(inst->type);
  if (inst->op == VIR_OP_LOAD || inst->op == VIR_OP_STORE)
    explain_access(e, inst);
  else if (vir_is_atomic(inst) && !vir_can_merge_atomic(gang, inst))
    REMARK(gang, inst, "this atomic %s run lane by lane, as %s", e->is,
           inst->op != VIR_OP_ATOMIC || gang->uses[inst->id].count ? "the order of the lanes matters"
                                                                   : "the lanes may differ in its index");
  else if (divides && gang->spreads[inst->id].varies && !vir_is_const(vir_arg(inst, 1)))
    REMARK(gang, inst, "this division %s run lane by lane, as its divisor is no literal", e->is);
  else if (inst->op == VIR_OP_IF && vir_diverges(gang->spreads, inst))
    REMARK(gang, inst, "this 'if' %s run under a mask, as neighbouring lanes may disagree on its condition", e->is);
  else if (vir_is_loop(inst) && vir_diverges(gang->spreads, inst))
    REMARK(gang, inst, "this loop %s run under a mask until the last lane is done, as their turns may differ", e->is);
}

void vir_explain_gang(vir_gang *gang, const vir_value *lanes, uint32_t width, uint32_t most_lanes) {
  if (!gang->ranges.func->module->context->explains)
    return;
  if (width > 1)
    REMARK(gang, lanes, "vectorized: %u lanes run together", width);
  else if (most_lanes <= VIR_MOST_SCALAR_LANES)
    REMARK(gang, lanes, "scalar code, as at most %u of the lanes have work here", most_lanes);
  else
    REMARK(gang, lanes, "scalar code, as vectors would be no faster, or too much code");
  gang->width = width > 1 ? width : vir_register_lanes(gang->target);
  vir_analyze_gang(gang->spreads, lanes, gang->width, &gang->ranges);
  if (most_lanes > VIR_MOST_SCALAR_LANES)
    vir_walk(lanes->regions[0], explain, &(explainer){gang, width > 1 ? "is" : "would be"});
}
