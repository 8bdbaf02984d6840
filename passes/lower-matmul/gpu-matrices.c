/* The engine of a GPU with cooperative matrices. A cell has a row for each item, and a column for each row of weights.
 *
 * The bytes of a group are multiplied exactly, and then scaled in f32 as a lane would: so no range or precision is
 * lost. A load with a stride of 0 spreads a list of scales over a cell. */
#include "ir/coop.h"
#include "passes/lower-matmul/gpu-blocked.h"

static const vir_type *sum_type(const vir_blocking *k, const vir_type *element) {
  return vir_coop_type(k->b->context, element, k->cell.items, k->cell.rows, VIR_COOP_SUM);
}

static vir_value *zero_of(const vir_blocking *k, const vir_type *element) {
  return vir_build_typed(k->b, VIR_OP_COOP_ZERO, sum_type(k, element), VIR_NO_VALUES);
}

static vir_value *zero(const vir_blocking *k) { return zero_of(k, &vir_f32); }

static vir_value *load(vir_builder *b, const vir_type *type, vir_value *buffer, vir_value *index, uint32_t stride,
                       bool by_columns) {
  return vir_build_typed(b, VIR_OP_COOP_LOAD, type,
                         VIR_VALUES(buffer, index, vir_const_u32(b, stride), vir_const_bool(b, by_columns)));
}

/* What the cells in one row or one column of a worker's grid have in common, for one group. */
typedef struct factor {
  vir_values bytes; /* Matrices, along the group. */
  vir_value *scale, *offset;
} factor;

static factor load_factor(const vir_blocking *k, const vir_stage *stage, vir_coop_use use, uint32_t cell,
                          vir_value *group) {
  vir_builder *b = k->b;
  bool is_left = use == VIR_COOP_LEFT;
  const vir_staged *side = is_left ? &stage->items : &stage->rows;
  vir_value *index = (is_left ? vir_item_of_cell : vir_row_of_cell)(k, cell);
  uint32_t depth = k->l->target->coop.depth;
  const vir_type *type =
      vir_coop_type(b->context, &vir_i8, is_left ? k->cell.items : depth, is_left ? depth : k->cell.rows, use);
  uint32_t vectors = depth / 4 / stage->plan.vector->lanes;
  factor f = {.bytes = vir_new_values(b, stage->plan.vectors / vectors)};
  vir_value *first = vir_place_of_body(k, stage, side, index, group);
  for (uint32_t i = 0; i < f.bytes.count; i++)
    f.bytes.items[i] =
        load(b, type, k->bodies, vir_build_imm(b, VIR_OP_ADD, first, (uint64_t)i * vectors), stage->line, !is_left);
  for (uint32_t word = 0; word < side->tail_words; word++)
    *(word ? &f.offset : &f.scale) =
        load(b, sum_type(k, &vir_f32), k->tails, vir_place_of_tail(k, side, index, group, word), 0, is_left);
  return f;
}

static vir_value *add_product(vir_builder *b, vir_value *sum, vir_value *x, vir_value *y) {
  return vir_build(b, VIR_OP_COOP_ADD, VIR_VALUES(vir_build(b, VIR_OP_COOP_MUL, VIR_VALUES(x, y)), sum));
}

static vir_value *multiply_cell(const vir_blocking *k, factor items, factor rows, vir_value *sum) {
  vir_builder *b = k->b;
  vir_value *total = zero_of(k, &vir_i32);
  for (uint32_t i = 0; i < items.bytes.count; i++)
    total = vir_build(b, VIR_OP_COOP_MADD, VIR_VALUES(items.bytes.items[i], rows.bytes.items[i], total));
  sum = rows.offset ? add_product(b, sum, items.offset, rows.offset) : sum;
  return add_product(b, sum, vir_build(b, VIR_OP_COOP_MUL, VIR_VALUES(total, items.scale)), rows.scale);
}

static void multiply(const vir_blocking *k, const vir_stage *stage, vir_value *group, vir_values sums) {
  factor *rows = VIR_NEW(&k->b->context->scratch, factor, k->cells.rows);
  for (uint32_t row = 0; row < k->cells.rows; row++)
    rows[row] = load_factor(k, stage, VIR_COOP_RIGHT, row, group);
  for (uint32_t item = 0, cell = 0; item < k->cells.items; item++) {
    factor items = load_factor(k, stage, VIR_COOP_LEFT, item, group);
    for (uint32_t row = 0; row < k->cells.rows; row++, cell++)
      sums.items[cell] = multiply_cell(k, items, rows[row], sums.items[cell]);
  }
}

/* No lane knows which sums it holds, so they pass through shared memory, for one patch of items at a time. */

static uint32_t words_in_vector(const vir_blocking *k) { return k->stages->plan.vector->lanes; }

/* The vectors for one item. The gap after them moves the next to other banks. */
static uint32_t line_of_sums(const vir_blocking *k) {
  enum { GAP = 8 };
  return (vir_block_of(k).rows + GAP) / words_in_vector(k);
}

static uint32_t room(const vir_blocking *k) { return vir_patch_of(k).items * line_of_sums(k); }

static vir_value *place_of_sum(const vir_blocking *k, size_t matmul, vir_value *row, vir_value *item) {
  vir_value *in_line = vir_build_imm(k->b, VIR_OP_DIV, row, words_in_vector(k));
  return vir_build_imm(k->b, VIR_OP_ADD, vir_times_plus(k->b, item, line_of_sums(k), in_line), matmul * room(k));
}

static void store_sums(const vir_blocking *k, const vir_values *sums, uint32_t item) {
  vir_builder *b = k->b;
  for (size_t matmul = 0; matmul < k->l->matmuls.count; matmul++)
    for (uint32_t row = 0; row < k->cells.rows; row++)
      vir_build(b, VIR_OP_COOP_STORE,
                VIR_VALUES(k->bodies, place_of_sum(k, matmul, vir_row_of_cell(k, row), k->item),
                           vir_const_u32(b, line_of_sums(k)), vir_const_bool(b, false),
                           sums[matmul].items[item * k->cells.rows + row]));
}

static void finish_patch(const vir_blocking *k, vir_value *patch) {
  vir_builder *b = k->b;
  uint32_t rows = vir_block_of(k).rows;
  vir_value *job = vir_begin_jobs(b, rows * vir_patch_of(k).items);
  vir_value *row = vir_build_imm(b, VIR_OP_REM, job, rows);
  vir_value *item = vir_build_imm(b, VIR_OP_DIV, job, rows);
  for (size_t matmul = 0; matmul < k->l->matmuls.count; matmul++) {
    vir_value *sum = vir_load(b, k->bodies, place_of_sum(k, matmul, row, item));
    sum = words_in_vector(k) == 1 ? sum : vir_extract(b, sum, vir_build_imm(b, VIR_OP_REM, row, words_in_vector(k)));
    vir_map_to(k->r, k->l->matmuls.items[matmul], vir_bitcast(b, sum, &vir_f32));
  }
  vir_finish_product(k, row, vir_times_plus(b, patch, vir_patch_of(k).items, item));
  vir_end(b, VIR_NO_VALUES);
}

static void finish(const vir_blocking *k, const vir_values *sums) {
  vir_builder *b = k->b;
  vir_value *patch = vir_begin_counting(b, vir_const_u32(b, k->cells.items));
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  for (uint32_t item = 0; item < k->cells.items; item++) {
    vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, patch, item));
    store_sums(k, sums, item);
    vir_end(b, VIR_NO_VALUES);
  }
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  finish_patch(k, patch);
  vir_end(b, VIR_NO_VALUES);
}

const vir_engine vir_matrix_engine = {VIR_SUBGROUP_SIZE, zero, multiply, room, finish};
