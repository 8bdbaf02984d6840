#include "passes/lower-events/kernels.h"

#include "vir/model.h"

#include <string.h>

enum { TOTAL_LANES = 128 };

#define EVENT_PORTS(plan)                                                                                              \
  VIR_IN_PORT(".cache", 0), VIR_COUNT_PORT(".count"), VIR_IN_PORT(".invariants", (plan)->invariants.size),             \
      VIR_COUNT_PORT(".turns")

static vir_param param_for(const vir_func *model, vir_port port) {
  vir_param_info info = {
      .name = port.name, .type = port.type ? port.type : model->info.precision, .role = port.role, .count = port.count};
  return (vir_param){.info = info, .loc = model->loc};
}

void vir_begin_part(vir_builder *b, const vir_plan *plan, vir_func_kind kind, const char *suffix, vir_ports ports) {
  const vir_func *model = plan->model;
  vir_func *func = vir_func_new_part(model, kind, suffix);
  func->knows_shapes = true;
  /* Reordering would undo the compensation of the sums. */
  func->float_mode = model->float_mode & ~VIR_FLOAT_REASSOC;
  for (size_t i = 0; i < ports.count + model->params.count; i++) {
    vir_param param = i < ports.count ? param_for(model, ports.items[i]) : model->params.items[i - ports.count];
    param.binding = (uint32_t)i;
    vir_func_add_param(func, param);
  }
  vir_begin_derived_body(b, func);
}

vir_value *vir_port_called(const vir_builder *b, const char *name) {
  size_t index = 0;
  while (strcmp(b->func->params.items[index].info.name, name) != 0)
    index++;
  return b->body->region->params.items[index];
}

static vir_func *end_kernel(vir_builder *b, uint32_t lanes) {
  b->func->workgroup[0] = lanes;
  vir_end_body(b, VIR_NO_VALUES);
  return b->func;
}

static vir_func *end_tiled_kernel(vir_builder *b, const vir_plan *plan) {
  b->func->gang = plan->tile;
  return end_kernel(b, plan->tile);
}

static void store_parts(vir_builder *b, vir_value *buffer, vir_value *first, vir_value *stride, vir_value *value) {
  vir_build(b, VIR_OP_STORE_PARTS, VIR_VALUES(buffer, first, stride, value));
}

/* One after another, with each real `stride` from the one before. */
static void store_all(vir_builder *b, vir_value *buffer, vir_value *first, vir_value *stride, vir_values values) {
  for (uint32_t i = 0, offset = 0; i < values.count; offset += vir_part_count(values.items[i++]->type))
    store_parts(b, buffer, vir_times_plus(b, stride, offset, first), stride, values.items[i]);
}

static vir_value *last_at_most(vir_builder *b, vir_value *index, vir_value *count) {
  return vir_min(b, index, vir_build_imm(b, VIR_OP_SUB, count, 1));
}

/* Before the events */

vir_func *vir_fill_kernel(const vir_plan *plan) {
  const vir_func *model = plan->model;
  vir_builder b;
  vir_begin_part(&b, plan, VIR_KERNEL, "fill_tiles",
                 VIR_PORTS(VIR_IN_PORT(".table", 0), VIR_COUNT_PORT(".count"), VIR_OUT_PORT(".cache", 0)));
  vir_value *index = vir_build_axis(&b, VIR_OP_GLOBAL_ID, 0);
  vir_stage_inputs in = {vir_own_arguments(&b, plan), last_at_most(&b, index, vir_port_called(&b, ".count")),
                         .table = vir_port_called(&b, ".table")};
  vir_values values = vir_build_stage(&b, plan, VIR_STAGE_FILL, &in, vir_handed_over(&plan->cache));
  if (plan->weight != VIR_NO_WEIGHT) {
    vir_value *weight = vir_load(
        &b, in.table, vir_times_plus(&b, in.event, model->info.columns, vir_const_u32(&b, model->info.weight)));
    weight = vir_select(&b, vir_eq(&b, index, in.event), weight, vir_const(&b, weight->type, 0));
    values = vir_join_values(b.context, values, VIR_VALUES(weight));
  }
  vir_value *tile = vir_build_axis(&b, VIR_OP_GROUP_ID, 0);
  vir_value *place =
      vir_times_plus(&b, tile, (uint64_t)plan->cache.size * plan->tile, vir_build_axis(&b, VIR_OP_LOCAL_ID, 0));
  store_all(&b, vir_port_called(&b, ".cache"), place, vir_const_u32(&b, plan->tile), values);
  return end_kernel(&b, plan->tile);
}

vir_func *vir_invariants_kernel(const vir_plan *plan) {
  vir_builder b;
  vir_begin_part(&b, plan, VIR_KERNEL, "invariants",
                 VIR_PORTS(VIR_IN_PORT(".parameters", plan->model->info.parameters),
                           VIR_OUT_PORT(".invariants", plan->invariants.size)));
  vir_stage_inputs in = {vir_own_arguments(&b, plan), .parameters = vir_port_called(&b, ".parameters")};
  vir_values values = vir_build_stage(&b, plan, VIR_STAGE_INVARIANTS, &in, vir_handed_over(&plan->invariants));
  store_all(&b, vir_port_called(&b, ".invariants"), vir_const_u32(&b, 0), vir_const_u32(&b, 1), values);
  return end_kernel(&b, 1);
}

/* The events */

/* The loop of a workgroup over its tiles. */
typedef struct tile_loop {
  vir_stage_inputs in;
  vir_value *is_real; /* The lane has an event of the table, and not a copy. */
  vir_values carried;
} tile_loop;

/* A turn outlasts a CPU's window, so the loads of later ones cannot start early unless it asks for them. */
static void prefetch_tile(vir_builder *b, const vir_plan *plan, vir_value *cache, vir_value *first) {
  enum { LINE_BITS = 512, MOST_LINES = 64, LINES_AHEAD = 48 };
  uint32_t line = LINE_BITS / (uint32_t)plan->model->info.precision->bits;
  for (uint32_t i = 0; i < VIR_MIN(plan->cache.size * plan->tile, MOST_LINES * line); i += line)
    vir_build(b, VIR_OP_PREFETCH, VIR_VALUES(cache, vir_build_imm(b, VIR_OP_ADD, first, LINES_AHEAD * line + i)));
}

/* The bound by the cache's length lets prove-bounds drop the check of each load. */
static tile_loop begin_tiles(vir_builder *b, const vir_plan *plan, vir_values inits) {
  vir_value *cache = vir_port_called(b, ".cache");
  vir_value *count = vir_port_called(b, ".count");
  uint32_t tile_size = plan->cache.size * plan->tile;
  vir_value *lane = vir_build_axis(b, VIR_OP_LOCAL_ID, 0);
  vir_value *share = vir_build_imm(b, VIR_OP_MUL, vir_port_called(b, ".turns"), tile_size);
  vir_value *from = vir_mul(b, vir_build_axis(b, VIR_OP_GROUP_ID, 0), share);
  vir_value *tiles = vir_build_imm(b, VIR_OP_DIV, vir_build_imm(b, VIR_OP_ADD, count, plan->tile - 1), plan->tile);
  vir_value *to = vir_add(b, from, share);
  to = vir_min(b, to, vir_build_imm(b, VIR_OP_MUL, tiles, tile_size));
  to = vir_min(b, to, vir_build_imm(b, VIR_OP_SUB_SAT, vir_len(b, cache), tile_size - 1));
  vir_value *loop = vir_begin_for(b, from, to, tile_size, inits);

  prefetch_tile(b, plan, cache, vir_loop_index(loop));
  vir_value *index = vir_add(b, vir_build_imm(b, VIR_OP_DIV, vir_loop_index(loop), plan->cache.size), lane);
  vir_stage_inputs in = {vir_own_arguments(b, plan), last_at_most(b, index, count),
                         .invariants = vir_port_called(b, ".invariants"), .cache = cache};
  in.place = vir_add(b, vir_loop_index(loop), lane);
  return (tile_loop){in, vir_lt(b, index, count), vir_loop_carried(loop)};
}

vir_func *vir_values_kernel(const vir_plan *plan) {
  vir_builder b;
  vir_begin_part(&b, plan, VIR_KERNEL, "values_of_tiles", VIR_PORTS(EVENT_PORTS(plan), VIR_OUT_PORT(".values", 0)));
  tile_loop loop = begin_tiles(&b, plan, VIR_NO_VALUES);
  vir_values roots = vir_tabulated(plan->model);
  vir_values values = vir_build_stage(&b, plan, VIR_STAGE_EVENTS, &loop.in, roots);
  vir_begin_if(&b, loop.is_real);
  vir_value *first = vir_build_imm(&b, VIR_OP_MUL, loop.in.event, vir_reals_in(roots));
  store_all(&b, vir_port_called(&b, ".values"), first, vir_const_u32(&b, 1), values);
  vir_end(&b, VIR_NO_VALUES);
  vir_end(&b, VIR_NO_VALUES);
  return end_tiled_kernel(&b, plan);
}

/* Adds x to a sum, and what rounding takes from that to its error: Knuth's two-sum. Returns both. */
static vir_values add_exactly(vir_builder *b, vir_value *sum, vir_value *error, vir_value *x) {
  vir_value *next = vir_add(b, sum, x);
  vir_value *added = vir_sub(b, next, sum);
  vir_value *lost_of_sum = vir_sub(b, sum, vir_sub(b, next, added));
  vir_value *lost = vir_add(b, lost_of_sum, vir_sub(b, x, added));
  return vir_copy_values(b, VIR_VALUES(next, vir_add(b, error, lost)));
}

static vir_value *weight_of(vir_builder *b, const vir_plan *plan, const tile_loop *loop) {
  if (plan->weight == VIR_NO_WEIGHT)
    return vir_convert(b, loop->is_real, plan->model->info.precision);
  return vir_load(b, loop->in.cache, vir_build_imm(b, VIR_OP_ADD, loop->in.place, (uint64_t)plan->weight * plan->tile));
}

/* w T(x) and w T'(x), for the T that `reduction` names. */
static vir_values weighted_term(vir_builder *b, vir_value *reduction, vir_value *event, vir_value *weight,
                                vir_value *x) {
  vir_begin_if(b, vir_build_imm(b, VIR_OP_NE, reduction, VIR_REDUCE_SUM));
  vir_begin_if(b, vir_not(b, vir_build_imm(b, VIR_OP_GT, x, 0)));
  vir_trap(b, event, "the value of event {} is not positive");
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
  vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, reduction, VIR_REDUCE_LOG));
  vir_value *logarithm = vir_log(b, x);
  vir_else(b, VIR_VALUES(logarithm, vir_div(b, weight, x)));
  vir_values term = vir_end(b, VIR_VALUES(x, weight));
  return vir_prepend(b, vir_mul(b, weight, term.items[0]), vir_values_after(term, 1));
}

vir_func *vir_partials_kernel(const vir_plan *plan, bool has_gradient) {
  const vir_func *model = plan->model;
  vir_builder b;
  vir_begin_part(&b, plan, VIR_KERNEL, has_gradient ? "gradient_of_tiles" : "sum_of_tiles",
                 VIR_PORTS(EVENT_PORTS(plan), VIR_COUNT_PORT(".reduction"), VIR_OUT_PORT(".partials", 0)));
  vir_values adjoints = has_gradient ? vir_handed_over(&plan->sums) : VIR_NO_VALUES;
  vir_values sums = vir_new_values(&b, VIR_VALUE_ROWS + adjoints.count);
  for (uint32_t i = 0; i < sums.count; i++)
    sums.items[i] =
        vir_shaped_zero(&b, i < VIR_VALUE_ROWS ? model->info.precision : adjoints.items[i - VIR_VALUE_ROWS]->type);

  tile_loop loop = begin_tiles(&b, plan, sums);
  vir_values roots = vir_prepend(&b, vir_arg(model->body->region->last, 0), adjoints);
  vir_values values = vir_build_stage(&b, plan, VIR_STAGE_EVENTS, &loop.in, roots);
  vir_value *x = vir_build(&b, VIR_OP_REAL, VIR_VALUES(values.items[0]));
  /* A copy has the weight 0, which would make a NaN of an infinite value. */
  x = vir_select(&b, loop.is_real, x, vir_const_float(&b, x->type, 1));
  vir_values term = weighted_term(&b, vir_port_called(&b, ".reduction"), loop.in.event, weight_of(&b, plan, &loop), x);
  vir_values value = add_exactly(&b, loop.carried.items[0], loop.carried.items[1], term.items[0]);
  for (uint32_t i = 0; i < sums.count; i++)
    sums.items[i] = i < VIR_VALUE_ROWS ? value.items[i]
                                       : vir_shaped_add(&b, loop.carried.items[i],
                                                        vir_shaped_scale(&b, term.items[1], values.items[i - 1]));
  sums = vir_end(&b, sums);

  vir_value *lanes = vir_build_imm(&b, VIR_OP_MUL, vir_build_axis(&b, VIR_OP_GRID_SIZE, 0), plan->tile);
  store_all(&b, vir_port_called(&b, ".partials"), vir_build_axis(&b, VIR_OP_GLOBAL_ID, 0), lanes, sums);
  return end_tiled_kernel(&b, plan);
}

/* After the events */

/* The sum of the elements from `from` up to `to`, and its error. */
static vir_values sum_exactly(vir_builder *b, vir_value *buffer, vir_value *from, vir_value *to, uint32_t step) {
  vir_value *zero = vir_const(b, buffer->type->element, 0);
  vir_value *loop = vir_begin_for(b, from, to, step, VIR_VALUES(zero, zero));
  vir_values carried = vir_loop_carried(loop);
  return vir_end(b, add_exactly(b, carried.items[0], carried.items[1], vir_load(b, buffer, vir_loop_index(loop))));
}

vir_func *vir_totals_kernel(const vir_plan *plan) {
  vir_builder b;
  vir_begin_part(&b, plan, VIR_KERNEL, "totals",
                 VIR_PORTS(VIR_IN_PORT(".partials", 0), VIR_COUNT_PORT(".lanes"), VIR_OUT_PORT(".totals", 0)));
  vir_value *shared = vir_shared(&b, plan->model->info.precision, 2 * TOTAL_LANES);
  vir_value *lane = vir_build_axis(&b, VIR_OP_LOCAL_ID, 0);
  vir_value *row = vir_build_axis(&b, VIR_OP_GROUP_ID, 0);
  vir_value *lanes = vir_port_called(&b, ".lanes");
  vir_value *first = vir_mul(&b, row, lanes);
  vir_value *end = vir_add(&b, first, lanes);
  vir_values own = sum_exactly(&b, vir_port_called(&b, ".partials"), vir_add(&b, first, lane), end, TOTAL_LANES);
  /* The error of a sum that is not finite is NaN, and must not spoil it. */
  vir_value *error =
      vir_select(&b, vir_eq(&b, own.items[1], own.items[1]), own.items[1], vir_const(&b, own.items[1]->type, 0));
  store_all(&b, shared, lane, vir_const_u32(&b, TOTAL_LANES), VIR_VALUES(own.items[0], error));
  vir_build(&b, VIR_OP_BARRIER, VIR_NO_VALUES);

  vir_begin_if(&b, vir_build_imm(&b, VIR_OP_EQ, lane, 0));
  vir_values total = sum_exactly(&b, shared, vir_const_u32(&b, 0), vir_const_u32(&b, 2 * TOTAL_LANES), 1);
  store_all(&b, vir_port_called(&b, ".totals"), vir_build_imm(&b, VIR_OP_MUL, row, 2), vir_const_u32(&b, 1), total);
  vir_end(&b, VIR_NO_VALUES);
  return end_kernel(&b, TOTAL_LANES);
}

vir_func *vir_results_kernel(const vir_plan *plan, bool has_gradient) {
  vir_builder b;
  vir_begin_part(&b, plan, VIR_KERNEL, has_gradient ? "chain_rule" : "result",
                 VIR_PORTS(VIR_IN_PORT(".parameters", plan->model->info.parameters),
                           VIR_IN_PORT(".totals", 2 * vir_rows_of(plan, has_gradient)),
                           VIR_OUT_PORT(".results", vir_results_of(plan, has_gradient))));
  vir_stage_inputs in = {vir_own_arguments(&b, plan), .parameters = vir_port_called(&b, ".parameters"),
                         .totals = vir_port_called(&b, ".totals")};
  vir_value *sum = vir_load(&b, in.totals, vir_const_u32(&b, 0));
  vir_value *error =
      sum_exactly(&b, in.totals, vir_const_u32(&b, 1), vir_const_u32(&b, 2 * VIR_VALUE_ROWS), 1).items[0];
  vir_values gradient = VIR_NO_VALUES;
  if (has_gradient)
    gradient =
        vir_build_stage(&b, plan, VIR_STAGE_CHAIN, &in, vir_values_after(plan->model->body->region->last->args, 1));
  store_all(&b, vir_port_called(&b, ".results"), vir_const_u32(&b, 0), vir_const_u32(&b, 1),
            vir_join_values(b.context, VIR_VALUES(sum, error), gradient));
  return end_kernel(&b, 1);
}
