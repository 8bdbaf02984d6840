/* lower-flush: takes the flush mode off a function for which the target has no such mode, and flushes its f32 values op
 * by op instead. The mode is for f32 alone, but a CPU's switch for it covers f64 too. A GPU may have no switch. */
#include "passes/flush.h"
#include "passes/pass.h"

static bool computes_in(const vir_value *inst, const vir_type *type) {
  return vir_obeys_flush(inst->op) &&
         (vir_lane_type(inst->type) == type || vir_lane_type(vir_arg(inst, 0)->type) == type);
}

/* Each partial result is flushed, so the lanes must be combined one at a time. */
static vir_value *fold_vector(vir_builder *b, vir_op combine, vir_value *vector) {
  vir_value *total = vir_const(b, &vir_f32, vir_identity(combine, &vir_f32));
  for (uint32_t i = 0; i < vector->type->lanes; i++)
    total = vir_flush(b, vir_build(b, combine, VIR_VALUES(total, vir_extract(b, vector, vir_const_u32(b, i)))));
  return total;
}

static vir_value *fold_subgroup(vir_builder *b, vir_op combine, vir_value *x) {
  vir_value *active = vir_build(b, VIR_OP_BALLOT, VIR_VALUES(vir_const_bool(b, true)));
  vir_value *identity = vir_const(b, &vir_f32, vir_identity(combine, &vir_f32));
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, VIR_SUBGROUP_SIZE), 1, VIR_VALUES(identity));
  vir_value *lane = vir_loop_index(loop);
  vir_value *total = vir_loop_carried(loop).items[0];
  vir_value *next =
      vir_flush(b, vir_build(b, combine, VIR_VALUES(total, vir_build(b, VIR_OP_SHUFFLE, VIR_VALUES(x, lane)))));
  vir_value *is_active = vir_convert(b, vir_build_imm(b, VIR_OP_AND, vir_shr(b, active, lane), 1), &vir_bool);
  return vir_end(b, VIR_VALUES(vir_select(b, is_active, next, total))).items[0];
}

static bool flush_inst(vir_rewriter *r, const vir_value *inst) {
  if (!computes_in(inst, &vir_f32))
    return false;
  vir_value copy = vir_remapped(r, inst);
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (!vir_obeys_flush(vir_arg(inst, i)->op)) /* What is computed is flushed there. */
      copy.args.items[i] = vir_flush(r->b, copy.args.items[i]);
  if (inst->op == VIR_OP_REDUCE)
    vir_map_to(r, inst, fold_vector(r->b, inst->combine, vir_arg(&copy, 0)));
  else if (inst->op == VIR_OP_SUBGROUP_REDUCE)
    vir_map_to(r, inst, fold_subgroup(r->b, inst->combine, vir_arg(&copy, 0)));
  else
    vir_map_to(r, inst, vir_flush(r->b, vir_emit(r->b, copy)));
  return true;
}

typedef struct search {
  const vir_func *func;
  bool computes_in_f64;
} search;

static void find_f64(const vir_value *inst, void *data) {
  search *s = data;
  if (inst->op == VIR_OP_CALL)
    vir_fail_missing_pass(s->func, inst, "inline");
  s->computes_in_f64 |= computes_in(inst, &vir_f64);
}

static bool lacks_mode(const vir_func *func, const vir_target *target) {
  search s = {func, false};
  vir_walk(func->body->region, find_f64, &s);
  if (vir_target_is_cpu(target))
    return s.computes_in_f64;
  return vir_target_has(target, VIR_CAP_DENORM32) && !vir_target_has(target, VIR_CAP_FLUSH32);
}

static void run(vir_func *func, const vir_target *target) {
  if (!(func->float_mode & VIR_FLOAT_FLUSH) || !lacks_mode(func, target))
    return;
  vir_rewrite(func, flush_inst, NULL);
  func->float_mode &= ~(unsigned)VIR_FLOAT_FLUSH;
}

const vir_pass vir_pass_lower_flush = {
    .name = "lower-flush",
    .summary = "Flushes f32 subnormals op by op where the target has no mode for it",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS,
    .run = run,
};
