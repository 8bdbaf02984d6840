/* Tells the user what has become of the lanes, and what in them stays slow. */
#include "passes/vectorize/gang.h"

#define REMARK(gang, inst, ...) vir_explain((gang)->ranges.func, (inst)->loc, __VA_ARGS__)

static void explain_access(const vir_gang *gang, const vir_value *inst) {
  vir_spread index = gang->spreads[vir_arg(inst, 1)->id];
  const char *buffer = vir_buffer_root(vir_arg(inst, 0))->name;
  const char *way = inst->op == VIR_OP_LOAD ? "gathered" : "scattered";
  buffer = buffer ? buffer : "shared memory";
  const vir_quad *quad = vir_quad_of(gang, inst, gang->width);
  if (quad && quad->loads[quad->leader] == inst)
    REMARK(gang, inst, "'%s' is loaded four elements at a time for each lane, and transposed", buffer);
  else if (!quad && index.varies)
    REMARK(gang, inst, "'%s' is %s, as the indices of neighbouring lanes have no known distance", buffer, way);
  else if (!quad && index.stride > 1)
    REMARK(gang, inst, "'%s' is %s, as the indices of neighbouring lanes are %d apart", buffer, way,
           (int32_t)index.stride);
}

static void explain(const vir_value *inst, void *data) {
  const vir_gang *gang = data;
  bool divides = (inst->op == VIR_OP_DIV || inst->op == VIR_OP_REM) && vir_is_int(inst->type);
  if (inst->op == VIR_OP_LOAD || inst->op == VIR_OP_STORE)
    explain_access(gang, inst);
  else if (vir_ops[inst->op].rule == VIR_RULE_ATOMIC && !vir_can_merge_atomic(gang, inst))
    REMARK(gang, inst, "this atomic runs lane by lane, as %s",
           inst->op != VIR_OP_ATOMIC || gang->is_used[inst->id] ? "their order matters" : "they differ in its index");
  else if (divides && gang->spreads[inst->id].varies && !vir_is_const(vir_arg(inst, 1)))
    REMARK(gang, inst, "this division runs lane by lane, as its divisor is no literal");
  else if (inst->op == VIR_OP_IF && vir_diverges(gang->spreads, inst))
    REMARK(gang, inst, "this 'if' runs under a mask, as neighbouring lanes may disagree on its condition");
  else if (vir_is_loop(inst) && vir_diverges(gang->spreads, inst))
    REMARK(gang, inst, "this loop runs under a mask until the last lane is done, as their turns may differ");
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
  /* For scalar code, the rest tells what vectors would have cost. */
  gang->width = VIR_MAX(width, vir_register_lanes(gang->target));
  vir_analyze_gang(gang->spreads, lanes, gang->width, &gang->ranges);
  if (most_lanes > VIR_MOST_SCALAR_LANES)
    vir_walk(lanes->regions[0], explain, gang);
}
