/* trim-grid: sets a kernel's max_grid to leave out the workgroups that its guards make idle.
 *
 * Programs written for a GPU are launched far wider than their work, and test `id < n` or `group == 0`. The bound
 * spares those workgroups and the threads that would run them, and it lets simplify fold the guard. */
#include "analysis/ranges.h"
#include "passes/pass.h"

typedef struct survey {
  const vir_value *group_id[3], *global_id[3]; /* simplify has left one of each, at the top. */
  uint64_t last_busy[3];
} survey;

static bool shows_outside_workgroup(const vir_value *inst) {
  if (vir_op_is(inst->op, VIR_WRITES))
    return vir_buffer_root(vir_arg(inst, 0))->op == VIR_OP_PARAM;
  return vir_ops[inst->op].rule == VIR_RULE_TRAP || inst->op == VIR_OP_CALL || inst->op == VIR_OP_FOREIGN;
}

static void visit(vir_ranges *ranges, const vir_value *inst, void *data) {
  survey *s = data;
  if (!inst->parent->owner && (inst->op == VIR_OP_GROUP_ID || inst->op == VIR_OP_GLOBAL_ID))
    (inst->op == VIR_OP_GROUP_ID ? s->group_id : s->global_id)[inst->imm] = inst;
  for (unsigned axis = 0; axis < 3 && shows_outside_workgroup(inst); axis++) {
    uint64_t last = s->group_id[axis] ? vir_range_of(ranges, s->group_id[axis]).hi : UINT32_MAX;
    if (s->global_id[axis])
      last = VIR_MIN(last, vir_range_of(ranges, s->global_id[axis]).hi / ranges->func->workgroup[axis]);
    s->last_busy[axis] = VIR_MAX(s->last_busy[axis], last);
  }
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  if (func->fused > 1) /* It was trimmed before, while its guards were still plain. */
    return;
  survey s = {0};
  vir_analyze_ranges(func, visit, &s);
  for (unsigned axis = 0; axis < 3; axis++) {
    uint32_t bound = func->max_grid[axis] ? func->max_grid[axis] : VIR_MAX_GRID_LANES / func->workgroup[axis];
    if (s.last_busy[axis] + 1 < bound)
      func->max_grid[axis] = (uint32_t)s.last_busy[axis] + 1;
  }
}

const vir_pass vir_pass_trim_grid = {
    .name = "trim-grid",
    .summary = "Bounds the grid to the workgroups that can have an effect",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
