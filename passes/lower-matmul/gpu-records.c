/* The records of activations on a GPU. Neighbouring lanes share a group where they can, to read whole lines. */
#include "passes/lower-matmul/gpu.h"

enum { PREPARER_LANES = 128 };

/* Loads `count` values in vectors of `lanes`. Those after the first `left` come from past the end, and so are zeros. */
static vir_values load_vectors(vir_builder *b, vir_value *activations, vir_value *first, vir_value *left,
                               uint32_t count, uint32_t lanes) {
  vir_value *vectors = vir_view(b, activations, vir_vector_type(b->context, &vir_f32, lanes));
  first = vir_build_imm(b, VIR_OP_DIV, first, lanes);
  vir_values values = vir_new_values(b, count);
  for (uint32_t i = 0; i < count; i += lanes) {
    vir_value *index = vir_select(b, vir_build_imm(b, VIR_OP_GT, left, i),
                                  vir_build_imm(b, VIR_OP_ADD, first, i / lanes), vir_const_u32(b, UINT32_MAX));
    for (uint32_t lane = 0; lane < lanes; lane++)
      values.items[i + lane] = vir_load_word(b, vectors, index, lane);
  }
  return values;
}

vir_values vir_load_part(vir_builder *b, const vir_gpu_plan *plan, vir_values operands, vir_value *item,
                         vir_value *part) {
  uint32_t count = plan->product.packing->group / plan->parts;
  vir_value *activations = operands.items[VIR_MATMUL_ACTIVATIONS];
  vir_value *columns = operands.items[VIR_MATMUL_COLUMNS];
  vir_value *column = vir_build_imm(b, VIR_OP_MUL, part, count);
  vir_value *first = vir_add(b, vir_mul(b, item, columns), column);
  vir_value *left = vir_sub_sat(b, columns, column);
  if (count % 4)
    return load_vectors(b, activations, first, left, count, 1);
  vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, vir_build_imm(b, VIR_OP_REM, columns, 4), 0));
  vir_else(b, load_vectors(b, activations, first, left, count, 4));
  return vir_end(b, load_vectors(b, activations, first, left, count, 1));
}

/* `x` of the lane of the subgroup that differs from this one in `bit`. */
static vir_value *swap_across(vir_builder *b, vir_value *x, uint32_t bit) {
  vir_value *other = vir_build_imm(b, VIR_OP_XOR, vir_build_axis(b, VIR_OP_LOCAL_ID, 0), bit);
  return vir_build(b, VIR_OP_SHUFFLE, VIR_VALUES(x, vir_build_imm(b, VIR_OP_AND, other, VIR_SUBGROUP_SIZE - 1)));
}

static vir_value *over_parts(vir_builder *b, const vir_gpu_plan *plan, vir_op combine, vir_value *x) {
  for (uint32_t bit = 1; bit < plan->parts; bit *= 2)
    x = vir_build(b, combine, VIR_VALUES(x, swap_across(b, x, bit)));
  return x;
}

/* Adding a number whose last place is 1 rounds, and leaves the whole number in the low bits. */
static vir_value *nearest_byte(vir_builder *b, const vir_target *target, vir_value *x) {
  bool adds_round_rightly = vir_target_has(target, VIR_CAP_IEEE) && !(b->func->float_mode & VIR_FLOAT_CONTRACT);
  x = vir_add(b, adds_round_rightly ? x : vir_round_even(b, x), vir_const_float(b, &vir_f32, 0x1.8p23));
  return vir_build_imm(b, VIR_OP_AND, vir_bitcast(b, x, &vir_u32), UINT8_MAX);
}

static vir_record_part byte_part(vir_builder *b, const vir_gpu_plan *plan, vir_values values, vir_rounding rounding) {
  vir_record_part part = {vir_new_values(b, values.count / 4), .step = rounding.step};
  vir_value *sum = vir_const_u32(b, 0);
  for (uint32_t quad = 0; quad < part.words.count; quad++) {
    vir_value *word = vir_const_u32(b, 0);
    for (uint32_t i = 0; i < 4; i++) {
      vir_value *byte = nearest_byte(b, plan->product.target, vir_mul(b, values.items[4 * quad + i], rounding.inverse));
      word = vir_or(b, word, vir_build_imm(b, VIR_OP_SHL, byte, UINT64_C(8) * i));
    }
    part.words.items[quad] = word;
    sum = vir_add(b, sum,
                  vir_build_typed(b, VIR_OP_SDOT, &vir_u32, VIR_VALUES(word, vir_const_u32(b, VIR_IN_EACH_BYTE(1)))));
  }
  sum = vir_bitcast(b, over_parts(b, plan, VIR_OP_ADD, sum), &vir_i32);
  part.sum = vir_build_record_sum(b, &plan->product, sum, part.step);
  return part;
}

vir_record_part vir_make_part(vir_builder *b, const vir_gpu_plan *plan, vir_values values) {
  if (!vir_has_int8_activations(plan->product.matmul))
    return (vir_record_part){.words = values};
  vir_rounding rounding = vir_build_rounding(b, over_parts(b, plan, VIR_OP_MAX, vir_build_peak(b, values)));
  if (vir_has_bytes(plan))
    return byte_part(b, plan, values, rounding);
  vir_values rounded = vir_new_values(b, values.count);
  for (uint32_t i = 0; i < values.count; i++)
    rounded.items[i] = vir_mul(b, vir_round_even(b, vir_mul(b, values.items[i], rounding.inverse)), rounding.step);
  return (vir_record_part){.words = rounded};
}

void vir_store_part(vir_builder *b, const vir_gpu_plan *plan, vir_value *bodies, vir_value *first, vir_value *part,
                    vir_values words) {
  uint32_t count = plan->vectors / plan->parts;
  vir_store_vectors(b, bodies, vir_times_plus(b, part, count, first), words, count);
}

/* The temporary */

uint32_t vir_tail_words(const vir_gpu_plan *plan) {
  return plan->product.way == VIR_DOT_MATRICES ? 1U + plan->product.has_offsets : plan->product.record - plan->body;
}

static vir_value *groups_of(const vir_rewriter *r, const vir_gpu_plan *plan, uint32_t columns) {
  vir_value *runs =
      vir_build_divide_up(r->b, vir_mapped(r, vir_arg(plan->product.matmul, VIR_MATMUL_COLUMNS)), columns);
  return vir_build_imm(r->b, VIR_OP_MUL, runs, columns / plan->product.packing->group);
}

vir_record_table vir_open_records(const vir_rewriter *r, const vir_lowering *l, const vir_gpu_plan *plan, size_t matmul,
                                  uint32_t columns) {
  vir_builder *b = r->b;
  vir_value *width = vir_width_param(b, l);
  vir_value *batch = vir_mapped(r, vir_common_operand(l, VIR_MATMUL_BATCH));
  vir_record_table table = {.words = vir_records_param(b, l, matmul)};
  table.bodies = vir_view(b, table.words, plan->vector);
  table.line = vir_build_imm(b, VIR_OP_MUL, groups_of(r, plan, columns), plan->vectors);
  /* The width is a power of two. */
  table.items = vir_and(b, vir_build_imm(b, VIR_OP_SUB, vir_add(b, batch, width), 1), vir_neg(b, width));
  table.steps = vir_build_imm(b, VIR_OP_MUL, vir_mul(b, table.items, table.line), plan->vector->lanes);
  return table;
}

static void store_record(vir_builder *b, const vir_gpu_plan *plan, vir_record_table table, vir_value *item,
                         vir_value *index, vir_record_part part) {
  vir_store_part(b, plan, table.bodies, vir_mul(b, item, table.line), index, part.words);
  vir_value *group = vir_build_imm(b, VIR_OP_DIV, index, plan->parts);
  vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, vir_build_imm(b, VIR_OP_REM, index, plan->parts), 0));
  for (uint32_t i = 0; i < vir_tail_words(plan); i++) {
    vir_value *list = vir_times_plus(b, group, vir_tail_words(plan), vir_const_u32(b, i));
    vir_value *place = vir_add(b, vir_add(b, table.steps, vir_mul(b, list, table.items)), item);
    vir_store(b, table.words, place, vir_bitcast(b, i ? part.sum : part.step, &vir_u32));
  }
  vir_end(b, VIR_NO_VALUES);
}

vir_preparer vir_make_gpu_preparer(const vir_lowering *l, const char *method, const vir_gpu_plan *plan, size_t matmul,
                                   uint32_t columns) {
  vir_builder b;
  uint32_t lanes = vir_gpu_lanes(l->target, PREPARER_LANES);
  const char *suffix = vir_format(vir_lowering_scratch(l), "%s.activations", method);
  vir_rewriter r = vir_begin_preparer(&b, l, suffix, matmul, lanes);
  vir_values operands = vir_mapped_all(&r, plan->product.matmul->args);
  vir_value *index = vir_build_axis(&b, VIR_OP_GLOBAL_ID, 0);
  vir_value *item = vir_build_axis(&b, VIR_OP_GROUP_ID, 1);
  vir_record_part part = vir_make_part(&b, plan, vir_load_part(&b, plan, operands, item, index));
  vir_begin_if(&b, vir_lt(&b, vir_build_imm(&b, VIR_OP_DIV, index, plan->parts), groups_of(&r, plan, columns)));
  store_record(&b, plan, vir_open_records(&r, l, plan, matmul, columns), item, index, part);
  vir_end(&b, VIR_NO_VALUES);
  vir_begin_if(&b, vir_build_imm(&b, VIR_OP_EQ, vir_or(&b, index, item), 0));
  vir_check_operands(&b, VIR_OP_REPORT, plan->product.packing, operands);
  vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
  return (vir_preparer){b.func, columns, columns / plan->product.packing->group,
                        plan->vectors * plan->vector->lanes + vir_tail_words(plan), lanes / plan->parts};
}
