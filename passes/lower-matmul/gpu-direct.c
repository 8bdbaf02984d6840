/* A GPU's kernel for a few items, whose time is that of reading the weights. It is the only dispatch.
 *
 * Several lanes *slice* each row. In a *turn* the workgroup makes the records of some columns in shared memory, and
 * each lane multiplies a few slabs with them. A spare workgroup checks the operands. */
#include "passes/lower-matmul/gpu.h"

enum {
  MOST_LANES = 512,
  TURN_WORDS = 32,  /* Of records, that one lane multiplies in a turn: or half as many for each of several items. */
  VECTOR_WORDS = 2, /* With these, each lane makes one part of a record of bytes in a turn. */
};

typedef struct direct {
  vir_builder *b;
  uint32_t rows, slices, items; /* Of a workgroup. */
  vir_value *lane, *row, *slice;
  vir_value *first_item;
} direct;

/* One matmul. */
typedef struct product {
  vir_record_source source;
  vir_gpu_plan plan;
  vir_values operands;
  uint32_t slabs;                                    /* Of one lane in a turn. */
  uint32_t groups;                                   /* Of one item in a turn. */
  vir_value *levels, *bodies, *tails, *partial_sums; /* In shared memory. */
  vir_value *group;                                  /* Of the turn: the one that is being multiplied. */
} product;

static vir_value *word_of_record(const vir_record_source *source, uint32_t item, uint32_t word) {
  const product *p = (const product *)source;
  vir_builder *b = source->b;
  vir_value *record = vir_build_imm(b, VIR_OP_ADD, p->group, (uint64_t)item * p->groups);
  if (word >= p->plan.body)
    return vir_load_word(b, p->tails, record, word - p->plan.body);
  return vir_load_word(b, p->bodies, vir_build_imm(b, VIR_OP_MUL, record, p->plan.vectors), word);
}

/* The records may take half of the shared memory. */
static product plan_product(const direct *d, const vir_rewriter *r, const vir_lowering *l, size_t index) {
  vir_builder *b = d->b;
  product p = {{b, word_of_record},
               vir_plan_for_gpu(l, index, false, VECTOR_WORDS),
               .operands = vir_mapped_all(r, l->matmuls.items[index]->args)};
  uint32_t room = l->target->limits[VIR_LIMIT_SHARED] / 2 / (uint32_t)(sizeof(uint32_t) * l->matmuls.count * d->slices);
  uint32_t words = VIR_MIN(d->items == 1 ? TURN_WORDS : TURN_WORDS / 2, room / d->items);
  uint32_t values = VIR_MAX(words / (p.plan.vectors * p.plan.vector->lanes), 1) * p.plan.slab;
  vir_grow_slab(&p.plan, values);
  p.slabs = values / p.plan.slab;
  p.groups = d->slices * p.slabs * vir_groups_in_slab(&p.plan);
  p.levels = vir_share_levels(b, &p.plan.product);
  p.bodies = vir_workspace(b, p.plan.vector, d->items * p.groups * p.plan.vectors);
  p.tails = vir_workspace(b, vir_vector_type(b->context, &vir_u32, 2), d->items * p.groups);
  p.partial_sums = vir_workspace(b, &vir_f32, d->items * d->slices * d->rows);
  return p;
}

/* A job is to make one part of a record. The lanes take them in rounds. */
static uint32_t jobs_of(const direct *d, const product *p) { return d->items * p->groups * p->plan.parts; }

static vir_value *job_in_round(const direct *d, uint32_t round) {
  return vir_build_imm(d->b, VIR_OP_ADD, d->lane, (uint64_t)round * d->rows * d->slices);
}

static vir_values load_activations(const direct *d, const product *p, vir_value *turn, vir_value *job) {
  vir_builder *b = d->b;
  uint32_t parts = p->groups * p->plan.parts;
  vir_value *item = vir_add(b, d->first_item, vir_build_imm(b, VIR_OP_DIV, job, parts));
  vir_value *part = vir_times_plus(b, turn, parts, vir_build_imm(b, VIR_OP_REM, job, parts));
  return vir_load_part(b, &p->plan, p->operands, item, part);
}

static void share_record(const direct *d, const product *p, vir_value *job, vir_values activations) {
  vir_builder *b = d->b;
  vir_begin_if(b, vir_build_imm(b, VIR_OP_LT, job, jobs_of(d, p)));
  vir_record_part part = vir_make_part(b, &p->plan, activations);
  vir_store_part(b, &p->plan, p->bodies, vir_const_u32(b, 0), job, part.words);
  if (part.step) {
    vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, vir_build_imm(b, VIR_OP_REM, job, p->plan.parts), 0));
    vir_store_vectors(b, p->tails, vir_build_imm(b, VIR_OP_DIV, job, p->plan.parts), VIR_VALUES(part.step, part.sum),
                      1);
    vir_end(b, VIR_NO_VALUES);
  }
  vir_end(b, VIR_NO_VALUES);
}

static vir_value *slab_in_turn(const direct *d, uint32_t own) {
  return vir_build_imm(d->b, VIR_OP_ADD, d->slice, (uint64_t)own * d->slices);
}

static vir_value *group_in_turn(const direct *d, const product *p, uint32_t own) {
  uint32_t groups = vir_groups_in_slab(&p->plan);
  return vir_times_plus(d->b, slab_in_turn(d, own / groups), groups, vir_const_u32(d->b, own % groups));
}

static vir_span_reader fetch_slab(const direct *d, const product *p, vir_value *turn, uint32_t own) {
  vir_value *slab = vir_times_plus(d->b, turn, (uint64_t)p->slabs * d->slices, slab_in_turn(d, own));
  return vir_fetch_slab(d->b, &p->plan, p->operands, p->levels, d->row, slab);
}

/* Multiplies `count` of the lane's groups, unless they are past the last column. A driver schedules nothing across the
 * branch: so it unpacks nothing before the barrier, where one lane's wait would hold up all. */
static vir_values multiply_groups(const direct *d, product *p, vir_value *turn, const vir_span_reader *readers,
                                  uint32_t first, uint32_t count, vir_values before) {
  vir_builder *b = d->b;
  uint32_t groups = vir_groups_in_slab(&p->plan);
  vir_value *group = vir_times_plus(b, turn, p->groups, group_in_turn(d, p, first));
  vir_value *column = vir_build_imm(b, VIR_OP_MUL, group, p->plan.product.packing->group);
  vir_begin_if(b, vir_lt(b, column, p->operands.items[VIR_MATMUL_COLUMNS]));
  vir_values sums = vir_copy_values(b, before);
  for (uint32_t i = first; i < first + count; i++) {
    p->group = group_in_turn(d, p, i);
    vir_multiply_group(&p->source, &p->plan.product, vir_unpack_group(&readers[i / groups], i % groups), sums);
  }
  vir_else(b, sums);
  return vir_end(b, before);
}

/* Loads return in order. A few weights keep the memory busy while the records are made; more would hold up the
 * activations of other lanes. */
static vir_values build_turn(const direct *d, product *p, vir_value *turn, vir_values sums) {
  vir_builder *b = d->b;
  uint32_t rounds = vir_divide_up(jobs_of(d, p), d->rows * d->slices);
  vir_values *activations = VIR_NEW(&b->context->scratch, vir_values, rounds);
  vir_span_reader *readers = VIR_NEW(&b->context->scratch, vir_span_reader, p->slabs);
  uint32_t early = p->slabs / 4;
  for (uint32_t i = 0; i < rounds; i++)
    activations[i] = load_activations(d, p, turn, job_in_round(d, i));
  for (uint32_t i = 0; i < early; i++)
    readers[i] = fetch_slab(d, p, turn, i);
  for (uint32_t i = 0; i < rounds; i++)
    share_record(d, p, job_in_round(d, i), activations[i]);
  for (uint32_t i = early; i < p->slabs; i++)
    readers[i] = fetch_slab(d, p, turn, i);
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  uint32_t groups = p->groups / d->slices;
  uint32_t at_once = p->levels ? 1 : groups; /* Many lookups at once would take too many registers. */
  for (uint32_t i = 0; i < groups; i += at_once)
    sums = multiply_groups(d, p, turn, readers, i, at_once, sums);
  return sums;
}

/* Leaves in shared memory each slice's sum for each item and row. */
static void build_product(const direct *d, product *p) {
  vir_builder *b = d->b;
  /* However wrong the columns are, the run soon comes to its error. */
  vir_value *columns =
      vir_min(b, p->operands.items[VIR_MATMUL_COLUMNS], vir_len(b, p->operands.items[VIR_MATMUL_ACTIVATIONS]));
  vir_value *turns = vir_build_divide_up(b, columns, p->groups * p->plan.product.packing->group);
  vir_values sums = vir_new_values(b, d->items);
  for (uint32_t item = 0; item < d->items; item++)
    sums.items[item] = vir_const(b, &vir_f32, 0);
  vir_begin_if_weights(b, &p->plan, p->operands.items[VIR_MATMUL_WEIGHTS]);
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), turns, 1, sums);
  vir_begin_if(b, vir_build_imm(b, VIR_OP_GT, vir_loop_index(loop), 0));
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
  sums = vir_end(b, build_turn(d, p, vir_loop_index(loop), vir_loop_carried(loop)));
  for (uint32_t item = 0; item < d->items; item++)
    vir_store(b, p->partial_sums, job_in_round(d, item), sums.items[item]);
  vir_end(b, VIR_NO_VALUES);
}

/* In pairs, so that no addition waits for many others. */
static vir_value *sum_slices(const direct *d, const product *p, vir_value *first, uint32_t count) {
  if (count == 1)
    return vir_load(d->b, p->partial_sums, first);
  vir_value *lower = sum_slices(d, p, first, count / 2);
  vir_value *middle = vir_build_imm(d->b, VIR_OP_ADD, first, (uint64_t)count / 2 * d->rows);
  return vir_add(d->b, lower, sum_slices(d, p, middle, count / 2));
}

static void build_results(const direct *d, vir_rewriter *r, const vir_lowering *l, const product *products,
                          vir_value *first_row) {
  vir_builder *b = d->b;
  vir_value *job = vir_begin_jobs(b, d->items * d->rows);
  vir_value *row = vir_build_imm(b, VIR_OP_REM, job, d->rows);
  vir_value *item = vir_build_imm(b, VIR_OP_DIV, job, d->rows);
  vir_value *first = vir_times_plus(b, item, (uint64_t)d->slices * d->rows, row);
  for (size_t i = 0; i < l->matmuls.count; i++)
    vir_map_to(r, l->matmuls.items[i], sum_slices(d, &products[i], first, d->slices));
  item = vir_add(b, d->first_item, item);
  vir_begin_if(b, vir_lt(b, item, vir_mapped(r, vir_common_operand(l, VIR_MATMUL_BATCH))));
  vir_build_epilogue(r, l, vir_add(b, first_row, row), item);
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
}

static void build_checks(const direct *d, const vir_lowering *l, const product *products) {
  vir_builder *b = d->b;
  vir_begin_if(b, vir_build_imm(b, VIR_OP_EQ, vir_or(b, d->lane, d->first_item), 0));
  for (size_t i = 0; i < l->matmuls.count; i++) {
    b->loc = l->matmuls.items[i]->loc;
    vir_check_operands(b, VIR_OP_REPORT, products[i].plan.product.packing, products[i].operands);
  }
  vir_end(b, VIR_NO_VALUES);
}

vir_method vir_make_direct_method(const vir_lowering *l, const char *name, uint32_t items) {
  vir_builder b;
  uint32_t lanes = vir_gpu_lanes(l->target, MOST_LANES);
  uint32_t rows = VIR_TILE_ROWS;
  vir_rewriter r = vir_begin_kernel(&b, l, name, VIR_ROLE_SCALAR, lanes);
  direct d = {&b, rows, lanes / rows, items, .lane = vir_build_axis(&b, VIR_OP_LOCAL_ID, 0)};
  vir_value *tile = vir_build_axis(&b, VIR_OP_GROUP_ID, 0);
  vir_value *first_row = vir_build_imm(&b, VIR_OP_MUL, vir_build_imm(&b, VIR_OP_SUB, tile, 1), rows);
  d.row = vir_add(&b, first_row, vir_build_imm(&b, VIR_OP_REM, d.lane, rows));
  d.slice = vir_build_imm(&b, VIR_OP_DIV, d.lane, rows);
  d.first_item = vir_build_imm(&b, VIR_OP_MUL, vir_build_axis(&b, VIR_OP_GROUP_ID, 1), items);
  product *products = VIR_NEW(vir_lowering_scratch(l), product, l->matmuls.count);
  for (size_t i = 0; i < l->matmuls.count; i++)
    products[i] = plan_product(&d, &r, l, i);

  vir_begin_if(&b, vir_build_imm(&b, VIR_OP_EQ, tile, 0));
  build_checks(&d, l, products);
  vir_else(&b, VIR_NO_VALUES);
  for (size_t i = 0; i < l->matmuls.count; i++)
    build_product(&d, &products[i]);
  vir_build(&b, VIR_OP_BARRIER, VIR_NO_VALUES);
  build_results(&d, &r, l, products, first_row);
  vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
  return (vir_method){.product = b.func, .rows = rows, .items = items};
}
