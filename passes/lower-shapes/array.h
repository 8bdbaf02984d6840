/* The elements of a vector or a matrix, and the loops over them.
 *
 * Each algorithm is written once, with VIR_EACH_INDEX. For a small op that loop runs now, its indices are literals, and
 * the elements are SSA values. For a large one (`is_looped`) it becomes a `for`, and the elements lie in memory that is
 * the lane's own. Either way the same lanes do the same work, so events still go across SIMD lanes. */
#ifndef VIR_PASSES_LOWER_SHAPES_ARRAY_H
#define VIR_PASSES_LOWER_SHAPES_ARRAY_H

#include "passes/lower-shapes/pair.h"

typedef struct vir_array {
  uint32_t count;
  vir_region *region; /* In which it was made. */
  vir_pair *pairs;    /* The elements; or NULL, and then part p is element first + p * stride of the buffer. */
  vir_value *buffer, *first, *stride;

  struct vir_array *in_memory;        /* A copy of `pairs`, once one has been needed. */
  struct vir_elimination *eliminated; /* Of a matrix: what its last solve has left. */
} vir_array;

/* Sets up for an op of so many complex multiplications. Moving an element counts as VIR_MOVE_WORK of them. */
enum { VIR_MOVE_WORK = 4 };
vir_algebra vir_algebra_for(vir_builder *b, const vir_type *real, uint64_t work);

vir_array *vir_array_over(const vir_algebra *a, uint32_t count, vir_value *buffer, vir_value *first, vir_value *stride);
/* The elements of the first are yet to be set, and those of the second are zeros. */
vir_array *vir_new_array(const vir_algebra *a, uint32_t count);
vir_array *vir_zero_array(const vir_algebra *a, uint32_t count);
vir_array *vir_copy_of_array(const vir_algebra *a, vir_array *from);
void vir_assign_array(const vir_algebra *a, vir_array *to, vir_array *from);

/* An index is in range. It may be other than a literal where the op is looped, and `vir_get` takes any. */
vir_pair vir_get(const vir_algebra *a, vir_array *array, vir_value *index);
void vir_set(const vir_algebra *a, vir_array *array, vir_value *index, vir_pair z);

/* row * width + column, which is a literal if they are. */
vir_value *vir_flat_index(const vir_algebra *a, vir_value *row, uint32_t width, vir_value *column);
static inline vir_value *vir_index(const vir_algebra *a, uint32_t index) { return vir_const_u32(a->b, index); }
static inline vir_value *vir_index_after(const vir_algebra *a, vir_value *index) {
  return vir_flat_index(a, index, 1, vir_index(a, 1));
}
/* The index as far from the end of `count` as `index` is from the start. */
vir_value *vir_mirrored_index(const vir_algebra *a, vir_value *index, uint32_t count);

/* Both give NULL once the loop is over. */
vir_value *vir_first_index(const vir_algebra *a, vir_value *from, uint32_t to);
vir_value *vir_next_index(const vir_algebra *a, vir_value *index, uint32_t to);
#define VIR_EACH_INDEX(index, a, from, to)                                                                             \
  for (vir_value *index = vir_first_index(a, from, to); index; (index) = vir_next_index(a, index, to))
#define VIR_EACH_BELOW(index, a, to) VIR_EACH_INDEX(index, a, vir_index(a, 0), to)

/* x, of `rows` by `depth`, times y, of `depth` by `columns`. */
vir_array *vir_multiply_arrays(const vir_algebra *a, vir_array *x, vir_array *y, uint32_t rows, uint32_t depth,
                               uint32_t columns);

/* The solution of matrix x = right, or of dagger(matrix) x = right. `event` is named if that fails, unless it is NULL.
 */
vir_array *vir_solve(vir_builder *b, const vir_type *real, vir_array *matrix, vir_array *right, bool with_dagger,
                     vir_value *event);

#endif
