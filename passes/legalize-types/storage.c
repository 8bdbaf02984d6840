/* Reaches the elements that the target cannot access through u32 words: two for 64 bits, and a field of one for 8 and
 * 16. What a rule builds passes through the rules again, so each takes one small step. */
#include "passes/legalize-types/storage.h"

#include "analysis/effects.h"
#include "passes/update.h"

enum { BUFFER, INDEX, MASK }; /* Places among the operands. Only a vector access has a mask. */
enum { WORD_BITS = 32 };

typedef struct storage {
  const vir_target *target;
  bool has_work;
  bool runs_in_one_lane; /* Then no atomic may be added, as it would start the other lanes. */
} storage;

static const vir_type *element_of(const vir_value *access) { return vir_arg(access, BUFFER)->type->element; }
static vir_value *last_arg(const vir_value *access) { return vir_arg(access, access->args.count - 1); }
static bool is_shared(const vir_value *access) { return vir_buffer_root(vir_arg(access, BUFFER))->op == VIR_OP_SHARED; }

static bool needs_words(const vir_target *target, const vir_value *inst) {
  if (!vir_op_is(inst->op, VIR_ACCESS) || vir_is_packed(element_of(inst)))
    return false;
  const vir_type *lane = vir_lane_type(element_of(inst));
  bool has_ints = vir_has_ints(target, lane->bits);
  uint32_t lanes = element_of(inst)->lanes;
  if (!vir_target_is_cpu(target) && (lanes == 3 || lanes > 4)) /* A GPU would align it to more than its size. */
    return true;
  if (lane->bits == 64 && vir_is_atomic(inst))
    return !vir_has_wide_atomics(target);
  if (lane->bits >= WORD_BITS)
    return vir_is_int(lane) && !has_ints;
  if (!vir_target_has(target, lane->bits == 8 ? VIR_CAP_STORAGE8 : VIR_CAP_STORAGE16))
    return true;
  /* SPIR-V has no narrow atomics, and its narrow storage does not cover shared memory. */
  if (vir_is_atomic(inst))
    return !has_ints || !vir_target_is_cpu(target);
  return is_shared(inst) && !has_ints;
}

/* `access` at another place, and with another last operand unless `stored` is NULL. */
static vir_value *access_at(vir_builder *b, const vir_value *access, vir_value *buffer, vir_value *index,
                            vir_value *stored) {
  vir_value copy = *access;
  copy.args = vir_prepend(b, buffer, vir_prepend(b, index, vir_values_after(access->args, MASK)));
  if (stored)
    copy.args.items[copy.args.count - 1] = stored;
  return vir_emit(b, copy);
}

static vir_value *is_inside(vir_builder *b, const vir_value *access) {
  vir_value *index = vir_arg(access, INDEX);
  return vir_lt(b, index, vir_splat(b, vir_len(b, vir_arg(access, BUFFER)), index->type->lanes));
}

/* `x` where the element exists, and `bits` elsewhere. */
static vir_value *inside_or(vir_builder *b, const vir_value *access, vir_value *x, uint64_t bits) {
  return access->inbounds ? x : vir_select(b, is_inside(b, access), x, vir_const(b, x->type, bits));
}

vir_value *vir_first_part(vir_builder *b, const vir_value *access, uint32_t count) {
  /* The product may wrap, or reach the parts of a last element that is not whole. */
  return inside_or(b, access, vir_build_imm(b, VIR_OP_MUL, vir_arg(access, INDEX), count), VIR_MAX_BUFFER_SIZE);
}

/* Vectors */

static vir_value *with_indices(vir_builder *b, const vir_value *access) {
  vir_value *first = vir_splat(b, vir_arg(access, INDEX), vir_arg(access, MASK)->type->lanes);
  vir_value indexed = *access;
  indexed.op = access->op == VIR_OP_VLOAD ? VIR_OP_GATHER : VIR_OP_SCATTER;
  return access_at(b, &indexed, vir_arg(access, BUFFER), vir_add(b, first, vir_iota(b, first->type)), NULL);
}

static vir_value *element_by_lanes(vir_builder *b, const vir_value *access) {
  const vir_type *element = element_of(access);
  vir_value *buffer = vir_view(b, vir_arg(access, BUFFER), element->element);
  vir_value *first = vir_first_part(b, access, element->lanes);
  bool stores = access->op == VIR_OP_STORE;
  vir_values lanes = vir_new_values(b, element->lanes);
  for (uint32_t i = 0; i < lanes.count; i++) {
    vir_value *stored = stores ? vir_extract(b, last_arg(access), vir_const_u32(b, i)) : NULL;
    lanes.items[i] = access_at(b, access, buffer, vir_build_imm(b, VIR_OP_ADD, first, i), stored);
  }
  return stores ? lanes.items[0] : vir_build(b, VIR_OP_VECTOR, lanes);
}

static vir_value *scatter_by_lanes(vir_builder *b, const vir_value *scatter) {
  vir_value *mask = vir_arg(scatter, MASK);
  vir_value *lane =
      vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, mask->type->lanes), 1, VIR_NO_VALUES));
  vir_begin_if(b, vir_extract(b, mask, lane));
  vir_value *index = vir_extract(b, vir_arg(scatter, INDEX), lane);
  vir_values args = VIR_VALUES(vir_arg(scatter, BUFFER), index, vir_extract(b, last_arg(scatter), lane));
  vir_value *store = vir_emit(b, (vir_value){.op = VIR_OP_STORE, .args = args, .inbounds = scatter->inbounds});
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
  return store;
}

/* 64 bits */

static vir_value *access_two_words(vir_builder *b, const vir_value *access) {
  if (vir_is_atomic(access)) {
    const storage *s = b->data;
    const vir_capability_info *lacking =
        vir_find_capability(s->target->architecture, vir_target_is_cpu(s->target) ? VIR_CAP_INT64 : VIR_CAP_ATOMIC64);
    vir_fail_at(&b->func->module->source, access->loc, VIR_ERROR_TARGET,
                "'%s' of %s needs %s, which target '%s' lacks: two words cannot change in one step\n"
                "note: add '+%s' to the target if the device has it, or use a buffer of 32-bit integers",
                vir_ops[access->op].name, access->type->name, lacking->title, s->target->name, lacking->name);
  }
  vir_value *words = vir_view(b, vir_arg(access, BUFFER), &vir_u32);
  vir_value *first = vir_first_part(b, access, 2);
  bool stores = vir_op_is(access->op, VIR_WRITES);
  vir_value *low = access_at(b, access, words, first, stores ? vir_low_word(b, last_arg(access)) : NULL);
  vir_value *second = vir_build_imm(b, VIR_OP_ADD, first, 1);
  vir_value *high = access_at(b, access, words, second, stores ? vir_high_word(b, last_arg(access)) : NULL);
  return stores ? high : vir_join_words(b, low, high, element_of(access));
}

/* 8 and 16 bits */

/* Where an element lies in its word. */
typedef struct field {
  const vir_type *type;
  vir_value *words, *index, *shift;
} field;

static field field_of(vir_builder *b, const vir_value *access) {
  field f = {.type = element_of(access), .words = vir_build(b, VIR_OP_PADDED, VIR_VALUES(vir_arg(access, BUFFER)))};
  uint64_t per_word = WORD_BITS / f.type->bits;
  f.index = vir_build_imm(b, VIR_OP_DIV, vir_arg(access, INDEX), per_word);
  f.shift = vir_build_imm(b, VIR_OP_MUL, vir_build_imm(b, VIR_OP_REM, vir_arg(access, INDEX), per_word), f.type->bits);
  return f;
}

static vir_value *take(vir_builder *b, field f, vir_value *word) {
  return vir_bitcast(b, vir_convert(b, vir_shr(b, word, f.shift), vir_int_type(f.type->bits, false)), f.type);
}

/* A word with `x` in the field, and zeros around it. */
static vir_value *place(vir_builder *b, field f, vir_value *x) {
  return vir_shl(b, vir_convert(b, vir_bitcast(b, x, vir_int_type(f.type->bits, false)), &vir_u32), f.shift);
}

static vir_value *put(vir_builder *b, field f, vir_value *word, vir_value *x) {
  vir_value *others = vir_not(b, vir_shl(b, vir_const_u32(b, (uint32_t)vir_lane_mask(f.type)), f.shift));
  return vir_or(b, vir_and(b, word, others), place(b, f, x));
}

static vir_value *read_field(vir_builder *b, const vir_value *access) {
  field f = field_of(b, access);
  return take(b, f, inside_or(b, access, access_at(b, access, f.words, f.index, NULL), 0));
}

/* What a store or an atomic makes of `word`. */
static vir_value *changed_word(vir_builder *b, const vir_value *access, field f, vir_value *word) {
  vir_value *x = last_arg(access);
  if (access->op == VIR_OP_ATOMIC)
    x = vir_build(b, access->combine, VIR_VALUES(take(b, f, word), x));
  vir_value *changed = put(b, f, word, x);
  if (access->op == VIR_OP_ATOMIC_CAS)
    return vir_select(b, vir_eq(b, take(b, f, word), vir_arg(access, 2)), changed, word);
  return changed;
}

/* Changes a field that exists, and returns the word from before. */
static vir_value *change_word(vir_builder *b, const vir_value *access, field f) {
  if (access->op == VIR_OP_ATOMIC && vir_ops[access->combine].rule == VIR_RULE_BITS) {
    vir_value *neutral = vir_const(b, &vir_u32, vir_identity(access->combine, &vir_u32));
    vir_values args = VIR_VALUES(f.words, f.index, put(b, f, neutral, last_arg(access)));
    return vir_emit(b, (vir_value){.op = VIR_OP_ATOMIC, .combine = access->combine, .args = args, .inbounds = true});
  }
  /* An atomic `and` and an atomic `or` would show other lanes a zero in between, and an `add` would carry. */
  const storage *s = b->data;
  vir_update update = {f.words, f.index, .is_owned = s->runs_in_one_lane, .is_inbounds = true};
  return vir_end_update(b, &update, changed_word(b, access, f, vir_begin_update(b, &update)));
}

static vir_value *write_field(vir_builder *b, const vir_value *access) {
  field f = field_of(b, access);
  vir_begin_if(b, access->inbounds ? vir_const_bool(b, true) : is_inside(b, access));
  vir_else(b, VIR_VALUES(change_word(b, access, f)));
  vir_value *word = vir_end(b, VIR_VALUES(vir_const_u32(b, 0))).items[0];
  return vir_is_atomic(access) ? take(b, f, word) : word;
}

static vir_value *lower(vir_builder *b, const vir_value *inst) {
  const storage *s = b->data;
  if (!needs_words(s->target, inst))
    return NULL;
  if (inst->op == VIR_OP_VLOAD || inst->op == VIR_OP_VSTORE)
    return with_indices(b, inst);
  if (element_of(inst)->lanes > 1)
    return element_by_lanes(b, inst);
  if (element_of(inst)->bits > WORD_BITS)
    return access_two_words(b, inst);
  if (inst->op == VIR_OP_SCATTER)
    return scatter_by_lanes(b, inst);
  return vir_op_is(inst->op, VIR_WRITES) ? write_field(b, inst) : read_field(b, inst);
}

static void note_work(const vir_value *inst, void *data) {
  storage *s = data;
  s->has_work |= needs_words(s->target, inst);
}

void vir_access_by_words(vir_func *func, const vir_target *target) {
  storage s = {.target = target};
  vir_walk(func->body->region, note_work, &s);
  if (!s.has_work)
    return;
  s.runs_in_one_lane = func->kind == VIR_KERNEL && vir_runs_in_one_lane(vir_analyze_effects(func).all);
  vir_lower(func, lower, &s);
}
