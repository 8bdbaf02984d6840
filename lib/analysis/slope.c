#include "analysis/slope.h"

enum { MOST_STEPS = 32 };

typedef struct search {
  const vir_value *loop;
  unsigned steps;
} search;

static const vir_slope unknown = {VIR_SLOPE_UNKNOWN, 0};
static const vir_slope invariant = {VIR_SLOPE_INVARIANT, 0};

static vir_slope literal(uint32_t step) { return (vir_slope){VIR_SLOPE_LITERAL, step}; }
static bool is_flat(vir_slope slope) { return slope.kind == VIR_SLOPE_LITERAL && slope.step == 0; }

static vir_slope scaled(vir_slope slope, const vir_value *factor) {
  return slope.kind == VIR_SLOPE_LITERAL && vir_is_const(factor) ? literal(slope.step * (uint32_t)factor->imm)
                                                                 : invariant;
}

/* Of an op on two u32, of which at least one changes. */
static vir_slope combine(const vir_value *loop, const vir_value *inst, vir_slope x, vir_slope y) {
  const vir_value *second = vir_arg(inst, 1);
  bool are_literal = x.kind == VIR_SLOPE_LITERAL && y.kind == VIR_SLOPE_LITERAL;
  unsigned count = second->imm % 32;
  switch (inst->op) {
  case VIR_OP_ADD: return are_literal ? literal(x.step + y.step) : invariant;
  case VIR_OP_SUB: return are_literal ? literal(x.step - y.step) : invariant;
  case VIR_OP_MUL:
    if (is_flat(x))
      return scaled(y, vir_arg(inst, 0));
    return is_flat(y) ? scaled(x, second) : unknown;
  case VIR_OP_SHL: return vir_is_const(second) ? (vir_slope){x.kind, x.step << count} : unknown;
  case VIR_OP_SHR: /* Anything but the index itself could wrap. */
    if (vir_is_const(second) && vir_arg(inst, 0) == vir_loop_index(loop) && vir_trailing_zeros(x.step) >= count)
      return literal(x.step >> count);
    return unknown;
  default: return unknown;
  }
}

static vir_slope follow(search *s, const vir_value *value) {
  if (vir_is_outside(s->loop, value))
    return literal(0);
  if (value == vir_loop_index(s->loop))
    return literal((uint32_t)s->loop->imm);
  if (++s->steps > MOST_STEPS || !vir_op_is(value->op, VIR_LANEWISE) || value->type != &vir_u32 ||
      value->args.count != 2)
    return unknown;
  vir_slope x = follow(s, vir_arg(value, 0));
  vir_slope y = follow(s, vir_arg(value, 1));
  if (x.kind == VIR_SLOPE_UNKNOWN || y.kind == VIR_SLOPE_UNKNOWN)
    return unknown;
  return is_flat(x) && is_flat(y) ? x : combine(s->loop, value, x, y);
}

vir_slope vir_slope_of(const vir_value *loop, const vir_value *value) { return follow(&(search){loop, 0}, value); }

static uint64_t turns_between(uint64_t from, uint64_t to, uint64_t step) {
  return to > from ? (to - from - 1) / step + 1 : 0;
}

/* What is left after whole words, from `n & ~7` to `n`, is short whatever n is. */
static uint64_t longest_span(const vir_value *from, const vir_value *to) {
  bool rounds_down = from->op == VIR_OP_AND && vir_arg(from, 0) == to && vir_is_const(vir_arg(from, 1));
  return rounds_down ? UINT32_MAX - vir_arg(from, 1)->imm : UINT32_MAX;
}

vir_range vir_turns_of(vir_ranges *ranges, const vir_value *loop) {
  vir_range from = vir_range_of(ranges, vir_arg(loop, 0));
  vir_range to = vir_range_of(ranges, vir_arg(loop, 1));
  uint64_t step = loop->op == VIR_OP_LANES ? 1 : loop->imm;
  uint64_t end = VIR_MIN(to.hi, from.lo + longest_span(vir_arg(loop, 0), vir_arg(loop, 1)));
  return (vir_range){turns_between(from.hi, to.lo, step), turns_between(from.lo, end, step), 0};
}
