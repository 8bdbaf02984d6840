/* The kernels of a CPU. A workgroup is one gang, with a lane for each row of a tile. */
#include "passes/lower-matmul/cpu.h"

enum {
  MOST_DIRECT_ITEMS = 2, /* Past this batch, a panel pays. */
  PANEL_ITEMS = 128,     /* That one workgroup takes, about. */
  RECORD_LANES = 64,
  MOST_SHARERS = 8, /* The matmuls whose records a later one looks at. */
};

static vir_dot_way choose_way(const vir_target *target) {
  if (vir_target_has(target, VIR_CAPS_VNNI | VIR_CAP_I8MM))
    return VIR_DOT_UNSIGNED;
  return vir_target_has(target, VIR_CAP_PMADD) ? VIR_DOT_PAIRS : VIR_DOT_SIGNED;
}

/* The first matmul that has the same records as this one. */
static size_t owner_of_records(const vir_lowering *l, size_t index) {
  const vir_value *own = l->matmuls.items[index];
  for (size_t i = 0; i < VIR_MIN(index, MOST_SHARERS); i++) {
    const vir_value *other = l->matmuls.items[i];
    if (vir_matmul_format(other) == vir_matmul_format(own) && other->imm == own->imm &&
        vir_arg(other, VIR_MATMUL_ACTIVATIONS) == vir_arg(own, VIR_MATMUL_ACTIVATIONS) &&
        vir_arg(other, VIR_MATMUL_COLUMNS) == vir_arg(own, VIR_MATMUL_COLUMNS))
      return i;
  }
  return index;
}

/* Its first lane checks the operands of all the matmuls that it serves. */
static vir_preparer make_preparer(const vir_lowering *l, const vir_product_plan *plan, size_t index) {
  if (owner_of_records(l, index) != index)
    return (vir_preparer){.columns = 1};
  vir_builder b;
  vir_rewriter r =
      vir_begin_preparer(&b, l, plan->way == VIR_DOT_HALVES ? "wide_activations" : "activations", index, RECORD_LANES);
  vir_value *ids = vir_or(&b, vir_build_axis(&b, VIR_OP_GLOBAL_ID, 0), vir_build_axis(&b, VIR_OP_GLOBAL_ID, 1));
  vir_begin_if(&b, vir_build_imm(&b, VIR_OP_EQ, ids, 0));
  for (size_t i = index; i < l->matmuls.count; i++) {
    b.loc = l->matmuls.items[i]->loc;
    if (owner_of_records(l, i) == index)
      vir_check_operands(&b, VIR_OP_TRAP, plan->packing, vir_mapped_all(&r, l->matmuls.items[i]->args));
  }
  vir_end(&b, VIR_NO_VALUES);
  b.loc = plan->matmul->loc;
  vir_build_records(&b, plan, vir_mapped_all(&r, plan->matmul->args), vir_width_param(&b, l),
                    vir_records_param(&b, l, index));
  vir_end_body(&b, VIR_NO_VALUES);
  return (vir_preparer){b.func, plan->packing->span, plan->groups, plan->record, RECORD_LANES};
}

static vir_rewriter begin_product(vir_builder *b, const vir_lowering *l, const char *suffix) {
  vir_rewriter r = vir_begin_kernel(b, l, suffix, VIR_ROLE_IN, VIR_TILE_ROWS);
  b->func->gang = VIR_TILE_ROWS;
  return r;
}

static vir_product_inputs inputs_of(const vir_rewriter *r, const vir_lowering *l, const vir_product_plan *plans,
                                    size_t index, vir_value *row) {
  vir_values operands = vir_mapped_all(r, plans[index].matmul->args);
  return (vir_product_inputs){&plans[index], operands.items[VIR_MATMUL_WEIGHTS],
                              vir_records_param(r->b, l, owner_of_records(l, index)),
                              operands.items[VIR_MATMUL_COLUMNS], row};
}

/* A workgroup has one item, and a tile of each stream. */
static vir_func *direct_kernel(const vir_lowering *l, const vir_product_plan *plans) {
  vir_builder b;
  vir_rewriter r = begin_product(&b, l, "direct");
  b.func->has_long_spans = true; /* A thread that skips ahead must start its streams anew. */
  vir_value *row = vir_build_axis(&b, VIR_OP_LOCAL_ID, 0);
  vir_value *item = vir_build_axis(&b, VIR_OP_GROUP_ID, 1);
  vir_values products = vir_new_values(&b, (uint32_t)l->matmuls.count);
  for (uint32_t i = 0; i < products.count; i++) {
    vir_product_inputs in = inputs_of(&r, l, plans, i, row);
    products.items[i] = vir_build_direct_products(&b, &in, item);
  }
  vir_value *stream = vir_begin_counting(&b, vir_const_u32(&b, VIR_STREAMS));
  for (uint32_t i = 0; i < products.count; i++)
    vir_map_to(&r, plans[i].matmul, vir_load(&b, products.items[i], vir_times_plus(&b, stream, VIR_TILE_ROWS, row)));
  vir_build_epilogue(&r, l, vir_times_plus(&b, vir_tile_of_stream(&b, stream), VIR_TILE_ROWS, row), item);
  vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
  return b.func;
}

/* A workgroup has one tile and `items` items, of which it multiplies `width` at a time. */
static vir_func *panel_kernel(const vir_lowering *l, const vir_product_plan *plans, uint32_t width, uint32_t items) {
  vir_builder b;
  vir_rewriter r = begin_product(&b, l, "panel");
  vir_value *row = vir_build_axis(&b, VIR_OP_LOCAL_ID, 0);
  vir_value *first = vir_build_imm(&b, VIR_OP_MUL, vir_build_axis(&b, VIR_OP_GROUP_ID, 1), items);
  vir_value *batch = vir_mapped(&r, vir_common_operand(l, VIR_MATMUL_BATCH));
  vir_value *count = vir_build_imm(&b, VIR_OP_MIN, vir_sub_sat(&b, batch, first), items);
  vir_values products = vir_new_values(&b, (uint32_t)l->matmuls.count);
  for (uint32_t i = 0; i < products.count; i++) {
    vir_product_inputs in = inputs_of(&r, l, plans, i, row);
    products.items[i] = vir_build_panel_products(&b, &in, first, count, width, items);
  }
  vir_value *item = vir_begin_counting(&b, count);
  for (uint32_t i = 0; i < products.count; i++)
    vir_map_to(&r, plans[i].matmul, vir_load(&b, products.items[i], vir_times_plus(&b, item, VIR_TILE_ROWS, row)));
  item = vir_add(&b, first, item);
  vir_build_epilogue(&r, l, vir_times_plus(&b, vir_build_axis(&b, VIR_OP_GROUP_ID, 0), VIR_TILE_ROWS, row), item);
  vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
  return b.func;
}

static const vir_product_plan *make_plans(const vir_lowering *l, bool is_for_panel) {
  vir_arena *scratch = vir_lowering_scratch(l);
  vir_product_plan *plans = VIR_NEW(scratch, vir_product_plan, l->matmuls.count);
  for (size_t i = 0; i < l->matmuls.count; i++) {
    plans[i] = vir_plan_product(scratch->context, l->matmuls.items[i], l->target, choose_way(l->target));
    if (is_for_panel && plans[i].digits > 1)
      plans[i] = vir_plan_product(scratch->context, l->matmuls.items[i], l->target, VIR_DOT_HALVES);
  }
  return plans;
}

/* Those of the method before serve again, where the way is the same. */
static const vir_preparer *make_preparers(const vir_lowering *l, const vir_product_plan *plans) {
  vir_preparer *preparers = VIR_NEW(vir_lowering_scratch(l), vir_preparer, l->matmuls.count);
  for (size_t i = 0; i < l->matmuls.count; i++) {
    bool is_new = !l->methods.count || plans[i].way == VIR_DOT_HALVES;
    preparers[i] = is_new ? make_preparer(l, &plans[i], i) : l->methods.items[0].preparers[i];
  }
  return preparers;
}

static vir_method direct_method(const vir_lowering *l) {
  const vir_product_plan *plans = make_plans(l, false);
  vir_method method = {MOST_DIRECT_ITEMS, make_preparers(l, plans), .width = 1, .rows = VIR_STREAMS * VIR_TILE_ROWS,
                       .items = 1,        .evenly = VIR_STREAMS};
  method.product = direct_kernel(l, plans);
  return method;
}

static vir_method panel_method(const vir_lowering *l) {
  const vir_product_plan *plans = make_plans(l, true);
  /* Half of the registers hold sums. */
  uint32_t width = l->target->vector_registers / 2 * vir_register_lanes(l->target) / VIR_TILE_ROWS;
  vir_method method = {UINT32_MAX, make_preparers(l, plans), width, .rows = VIR_TILE_ROWS};
  method.items = vir_round_up(PANEL_ITEMS, width);
  method.product = panel_kernel(l, plans, width, method.items);
  return method;
}

void vir_add_cpu_methods(vir_lowering *l) {
  if (vir_batch_may_lie(l, 0, MOST_DIRECT_ITEMS)) {
    vir_method direct = direct_method(l);
    VIR_PUSH(vir_lowering_scratch(l), l->methods, direct);
  }
  if (vir_batch_may_lie(l, MOST_DIRECT_ITEMS, UINT32_MAX)) {
    vir_method panel = panel_method(l);
    VIR_PUSH(vir_lowering_scratch(l), l->methods, panel);
  }
}
