/* Makes one lane do the work of 32 neighbours at once, in a kernel that goes from arrays of single bits to others.
 *
 * A value that differs among the neighbours is held in *planes*: word i has bit i of the value for all 32. Logic works
 * on the planes as it did on the bits, and a sum is a ripple-carry adder. A cellular automaton then costs a few ops a
 * word.
 *
 * It applies if every such value is a small number made from loaded bits and from comparisons of the id. */
#include "passes/lower-quant/words.h"

enum {
  NEIGHBOURS = 32,
  INDEX_SHIFT = 5,
  MOST_PLANES = 7 /* So that no integer type wraps, or reads one as negative. */
};

typedef struct planes {
  vir_value *of[MOST_PLANES];
} planes;

typedef struct slicer {
  const vir_spread *spreads;
  uint32_t *limits; /* By id: see limit_of. */
  bool is_possible, stores;
  planes *planes;    /* By id. */
  vir_value *active; /* The plane of the neighbours that have come this way. */
} slicer;

static bool varies(const slicer *s, const vir_value *value) { return s->spreads[value->id].varies; }
static bool is_uniform(const slicer *s, const vir_value *value) { return vir_is_uniform(s->spreads[value->id]); }
static bool is_comparison(vir_op op) {
  return vir_ops[op].rule == VIR_RULE_EQUALITY || vir_ops[op].rule == VIR_RULE_ORDER;
}

static bool fits_planes(const vir_type *type) {
  return type == &vir_bool || (type->kind == VIR_TYPE_INT && type->bits > MOST_PLANES);
}

static bool compares_id(const slicer *s, const vir_value *inst) {
  if (!is_comparison(inst->op) || vir_arg(inst, 0)->type != &vir_u32)
    return false;
  bool is_first = vir_is_consecutive(s->spreads[vir_arg(inst, 0)->id]);
  return vir_is_consecutive(s->spreads[vir_arg(inst, !is_first)->id]) && is_uniform(s, vir_arg(inst, is_first));
}

static bool accesses_bits(const slicer *s, const vir_value *inst) {
  const vir_type *array = vir_accessed_container(inst);
  if (!array || array->kind != VIR_TYPE_QUANT_ARRAY || array->member_count != array->bits || array->bits < NEIGHBOURS)
    return false;
  const vir_type *bit = array->members[0].type;
  return bit->kind == VIR_TYPE_QUANT_INT && !bit->is_signed && vir_is_consecutive(s->spreads[vir_arg(inst, 1)->id]);
}

/* Whether it can be done */

/* One more than the greatest that a value can be, or 0 if it cannot be held in planes. */
static uint32_t limit_of(const slicer *s, const vir_value *value) {
  if (varies(s, value))
    return s->limits[value->id];
  if (value->type == &vir_bool)
    return 2;
  return vir_is_const(value) && fits_planes(value->type) && value->imm < 1U << MOST_PLANES ? (uint32_t)value->imm + 1
                                                                                           : 0;
}

static uint32_t joint_limit(const slicer *s, const vir_value *x, const vir_value *y) {
  return limit_of(s, x) && limit_of(s, y) ? VIR_MAX(limit_of(s, x), limit_of(s, y)) : 0;
}

static uint32_t result_limit(const slicer *s, const vir_value *inst) {
  if (inst->op == VIR_OP_LOAD)
    return accesses_bits(s, inst) ? 2 : 0;
  if (!vir_op_is(inst->op, VIR_LANEWISE) || !fits_planes(inst->type))
    return 0;
  const vir_value *x = vir_arg(inst, inst->op == VIR_OP_SELECT);
  const vir_value *y = vir_arg(inst, inst->args.count - 1);
  uint32_t limit = joint_limit(s, x, y);
  if (is_comparison(inst->op))
    return limit || compares_id(s, inst) ? 2 : 0;
  if (!limit)
    return 0;
  switch (inst->op) {
  case VIR_OP_ADD: return limit_of(s, x) + limit_of(s, y) - 1;
  case VIR_OP_AND:
  case VIR_OP_OR:
  case VIR_OP_XOR: return limit <= 2 ? 2 : 2U << (31 - __builtin_clz(limit - 1));
  case VIR_OP_NOT: return inst->type == &vir_bool ? 2 : 0;
  case VIR_OP_CONVERT: return inst->type == &vir_bool ? 2 : limit;
  case VIR_OP_SELECT:
  case VIR_OP_BITCAST: return limit;
  default: return 0;
  }
}

static void set_limit(slicer *s, const vir_value *value, uint32_t limit) {
  s->limits[value->id] = limit;
  s->is_possible &= !varies(s, value) || (limit && limit <= 1U << MOST_PLANES);
}

static void check_region(slicer *s, const vir_region *region) {
  for (const vir_value *inst = region->first; s->is_possible && inst->op != VIR_OP_YIELD; inst = inst->next) {
    if (inst->op == VIR_OP_IF) {
      VIR_EACH_REGION(arm, inst)
        check_region(s, arm);
      for (uint32_t i = 0; i < inst->results.count; i++)
        set_limit(s, inst->results.items[i],
                  joint_limit(s, vir_arg(inst->regions[0]->last, i), vir_arg(inst->regions[1]->last, i)));
    } else if (inst->op == VIR_OP_STORE) {
      s->stores = true;
      s->is_possible = accesses_bits(s, inst) && vir_spans_word(s->spreads[vir_arg(inst, 1)->id], NEIGHBOURS) &&
                       limit_of(s, vir_arg(inst, 2));
    } else {
      s->is_possible = vir_op_is(inst->op, VIR_PURE) || inst->op == VIR_OP_LOAD;
      set_limit(s, inst, varies(s, inst) && s->is_possible ? result_limit(s, inst) : 0);
    }
  }
}

/* Arithmetic on planes. simplify removes the work on those that are all zeros. */

static planes from_plane(vir_builder *b, vir_value *lowest) {
  planes x = {{lowest}};
  for (int i = 1; i < MOST_PLANES; i++)
    x.of[i] = vir_const_u32(b, 0);
  return x;
}

static vir_value *all_or_none(vir_builder *b, vir_value *truth) {
  return vir_select(b, truth, vir_const_u32(b, UINT32_MAX), vir_const_u32(b, 0));
}

static planes planes_of(vir_rewriter *r, const vir_value *old) {
  const slicer *s = r->data;
  if (varies(s, old))
    return s->planes[old->id];
  if (!vir_is_const(old))
    return from_plane(r->b, all_or_none(r->b, vir_mapped(r, old)));
  planes x;
  for (int i = 0; i < MOST_PLANES; i++)
    x.of[i] = vir_const_u32(r->b, old->imm >> i & 1 ? UINT32_MAX : 0);
  return x;
}

static planes each_plane(vir_builder *b, vir_op op, planes x, planes y) {
  for (int i = 0; i < MOST_PLANES; i++)
    x.of[i] = vir_build(b, op, VIR_VALUES(x.of[i], y.of[i]));
  return x;
}

static vir_value *pick(vir_builder *b, vir_value *condition, vir_value *yes, vir_value *no) {
  return vir_or(b, vir_and(b, condition, yes), vir_and(b, vir_not(b, condition), no));
}

static planes choose(vir_builder *b, vir_value *condition, planes yes, planes no) {
  for (int i = 0; i < MOST_PLANES; i++)
    yes.of[i] = pick(b, condition, yes.of[i], no.of[i]);
  return yes;
}

static planes add(vir_builder *b, planes x, planes y, uint32_t limit) {
  planes sum = from_plane(b, NULL);
  vir_value *carry = vir_const_u32(b, 0);
  for (int i = 0; i == 0 || 1U << i < limit; i++) {
    vir_value *half = vir_xor(b, x.of[i], y.of[i]);
    sum.of[i] = vir_xor(b, half, carry);
    carry = vir_or(b, vir_and(b, x.of[i], y.of[i]), vir_and(b, half, carry));
  }
  return sum;
}

static vir_value *nonzero(vir_builder *b, planes x) {
  for (int i = 1; i < MOST_PLANES; i++)
    x.of[0] = vir_or(b, x.of[0], x.of[i]);
  return x.of[0];
}

/* The planes of x < y and of x == y, from which the other comparisons follow. */
typedef struct order {
  vir_value *less, *equal;
} order;

static order order_of_planes(vir_builder *b, planes x, planes y) {
  planes differences = each_plane(b, VIR_OP_XOR, x, y);
  vir_value *less = vir_const_u32(b, 0);
  for (int i = 0; i < MOST_PLANES; i++)
    less = pick(b, differences.of[i], y.of[i], less);
  return (order){less, vir_not(b, nonzero(b, differences))};
}

/* `word` shifted left, and 0 from a count of 32 on. */
static vir_value *shifted_out(vir_builder *b, vir_value *word, vir_value *count) {
  return vir_select(b, vir_build_imm(b, VIR_OP_LT, count, NEIGHBOURS), vir_shl(b, word, count), vir_const_u32(b, 0));
}

static vir_value *first_bits(vir_builder *b, vir_value *count) {
  return vir_not(b, shifted_out(b, vir_const_u32(b, UINT32_MAX), count));
}

/* Of `first`, `first` + 1 and so on against `bound`. Those that wrap count from 0 again. */
static order order_of_ids(vir_builder *b, vir_value *first, vir_value *bound) {
  vir_value *wrapped = shifted_out(b, first_bits(b, bound), vir_neg(b, first));
  return (order){vir_or(b, first_bits(b, vir_sub_sat(b, bound, first)), wrapped),
                 shifted_out(b, vir_const_u32(b, 1), vir_sub(b, bound, first))};
}

static vir_value *compare(vir_rewriter *r, const vir_value *inst) {
  vir_builder *b = r->b;
  bool swaps = compares_id(r->data, inst) && is_uniform(r->data, vir_arg(inst, 0));
  const vir_value *x = vir_arg(inst, swaps);
  const vir_value *y = vir_arg(inst, !swaps);
  order o = compares_id(r->data, inst) ? order_of_ids(b, vir_mapped(r, x), vir_mapped(r, y))
                                       : order_of_planes(b, planes_of(r, x), planes_of(r, y));
  vir_value *greater = vir_not(b, vir_or(b, o.less, o.equal));
  switch (inst->op) {
  case VIR_OP_EQ: return o.equal;
  case VIR_OP_NE: return vir_not(b, o.equal);
  case VIR_OP_LT: return swaps ? greater : o.less;
  case VIR_OP_GT: return swaps ? o.less : greater;
  case VIR_OP_LE: return vir_not(b, swaps ? o.less : greater);
  default: return vir_not(b, swaps ? greater : o.less);
  }
}

/* Memory */

/* The index of the word that holds the first neighbour's bit, and in *shift its place there.
 *
 * The index is the id plus an offset, and the word is computed apart for each, so that it is seen to follow the id. An
 * array has at most 2^31 elements, so an offset that is negative as an i32 is out of bounds either way. */
static vir_value *word_index(vir_rewriter *r, const vir_value *access, vir_value **shift) {
  vir_builder *b = r->b;
  vir_value *id = vir_build_axis(b, VIR_OP_GLOBAL_ID, 0);
  vir_value *offset = vir_sub(b, vir_mapped(r, vir_arg(access, 1)), vir_build_imm(b, VIR_OP_SHL, id, INDEX_SHIFT));
  *shift = vir_build_imm(b, VIR_OP_AND, offset, NEIGHBOURS - 1);
  vir_value *words = vir_build_imm(b, VIR_OP_SHR, vir_bitcast(b, offset, &vir_i32), INDEX_SHIFT);
  return vir_add(b, id, vir_bitcast(b, words, &vir_u32));
}

/* `bits`, or none if the u32 at `index` is half of a word that the buffer has no room for. */
static vir_value *if_whole(vir_rewriter *r, const vir_value *access, vir_value *index, vir_value *bits) {
  const vir_type *word = vir_accessed_container(access)->element;
  if (word == &vir_u32)
    return bits;
  vir_value *halves = vir_build_imm(r->b, VIR_OP_MUL, vir_len(r->b, vir_words_of(r, access, word)), 2);
  return vir_and(r->b, bits, all_or_none(r->b, vir_lt(r->b, index, halves)));
}

static vir_value *load_word(vir_rewriter *r, const vir_value *load, vir_value *index) {
  return if_whole(r, load, index, vir_load(r->b, vir_words_of(r, load, &vir_u32), index));
}

static vir_value *load_bits(vir_rewriter *r, const vir_value *load) {
  vir_builder *b = r->b;
  vir_value *shift = NULL;
  vir_value *index = word_index(r, load, &shift);
  vir_value *low = vir_shr(b, load_word(r, load, index), shift);
  if (vir_spans_word(((slicer *)r->data)->spreads[vir_arg(load, 1)->id], NEIGHBOURS))
    return low;
  vir_value *high = load_word(r, load, vir_build_imm(b, VIR_OP_ADD, index, 1));
  return vir_or(b, low, shifted_out(b, high, vir_sub(b, vir_const_u32(b, NEIGHBOURS), shift)));
}

static void store_bits(vir_rewriter *r, const vir_value *store) {
  vir_value *shift = NULL;
  vir_value *index = word_index(r, store, &shift);
  vir_store_bits(r->b, vir_words_of(r, store, &vir_u32), index, planes_of(r, vir_arg(store, 2)).of[0],
                 if_whole(r, store, index, ((slicer *)r->data)->active), UINT32_MAX);
}

/* Rewriting */

static planes slice_op(vir_rewriter *r, const vir_value *inst) {
  vir_builder *b = r->b;
  if (inst->op == VIR_OP_LOAD)
    return from_plane(b, load_bits(r, inst));
  if (is_comparison(inst->op))
    return from_plane(b, compare(r, inst));
  planes x = planes_of(r, vir_arg(inst, 0));
  planes y = planes_of(r, vir_arg(inst, inst->args.count - 1));
  switch (inst->op) {
  case VIR_OP_ADD: return add(b, x, y, limit_of(r->data, inst));
  case VIR_OP_NOT: return from_plane(b, vir_not(b, x.of[0]));
  case VIR_OP_SELECT: return choose(b, x.of[0], planes_of(r, vir_arg(inst, 1)), y);
  case VIR_OP_CONVERT:
  case VIR_OP_BITCAST: return inst->type == &vir_bool ? from_plane(b, nonzero(b, x)) : x;
  default: return each_plane(b, inst->op, x, y);
  }
}

/* Both arms run, each for its own neighbours. */
static void slice_if(vir_rewriter *r, const vir_value *inst) {
  slicer *s = r->data;
  vir_builder *b = r->b;
  vir_value *active = s->active;
  vir_value *condition = planes_of(r, vir_arg(inst, 0)).of[0];
  s->active = vir_and(b, active, condition);
  vir_values first = vir_rewrite_region(r, inst->regions[0]);
  s->active = vir_and(b, active, vir_not(b, condition));
  vir_values second = vir_rewrite_region(r, inst->regions[1]);
  s->active = active;
  for (uint32_t i = 0; i < inst->results.count; i++) {
    const vir_value *result = inst->results.items[i];
    if (varies(s, result))
      s->planes[result->id] = choose(b, condition, planes_of(r, vir_arg(inst->regions[0]->last, i)),
                                     planes_of(r, vir_arg(inst->regions[1]->last, i)));
    else
      vir_map_to(r, result, vir_select(b, vir_mapped(r, vir_arg(inst, 0)), first.items[i], second.items[i]));
  }
}

static bool rewrite(vir_rewriter *r, const vir_value *inst) {
  slicer *s = r->data;
  vir_value unproven = *inst;
  unproven.inbounds = false; /* It no longer stands under its conditions. */
  if (vir_is_id_along_x(inst))
    vir_map_to(r, inst, vir_build_imm(r->b, VIR_OP_SHL, vir_build_axis(r->b, inst->op, 0), INDEX_SHIFT));
  else if (inst->op == VIR_OP_IF)
    slice_if(r, inst);
  else if (inst->op == VIR_OP_STORE)
    store_bits(r, inst);
  else if (varies(s, inst))
    s->planes[inst->id] = slice_op(r, inst);
  else
    vir_copy_inst(r, &unproven);
  return true;
}

bool vir_slice_lanes(vir_func *kernel) {
  if (!vir_can_merge_lanes(kernel, NEIGHBOURS))
    return false;
  slicer s = {.spreads = vir_analyze_neighbours(kernel, NEIGHBOURS),
              .limits = VIR_SIDE_ARRAY(kernel->body, uint32_t),
              .is_possible = true};
  check_region(&s, kernel->body->region);
  if (!s.is_possible || !s.stores)
    return false;
  s.planes = VIR_SIDE_ARRAY(kernel->body, planes);
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, kernel, rewrite, &s);
  s.active = vir_const_u32(&b, UINT32_MAX);
  vir_end_body(&b, vir_rewrite_region(&r, kernel->body->region));
  vir_merge_lanes(kernel, NEIGHBOURS);
  return true;
}
