/* split-rows: runs lanes that find their place by `id / n` and `id % n` as a loop over rows, with a lane for each
 * column.
 *
 * Within a row the quotient is uniform and the remainder consecutive, whatever n is. And where all rows load the same
 * operand in a loop, as in a matrix product, one lane takes its column of several rows and loads that once. Lanes may
 * run in any order, so both are always legal without subgroup ops. */
#include "analysis/effects.h"
#include "analysis/slice.h"
#include "analysis/slope.h"
#include "passes/copies.h"
#include "passes/pass.h"

enum { BLOCK = 4, LARGEST_BLOCKED_BODY = 100, EVEN_LENGTH = 32 };

/* What a value inside the `lanes` differs by. */
enum { BY_COLUMN = 1 << 0, BY_ROW = 1 << 1, BY_ANYTHING = BY_COLUMN | BY_ROW };

typedef struct plan {
  const vir_value *lanes;
  uint32_t length; /* Of a row. */
  bool divides_index, shares_operand;
} plan;

typedef struct splitter {
  const vir_target *target;
  vir_effect_table effects;
  vir_ranges ranges;
  plan *now; /* Of the `lanes` that the search is in. */
  /* By id */
  plan *plans;
  bool *is_place;   /* It is some row times the length, plus the lane's column. */
  bool *is_divided; /* It comes from a quotient or a remainder of a place. */
  uint8_t *differences;
  bool has_any;
} splitter;

/* Planning */

static bool is_quotient(const vir_value *inst) { return inst->op == VIR_OP_DIV || inst->op == VIR_OP_SHR; }

/* The literal by which `inst` divides, in any of the forms that simplify leaves; or 0. */
static uint64_t divisor_of(const vir_value *inst) {
  if (inst->type != &vir_u32 || inst->args.count != 2 || !vir_is_const(vir_arg(inst, 1)))
    return 0;
  uint64_t literal = vir_arg(inst, 1)->imm;
  switch (inst->op) {
  case VIR_OP_DIV:
  case VIR_OP_REM: return literal;
  case VIR_OP_SHR: return UINT64_C(1) << literal % 32;
  case VIR_OP_AND: return vir_is_power_of_two(literal + 1) && literal < UINT32_MAX ? literal + 1 : 0;
  default: return 0;
  }
}

/* The length is the last of the divisors that each divide the one before, as in `id % (m * n) / n`. */
static void find_length(const vir_value *inst, void *data) {
  splitter *s = data;
  uint64_t divisor = divisor_of(inst);
  if (divisor < 2 || !s->is_place[vir_arg(inst, 0)->id])
    return;
  s->is_place[inst->id] = !is_quotient(inst);
  if (s->now->length % divisor == 0)
    s->now->length = (uint32_t)divisor;
}

/* The rows that `inst` divides a place by, or 0 if it does no such thing. */
static uint32_t rows_divided_by(const splitter *s, const plan *p, const vir_value *inst) {
  uint64_t divisor = divisor_of(inst);
  return divisor && s->is_place[vir_arg(inst, 0)->id] && divisor % p->length == 0 ? (uint32_t)(divisor / p->length) : 0;
}

/* Whether `inst` is a quotient of the id that all rows of a block agree on, such as the number of a batch. */
static bool is_same_in_block(const splitter *s, const plan *p, const vir_value *inst) {
  uint32_t rows = rows_divided_by(s, p, inst);
  return rows && rows % BLOCK == 0 && is_quotient(inst) && vir_arg(inst, 0) == vir_loop_index(p->lanes);
}

static uint8_t difference_of(const splitter *s, const vir_value *inst) {
  uint32_t rows = rows_divided_by(s, s->now, inst);
  if (rows && is_quotient(inst))
    return is_same_in_block(s, s->now, inst) ? 0 : BY_ROW;
  if (rows == 1)
    return BY_COLUMN;
  uint8_t difference = vir_op_is(inst->op, VIR_WRITES) || inst->op == VIR_OP_WHILE ? BY_ANYTHING : 0;
  uint32_t deciding = inst->op == VIR_OP_FOR ? 2 : inst->args.count;
  for (uint32_t i = 0; i < deciding; i++)
    difference |= s->differences[vir_arg(inst, i)->id];
  return difference;
}

/* Rows cost a ragged end each. They make up for it where an index, or the bounds of a loop, come from the division. */
static void follow_division(splitter *s, const vir_value *inst) {
  bool is_divided = rows_divided_by(s, s->now, inst) != 0;
  for (uint32_t i = 0; i < inst->args.count; i++)
    is_divided |= s->is_divided[vir_arg(inst, i)->id];
  s->is_divided[inst->id] = is_divided;
  for (uint32_t i = 0; inst->op == VIR_OP_YIELD && i < inst->parent->owner->results.count; i++)
    s->is_divided[inst->parent->owner->results.items[i]->id] |= is_divided;
  s->now->divides_index |=
      vir_op_is(inst->op, VIR_ACCESS) ? s->is_divided[vir_arg(inst, 1)->id] : is_divided && vir_is_loop(inst);
}

static void mark_all(const splitter *s, vir_values values, uint8_t difference) {
  for (uint32_t i = 0; i < values.count; i++)
    s->differences[values.items[i]->id] = difference;
}

/* That of an op with regions is that of its way through them. `is_shared` if a block takes the region together. */
static void find_differences(splitter *s, const vir_region *region, bool is_shared, bool is_in_loop) {
  VIR_EACH_INST(inst, region) {
    s->is_place[inst->id] &= rows_divided_by(s, s->now, inst) != 0;
    uint8_t difference = s->differences[inst->id] = difference_of(s, inst);
    s->now->shares_operand |= is_shared && is_in_loop && inst->op == VIR_OP_LOAD && difference == BY_COLUMN;
    follow_division(s, inst);
    mark_all(s, inst->results, BY_ANYTHING);
    if (inst->op == VIR_OP_FOR) {
      mark_all(s, vir_loop_carried(inst), BY_ANYTHING);
      s->differences[vir_loop_index(inst)->id] = difference;
    }
    VIR_EACH_REGION(inner, inst)
      find_differences(s, inner, is_shared && !(difference & BY_ROW), is_in_loop || inst->op == VIR_OP_FOR);
  }
  follow_division(s, region->last);
}

static void plan_lanes(const vir_value *lanes, void *data) {
  splitter *s = data;
  if (lanes->op != VIR_OP_LANES)
    return;
  plan *p = s->now = &s->plans[lanes->id];
  vir_effects effects = s->effects.of[lanes->id];
  p->lanes = lanes;
  s->is_place[vir_loop_index(lanes)->id] = true;
  s->differences[vir_loop_index(lanes)->id] = BY_ANYTHING;
  vir_walk(lanes->regions[0], find_length, s);
  uint64_t most_lanes = vir_turns_of(&s->ranges, lanes).hi;
  if (!(effects.flags & VIR_EFFECT_SUBGROUP) && p->length >= vir_register_lanes(s->target) && p->length < most_lanes)
    find_differences(s, lanes->regions[0], true, false);
  p->shares_operand &= effects.size <= LARGEST_BLOCKED_BODY && most_lanes / BLOCK >= p->length;
  /* vectorize sees through an even length by itself. */
  if (!p->divides_index || (!p->shares_operand && p->length % EVEN_LENGTH == 0))
    p->length = 0;
  s->has_any |= p->length != 0;
}

/* Rewriting */

/* The lane's code for one row. It is the data of a rewriter. */
typedef struct copy {
  const splitter *s;
  const plan *plan;
  vir_value *column, *first_row; /* The second is that of the block. */
  vir_value **rows;              /* By the id of a place. */
} copy;

static void map_place(vir_rewriter *r, const vir_value *place, vir_value *row) {
  const copy *c = r->data;
  c->rows[place->id] = row;
  vir_map_to(r, place, vir_add(r->b, vir_build_imm(r->b, VIR_OP_MUL, row, c->plan->length), c->column));
}

static bool replace_division(vir_rewriter *r, const vir_value *inst) {
  const copy *c = r->data;
  uint32_t rows = rows_divided_by(c->s, c->plan, inst);
  if (!rows)
    return false;
  vir_value *row = is_same_in_block(c->s, c->plan, inst) ? c->first_row : c->rows[vir_arg(inst, 0)->id];
  if (is_quotient(inst))
    vir_map_to(r, inst, vir_build_imm(r->b, VIR_OP_DIV, row, rows));
  else
    map_place(r, inst, vir_build_imm(r->b, VIR_OP_REM, row, rows));
  return true;
}

/* Each op stands once for each copy. simplify then merges those that are equal. */
static void interleave(const vir_copies *copies, const vir_region *region) {
  const splitter *s = copies->data;
  VIR_EACH_INST(inst, region) {
    if (copies->count > 1 && inst->regions[0] && !(s->differences[inst->id] & BY_ROW)) {
      vir_share_control(copies, inst);
      continue;
    }
    for (uint32_t k = 0; k < copies->count; k++)
      vir_rewrite_inst(&copies->items[k], inst);
  }
}

/* The side arrays of the copies, which serve all `lanes`. */
typedef struct rewriting {
  const splitter *s;
  vir_value **maps[BLOCK], **rows[BLOCK];
} rewriting;

typedef struct input_copy {
  const vir_rewriter *from;
  vir_value **to;
} input_copy;

static void copy_input(const vir_value *input, void *data) {
  const input_copy *c = data;
  c->to[input->id] = vir_mapped(c->from, input);
}

static void emit_rows(vir_rewriter *r, const plan *p, vir_value *row, uint32_t count, vir_value *from, vir_value *to) {
  const rewriting *w = r->data;
  r->b->loc = p->lanes->loc;
  vir_value *column = vir_loop_index(vir_begin_lanes(r->b, from, to));
  copy copies[BLOCK];
  vir_rewriter rewriters[BLOCK];
  for (uint32_t k = 0; k < count; k++) {
    copies[k] = (copy){w->s, p, column, row, w->rows[k]};
    rewriters[k] = (vir_rewriter){r->b, w->maps[k], replace_division, &copies[k]};
    vir_visit_inputs(p->lanes, copy_input, &(input_copy){r, w->maps[k]});
    map_place(&rewriters[k], vir_loop_index(p->lanes), vir_build_imm(r->b, VIR_OP_ADD, row, k));
  }
  interleave(&(vir_copies){rewriters, count, interleave, w->s}, p->lanes->regions[0]);
  vir_end(r->b, VIR_NO_VALUES);
}

/* Runs the whole blocks. Returns their first row, and the one after their last. */
static vir_values emit_blocks(vir_rewriter *r, const plan *p, vir_value *from, vir_value *to) {
  vir_builder *b = r->b;
  vir_value *first = vir_build_imm(b, VIR_OP_MUL, vir_build_divide_up(b, from, BLOCK * p->length), BLOCK);
  vir_value *end = vir_build_imm(b, VIR_OP_MUL, vir_build_imm(b, VIR_OP_DIV, to, (uint64_t)BLOCK * p->length), BLOCK);
  vir_value *row = vir_loop_index(vir_begin_for(b, first, end, BLOCK, VIR_NO_VALUES));
  emit_rows(r, p, row, BLOCK, vir_const_u32(b, 0), vir_const_u32(b, p->length));
  vir_end(b, VIR_NO_VALUES);
  return vir_prepend(b, first, VIR_VALUES(end));
}

static bool split(vir_rewriter *r, const vir_value *inst) {
  const plan *p = &((const rewriting *)r->data)->s->plans[inst->id];
  vir_builder *b = r->b;
  if (!p->length)
    return false;
  vir_explain(b->func, inst->loc, "the lanes run as rows of %u%s", p->length,
              p->shares_operand ? ", four at a time, which share a load" : "");
  vir_value *from = vir_mapped(r, vir_arg(inst, 0));
  vir_value *to = vir_mapped(r, vir_arg(inst, 1));
  vir_values done = p->shares_operand ? emit_blocks(r, p, from, to) : VIR_NO_VALUES;

  vir_value *first = vir_build_imm(b, VIR_OP_DIV, from, p->length);
  vir_value *row = vir_loop_index(vir_begin_for(b, first, vir_build_divide_up(b, to, p->length), 1, VIR_NO_VALUES));
  vir_begin_if(b, done.count ? vir_or(b, vir_lt(b, row, done.items[0]), vir_le(b, done.items[1], row))
                             : vir_const_bool(b, true));
  vir_value *start = vir_build_imm(b, VIR_OP_MUL, row, p->length);
  emit_rows(r, p, row, 1, vir_sub_sat(b, from, start), vir_build_imm(b, VIR_OP_MIN, vir_sub(b, to, start), p->length));
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  if (func->gang)
    return;
  splitter s = {.target = target,
                .effects = vir_analyze_effects(func),
                .ranges = vir_analyze_ranges(func, NULL, NULL),
                .plans = VIR_SIDE_ARRAY(func->body, plan),
                .is_place = VIR_SIDE_ARRAY(func->body, bool),
                .is_divided = VIR_SIDE_ARRAY(func->body, bool),
                .differences = VIR_SIDE_ARRAY(func->body, uint8_t)};
  vir_walk(func->body->region, plan_lanes, &s);
  if (!s.has_any)
    return;
  rewriting w = {.s = &s};
  for (int k = 0; k < BLOCK; k++) {
    w.maps[k] = VIR_SIDE_ARRAY(func->body, vir_value *);
    w.rows[k] = VIR_SIDE_ARRAY(func->body, vir_value *);
  }
  vir_rewrite(func, split, &w);
}

const vir_pass vir_pass_split_rows = {
    .name = "split-rows",
    .summary = "Runs lanes that divide their id as rows and columns, and several rows together where they share a load",
    .kinds = VIR_ON_TASKS,
    .run = run,
};
