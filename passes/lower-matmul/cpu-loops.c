/* The loops of a CPU's lane along its row.
 *
 * For one item the weights are used once, and the time is that of reading them. For a batch, a *panel* of them is
 * unpacked into the L1 cache, and serves all the items, a few at a time. */
#include "passes/lower-matmul/cpu.h"

enum { PANEL_WORDS = 288, PREFETCH_DISTANCE = 1024, LINE = 16 }; /* All in words; the panel's are for one row. */

/* Whether so many elements from `first` on exist. Under one such test, prove-bounds drops those of all the loads. It
 * fails only on operands that the first kernel has refused. */
static vir_value *has_room(vir_builder *b, vir_value *buffer, vir_value *first, uint32_t count) {
  return vir_lt(b, first, vir_build_imm(b, VIR_OP_SUB_SAT, vir_len(b, buffer), count - 1));
}

static vir_values end_if_room(vir_builder *b, vir_values results, vir_values otherwise) {
  vir_else(b, results);
  return vir_end(b, otherwise);
}

static vir_value *spans_of(vir_builder *b, const vir_product_inputs *in) {
  return vir_build_divide_up(b, in->columns, in->plan->packing->span);
}

/* Opens an `if`. */
static vir_span_reader begin_span(vir_builder *b, const vir_product_inputs *in, vir_value *span) {
  const vir_packing *packing = in->plan->packing;
  vir_span_reader reader = {b, in->plan, in->weights, vir_add(b, vir_mul(b, in->tile, spans_of(b, in)), span),
                            .row = in->row};
  vir_value *is_there = vir_const_bool(b, true);
  uint32_t tested = 0; /* The sizes of elements, which are powers of two. */
  VIR_EACH_STRIP(strip, packing) {
    vir_strip_view view = vir_view_strip(&reader, strip);
    if (!(tested & strip->unit_bits * strip->run))
      is_there = vir_and(b, is_there, has_room(b, view.buffer, view.first, view.header + view.length));
    tested |= strip->unit_bits * strip->run;
  }
  vir_begin_if(b, is_there);
  return reader;
}

/* Each group asks for its share of the lines that are some way ahead. */
static vir_values unpack_and_prefetch(const vir_span_reader *r, uint32_t group) {
  vir_strip_view view = vir_view_strip(r, r->plan->packing->strips);
  uint32_t lines = vir_divide_up(view.length, LINE);
  for (uint32_t line = group * lines / r->plan->groups; line < (group + 1) * lines / r->plan->groups; line++) {
    vir_value *index = vir_build_imm(r->b, VIR_OP_ADD, view.first, PREFETCH_DISTANCE + line * LINE);
    vir_build(r->b, VIR_OP_PREFETCH, VIR_VALUES(view.buffer, index));
  }
  return vir_unpack_group(r, group);
}

/* Records that lie one after another, from `skipped` words after `first`. */
typedef struct record_run {
  vir_record_source source;
  const vir_product_inputs *in;
  vir_value *first;
  uint32_t skipped;
} record_run;

static vir_value *word_of_run(const vir_record_source *source, uint32_t item, uint32_t word) {
  const record_run *run = (const record_run *)source;
  uint32_t offset = run->skipped + item * run->in->plan->record + word;
  return vir_load(source->b, run->in->records, vir_build_imm(source->b, VIR_OP_ADD, run->first, offset));
}

static void multiply_group(vir_builder *b, const vir_product_inputs *in, vir_values unpacked, vir_value *first,
                           uint32_t skipped, vir_values sums) {
  record_run run = {{b, word_of_run}, in, first, skipped};
  vir_multiply_group(&run.source, in->plan, unpacked, sums);
}

vir_value *vir_build_direct_product(vir_builder *b, const vir_product_inputs *in, vir_value *item) {
  const vir_product_plan *plan = in->plan;
  vir_value *spans = spans_of(b, in);
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), spans, 1, VIR_VALUES(vir_const(b, &vir_f32, 0)));
  vir_values before = vir_loop_carried(loop);
  vir_span_reader reader = begin_span(b, in, vir_loop_index(loop));
  uint32_t words = plan->groups * plan->record;
  vir_value *records = vir_build_imm(b, VIR_OP_MUL, vir_add(b, vir_mul(b, item, spans), vir_loop_index(loop)), words);
  vir_begin_if(b, has_room(b, in->records, records, words));
  vir_values sum = vir_copy_values(b, before);
  for (uint32_t group = 0; group < plan->groups; group++)
    multiply_group(b, in, unpack_and_prefetch(&reader, group), records, group * plan->record, sum);
  return vir_end(b, end_if_room(b, end_if_room(b, sum, before), before)).items[0];
}

/* Of shared memory in which the tile's rows lie side by side. */
static vir_value *place_in(vir_builder *b, const vir_product_inputs *in, vir_value *first, uint32_t offset) {
  return vir_build_imm(b, VIR_OP_ADD, vir_times_plus(b, first, VIR_TILE_ROWS, in->row),
                       (uint64_t)offset * VIR_TILE_ROWS);
}

/* Some spans of the tile, unpacked. */
typedef struct panel {
  vir_value *words;
  vir_value *first, *count; /* Spans. */
} panel;

static void fill_panel(vir_builder *b, const vir_product_inputs *in, panel p) {
  const vir_product_plan *plan = in->plan;
  vir_value *span = vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), p.count, 1, VIR_NO_VALUES));
  vir_span_reader reader = begin_span(b, in, vir_add(b, p.first, span));
  vir_value *first = vir_build_imm(b, VIR_OP_MUL, span, (uint64_t)plan->groups * plan->unpacked);
  for (uint32_t group = 0; group < plan->groups; group++) {
    vir_values words = unpack_and_prefetch(&reader, group);
    for (uint32_t i = 0; i < words.count; i++)
      vir_store(b, p.words, place_in(b, in, first, group * plan->unpacked + i), words.items[i]);
  }
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
}

/* `set` counts the sets of sums.count items. */
static vir_values multiply_panel(vir_builder *b, const vir_product_inputs *in, panel p, vir_value *set,
                                 vir_values sums) {
  const vir_product_plan *plan = in->plan;
  vir_value *first = vir_build_imm(b, VIR_OP_MUL, vir_add(b, vir_mul(b, set, spans_of(b, in)), p.first), plan->groups);
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), vir_build_imm(b, VIR_OP_MUL, p.count, plan->groups), 1, sums);
  uint32_t size = sums.count * plan->record;
  vir_value *records = vir_build_imm(b, VIR_OP_MUL, vir_add(b, first, vir_loop_index(loop)), size);
  vir_begin_if(b, has_room(b, in->records, records, size));
  vir_value *group = vir_build_imm(b, VIR_OP_MUL, vir_loop_index(loop), plan->unpacked);
  vir_values words = vir_new_values(b, plan->unpacked);
  for (uint32_t i = 0; i < words.count; i++)
    words.items[i] = vir_load(b, p.words, place_in(b, in, group, i));
  sums = vir_copy_values(b, vir_loop_carried(loop));
  multiply_group(b, in, words, records, 0, sums);
  return vir_end(b, end_if_room(b, sums, vir_loop_carried(loop)));
}

vir_value *vir_build_panel_products(vir_builder *b, const vir_product_inputs *in, vir_value *first, vir_value *count,
                                    uint32_t width, uint32_t most) {
  uint32_t span_words = in->plan->groups * in->plan->unpacked;
  uint32_t most_spans = VIR_MAX(PANEL_WORDS / span_words, 1);
  vir_value *products = vir_shared(b, &vir_f32, most * VIR_TILE_ROWS);
  panel p = {.words = vir_shared(b, &vir_u32, most_spans * span_words * VIR_TILE_ROWS)};
  vir_value *spans = spans_of(b, in);
  p.first = vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), spans, most_spans, VIR_NO_VALUES));
  p.count = vir_build_imm(b, VIR_OP_MIN, vir_sub(b, spans, p.first), most_spans);
  fill_panel(b, in, p);

  vir_value *sets = vir_build_imm(b, VIR_OP_MIN, vir_build_divide_up(b, count, width), most / width);
  vir_value *set = vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), sets, 1, VIR_NO_VALUES));
  vir_value *item = vir_build_imm(b, VIR_OP_MUL, set, width);
  vir_values sums = vir_new_values(b, width);
  for (uint32_t i = 0; i < width; i++)
    sums.items[i] = vir_load(b, products, place_in(b, in, item, i));
  sums = multiply_panel(b, in, p, vir_add(b, vir_build_imm(b, VIR_OP_DIV, first, width), set), sums);
  for (uint32_t i = 0; i < width; i++)
    vir_store(b, products, place_in(b, in, item, i), sums.items[i]);
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
  return products;
}
