/* The loops of a CPU's lane along its row.
 *
 * For one item the weights are used once, and the time is that of reading them. For a batch, a *panel* of them is
 * unpacked into the L1 cache, and serves all the items, a few at a time. */
#include "passes/lower-matmul/cpu.h"

/* All in words. */
enum {
  PANEL_WORDS = 288, /* For one row. */
  LINE = 16,
  PREFETCH_DISTANCE = 8 * LINE, /* Past the end of the span. */
  LONG_SPAN = 16 * LINE,
  MOST_UNROLLED = 64, /* Of a row's span, unpacked. */
};

enum { PART = 8 }; /* Items whose dot products hide each other's latency. */

/* Whether so many elements from `first` on exist. Under one such test, prove-bounds drops those of all the loads. It
 * fails only on operands that the first kernel has refused. */
static vir_value *has_room(vir_builder *b, vir_value *buffer, vir_value *first, uint32_t count) {
  return vir_lt(b, first, vir_build_imm(b, VIR_OP_SUB_SAT, vir_len(b, buffer), count - 1));
}

static void end_regions(vir_builder *b, int count) {
  while (count--)
    vir_end(b, VIR_NO_VALUES);
}

static vir_value *spans_of(vir_builder *b, const vir_product_inputs *in) {
  return vir_build_divide_up(b, in->columns, in->plan->packing->span);
}

/* Counted from the first of the first tile. */
static vir_value *span_of_tile(vir_builder *b, const vir_product_inputs *in, vir_value *tile, vir_value *span) {
  return vir_add(b, vir_mul(b, tile, spans_of(b, in)), span);
}

/* Opens an `if`. */
static vir_span_reader begin_span(vir_builder *b, const vir_product_inputs *in, vir_value *tile, vir_value *span) {
  const vir_packing *packing = in->plan->packing;
  vir_span_reader reader = {b, in->plan, in->weights, span_of_tile(b, in, tile, span), .row = in->row};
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

/* Prefetching */

/* The words that the groups of a span ask for between them: `length` from each of `count` places. */
typedef struct lookahead {
  vir_value *firsts[VIR_STREAMS];
  uint32_t count, length;
} lookahead;

static uint32_t words_in_span(const vir_product_inputs *in) { return VIR_TILE_ROWS * in->plan->packing->span_size / 4; }

static bool has_short_spans(const vir_product_inputs *in) { return words_in_span(in) < LONG_SPAN; }

static lookahead next_span(vir_builder *b, const vir_product_inputs *in, vir_value *span) {
  return (lookahead){{vir_build_imm(b, VIR_OP_MUL, span, words_in_span(in))}, 1, words_in_span(in)};
}

/* The other streams would stand still during a long span, so each span asks for a part of the next of every stream. */
static lookahead part_of_all(vir_builder *b, const vir_product_inputs *in, vir_value *span, vir_value *stream) {
  lookahead ahead = {.count = VIR_STREAMS, .length = vir_divide_up(words_in_span(in), VIR_STREAMS)};
  for (uint32_t i = 0; i < VIR_STREAMS; i++) {
    vir_value *own = span_of_tile(b, in, vir_tile_of_stream(b, vir_const_u32(b, i)), span);
    ahead.firsts[i] = vir_times_plus(b, stream, ahead.length, next_span(b, in, own).firsts[0]);
  }
  return ahead;
}

static void prefetch_share(vir_builder *b, const vir_product_inputs *in, const lookahead *ahead, uint32_t group) {
  uint32_t lines = ahead->count * vir_divide_up(ahead->length, LINE);
  for (uint32_t line = group * lines / in->plan->groups; line < (group + 1) * lines / in->plan->groups; line++) {
    uint32_t distance = words_in_span(in) + PREFETCH_DISTANCE + line / ahead->count * LINE;
    vir_value *index = vir_build_imm(b, VIR_OP_ADD, ahead->firsts[line % ahead->count], distance);
    vir_build(b, VIR_OP_PREFETCH, VIR_VALUES(vir_view(b, in->weights, &vir_u32), index));
  }
}

/* Multiplying */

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

/* Of shared memory in which the tile's rows lie side by side. */
static vir_value *place_in(vir_builder *b, const vir_product_inputs *in, vir_value *first, uint32_t offset) {
  return vir_build_imm(b, VIR_OP_ADD, vir_times_plus(b, first, VIR_TILE_ROWS, in->row),
                       (uint64_t)offset * VIR_TILE_ROWS);
}

static vir_values load_rows(vir_builder *b, const vir_product_inputs *in, vir_value *shared, vir_value *first,
                            uint32_t count) {
  vir_values values = vir_new_values(b, count);
  for (uint32_t i = 0; i < count; i++)
    values.items[i] = vir_load(b, shared, place_in(b, in, first, i));
  return values;
}

static void store_rows(vir_builder *b, const vir_product_inputs *in, vir_value *shared, vir_value *first,
                       vir_values values) {
  for (uint32_t i = 0; i < values.count; i++)
    vir_store(b, shared, place_in(b, in, first, i), values.items[i]);
}

/* The same span of each stream's tile, with its records. */
typedef struct stream_step {
  vir_value *products, *records, *span;
} stream_step;

static void multiply_span(vir_builder *b, const vir_product_inputs *in, stream_step step, vir_value *stream) {
  vir_span_reader reader = begin_span(b, in, vir_tile_of_stream(b, stream), step.span);
  lookahead ahead = has_short_spans(in) ? next_span(b, in, reader.span) : part_of_all(b, in, step.span, stream);
  vir_values sum = load_rows(b, in, step.products, stream, 1);
  for (uint32_t group = 0; group < in->plan->groups; group++) {
    prefetch_share(b, in, &ahead, group);
    multiply_group(b, in, vir_unpack_group(&reader, group), step.records, group * in->plan->record, sum);
  }
  store_rows(b, in, step.products, stream, sum);
  end_regions(b, 1);
}

/* A load in a short loop over the streams strides from each to the next, and a CPU's own prefetcher then fetches from
 * streams that do not exist. That halves the speed of a Zen 5, so each stream gets its own loads. */
static void multiply_streams(vir_builder *b, const vir_product_inputs *in, stream_step step) {
  if (has_short_spans(in) && in->plan->groups * in->plan->unpacked <= MOST_UNROLLED) {
    for (uint32_t stream = 0; stream < VIR_STREAMS; stream++)
      multiply_span(b, in, step, vir_const_u32(b, stream));
    return;
  }
  multiply_span(b, in, step, vir_begin_counting(b, vir_const_u32(b, VIR_STREAMS)));
  end_regions(b, 1);
}

vir_value *vir_build_direct_products(vir_builder *b, const vir_product_inputs *in, vir_value *item) {
  vir_value *products = vir_shared(b, &vir_f32, VIR_STREAMS * VIR_TILE_ROWS);
  vir_value *span = vir_begin_counting(b, spans_of(b, in));
  uint32_t words = in->plan->groups * in->plan->record;
  vir_value *records = vir_build_imm(b, VIR_OP_MUL, vir_add(b, vir_mul(b, item, spans_of(b, in)), span), words);
  vir_begin_if(b, has_room(b, in->records, records, words));
  multiply_streams(b, in, (stream_step){products, records, span});
  end_regions(b, 2);
  return products;
}

/* Some spans of the tile, unpacked. */
typedef struct panel {
  vir_value *words;
  vir_value *first, *count; /* Spans. */
} panel;

static void fill_panel(vir_builder *b, const vir_product_inputs *in, panel p) {
  const vir_product_plan *plan = in->plan;
  vir_value *span = vir_begin_counting(b, p.count);
  vir_span_reader reader = begin_span(b, in, vir_build_axis(b, VIR_OP_GROUP_ID, 0), vir_add(b, p.first, span));
  lookahead ahead = next_span(b, in, reader.span);
  vir_value *first = vir_build_imm(b, VIR_OP_MUL, span, (uint64_t)plan->groups * plan->unpacked);
  for (uint32_t group = 0; group < plan->groups; group++) {
    prefetch_share(b, in, &ahead, group);
    vir_values words = vir_unpack_group(&reader, group);
    for (uint32_t i = 0; i < words.count; i++)
      vir_store(b, p.words, place_in(b, in, first, group * plan->unpacked + i), words.items[i]);
  }
  end_regions(b, 2);
}

/* Some items that are multiplied at a time, and where their products are. */
typedef struct item_set {
  vir_value *number; /* Among the sets of the whole batch. */
  vir_value *products, *first;
  uint32_t width;
} item_set;

static vir_value *groups_of(vir_builder *b, const vir_product_inputs *in, panel p) {
  return vir_build_imm(b, VIR_OP_MUL, p.count, in->plan->groups);
}

/* One of the panel's groups, with the set's records for it. */
typedef struct panel_step {
  vir_values words;
  vir_value *records;
} panel_step;

/* Opens an `if`. */
static panel_step begin_group(vir_builder *b, const vir_product_inputs *in, panel p, item_set set, vir_value *group) {
  const vir_product_plan *plan = in->plan;
  vir_value *span = vir_add(b, vir_mul(b, set.number, spans_of(b, in)), p.first);
  uint32_t size = set.width * plan->record;
  vir_value *records = vir_build_imm(b, VIR_OP_MUL, vir_times_plus(b, span, plan->groups, group), size);
  vir_begin_if(b, has_room(b, in->records, records, size));
  vir_value *first = vir_build_imm(b, VIR_OP_MUL, group, plan->unpacked);
  return (panel_step){load_rows(b, in, p.words, first, plan->unpacked), records};
}

/* The products stay in memory, as the sums of a group need the registers. */
static void multiply_in_memory(vir_builder *b, const vir_product_inputs *in, panel p, item_set set) {
  panel_step step = begin_group(b, in, p, set, vir_begin_counting(b, groups_of(b, in, p)));
  vir_values sums = load_rows(b, in, set.products, set.first, set.width);
  multiply_group(b, in, step.words, step.records, 0, sums);
  store_rows(b, in, set.products, set.first, sums);
  end_regions(b, 2);
}

/* The loop is bound by its loads. A wide set goes in parts, which leaves registers to carry its products. */
static void multiply_in_registers(vir_builder *b, const vir_product_inputs *in, panel p, item_set set) {
  vir_values before = load_rows(b, in, set.products, set.first, set.width);
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), groups_of(b, in, p), 1, before);
  panel_step step = begin_group(b, in, p, set, vir_loop_index(loop));
  vir_values sums = vir_new_values(b, set.width);
  for (uint32_t item = 0; item < set.width; item++)
    sums.items[item] = vir_loop_carried(loop).items[item];
  for (uint32_t item = 0; item < set.width; item += PART)
    multiply_group(b, in, step.words, step.records, item * in->plan->record, (vir_values){sums.items + item, PART});
  vir_else(b, sums);
  vir_values nexts = vir_end(b, vir_loop_carried(loop));
  store_rows(b, in, set.products, set.first, vir_end(b, nexts));
}

vir_value *vir_build_panel_products(vir_builder *b, const vir_product_inputs *in, vir_value *first, vir_value *count,
                                    uint32_t width, uint32_t most) {
  uint32_t span_words = in->plan->groups * in->plan->unpacked;
  uint32_t most_spans = VIR_MAX(PANEL_WORDS / span_words, 1);
  vir_value *products = vir_shared(b, &vir_f32, most * VIR_TILE_ROWS);
  panel p = {.words = vir_workspace(b, &vir_u32, most_spans * span_words * VIR_TILE_ROWS)};
  vir_value *spans = spans_of(b, in);
  p.first = vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), spans, most_spans, VIR_NO_VALUES));
  p.count = vir_build_imm(b, VIR_OP_MIN, vir_sub(b, spans, p.first), most_spans);
  fill_panel(b, in, p);

  vir_value *set =
      vir_begin_counting(b, vir_build_imm(b, VIR_OP_MIN, vir_build_divide_up(b, count, width), most / width));
  vir_value *number = vir_add(b, vir_build_imm(b, VIR_OP_DIV, first, width), set);
  item_set items = {number, products, vir_build_imm(b, VIR_OP_MUL, set, width), width};
  (width == 2 * PART ? multiply_in_registers : multiply_in_memory)(b, in, p, items);
  end_regions(b, 2);
  return products;
}
