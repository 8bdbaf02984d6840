/* Under float(reassoc), a product or a quotient whose factors each have one source becomes a single multiplication: of
 * all that the event touches, which is cached, by all the rest, which is computed once a call.
 *
 * Before that, the dot of a fixed vector with a combination of fixed vectors becomes the combination of their dots. */
#include "passes/hoist-invariants/hoisting.h"

enum { MOST_TERMS = 64 };

/* Dots */

static bool is_fixed(const unsigned *sources, const vir_value *value) {
  return !(sources[value->id] & VIR_FROM_PARAMETER);
}

/* Whether the vector is a sum of fixed ones, of which at most *budget are scaled. That is used up. */
static bool is_combination(const unsigned *sources, const vir_value *vector, uint32_t *budget, uint32_t depth) {
  if (is_fixed(sources, vector))
    return true;
  if (vector->op == VIR_OP_SCALE)
    return is_fixed(sources, vir_arg(vector, 1)) && (*budget)-- > 0;
  return vector->op == VIR_OP_SUPERPOSE && depth < MOST_TERMS &&
         is_combination(sources, vir_arg(vector, 1), budget, depth + 1) &&
         is_combination(sources, vir_arg(vector, 0), budget, depth + 1);
}

static vir_value *dot_by_terms(vir_rewriter *r, vir_value *fixed, const vir_value *vector) {
  if (is_fixed(r->data, vector))
    return vir_build(r->b, VIR_OP_DOT, VIR_VALUES(fixed, vir_mapped(r, vector)));
  vir_value *second = dot_by_terms(r, fixed, vir_arg(vector, 1));
  if (vector->op == VIR_OP_SCALE)
    return vir_mul(r->b, vir_mapped(r, vir_arg(vector, 0)), second);
  return vir_add(r->b, dot_by_terms(r, fixed, vir_arg(vector, 0)), second);
}

/* With no more terms than the vector has elements, the cache does not grow. */
static bool distribute(vir_rewriter *r, const vir_value *old) {
  for (uint32_t i = 0; old->op == VIR_OP_DOT && !old->parent->owner && i < 2; i++) {
    const vir_value *vector = vir_arg(old, 1 - i);
    uint32_t budget = VIR_MIN(vir_element_count(vector->type), MOST_TERMS);
    if (is_fixed(r->data, vir_arg(old, i)) && is_combination(r->data, vector, &budget, 0)) {
      vir_map_to(r, old, dot_by_terms(r, vir_mapped(r, vir_arg(old, i)), vector));
      return true;
    }
  }
  return false;
}

/* Products */

/* A value as the product of two, of which a NULL one is 1. */
typedef struct factors {
  vir_value *by_event, *by_call;
} factors;

typedef struct regrouper {
  const unsigned *sources;
  factors *of; /* By the id of an old value that both sources touch. Both are NULL if it does not separate. */
} regrouper;

static factors factors_of(vir_rewriter *r, const vir_value *old) {
  const regrouper *g = r->data;
  if (vir_is_mixed(g->sources[old->id]))
    return g->of[old->id];
  return g->sources[old->id] & VIR_FROM_EVENT ? (factors){vir_mapped(r, old), NULL}
                                              : (factors){NULL, vir_mapped(r, old)};
}

static vir_value *combine(vir_builder *b, bool divides, vir_value *x, vir_value *y) {
  if (!y || (!x && !divides))
    return y ? y : x;
  x = x ? x : vir_const_float(b, vir_precision_of(y->type), 1);
  return divides ? vir_div(b, x, y) : vir_mul(b, x, y);
}

static bool separates(vir_rewriter *r, const vir_value *old) {
  const regrouper *g = r->data;
  bool holds = old->op == VIR_OP_MUL || old->op == VIR_OP_PRODUCT || old->op == VIR_OP_DIV || old->op == VIR_OP_NEG;
  holds = holds && !old->parent->owner && vir_is_mixed(g->sources[old->id]) && vir_precision_of(old->type);
  for (uint32_t i = 0; holds && i < old->args.count; i++) {
    factors own = factors_of(r, vir_arg(old, i));
    holds = own.by_event || own.by_call;
  }
  return holds;
}

static bool regroup(vir_rewriter *r, const vir_value *old) {
  if (!separates(r, old))
    return false;
  factors all = factors_of(r, vir_arg(old, 0));
  for (uint32_t i = 1; i < old->args.count; i++) {
    factors next = factors_of(r, vir_arg(old, i));
    all.by_event = combine(r->b, old->op == VIR_OP_DIV, all.by_event, next.by_event);
    all.by_call = combine(r->b, old->op == VIR_OP_DIV, all.by_call, next.by_call);
  }
  if (old->op == VIR_OP_NEG)
    all.by_call = vir_neg(r->b, all.by_call);
  ((regrouper *)r->data)->of[old->id] = all;
  vir_map_to(r, old, vir_mul(r->b, all.by_event, all.by_call));
  return true;
}

void vir_regroup_factors(vir_func *model) {
  if (!(model->float_mode & VIR_FLOAT_REASSOC))
    return;
  vir_rewrite(model, distribute, (void *)vir_analyze_sources(model));
  vir_rewrite(model, regroup, &(regrouper){vir_analyze_sources(model), VIR_SIDE_ARRAY(model->body, factors)});
}
