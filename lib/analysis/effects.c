#include "analysis/effects.h"

/* The flags of a func, with those of all that it calls. */
typedef struct summary {
  unsigned flags;
  bool is_complete;
} summary;

typedef struct call_search {
  vir_arena *scratch;
  vir_map summaries;                  /* By func. */
  VIR_LIST(const vir_func *) waiting; /* A stack, not recursion: the chain of calls may be long. */
  summary *open;
} call_search;

typedef struct analysis {
  const vir_func *func;
  vir_effect_table table;
  uint64_t *buffer_bit; /* By the id of a root; 0 until it is first accessed. */
  unsigned buffer_count;
  bool follows_calls;
  call_search calls;
} analysis;

static void merge(vir_effects *into, vir_effects other) {
  into->flags |= other.flags;
  into->reads |= other.reads;
  into->writes |= other.writes;
  into->size += other.size;
}

static uint64_t buffer_bit(analysis *a, const vir_value *buffer) {
  if (a->func->kind == VIR_FUNC) /* Its caller may pass one buffer twice. */
    return 1;
  uint64_t *bit = &a->buffer_bit[vir_buffer_root(buffer)->id];
  if (!*bit)
    *bit = UINT64_C(1) << (a->buffer_count++ % 64);
  return *bit;
}

static unsigned own_flags(const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_MATMUL:
  case VIR_OP_GLOBAL_ID: return VIR_EFFECT_READS_LOCAL | VIR_EFFECT_READS_GROUP;
  case VIR_OP_LOCAL_ID: return VIR_EFFECT_READS_LOCAL;
  case VIR_OP_GROUP_ID: return VIR_EFFECT_READS_GROUP;
  case VIR_OP_SHARED: return VIR_EFFECT_SHARED;
  case VIR_OP_RETURN: return VIR_EFFECT_RETURNS;
  case VIR_OP_TRAP: return VIR_EFFECT_OPAQUE | VIR_EFFECT_TRAPS;
  case VIR_OP_PREFETCH:
  case VIR_OP_REPORT:
  case VIR_OP_LAUNCH:
  case VIR_OP_FOREIGN: return VIR_EFFECT_OPAQUE;
  default:
    return (vir_op_is(inst->op, VIR_SYNCS) ? VIR_EFFECT_SYNCS : 0) |
           (vir_op_is(inst->op, VIR_SUBGROUP) ? VIR_EFFECT_SUBGROUP : 0) |
           (vir_is_atomic(inst) ? VIR_EFFECT_ATOMIC : 0) | (vir_is_loop(inst) ? VIR_EFFECT_LOOPS : 0);
  }
}

static summary *summary_of(call_search *s, const vir_func *func) {
  uintptr_t key = (uintptr_t)func;
  void **slot = vir_map_slot(s->scratch, &s->summaries, &key, sizeof key);
  if (!*slot)
    *slot = VIR_NEW(s->scratch, summary, 1);
  return *slot;
}

static void summarize(const vir_value *inst, void *data) {
  call_search *s = data;
  s->open->flags |= own_flags(inst);
  if (inst->op != VIR_OP_CALL)
    return;
  const summary *callee = summary_of(s, inst->callee);
  s->open->flags |= callee->flags;
  if (!callee->is_complete)
    VIR_PUSH(s->scratch, s->waiting, inst->callee);
}

/* Each func is walked at most twice: to find its callees, and once they are complete. */
static unsigned flags_of_func(call_search *s, const vir_func *callee) {
  VIR_PUSH(s->scratch, s->waiting, callee);
  while (s->waiting.count) {
    size_t count = s->waiting.count;
    const vir_func *func = s->waiting.items[count - 1];
    s->open = summary_of(s, func);
    if (!s->open->is_complete)
      vir_walk(func->body->region, summarize, s);
    if (s->waiting.count == count) {
      s->open->is_complete = true;
      s->waiting.count--;
    }
  }
  return summary_of(s, callee)->flags;
}

static vir_effects analyze_region(analysis *a, const vir_region *region) {
  VIR_EACH_INST(inst, region) {
    vir_effects effects = {.flags = own_flags(inst), .size = 1};
    if (vir_op_is(inst->op, VIR_READS))
      effects.reads = buffer_bit(a, vir_arg(inst, 0));
    if (vir_op_is(inst->op, VIR_WRITES))
      effects.writes = buffer_bit(a, vir_arg(inst, 0));
    if (inst->op == VIR_OP_CALL) {
      effects.flags = a->follows_calls ? flags_of_func(&a->calls, inst->callee) : ~0U;
      effects.reads = effects.writes = UINT64_MAX;
    }
    VIR_EACH_REGION(inner, inst)
      merge(&effects, analyze_region(a, inner));
    a->table.of[inst->id] = effects;
  }
  return vir_region_effects(&a->table, region);
}

static vir_effect_table analyze(const vir_func *func, bool follows_calls) {
  analysis a = {.func = func,
                .follows_calls = follows_calls,
                .table.of = VIR_SIDE_ARRAY(func->body, vir_effects),
                .buffer_bit = VIR_SIDE_ARRAY(func->body, uint64_t),
                .calls.scratch = &func->module->context->scratch};
  a.table.all = analyze_region(&a, func->body->region);
  return a.table;
}

vir_effect_table vir_analyze_effects(const vir_func *func) { return analyze(func, func->kind != VIR_FUNC); }
vir_effect_table vir_analyze_effects_through_calls(const vir_func *func) { return analyze(func, true); }

vir_effects vir_region_effects(const vir_effect_table *table, const vir_region *region) {
  vir_effects effects = {0};
  VIR_EACH_INST(inst, region)
    merge(&effects, table->of[inst->id]);
  return effects;
}

bool vir_may_clobber(const vir_effect_table *table, vir_effects during, vir_effects reader) {
  bool sees_other_lanes = during.flags & (VIR_EFFECT_SYNCS | VIR_EFFECT_ATOMIC);
  return (reader.reads & (sees_other_lanes ? table->all.writes : during.writes)) != 0;
}
