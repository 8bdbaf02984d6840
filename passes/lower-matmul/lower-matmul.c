/* lower-matmul: turns a kernel that holds matmuls into a program of the same name. That launches a kernel for the
 * activations of each, and then one that computes the products and runs the rest of the old kernel on each of them.
 *
 * Nothing here knows a format. All follows from its packing, and from the target's instructions. */
#include "passes/lower-matmul/product.h"

enum {
  MOST_DIRECT_ITEMS = 2, /* Past this batch, a panel pays on a CPU. */
  PANEL_ITEMS = 128,     /* That one workgroup takes, about. */
  SPARE_REGISTERS = 6,   /* For weights, activations and constants. */
  MOST_WIDTH = 13,
  MOST_SLICES = 16,
  RECORD_LANES = 64,
};

typedef struct lowering {
  vir_func *kernel;
  const vir_target *target;
  VIR_LIST(vir_product_plan) plans;
  uint32_t width, items; /* Of a panel: the items that are multiplied at a time, and in all. */
} lowering;

static const vir_value *operand_of(const lowering *l, vir_matmul_operand operand) {
  return vir_arg(l->plans.items[0].matmul, operand);
}

/* Opens a kernel with the old one's parameters, then a scalar, and then the records of each matmul. */
static vir_rewriter begin_kernel(vir_builder *b, const lowering *l, const char *suffix, vir_role records,
                                 uint32_t lanes) {
  const vir_func *old = l->kernel;
  vir_module *module = old->module;
  vir_func *kernel =
      vir_func_new(module, VIR_KERNEL, vir_format(&module->context->scratch, "%s.%s", old->name, suffix), old->loc);
  vir_move_last_func_before(l->kernel);
  kernel->workgroup[0] = lanes;
  kernel->float_mode = old->float_mode;
  kernel->knows_shapes = old->knows_shapes;
  for (size_t i = 0; i <= old->params.count + l->plans.count; i++) {
    size_t extra = i - old->params.count;
    vir_param param = {{".width", &vir_u32, .role = VIR_ROLE_SCALAR}, .loc = old->loc};
    if (i < old->params.count)
      param = old->params.items[i];
    else if (extra > 0)
      param.info = (vir_param_info){vir_format(&module->arena, ".records%zu", extra), &vir_u32, .role = records};
    param.binding = (uint32_t)i;
    vir_func_add_param(kernel, param);
  }
  vir_rewriter r = {.b = b, .map = VIR_SIDE_ARRAY(old->body, vir_value *)};
  vir_map_all(&r, old->body->region->params, vir_begin_body(b, kernel));
  b->depth_limit = VIR_MAX_DEPTH;
  b->loc = l->plans.items[0].matmul->loc;
  return r;
}

static vir_value *extra_param(const vir_builder *b, const lowering *l, size_t index) {
  return b->body->region->params.items[l->kernel->params.count + index];
}

static vir_func *records_kernel(const lowering *l, size_t index) {
  vir_builder b;
  const char *suffix = vir_format(&l->kernel->module->context->scratch, "activations%zu", index + 1);
  vir_rewriter r = begin_kernel(&b, l, suffix, VIR_ROLE_INOUT, RECORD_LANES);
  const vir_product_plan *plan = &l->plans.items[index];
  b.loc = plan->matmul->loc;
  vir_build_records(&b, plan, vir_mapped_all(&r, plan->matmul->args), extra_param(&b, l, 0),
                    extra_param(&b, l, 1 + index));
  vir_end_body(&b, VIR_NO_VALUES);
  return b.func;
}

static vir_product_inputs inputs_of(const vir_rewriter *r, const lowering *l, size_t index, vir_value *row) {
  const vir_product_plan *plan = &l->plans.items[index];
  vir_values operands = vir_mapped_all(r, plan->matmul->args);
  return (vir_product_inputs){plan,
                              operands.items[VIR_MATMUL_WEIGHTS],
                              extra_param(r->b, l, 1 + index),
                              operands.items[VIR_MATMUL_COLUMNS],
                              vir_build_axis(r->b, VIR_OP_GROUP_ID, 0),
                              row};
}

/* The rest of the old kernel */

static bool replace_id(vir_rewriter *r, const vir_value *old) {
  vir_value **ids = r->data;
  if (old->op == VIR_OP_CALL)
    vir_fail_missing_pass(r->b->func, old, "inline");
  if (old->op == VIR_OP_GLOBAL_ID)
    vir_map_to(r, old, ids[old->imm]);
  return old->op == VIR_OP_GLOBAL_ID || old->op == VIR_OP_MATMUL;
}

/* The matmuls are mapped to their products. */
static void build_epilogue(vir_rewriter *r, const lowering *l, vir_value *row_in_tile, vir_value *item) {
  vir_builder *b = r->b;
  vir_value *row = vir_times_plus(b, vir_build_axis(b, VIR_OP_GROUP_ID, 0), VIR_TILE_ROWS, row_in_tile);
  vir_begin_if(b, vir_lt(b, row, vir_mapped(r, operand_of(l, VIR_MATMUL_ROWS))));
  r->rewrite = replace_id;
  r->data = (vir_value *[]){row, item, vir_const_u32(b, 0)};
  vir_end(b, vir_rewrite_region(r, l->kernel->body->region));
}

/* The products */

/* The sum of a row's slices, in the lanes of the first. */
static vir_value *sum_slices(vir_builder *b, vir_value *own, vir_value *lane, vir_value *row, uint32_t slices) {
  if (slices == 1)
    return own;
  vir_value *all = vir_shared(b, &vir_f32, slices * VIR_TILE_ROWS);
  vir_store(b, all, lane, own);
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  vir_value *sum = vir_load(b, all, row);
  for (uint32_t slice = 1; slice < slices; slice++)
    sum = vir_add(b, sum, vir_load(b, all, vir_build_imm(b, VIR_OP_ADD, row, (uint64_t)slice * VIR_TILE_ROWS)));
  return sum;
}

/* A workgroup has a tile and an item. A GPU needs more lanes than there are rows, so there several slice each row. */
static vir_func *direct_kernel(const lowering *l) {
  uint32_t slices = vir_target_is_cpu(l->target)
                        ? 1
                        : VIR_MIN(MOST_SLICES, VIR_MAX(l->target->limits[VIR_LIMIT_LANES] / VIR_TILE_ROWS, 1));
  vir_builder b;
  vir_rewriter r = begin_kernel(&b, l, "direct", VIR_ROLE_IN, slices * VIR_TILE_ROWS);
  b.func->gang = VIR_TILE_ROWS;
  vir_value *lane = vir_build_axis(&b, VIR_OP_LOCAL_ID, 0);
  vir_value *row = vir_build_imm(&b, VIR_OP_REM, lane, VIR_TILE_ROWS);
  vir_value *slice = vir_build_imm(&b, VIR_OP_DIV, lane, VIR_TILE_ROWS);
  vir_value *item = vir_build_axis(&b, VIR_OP_GROUP_ID, 1);
  for (size_t i = 0; i < l->plans.count; i++) {
    vir_product_inputs in = inputs_of(&r, l, i, row);
    vir_value *own = vir_build_direct_product(&b, &in, item, slice, slices);
    vir_map_to(&r, in.plan->matmul, sum_slices(&b, own, lane, row, slices));
  }
  vir_begin_if(&b, vir_build_imm(&b, VIR_OP_EQ, slice, 0));
  build_epilogue(&r, l, row, item);
  vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
  return b.func;
}

/* A workgroup has a tile and l->items items. */
static vir_func *panel_kernel(const lowering *l) {
  vir_builder b;
  vir_rewriter r = begin_kernel(&b, l, "panel", VIR_ROLE_IN, VIR_TILE_ROWS);
  b.func->gang = VIR_TILE_ROWS;
  vir_value *row = vir_build_axis(&b, VIR_OP_LOCAL_ID, 0);
  vir_value *first = vir_build_imm(&b, VIR_OP_MUL, vir_build_axis(&b, VIR_OP_GROUP_ID, 1), l->items);
  vir_value *count =
      vir_build_imm(&b, VIR_OP_MIN, vir_sub_sat(&b, vir_mapped(&r, operand_of(l, VIR_MATMUL_BATCH)), first), l->items);
  vir_values products = vir_new_values(&b, (uint32_t)l->plans.count);
  for (uint32_t i = 0; i < products.count; i++) {
    vir_product_inputs in = inputs_of(&r, l, i, row);
    products.items[i] = vir_build_panel_products(&b, &in, first, count, l->width, l->items);
  }
  vir_value *item = vir_loop_index(vir_begin_for(&b, vir_const_u32(&b, 0), count, 1, VIR_NO_VALUES));
  for (uint32_t i = 0; i < products.count; i++)
    vir_map_to(&r, l->plans.items[i].matmul,
               vir_load(&b, products.items[i], vir_times_plus(&b, item, VIR_TILE_ROWS, row)));
  build_epilogue(&r, l, row, vir_add(&b, first, item));
  vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
  return b.func;
}

/* The program */

static void launch(vir_builder *b, vir_func *kernel, vir_values args, vir_value *x, vir_value *y) {
  args.items[args.count - 3] = x;
  args.items[args.count - 2] = y;
  args.items[args.count - 1] = vir_const_u32(b, 1);
  vir_emit(b, (vir_value){.op = VIR_OP_LAUNCH, .callee = kernel, .args = args});
}

/* A size that overflows becomes one that `alloc` refuses. */
static vir_value *allocate_records(vir_builder *b, const vir_product_plan *plan, vir_value *groups, vir_value *items) {
  vir_value *count = vir_convert(b, groups, &vir_u64);
  count = vir_build_imm(b, VIR_OP_MIN, vir_mul(b, count, vir_convert(b, items, &vir_u64)), UINT32_MAX);
  count = vir_build_imm(b, VIR_OP_MIN, vir_build_imm(b, VIR_OP_MUL, count, plan->record), UINT32_MAX);
  return vir_build_typed(b, VIR_OP_ALLOC, vir_buffer_type(b->context, &vir_u32),
                         VIR_VALUES(vir_convert(b, count, &vir_u32)));
}

/* `takes` is the number of items of one of the product's workgroups. */
static void launch_all(vir_rewriter *r, const lowering *l, vir_func **preparers, vir_func *product, uint32_t width,
                       uint32_t takes) {
  vir_builder *b = r->b;
  vir_values params = b->body->region->params;
  vir_value *batch = vir_mapped(r, operand_of(l, VIR_MATMUL_BATCH));
  vir_value *items = vir_build_imm(b, VIR_OP_MUL, vir_build_divide_up(b, batch, width), width);
  vir_values args = vir_new_values(b, (uint32_t)product->params.count + 3);
  vir_values groups = vir_new_values(b, (uint32_t)l->plans.count);
  for (uint32_t i = 0; i <= params.count; i++)
    args.items[i] = i < params.count ? params.items[i] : vir_const_u32(b, width);
  for (uint32_t i = 0; i < groups.count; i++) {
    const vir_product_plan *plan = &l->plans.items[i];
    vir_value *spans =
        vir_build_divide_up(b, vir_mapped(r, vir_arg(plan->matmul, VIR_MATMUL_COLUMNS)), plan->packing->span);
    groups.items[i] = vir_build_imm(b, VIR_OP_MUL, spans, plan->groups);
    args.items[params.count + 1 + i] = allocate_records(b, plan, groups.items[i], items);
  }
  for (uint32_t i = 0; i < groups.count; i++)
    launch(b, preparers[i], args,
           vir_build_imm(b, VIR_OP_MAX, vir_build_divide_up(b, groups.items[i], RECORD_LANES), 1), batch);
  vir_value *tiles = vir_build_divide_up(b, vir_mapped(r, operand_of(l, VIR_MATMUL_ROWS)), VIR_TILE_ROWS);
  launch(b, product, args, tiles, vir_build_divide_up(b, batch, takes));
}

static void make_program(const lowering *l) {
  const vir_value *batch = operand_of(l, VIR_MATMUL_BATCH);
  bool has_panel = vir_target_is_cpu(l->target) && !(vir_is_const(batch) && batch->imm <= MOST_DIRECT_ITEMS);
  vir_func **preparers = VIR_NEW(&l->kernel->module->context->scratch, vir_func *, l->plans.count);
  for (size_t i = 0; i < l->plans.count; i++)
    preparers[i] = records_kernel(l, i);
  vir_func *direct = has_panel && vir_is_const(batch) ? NULL : direct_kernel(l);
  vir_func *panel = has_panel ? panel_kernel(l) : NULL;

  vir_builder b;
  l->kernel->kind = VIR_PROGRAM;
  vir_rewriter r = vir_begin_rewrite(&b, l->kernel, NULL, NULL);
  b.loc = l->plans.items[0].matmul->loc;
  if (direct && panel)
    vir_begin_if(&b, vir_build_imm(&b, VIR_OP_LE, vir_mapped(&r, batch), MOST_DIRECT_ITEMS));
  if (direct)
    launch_all(&r, l, preparers, direct, 1, 1);
  if (direct && panel)
    vir_else(&b, VIR_NO_VALUES);
  if (panel)
    launch_all(&r, l, preparers, panel, l->width, l->items);
  if (direct && panel)
    vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
}

/* In a program, the launch of what has become a program gives way to its body. */
static bool launches_program(const vir_value *inst) {
  return inst->op == VIR_OP_LAUNCH && inst->callee->kind == VIR_PROGRAM;
}

static bool inline_program(vir_rewriter *r, const vir_value *old) {
  if (!launches_program(old))
    return false;
  const vir_body *body = old->callee->body;
  vir_rewriter callee = {.b = r->b, .map = VIR_SIDE_ARRAY(body, vir_value *)};
  vir_map_all(&callee, body->region->params, vir_mapped_all(r, old->args));
  vir_rewrite_region(&callee, body->region);
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  if (func->kind == VIR_PROGRAM && vir_holds(func->body->region, launches_program))
    vir_rewrite(func, inline_program, NULL);
  lowering l = {.kernel = func, .target = target, .width = 1};
  vir_context *context = func->module->context;
  VIR_EACH_INST(inst, func->body->region)
    if (inst->op == VIR_OP_MATMUL)
      VIR_PUSH(&context->scratch, l.plans, vir_plan_product(context, inst, target));
  if (!l.plans.count)
    return;
  if (vir_target_is_cpu(target))
    l.width =
        VIR_MIN((target->vector_registers - SPARE_REGISTERS) * vir_register_lanes(target) / VIR_TILE_ROWS, MOST_WIDTH);
  l.items = vir_divide_up(PANEL_ITEMS, l.width) * l.width;
  make_program(&l);
}

const vir_pass vir_pass_lower_matmul = {
    .name = "lower-matmul",
    .summary = "Turns a kernel with a matmul into tiled kernels for its format and the target, with the rest fused in",
    .kinds = VIR_ON_KERNELS | VIR_ON_PROGRAMS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
