/* Picks what the cache holds. A fit over a million events waits for memory, where reading one real costs as much as
 * several multiplications. So a value of the frontier is computed again if that is cheap, as 3 c^2 - 1 is from c. The
 * cache never gets larger than the frontier by it. */
#include "analysis/uses.h"
#include "passes/hoist-invariants/hoisting.h"

enum {
  OPS_PER_REAL = 4, /* Worth spending to keep one real out of the cache. */
  MOST_MISSING = 4,
  DEAR = 1 << 20,
};

typedef struct chooser {
  const vir_func *model;
  const unsigned *sources;
  const vir_use *uses;
  bool *is_cached;  /* By id. */
  bool *is_at_hand; /* Cached, or computed again from what is. */
} chooser;

static uint32_t product_cost(const vir_value *product) {
  uint32_t cost = 0;
  for (uint32_t i = 1, parts = vir_part_count(vir_arg(product, 0)->type); i < product->args.count; i++) {
    cost += parts * vir_part_count(vir_arg(product, i)->type);
    parts = VIR_MAX(parts, vir_part_count(vir_arg(product, i)->type));
  }
  return VIR_MAX(cost, 1);
}

/* In real operations, and at least 1, which bounds the searches below. */
static uint32_t own_cost(const vir_value *value) {
  uint32_t parts = vir_part_count(value->type);
  switch (value->op) {
  case VIR_OP_COMPLEX:
  case VIR_OP_REAL:
  case VIR_OP_IMAG:
  case VIR_OP_CONJ:
  case VIR_OP_FMA: return 1;
  case VIR_OP_NORM_SQR: return 2;
  case VIR_OP_NEG:
  case VIR_OP_ADD:
  case VIR_OP_SUB: return parts;
  case VIR_OP_SUM: return parts * value->args.count;
  case VIR_OP_MUL:
  case VIR_OP_PRODUCT: return product_cost(value);
  default: return DEAR;
  }
}

static uint32_t budget_for(const vir_value *value) {
  return vir_is_array(value->type) ? 0 : OPS_PER_REAL * vir_part_count(value->type);
}

static bool is_free(const chooser *c, const vir_value *value) {
  return c->is_at_hand[value->id] || !(c->sources[value->id] & VIR_FROM_EVENT);
}

/* Of computing `value` from what is at hand. Anything past `budget` is DEAR. */
static uint32_t cost_again(const chooser *c, const vir_value *value, uint32_t budget) {
  uint32_t cost = own_cost(value);
  for (uint32_t i = 0; i < value->args.count && cost <= budget; i++)
    if (!is_free(c, vir_arg(value, i)))
      cost += cost_again(c, vir_arg(value, i), budget - cost);
  return cost <= budget ? cost : DEAR;
}

/* The values that are still missing on the way back from one of the frontier. */
typedef struct missing {
  const vir_value *items[MOST_MISSING];
  uint32_t count;
} missing;

/* Returns false if there is no room. They are kept in the order of their definitions. */
static bool add_missing(missing *m, const vir_value *value) {
  uint32_t at = 0;
  while (at < m->count && m->items[at]->id < value->id)
    at++;
  if (at < m->count && m->items[at] == value)
    return true;
  if (m->count == MOST_MISSING)
    return false;
  for (uint32_t i = m->count++; i > at; i--)
    m->items[i] = m->items[i - 1];
  m->items[at] = value;
  return true;
}

static bool is_better(const chooser *c, const vir_value *source, const vir_value *best) {
  uint32_t parts = vir_part_count(source->type);
  uint32_t most = vir_part_count(best->type);
  return vir_can_keep(c->model, source) && (parts < most || (parts == most && c->uses[source->id].count > 1));
}

/* The one value from which `value` follows cheaply, and which is best cached in its place: something smaller, or that
 * others use too. */
static const vir_value *best_source(const chooser *c, const vir_value *value) {
  const vir_value *best = value;
  missing m = {{value}, 1};
  for (uint32_t budget = budget_for(value); m.count && own_cost(m.items[m.count - 1]) <= budget;) {
    const vir_value *latest = m.items[--m.count];
    budget -= own_cost(latest);
    for (uint32_t i = 0; i < latest->args.count; i++)
      if (!is_free(c, vir_arg(latest, i)) && !add_missing(&m, vir_arg(latest, i)))
        return best;
    if (m.count == 1 && is_better(c, m.items[0], best))
      best = m.items[0];
  }
  return best;
}

static void provide(chooser *c, const vir_value *value) {
  if (!c->is_at_hand[value->id] && cost_again(c, value, budget_for(value)) == DEAR) {
    const vir_value *source = best_source(c, value);
    c->is_cached[source->id] = c->is_at_hand[source->id] = true;
  }
  c->is_at_hand[value->id] = true;
}

bool *vir_choose_cache(const vir_func *model, const unsigned *sources, const bool *is_frontier) {
  chooser c = {model, sources, vir_find_uses(model), VIR_SIDE_ARRAY(model->body, bool),
               VIR_SIDE_ARRAY(model->body, bool)};
  VIR_EACH_INST(inst, model->body->region) {
    if (is_frontier[inst->id])
      provide(&c, inst);
    for (uint32_t i = 0; i < inst->results.count; i++)
      if (is_frontier[inst->results.items[i]->id])
        provide(&c, inst->results.items[i]);
  }
  /* A later choice may have brought an earlier one within reach. */
  VIR_EACH_INST(inst, model->body->region)
    c.is_cached[inst->id] &= cost_again(&c, inst, budget_for(inst)) == DEAR;
  return c.is_cached;
}
