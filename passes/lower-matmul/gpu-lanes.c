/* The engine of any GPU: each lane multiplies a few rows with a few items, by dot products or in floats. */
#include "passes/lower-matmul/gpu-blocked.h"

/* One group of a stage. */
typedef struct staged_group {
  vir_record_source source;
  const vir_blocking *k;
  const vir_stage *stage;
  vir_value *group;
} staged_group;

static vir_value *word_of(const staged_group *g, const vir_staged *side, vir_value *index, uint32_t word) {
  const vir_blocking *k = g->k;
  uint32_t body = g->stage->plan.body;
  if (word < body)
    return vir_load_word(k->b, k->bodies, vir_place_of_body(k, g->stage, side, index, g->group), word);
  return vir_load(k->b, k->tails, vir_place_of_tail(k, side, index, g->group, word - body));
}

static vir_value *word_of_record(const vir_record_source *source, uint32_t item, uint32_t word) {
  const staged_group *g = (const staged_group *)source;
  return word_of(g, &g->stage->items, vir_item_of_cell(g->k, item), word);
}

static void multiply_row(const staged_group *g, uint32_t row, vir_values sums) {
  const vir_blocking *k = g->k;
  vir_values words = vir_new_values(k->b, g->stage->plan.product.unpacked);
  for (uint32_t i = 0; i < words.count; i++)
    words.items[i] = word_of(g, &g->stage->rows, vir_row_of_cell(k, row), i);
  vir_values own = vir_new_values(k->b, k->cells.items);
  for (uint32_t item = 0; item < own.count; item++)
    own.items[item] = sums.items[item * k->cells.rows + row];
  vir_multiply_group(&g->source, &g->stage->plan.product, words, own);
  for (uint32_t item = 0; item < own.count; item++)
    sums.items[item * k->cells.rows + row] = own.items[item];
}

static void multiply(const vir_blocking *k, const vir_stage *stage, vir_value *group, vir_values sums) {
  staged_group g = {{k->b, word_of_record}, k, stage, group};
  for (uint32_t row = 0; row < k->cells.rows; row++)
    multiply_row(&g, row, sums);
}

/* The epilogue may be long, so it stands once, in a loop that picks its sums. */
static void finish(const vir_blocking *k, const vir_values *sums) {
  vir_builder *b = k->b;
  vir_value *cell = vir_begin_counting(b, vir_const_u32(b, sums->count));
  for (size_t matmul = 0; matmul < k->l->matmuls.count; matmul++) {
    vir_value *sum = sums[matmul].items[0];
    for (uint32_t i = 1; i < sums->count; i++)
      sum = vir_select(b, vir_build_imm(b, VIR_OP_EQ, cell, i), sums[matmul].items[i], sum);
    vir_map_to(k->r, k->l->matmuls.items[matmul], sum);
  }
  vir_value *row = vir_times_plus(b, vir_build_imm(b, VIR_OP_REM, cell, k->cells.rows), vir_patch_of(k).rows, k->row);
  vir_value *item = vir_build_imm(b, VIR_OP_DIV, cell, k->cells.rows);
  vir_finish_product(k, row, vir_times_plus(b, item, vir_patch_of(k).items, k->item));
  vir_end(b, VIR_NO_VALUES);
}

static vir_value *zero(const vir_blocking *k) { return vir_const(k->b, &vir_f32, 0); }

static uint32_t room(const vir_blocking *k) {
  (void)k;
  return 0;
}

const vir_engine vir_lane_engine = {1, zero, multiply, room, finish};
