/* vectorize: turns each `lanes` into a loop over gangs, with SIMD lanes for its lanes.
 *
 * Whole gangs run without a mask. The lanes that are left over run in a second loop, narrower and masked. */
#include "passes/vectorize/gang.h"

/* With fewer gangs than this, a second copy of the code costs more than the masks that it saves. */
enum { FEWEST_WHOLE_GANGS = 4 };

static void emit_gang_loop(vir_rewriter *r, const vir_value *lanes, vir_value *from, vir_value *to, uint32_t width,
                           bool is_whole) {
  vir_gang *gang = r->data;
  vir_builder *b = r->b;
  vir_analyze_gang(gang->spreads, lanes, width, &gang->ranges);
  vir_value *first = vir_loop_index(vir_begin_for(b, from, to, width, VIR_NO_VALUES));
  vir_map_to(r, vir_loop_index(lanes), first);
  gang->width = width;
  gang->mask = vir_const(b, vir_vector_type(b->context, &vir_bool, width), true);
  if (!is_whole) {
    vir_value *left = vir_splat(b, vir_sub(b, to, first), width);
    gang->mask = vir_lt(b, vir_iota(b, left->type), left);
  }
  vir_end(b, vir_rewrite_region(r, lanes->regions[0]));
  gang->mask = NULL;
}

static void vectorize_lanes(vir_rewriter *r, const vir_value *lanes) {
  vir_gang *gang = r->data;
  vir_builder *b = r->b;
  vir_value *from = vir_mapped(r, vir_arg(lanes, 0));
  vir_value *to = vir_mapped(r, vir_arg(lanes, 1));
  vir_range from_range = vir_range_of(&gang->ranges, vir_arg(lanes, 0));
  vir_range to_range = vir_range_of(&gang->ranges, vir_arg(lanes, 1));
  uint32_t most_lanes = (uint32_t)(to_range.hi - VIR_MIN(to_range.hi, from_range.lo));
  uint64_t divisor = vir_low_bits(VIR_MIN(VIR_MIN(from_range.zeros, to_range.zeros), 32)) + 1;

  bool has_subgroups = gang->effects.of[lanes->id].flags & VIR_EFFECT_SUBGROUP;
  uint32_t width = has_subgroups ? VIR_SUBGROUP_SIZE : vir_choose_width(gang, lanes, most_lanes);
  uint32_t tail_width = has_subgroups ? width : VIR_MIN(width, vir_register_lanes(gang->target));
  vir_explain_gang(gang, lanes, width, most_lanes);
  if (width == 1) {
    vir_copy_as_loop(r, lanes, from, to);
    return;
  }
  bool has_tail = divisor < width;
  if (!has_tail || width > tail_width || most_lanes >= FEWEST_WHOLE_GANGS * width) {
    vir_value *whole =
        has_tail ? vir_add(b, from, vir_build_imm(b, VIR_OP_AND, vir_sub_sat(b, to, from), ~(width - 1))) : to;
    emit_gang_loop(r, lanes, from, whole, width, true);
    from = whole;
  }
  if (has_tail)
    emit_gang_loop(r, lanes, from, to, tail_width, divisor >= tail_width);
}

static bool vectorize(vir_rewriter *r, const vir_value *inst) {
  const vir_gang *gang = r->data;
  if (gang->mask)
    vir_widen(r, inst);
  else if (inst->op == VIR_OP_LANES)
    vectorize_lanes(r, inst);
  else
    return false;
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  vir_gang gang = {
      .target = target,
      .effects = vir_analyze_effects(func),
      .ranges = vir_analyze_ranges(func, NULL, NULL),
      .spreads = VIR_SIDE_ARRAY(func->body, vir_spread),
      .uses = vir_find_uses(func),
      .ready = VIR_SIDE_ARRAY(func->body, double),
  };
  gang.quads = vir_find_quads(func, &gang.effects);
  vir_rewrite(func, vectorize, &gang);
}

const vir_pass vir_pass_vectorize = {
    .name = "vectorize",
    .summary = "Runs lanes as SIMD vectors, with masks where they diverge",
    .kinds = VIR_ON_TASKS,
    .run = run,
};
