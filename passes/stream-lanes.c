/* stream-lanes: moves the lanes inside a loop in which they walk down the columns of a large matrix.
 *
 * A gang that ran the whole loop would use a line or two of each row, which no prefetcher follows. Instead thousands of
 * lanes take a few turns, and then the next few, so the rows stream by. Their carried values wait in slots in between.
 * Lanes may run in any order, so this is always legal where they share the loop's bounds and have no subgroup ops. */
#include "analysis/effects.h"
#include "analysis/slice.h"
#include "analysis/slope.h"
#include "analysis/uniformity.h"
#include "passes/pass.h"
#include "passes/slots.h"
#include "passes/turns.h"

enum {
  SHORTEST_ROW = 512,        /* Bytes. */
  SMALLEST_MATRIX = 1 << 18, /* Bytes. A smaller one stays in a near cache. */
  FEWEST_LANES = 2 * VIR_WIDEST_GANG,
  MOST_SLOT_VALUES = 4096, /* For all the lanes of a block: half of a first-level cache. */
  MOST_SLOTS = MOST_SLOT_VALUES / FEWEST_LANES,
  ROWS_AT_A_TIME = 8,
  MOST_RECOMPUTED = 128,
};

/* How a value that a lane has before the loop reaches the later `lanes`. */
typedef enum home {
  NOT_BEFORE, /* It is no such value. */
  RECOMPUTED,
  UNNEEDED, /* It would have to be saved, but no use has been found yet. */
  SAVED,
} home;

typedef struct plan {
  const vir_value *lanes, *loop;
  uint32_t rows;                     /* That one turn touches. */
  VIR_LIST(const vir_value *) saved; /* The values from before the loop that wait in slots. */
  bool is_hopeless;
} plan;

typedef struct streamer {
  vir_arena *scratch;
  const vir_target *target;
  vir_effect_table effects;
  vir_ranges ranges;
  vir_spread *spreads;
  bool takes_outer_loops; /* Those around such a loop, a turn at a time. */
  plan *now;              /* Of the `lanes` that the search is in. */
  /* By id */
  plan **plans;
  home *homes;
  vir_value **slots;
  bool has_any;
} streamer;

/* Planning */

static void count_row(const vir_value *inst, void *data) {
  streamer *s = data;
  bool is_access = inst->op == VIR_OP_LOAD || inst->op == VIR_OP_STORE;
  if (!is_access || vir_buffer_root(vir_arg(inst, 0))->op != VIR_OP_PARAM ||
      !vir_is_consecutive(s->spreads[vir_arg(inst, 1)->id]))
    return;
  vir_slope slope = vir_slope_of(s->now->loop, vir_arg(inst, 1));
  uint64_t row = vir_size_of(vir_arg(inst, 0)->type->element, slope.step > INT32_MAX ? -slope.step : slope.step);
  uint64_t rows = VIR_MIN(vir_turns_of(&s->ranges, s->now->loop).hi, SMALLEST_MATRIX);
  bool is_long = rows > 2 * (uint64_t)ROWS_AT_A_TIME;
  s->now->rows +=
      is_long && (slope.kind == VIR_SLOPE_INVARIANT || (row >= SHORTEST_ROW && row * rows >= SMALLEST_MATRIX));
}

static bool has_shared_bounds(const plan *p, const vir_value *inst) {
  return inst->op == VIR_OP_FOR && inst->imm <= UINT16_MAX && vir_is_outside(p->lanes, vir_arg(inst, 0)) &&
         vir_is_outside(p->lanes, vir_arg(inst, 1));
}

static bool find_loop_in(streamer *s, plan *p, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    if (!has_shared_bounds(p, inst))
      continue;
    p->loop = inst;
    vir_walk(inst->regions[0], count_row, s);
    if (p->rows)
      return true;
  }
  return false;
}

static bool find_loop(streamer *s, plan *p) {
  if (!s->takes_outer_loops)
    return find_loop_in(s, p, p->lanes->regions[0]);
  VIR_EACH_INST(inst, p->lanes->regions[0]) {
    if (has_shared_bounds(p, inst) && find_loop_in(s, p, inst->regions[0])) {
      p->loop = inst;
      return true;
    }
  }
  return false;
}

/* An integer that comes out of a slot has lost its stride, and an access by it would be a gather. */
static bool can_wait(const streamer *s, const vir_value *value) {
  return vir_is_float(value->type) || (value->type->kind != VIR_TYPE_BUFFER && s->spreads[value->id].varies);
}

static void note_needed(const vir_value *input, void *data) {
  streamer *s = data;
  if (s->homes[input->id] != UNNEEDED)
    return;
  s->homes[input->id] = SAVED;
  s->now->is_hopeless |= !can_wait(s, input);
  VIR_PUSH(s->scratch, s->now->saved, input);
}

static bool can_recompute(const streamer *s, const vir_value *inst) {
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (s->homes[vir_arg(inst, i)->id] == UNNEEDED)
      return false;
  return vir_is_index_arithmetic(inst);
}

static void find_homes(streamer *s, plan *p) {
  uint32_t recomputed = 0;
  const vir_value *inst = p->lanes->regions[0]->first;
  for (; inst != p->loop; inst = inst->next) {
    s->homes[inst->id] = can_recompute(s, inst) && recomputed++ < MOST_RECOMPUTED ? RECOMPUTED : UNNEEDED;
    for (uint32_t i = 0; i < inst->results.count; i++)
      s->homes[inst->results.items[i]->id] = UNNEEDED;
  }
  for (const vir_value *inner = p->loop->regions[0]->first; inner; inner = inner->next)
    vir_visit_inputs(inner, note_needed, s);
  for (inst = inst->next; inst; inst = inst->next)
    vir_visit_inputs(inst, note_needed, s);
  for (uint32_t i = 0; i < p->loop->results.count; i++)
    p->is_hopeless |= !can_wait(s, p->loop->results.items[i]);
  p->is_hopeless |= p->saved.count + p->loop->results.count > MOST_SLOTS;
}

static void plan_lanes(const vir_value *inst, void *data) {
  streamer *s = data;
  unsigned flags = s->effects.of[inst->id].flags;
  if (inst->op != VIR_OP_LANES || (flags & VIR_EFFECT_SUBGROUP) || vir_turns_of(&s->ranges, inst).hi < FEWEST_LANES)
    return;
  vir_analyze_gang(s->spreads, inst, vir_register_lanes(s->target), &s->ranges);
  plan *p = s->now = VIR_NEW(s->scratch, plan, 1);
  p->lanes = inst;
  if (!find_loop(s, p))
    return;
  find_homes(s, p);
  s->plans[inst->id] = p->is_hopeless ? NULL : p;
  s->has_any |= !p->is_hopeless;
}

/* Rewriting */

/* The lanes that take their turns together. */
typedef struct block {
  const plan *plan;
  vir_value *from, *to;
  uint32_t length; /* A power of two. */
  bool is_aligned; /* To whole gangs. */
} block;

/* Opens a `lanes`, and returns the lane's place in the slots. A mask, unlike a difference, is known to be in bounds. */
static vir_value *begin_lanes(vir_rewriter *r, const block *k) {
  vir_value *lane = vir_loop_index(vir_begin_lanes(r->b, k->from, k->to));
  vir_map_to(r, vir_loop_index(k->plan->lanes), lane);
  return k->is_aligned ? vir_build_imm(r->b, VIR_OP_AND, lane, k->length - 1) : vir_sub(r->b, lane, k->from);
}

static void save_all(vir_rewriter *r, vir_values old, vir_value *place, vir_values values) {
  const streamer *s = r->data;
  for (uint32_t i = 0; i < old.count; i++)
    vir_save(r->b, s->slots[old.items[i]->id], place, values.items[i]);
}

static void restore_all(vir_rewriter *r, vir_values old, vir_value *place) {
  const streamer *s = r->data;
  for (uint32_t i = 0; i < old.count; i++)
    vir_map_to(r, old.items[i], vir_restore(r->b, s->slots[old.items[i]->id], place, old.items[i]));
}

static vir_values saved_of(const plan *p) {
  return (vir_values){(vir_value **)p->saved.items, (uint32_t)p->saved.count};
}

/* As begin_lanes. It also maps what was before the loop, and the loop's results to what it carries now. */
static vir_value *resume_lanes(vir_rewriter *r, const block *k) {
  const streamer *s = r->data;
  vir_value *place = begin_lanes(r, k);
  for (const vir_value *inst = k->plan->lanes->regions[0]->first; inst != k->plan->loop; inst = inst->next)
    if (s->homes[inst->id] == RECOMPUTED)
      vir_rewrite_inst(r, inst);
  restore_all(r, saved_of(k->plan), place);
  restore_all(r, k->plan->loop->results, place);
  return place;
}

static void emit_start(vir_rewriter *r, const block *k) {
  const plan *p = k->plan;
  vir_value *place = begin_lanes(r, k);
  for (const vir_value *inst = p->lanes->regions[0]->first; inst != p->loop; inst = inst->next)
    vir_rewrite_inst(r, inst);
  save_all(r, saved_of(p), place, vir_mapped_all(r, saved_of(p)));
  save_all(r, p->loop->results, place, vir_mapped_all(r, vir_loop_inits(p->loop)));
  vir_end(r->b, VIR_NO_VALUES);
}

static void emit_turns(vir_rewriter *r, const block *k) {
  streamer *s = r->data;
  vir_builder *b = r->b;
  const vir_value *loop = k->plan->loop;
  b->loc = loop->loc;
  /* Several turns at a time spare the slots, and without those one row is the best stream. */
  uint32_t turns = loop->results.count && !s->takes_outer_loops ? VIR_MAX(ROWS_AT_A_TIME / k->plan->rows, 1) : 1;
  uint32_t stretch = (uint32_t)loop->imm * turns;
  vir_value *to = vir_mapped(r, vir_arg(loop, 1));
  vir_value *first = vir_loop_index(vir_begin_for(b, vir_mapped(r, vir_arg(loop, 0)), to, stretch, VIR_NO_VALUES));
  vir_value *end = vir_end_of_stretch(b, first, stretch, to, vir_range_of(&s->ranges, vir_arg(loop, 1)).hi);
  vir_value *place = resume_lanes(r, k);
  b->loc = loop->loc;
  vir_values carried = vir_mapped_all(r, loop->results);
  if (turns > 1) {
    vir_value *few = vir_begin_for(b, first, end, (uint32_t)loop->imm, carried);
    carried = vir_end(b, vir_rewrite_turn(r, loop, vir_loop_index(few), vir_loop_carried(few)));
  } else {
    carried = vir_rewrite_turn(r, loop, first, carried);
  }
  save_all(r, loop->results, place, carried);
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
}

static void emit_finish(vir_rewriter *r, const block *k) {
  r->b->loc = k->plan->lanes->loc;
  resume_lanes(r, k);
  for (const vir_value *inst = k->plan->loop->next; inst->op != VIR_OP_YIELD; inst = inst->next)
    vir_rewrite_inst(r, inst);
  vir_end(r->b, VIR_NO_VALUES);
}

static void make_slots(vir_rewriter *r, vir_values old, uint32_t length) {
  const streamer *s = r->data;
  for (uint32_t i = 0; i < old.count; i++)
    s->slots[old.items[i]->id] = vir_new_slot(r->b, old.items[i], length);
}

static bool stream(vir_rewriter *r, const vir_value *inst) {
  streamer *s = r->data;
  const plan *p = s->plans[inst->id];
  if (!p)
    return false;
  uint64_t end = vir_range_of(&s->ranges, vir_arg(inst, 1)).hi;
  block k = {p, .length = MOST_SLOT_VALUES};
  while (k.length * (p->saved.count + p->loop->results.count) > MOST_SLOT_VALUES || k.length / 2 >= end)
    k.length /= 2;
  k.is_aligned =
      end <= k.length || vir_range_of(&s->ranges, vir_arg(inst, 0)).zeros >= vir_trailing_zeros(VIR_WIDEST_GANG);
  make_slots(r, saved_of(p), k.length);
  make_slots(r, p->loop->results, k.length);
  vir_explain(r->b->func, p->loop->loc,
              "up to %u lanes take each few turns of this loop together, so that its rows stream", k.length);
  r->b->func->has_long_spans |= !inst->parent->owner;

  vir_value *to = vir_mapped(r, vir_arg(inst, 1));
  k.from = vir_loop_index(vir_begin_for(r->b, vir_mapped(r, vir_arg(inst, 0)), to, k.length, VIR_NO_VALUES));
  k.to = vir_end_of_stretch(r->b, k.from, k.length, to, end);
  emit_start(r, &k);
  emit_turns(r, &k);
  emit_finish(r, &k);
  vir_end(r->b, VIR_NO_VALUES);
  return true;
}

static void stream_loops(vir_func *func, const vir_target *target, bool takes_outer_loops) {
  streamer s = {.scratch = &func->module->context->scratch,
                .target = target,
                .takes_outer_loops = takes_outer_loops,
                .effects = vir_analyze_effects(func),
                .ranges = vir_analyze_ranges(func, NULL, NULL),
                .spreads = VIR_SIDE_ARRAY(func->body, vir_spread),
                .plans = VIR_SIDE_ARRAY(func->body, plan *),
                .homes = VIR_SIDE_ARRAY(func->body, home),
                .slots = VIR_SIDE_ARRAY(func->body, vir_value *)};
  vir_walk(func->body->region, plan_lanes, &s);
  if (s.has_any)
    vir_rewrite(func, stream, &s);
}

static void run(vir_func *func, const vir_target *target) {
  if (func->gang)
    return;
  stream_loops(func, target, true);
  stream_loops(func, target, false);
}

const vir_pass vir_pass_stream_lanes = {
    .name = "stream-lanes",
    .summary = "Moves the lanes inside a loop in which they walk down the columns of a large matrix",
    .kinds = VIR_ON_TASKS,
    .run = run,
};
