/* Rewrites one lane's ops for a whole gang.
 *
 * What is uniform stays scalar, and its branches stay branches. An index with a stride of 1 makes a plain vector
 * access. Where lanes diverge, the gang takes all ways under a mask, and skips those that no lane takes. */
#include "passes/vectorize/gang.h"

/* An arm of pure ops up to this size costs less than the test that would skip it. */
enum { MOST_UNTESTED = 16 };

static vir_gang *gang_of(const vir_rewriter *r) { return r->data; }
static vir_spread spread_of(const vir_rewriter *r, const vir_value *old) { return gang_of(r)->spreads[old->id]; }
static bool is_uniform(const vir_rewriter *r, const vir_value *old) { return vir_is_uniform(spread_of(r, old)); }

static vir_value *splat_const(vir_rewriter *r, const vir_type *type, uint64_t bits) {
  return vir_splat(r->b, vir_const(r->b, type, bits), gang_of(r)->width);
}

/* The vector of an old value. simplify and hoist share and move the copies. */
static vir_value *wide(vir_rewriter *r, const vir_value *old) {
  vir_spread spread = spread_of(r, old);
  vir_value *value = vir_splat(r->b, vir_mapped(r, old), gang_of(r)->width);
  if (spread.varies || spread.stride == 0)
    return value;
  return vir_add(r->b, value, vir_build_imm(r->b, VIR_OP_MUL, vir_iota(r->b, value->type), spread.stride));
}

/* The last of `values` stand for `like`, and are vectors where those vary. The others stay as they are mapped. */
static vir_values shaped_like(vir_rewriter *r, vir_values values, vir_values like) {
  vir_values shaped = vir_mapped_all(r, values);
  for (uint32_t i = 0, fixed = values.count - like.count; i < like.count; i++)
    if (!is_uniform(r, like.items[i]))
      shaped.items[fixed + i] = wide(r, values.items[fixed + i]);
  return shaped;
}

/* An old value in the active lanes, and `bits` in the others. */
static vir_value *active_or(vir_rewriter *r, const vir_value *old, uint64_t bits) {
  return vir_select(r->b, gang_of(r)->mask, wide(r, old), splat_const(r, old->type, bits));
}

static vir_value *mask_bits(vir_builder *b, vir_value *mask) {
  return vir_build(b, VIR_OP_MASK_BITS, VIR_VALUES(mask));
}
static vir_value *lowest_lane(vir_builder *b, vir_value *bits) { return vir_convert(b, vir_ctz(b, bits), &vir_u32); }
static vir_value *highest_lane(vir_builder *b, vir_value *bits) {
  return vir_build_imm(b, VIR_OP_XOR, vir_convert(b, vir_clz(b, bits), &vir_u32), 63);
}

static vir_value *in_lane(vir_rewriter *r, const vir_value *old, vir_value *lane) {
  return is_uniform(r, old) ? vir_mapped(r, old) : vir_extract(r->b, wide(r, old), lane);
}

/* Builds the scalar op of one lane. */
static vir_value *emit_for_lane(vir_rewriter *r, const vir_value *inst, vir_value *lane) {
  vir_value scalar = vir_remapped(r, inst);
  for (uint32_t i = 0; i < inst->args.count; i++)
    scalar.args.items[i] = in_lane(r, vir_arg(inst, i), lane);
  return vir_emit(r->b, scalar);
}

/* Memory */

/* A long gang outlasts the CPU's window, so the loads of the next cannot start early unless it asks for them. */
static void prefetch_ahead(vir_rewriter *r, const vir_value *load) {
  enum { LONG_GANG = 256, GANGS_AHEAD = 8, LINE_BITS = 512 };
  const vir_gang *gang = gang_of(r);
  vir_effects effects = gang->effects.of[load->parent->owner->id];
  bool is_long = effects.size * gang->width / vir_register_lanes(gang->target) >= LONG_GANG;
  if (load->parent->owner->op != VIR_OP_LANES || !is_long || vir_buffer_root(vir_arg(load, 0))->op != VIR_OP_PARAM)
    return;
  for (uint64_t lane = 0; lane < gang->width; lane += LINE_BITS / load->type->bits) {
    vir_value *index =
        vir_build_imm(r->b, VIR_OP_ADD, vir_mapped(r, vir_arg(load, 1)), GANGS_AHEAD * gang->width + lane);
    vir_build(r->b, VIR_OP_PREFETCH, VIR_VALUES(vir_mapped(r, vir_arg(load, 0)), index));
  }
}

/* The values of the quad's loads, in order. `first` are the indices of its first element. */
static vir_values gather_quad(vir_rewriter *r, const vir_quad *quad, vir_value *first, bool is_inside) {
  vir_values values = {vir_new_values(r->b, VIR_QUAD).items, 0};
  for (uint32_t i = 0; i < VIR_QUAD; i++) {
    if (!quad->loads[i])
      continue;
    vir_values args =
        VIR_VALUES(vir_mapped(r, vir_arg(quad->loads[i], 0)), first, gang_of(r)->mask, vir_const_u32(r->b, i));
    values.items[values.count++] =
        vir_emit(r->b, (vir_value){.op = VIR_OP_GATHER_QUAD, .args = args, .inbounds = is_inside});
  }
  return values;
}

/* Maps all the quad's loads. Near the end of the buffer, lower-access makes plain gathers of them. */
static void widen_quad(vir_rewriter *r, const vir_quad *quad) {
  vir_builder *b = r->b;
  const vir_value *leader = quad->loads[quad->leader];
  const vir_value *last = quad->loads[VIR_QUAD - 1];
  vir_value *first = vir_build_imm(b, VIR_OP_SUB, wide(r, vir_arg(leader, 1)), quad->leader);
  vir_value *fits = vir_const_bool(b, true);
  if (!vir_is_const_of(gang_of(r)->mask, true) || !quad->loads[0]->inbounds || !last || !last->inbounds) {
    vir_value *room = vir_build_imm(b, VIR_OP_SUB_SAT, vir_len(b, vir_mapped(r, vir_arg(leader, 0))), VIR_QUAD - 1);
    fits = vir_reduce(b, VIR_OP_AND, vir_lt(b, first, vir_splat(b, room, gang_of(r)->width)));
  }
  vir_begin_if(b, fits);
  vir_else(b, gather_quad(r, quad, first, true));
  vir_value **values = vir_end(b, gather_quad(r, quad, first, false)).items;
  for (uint32_t i = 0; i < VIR_QUAD; i++)
    if (quad->loads[i])
      vir_map_to(r, quad->loads[i], *values++);
}

static vir_value *widen_access(vir_rewriter *r, const vir_value *inst) {
  vir_value *mask = gang_of(r)->mask;
  const vir_value *index = vir_arg(inst, 1);
  bool is_store = inst->op == VIR_OP_STORE;
  if (is_uniform(r, index)) /* The last writer wins. */
    return emit_for_lane(r, inst, is_store ? highest_lane(r->b, mask_bits(r->b, mask)) : NULL);
  const vir_quad *quad = vir_quad_of(gang_of(r), inst, gang_of(r)->width);
  if (quad && quad->loads[quad->leader] == inst)
    widen_quad(r, quad);
  if (quad)
    return vir_mapped(r, inst);
  bool contiguous = vir_is_consecutive(spread_of(r, index));
  if (contiguous && inst->op == VIR_OP_LOAD)
    prefetch_ahead(r, inst);
  vir_value *buffer = vir_mapped(r, vir_arg(inst, 0));
  vir_value *at = contiguous ? vir_mapped(r, index) : wide(r, index);
  vir_value access = {.op = contiguous ? VIR_OP_VLOAD : VIR_OP_GATHER, .inbounds = inst->inbounds};
  if (is_store)
    access.op = contiguous ? VIR_OP_VSTORE : VIR_OP_SCATTER;
  access.args = is_store ? VIR_VALUES(buffer, at, mask, wide(r, vir_arg(inst, 2))) : VIR_VALUES(buffer, at, mask);
  return vir_emit(r->b, access);
}

static vir_value *widen_atomic(vir_rewriter *r, const vir_value *inst) {
  vir_builder *b = r->b;
  if (vir_can_merge_atomic(gang_of(r), inst)) {
    vir_value merged = vir_remapped(r, inst);
    merged.args.items[2] =
        vir_reduce(b, inst->combine, active_or(r, vir_arg(inst, 2), vir_identity(inst->combine, inst->type)));
    return vir_emit(b, merged);
  }
  vir_values inits = VIR_VALUES(mask_bits(b, gang_of(r)->mask), splat_const(r, inst->type, 0));
  vir_values carried = vir_loop_carried(vir_begin_while(b, vir_const_bool(b, true), inits));
  vir_value *waiting = carried.items[0];
  vir_value *lane = lowest_lane(b, waiting);
  vir_value *olds = vir_build(b, VIR_OP_INSERT, VIR_VALUES(carried.items[1], lane, emit_for_lane(r, inst, lane)));
  waiting = vir_and(b, waiting, vir_build_imm(b, VIR_OP_SUB, waiting, 1));
  return vir_end(b, VIR_VALUES(vir_build_imm(b, VIR_OP_NE, waiting, 0), waiting, olds)).items[1];
}

/* Control */

static void widen_body(vir_rewriter *r, const vir_region *region, vir_value *mask) {
  vir_value *outer = gang_of(r)->mask;
  gang_of(r)->mask = mask;
  vir_rewrite_region(r, region);
  gang_of(r)->mask = outer;
}

static void widen_uniform_control(vir_rewriter *r, const vir_value *inst) {
  vir_value op = *inst;
  op.args = shaped_like(r, inst->args, vir_is_loop(inst) ? inst->results : VIR_NO_VALUES);
  vir_begin(r->b, op);
  vir_map_all(r, inst->regions[0]->params, r->b->region->params);
  vir_values yields = VIR_NO_VALUES;
  VIR_EACH_REGION(region, inst) {
    if (region == inst->regions[1])
      vir_else(r->b, yields);
    vir_rewrite_region(r, region);
    yields = shaped_like(r, region->last->args, inst->results);
  }
  vir_map_all(r, inst->results, vir_end(r->b, yields));
}

/* Returns the arm's yields, which mean nothing in the lanes outside `condition`. */
static vir_values widen_arm(vir_rewriter *r, const vir_region *arm, vir_value *condition) {
  vir_builder *b = r->b;
  vir_effects effects = vir_region_effects(&gang_of(r)->effects, arm);
  bool is_tested = effects.flags || effects.reads || effects.writes || effects.size > MOST_UNTESTED;
  vir_value *mask = vir_and(b, gang_of(r)->mask, condition);
  if (is_tested)
    vir_begin_if(b, vir_reduce(b, VIR_OP_OR, mask));
  widen_body(r, arm, mask);
  vir_values yields = shaped_like(r, arm->last->args, arm->owner->results);
  if (!is_tested)
    return yields;
  vir_else(b, yields);
  for (uint32_t i = 0; i < yields.count; i++)
    yields.items[i] = vir_const(b, yields.items[i]->type, 0);
  return vir_end(b, yields);
}

static void widen_divergent_if(vir_rewriter *r, const vir_value *inst) {
  vir_value *condition = wide(r, vir_arg(inst, 0));
  vir_values first = widen_arm(r, inst->regions[0], condition);
  vir_values second = widen_arm(r, inst->regions[1], vir_not(r->b, condition));
  for (uint32_t i = 0; i < first.count; i++)
    vir_map_to(r, inst->results.items[i], vir_select(r->b, condition, first.items[i], second.items[i]));
}

/* Rewrites a turn for the lanes in `mask`. Returns the next carried values, in which the other lanes keep theirs. */
static vir_values widen_turn(vir_rewriter *r, const vir_value *loop, vir_values carried, vir_value *mask) {
  vir_map_all(r, vir_loop_carried(loop), carried);
  widen_body(r, loop->regions[0], mask);
  vir_values nexts = shaped_like(r, vir_loop_nexts(loop), loop->results);
  for (uint32_t i = 0; i < nexts.count; i++)
    nexts.items[i] = vir_select(r->b, mask, nexts.items[i], carried.items[i]);
  return nexts;
}

/* One scalar counts the distance from each lane's own start, so the index keeps the stride of the start. */
static void widen_divergent_for(vir_rewriter *r, const vir_value *loop) {
  vir_builder *b = r->b;
  vir_value *lengths = vir_sub_sat(b, active_or(r, vir_arg(loop, 1), 0), wide(r, vir_arg(loop, 0)));
  vir_values inits = shaped_like(r, vir_loop_inits(loop), loop->results);
  vir_value *wide_loop =
      vir_begin_for(b, vir_const_u32(b, 0), vir_reduce(b, VIR_OP_MAX, lengths), (uint32_t)loop->imm, inits);
  vir_value *distance = vir_loop_index(wide_loop);
  vir_value *from = vir_mapped(r, vir_arg(loop, 0));
  vir_map_to(r, vir_loop_index(loop), vir_add(b, from, vir_splat(b, distance, from->type->lanes)));
  vir_value *mask = vir_lt(b, vir_splat(b, distance, gang_of(r)->width), lengths);
  vir_map_all(r, loop->results, vir_end(b, widen_turn(r, loop, vir_loop_carried(wide_loop), mask)));
}

static void widen_divergent_while(vir_rewriter *r, const vir_value *loop) {
  vir_builder *b = r->b;
  vir_value *mask = vir_and(b, gang_of(r)->mask, wide(r, vir_arg(loop, 0)));
  vir_values inits = vir_prepend(b, mask, shaped_like(r, vir_loop_inits(loop), loop->results));
  vir_values carried = vir_loop_carried(vir_begin_while(b, vir_reduce(b, VIR_OP_OR, mask), inits));
  vir_values nexts = widen_turn(r, loop, vir_values_after(carried, 1), carried.items[0]);
  mask = vir_and(b, carried.items[0], wide(r, vir_arg(loop->regions[0]->last, 0)));
  vir_values results = vir_end(b, vir_prepend(b, vir_reduce(b, VIR_OP_OR, mask), vir_prepend(b, mask, nexts)));
  vir_map_all(r, loop->results, vir_values_after(results, 1));
}

/* The rest */

static vir_value *widen_pure(vir_rewriter *r, const vir_value *inst) {
  vir_value op = vir_remapped(r, inst);
  if (spread_of(r, inst).varies) {
    /* A uniform condition picks between whole vectors. */
    uint32_t scalars = inst->op == VIR_OP_SELECT && is_uniform(r, vir_arg(inst, 0));
    for (uint32_t i = scalars; i < inst->args.count; i++)
      op.args.items[i] = wide(r, vir_arg(inst, i));
    op.type = vir_vector_type(r->b->context, inst->type, gang_of(r)->width);
  }
  return vir_emit(r->b, op);
}

static vir_value *widen_op(vir_rewriter *r, const vir_value *inst) {
  vir_builder *b = r->b;
  switch (inst->op) {
  case VIR_OP_LOAD:
  case VIR_OP_STORE: return widen_access(r, inst);
  case VIR_OP_ATOMIC:
  case VIR_OP_ATOMIC_SWAP:
  case VIR_OP_ATOMIC_CAS: return widen_atomic(r, inst);
  case VIR_OP_PREFETCH:
  case VIR_OP_REPORT:
  case VIR_OP_TRAP: return emit_for_lane(r, inst, lowest_lane(b, mask_bits(b, gang_of(r)->mask)));
  case VIR_OP_BALLOT: return vir_convert(b, mask_bits(b, active_or(r, vir_arg(inst, 0), false)), &vir_u32);
  case VIR_OP_SUBGROUP_REDUCE:
    return vir_reduce(b, inst->combine, active_or(r, vir_arg(inst, 0), vir_identity(inst->combine, inst->type)));
  case VIR_OP_SHUFFLE: {
    vir_value *values = active_or(r, vir_arg(inst, 0), 0);
    if (is_uniform(r, inst))
      return vir_extract(b, values, vir_mapped(r, vir_arg(inst, 1)));
    return vir_build(b, VIR_OP_PERMUTE, VIR_VALUES(values, wide(r, vir_arg(inst, 1))));
  }
  default: return widen_pure(r, inst);
  }
}

void vir_widen(vir_rewriter *r, const vir_value *inst) {
  if (!inst->regions[0])
    vir_map_to(r, inst, widen_op(r, inst));
  else if (!vir_diverges(gang_of(r)->spreads, inst))
    widen_uniform_control(r, inst);
  else if (inst->op == VIR_OP_IF)
    widen_divergent_if(r, inst);
  else if (inst->op == VIR_OP_FOR)
    widen_divergent_for(r, inst);
  else
    widen_divergent_while(r, inst);
}
