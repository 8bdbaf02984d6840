/* lower-quant: turns the loads, stores and atomic adds of bit structs and quant arrays into operations on words.
 *
 * Stores in a row to one word become one. It reads the word only if some member keeps its bits, and then retries by
 * compare-and-swap only if another lane may write the word too. Where neighbouring lanes fill a word of a quant array,
 * one lane first takes over their work. Without atomics of 64 bits, a long word is changed half by half. */
#include "analysis/rows.h"
#include "analysis/uses.h"
#include "passes/legalize-types/storage.h"
#include "passes/lower-quant/scales.h"
#include "passes/lower-quant/words.h"

typedef struct lowering {
  const vir_row_link *rows;
  const bool *is_owned;
  const vir_use *uses;
  bool has_wide_atomics;
} lowering;

/* Where an access goes. An element of a quant array is its member 0, once the word is shifted down. */
typedef struct place {
  const vir_type *container;
  uint32_t member;
  vir_value *shift;
  vir_update update;
} place;

static place place_of(vir_rewriter *r, const vir_value *inst) {
  const lowering *l = r->data;
  const vir_type *container = vir_accessed_container(inst);
  vir_value *index = vir_mapped(r, vir_arg(inst, 1));
  place p = {container,
             vir_arg(inst, 0)->type->element->member,
             vir_const(r->b, container->element, 0),
             {.words = vir_words_of(r, inst, container->element),
              .index = index,
              .is_owned = l->is_owned[vir_buffer_root(vir_arg(inst, 0))->id]}};
  if (container->kind == VIR_TYPE_QUANT_ARRAY) {
    p.shift = vir_element_shift(r->b, container, index);
    p.update.index = vir_build_imm(r->b, VIR_OP_DIV, index, container->member_count);
  }
  return p;
}

static vir_value *shifted(vir_builder *b, vir_op op, const place *p, vir_value *word) {
  return vir_is_const(p->shift) ? word : vir_build(b, op, VIR_VALUES(word, p->shift));
}

static vir_value *decode(vir_builder *b, const place *p, uint32_t member, vir_value *word) {
  return vir_decode_member(b, p->container, member, vir_split_word(b, shifted(b, VIR_OP_SHR, p, word)));
}

static vir_value *encode(vir_builder *b, const place *p, uint64_t members, vir_value *const *values) {
  return shifted(b, VIR_OP_SHL, p,
                 vir_join_word(b, vir_encode_members(b, p->container, members, values), p->container->element));
}

static vir_value *mask_of(vir_builder *b, const place *p, uint64_t members) {
  return shifted(b, VIR_OP_SHL, p, vir_const(b, p->container->element, vir_bits_of_members(p->container, members)));
}

/* A store to the set `members`, or an addition to one member. */
typedef struct change {
  uint64_t members;
  vir_value **values; /* By member. */
  bool adds;
  bool is_observed; /* What the members held before is used. */
} change;

/* The members that are encoded again: also those that share an exponent with one that is given. */
static uint64_t changed_members(const place *p, uint64_t members) {
  uint64_t changed = members;
  VIR_EACH_BIT(i, members)
    changed |= vir_sharers(p->container, i);
  return changed;
}

static bool is_float_member(const place *p) { return p->container->members[p->member].exponent >= 0; }

static vir_value *changed_word(vir_builder *b, const place *p, change c, vir_value *old) {
  uint64_t changed = changed_members(p, c.members);
  vir_value *values[VIR_MAX_MEMBERS] = {0};
  VIR_EACH_BIT(i, changed)
    values[i] = c.members >> i & 1 ? c.values[i] : decode(b, p, i, old);
  if (c.adds && is_float_member(p))
    values[p->member] = vir_add(b, decode(b, p, p->member, old), values[p->member]);
  vir_value *bits = encode(b, p, changed, values);
  if (c.adds && !is_float_member(p))
    bits = vir_and(b, vir_add(b, old, bits), mask_of(b, p, changed));
  return vir_or(b, vir_and(b, old, vir_not(b, mask_of(b, p, changed))), bits);
}

/* The bits that a change may touch. */
static uint64_t reach_of(const place *p, change c) {
  bool is_array = p->container->kind == VIR_TYPE_QUANT_ARRAY;
  return is_array ? UINT64_MAX : vir_bits_of_members(p->container, changed_members(p, c.members));
}

/* Whether changing the lower half of a word and then the upper gives what one step would. A carry may follow late, but
 * nothing may depend on having seen both halves at one time. */
static bool can_go_by_halves(const place *p, change c) {
  uint64_t reach = reach_of(p, c);
  bool is_array = p->container->kind == VIR_TYPE_QUANT_ARRAY;
  bool spans = is_array ? 32 % p->container->members[0].type->bits != 0 : (uint32_t)reach && reach >> 32;
  bool sees_both = c.is_observed || (c.adds && is_float_member(p)) || changed_members(p, c.members) != c.members;
  return !spans || !sees_both;
}

static vir_value *change_by_halves(vir_builder *b, const place *p, change c) {
  vir_value *halves = vir_view(b, p->update.words, &vir_u32);
  vir_value *first = vir_first_part(b, &(vir_value){.args = VIR_VALUES(p->update.words, p->update.index)}, 2);
  vir_value *old[] = {vir_const_u32(b, 0), vir_const_u32(b, 0)};
  for (unsigned half = 0; half < 2; half++) {
    if (!(uint32_t)(reach_of(p, c) >> 32 * half))
      continue;
    vir_update update = {halves, vir_build_imm(b, VIR_OP_ADD, first, half), .is_owned = false};
    old[half] = vir_begin_update(b, &update);
    vir_value *word = changed_word(b, p, c, vir_join_words(b, old[0], old[1], &vir_u64));
    old[half] = vir_end_update(b, &update, (half ? vir_high_word : vir_low_word)(b, word));
  }
  return vir_join_words(b, old[0], old[1], &vir_u64);
}

/* Returns the word as it was. */
static vir_value *apply(vir_rewriter *r, place *p, change c) {
  const lowering *l = r->data;
  vir_builder *b = r->b;
  if (!p->update.is_owned && p->container->bits == 64 && !l->has_wide_atomics && can_go_by_halves(p, c))
    return change_by_halves(b, p, c);
  const vir_member *member = &p->container->members[p->member];
  /* A carry out of the topmost field harms no other. */
  bool is_topmost = member->offset + member->type->bits == p->container->bits;
  if (c.adds && !is_float_member(p) && is_topmost && !p->update.is_owned)
    return vir_build_combining(b, VIR_OP_ATOMIC, VIR_OP_ADD,
                               VIR_VALUES(p->update.words, p->update.index, encode(b, p, c.members, c.values)));
  return vir_end_update(b, &p->update, changed_word(b, p, c, vir_begin_update(b, &p->update)));
}

static void lower_row(vir_rewriter *r, const vir_value *last) {
  const lowering *l = r->data;
  vir_value *values[VIR_MAX_MEMBERS] = {0};
  uint64_t members = 0;
  for (const vir_value *store = last; store; store = l->rows[store->id].previous) {
    uint32_t member = vir_arg(store, 0)->type->element->member;
    if (!values[member])
      values[member] = vir_mapped(r, vir_arg(store, 2));
    members |= UINT64_C(1) << member;
  }
  place p = place_of(r, last);
  if (vir_fills_word(p.container, members))
    vir_store(r->b, p.update.words, p.update.index, encode(r->b, &p, members, values));
  else
    apply(r, &p, (change){.members = members, .values = values});
}

/* For a load or an atomic add. */
static vir_value *lower_read(vir_rewriter *r, const vir_value *inst) {
  const lowering *l = r->data;
  place p = place_of(r, inst);
  if (inst->op == VIR_OP_LOAD)
    return decode(r->b, &p, p.member, vir_load(r->b, p.update.words, p.update.index));
  vir_value *values[VIR_MAX_MEMBERS] = {0};
  values[p.member] = vir_mapped(r, vir_arg(inst, 2));
  change sum = {UINT64_C(1) << p.member, values, .adds = true, .is_observed = l->uses[inst->id].count > 0};
  return decode(r->b, &p, p.member, apply(r, &p, sum));
}

static bool counts_elements(const vir_value *inst) {
  return inst->op == VIR_OP_LEN && vir_arg(inst, 0)->type->element->kind == VIR_TYPE_QUANT_ARRAY;
}

static vir_value *lower_len(vir_rewriter *r, const vir_value *inst) {
  const vir_type *array = vir_arg(inst, 0)->type->element;
  vir_value *words = vir_len(r->b, vir_words_of(r, inst, array->element));
  words = vir_build_imm(r->b, VIR_OP_MIN, words, VIR_MAX_ARRAY_LENGTH / array->member_count + 1);
  return vir_build_imm(r->b, VIR_OP_MIN, vir_build_imm(r->b, VIR_OP_MUL, words, array->member_count),
                       VIR_MAX_ARRAY_LENGTH);
}

static bool lower(vir_rewriter *r, const vir_value *inst) {
  const lowering *l = r->data;
  if (inst->op == VIR_OP_MEMBER)
    vir_map_to(r, inst, vir_mapped(r, vir_arg(inst, 0))); /* All that is left to ask of it is its length. */
  else if (counts_elements(inst))
    vir_map_to(r, inst, lower_len(r, inst));
  else if (!vir_accessed_container(inst))
    return false;
  else if (inst->op != VIR_OP_STORE)
    vir_map_to(r, inst, lower_read(r, inst));
  else if (!l->rows[inst->id].goes_on)
    lower_row(r, inst);
  return true;
}

typedef struct search {
  const vir_value *access, *call;
} search;

static void find_work(const vir_value *inst, void *data) {
  search *s = data;
  if (inst->op == VIR_OP_MEMBER || counts_elements(inst) || vir_accessed_container(inst))
    s->access = inst;
  if (inst->op == VIR_OP_CALL)
    s->call = inst;
}

static bool writes_long_array(const vir_value *inst) {
  const vir_type *container = vir_op_is(inst->op, VIR_WRITES) ? vir_accessed_container(inst) : NULL;
  return container && container->kind == VIR_TYPE_QUANT_ARRAY && container->bits == 64;
}

static void run(vir_func *func, const vir_target *target) {
  vir_lower_scaling(func);
  search s = {0};
  vir_walk(func->body->region, find_work, &s);
  if (!s.access)
    return;
  if (s.call) /* What it writes would be missed. */
    vir_fail_missing_pass(func, s.call, "inline");
  /* Merged lanes finish a word that they do not fill by one compare-and-swap. */
  bool may_merge = vir_has_wide_atomics(target) || !vir_holds(func->body->region, writes_long_array);
  if (func->kind == VIR_KERNEL && may_merge && !vir_slice_lanes(func))
    vir_coarsen_lanes(func);
  vir_rewrite(func, lower,
              &(lowering){vir_find_store_rows(&func->module->context->scratch, func), vir_find_owned_buffers(func),
                          vir_find_uses(func), vir_has_wide_atomics(target)});
}

const vir_pass vir_pass_lower_quant = {
    .name = "lower-quant",
    .summary = "Turns accesses to bit structs and quant arrays into operations on words, and applies scales",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS,
    .run = run,
};
