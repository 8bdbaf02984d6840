/* The algebraic rules. Each is exact, and none makes code worse.
 *
 * Floats get almost none: x + 0, x * 1 and x * 0 are all wrong for -0, a flushed subnormal or a NaN. A rule that
 * re-enters the builder moves towards one normal form, so they end: constants on the right, `lt` and `le` only, shifts
 * and masks for powers of two. */
#include "passes/simplify/rules.h"

/* An op and its first operands, as the rules name them. */
typedef struct match {
  vir_builder *b;
  vir_ranges *ranges;
  const vir_value *inst;
  vir_value *x, *y;
} match;

static vir_value *constant(match m, uint64_t bits) { return vir_const(m.b, m.inst->type, bits); }
static vir_range range(match m, const vir_value *value) { return vir_range_of(m.ranges, value); }
static bool is_natural(match m, const vir_value *value) { return vir_is_natural(value->type, range(m, value)); }
static bool is_ones(const vir_value *value) { return vir_is_const_of(value, vir_lane_mask(value->type)); }

/* Whether `value` is `op` of something and a constant. */
static bool is_with_const(const vir_value *value, vir_op op) {
  return value->op == op && vir_is_const(vir_arg(value, 1));
}

/* (x op c1) op c2 is x op (c1 op c2). */
static vir_value *merge_constants(match m) {
  vir_op op = m.inst->op;
  if (!vir_is_const(m.y) || !is_with_const(m.x, op))
    return NULL;
  return vir_build(m.b, op, VIR_VALUES(vir_arg(m.x, 0), vir_build(m.b, op, VIR_VALUES(vir_arg(m.x, 1), m.y))));
}

typedef struct aligned_sum {
  vir_value *aligned, *rest;
} aligned_sum;

/* The terms of a sum, if one of them is a multiple of a power of two above `low`. Otherwise both are NULL. */
static aligned_sum split_sum(match m, const vir_value *sum, uint64_t low) {
  for (uint32_t i = 0; sum->op == VIR_OP_ADD && i < 2; i++)
    if (vir_low_bits(range(m, vir_arg(sum, i)).zeros) >= low)
      return (aligned_sum){vir_arg(sum, i), vir_arg(sum, 1 - i)};
  return (aligned_sum){0};
}

/* Whether y is x rounded down to a multiple of a constant, by `down` and then `up`. */
static bool rounds_down(match m, vir_op down, vir_op up) {
  if (m.x->type != &vir_u32 || !is_with_const(m.y, up) || vir_arg(m.y, 1)->imm == 0)
    return false;
  const vir_value *quotient = vir_arg(m.y, 0);
  return quotient->op == down && vir_arg(quotient, 0) == m.x && vir_arg(quotient, 1) == vir_arg(m.y, 1);
}

static vir_value *sub_rules(match m) {
  if (m.x == m.y)
    return constant(m, 0);
  if (vir_is_const(m.y))
    return vir_add(m.b, m.x, constant(m, -m.y->imm));
  if (rounds_down(m, VIR_OP_DIV, VIR_OP_MUL))
    return vir_rem(m.b, m.x, vir_arg(m.y, 1));
  if (rounds_down(m, VIR_OP_SHR, VIR_OP_SHL))
    return vir_and(m.b, m.x, constant(m, vir_low_bits(vir_arg(m.y, 1)->imm % 32)));
  for (uint32_t i = 0; m.x->op == VIR_OP_ADD && i < 2; i++)
    if (vir_arg(m.x, i) == m.y)
      return vir_arg(m.x, 1 - i);
  if (is_with_const(m.x, VIR_OP_ADD) && is_with_const(m.y, VIR_OP_ADD) && vir_arg(m.x, 0) == vir_arg(m.y, 0))
    return vir_sub(m.b, vir_arg(m.x, 1), vir_arg(m.y, 1));
  return NULL;
}

/* x / n * n + x % n is x: a lane's id again, from those of its workgroup and in that. */
static vir_value *add_rules(match m) {
  for (uint32_t i = 0; i < 2; i++) {
    const vir_value *rest = vir_arg(m.inst, i);
    if (!is_with_const(rest, VIR_OP_REM) && !is_with_const(rest, VIR_OP_AND))
      continue;
    match whole = {.x = vir_arg(rest, 0), .y = vir_arg(m.inst, 1 - i)};
    uint64_t literal = vir_arg(rest, 1)->imm;
    if (rest->op == VIR_OP_REM
            ? rounds_down(whole, VIR_OP_DIV, VIR_OP_MUL) && vir_arg(whole.y, 1)->imm == literal
            : rounds_down(whole, VIR_OP_SHR, VIR_OP_SHL) && vir_low_bits(vir_arg(whole.y, 1)->imm % 32) == literal)
      return whole.x;
  }
  return merge_constants(m);
}

static vir_value *mul_rules(match m) {
  if (vir_is_const(m.y) && vir_is_power_of_two(m.y->imm))
    return vir_shl(m.b, m.x, constant(m, vir_trailing_zeros(m.y->imm)));
  /* (x * a + b) * c is x * (a * c) + b * c. A driver can take minutes over a long chain of these. */
  if (vir_is_const(m.y) && is_with_const(m.x, VIR_OP_ADD) && is_with_const(vir_arg(m.x, 0), VIR_OP_MUL)) {
    vir_value *scaled = vir_mul(m.b, vir_arg(m.x, 0), m.y);
    return vir_add(m.b, scaled, vir_mul(m.b, vir_arg(m.x, 1), m.y));
  }
  return merge_constants(m);
}

static vir_value *division_rules(match m) {
  bool is_rem = m.inst->op == VIR_OP_REM;
  if (!is_natural(m, m.x) || !is_natural(m, m.y))
    return NULL;
  if (is_rem && range(m, m.x).hi < range(m, m.y).lo)
    return m.x;
  if (!vir_is_const(m.y) || !vir_is_power_of_two(m.y->imm))
    return NULL;
  return is_rem ? vir_and(m.b, m.x, constant(m, m.y->imm - 1))
                : vir_shr(m.b, m.x, constant(m, vir_trailing_zeros(m.y->imm)));
}

static vir_value *and_rules(match m) {
  if (m.x == m.y || is_ones(m.y))
    return m.x;
  if (!vir_is_const(m.y) || m.y->imm == 0)
    return NULL;
  vir_range x = range(m, m.x);
  uint64_t possible = vir_fill_down(x.hi) & ~vir_low_bits(x.zeros);
  if ((possible & ~m.y->imm) == 0)
    return m.x;
  vir_value *rest = split_sum(m, m.x, m.y->imm).rest;
  /* Only one sum is looked through, so that a long chain of them cannot become deep recursion. */
  if (rest && rest->op != VIR_OP_ADD && rest->op != VIR_OP_AND)
    return vir_and(m.b, rest, m.y);
  return merge_constants(m);
}

static vir_value *xor_rules(match m) {
  if (m.x == m.y)
    return constant(m, 0);
  return is_ones(m.y) ? vir_not(m.b, m.x) : merge_constants(m);
}

static bool is_turn(const vir_value *value) {
  const vir_value *loop = value->op == VIR_OP_PARAM ? value->parent->owner : NULL;
  return loop && loop->op == VIR_OP_FOR && value == value->parent->params.items[0];
}

static vir_value *shr_rules(match m) {
  if (!vir_is_const(m.y) || m.y->imm >= vir_lane_type(m.x->type)->bits)
    return NULL;
  unsigned count = (unsigned)m.y->imm;
  aligned_sum sum = split_sum(m, m.x, vir_low_bits(count));
  if (sum.aligned && sum.aligned->op != VIR_OP_ADD && range(m, sum.rest).hi <= vir_low_bits(count))
    return vir_shr(m.b, sum.aligned, m.y);
  /* (row * 64 + k) / 8 is row * 8 + k / 8, in which unroll sees the words. */
  if (sum.aligned && sum.aligned->op != VIR_OP_ADD && is_turn(sum.rest) && !vir_is_const(sum.aligned) &&
      range(m, sum.aligned).hi + range(m, sum.rest).hi <= UINT32_MAX)
    return vir_add(m.b, vir_shr(m.b, sum.aligned, m.y), vir_shr(m.b, sum.rest, m.y));
  /* k + 5 and k + 6 lie in one word of four, if k is a multiple of 8. */
  if (is_with_const(m.x, VIR_OP_ADD) && m.x->type == &vir_u32) {
    vir_value *base = vir_arg(m.x, 0);
    uint64_t offset = vir_arg(m.x, 1)->imm;
    if (offset >> count && offset <= vir_low_bits(range(m, base).zeros) && base->op != VIR_OP_ADD)
      return vir_add(m.b, vir_shr(m.b, base, m.y), constant(m, offset >> count));
  }
  bool undoes_shl = m.x->op == VIR_OP_SHL && vir_arg(m.x, 1) == m.y;
  if (undoes_shl && range(m, vir_arg(m.x, 0)).hi <= vir_identity(VIR_OP_MIN, m.x->type) >> count)
    return vir_arg(m.x, 0);
  return NULL;
}

static vir_value *extremum_rules(match m) {
  bool is_min = m.inst->op == VIR_OP_MIN;
  if (m.x == m.y)
    return m.x;
  if (vir_is_const(m.x)) /* The table cannot say that they commute: for floats they do not. */
    return vir_build(m.b, m.inst->op, VIR_VALUES(m.y, m.x));
  if (is_natural(m, m.x) && is_natural(m, m.y)) {
    if (range(m, m.x).hi <= range(m, m.y).lo)
      return is_min ? m.x : m.y;
    if (range(m, m.y).hi <= range(m, m.x).lo)
      return is_min ? m.y : m.x;
  }
  return merge_constants(m);
}

static vir_value *not_rules(match m) {
  vir_op op = m.x->op;
  if (op == VIR_OP_NOT)
    return vir_arg(m.x, 0);
  if (op == VIR_OP_EQ || op == VIR_OP_NE)
    return vir_build(m.b, op == VIR_OP_EQ ? VIR_OP_NE : VIR_OP_EQ, m.x->args);
  if ((op == VIR_OP_LT || op == VIR_OP_LE) && vir_is_int(vir_arg(m.x, 0)->type))
    return vir_build(m.b, op == VIR_OP_LT ? VIR_OP_LE : VIR_OP_LT, VIR_VALUES(vir_arg(m.x, 1), vir_arg(m.x, 0)));
  return NULL;
}

static vir_value *equality_rules(match m) {
  bool is_eq = m.inst->op == VIR_OP_EQ;
  if (m.x == m.y)
    return constant(m, is_eq);
  if (!vir_is_const(m.y))
    return NULL;
  /* A truth that was made a number, and is now tested. */
  vir_value *truth = m.x->op == VIR_OP_CONVERT ? vir_arg(m.x, 0) : m.x;
  uint64_t if_true = 1;
  uint64_t if_false = 0;
  if (m.x->op == VIR_OP_SELECT && vir_is_const(vir_arg(m.x, 1)) && vir_is_const(vir_arg(m.x, 2))) {
    truth = vir_arg(m.x, 0);
    if_true = vir_arg(m.x, 1)->imm;
    if_false = vir_arg(m.x, 2)->imm;
  }
  if (truth->type != m.inst->type)
    return NULL;
  return vir_select(m.b, truth, constant(m, (if_true == m.y->imm) == is_eq),
                    constant(m, (if_false == m.y->imm) == is_eq));
}

static vir_value *lt_rules(match m) {
  if (m.x == m.y || vir_is_below(m.ranges, m.x, m.y))
    return constant(m, m.x != m.y);
  /* Before AVX-512, x86 compares only signed lanes in one instruction. */
  if (m.x->type->element == &vir_u32 && VIR_MAX(range(m, m.x).hi, range(m, m.y).hi) <= INT32_MAX)
    return vir_lt(m.b, vir_bitcast(m.b, m.x, &vir_i32), vir_bitcast(m.b, m.y, &vir_i32));
  return NULL;
}

static vir_value *le_rules(match m) {
  if (m.x == m.y)
    return constant(m, true);
  if (vir_is_const(m.y) && m.y->imm != vir_identity(VIR_OP_MIN, m.y->type))
    return vir_build_imm(m.b, VIR_OP_LT, m.x, m.y->imm + 1);
  if (vir_is_const(m.x) && m.x->imm != vir_identity(VIR_OP_MAX, m.x->type))
    return vir_lt(m.b, vir_const(m.b, m.x->type, m.x->imm - 1), m.y);
  return vir_is_below(m.ranges, m.y, m.x) ? constant(m, false) : NULL;
}

/* For ops on integers and bools. */
static vir_value *integer_rules(match m) {
  bool by_zero = vir_is_const_of(m.y, 0);
  switch (m.inst->op) {
  case VIR_OP_ADD: return by_zero ? m.x : add_rules(m);
  case VIR_OP_SUB: return sub_rules(m);
  case VIR_OP_MUL: return mul_rules(m);
  case VIR_OP_DIV:
  case VIR_OP_REM: return division_rules(m);
  case VIR_OP_MIN:
  case VIR_OP_MAX: return extremum_rules(m);
  case VIR_OP_AND: return and_rules(m);
  case VIR_OP_OR: return by_zero || m.x == m.y ? m.x : merge_constants(m);
  case VIR_OP_XOR: return by_zero ? m.x : xor_rules(m);
  case VIR_OP_NOT: return not_rules(m);
  case VIR_OP_SHR: return by_zero ? m.x : shr_rules(m);
  case VIR_OP_SHL:
  case VIR_OP_ROTL:
  case VIR_OP_ROTR:
  case VIR_OP_ADD_SAT:
  case VIR_OP_SUB_SAT: return by_zero ? m.x : NULL;
  case VIR_OP_EQ:
  case VIR_OP_NE: return equality_rules(m);
  case VIR_OP_LT: return lt_rules(m);
  case VIR_OP_LE: return le_rules(m);
  default: return NULL;
  }
}

static vir_value *select_rules(match m) {
  vir_value *yes = vir_arg(m.inst, 1);
  vir_value *no = vir_arg(m.inst, 2);
  if (vir_is_const(m.x) || yes == no)
    return vir_is_const_of(m.x, 0) ? no : yes;
  if (m.x->op == VIR_OP_NOT)
    return vir_select(m.b, vir_arg(m.x, 0), no, yes);
  if (yes->type == m.x->type && vir_is_const(no))
    return no->imm ? vir_or(m.b, vir_not(m.b, m.x), yes) : vir_and(m.b, m.x, yes);
  if (yes->type == m.x->type && vir_is_const(yes))
    return yes->imm ? vir_or(m.b, m.x, no) : vir_and(m.b, vir_not(m.b, m.x), no);
  if (vir_is_int(yes->type) && (m.x->op == VIR_OP_LT || m.x->op == VIR_OP_LE)) {
    if (vir_arg(m.x, 0) == yes && vir_arg(m.x, 1) == no)
      return vir_min(m.b, yes, no);
    if (vir_arg(m.x, 0) == no && vir_arg(m.x, 1) == yes)
      return vir_max(m.b, yes, no);
  }
  return NULL;
}

static vir_value *convert_rules(match m) {
  const vir_type *from = vir_lane_type(m.x->type);
  const vir_type *to = vir_lane_type(m.inst->type);
  if (vir_is_int(from) && vir_is_int(to)) {
    if (from->bits == to->bits)
      return vir_bitcast(m.b, m.x, to);
    bool undoes_widening = m.x->op == VIR_OP_CONVERT && vir_arg(m.x, 0)->type == m.inst->type && from->bits > to->bits;
    return undoes_widening ? vir_arg(m.x, 0) : NULL;
  }
  if (vir_is_bool(to) && vir_is_bool(from))
    return m.x;
  if (vir_is_bool(to) && vir_is_int(from) && vir_is_arithmetic(from))
    return vir_build_imm(m.b, VIR_OP_NE, m.x, 0);
  /* Before AVX-512, x86 converts only signed integers in one instruction. */
  if (from == &vir_u32 && vir_is_float(to) && range(m, m.x).hi <= INT32_MAX)
    return vir_convert(m.b, vir_bitcast(m.b, m.x, &vir_i32), to);
  return NULL;
}

static vir_value *bitcast_rules(match m) {
  vir_value *source = m.x->op == VIR_OP_BITCAST ? vir_arg(m.x, 0) : m.x;
  if (source == m.x && source->type != m.inst->type)
    return NULL;
  return vir_bitcast(m.b, source, vir_lane_type(m.inst->type));
}

/* The scalar in all lanes of `vector`, or NULL. */
static vir_value *splatted(match m, const vir_value *vector) {
  if (vir_is_const(vector))
    return vir_const(m.b, vector->type->element, vector->imm);
  return vector->op == VIR_OP_SPLAT ? vir_arg(vector, 0) : NULL;
}

static vir_value *extract_rules(match m) {
  if (!vir_is_const(m.y))
    return NULL;
  if (m.y->imm >= m.x->type->lanes)
    return constant(m, 0);
  return m.x->op == VIR_OP_VECTOR ? vir_arg(m.x, (uint32_t)m.y->imm) : splatted(m, m.x);
}

vir_value *vir_apply_rules(vir_builder *b, vir_ranges *ranges, const vir_value *inst) {
  if (inst->args.count == 0)
    return NULL;
  match m = {b, ranges, inst, vir_arg(inst, 0), vir_arg(inst, inst->args.count > 1)};
  switch (inst->op) {
  case VIR_OP_GT: return vir_lt(b, m.y, m.x);
  case VIR_OP_GE: return vir_le(b, m.y, m.x);
  case VIR_OP_NEG: return m.x->op == VIR_OP_NEG ? vir_arg(m.x, 0) : NULL;
  case VIR_OP_CANONICAL: return m.x->op == VIR_OP_CANONICAL ? m.x : NULL;
  case VIR_OP_SELECT: return select_rules(m);
  case VIR_OP_CONVERT: return convert_rules(m);
  case VIR_OP_BITCAST: return bitcast_rules(m);
  case VIR_OP_SPLAT: return vir_is_const(m.x) ? constant(m, m.x->imm) : NULL;
  case VIR_OP_EXTRACT: return extract_rules(m);
  case VIR_OP_REDUCE: return inst->combine == VIR_OP_AND || inst->combine == VIR_OP_OR ? splatted(m, m.x) : NULL;
  case VIR_OP_MASK_BITS: return vir_is_const(m.x) ? constant(m, m.x->imm * vir_low_bits(m.x->type->lanes)) : NULL;
  default:
    return vir_op_is(inst->op, VIR_LANEWISE) && vir_has_range(m.x->type) && !vir_is_small(m.x->type) ? integer_rules(m)
                                                                                                     : NULL;
  }
}
