/* privatize-atomics: gives a task its own copy of a small buffer that it only accumulates into, such as a histogram.
 *
 * If all accesses to the buffer are one kind of atomic whose result is unused, no lane can tell when they happen. So
 * they go to the copy, with no locking, and the copy is combined into the buffer when the task ends. */
#include "analysis/ranges.h"
#include "passes/pass.h"

/* The copy is scanned at the end of each span, and should stay in the first-level cache. */
enum { MOST_ELEMENTS = 4096 };

typedef struct candidate {
  bool is_ruled_out;
  const vir_value *atomic; /* One of them. */
  uint64_t count;          /* The elements that they can touch. */
  vir_value *copy;
} candidate;

static void note_uses(const vir_value *inst, void *data) {
  candidate *candidates = data;
  for (uint32_t i = 0; i < inst->args.count; i++) {
    const vir_value *arg = vir_arg(inst, i);
    if (arg->op == VIR_OP_ATOMIC)
      candidates[vir_arg(arg, 0)->id].is_ruled_out = true;
    if (inst->op != VIR_OP_ATOMIC && inst->op != VIR_OP_LEN)
      candidates[arg->id].is_ruled_out = true;
  }
}

static void note_atomic(vir_ranges *ranges, const vir_value *inst, void *data) {
  if (inst->op != VIR_OP_ATOMIC)
    return;
  candidate *c = &((candidate *)data)[vir_arg(inst, 0)->id];
  uint64_t count =
      VIR_MIN(vir_range_of(ranges, vir_arg(inst, 1)).hi + 1, vir_length_range(ranges->func, vir_arg(inst, 0)).hi);
  c->is_ruled_out |= count > MOST_ELEMENTS || (c->atomic && c->atomic->combine != inst->combine);
  c->count = VIR_MAX(c->count, count);
  c->atomic = inst;
}

static vir_value *identity(vir_builder *b, const candidate *c) {
  return vir_const(b, c->atomic->type, vir_identity(c->atomic->combine, c->atomic->type));
}

static vir_value *begin_each_element(vir_builder *b, const candidate *c) {
  return vir_loop_index(vir_begin_for(b, vir_const_u32(b, 0), vir_const_u32(b, (uint32_t)c->count), 1, VIR_NO_VALUES));
}

static void make_copy(vir_builder *b, candidate *c) {
  c->copy = vir_shared(b, c->atomic->type, (uint32_t)c->count);
  if (identity(b, c)->imm == 0)
    return;
  vir_store(b, c->copy, begin_each_element(b, c), identity(b, c));
  vir_end(b, VIR_NO_VALUES);
}

static void merge_copy(vir_builder *b, const candidate *c, vir_value *buffer) {
  vir_value *index = begin_each_element(b, c);
  vir_value *value = vir_load(b, c->copy, index);
  vir_begin_if(b, vir_ne(b, value, identity(b, c)));
  vir_build_combining(b, VIR_OP_ATOMIC, c->atomic->combine, VIR_VALUES(buffer, index, value));
  vir_end(b, VIR_NO_VALUES);
  vir_end(b, VIR_NO_VALUES);
}

static bool redirect(vir_rewriter *r, const vir_value *inst) {
  const candidate *candidates = r->data;
  if (inst->op != VIR_OP_ATOMIC || !candidates[vir_arg(inst, 0)->id].copy)
    return false;
  vir_value atomic = vir_remapped(r, inst);
  atomic.args.items[0] = candidates[vir_arg(inst, 0)->id].copy;
  atomic.inbounds = false;
  vir_emit(r->b, atomic);
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  candidate *candidates = VIR_SIDE_ARRAY(func->body, candidate);
  vir_walk(func->body->region, note_uses, candidates);
  vir_analyze_ranges(func, note_atomic, candidates);

  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, redirect, candidates);
  vir_values params = func->body->region->params;
  for (uint32_t i = 0; i < params.count; i++) {
    candidate *c = &candidates[params.items[i]->id];
    if (c->atomic && !c->is_ruled_out)
      make_copy(&b, c);
  }
  vir_rewrite_region(&r, func->body->region);
  for (uint32_t i = 0; i < params.count; i++)
    if (candidates[params.items[i]->id].copy)
      merge_copy(&b, &candidates[params.items[i]->id], vir_mapped(&r, params.items[i]));
  vir_end_body(&b, VIR_NO_VALUES);
}

const vir_pass vir_pass_privatize_atomics = {
    .name = "privatize-atomics",
    .summary = "Accumulates into a private copy of a small buffer, and merges it at the end",
    .kinds = VIR_ON_TASKS,
    .run = run,
};
