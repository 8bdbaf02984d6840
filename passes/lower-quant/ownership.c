/* Finds the buffers in which each word is written by one lane at most.
 *
 * That holds if every write has an index `a * x + b * y + c * z + rest` in the global ids, with the same factors, and
 * the terms are like the digits of a number: each factor is larger than all that the smaller terms can add up to. */
#include "passes/lower-quant/words.h"

enum { MOST_TERMS_DEEP = 8 };

typedef struct index_form {
  uint64_t factors[3];
  uint64_t last_id[3];
  uint64_t least_rest, greatest_rest;
} index_form;

typedef struct writes {
  bool any, is_ruled_out;
  const vir_type *container;
  index_form form;
} writes;

typedef struct survey {
  writes *of;            /* By the id of a root. */
  bool differs_along[3]; /* Whether lanes may do more than repeat each other's stores. */
} survey;

/* Adds `factor * value` to the form. A factor stays below 2^32, so no sum here wraps. */
static void add_term(vir_ranges *ranges, index_form *form, const vir_value *value, uint64_t factor, unsigned depth) {
  bool is_scaled = (value->op == VIR_OP_MUL || value->op == VIR_OP_SHL) && vir_is_const(vir_arg(value, 1));
  uint64_t scale = is_scaled ? vir_arg(value, 1)->imm : 0;
  scale = is_scaled && value->op == VIR_OP_SHL ? UINT64_C(1) << (scale % 32) : scale;
  vir_range range = vir_range_of(ranges, value);
  if (value->op == VIR_OP_GLOBAL_ID) {
    form->factors[value->imm] += factor;
    form->last_id[value->imm] = VIR_MAX(form->last_id[value->imm], range.hi);
  } else if (depth < MOST_TERMS_DEEP && value->op == VIR_OP_ADD) {
    add_term(ranges, form, vir_arg(value, 0), factor, depth + 1);
    add_term(ranges, form, vir_arg(value, 1), factor, depth + 1);
  } else if (depth < MOST_TERMS_DEEP && is_scaled && factor * scale <= UINT32_MAX) {
    add_term(ranges, form, vir_arg(value, 0), factor * scale, depth + 1);
  } else {
    form->least_rest += VIR_MIN(factor * range.lo, UINT32_MAX);
    form->greatest_rest += VIR_MIN(factor * range.hi, UINT64_C(1) << 32);
  }
}

static void note_write(vir_ranges *ranges, const vir_value *inst, void *data) {
  survey *s = data;
  if (vir_ops[inst->op].rule == VIR_RULE_INDEX && inst->op != VIR_OP_GRID_SIZE)
    s->differs_along[inst->imm] = true;
  if (!vir_op_is(inst->op, VIR_WRITES))
    return;
  writes *w = &s->of[vir_buffer_root(vir_arg(inst, 0))->id];
  index_form form = {0};
  add_term(ranges, &form, vir_arg(inst, 1), 1, 0);
  if (!w->any)
    *w = (writes){.any = true, .container = vir_accessed_container(inst), .form = form};
  w->is_ruled_out |= !w->container || w->container != vir_accessed_container(inst);
  w->form.least_rest = VIR_MIN(w->form.least_rest, form.least_rest);
  w->form.greatest_rest = VIR_MAX(w->form.greatest_rest, form.greatest_rest);
  for (int axis = 0; axis < 3; axis++) {
    w->is_ruled_out |= form.factors[axis] != w->form.factors[axis] || form.factors[axis] > UINT32_MAX;
    w->form.last_id[axis] = VIR_MAX(w->form.last_id[axis], form.last_id[axis]);
  }
}

/* `per_word` neighbouring indices are in one word. */
static bool keeps_lanes_apart(index_form form, uint32_t per_word) {
  uint64_t start = form.least_rest / per_word * per_word;
  uint64_t reach = form.greatest_rest - start; /* Of the terms so far. */
  for (int taken = 0; taken < 3 && start + reach <= UINT32_MAX; taken++) {
    int least = -1;
    for (int axis = 0; axis < 3; axis++)
      if (form.factors[axis] && (least < 0 || form.factors[axis] < form.factors[least]))
        least = axis;
    if (least < 0)
      break;
    if (form.factors[least] <= reach || form.factors[least] % per_word)
      return false;
    reach += form.factors[least] * form.last_id[least];
    form.factors[least] = 0;
  }
  return start + reach <= UINT32_MAX;
}

static bool is_owned(const vir_func *func, const survey *s, const writes *w) {
  if (!w->any || w->is_ruled_out)
    return false;
  for (int axis = 0; axis < 3; axis++) {
    bool has_one_lane = func->workgroup[axis] == 1 && func->max_grid[axis] == 1;
    if (!w->form.factors[axis] && !has_one_lane && s->differs_along[axis])
      return false;
  }
  return keeps_lanes_apart(w->form, vir_elements_per_word(w->container));
}

const bool *vir_find_owned_buffers(const vir_func *func) {
  bool *owned = VIR_SIDE_ARRAY(func->body, bool);
  if (func->kind != VIR_KERNEL)
    return owned;
  vir_effects effects = vir_analyze_effects(func).all;
  /* An atomic on any buffer, or a subgroup op, tells lanes apart with no id. */
  bool all_differ = effects.flags & (VIR_EFFECT_ATOMIC | VIR_EFFECT_SUBGROUP);
  survey s = {VIR_SIDE_ARRAY(func->body, writes), {all_differ, all_differ, all_differ}};
  vir_analyze_ranges(func, note_write, &s);
  bool is_one_lane = vir_runs_in_one_lane(effects);
  for (uint32_t id = 0; id < func->body->value_count; id++)
    owned[id] = is_one_lane || is_owned(func, &s, &s.of[id]);
  return owned;
}
