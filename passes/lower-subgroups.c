/* lower-subgroups: rewrites `group_any` and the subgroup ops into what a GPU has.
 *
 * With subgroups of 32, it keeps ballots, the shuffles of words from active lanes, and the reductions of 32 bits whose
 * order is free. Otherwise the lanes exchange words through shared memory. For that, converge has brought all lanes of
 * the workgroup to each op, and has given those that take no part a value that changes nothing. */
#include "passes/lanes.h"
#include "passes/pass.h"

enum { MOST_WORDS = 2 };

typedef struct lowering {
  bool is_native;
  vir_value *slots[MOST_WORDS]; /* In shared memory: a word for each lane. */
  vir_value *flag;              /* In shared memory, for `group_any`. */
} lowering;

/* A value that each lane offers to the others, as words. */
typedef struct offer {
  const vir_type *type;
  uint32_t count;
  vir_value *words[MOST_WORDS];
} offer;

static void barrier(vir_builder *b) { vir_build(b, VIR_OP_BARRIER, VIR_NO_VALUES); }

static vir_value *lower_group_any(vir_builder *b, lowering *l, vir_value *x) {
  if (!l->flag)
    l->flag = vir_declare_shared(b, "any", &vir_u32, 1);
  vir_value *zero = vir_const_u32(b, 0);
  vir_build(b, VIR_OP_ATOMIC_SWAP, VIR_VALUES(l->flag, zero, zero));
  barrier(b);
  vir_begin_if(b, x);
  vir_build(b, VIR_OP_ATOMIC_SWAP, VIR_VALUES(l->flag, zero, vir_const_u32(b, 1)));
  vir_end(b, VIR_NO_VALUES);
  barrier(b);
  vir_value *result = vir_ne(b, vir_load(b, l->flag, zero), zero);
  barrier(b);
  return result;
}

/* Exchanges */

static const vir_type *bits_type(const vir_type *type) {
  return type == &vir_bool ? type : vir_int_type(type->bits, false);
}

static offer begin_offer(vir_builder *b, lowering *l, vir_value *x) {
  offer o = {.type = x->type, .count = x->type->bits > 32 ? 2 : 1};
  o.words[0] = o.count == 2 ? vir_low_word(b, x) : vir_convert(b, vir_bitcast(b, x, bits_type(x->type)), &vir_u32);
  o.words[1] = o.count == 2 ? vir_high_word(b, x) : NULL;
  if (l->is_native)
    return o;
  for (uint32_t i = 0; i < o.count; i++) {
    if (!l->slots[i])
      l->slots[i] = vir_declare_shared(b, "exchange", &vir_u32, vir_workgroup_lanes(b->func));
    vir_store(b, l->slots[i], vir_local_index(b), o.words[i]);
  }
  barrier(b);
  return o;
}

static void end_offer(vir_builder *b, const lowering *l) {
  if (!l->is_native)
    barrier(b);
}

/* What `lane`, which is below 32, offers. */
static vir_value *take(vir_builder *b, const lowering *l, offer o, vir_value *lane) {
  if (!l->is_native)
    lane = vir_add(b, vir_build_imm(b, VIR_OP_AND, vir_local_index(b), -(uint64_t)VIR_SUBGROUP_SIZE), lane);
  for (uint32_t i = 0; i < o.count; i++)
    o.words[i] =
        l->is_native ? vir_build(b, VIR_OP_SHUFFLE, VIR_VALUES(o.words[i], lane)) : vir_load(b, l->slots[i], lane);
  if (o.count == 2)
    return vir_join_words(b, o.words[0], o.words[1], o.type);
  return vir_bitcast(b, vir_convert(b, o.words[0], bits_type(o.type)), o.type);
}

/* A u32 with a bit for each lane of the subgroup whose offer counts. */
static vir_value *offering_lanes(vir_builder *b, const lowering *l) {
  if (l->is_native)
    return vir_build(b, VIR_OP_BALLOT, VIR_VALUES(vir_const_bool(b, true)));
  uint32_t lanes = vir_workgroup_lanes(b->func);
  uint32_t in_last = lanes % VIR_SUBGROUP_SIZE;
  vir_value *is_full = vir_build_imm(b, VIR_OP_LT, vir_local_index(b), lanes - in_last);
  return vir_select(b, is_full, vir_const_u32(b, UINT32_MAX), vir_const_u32(b, (1U << in_last) - 1));
}

static vir_value *has_bit(vir_builder *b, vir_value *bits, vir_value *lane) {
  return vir_build_imm(b, VIR_OP_NE, vir_build_imm(b, VIR_OP_AND, vir_shr(b, bits, lane), 1), 0);
}

/* The ops */

static vir_value *lower_shuffle(vir_builder *b, lowering *l, vir_value *x, vir_value *lane) {
  vir_value *exists = vir_build_imm(b, VIR_OP_LT, lane, VIR_SUBGROUP_SIZE);
  exists = vir_and(b, exists, has_bit(b, offering_lanes(b, l), lane));
  offer o = begin_offer(b, l, x);
  vir_value *taken = take(b, l, o, vir_build_imm(b, VIR_OP_AND, lane, VIR_SUBGROUP_SIZE - 1));
  end_offer(b, l);
  return vir_select(b, exists, taken, vir_const(b, x->type, 0));
}

static vir_value *reduce_in_order(vir_builder *b, lowering *l, vir_op combine, vir_value *x) {
  vir_value *offering = offering_lanes(b, l);
  offer o = begin_offer(b, l, x);
  vir_value *identity = vir_const(b, x->type, vir_identity(combine, x->type));
  vir_value *loop = vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, VIR_SUBGROUP_SIZE), 1, VIR_VALUES(identity));
  vir_value *total = vir_loop_carried(loop).items[0];
  vir_value *next = vir_build(b, combine, VIR_VALUES(total, take(b, l, o, vir_loop_index(loop))));
  total = vir_end(b, VIR_VALUES(vir_select(b, has_bit(b, offering, vir_loop_index(loop)), next, total))).items[0];
  end_offer(b, l);
  return total;
}

static vir_value *lower_reduction(vir_builder *b, lowering *l, vir_op combine, vir_value *x) {
  bool is_float = vir_is_float(x->type);
  bool order_is_free = !is_float || b->func->float_mode & VIR_FLOAT_REASSOC;
  if (!l->is_native || !order_is_free || (x->type->bits != 32 && x->type != &vir_bool))
    return reduce_in_order(b, l, combine, x);
  if (is_float && (combine == VIR_OP_MIN || combine == VIR_OP_MAX)) /* A GPU may give anything for NaNs alone. */
    x = vir_build_imm(b, combine, x, vir_identity(combine, x->type));
  return vir_build_combining(b, VIR_OP_SUBGROUP_REDUCE, combine, VIR_VALUES(x));
}

static vir_value *lower_ballot(vir_builder *b, lowering *l, vir_value *x) {
  if (l->is_native)
    return vir_build(b, VIR_OP_BALLOT, VIR_VALUES(x));
  vir_value *bit = vir_convert(b, x, &vir_u32);
  return reduce_in_order(b, l, VIR_OP_OR, vir_shl(b, bit, vir_local_index(b)));
}

static bool is_collective(const vir_value *inst) {
  return inst->op == VIR_OP_GROUP_ANY || vir_op_is(inst->op, VIR_SUBGROUP);
}

static vir_value *lowered(vir_builder *b, lowering *l, vir_value inst) {
  vir_value *x = vir_arg(&inst, 0);
  switch (inst.op) {
  case VIR_OP_GROUP_ANY: return lower_group_any(b, l, x);
  case VIR_OP_BALLOT: return lower_ballot(b, l, x);
  case VIR_OP_SHUFFLE: return lower_shuffle(b, l, x, vir_arg(&inst, 1));
  default: return lower_reduction(b, l, inst.combine, x);
  }
}

static bool lower(vir_rewriter *r, const vir_value *inst) {
  if (is_collective(inst))
    vir_map_to(r, inst, lowered(r->b, r->data, vir_remapped(r, inst)));
  return is_collective(inst);
}

static void run(vir_func *func, const vir_target *target) {
  if (vir_holds(func->body->region, is_collective))
    vir_rewrite(func, lower, &(lowering){.is_native = vir_has_subgroups(target, vir_workgroup_lanes(func))});
}

const vir_pass vir_pass_lower_subgroups = {
    .name = "lower-subgroups",
    .summary = "Rewrites group_any and subgroup ops into a GPU's own, or into exchanges through shared memory",
    .kinds = VIR_ON_KERNELS,
    .run = run,
};
