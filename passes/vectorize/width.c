/* Chooses a gang's width, by estimating the time and the code size that each width would give.
 *
 * Wider gangs share their uniform work and overlap their lanes' chains of dependent ops. Narrower ones keep `id / n`
 * uniform, fit in registers, diverge less and compile sooner. The figures are cycles of a current x86 core; only their
 * proportions matter. */
#include "ir/dot.h"
#include "passes/vectorize/gang.h"

enum {
  UNKNOWN_TURNS = 16,
  SPILL_CYCLES = 3, /* For each carried register that has to wait in memory. */
  SCHEDULER_ENTRIES = 100,
  CACHE_WAYS = 8,
  CACHE_WAY_BITS = 12, /* Addresses that differ only from this bit up share a set. */
  MOST_REGISTERS = 8,
  MOST_REGISTERS_WITHOUT_LOOP = 4, /* The CPU itself overlaps one such gang with the next. */
  MOST_SIZE = 16000,    /* Machine instructions for a function, if it is to compile in well under a second. */
  MOST_WIDE_SIZE = 1200 /* For one gang of more than one register. */
};
static const double at_once = 0.01;     /* When a chain starts. 0 is for what is not on one. */
static const double needed_gain = 1.08; /* Of a width over the next narrower. */

typedef struct cost {
  double cycles;  /* When other work fills the waits. */
  double latency; /* Until the result is there. */
  double size;
} cost;

typedef struct estimator {
  vir_gang *gang;
  uint32_t width;
  double registers; /* For one vector of 32-bit lanes. */
  double *ready;    /* By id: the cycles from the start of a turn, if the value depends on a carried one; else 0. */
} estimator;

static bool varies(const estimator *e, const vir_value *value) {
  return e->width > 1 && e->gang->spreads[value->id].varies;
}
static bool is_uniform(const estimator *e, const vir_value *value) {
  return e->width == 1 || vir_is_uniform(e->gang->spreads[value->id]);
}

/* An op that takes each lane out of its vector. */
static cost lane_by_lane(const estimator *e, double cycles) { return (cost){e->width * cycles, 20, e->width * 3}; }

/* Lanes that walk along rows keep a cache line each, unless the rows' length puts too many of those in one set. */
static bool thrashes(const estimator *e, const vir_value *access) {
  vir_spread index = e->gang->spreads[vir_arg(access, 1)->id];
  if (index.varies || access->parent->owner->op == VIR_OP_LANES)
    return false;
  unsigned zeros = vir_trailing_zeros(vir_size_of(vir_arg(access, 0)->type->element, index.stride));
  return e->width >> (CACHE_WAY_BITS - VIR_MIN(zeros, CACHE_WAY_BITS)) > CACHE_WAYS;
}

static cost access_cost(const estimator *e, const vir_value *inst) {
  const vir_value *index = vir_arg(inst, 1);
  bool is_load = inst->op == VIR_OP_LOAD;
  if (is_uniform(e, index))
    return (cost){0.5, 5, 2};
  /* Inside a loop each turn is likely to touch other cache lines, however few lanes use them. */
  if (vir_is_consecutive(e->gang->spreads[index->id]))
    return (cost){e->registers * 0.5 + (inst->parent->owner->op == VIR_OP_LANES ? 0 : 4), 8, e->registers + 1};
  double misses = thrashes(e, inst) ? 1 : 0;
  if (vir_quad_of(e->gang, inst, e->width))
    return (cost){e->registers * (1.5 + 2 * misses), 12, e->registers * 7};
  bool is_native = vir_target_has(e->gang->target, is_load ? VIR_CAP_GATHER : VIR_CAP_SCATTER) &&
                   vir_arg(inst, 0)->type->element->bits >= 32;
  return is_native ? (cost){e->width * (1 + misses), 25, e->registers * 4} : lane_by_lane(e, 1.5 + misses);
}

static cost op_cost(const estimator *e, const vir_value *inst) {
  if (inst->op == VIR_OP_LOAD || inst->op == VIR_OP_STORE)
    return access_cost(e, inst);
  if (vir_is_atomic(inst)) {
    double cycles = vir_buffer_root(vir_arg(inst, 0))->op == VIR_OP_SHARED ? 1.5 : 10;
    bool is_one = e->width == 1 || vir_can_merge_atomic(e->gang, inst);
    return (cost){is_one ? cycles + e->registers : e->width * (cycles + 3), 10, 10 + e->registers};
  }
  /* It always runs in a vector register, so a scalar must go there and back. */
  if (vir_is_madd(inst->op))
    return varies(e, inst) ? (cost){e->registers * 0.6, 4, e->registers} : (cost){1.5, 10, 3};
  bool divides = inst->op == VIR_OP_DIV || inst->op == VIR_OP_REM || inst->op == VIR_OP_SQRT;
  bool is_slow = divides && (vir_is_float(inst->type) || !vir_is_const(vir_arg(inst, 1)));
  double usual_latency = vir_is_float(inst->type) || inst->op == VIR_OP_MUL ? 4 : 1;
  double latency = is_slow ? 12 : usual_latency;
  if (!varies(e, inst))
    return (cost){is_slow ? 4 : 0.3, latency, 1};
  if (is_slow && vir_is_int(inst->type))
    return lane_by_lane(e, 6);
  double registers = e->registers * (inst->type->bits == 64 ? 2 : 1);
  return (cost){registers * (is_slow ? 4 : 0.4), latency, registers};
}

static cost region_cost(estimator *e, const vir_region *region);

static cost if_cost(estimator *e, const vir_value *inst) {
  cost first = region_cost(e, inst->regions[0]);
  cost second = region_cost(e, inst->regions[1]);
  if (is_uniform(e, vir_arg(inst, 0)))
    return (cost){VIR_MAX(first.cycles, second.cycles) + 1, 1, first.size + second.size + 2};
  double masking = e->registers * (2 + inst->results.count);
  return (cost){first.cycles + second.cycles + masking, 2, first.size + second.size + masking * 2};
}

static double turns_of(const vir_value *loop) {
  if (loop->op != VIR_OP_FOR || !vir_is_const(vir_arg(loop, 0)) || !vir_is_const(vir_arg(loop, 1)))
    return UNKNOWN_TURNS;
  return ((double)vir_arg(loop, 1)->imm - (double)vir_arg(loop, 0)->imm) / (double)loop->imm;
}

static cost loop_cost(estimator *e, const vir_value *loop) {
  double live = 0;
  for (uint32_t i = 0; i < loop->results.count; i++) {
    e->ready[vir_loop_carried(loop).items[i]->id] = at_once;
    live += varies(e, loop->results.items[i]) ? e->registers : 0;
  }
  cost turn = region_cost(e, loop->regions[0]);
  double chain = 0;
  for (uint32_t i = 0; i < loop->results.count; i++)
    chain = VIR_MAX(chain, e->ready[vir_loop_nexts(loop).items[i]->id]);
  double spills = SPILL_CYCLES * VIR_MAX(live - e->gang->target->vector_registers * 0.75, 0);
  double cycles = VIR_MAX(turn.cycles + spills + 1, chain) * VIR_MAX(turns_of(loop), 1);
  if (e->width == 1 || !vir_diverges(e->gang->spreads, loop))
    return (cost){cycles, 1, turn.size + 3};
  /* A gang waits for its slowest lane, and the more lanes it has the slower that is. */
  return (cost){cycles * (1 + 0.1 * vir_trailing_zeros(e->width)), 1, turn.size + (live + e->registers) * 3};
}

static cost inst_cost(estimator *e, const vir_value *inst) {
  if (inst->op == VIR_OP_IF)
    return if_cost(e, inst);
  return inst->regions[0] ? loop_cost(e, inst) : op_cost(e, inst);
}

static cost region_cost(estimator *e, const vir_region *region) {
  cost total = {0};
  VIR_EACH_INST(inst, region) {
    cost own = inst_cost(e, inst);
    total.cycles += own.cycles;
    total.size += own.size;
    double start = 0;
    for (uint32_t i = 0; i < inst->args.count; i++)
      start = VIR_MAX(start, e->ready[vir_arg(inst, i)->id]);
    e->ready[inst->id] = start > 0 ? start + own.latency : 0;
    total.latency = VIR_MAX(total.latency, e->ready[inst->id]);
  }
  return total;
}

/* The CPU overlaps one gang with the next only as far as its schedulers reach. A larger gang waits for about half of
 * its longest chain of dependent ops. */
static cost gang_cost(estimator *e, const vir_value *lanes) {
  bool has_loop = vir_region_effects(&e->gang->effects, lanes->regions[0]).flags & VIR_EFFECT_LOOPS;
  e->ready[vir_loop_index(lanes)->id] = has_loop ? 0 : at_once; /* A loop's own chains count instead. */
  cost total = region_cost(e, lanes->regions[0]);
  total.cycles += 1 + total.latency / 2 * VIR_MIN(total.size / SCHEDULER_ENTRIES, 1);
  return total;
}

uint32_t vir_choose_width(vir_gang *gang, const vir_value *lanes, uint32_t most_lanes) {
  uint32_t register_lanes = vir_register_lanes(gang->target);
  if (most_lanes <= VIR_MOST_SCALAR_LANES)
    return 1;
  if (gang->ranges.func->gang)
    return gang->ranges.func->gang;
  estimator e = {.gang = gang, .width = 1, .ready = gang->ready};
  uint32_t best = 1;
  double best_cycles = gang_cost(&e, lanes).cycles;
  /* Each `lanes` may grow by its share of the function's limit. */
  double most_size = (double)MOST_SIZE * gang->effects.of[lanes->id].size / gang->effects.all.size;
  bool has_loop = vir_region_effects(&gang->effects, lanes->regions[0]).flags & VIR_EFFECT_LOOPS;
  uint32_t widest =
      VIR_MIN(register_lanes * (has_loop ? MOST_REGISTERS : MOST_REGISTERS_WITHOUT_LOOP), VIR_WIDEST_GANG);
  for (e.width = register_lanes; e.width <= VIR_MIN(VIR_MAX(most_lanes, register_lanes), widest); e.width *= 2) {
    e.registers = (double)e.width / register_lanes;
    vir_analyze_gang(gang->spreads, lanes, e.width, &gang->ranges);
    cost estimate = gang_cost(&e, lanes);
    if (estimate.size > most_size || (e.width > register_lanes && estimate.size > MOST_WIDE_SIZE))
      break;
    double cycles = estimate.cycles / VIR_MIN(e.width, most_lanes);
    if (cycles * needed_gain < best_cycles) {
      best = e.width;
      best_cycles = cycles;
    }
  }
  return best;
}
