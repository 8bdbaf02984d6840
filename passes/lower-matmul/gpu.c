/* The methods of a GPU, and what their kernels have in common. */
#include "passes/lower-matmul/gpu.h"

#include "ir/dot-support.h"

enum {
  FEW_ITEMS = 4,          /* That share one reading of the weights, short of a block. */
  MOST_DIRECT_ITEMS = 32, /* Past this batch, blocks pay. With matrices they do so at half of it. */
  MOST_NARROW_ITEMS = 64, /* Up to this one, wide blocks would be too few to fill a GPU. */
};

static vir_method for_one(const vir_lowering *l) { return vir_make_direct_method(l, "direct", 1); }
static vir_method for_few(const vir_lowering *l) { return vir_make_direct_method(l, "few", FEW_ITEMS); }
static vir_method for_some(const vir_lowering *l) { return vir_make_blocked_method(l, "narrow", false); }
static vir_method for_many(const vir_lowering *l) { return vir_make_blocked_method(l, "wide", true); }

void vir_add_gpu_methods(vir_lowering *l) {
  bool has_matrices = vir_suits_matrices(l);
  const struct {
    uint32_t most_items;
    vir_method (*make)(const vir_lowering *l);
  } choices[] = {{1, for_one},
                 {has_matrices ? MOST_DIRECT_ITEMS / 2 : MOST_DIRECT_ITEMS, for_few},
                 {has_matrices ? MOST_NARROW_ITEMS : MOST_DIRECT_ITEMS, for_some},
                 {UINT32_MAX, for_many}};
  for (size_t i = 0; i < VIR_COUNT(choices); i++) {
    if (!vir_batch_may_lie(l, i ? choices[i - 1].most_items : 0, choices[i].most_items))
      continue;
    vir_method method = choices[i].make(l);
    method.most_items = choices[i].most_items;
    VIR_PUSH(vir_lowering_scratch(l), l->methods, method);
  }
}

/* Plans */

static vir_dot_way choose_way(const vir_target *target, bool has_matrices) {
  if (has_matrices)
    return VIR_DOT_MATRICES;
  return vir_has_packed_dots(target) && !vir_target_has(target, VIR_CAP_SLOW_DOT) ? VIR_DOT_SIGNED : VIR_DOT_FLOATS;
}

vir_gpu_plan vir_plan_for_gpu(const vir_lowering *l, size_t matmul, bool has_matrices, uint32_t width) {
  vir_context *context = l->kernel->module->context;
  const vir_target *target = l->target;
  vir_gpu_plan plan = {vir_plan_product(context, l->matmuls.items[matmul], target, choose_way(target, has_matrices)),
                       .parts = 1};
  uint32_t group = plan.slab = plan.product.packing->group;
  uint32_t unit = has_matrices ? target->coop.depth / 4 : width; /* Of which a body is a multiple. */
  plan.vector = vir_vector_type(context, &vir_u32, VIR_MIN(unit, width));
  plan.body = vir_has_bytes(&plan) ? group / 4 : group;
  plan.vectors = vir_round_up(plan.body, unit) / plan.vector->lanes;
  bool fills_vectors = plan.vectors * plan.vector->lanes == plan.body;
  while (vir_target_has(target, VIR_CAP_SUBGROUP32) && fills_vectors &&
         group % (8 * plan.parts * plan.vector->lanes) == 0)
    plan.parts *= 2;
  return plan;
}

void vir_grow_slab(vir_gpu_plan *plan, uint32_t most) {
  const vir_packing *packing = plan->product.packing;
  for (uint32_t slab = packing->group; slab <= most; slab += packing->group)
    plan->slab = packing->span % slab ? plan->slab : slab;
}

uint32_t vir_gpu_lanes(const vir_target *target, uint32_t most) {
  return UINT32_C(1) << (31 - __builtin_clz(VIR_MIN(most, target->limits[VIR_LIMIT_LANES])));
}

/* Building */

vir_value *vir_begin_jobs(vir_builder *b, uint32_t count) {
  vir_value *lane = vir_build_axis(b, VIR_OP_LOCAL_ID, 0);
  if (count <= b->func->workgroup[0]) {
    vir_begin_if(b, vir_build_imm(b, VIR_OP_LT, lane, count));
    return lane;
  }
  return vir_loop_index(vir_begin_for(b, lane, vir_const_u32(b, count), b->func->workgroup[0], VIR_NO_VALUES));
}

void vir_store_vectors(vir_builder *b, vir_value *buffer, vir_value *first, vir_values words, uint32_t count) {
  vir_values lanes = vir_new_values(b, buffer->type->element->lanes);
  for (uint32_t i = 0, word = 0; i < count; i++) {
    for (uint32_t lane = 0; lane < lanes.count; lane++, word++)
      lanes.items[lane] = word < words.count ? vir_bitcast(b, words.items[word], &vir_u32) : vir_const_u32(b, 0);
    vir_value *vector = lanes.count == 1 ? lanes.items[0] : vir_build(b, VIR_OP_VECTOR, lanes);
    vir_store(b, buffer, vir_build_imm(b, VIR_OP_ADD, first, i), vector);
  }
}

vir_value *vir_load_word(vir_builder *b, vir_value *buffer, vir_value *first, uint32_t word) {
  uint32_t lanes = buffer->type->element->lanes;
  vir_value *vector = vir_load(b, buffer, vir_build_imm(b, VIR_OP_ADD, first, word / lanes));
  return lanes == 1 ? vector : vir_extract(b, vector, vir_const_u32(b, word % lanes));
}

void vir_begin_if_weights(vir_builder *b, const vir_gpu_plan *plan, vir_value *weights) {
  vir_span_reader reader = {b, &plan->product, weights, .span = vir_const_u32(b, 0)};
  vir_value *has_all = vir_const_bool(b, true);
  uint64_t tested = 0; /* The sizes of elements, which are powers of two. */
  VIR_EACH_STRIP(strip, plan->product.packing) {
    vir_value *view = vir_view_strip(&reader, strip).buffer;
    if (!(tested & view->type->element->bits))
      has_all = vir_and(b, has_all, vir_build_imm(b, VIR_OP_GT, vir_len(b, view), 0));
    tested |= view->type->element->bits;
  }
  vir_begin_if(b, has_all);
}

vir_span_reader vir_fetch_slab(vir_builder *b, const vir_gpu_plan *plan, vir_values operands, vir_value *levels,
                               vir_value *row, vir_value *slab) {
  uint32_t length = plan->product.packing->span;
  uint32_t slabs = length / plan->slab;
  vir_value *spans = vir_build_divide_up(b, operands.items[VIR_MATMUL_COLUMNS], length);
  slab = vir_min(b, slab, vir_times_plus(b, spans, slabs, vir_const_u32(b, UINT32_MAX)));
  vir_value *span = vir_build_imm(b, VIR_OP_DIV, slab, slabs);
  vir_value *first = vir_mul(b, vir_build_imm(b, VIR_OP_DIV, row, VIR_TILE_ROWS), spans);
  vir_span_reader reader = {b,
                            &plan->product,
                            operands.items[VIR_MATMUL_WEIGHTS],
                            vir_add(b, first, span),
                            vir_build_imm(b, VIR_OP_REM, row, VIR_TILE_ROWS),
                            .clamps = true,
                            .slab = slabs == 1 ? NULL : vir_build_imm(b, VIR_OP_REM, slab, slabs),
                            .slab_length = plan->slab,
                            .levels = levels};
  vir_load_slab(&reader);
  return reader;
}
