/* preload-rows: where each lane walks along a row of its own, loads four elements of it at a time.
 *
 * vectorize can do those four as one plain load for each lane and a transposition, where each alone would be a gather.
 * The loads may move up, since every load has a result and the lanes do not write the buffer. */
#include "analysis/effects.h"
#include "analysis/slope.h"
#include "analysis/uniformity.h"
#include "passes/pass.h"
#include "passes/turns.h"
#include "passes/vectorize/quads.h"

enum { MOST_ROWS = 4, LARGEST_COPIED_BODY = 32, LARGEST_BODY = 600 };

typedef struct rows {
  const vir_value *loads[MOST_ROWS];
  uint32_t count;
} rows;

typedef struct preloader {
  vir_effect_table effects;
  vir_ranges ranges;
  vir_spread *spreads;
  const vir_target *target;
  const vir_value *lanes; /* That the search is in. */
  rows **of_loop;         /* By id. */
  vir_value **preloaded;  /* By the id of a load: what stands for it in the turn that is being built. */
  bool has_any;
} preloader;

/* Planning */

static bool walks_row(const preloader *p, const vir_value *loop, const vir_value *inst) {
  if (!vir_can_join_quad(&p->effects, p->lanes, inst) || !vir_is_outside(loop, vir_arg(inst, 0)))
    return false;
  vir_spread spread = p->spreads[vir_arg(inst, 1)->id];
  vir_slope slope = vir_slope_of(loop, vir_arg(inst, 1));
  return !vir_is_uniform(spread) && !vir_is_consecutive(spread) && slope.kind == VIR_SLOPE_LITERAL && slope.step == 1;
}

static void find_rows(const preloader *p, const vir_value *loop, const vir_region *region, rows *found) {
  VIR_EACH_INST(inst, region) {
    if (found->count < MOST_ROWS && walks_row(p, loop, inst))
      found->loads[found->count++] = inst;
    for (int arm = 0; inst->op == VIR_OP_IF && arm < 2; arm++)
      find_rows(p, loop, inst->regions[arm], found);
  }
}

static bool plan_loop(preloader *p, const vir_value *loop) {
  if (loop->imm > UINT16_MAX || vir_diverges(p->spreads, loop) || p->effects.of[loop->id].size > LARGEST_BODY ||
      vir_turns_of(&p->ranges, loop).hi < VIR_QUAD)
    return false;
  rows found = {0};
  find_rows(p, loop, loop->regions[0], &found);
  if (found.count)
    p->of_loop[loop->id] = (rows *)vir_copy_bytes(&p->ranges.func->module->context->scratch, &found, sizeof found);
  return found.count;
}

/* Returns whether a loop in the region is taken. Those around it are then not, as each copies its body. */
static bool plan_region(preloader *p, const vir_region *region) {
  bool is_any_taken = false;
  VIR_EACH_INST(inst, region) {
    bool is_taken = false;
    VIR_EACH_REGION(inner, inst)
      is_taken |= plan_region(p, inner);
    is_any_taken |= is_taken || (inst->op == VIR_OP_FOR && plan_loop(p, inst));
  }
  return is_any_taken;
}

static void plan_lanes(const vir_value *inst, void *data) {
  preloader *p = data;
  unsigned flags = p->effects.of[inst->id].flags;
  if (inst->op != VIR_OP_LANES || (flags & VIR_EFFECT_SUBGROUP) || vir_turns_of(&p->ranges, inst).hi < VIR_QUAD)
    return;
  p->lanes = inst;
  vir_analyze_gang(p->spreads, inst, vir_register_lanes(p->target), &p->ranges);
  p->has_any |= plan_region(p, inst->regions[0]);
}

/* Rewriting */

/* A value with a known slope, in the turn that the loop's index is mapped to. */
static vir_value *compute_early(vir_rewriter *r, const vir_value *loop, const vir_value *value) {
  if (vir_is_outside(loop, value) || value == vir_loop_index(loop))
    return vir_mapped(r, value);
  vir_value *x = compute_early(r, loop, vir_arg(value, 0));
  return vir_build(r->b, value->op, VIR_VALUES(x, compute_early(r, loop, vir_arg(value, 1))));
}

/* The elements of each row for four turns from `first`: those of the first turn, then of the second, and so on. */
static vir_values load_quads(vir_rewriter *r, const vir_value *loop, const rows *found, vir_value *first) {
  vir_values elements = vir_new_values(r->b, VIR_QUAD * found->count);
  vir_map_to(r, vir_loop_index(loop), first);
  for (uint32_t row = 0; row < found->count; row++) {
    const vir_value *load = found->loads[row];
    r->b->loc = load->loc;
    vir_value *index = compute_early(r, loop, vir_arg(load, 1));
    for (uint32_t turn = 0; turn < VIR_QUAD; turn++)
      elements.items[turn * found->count + row] =
          vir_load(r->b, vir_mapped(r, vir_arg(load, 0)), vir_build_imm(r->b, VIR_OP_ADD, index, turn));
  }
  return elements;
}

/* Returns the next carried values. Without `elements`, the turn loads for itself. */
static vir_values emit_turn(vir_rewriter *r, const vir_value *loop, vir_value *index, vir_values carried,
                            vir_value **elements) {
  const preloader *p = r->data;
  const rows *found = p->of_loop[loop->id];
  for (uint32_t row = 0; row < found->count; row++)
    p->preloaded[found->loads[row]->id] = elements ? elements[row] : NULL;
  return vir_rewrite_turn(r, loop, index, carried);
}

/* A long body stays a loop, which also carries the elements, and moves them up by one in each turn. */
static vir_values roll_turns(vir_rewriter *r, const vir_value *loop, vir_value *first, vir_values carried,
                             vir_values elements) {
  vir_builder *b = r->b;
  uint32_t by_turn = elements.count / VIR_QUAD;
  vir_values state = vir_new_values(b, carried.count + elements.count);
  for (uint32_t i = 0; i < state.count; i++)
    state.items[i] = i < carried.count ? carried.items[i] : elements.items[i - carried.count];
  uint32_t step = (uint32_t)loop->imm;
  vir_value *turns = vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, VIR_QUAD * step), step, state);
  vir_value **own = vir_loop_carried(turns).items;
  vir_values nexts = emit_turn(r, loop, vir_add(b, first, vir_loop_index(turns)), (vir_values){own, carried.count},
                               own + carried.count);
  for (uint32_t i = 0; i < state.count; i++)
    state.items[i] = i < carried.count ? nexts.items[i] : own[i + by_turn < state.count ? i + by_turn : i];
  return (vir_values){vir_end(b, state).items, carried.count};
}

static vir_values emit_four_turns(vir_rewriter *r, const vir_value *loop, vir_value *first, vir_values carried) {
  const preloader *p = r->data;
  const rows *found = p->of_loop[loop->id];
  vir_values elements = load_quads(r, loop, found, first);
  if (p->effects.of[loop->id].size > LARGEST_COPIED_BODY)
    return roll_turns(r, loop, first, carried, elements);
  for (size_t turn = 0; turn < VIR_QUAD; turn++)
    carried = emit_turn(r, loop, vir_build_imm(r->b, VIR_OP_ADD, first, turn * loop->imm), carried,
                        elements.items + turn * found->count);
  return carried;
}

static void preload_in_loop(vir_rewriter *r, const vir_value *loop) {
  vir_builder *b = r->b;
  uint32_t step = (uint32_t)loop->imm;
  uint32_t long_step = VIR_QUAD * step;
  vir_value *from = vir_mapped(r, vir_arg(loop, 0));
  vir_value *to = vir_mapped(r, vir_arg(loop, 1));
  vir_value *fours = vir_build_imm(b, VIR_OP_DIV, vir_sub_sat(b, to, from), long_step);
  vir_value *whole = vir_add(b, from, vir_build_imm(b, VIR_OP_MUL, fours, long_step));
  vir_value *main = vir_begin_for(b, from, whole, long_step, vir_mapped_all(r, vir_loop_inits(loop)));
  vir_values carried = vir_end(b, emit_four_turns(r, loop, vir_loop_index(main), vir_loop_carried(main)));
  b->loc = loop->loc;
  vir_value *rest = vir_begin_for(b, whole, to, step, carried);
  vir_map_all(r, loop->results, vir_end(b, emit_turn(r, loop, vir_loop_index(rest), vir_loop_carried(rest), NULL)));
}

static bool preload(vir_rewriter *r, const vir_value *inst) {
  const preloader *p = r->data;
  if (p->of_loop[inst->id])
    preload_in_loop(r, inst);
  else if (p->preloaded[inst->id])
    vir_map_to(r, inst, p->preloaded[inst->id]);
  else
    return false;
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  preloader p = {.effects = vir_analyze_effects(func),
                 .ranges = vir_analyze_ranges(func, NULL, NULL),
                 .spreads = VIR_SIDE_ARRAY(func->body, vir_spread),
                 .target = target,
                 .of_loop = VIR_SIDE_ARRAY(func->body, rows *),
                 .preloaded = VIR_SIDE_ARRAY(func->body, vir_value *)};
  vir_walk(func->body->region, plan_lanes, &p);
  if (p.has_any)
    vir_rewrite(func, preload, &p);
}

const vir_pass vir_pass_preload_rows = {
    .name = "preload-rows",
    .summary = "Loads four elements at a time where each lane walks its own row, for vectorize to transpose",
    .kinds = VIR_ON_TASKS,
    .run = run,
};
