/* Shaped values that an `if` gives or a loop carries. A small one is handed on as its parts. A large one has a home in
 * memory, to which each way that leads there copies it. */
#include "passes/lower-shapes/lowering.h"

typedef VIR_LIST(vir_value *) value_list;

/* It is looped if the value has a home. */
static vir_algebra algebra_of(vir_rewriter *r, const vir_type *type) {
  uint64_t elements = vir_is_shaped(type) ? vir_element_count(type) : 0;
  return vir_algebra_for(r->b, type->element, VIR_MOVE_WORK * elements);
}

static void push_parts(vir_rewriter *r, value_list *list, const vir_value *old) {
  vir_arena *scratch = &r->b->context->scratch;
  if (!vir_is_shaped(old->type)) {
    VIR_PUSH(scratch, *list, vir_mapped(r, old));
    return;
  }
  vir_algebra a = algebra_of(r, old->type);
  const vir_lowered *lowered = vir_lowered_of(r, old);
  for (uint32_t i = 0; !a.is_looped && i < vir_element_count(old->type); i++) {
    vir_pair z = vir_pair_filled(&a, lowered->array ? vir_get(&a, lowered->array, vir_index(&a, i)) : lowered->pair);
    VIR_PUSH(scratch, *list, z.re);
    VIR_PUSH(scratch, *list, z.im);
  }
}

/* One value's home may be another's source, so with several each goes by way of a copy. */
static void send_home(vir_rewriter *r, vir_values arriving, vir_values results) {
  vir_array **sources = VIR_NEW(&r->b->context->scratch, vir_array *, results.count);
  for (uint32_t i = 0; i < results.count; i++) {
    vir_algebra a = algebra_of(r, results.items[i]->type);
    vir_array *source = a.is_looped ? vir_lowered_of(r, arriving.items[i])->array : NULL;
    sources[i] = source && arriving.items[i]->op == VIR_OP_PARAM ? vir_copy_of_array(&a, source) : source;
  }
  for (uint32_t i = 0; i < results.count; i++) {
    vir_algebra a = algebra_of(r, results.items[i]->type);
    if (sources[i])
      vir_assign_array(&a, vir_lowered_of(r, results.items[i])->array, sources[i]);
  }
}

/* The new operands of `old`, a yield or a loop, whose last ones go to `results`. */
static vir_values hand_on(vir_rewriter *r, const vir_value *old, vir_values results) {
  value_list list = {0};
  for (uint32_t i = 0; i < old->args.count; i++)
    push_parts(r, &list, vir_arg(old, i));
  send_home(r, vir_values_after(old->args, old->args.count - results.count), results);
  return (vir_values){list.items, (uint32_t)list.count};
}

/* Maps `olds`, whose last ones stand for `results`, to the parts in `values`. */
static void receive(vir_rewriter *r, vir_values olds, vir_values results, vir_values values) {
  vir_value **next = values.items;
  for (uint32_t i = 0; i < olds.count; i++) {
    const vir_type *type = olds.items[i]->type;
    vir_lowered *lowered = vir_lowered_of(r, olds.items[i]);
    vir_algebra a = algebra_of(r, type);
    if (!vir_is_shaped(type)) {
      vir_map_to(r, olds.items[i], *next++);
    } else if (vir_is_complex(type)) {
      lowered->pair = (vir_pair){next[0], next[1]};
      next += 2;
    } else if (a.is_looped) {
      const vir_array *home = vir_lowered_of(r, results.items[i + results.count - olds.count])->array;
      lowered->array = vir_array_over(&a, home->count, home->buffer, home->first, home->stride);
    } else {
      lowered->array = vir_new_array(&a, vir_element_count(type));
      for (uint32_t j = 0; j < lowered->array->count; j++, next += 2)
        lowered->array->pairs[j] = (vir_pair){next[0], next[1]};
    }
  }
}

static vir_values lower_region(vir_rewriter *r, const vir_region *region) {
  receive(r, region->params, region->owner->results, r->b->region->params);
  VIR_EACH_INST(inst, region)
    vir_rewrite_inst(r, inst);
  return hand_on(r, region->last, region->owner->results);
}

void vir_lower_shaped_control(vir_rewriter *r, const vir_value *old) {
  for (uint32_t i = 0; i < old->results.count; i++) {
    const vir_value *result = old->results.items[i];
    vir_algebra a = algebra_of(r, result->type);
    if (a.is_looped)
      vir_lowered_of(r, result)->array = vir_new_array(&a, vir_element_count(result->type));
  }
  vir_value inst = *old;
  inst.args = hand_on(r, old, vir_is_loop(old) ? old->results : VIR_NO_VALUES);
  vir_begin(r->b, inst);
  vir_values yields = lower_region(r, old->regions[0]);
  if (old->regions[1]) {
    vir_else(r->b, yields);
    yields = lower_region(r, old->regions[1]);
  }
  receive(r, old->results, old->results, vir_end(r->b, yields));
}
