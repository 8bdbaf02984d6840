/* lower-quant: turns the loads, stores and atomic adds of bit structs and quant arrays into operations on words.
 *
 * Stores in a row to one word become one. It reads the word only if some member keeps its bits, and then retries by
 * compare-and-swap only if another lane may write the word too. Where neighbouring lanes fill a word of a quant array,
 * one lane first takes over their work. */
#include "analysis/rows.h"
#include "passes/lower-quant/scales.h"
#include "passes/lower-quant/words.h"

typedef struct lowering {
  const vir_row_link *rows;
  const bool *is_owned;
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

/* `old` with other values in the set `members`. Those that share an exponent with them are encoded again. */
static vir_value *with_members(vir_builder *b, const place *p, vir_value *old, uint64_t members, vir_value **values) {
  uint64_t changed = members;
  VIR_EACH_BIT(i, members)
    changed |= vir_sharers(p->container, i);
  VIR_EACH_BIT(i, changed & ~members)
    values[i] = decode(b, p, i, old);
  vir_value *bits = encode(b, p, changed, values);
  if (vir_fills_word(p->container, members))
    return bits;
  return vir_or(b, vir_and(b, old, vir_not(b, mask_of(b, p, changed))), bits);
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
    vir_end_update(r->b, &p.update, with_members(r->b, &p, vir_begin_update(r->b, &p.update), members, values));
}

/* Returns the word as it was. */
static vir_value *add_to_float(vir_builder *b, place *p, vir_value *value) {
  vir_value *values[VIR_MAX_MEMBERS] = {0};
  vir_value *old = vir_begin_update(b, &p->update);
  values[p->member] = vir_add(b, decode(b, p, p->member, old), value);
  return vir_end_update(b, &p->update, with_members(b, p, old, UINT64_C(1) << p->member, values));
}

static vir_value *add_to_digits(vir_builder *b, place *p, vir_value *value) {
  vir_value *values[VIR_MAX_MEMBERS] = {0};
  values[p->member] = value;
  vir_value *addend = encode(b, p, UINT64_C(1) << p->member, values);
  const vir_member *member = &p->container->members[p->member];
  /* A carry out of the topmost field harms no other. */
  if (member->offset + member->type->bits == p->container->bits && !p->update.is_owned)
    return vir_build_combining(b, VIR_OP_ATOMIC, VIR_OP_ADD, VIR_VALUES(p->update.words, p->update.index, addend));
  vir_value *mask = mask_of(b, p, UINT64_C(1) << p->member);
  vir_value *old = vir_begin_update(b, &p->update);
  vir_value *sum = vir_and(b, vir_add(b, old, addend), mask);
  return vir_end_update(b, &p->update, vir_or(b, vir_and(b, old, vir_not(b, mask)), sum));
}

/* For a load or an atomic add. */
static vir_value *lower_read(vir_rewriter *r, const vir_value *inst) {
  place p = place_of(r, inst);
  if (inst->op == VIR_OP_LOAD)
    return decode(r->b, &p, p.member, vir_load(r->b, p.update.words, p.update.index));
  bool is_float = p.container->members[p.member].exponent >= 0;
  return decode(r->b, &p, p.member,
                (is_float ? add_to_float : add_to_digits)(r->b, &p, vir_mapped(r, vir_arg(inst, 2))));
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

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  vir_lower_scaling(func);
  search s = {0};
  vir_walk(func->body->region, find_work, &s);
  if (!s.access)
    return;
  if (s.call) /* What it writes would be missed. */
    vir_fail_missing_pass(func, s.call, "inline");
  if (func->kind == VIR_KERNEL && !vir_slice_lanes(func))
    vir_coarsen_lanes(func);
  vir_rewrite(func, lower,
              &(lowering){vir_find_store_rows(&func->module->context->scratch, func), vir_find_owned_buffers(func)});
}

const vir_pass vir_pass_lower_quant = {
    .name = "lower-quant",
    .summary = "Turns accesses to bit structs and quant arrays into operations on words, and applies scales",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS,
    .run = run,
};
