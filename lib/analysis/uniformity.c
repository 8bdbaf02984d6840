/* Carried values start as uniform, and the walk is repeated while one of them turns out not to be. */
#include "analysis/uniformity.h"

/* After this many walks all carried values count as varying, which keeps the cost linear. */
enum { MOST_ROUNDS = 32 };

static const vir_spread uniform = {0};
static const vir_spread varying = {.varies = true};

typedef struct analysis {
  vir_spread *spreads;
  vir_ranges *ranges; /* NULL over a workgroup. */
  uint32_t width;
  unsigned round;
  bool changed;
} analysis;

static vir_spread spread_of(const analysis *a, const vir_value *value) { return a->spreads[value->id]; }

static unsigned zeros_of(const analysis *a, const vir_value *value) {
  vir_spread spread = spread_of(a, value);
  return spread.stride ? spread.zeros : vir_range_of(a->ranges, value).zeros;
}

static vir_spread strided(uint32_t stride, unsigned zeros) { return (vir_spread){false, stride, VIR_MIN(zeros, 32)}; }

/* Whether the lanes count from a multiple of the gang's width, so that they differ in the low bits alone. */
static bool fills_block(const analysis *a, const vir_value *value) {
  return vir_is_consecutive(spread_of(a, value)) && zeros_of(a, value) >= vir_trailing_zeros(a->width);
}

/* Whether the value is uniform and never falls inside such a block. */
static bool is_block_edge(const analysis *a, const vir_value *value) {
  return vir_is_uniform(spread_of(a, value)) && zeros_of(a, value) >= vir_trailing_zeros(a->width);
}

/* This is what sees through `id / n` and `id % n`. */
static vir_spread block_spread(const analysis *a, const vir_value *inst) {
  const vir_value *x = vir_arg(inst, 0);
  const vir_value *y = vir_arg(inst, 1);
  uint32_t low = a->width - 1;
  if (inst->op == VIR_OP_LE) /* edge <= x is the opposite of x < edge. */
    return is_block_edge(a, x) && fills_block(a, y) ? uniform : varying;
  if (!fills_block(a, x))
    return varying;
  if (inst->op == VIR_OP_LT || inst->op == VIR_OP_GE)
    return is_block_edge(a, y) ? uniform : varying;
  if (!vir_is_const(y) || x->type->is_signed)
    return varying;
  switch (inst->op) {
  case VIR_OP_GT: return (y->imm & low) == low ? uniform : varying;
  case VIR_OP_DIV: return is_block_edge(a, y) ? uniform : varying;
  case VIR_OP_REM: return y->imm && is_block_edge(a, y) ? strided(1, vir_trailing_zeros(a->width)) : varying;
  case VIR_OP_SHR: return UINT64_C(1) << (y->imm % 32) > low ? uniform : varying;
  case VIR_OP_AND:
    if ((y->imm & low) == low)
      return spread_of(a, x);
    return (y->imm & low) == 0 ? uniform : varying;
  default: return varying;
  }
}

/* Of a lanewise op with no varying operand and at least one with a stride. */
static vir_spread strided_spread(const analysis *a, const vir_value *inst) {
  const vir_value *x = vir_arg(inst, 0);
  vir_spread first = spread_of(a, x);
  if (inst->op == VIR_OP_CONVERT || inst->op == VIR_OP_BITCAST)
    return vir_is_int(inst->type) && inst->type->bits == 32 ? first : varying;
  if (inst->args.count != 2)
    return varying;
  const vir_value *y = vir_arg(inst, 1);
  uint32_t second = spread_of(a, y).stride;
  switch (inst->op) {
  case VIR_OP_ADD: return strided(first.stride + second, VIR_MIN(zeros_of(a, x), zeros_of(a, y)));
  case VIR_OP_SUB: return strided(first.stride - second, VIR_MIN(zeros_of(a, x), zeros_of(a, y)));
  case VIR_OP_MUL:
    return vir_is_const(y) ? strided(first.stride * (uint32_t)y->imm, first.zeros + zeros_of(a, y)) : varying;
  case VIR_OP_SHL: return vir_is_const(y) ? strided(first.stride << (y->imm % 32), first.zeros + y->imm % 32) : varying;
  case VIR_OP_LT:
    /* c < x is x > c, the form in which simplify leaves x >= c + 1. */
    if (vir_is_const(x) && fills_block(a, y))
      return (x->imm + 1) % a->width == 0 ? uniform : varying;
    return block_spread(a, inst);
  default: return block_spread(a, inst);
  }
}

static vir_spread inst_spread(const analysis *a, const vir_value *inst) {
  bool is_gang = a->ranges != NULL;
  switch (inst->op) {
  case VIR_OP_GLOBAL_ID:
  case VIR_OP_LOCAL_ID:
  case VIR_OP_ATOMIC:
  case VIR_OP_ATOMIC_SWAP:
  case VIR_OP_ATOMIC_CAS:
  case VIR_OP_CALL:
  case VIR_OP_FOREIGN: return varying;
  case VIR_OP_GROUP_ANY: return uniform;
  case VIR_OP_BALLOT:
  case VIR_OP_SUBGROUP_REDUCE: return is_gang ? uniform : varying;
  case VIR_OP_SHUFFLE: return is_gang && vir_is_uniform(spread_of(a, vir_arg(inst, 1))) ? uniform : varying;
  default: break;
  }
  bool has_stride = false;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    if (spread_of(a, vir_arg(inst, i)).varies)
      return varying;
    has_stride |= spread_of(a, vir_arg(inst, i)).stride != 0;
  }
  if (!has_stride)
    return uniform;
  return vir_op_is(inst->op, VIR_LANEWISE) ? strided_spread(a, inst) : varying;
}

bool vir_diverges(const vir_spread *spreads, const vir_value *inst) {
  if (!vir_is_uniform(spreads[vir_arg(inst, 0)->id]))
    return true;
  if (inst->op == VIR_OP_IF)
    return false;
  const vir_value *end = inst->op == VIR_OP_FOR ? vir_arg(inst, 1) : vir_arg(inst->regions[0]->last, 0);
  return !vir_is_uniform(spreads[end->id]);
}

static vir_spread merge(const analysis *a, bool diverges, const vir_value *x, const vir_value *y) {
  return !diverges && vir_is_uniform(spread_of(a, x)) && vir_is_uniform(spread_of(a, y)) ? uniform : varying;
}

static void analyze_region(analysis *a, const vir_region *region);

static void analyze_if(analysis *a, const vir_value *inst) {
  VIR_EACH_REGION(arm, inst)
    analyze_region(a, arm);
  for (uint32_t i = 0; i < inst->results.count; i++)
    a->spreads[inst->results.items[i]->id] = merge(
        a, vir_diverges(a->spreads, inst), vir_arg(inst->regions[0]->last, i), vir_arg(inst->regions[1]->last, i));
}

static void analyze_loop(analysis *a, const vir_value *loop) {
  if (loop->op == VIR_OP_FOR) {
    vir_spread from = spread_of(a, vir_arg(loop, 0));
    from.zeros = VIR_MIN(from.zeros, vir_trailing_zeros(loop->imm));
    a->spreads[vir_loop_index(loop)->id] = from;
  }
  analyze_region(a, loop->regions[0]);
  bool diverges = vir_diverges(a->spreads, loop) || a->round > MOST_ROUNDS;
  for (uint32_t i = 0; i < loop->results.count; i++) {
    vir_spread *carried = &a->spreads[vir_loop_carried(loop).items[i]->id];
    if (!carried->varies && merge(a, diverges, vir_loop_inits(loop).items[i], vir_loop_nexts(loop).items[i]).varies) {
      *carried = varying;
      a->changed = true;
    }
    a->spreads[loop->results.items[i]->id] = *carried;
  }
}

static void analyze_region(analysis *a, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    if (inst->op == VIR_OP_IF) {
      analyze_if(a, inst);
    } else if (inst->regions[0]) {
      analyze_loop(a, inst);
    } else {
      a->spreads[inst->id] = inst_spread(a, inst);
      for (uint32_t i = 0; i < inst->results.count; i++)
        a->spreads[inst->results.items[i]->id] = varying;
    }
  }
}

static void solve(analysis a, const vir_region *region) {
  do {
    a.changed = false;
    a.round++;
    analyze_region(&a, region);
  } while (a.changed);
}

vir_spread *vir_analyze_workgroup(const vir_func *kernel) {
  vir_spread *spreads = VIR_SIDE_ARRAY(kernel->body, vir_spread);
  solve((analysis){.spreads = spreads}, kernel->body->region);
  return spreads;
}

static void forget_carried(const vir_value *inst, void *data) {
  vir_spread *spreads = data;
  for (uint32_t i = 0; vir_is_loop(inst) && i < inst->results.count; i++)
    spreads[vir_loop_carried(inst).items[i]->id] = uniform;
  spreads[inst->id] = uniform;
}

void vir_analyze_gang(vir_spread *spreads, const vir_value *lanes, uint32_t width, vir_ranges *ranges) {
  vir_walk(lanes->regions[0], forget_carried, spreads);
  unsigned zeros = vir_range_of(ranges, vir_arg(lanes, 0)).zeros;
  spreads[vir_loop_index(lanes)->id] = strided(1, VIR_MIN(zeros, vir_trailing_zeros(width)));
  solve((analysis){.spreads = spreads, .ranges = ranges, .width = width}, lanes->regions[0]);
}
