/* form-dot: finds sums of products of fields that are unpacked from words, and makes packed dot products of them. It
 * changes no result, and does nothing on a target without such an instruction. */
#include "analysis/uses.h"
#include "ir/dot-support.h"
#include "passes/form-dot/exact.h"
#include "passes/form-dot/group.h"
#include "passes/pass.h"

enum {
  LEAST_PRODUCTS = 3,    /* For which a dot costs less than they do. */
  MOST_ADDENDS = 1 << 15 /* An i32 holds the sum of so many products of bytes. */
};

typedef struct former {
  const vir_field_product **products;
  const vir_whole *wholes;
  const vir_use *uses;
} former;

typedef struct group {
  vir_rows rows;
  unsigned places;
} group;

typedef struct addend {
  const vir_value *value;
  bool is_product_of_fma; /* And not the fma's result. */
  const group *group;     /* NULL if it stays as it is. */
} addend;

/* A tree of additions, whose inner sums have no other use. */
typedef struct chain {
  vir_arena *scratch;
  VIR_LIST(addend) addends;
  VIR_LIST(const group *) groups;
} chain;

static bool adds(const vir_value *inst) { return inst->op == VIR_OP_ADD || inst->op == VIR_OP_FMA; }

static bool is_inner_sum(const former *f, const vir_value *value) {
  const vir_value *user = adds(value) ? vir_only_user(f->uses, value) : NULL;
  return user && (user->op == VIR_OP_ADD || (user->op == VIR_OP_FMA && vir_arg(user, 2) == value));
}

static void collect_addends(const former *f, chain *c, const vir_value *root) {
  VIR_LIST(const vir_value *) waiting = {0};
  VIR_PUSH(c->scratch, waiting, root);
  while (waiting.count) {
    const vir_value *value = waiting.items[--waiting.count];
    bool opens = value == root || is_inner_sum(f, value);
    if (!opens || value->op == VIR_OP_FMA)
      VIR_PUSH(c->scratch, c->addends, ((addend){value, opens, NULL}));
    if (opens)
      VIR_PUSH(c->scratch, waiting, vir_arg(value, value->args.count - 1));
    if (opens && value->op == VIR_OP_ADD)
      VIR_PUSH(c->scratch, waiting, vir_arg(value, 0));
  }
}

static const vir_field_product *product_of(const former *f, addend a) {
  return a.value->op == VIR_OP_FMA && !a.is_product_of_fma ? NULL : f->products[a.value->id];
}

static bool pays(const group *g) { return __builtin_popcount(g->places) >= LEAST_PRODUCTS; }

/* Puts the products that have no group yet into those that pay. */
static void form_groups(const former *f, chain *c, bool is_dense) {
  vir_map groups = {0};
  for (size_t i = 0; i < c->addends.count; i++) {
    addend *a = &c->addends.items[i];
    vir_rows rows;
    int place = !a->group && product_of(f, *a) ? vir_place_product(*product_of(f, *a), is_dense, &rows) : -1;
    if (place < 0)
      continue;
    void **slot = vir_map_slot(c->scratch, &groups, &rows, sizeof rows);
    if (!*slot)
      *slot = VIR_NEW(c->scratch, group, 1);
    group *g = *slot;
    if (g->places >> place & 1)
      continue;
    bool paid = pays(g);
    *g = (group){rows, g->places | 1U << place};
    a->group = g;
    if (!paid && pays(g))
      VIR_PUSH(c->scratch, c->groups, g);
  }
  for (size_t i = 0; i < c->addends.count; i++)
    if (c->addends.items[i].group && !pays(c->addends.items[i].group))
      c->addends.items[i].group = NULL;
}

static vir_value *add_addend(vir_rewriter *r, vir_value *sum, addend a) {
  if (a.is_product_of_fma)
    return vir_fma(r->b, vir_mapped(r, vir_arg(a.value, 0)), vir_mapped(r, vir_arg(a.value, 1)), sum);
  return vir_add(r->b, sum, vir_mapped(r, a.value));
}

static vir_value *build_sum(vir_rewriter *r, chain *c, const vir_type *type) {
  vir_builder *b = r->b;
  vir_value *sum = vir_const_u32(b, 0);
  for (size_t i = 0; i < c->groups.count; i++)
    sum = vir_add_group(r, sum, c->groups.items[i]->rows, c->groups.items[i]->places);
  sum = vir_convert(b, vir_bitcast(b, sum, &vir_i32), type);
  for (size_t i = 0; i < c->addends.count; i++)
    if (!c->addends.items[i].group)
      sum = add_addend(r, sum, c->addends.items[i]);
  return sum;
}

static bool form(vir_rewriter *r, const vir_value *inst) {
  const former *f = r->data;
  if (!adds(inst) || is_inner_sum(f, inst) || (vir_is_float(inst->type) && !vir_is_exact_sum(f->wholes, inst)))
    return false;
  chain c = {.scratch = &r->b->context->scratch};
  collect_addends(f, &c, inst);
  form_groups(f, &c, false);
  form_groups(f, &c, true);
  if (c.groups.count == 0 || c.addends.count > MOST_ADDENDS)
    return false;
  vir_map_to(r, inst, build_sum(r, &c, inst->type));
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  const vir_field_product **products = vir_has_packed_dots(target) ? vir_find_products(func) : NULL;
  if (products)
    vir_rewrite(func, form, &(former){products, vir_analyze_wholes(func, products), vir_find_uses(func)});
}

const vir_pass vir_pass_form_dot = {
    .name = "form-dot",
    .summary = "Makes packed dot products of the sums that unpack words and multiply their fields",
    .kinds = VIR_ON_KERNELS | VIR_ON_TASKS,
    .run = run,
};
