/* One walk, in which carried values start as uniform. Each value notes those that rest on it, so when a carried one
 * turns out to vary, that spreads to them along the notes. Each note is followed at most once. */
#include "analysis/uniformity.h"

static const vir_spread uniform = {0};
static const vir_spread varying = {.varies = true};

typedef struct vir_dependent {
  const vir_value *value;
  const struct vir_dependent *next;
} vir_dependent;

typedef struct analysis {
  vir_arena *scratch;
  vir_spread *spreads;
  vir_ranges *ranges; /* NULL over a workgroup. */
  uint32_t width;
  VIR_LIST(const vir_value *) unvisited;
} analysis;

static vir_spread spread_of(const analysis *a, const vir_value *value) { return a->spreads[value->id]; }

static unsigned zeros_of(const analysis *a, const vir_value *value) {
  vir_spread spread = spread_of(a, value);
  return spread.stride ? spread.zeros : vir_range_of(a->ranges, value).zeros;
}

static vir_spread strided(uint32_t stride, unsigned zeros) {
  return (vir_spread){.stride = stride, .zeros = VIR_MIN(zeros, 32)};
}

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

/* The operands whose spread bears on that of an op without regions. */
static vir_values deciding_operands(const vir_value *inst) {
  if (inst->op == VIR_OP_SHUFFLE)
    return vir_values_after(inst->args, 1);
  return vir_op_is(inst->op, VIR_SYNCS | VIR_SUBGROUP) ? VIR_NO_VALUES : inst->args;
}

static bool always_varies(const analysis *a, const vir_value *inst) {
  if (vir_op_is(inst->op, VIR_SUBGROUP))
    return !a->ranges; /* A workgroup has several subgroups. */
  return inst->op == VIR_OP_GLOBAL_ID || inst->op == VIR_OP_LOCAL_ID || inst->op == VIR_OP_CALL ||
         inst->op == VIR_OP_FOREIGN || vir_is_atomic(inst);
}

static vir_spread op_spread(const analysis *a, const vir_value *inst) {
  if (a->ranges && (inst->op == VIR_OP_GLOBAL_ID || inst->op == VIR_OP_LOCAL_ID)) /* Among neighbours. */
    return inst->imm == 0 ? strided(1, vir_trailing_zeros(a->width)) : uniform;
  if (always_varies(a, inst))
    return varying;
  vir_values operands = deciding_operands(inst);
  bool has_stride = false;
  for (uint32_t i = 0; i < operands.count; i++) {
    if (spread_of(a, operands.items[i]).varies)
      return varying;
    has_stride |= spread_of(a, operands.items[i]).stride != 0;
  }
  if (!has_stride)
    return uniform;
  return vir_op_is(inst->op, VIR_LANEWISE) ? strided_spread(a, inst) : varying;
}

/* The two values that steer an `if`, a `for` or a `while`. Those of an `if` are the same. */
static const vir_value *first_control(const vir_value *inst) { return vir_arg(inst, 0); }
static const vir_value *second_control(const vir_value *inst) {
  return inst->op == VIR_OP_WHILE ? vir_arg(inst->regions[0]->last, 0) : vir_arg(inst, inst->op == VIR_OP_FOR);
}

bool vir_diverges(const vir_spread *spreads, const vir_value *inst) {
  return !vir_is_uniform(spreads[first_control(inst)->id]) || !vir_is_uniform(spreads[second_control(inst)->id]);
}

static void define(analysis *a, const vir_value *value, vir_spread spread) {
  spread.dependents = NULL;
  a->spreads[value->id] = spread;
}

static void define_all(analysis *a, vir_values values, vir_spread spread) {
  for (uint32_t i = 0; i < values.count; i++)
    define(a, values.items[i], spread);
}

/* Notes that `value` varies if `input` turns out to. */
static void rest_on(analysis *a, const vir_value *value, const vir_value *input) {
  if (spread_of(a, value).varies || vir_is_const(input))
    return;
  vir_dependent *dependent = VIR_NEW(a->scratch, vir_dependent, 1);
  *dependent = (vir_dependent){value, spread_of(a, input).dependents};
  a->spreads[input->id].dependents = dependent;
}

static void make_varying(analysis *a, const vir_value *first) {
  VIR_PUSH(a->scratch, a->unvisited, first);
  while (a->unvisited.count) {
    const vir_value *value = a->unvisited.items[--a->unvisited.count];
    for (const vir_dependent *dependent = spread_of(a, value).dependents; dependent; dependent = dependent->next)
      VIR_PUSH(a->scratch, a->unvisited, dependent->value);
    define(a, value, varying);
  }
}

/* `value` is x or y, by the way that a lane takes through `inst`. It stays uniform only if all of those are. */
static void merge(analysis *a, const vir_value *value, const vir_value *inst, const vir_value *x, const vir_value *y) {
  const vir_value *inputs[] = {first_control(inst), second_control(inst), x, y};
  for (size_t i = 0; i < VIR_COUNT(inputs); i++) {
    if (vir_is_uniform(spread_of(a, inputs[i])))
      rest_on(a, value, inputs[i]);
    else
      make_varying(a, value);
  }
}

static void analyze_region(analysis *a, const vir_region *region);

static void analyze_if(analysis *a, const vir_value *inst) {
  VIR_EACH_REGION(arm, inst)
    analyze_region(a, arm);
  define_all(a, inst->results, uniform);
  for (uint32_t i = 0; i < inst->results.count; i++)
    merge(a, inst->results.items[i], inst, vir_arg(inst->regions[0]->last, i), vir_arg(inst->regions[1]->last, i));
}

static void analyze_loop(analysis *a, const vir_value *loop) {
  if (loop->op == VIR_OP_FOR) {
    vir_spread from = spread_of(a, vir_arg(loop, 0));
    from.zeros = VIR_MIN(from.zeros, vir_trailing_zeros(loop->imm));
    define(a, vir_loop_index(loop), from);
    rest_on(a, vir_loop_index(loop), vir_arg(loop, 0));
  }
  vir_values carried = vir_loop_carried(loop);
  define_all(a, carried, uniform);
  define_all(a, loop->results, uniform);
  analyze_region(a, loop->regions[0]);
  for (uint32_t i = 0; i < carried.count; i++)
    rest_on(a, loop->results.items[i], carried.items[i]);
  for (uint32_t i = 0; i < carried.count; i++)
    merge(a, carried.items[i], loop, vir_loop_inits(loop).items[i], vir_loop_nexts(loop).items[i]);
}

static void analyze_op(analysis *a, const vir_value *inst) {
  define(a, inst, op_spread(a, inst));
  define_all(a, inst->results, varying);
  vir_values operands = deciding_operands(inst);
  for (uint32_t i = 0; i < operands.count; i++)
    rest_on(a, inst, operands.items[i]);
}

static void analyze_region(analysis *a, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    if (inst->op == VIR_OP_IF)
      analyze_if(a, inst);
    else if (inst->regions[0])
      analyze_loop(a, inst);
    else
      analyze_op(a, inst);
  }
}

vir_spread *vir_analyze_workgroup(const vir_func *kernel) {
  analysis a = {.scratch = &kernel->module->context->scratch, .spreads = VIR_SIDE_ARRAY(kernel->body, vir_spread)};
  analyze_region(&a, kernel->body->region);
  return a.spreads;
}

vir_spread *vir_analyze_neighbours(const vir_func *kernel, uint32_t width) {
  vir_ranges ranges = vir_analyze_ranges(kernel, NULL, NULL);
  analysis a = {.scratch = &kernel->module->context->scratch,
                .spreads = VIR_SIDE_ARRAY(kernel->body, vir_spread),
                .ranges = &ranges,
                .width = width};
  analyze_region(&a, kernel->body->region);
  return a.spreads;
}

void vir_analyze_gang(vir_spread *spreads, const vir_value *lanes, uint32_t width, vir_ranges *ranges) {
  analysis a = {
      .scratch = &ranges->func->module->context->scratch, .spreads = spreads, .ranges = ranges, .width = width};
  unsigned zeros = vir_range_of(ranges, vir_arg(lanes, 0)).zeros;
  define(&a, vir_loop_index(lanes), strided(1, VIR_MIN(zeros, vir_trailing_zeros(width))));
  analyze_region(&a, lanes->regions[0]);
}
