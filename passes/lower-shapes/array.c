#include "passes/lower-shapes/array.h"

/* Up to a product of 6 x 6 matrices, a solve of 9 x 9, or a copy of 64 elements. */
enum { MOST_UNROLLED_WORK = 256 };

vir_algebra vir_algebra_for(vir_builder *b, const vir_type *real, uint64_t work) {
  return (vir_algebra){b, real, work > MOST_UNROLLED_WORK};
}

/* Indices */

static vir_value *product_plus(vir_builder *b, vir_value *x, vir_value *factor, vir_value *y) {
  if (vir_is_const(x) && vir_is_const(factor) && vir_is_const(y))
    return vir_const_u32(b, (uint32_t)(x->imm * factor->imm + y->imm));
  return vir_add(b, vir_mul(b, x, factor), y);
}

vir_value *vir_flat_index(const vir_algebra *a, vir_value *row, uint32_t width, vir_value *column) {
  return product_plus(a->b, row, vir_index(a, width), column);
}

vir_value *vir_mirrored_index(const vir_algebra *a, vir_value *index, uint32_t count) {
  return vir_is_const(index) ? vir_index(a, count - 1 - (uint32_t)index->imm)
                             : vir_sub(a->b, vir_index(a, count - 1), index);
}

vir_value *vir_first_index(const vir_algebra *a, vir_value *from, uint32_t to) {
  if (a->is_looped)
    return vir_loop_index(vir_begin_for(a->b, from, vir_index(a, to), 1, VIR_NO_VALUES));
  return from->imm < to ? from : NULL;
}

vir_value *vir_next_index(const vir_algebra *a, vir_value *index, uint32_t to) {
  if (!a->is_looped)
    return vir_first_index(a, vir_index_after(a, index), to);
  vir_end(a->b, VIR_NO_VALUES);
  return NULL;
}

/* Making arrays */

vir_array *vir_array_over(const vir_algebra *a, uint32_t count, vir_value *buffer, vir_value *first,
                          vir_value *stride) {
  vir_array *array = VIR_NEW(&a->b->context->scratch, vir_array, 1);
  *array = (vir_array){.count = count, .region = a->b->region, .buffer = buffer, .first = first, .stride = stride};
  return array;
}

/* Shared memory with the lanes side by side, so that they reach it by plain vector accesses. */
static vir_array *private_array(const vir_algebra *a, uint32_t count) {
  vir_builder top = *a->b;
  top.region = top.body->region;
  vir_value *lane = vir_const_u32(&top, 0);
  for (unsigned axis = 3; axis-- > 0;)
    if (top.func->workgroup[axis] > 1)
      lane = product_plus(&top, lane, vir_const_u32(&top, top.func->workgroup[axis]),
                          vir_build_axis(&top, VIR_OP_LOCAL_ID, axis));
  uint32_t lanes = vir_workgroup_lanes(top.func);
  uint32_t length = (uint32_t)VIR_MIN(UINT64_C(2) * count * lanes, UINT32_MAX);
  return vir_array_over(a, count, vir_shared(&top, a->real, length), lane, vir_index(a, lanes));
}

vir_array *vir_new_array(const vir_algebra *a, uint32_t count) {
  if (a->is_looped)
    return private_array(a, count);
  vir_array *array = vir_array_over(a, count, NULL, NULL, NULL);
  array->pairs = VIR_NEW(&a->b->context->scratch, vir_pair, count + 1);
  return array;
}

vir_array *vir_zero_array(const vir_algebra *a, uint32_t count) {
  vir_array *array = vir_new_array(a, count);
  if (a->is_looped)
    VIR_EACH_BELOW(i, a, count)
      vir_set(a, array, i, (vir_pair){0});
  return array;
}

void vir_assign_array(const vir_algebra *a, vir_array *to, vir_array *from) {
  VIR_EACH_BELOW(i, a, from->count)
    vir_set(a, to, i, vir_get(a, from, i));
}

vir_array *vir_copy_of_array(const vir_algebra *a, vir_array *from) {
  vir_array *copy = vir_new_array(a, from->count);
  vir_assign_array(a, copy, from);
  return copy;
}

/* Access */

/* The copy is made where the array was, so not once a turn of the loops that have been opened since. */
static vir_array *in_memory(const vir_algebra *a, vir_array *array) {
  if (!array->pairs)
    return array;
  if (!array->in_memory) {
    vir_builder there = *a->b;
    there.region = array->region;
    vir_algebra looped = {&there, a->real, true};
    array->in_memory = vir_zero_array(&looped, array->count);
    for (uint32_t i = 0; i < array->count; i++)
      if (array->pairs[i].re || array->pairs[i].im)
        vir_set(&looped, array->in_memory, vir_index(a, i), array->pairs[i]);
  }
  return array->in_memory;
}

static vir_value *address(const vir_algebra *a, const vir_array *array, vir_value *index, uint32_t part) {
  return product_plus(a->b, vir_flat_index(a, index, 2, vir_index(a, part)), array->stride, array->first);
}

vir_pair vir_get(const vir_algebra *a, vir_array *array, vir_value *index) {
  if (array->pairs && vir_is_const(index))
    return array->pairs[index->imm];
  array = in_memory(a, array);
  vir_value *re = vir_load(a->b, array->buffer, address(a, array, index, 0));
  return (vir_pair){re, vir_load(a->b, array->buffer, address(a, array, index, 1))};
}

static vir_value *unless_zero(vir_value *part) { return part && !vir_is_const_of(part, 0) ? part : NULL; }

void vir_set(const vir_algebra *a, vir_array *array, vir_value *index, vir_pair z) {
  if (array->pairs) {
    array->pairs[index->imm] = (vir_pair){unless_zero(z.re), unless_zero(z.im)};
    return;
  }
  z = vir_pair_filled(a, z);
  vir_store(a->b, array->buffer, address(a, array, index, 0), z.re);
  vir_store(a->b, array->buffer, address(a, array, index, 1), z.im);
}
