/* widen-carries: makes loops carry a u32 in place of each bool, on a target with `boolloopbug`.
 *
 * The compiler of such a driver crashes on some loops whose header has an OpPhi of a bool. The condition of a `while`
 * has not been seen to do that, and stays. */
#include "passes/pass.h"

static bool is_truth(const vir_value *value) { return vir_lane_type(value->type) == &vir_bool; }

static bool carries_truth(const vir_value *inst) {
  for (uint32_t i = 0; vir_is_loop(inst) && i < inst->results.count; i++)
    if (is_truth(inst->results.items[i]))
      return true;
  return false;
}

/* `values` ends with what the loop carries. */
static vir_values widened(vir_builder *b, const vir_value *loop, vir_values values) {
  for (uint32_t i = values.count - loop->results.count; i < values.count; i++)
    if (is_truth(values.items[i]))
      values.items[i] = vir_convert(b, values.items[i], &vir_u32);
  return values;
}

static void map_narrowed(vir_rewriter *r, vir_values old, vir_values wide) {
  for (uint32_t i = 0; i < old.count; i++)
    vir_map_to(r, old.items[i], is_truth(old.items[i]) ? vir_convert(r->b, wide.items[i], &vir_bool) : wide.items[i]);
}

static bool rewrite(vir_rewriter *r, const vir_value *loop) {
  if (!carries_truth(loop))
    return false;
  vir_value head = vir_remapped(r, loop);
  head.args = widened(r->b, loop, head.args);
  map_narrowed(r, loop->regions[0]->params, vir_begin(r->b, head)->regions[0]->params);
  vir_values nexts = widened(r->b, loop, vir_rewrite_region(r, loop->regions[0]));
  map_narrowed(r, loop->results, vir_end(r->b, nexts));
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  if (vir_target_has(target, VIR_CAP_BOOL_LOOP_BUG) && vir_holds(func->body->region, carries_truth))
    vir_rewrite(func, rewrite, NULL);
}

const vir_pass vir_pass_widen_carries = {
    .name = "widen-carries",
    .summary = "Makes loops carry a u32 in place of each bool, where a driver may crash on those",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
