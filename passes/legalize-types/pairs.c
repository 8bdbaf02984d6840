/* Holds 64-bit integers as pairs of u32, the low word first, on a target without them. No access of them is left.
 *
 * A 64-bit integer remains only as a parameter, which goes straight to `low_word` and `high_word`, and as the literal
 * table of a `lookup_bytes`. */
#include "passes/legalize-types/pair-math.h"
#include "passes/legalize-types/retype.h"

enum { WORD_BITS = 32, HALF_BITS = 16 };

static bool is_paired(const vir_type *type) { return vir_is_int(type) && vir_lane_type(type)->bits > WORD_BITS; }
static bool is_signed(const vir_value *value) { return vir_lane_type(value->type)->is_signed; }

static const vir_type *part_type(const vir_retyper *r, const vir_type *type) {
  return is_paired(type) && !vir_has_ints(r->target, 64) ? vir_with_lanes_of(r, &vir_u32, type) : type;
}

static vir_values parts_of(vir_builder *b, vir_pair x) { return vir_prepend(b, x.low, VIR_VALUES(x.high)); }

static vir_pair words_of(vir_builder *b, vir_value *whole) {
  vir_value *low = vir_low_word(b, whole);
  return (vir_pair){low, vir_high_word(b, whole)};
}

static vir_values take_apart(const vir_retyper *r, vir_value *whole) {
  if (!vir_is_const(whole))
    return parts_of(r->b, words_of(r->b, whole));
  const vir_type *type = part_type(r, whole->type);
  vir_value *low = vir_const(r->b, type, whole->imm);
  return parts_of(r->b, (vir_pair){low, vir_const(r->b, type, whole->imm >> WORD_BITS)});
}

/* An operand that is not paired stands for both words. */
static vir_pair pair_arg(const vir_retyper *r, const vir_value *inst, uint32_t index) {
  vir_values parts = vir_parts_of(r, vir_arg(inst, index));
  return (vir_pair){parts.items[0], parts.items[parts.count - 1]};
}

/* For an op that only moves values. */
static vir_pair move_words(const vir_retyper *r, const vir_value *inst) {
  vir_values lows = vir_new_values(r->b, inst->args.count);
  vir_values highs = vir_new_values(r->b, inst->args.count);
  for (uint32_t i = 0; i < inst->args.count; i++) {
    vir_pair x = pair_arg(r, inst, i);
    lows.items[i] = x.low;
    highs.items[i] = x.high;
  }
  vir_value *low = vir_build_typed(r->b, inst->op, part_type(r, inst->type), lows);
  return (vir_pair){low, vir_build_typed(r->b, inst->op, part_type(r, inst->type), highs)};
}

static vir_pair mask_bits(vir_builder *b, vir_value *mask) {
  vir_value *lane = vir_iota(b, vir_vector_type(b->context, &vir_u32, mask->type->lanes));
  vir_value *none = vir_const(b, lane->type, 0);
  vir_value *bits = vir_select(b, mask, vir_shl(b, vir_const(b, lane->type, 1), lane), none);
  if (mask->type->lanes <= WORD_BITS)
    return (vir_pair){vir_reduce(b, VIR_OP_OR, bits), vir_const_u32(b, 0)};
  vir_value *is_low = vir_build_imm(b, VIR_OP_LT, lane, WORD_BITS);
  vir_value *low = vir_reduce(b, VIR_OP_OR, vir_select(b, is_low, bits, none));
  return (vir_pair){low, vir_reduce(b, VIR_OP_OR, vir_select(b, is_low, none, bits))};
}

/* Reductions, of a vector's lanes or of a subgroup's */

static vir_value *across(vir_builder *b, const vir_value *reduction, vir_value *word) {
  return vir_build_combining(b, reduction->op, reduction->combine, VIR_VALUES(word));
}

/* The halves of the low words are summed apart, which leaves room for their carries. */
static vir_pair sum(vir_builder *b, const vir_value *reduction, vir_pair x) {
  vir_value *lower = across(b, reduction, vir_build_imm(b, VIR_OP_AND, x.low, UINT16_MAX));
  vir_value *upper = across(b, reduction, vir_build_imm(b, VIR_OP_SHR, x.low, HALF_BITS));
  vir_pair outer = {lower, across(b, reduction, x.high)};
  vir_value *raised = vir_build_imm(b, VIR_OP_SHL, upper, HALF_BITS);
  vir_pair middle = {raised, vir_build_imm(b, VIR_OP_SHR, upper, HALF_BITS)};
  return vir_pair_compute(b, VIR_OP_ADD, false, outer, middle);
}

/* The low word is the best among the lanes that have the best high word. */
static vir_pair extremum(vir_builder *b, const vir_value *reduction, vir_pair x) {
  vir_value *high = across(b, reduction, vir_bitcast(b, x.high, vir_int_type(WORD_BITS, is_signed(reduction))));
  high = vir_bitcast(b, high, &vir_u32);
  vir_value *competes = vir_eq(b, x.high, vir_splat(b, high, x.high->type->lanes));
  vir_value *loser = vir_const(b, x.low->type, vir_identity(reduction->combine, &vir_u32));
  return (vir_pair){across(b, reduction, vir_select(b, competes, x.low, loser)), high};
}

/* Lane by lane. A lane that is not active reads as 0, so the factors travel with their last bit flipped. */
static vir_pair product(vir_builder *b, const vir_value *reduction, vir_pair x) {
  bool of_vector = reduction->op == VIR_OP_REDUCE;
  vir_op fetch = of_vector ? VIR_OP_EXTRACT : VIR_OP_SHUFFLE;
  vir_value *flipped = vir_build_imm(b, VIR_OP_XOR, x.low, 1);
  vir_value *zero = vir_const_u32(b, 0);
  vir_value *lanes = vir_const_u32(b, of_vector ? x.low->type->lanes : VIR_SUBGROUP_SIZE);
  vir_value *loop = vir_begin_for(b, zero, lanes, 1, VIR_VALUES(vir_const_u32(b, 1), zero));
  vir_value *low = vir_build_imm(b, VIR_OP_XOR, vir_build(b, fetch, VIR_VALUES(flipped, vir_loop_index(loop))), 1);
  vir_pair factor = {low, vir_build(b, fetch, VIR_VALUES(x.high, vir_loop_index(loop)))};
  vir_pair total = {vir_loop_carried(loop).items[0], vir_loop_carried(loop).items[1]};
  vir_values results = vir_end(b, parts_of(b, vir_pair_compute(b, VIR_OP_MUL, false, total, factor)));
  return (vir_pair){results.items[0], results.items[1]};
}

static vir_pair reduce(vir_builder *b, const vir_value *reduction, vir_pair x) {
  switch (reduction->combine) {
  case VIR_OP_ADD: return sum(b, reduction, x);
  case VIR_OP_MUL: return product(b, reduction, x);
  case VIR_OP_MIN:
  case VIR_OP_MAX: return extremum(b, reduction, x);
  default: {
    vir_value *low = across(b, reduction, x.low);
    return (vir_pair){low, across(b, reduction, x.high)};
  }
  }
}

/* For an op that gives a 64-bit integer. */
static vir_pair give_pair(const vir_retyper *r, const vir_value *inst) {
  vir_builder *b = r->b;
  if (inst->op == VIR_OP_IOTA)
    return vir_convert_to_pair(b, vir_iota(b, part_type(r, inst->type)), false);
  vir_pair x = pair_arg(r, inst, 0);
  vir_pair y = pair_arg(r, inst, inst->args.count - 1);
  bool takes_pair = is_paired(vir_arg(inst, 0)->type);
  switch (inst->op) {
  case VIR_OP_CONVERT: return takes_pair ? x : vir_convert_to_pair(b, x.low, is_signed(inst));
  case VIR_OP_BITCAST: return takes_pair ? x : words_of(b, x.low);
  case VIR_OP_JOIN_WORDS: return (vir_pair){x.low, y.low};
  case VIR_OP_MASK_BITS: return mask_bits(b, x.low);
  case VIR_OP_REDUCE:
  case VIR_OP_SUBGROUP_REDUCE: return reduce(b, inst, x);
  default:
    if (inst->op == VIR_OP_SELECT || !vir_op_is(inst->op, VIR_LANEWISE))
      return move_words(r, inst);
    return vir_pair_compute(b, inst->op, is_signed(inst), x, y);
  }
}

/* The table is no value that the target must hold. */
static vir_value *look_up(const vir_retyper *r, const vir_value *inst) {
  const vir_value *low = vir_arg(inst, 1);
  const vir_value *high = vir_arg(inst, 2);
  vir_value *first = vir_const(r->b, low->type, low->imm);
  return vir_lookup_bytes(r->b, vir_whole_arg(r, inst, 0), first, vir_const(r->b, high->type, high->imm));
}

/* For an op that only takes them. */
static vir_value *give_other(const vir_retyper *r, const vir_value *inst) {
  vir_pair x = pair_arg(r, inst, 0);
  const vir_type *to = vir_lane_type(inst->type);
  switch (inst->op) {
  case VIR_OP_LEN: return vir_len(r->b, x.low);
  case VIR_OP_CONVERT: return vir_convert_from_pair(r->b, x, is_signed(vir_arg(inst, 0)), to);
  case VIR_OP_BITCAST: return vir_join_words(r->b, x.low, x.high, to);
  case VIR_OP_LOW_WORD: return x.low;
  case VIR_OP_HIGH_WORD: return x.high;
  case VIR_OP_LOOKUP_BYTES: return look_up(r, inst);
  default: return vir_pair_compare(r->b, inst->op, is_signed(vir_arg(inst, 0)), x, pair_arg(r, inst, 1));
  }
}

static vir_values rewrite(vir_retyper *r, const vir_value *inst) {
  return is_paired(inst->type) ? parts_of(r->b, give_pair(r, inst)) : vir_repeat(r->b, give_other(r, inst), 1);
}

const vir_retype_step vir_hold_as_pairs = {part_type, rewrite, take_apart};
