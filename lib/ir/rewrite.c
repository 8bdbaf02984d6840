#include "ir/rewrite.h"

vir_value *vir_mapped(const vir_rewriter *r, const vir_value *old) {
  return vir_is_const(old) ? vir_const(r->b, old->type, old->imm) : r->map[old->id];
}

vir_values vir_mapped_all(const vir_rewriter *r, vir_values old) {
  vir_values values = {VIR_NEW_UNSET(&r->b->context->scratch, vir_value *, old.count), old.count};
  for (uint32_t i = 0; i < old.count; i++)
    values.items[i] = vir_mapped(r, old.items[i]);
  return values;
}

void vir_map_to(vir_rewriter *r, const vir_value *old, vir_value *value) {
  r->map[old->id] = value;
  if (!value->name && !vir_is_const(value))
    value->name = old->name;
}

void vir_map_all(vir_rewriter *r, vir_values old, vir_values values) {
  for (uint32_t i = 0; i < old.count; i++)
    vir_map_to(r, old.items[i], values.items[i]);
}

vir_value vir_remapped(const vir_rewriter *r, const vir_value *inst) {
  vir_value copy = *inst;
  copy.args = vir_mapped_all(r, inst->args);
  return copy;
}

static void copy_with_regions(vir_rewriter *r, const vir_value *inst) {
  vir_begin(r->b, vir_remapped(r, inst));
  vir_map_all(r, inst->regions[0]->params, r->b->region->params);
  vir_values yields = vir_rewrite_region(r, inst->regions[0]);
  if (inst->regions[1]) {
    vir_else(r->b, yields);
    yields = vir_rewrite_region(r, inst->regions[1]);
  }
  vir_map_all(r, inst->results, vir_end(r->b, yields));
}

void vir_copy_inst(vir_rewriter *r, const vir_value *inst) {
  if (inst->regions[0]) {
    copy_with_regions(r, inst);
    return;
  }
  vir_value *copy = vir_emit_like(r->b, inst, vir_mapped_all(r, inst->args));
  vir_map_to(r, inst, copy);
  vir_map_all(r, inst->results, copy->results);
}

void vir_copy_lanes(vir_rewriter *r, const vir_value *lanes, vir_value *from, vir_value *to) {
  vir_map_to(r, vir_loop_index(lanes), vir_loop_index(vir_begin_lanes(r->b, from, to)));
  vir_end(r->b, vir_rewrite_region(r, lanes->regions[0]));
}

void vir_copy_as_loop(vir_rewriter *r, const vir_value *lanes, vir_value *from, vir_value *to) {
  vir_map_to(r, vir_loop_index(lanes), vir_loop_index(vir_begin_for(r->b, from, to, 1, VIR_NO_VALUES)));
  vir_end(r->b, vir_rewrite_region(r, lanes->regions[0]));
}

void vir_rewrite_inst(vir_rewriter *r, const vir_value *inst) {
  r->b->loc = inst->loc;
  if (!r->rewrite || !r->rewrite(r, inst))
    vir_copy_inst(r, inst);
}

vir_values vir_rewrite_region(vir_rewriter *r, const vir_region *region) {
  VIR_EACH_INST(inst, region)
    vir_rewrite_inst(r, inst);
  return vir_mapped_all(r, region->last->args);
}

vir_rewriter vir_enter_callee(const vir_rewriter *r, const vir_value *call) {
  r->b->func->knows_shapes |= call->callee->knows_shapes;
  const vir_body *body = call->callee->body;
  vir_rewriter callee = {.b = r->b, .map = VIR_SIDE_ARRAY(body, vir_value *)};
  vir_map_all(&callee, body->region->params, vir_mapped_all(r, call->args));
  return callee;
}

void vir_inline_call(vir_rewriter *r, const vir_value *call) {
  vir_rewriter callee = vir_enter_callee(r, call);
  vir_map_all(r, call->results, vir_rewrite_region(&callee, call->callee->body->region));
}

static vir_rewriter begin_from(vir_builder *b, vir_func *func, const vir_body *old, vir_rewrite_fn rewrite,
                               void *data) {
  vir_rewriter r = {b, VIR_SIDE_ARRAY(old, vir_value *), rewrite, data};
  vir_map_all(&r, old->region->params, vir_begin_derived_body(b, func));
  return r;
}

vir_rewriter vir_begin_rewrite(vir_builder *b, vir_func *func, vir_rewrite_fn rewrite, void *data) {
  return begin_from(b, func, func->body, rewrite, data);
}

void vir_rewrite(vir_func *func, vir_rewrite_fn rewrite, void *data) {
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, rewrite, data);
  vir_end_body(&b, vir_rewrite_region(&r, func->body->region));
}

void vir_lower(vir_func *func, vir_build_hook hook, void *data) {
  vir_builder b;
  vir_rewriter r = vir_begin_rewrite(&b, func, NULL, NULL);
  b.hook = hook;
  b.data = data;
  vir_end_body(&b, vir_rewrite_region(&r, func->body->region));
}

/* The functions that an entry reaches, each with its copy once that is made. */
typedef struct cloner {
  vir_context *context;
  vir_map copies;
  VIR_LIST(const vir_func *) unvisited;
} cloner;

static void **copy_of(cloner *c, const vir_func *func) {
  uintptr_t key = (uintptr_t)func;
  return vir_map_slot(&c->context->scratch, &c->copies, &key, sizeof key);
}

static void reach(cloner *c, const vir_func *func) {
  void **copy = copy_of(c, func);
  if (!*copy)
    VIR_PUSH(&c->context->scratch, c->unvisited, func);
  *copy = c;
}

static void reach_callee(const vir_value *inst, void *data) {
  if (inst->callee)
    reach(data, inst->callee);
}

static bool redirect_call(vir_rewriter *r, const vir_value *inst) {
  if (!inst->callee)
    return false;
  vir_value call = *inst;
  call.callee = *copy_of(r->data, inst->callee);
  vir_copy_inst(r, &call);
  return true;
}

static vir_func *clone_func(cloner *c, vir_module *module, const vir_func *old) {
  vir_func *func = vir_func_new(module, old->kind, old->name, old->loc);
  vir_func *previous = func->previous;
  *func = *old;
  func->module = module;
  func->previous = previous;
  func->next = NULL;
  func->body = func->draft = NULL;
  func->params.count = func->params.capacity = 0;
  for (size_t i = 0; i < old->params.count; i++)
    vir_func_add_param(func, old->params.items[i]);
  vir_builder b;
  vir_rewriter r = begin_from(&b, func, old->body, redirect_call, c);
  vir_end_body(&b, vir_rewrite_region(&r, old->body->region));
  return func;
}

vir_func *vir_clone_entry(vir_module **out, const vir_func *entry) {
  vir_module *origin = entry->module;
  vir_module_new(out, origin->context, origin->source.name);
  (*out)->source = origin->source;
  (*out)->origin = origin;
  origin->references++;

  cloner c = {.context = origin->context};
  reach(&c, entry);
  while (c.unvisited.count)
    vir_walk(c.unvisited.items[--c.unvisited.count]->body->region, reach_callee, &c);
  VIR_EACH_FUNC(func, origin) {
    if (*copy_of(&c, func)) {
      vir_func *copy = clone_func(&c, *out, func);
      *copy_of(&c, func) = copy;
    }
  }
  return *copy_of(&c, entry);
}
