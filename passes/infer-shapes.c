/* infer-shapes: gives each shaped value its kind, and each value of a model its class. Declared ones are checked.
 *
 * The rules are the builder's (ir/shape-rules.c), so the pass builds the body again with them switched on. It sees to
 * what they cannot: literals take the precision around them, and a real that meets a complex number at the end of a
 * region becomes one. */
#include "analysis/classes.h"
#include "ir/number.h"
#include "ir/shape.h"
#include "ir/typing.h"
#include "passes/pass.h"

/* A round finds all carried values that a complex one feeds within one turn. */
enum { MOST_ROUNDS = 32 };

typedef struct inference {
  const unsigned *sources;      /* NULL outside a model. */
  const vir_type **merged;      /* By the id of an old result: its type, where what comes first does not tell. */
  const vir_value *unsettled;   /* An op for which this round has learned that, too late. */
  const vir_value *misdeclared; /* The first op in a region whose kind is not as declared, and that kind. */
  const vir_type *found;
} inference;

/* Literals */

/* A literal beside a `?` was read as f64. */
static vir_value *literal_as(vir_builder *b, vir_value *value, const vir_type *like) {
  like = vir_is_shaped(like) ? like->element : like;
  if (!vir_is_const(value) || value->type != &vir_f64 || !vir_is_number(like))
    return value;
  double number = vir_float_value(&vir_f64, value->imm);
  if (vir_is_float(like))
    return vir_const_float(b, like, number);
  bool is_whole = number >= INT32_MIN && number <= UINT32_MAX && number == (double)(int64_t)number;
  return is_whole ? vir_const(b, like, (uint64_t)(int64_t)number) : value;
}

static vir_value *fitted(vir_builder *b, vir_value *value, const vir_type *type) {
  return vir_promote(b, literal_as(b, value, type), type);
}

/* What the first operand that was a `?` has turned out to be, or NULL. */
static const vir_type *revealed_type(const vir_value *old, const vir_value *inst) {
  for (uint32_t i = old->op == VIR_OP_SELECT; i < old->args.count; i++)
    if (vir_arg(old, i)->type == &vir_unknown &&
        (!vir_op_is(old->op, VIR_SHAPED) || !vir_is_int(vir_arg(inst, i)->type)))
      return vir_arg(inst, i)->type;
  return NULL;
}

static void fit_operands(vir_builder *b, const vir_value *old, vir_value *inst) {
  vir_value **args = inst->args.items;
  const vir_type *like = revealed_type(old, inst);
  for (uint32_t i = 0; i < inst->args.count; i++) {
    if (inst->op == VIR_OP_CALL)
      args[i] = vir_promote(b, args[i], inst->callee->params.items[i].info.type);
    else if (like && !vir_op_is(inst->op, VIR_ACCESS))
      args[i] = literal_as(b, args[i], like);
  }
  for (uint32_t i = 1; inst->op == VIR_OP_SELECT && i < 3; i++)
    args[i] = vir_promote(b, args[i], args[3 - i]->type);
}

/* Declarations */

static _Noreturn void refuse_kind(const vir_func *func, const vir_value *old, const vir_type *found) {
  VIR_REFUSE(func, old, "this '%s' is declared as %s, but its kind is %s", vir_ops[old->op].name, old->declared->name,
             found->name);
}

static void check_class(const vir_func *func, const vir_value *old, vir_class found) {
  if (old->declared_class && old->declared_class != found)
    VIR_REFUSE(func, old, "this '%s' is declared as %s, but its class is %s", vir_ops[old->op].name,
               vir_class_name(old->declared_class), vir_class_name(found));
}

static void infer_plain_op(vir_rewriter *r, const vir_value *old) {
  inference *s = r->data;
  const vir_func *func = r->b->func;
  if (old->declared)
    vir_need_countable(func, old, old->declared);
  vir_value inst = vir_remapped(r, old);
  fit_operands(r->b, old, &inst);
  vir_value *value = vir_emit(r->b, inst);
  vir_map_to(r, old, value);
  vir_map_all(r, old->results, value->results);

  if (old->declared && old->declared != value->type && !s->misdeclared) {
    /* Inside a region, a later round may yet put it right. */
    if (!old->parent->owner)
      refuse_kind(func, old, value->type);
    s->misdeclared = old;
    s->found = value->type;
  }
  if (s->sources)
    check_class(func, old, vir_class_of(s->sources[old->id]));
  if (vir_is_value(value->type) && (s->sources || old->declared || vir_touches_shapes(value))) {
    value->declared = value->type;
    value->declared_class = s->sources ? vir_class_of(s->sources[old->id]) : VIR_CLASS_NONE;
  }
}

/* Regions */

/* A literal 0 may end a region for a vector or a matrix too, as it does in an arm that returns or traps. */
static bool stands_for_zeros(const vir_value *value, const vir_type *type) {
  return vir_is_array(type) && vir_is_real(value->type) && vir_is_const_of(value, 0);
}

/* The zeros are made at the top level, so that nothing comes to stand after such a return. */
static vir_value *arrived(vir_builder *b, vir_value *value, const vir_type *type) {
  vir_builder top = *b;
  top.region = b->body->region;
  return stands_for_zeros(value, type) ? vir_shaped_zero(&top, type) : fitted(b, value, type);
}

/* Fits the last of `values`, which are the first to reach the results of `old`, to what earlier rounds have learned. */
static vir_values first_arrivals(vir_rewriter *r, const vir_value *old, vir_values values) {
  const inference *s = r->data;
  vir_value **arriving = values.items + values.count - old->results.count;
  for (uint32_t i = 0; i < old->results.count; i++)
    if (s->merged[old->results.items[i]->id])
      arriving[i] = arrived(r->b, arriving[i], s->merged[old->results.items[i]->id]);
  return values;
}

/* Fits the last of `values` to those of `first`. Where it is they that must change, this round goes on without. */
static vir_values later_arrivals(vir_rewriter *r, const vir_value *old, vir_values values, vir_values first) {
  inference *s = r->data;
  for (uint32_t i = values.count - old->results.count, result = 0; i < values.count; i++, result++) {
    const vir_type *type = values.items[i]->type;
    const vir_type **merged = &s->merged[old->results.items[result]->id];
    bool is_first_literal = vir_is_const(first.items[i]) && !vir_is_const(values.items[i]) && !*merged;
    bool widens = vir_is_complex(type) && vir_is_real(first.items[i]->type) && *merged != type;
    if (widens || stands_for_zeros(first.items[i], type) ||
        (is_first_literal && first.items[i]->type == &vir_f64 && type == &vir_f32)) {
      *merged = type;
      s->unsettled = old;
      values.items[i] = first.items[i];
    }
    values.items[i] = arrived(r->b, values.items[i], first.items[i]->type);
  }
  return values;
}

/* What a round goes on with, for a result whose type it has learned too late. */
static vir_value *as_merged(vir_builder *b, vir_value *result, const vir_type *merged) {
  if (!merged || !vir_is_real(result->type) || result->type == merged)
    return result;
  return vir_is_shaped(merged) ? vir_shaped_zero(b, merged) : vir_convert(b, result, merged);
}

static void infer_regions(vir_rewriter *r, const vir_value *old) {
  const inference *s = r->data;
  vir_value inst = vir_remapped(r, old);
  vir_values first = old->op == VIR_OP_IF ? VIR_NO_VALUES : first_arrivals(r, old, inst.args);
  vir_map_all(r, old->regions[0]->params, vir_begin(r->b, inst)->regions[0]->params);
  vir_values yields = vir_rewrite_region(r, old->regions[0]);
  if (old->op == VIR_OP_IF) {
    first = first_arrivals(r, old, yields);
    vir_else(r->b, first);
    yields = vir_rewrite_region(r, old->regions[1]);
  }
  r->b->loc = old->regions[old->op == VIR_OP_IF]->last->loc;
  vir_values results =
      vir_end(r->b, later_arrivals(r, old, yields, vir_values_after(first, first.count - yields.count)));
  for (uint32_t i = 0; i < results.count; i++)
    vir_map_to(r, old->results.items[i], as_merged(r->b, results.items[i], s->merged[old->results.items[i]->id]));
}

static bool infer(vir_rewriter *r, const vir_value *old) {
  (old->regions[0] ? infer_regions : infer_plain_op)(r, old);
  return true;
}

/* Results */

static void check_model_results(const vir_func *model, const vir_value *end, vir_values results) {
  for (uint32_t i = 0; i < results.count; i++) {
    const vir_type *type = results.items[i]->type;
    if (vir_precision_of(type) != model->info.precision)
      VIR_REFUSE(model, end, "result %u of '%s' is %s, but the model's precision is %s", i + 1, model->name, type->name,
                 model->info.precision->name);
    if (!model->info.tabulates && i == 0 && !vir_is_shaped_scalar(type))
      VIR_REFUSE(model, end, "the root of '%s' is %s, but must be a real or a complex number", model->name, type->name);
    if (!model->info.tabulates && i > 0 && !vir_is_real(type))
      VIR_REFUSE(model, end, "result %u of '%s' is part of its gradient, so it must be real, but it is %s", i + 1,
                 model->name, type->name);
  }
}

static void fit_results(vir_builder *b, const vir_value *end, vir_values results) {
  const vir_func *func = b->func;
  if (func->kind == VIR_MODEL)
    check_model_results(func, end, results);
  for (uint32_t i = 0; func->promised && i < results.count; i++) {
    const vir_type *promised = func->promised[i];
    results.items[i] = fitted(b, results.items[i], promised);
    if (promised != &vir_unknown && promised != results.items[i]->type)
      VIR_REFUSE(func, end, "result %u of '%s' is declared as %s, but is %s", i + 1, func->name, promised->name,
                 results.items[i]->type->name);
  }
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  if (!func->body->has_shapes && func->kind != VIR_MODEL)
    return;
  const vir_value *end = func->body->region->last;
  if (func->kind == VIR_MODEL && !end->args.count)
    VIR_REFUSE(func, end, "model '%s' returns nothing\nnote: end it in 'return' and its value", func->name);
  inference s = {.sources = func->kind == VIR_MODEL ? vir_analyze_sources(func) : NULL,
                 .merged = VIR_SIDE_ARRAY(func->body, const vir_type *)};
  func->knows_shapes = true;
  vir_builder b;
  vir_values results;
  int rounds = 0;
  do {
    if (rounds++ == MOST_ROUNDS)
      VIR_REFUSE(func, s.unsettled,
                 "the kinds of this '%s' are still changing after %d rounds\nnote: start its complex values as such",
                 vir_ops[s.unsettled->op].name, MOST_ROUNDS);
    s.unsettled = s.misdeclared = NULL;
    vir_rewriter r = vir_begin_rewrite(&b, func, infer, &s);
    results = vir_rewrite_region(&r, func->body->region);
  } while (s.unsettled);
  if (s.misdeclared)
    refuse_kind(func, s.misdeclared, s.found);
  b.loc = end->loc;
  fit_results(&b, end, results);
  vir_end_body(&b, results);
  func->promised = NULL;
}

const vir_pass vir_pass_infer_shapes = {
    .name = "infer-shapes",
    .summary = "Infers which values are real, complex, vectors or matrices, and which depend on the event",
    .kinds = VIR_ON_FUNCS | VIR_ON_KERNELS | VIR_ON_MODELS,
    .shapes = VIR_SHAPES_UNKNOWN,
    .reveals_errors = true,
    .run = run,
};
