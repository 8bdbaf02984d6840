/* Multiplies an unpacked group with records. The ops go quad by quad, so each word of weights serves all the items
 * while it is in a register. */
#include "passes/lower-matmul/product.h"

typedef struct multiplier {
  vir_builder *b;
  const vir_product_plan *plan;
  const vir_record_source *records;
  uint32_t items;
} multiplier;

static vir_value *word_of(const multiplier *m, uint32_t item, uint32_t word) {
  return m->records->word_of(m->records, item, word);
}

static vir_value *as_float(const multiplier *m, vir_value *word) { return vir_bitcast(m->b, word, &vir_f32); }

static void multiply_floats(const multiplier *m, vir_values weights, vir_value **sums) {
  enum { CHAINS = 4 }; /* For a single item, which would otherwise wait for each addition. */
  vir_builder *b = m->b;
  uint32_t chains = m->items == 1 ? CHAINS : 1;
  vir_value *others[CHAINS] = {0};
  for (uint32_t i = 0; i < weights.count; i++) {
    for (uint32_t item = 0; item < m->items; item++) {
      vir_value **sum = chains == 1 ? &sums[item] : &others[i % chains];
      vir_value *weight = as_float(m, weights.items[i]);
      vir_value *x = as_float(m, word_of(m, item, i));
      *sum = *sum ? vir_fma(b, weight, x, *sum) : vir_mul(b, weight, x);
    }
  }
  for (uint32_t chain = 0; chain < CHAINS && others[chain]; chain++)
    sums[0] = vir_add(b, sums[0], others[chain]);
}

static void add_dots(const multiplier *m, vir_value **weights, uint32_t quads, vir_value **totals) {
  vir_op op = m->plan->way == VIR_DOT_SIGNED ? VIR_OP_SDOT : VIR_OP_SUDOT;
  for (uint32_t quad = 0; quad < quads; quad++) {
    for (uint32_t item = 0; item < m->items; item++) {
      vir_value *dot = vir_build_typed(m->b, op, &vir_u32, VIR_VALUES(word_of(m, item, quad), weights[quad]));
      totals[item] = vir_add(m->b, totals[item], dot);
    }
  }
}

/* Adds the products of the quads from `first` up to `end`, for each digit. */
static void add_pairs(const multiplier *m, vir_value **weights, uint32_t first, uint32_t end, vir_value **totals) {
  vir_builder *b = m->b;
  vir_values pairs = vir_new_values(b, m->plan->digits * m->items);
  for (uint32_t quad = first; quad < end; quad++) {
    for (uint32_t i = 0; i < pairs.count; i++) {
      vir_value *digits = word_of(m, i % m->items, i / m->items * m->plan->words + quad);
      vir_value *products = vir_madd_pairs_us(b, weights[quad], digits);
      pairs.items[i] = quad == first ? products : vir_add_halves(b, pairs.items[i], products);
    }
  }
  for (uint32_t i = 0; i < pairs.count; i++) {
    vir_value *factors = vir_const_u32(b, UINT32_C(0x00010001) << 4 * (i / m->items));
    totals[i % m->items] = vir_madd2_ss(b, pairs.items[i], factors, totals[i % m->items]);
  }
}

static void add_wide_dots(const multiplier *m, vir_value **weights, uint32_t count, vir_value **totals) {
  for (uint32_t i = 0; i < count; i++)
    for (uint32_t item = 0; item < m->items; item++)
      totals[item] = vir_madd2_ss(m->b, weights[i], word_of(m, item, i), totals[item]);
}

static void multiply_bytes(const multiplier *m, vir_values words, vir_value **sums) {
  const vir_product_plan *plan = m->plan;
  vir_builder *b = m->b;
  vir_values totals = vir_new_values(b, m->items);
  for (uint32_t item = 0; item < m->items; item++)
    totals.items[item] = vir_const_u32(b, 0);
  if (plan->way == VIR_DOT_HALVES)
    add_wide_dots(m, words.items, plan->words, totals.items);
  else if (plan->way != VIR_DOT_PAIRS)
    add_dots(m, words.items, plan->words, totals.items);
  for (uint32_t first = 0; plan->way == VIR_DOT_PAIRS && first < plan->words; first += plan->per_sum)
    add_pairs(m, words.items, first, VIR_MIN(first + plan->per_sum, plan->words), totals.items);

  vir_values scales = vir_values_after(words, plan->words);
  for (uint32_t item = 0; item < m->items; item++) {
    vir_value *total = vir_convert(b, vir_bitcast(b, totals.items[item], &vir_i32), &vir_f32);
    vir_value *step = as_float(m, word_of(m, item, plan->record - 2));
    vir_value *sum = as_float(m, word_of(m, item, plan->record - 1));
    total = plan->has_offsets ? vir_mul(b, total, step) : vir_fma(b, total, step, sum);
    sums[item] = vir_fma(b, total, as_float(m, scales.items[0]), sums[item]);
    if (plan->has_offsets)
      sums[item] = vir_fma(b, as_float(m, scales.items[1]), sum, sums[item]);
  }
}

void vir_multiply_group(const vir_record_source *records, const vir_product_plan *plan, vir_values unpacked,
                        vir_values sums) {
  multiplier m = {records->b, plan, records, sums.count};
  (plan->way == VIR_DOT_FLOATS ? multiply_floats : multiply_bytes)(&m, unpacked, sums.items);
}
