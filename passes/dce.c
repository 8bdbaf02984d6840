/* dce: removes the instructions, results and carried values that no side effect depends on.
 *
 * A loop with no effect is removed even if it might not end. */
#include "analysis/effects.h"
#include "passes/pass.h"
#include "passes/prune.h"

typedef struct marker {
  vir_arena *scratch;
  vir_body *body;
  vir_effect_table effects;
  bool *is_live; /* By id. */
  VIR_LIST(const vir_value *) unvisited;
} marker;

static void mark(marker *m, const vir_value *value) {
  if (!m->is_live[value->id])
    VIR_PUSH(m->scratch, m->unvisited, value);
  m->is_live[value->id] = true;
}

static void mark_all(marker *m, vir_values values) {
  for (uint32_t i = 0; i < values.count; i++)
    mark(m, values.items[i]);
}

static void mark_if_needed(const vir_value *inst, void *data) {
  marker *m = data;
  if (vir_has_side_effects(m->effects.of[inst->id]))
    mark(m, inst);
}

/* The operands of an op with regions that come before the carried values. */
static uint32_t control_count(const vir_value *inst) {
  return inst->op == VIR_OP_IF ? 1 : inst->args.count - inst->results.count;
}

/* A result lives together with all that feeds it. In a loop that includes the parameter. */
static void mark_result(marker *m, const vir_value *result) {
  const vir_value *op = result->owner;
  uint32_t index = (uint32_t)result->imm;
  mark(m, op);
  if (op->op == VIR_OP_IF) {
    VIR_EACH_REGION(arm, op)
      mark(m, vir_arg(arm->last, index));
  } else if (vir_is_loop(op)) {
    mark(m, vir_loop_inits(op).items[index]);
    mark(m, vir_loop_nexts(op).items[index]);
  }
}

static void mark_operands(marker *m, const vir_value *value) {
  if (value->op == VIR_OP_RESULT) {
    mark_result(m, value);
  } else if (value->op == VIR_OP_PARAM) {
    const vir_value *loop = value->parent->owner;
    uint32_t indices = loop ? value->parent->params.count - loop->results.count : 0;
    if (loop && value->imm >= indices)
      mark(m, loop->results.items[value->imm - indices]);
  } else {
    mark_all(m, (vir_values){value->args.items, value->regions[0] ? control_count(value) : value->args.count});
    if (value->op == VIR_OP_WHILE)
      mark(m, vir_arg(value->regions[0]->last, 0));
  }
}

static bool is_live(const vir_rewriter *r, const vir_value *value) {
  const marker *m = r->data;
  return m->is_live[value->id];
}

static vir_values sweep_region(vir_rewriter *r, const vir_region *region);
static const vir_pruner live_part = {is_live, sweep_region};

static vir_values live_operands(vir_rewriter *r, const vir_value *inst) {
  return vir_mapped_all(r, vir_kept_operands(r, &live_part, inst));
}

static vir_values sweep_region(vir_rewriter *r, const vir_region *region) {
  VIR_EACH_INST(inst, region)
    vir_rewrite_inst(r, inst);
  return live_operands(r, region->last);
}

static bool sweep(vir_rewriter *r, const vir_value *inst) {
  if (!inst->regions[0])
    return false;
  vir_copy_pruned(r, &live_part, inst, live_operands(r, inst));
  return true;
}

/* Dropping a whole op needs no new body. Returns whether an op that stays has a result that must go. */
static bool unlink_dead(const marker *m, vir_region *region) {
  bool has_dead_result = false;
  for (vir_value **link = &region->first; *link != region->last;) {
    vir_value *inst = *link;
    if (!m->is_live[inst->id]) {
      *link = inst->next;
      m->body->is_verified = false;
      continue;
    }
    for (int i = 0; i < 2 && inst->regions[i]; i++)
      has_dead_result |= unlink_dead(m, inst->regions[i]);
    for (uint32_t i = 0; i < inst->results.count && inst->regions[0]; i++)
      has_dead_result |= !m->is_live[inst->results.items[i]->id];
    link = &inst->next;
  }
  return has_dead_result;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  marker m = {.scratch = &func->module->context->scratch,
              .body = func->body,
              .effects = vir_analyze_effects(func),
              .is_live = VIR_SIDE_ARRAY(func->body, bool)};
  vir_walk(func->body->region, mark_if_needed, &m);
  mark_all(&m, func->body->region->last->args);
  while (m.unvisited.count)
    mark_operands(&m, m.unvisited.items[--m.unvisited.count]);
  /* Only a new body finds out whether a shaped value is left. */
  if (unlink_dead(&m, func->body->region) || func->body->has_shapes)
    vir_rewrite(func, sweep, &m);
}

const vir_pass vir_pass_dce = {
    .name = "dce",
    .summary = "Removes the instructions, results and carried values that no effect depends on",
    .kinds = VIR_ON_ALL,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
