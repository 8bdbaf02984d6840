/* The sizes of a block, and its stages. */
#include "passes/lower-matmul/gpu-blocked.h"

#include "analysis/effects.h"

enum {
  USUAL_LANES = 256,
  VECTOR_WORDS = 4,
  SLAB_VALUES = 32,
  MOST_SLAB_GROUPS = 4,
  STAGE_SLABS = 4,
};

/* Sizes */

static void lay_out_stage(vir_stage *s, vir_extent block) {
  s->groups = s->slabs * vir_groups_in_slab(&s->plan);
  s->line = s->groups * s->plan.vectors | 1;
  s->rows = (vir_staged){block.rows, .tail_words = s->plan.product.unpacked - s->plan.body};
  s->items = (vir_staged){block.items, block.rows * s->line, block.rows * s->groups * s->rows.tail_words,
                          vir_tail_words(&s->plan)};
  s->vectors = (block.rows + block.items) * s->line;
  s->tails = s->items.first_tail + block.items * s->groups * s->items.tail_words;
}

typedef struct room {
  uint32_t vectors, tails;
} room;

static room room_for(const vir_blocking *k) {
  room most = {k->engine->room(k) * (uint32_t)k->l->matmuls.count, 0};
  for (const vir_stage *s = k->stages; s < k->stages + k->l->matmuls.count; s++)
    most = (room){VIR_MAX(most.vectors, s->vectors), VIR_MAX(most.tails, s->tails)};
  return most;
}

static bool try_stages(vir_blocking *k, uint32_t slabs) {
  uint64_t words = 0;
  for (vir_stage *s = k->stages; s < k->stages + k->l->matmuls.count; s++) {
    s->slabs = slabs;
    lay_out_stage(s, vir_block_of(k));
    words += vir_size_of_levels(&s->plan.product);
  }
  room needed = room_for(k);
  words += needed.vectors * k->stages->plan.vector->lanes + needed.tails;
  return words * sizeof(uint32_t) <= k->l->target->limits[VIR_LIMIT_SHARED];
}

/* Shortens the stages, and then shrinks the block, until they fit in shared memory or can shrink no more. */
static void fit_stages(vir_blocking *k) {
  uint32_t slabs = STAGE_SLABS;
  while (!try_stages(k, slabs) && (slabs > 1 || k->cells.rows * k->cells.items > 1)) {
    uint32_t *longer = k->cells.rows > k->cells.items ? &k->cells.rows : &k->cells.items;
    *(slabs > 1 ? &slabs : longer) /= 2;
  }
}

/* A matrix is mostly zeros if a group is far shorter than its depth. Lanes that may trap cannot share one. */
bool vir_suits_matrices(const vir_lowering *l) {
  bool suits = vir_target_has(l->target, VIR_CAP_COOP) && !l->kernel->body->has_shapes &&
               !(vir_analyze_effects(l->kernel).all.flags & VIR_EFFECT_TRAPS);
  for (size_t i = 0; suits && i < l->matmuls.count; i++) {
    vir_gpu_plan plan = vir_plan_for_gpu(l, i, true, VECTOR_WORDS);
    suits = vir_has_bytes(&plan) && 2 * plan.product.packing->group >= l->target->coop.depth;
  }
  return suits;
}

static vir_blocking plan_blocking(const vir_lowering *l, bool is_wide) {
  bool has_matrices = vir_suits_matrices(l);
  uint32_t side = is_wide ? 2 : 1;
  vir_blocking k = {l, &vir_lane_engine, .cell = {1, 1}, .cells = {4, 4}, .workers = {.rows = VIR_TILE_ROWS}};
  if (has_matrices)
    k = (vir_blocking){l, &vir_matrix_engine, .cell = {l->target->coop.columns, l->target->coop.rows},
                       .cells = {side, side}, .workers = {.rows = 4}};
  uint32_t workers = vir_gpu_lanes(l->target, has_matrices ? side * USUAL_LANES : USUAL_LANES) / k.engine->worker_lanes;
  k.workers.rows = VIR_MIN(k.workers.rows, workers);
  k.workers.items = workers / k.workers.rows;
  k.stages = VIR_NEW(vir_lowering_scratch(l), vir_stage, l->matmuls.count);
  for (size_t i = 0; i < l->matmuls.count; i++) {
    vir_gpu_plan *plan = &k.stages[i].plan;
    *plan = vir_plan_for_gpu(l, i, has_matrices, VECTOR_WORDS);
    vir_grow_slab(plan, VIR_MIN(SLAB_VALUES, MOST_SLAB_GROUPS * plan->slab));
  }
  fit_stages(&k);
  return k;
}

/* Places */

vir_value *vir_place_of_body(const vir_blocking *k, const vir_stage *stage, const vir_staged *side, vir_value *index,
                             vir_value *group) {
  vir_value *in_line = vir_times_plus(k->b, group, stage->plan.vectors, vir_const_u32(k->b, side->first_vector));
  return vir_times_plus(k->b, index, stage->line, in_line);
}

vir_value *vir_place_of_tail(const vir_blocking *k, const vir_staged *side, vir_value *index, vir_value *group,
                             uint32_t word) {
  vir_value *list = vir_const_u32(k->b, side->first_tail + word * side->count);
  return vir_add(k->b, index, vir_times_plus(k->b, group, (uint64_t)side->tail_words * side->count, list));
}

vir_value *vir_row_of_cell(const vir_blocking *k, uint32_t cell) {
  return vir_build_imm(k->b, VIR_OP_ADD, k->row, (uint64_t)cell * vir_patch_of(k).rows);
}

vir_value *vir_item_of_cell(const vir_blocking *k, uint32_t cell) {
  return vir_build_imm(k->b, VIR_OP_ADD, k->item, (uint64_t)cell * vir_patch_of(k).items);
}

/* Staging. A lane loads its share of the next stage before it multiplies the present one, and stores it afterwards. */

typedef struct stager {
  const vir_blocking *k;
  const vir_stage *stage;
  vir_values operands;
  vir_record_table records;
} stager;

typedef struct share {
  vir_span_reader *slabs;
  vir_values vectors, tails; /* Of the records. */
} share;

/* Jobs that the lanes take in rounds. Each is two numbers, of which the first runs faster and is below `width`. */
typedef struct jobs {
  uint32_t width, count, rounds;
} jobs;

typedef struct job {
  vir_value *fast, *slow, *exists;
} job;

static jobs list_jobs(const stager *s, uint32_t width, uint32_t height) {
  return (jobs){width, width * height, vir_divide_up(width * height, s->k->b->func->workgroup[0])};
}

static jobs slab_jobs(const stager *s) { return list_jobs(s, s->stage->rows.count, s->stage->slabs); }
static jobs vector_jobs(const stager *s) {
  return list_jobs(s, s->stage->groups * s->stage->plan.vectors, s->stage->items.count);
}
static jobs tail_jobs(const stager *s) {
  return list_jobs(s, s->stage->items.count, s->stage->groups * s->stage->items.tail_words);
}

static job job_in_round(vir_builder *b, jobs all, uint32_t round) {
  uint32_t skipped = round * b->func->workgroup[0];
  vir_value *lane = vir_build_axis(b, VIR_OP_LOCAL_ID, 0);
  /* Where it can, the part that changes with the round stays a literal. */
  vir_value *rest = vir_build_imm(b, VIR_OP_ADD, lane, skipped % all.width);
  return (job){vir_build_imm(b, VIR_OP_REM, rest, all.width),
               vir_build_imm(b, VIR_OP_ADD, vir_build_imm(b, VIR_OP_DIV, rest, all.width), skipped / all.width),
               vir_build_imm(b, VIR_OP_LT, lane, all.count - skipped)};
}

static share load_share(const stager *s, vir_value *stage) {
  const vir_blocking *k = s->k;
  vir_builder *b = k->b;
  share own = {VIR_NEW(&b->context->scratch, vir_span_reader, slab_jobs(s).rounds),
               vir_new_values(b, vector_jobs(s).rounds), vir_new_values(b, tail_jobs(s).rounds)};
  for (uint32_t i = 0; i < slab_jobs(s).rounds; i++) {
    job j = job_in_round(b, slab_jobs(s), i);
    own.slabs[i] = vir_fetch_slab(b, &s->stage->plan, s->operands, s->stage->levels, vir_add(b, k->first_row, j.fast),
                                  vir_times_plus(b, stage, s->stage->slabs, j.slow));
  }
  for (uint32_t i = 0; i < own.vectors.count; i++) {
    job j = job_in_round(b, vector_jobs(s), i);
    vir_value *line = vir_mul(b, vir_add(b, k->first_item, j.slow), s->records.line);
    own.vectors.items[i] =
        vir_load(b, s->records.bodies, vir_times_plus(b, stage, vector_jobs(s).width, vir_add(b, line, j.fast)));
  }
  for (uint32_t i = 0; i < own.tails.count; i++) {
    job j = job_in_round(b, tail_jobs(s), i);
    vir_value *list = vir_times_plus(b, stage, tail_jobs(s).count / tail_jobs(s).width, j.slow);
    vir_value *first = vir_add(b, s->records.steps, vir_add(b, k->first_item, j.fast));
    own.tails.items[i] = vir_load(b, s->records.words, vir_add(b, vir_mul(b, list, s->records.items), first));
  }
  return own;
}

static void store_slab(const stager *s, const vir_span_reader *reader, job j) {
  const vir_blocking *k = s->k;
  const vir_gpu_plan *plan = &s->stage->plan;
  const vir_staged *rows = &s->stage->rows;
  for (uint32_t i = 0; i < vir_groups_in_slab(plan); i++) {
    vir_values words = vir_unpack_group(reader, i);
    vir_value *group = vir_times_plus(k->b, j.slow, vir_groups_in_slab(plan), vir_const_u32(k->b, i));
    vir_store_vectors(k->b, k->bodies, vir_place_of_body(k, s->stage, rows, j.fast, group),
                      (vir_values){words.items, plan->body}, plan->vectors);
    for (uint32_t word = 0; word < rows->tail_words; word++)
      vir_store(k->b, k->tails, vir_place_of_tail(k, rows, j.fast, group, word),
                vir_bitcast(k->b, words.items[plan->body + word], &vir_f32));
  }
}

/* Opens an `if`. */
static job begin_job(vir_builder *b, jobs all, uint32_t round) {
  job j = job_in_round(b, all, round);
  vir_begin_if(b, j.exists);
  return j;
}

static void store_share(const stager *s, share own) {
  const vir_blocking *k = s->k;
  const vir_staged *items = &s->stage->items;
  vir_builder *b = k->b;
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  for (uint32_t i = 0; i < slab_jobs(s).rounds; i++) {
    store_slab(s, &own.slabs[i], begin_job(b, slab_jobs(s), i));
    vir_end(b, VIR_NO_VALUES);
  }
  for (uint32_t i = 0; i < own.vectors.count; i++) {
    job j = begin_job(b, vector_jobs(s), i);
    vir_value *line = vir_place_of_body(k, s->stage, items, j.slow, vir_const_u32(b, 0));
    vir_store(b, k->bodies, vir_add(b, line, j.fast), own.vectors.items[i]);
    vir_end(b, VIR_NO_VALUES);
  }
  for (uint32_t i = 0; i < own.tails.count; i++) {
    job j = begin_job(b, tail_jobs(s), i);
    vir_value *place = vir_build_imm(b, VIR_OP_ADD, vir_times_plus(b, j.slow, items->count, j.fast), items->first_tail);
    vir_store(b, k->tails, place, vir_bitcast(b, own.tails.items[i], &vir_f32));
    vir_end(b, VIR_NO_VALUES);
  }
}

static uint32_t columns_of(const vir_stage *stage) { return stage->slabs * stage->plan.slab; }

/* It stops after the last group that has columns. That a driver cannot count the turns also keeps it from moving the
 * loads of the next stage down to their uses. */
static vir_values multiply_stage(const vir_blocking *k, const vir_stage *stage, vir_value *columns_left,
                                 vir_values sums) {
  vir_builder *b = k->b;
  vir_value *groups = vir_build_divide_up(b, columns_left, stage->plan.product.packing->group);
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), vir_build_imm(b, VIR_OP_MIN, groups, stage->groups), 1, sums);
  sums = vir_copy_values(b, vir_loop_carried(loop));
  k->engine->multiply(k, stage, vir_loop_index(loop), sums);
  return vir_end(b, sums);
}

static vir_values build_sums(const vir_blocking *k, size_t matmul) {
  vir_builder *b = k->b;
  const vir_stage *stage = &k->stages[matmul];
  stager s = {k, stage, .operands = vir_mapped_all(k->r, stage->plan.product.matmul->args)};
  s.records = vir_open_records(k->r, k->l, &stage->plan, matmul, columns_of(stage));
  store_share(&s, load_share(&s, vir_const_u32(b, 0)));

  vir_values sums = vir_new_values(b, k->cells.rows * k->cells.items);
  for (uint32_t i = 0; i < sums.count; i++)
    sums.items[i] = k->engine->zero(k);
  vir_value *stages = vir_build_divide_up(b, s.operands.items[VIR_MATMUL_COLUMNS], columns_of(stage));
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), stages, 1, sums);
  share next = load_share(&s, vir_build_imm(b, VIR_OP_ADD, vir_loop_index(loop), 1));
  vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES);
  vir_value *done = vir_build_imm(b, VIR_OP_MUL, vir_loop_index(loop), columns_of(stage));
  sums = multiply_stage(k, stage, vir_sub(b, s.operands.items[VIR_MATMUL_COLUMNS], done), vir_loop_carried(loop));
  store_share(&s, next);
  return vir_end(b, sums);
}

/* The kernel */

void vir_finish_product(const vir_blocking *k, vir_value *row, vir_value *item) {
  item = vir_add(k->b, k->first_item, item);
  vir_begin_if(k->b, vir_lt(k->b, item, vir_mapped(k->r, vir_common_operand(k->l, VIR_MATMUL_BATCH))));
  vir_build_epilogue(k->r, k->l, vir_add(k->b, k->first_row, row), item);
  vir_end(k->b, VIR_NO_VALUES);
}

static vir_func *blocked_kernel(vir_blocking k, const char *name) {
  vir_builder b;
  uint32_t lanes = k.workers.rows * k.workers.items * k.engine->worker_lanes;
  vir_rewriter r = vir_begin_kernel(&b, k.l, name, VIR_ROLE_IN, lanes);
  k.r = &r;
  k.b = &b;
  k.bodies = vir_workspace(&b, k.stages->plan.vector, room_for(&k).vectors);
  k.tails = vir_workspace(&b, &vir_f32, room_for(&k).tails);
  vir_value *worker = vir_build_imm(&b, VIR_OP_DIV, vir_build_axis(&b, VIR_OP_LOCAL_ID, 0), k.engine->worker_lanes);
  k.row = vir_build_imm(&b, VIR_OP_MUL, vir_build_imm(&b, VIR_OP_REM, worker, k.workers.rows), k.cell.rows);
  k.item = vir_build_imm(&b, VIR_OP_MUL, vir_build_imm(&b, VIR_OP_DIV, worker, k.workers.rows), k.cell.items);
  k.first_row = vir_build_imm(&b, VIR_OP_MUL, vir_build_axis(&b, VIR_OP_GROUP_ID, 0), vir_block_of(&k).rows);
  k.first_item = vir_build_imm(&b, VIR_OP_MUL, vir_build_axis(&b, VIR_OP_GROUP_ID, 1), vir_block_of(&k).items);
  vir_values *sums = VIR_NEW(&b.context->scratch, vir_values, k.l->matmuls.count);
  for (size_t i = 0; i < k.l->matmuls.count; i++)
    k.stages[i].levels = vir_share_levels(&b, &k.stages[i].plan.product);
  for (size_t i = 0; i < k.l->matmuls.count; i++) {
    vir_begin_if_weights(&b, &k.stages[i].plan, vir_mapped(&r, vir_arg(k.l->matmuls.items[i], VIR_MATMUL_WEIGHTS)));
    sums[i] = build_sums(&k, i);
  }
  k.engine->finish(&k, sums);
  for (size_t i = 0; i < k.l->matmuls.count; i++)
    vir_end(&b, VIR_NO_VALUES);
  vir_end_body(&b, VIR_NO_VALUES);
  return b.func;
}

vir_method vir_make_blocked_method(const vir_lowering *l, const char *name, bool is_wide) {
  vir_blocking k = plan_blocking(l, is_wide);
  vir_preparer *preparers = VIR_NEW(vir_lowering_scratch(l), vir_preparer, l->matmuls.count);
  for (size_t i = 0; i < l->matmuls.count; i++)
    preparers[i] = vir_make_gpu_preparer(l, name, &k.stages[i].plan, i, columns_of(&k.stages[i]));
  vir_extent block = vir_block_of(&k);
  return (vir_method){.preparers = preparers, .width = block.items, blocked_kernel(k, name), block.rows, block.items};
}
