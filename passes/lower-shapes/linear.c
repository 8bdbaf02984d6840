/* Products and solves. No loop here carries a value: what changes lies in an array. */
#include "passes/lower-shapes/array.h"

static vir_pair at(const vir_algebra *a, vir_array *matrix, vir_value *row, uint32_t width, vir_value *column) {
  return vir_get(a, matrix, vir_flat_index(a, row, width, column));
}

vir_array *vir_multiply_arrays(const vir_algebra *a, vir_array *x, vir_array *y, uint32_t rows, uint32_t depth,
                               uint32_t columns) {
  vir_array *product = vir_zero_array(a, rows * columns);
  VIR_EACH_BELOW(i, a, rows) {
    VIR_EACH_BELOW(k, a, depth) {
      vir_pair factor = at(a, x, i, depth, k);
      VIR_EACH_BELOW(j, a, columns) {
        vir_value *place = vir_flat_index(a, i, columns, j);
        vir_pair sum = vir_get(a, product, place);
        vir_set(a, product, place, vir_pair_mul_add(a, sum, factor, at(a, y, k, columns, j)));
      }
    }
  }
  return product;
}

/* Gaussian elimination. Lanes differ in their pivots, so step k compares row k with each row i below it in turn, and
 * exchanges the two by selects if that has the greater norm. */
typedef struct vir_elimination {
  vir_algebra a;
  uint32_t n;
  vir_array *rows;      /* U, and below it the multiple of the pivot's row that each step took away. */
  vir_array *exchanges; /* At (k, i), whether step k exchanged rows k and i. */
  vir_array *best;      /* The norm in row k, which need not wait for the exchanges. */
} elimination;

/* In memory, a truth is 0 or 1. */
static void set_truth(const vir_algebra *a, vir_array *truths, vir_value *index, vir_value *truth) {
  vir_set(a, truths, index, (vir_pair){a->is_looped ? vir_convert(a->b, truth, a->real) : truth, NULL});
}

static vir_value *truth_at(const vir_algebra *a, vir_array *truths, vir_value *index) {
  vir_value *truth = vir_get(a, truths, index).re;
  return truth ? vir_convert(a->b, truth, &vir_bool) : vir_const_bool(a->b, false);
}

static void exchange_if(const vir_algebra *a, vir_value *condition, vir_array *array, vir_value *i, vir_value *j) {
  vir_pair first = vir_get(a, array, i);
  vir_pair second = vir_get(a, array, j);
  vir_set(a, array, i, vir_pair_select(a, condition, second, first));
  vir_set(a, array, j, vir_pair_select(a, condition, first, second));
}

/* array[place] -= factor * array[other] */
static void take_away(const vir_algebra *a, vir_array *array, vir_value *place, vir_pair factor, vir_value *other) {
  vir_pair value = vir_get(a, array, place);
  vir_set(a, array, place, vir_pair_mul_sub(a, value, factor, vir_get(a, array, other)));
}

static void raise_pivot(const elimination *e, vir_value *k) {
  const vir_algebra *a = &e->a;
  vir_array *best = e->best;
  vir_set(a, best, vir_index(a, 0), (vir_pair){vir_pair_norm_sqr(a, at(a, e->rows, k, e->n, k)), NULL});
  VIR_EACH_INDEX(i, a, vir_index_after(a, k), e->n) {
    vir_value *norm = vir_pair_norm_sqr(a, at(a, e->rows, i, e->n, k));
    vir_value *before = vir_pair_filled(a, vir_get(a, best, vir_index(a, 0))).re;
    vir_value *is_greater = vir_gt(a->b, norm, before);
    vir_set(a, best, vir_index(a, 0), (vir_pair){vir_select(a->b, is_greater, norm, before), NULL});
    set_truth(a, e->exchanges, vir_flat_index(a, k, e->n, i), is_greater);
    VIR_EACH_INDEX(j, a, k, e->n) {
      vir_value *upper = vir_flat_index(a, k, e->n, j);
      exchange_if(a, is_greater, e->rows, upper, vir_flat_index(a, i, e->n, j));
    }
  }
}

static void clear_column(const elimination *e, vir_value *k) {
  const vir_algebra *a = &e->a;
  vir_pair pivot = at(a, e->rows, k, e->n, k);
  VIR_EACH_INDEX(i, a, vir_index_after(a, k), e->n) {
    vir_pair factor = vir_pair_div(a, at(a, e->rows, i, e->n, k), pivot);
    vir_set(a, e->rows, vir_flat_index(a, i, e->n, k), factor);
    VIR_EACH_INDEX(j, a, vir_index_after(a, k), e->n) {
      vir_value *place = vir_flat_index(a, i, e->n, j);
      take_away(a, e->rows, place, factor, vir_flat_index(a, k, e->n, j));
    }
  }
}

/* One test at the end, so that the elimination itself is straight code. */
static void trap_if_singular(const elimination *e, vir_value *event) {
  const vir_algebra *a = &e->a;
  vir_builder *b = a->b;
  vir_array *found = vir_zero_array(a, 1);
  VIR_EACH_BELOW(k, a, e->n) {
    vir_pair pivot = vir_pair_filled(a, at(a, e->rows, k, e->n, k));
    vir_value *is_zero = vir_eq(b, pivot.re, vir_real_const(a, 0));
    is_zero = vir_and(b, is_zero, vir_eq(b, pivot.im, vir_real_const(a, 0)));
    set_truth(a, found, vir_index(a, 0), vir_or(b, is_zero, truth_at(a, found, vir_index(a, 0))));
  }
  vir_begin_if(b, truth_at(a, found, vir_index(a, 0)));
  vir_trap(b, event ? event : vir_index(a, 0), vir_singular_text(event != NULL));
  vir_end(b, VIR_NO_VALUES);
}

static elimination *eliminate(vir_builder *b, const vir_type *real, vir_array *matrix, uint32_t n, vir_value *event) {
  elimination *e = VIR_NEW(&b->context->scratch, elimination, 1);
  *e = (elimination){.a = vir_algebra_for(b, real, (uint64_t)n * n * n / 3), .n = n};
  e->rows = vir_copy_of_array(&e->a, matrix);
  e->exchanges = vir_new_array(&e->a, n * n);
  e->best = vir_new_array(&e->a, 1);
  VIR_EACH_BELOW(k, &e->a, n) {
    raise_pivot(e, k);
    clear_column(e, k);
  }
  trap_if_singular(e, event);
  return e;
}

static void repeat_exchange(const elimination *e, vir_array *x, vir_value *k, vir_value *i) {
  exchange_if(&e->a, truth_at(&e->a, e->exchanges, vir_flat_index(&e->a, k, e->n, i)), x, k, i);
}

/* Takes `x` through the steps of the elimination, and then solves with U from the last row up. */
static void substitute(const elimination *e, vir_array *x) {
  const vir_algebra *a = &e->a;
  VIR_EACH_BELOW(k, a, e->n) {
    VIR_EACH_INDEX(i, a, vir_index_after(a, k), e->n)
      repeat_exchange(e, x, k, i);
    VIR_EACH_INDEX(i, a, vir_index_after(a, k), e->n)
      take_away(a, x, i, at(a, e->rows, i, e->n, k), k);
  }
  VIR_EACH_BELOW(step, a, e->n) {
    vir_value *k = vir_mirrored_index(a, step, e->n);
    VIR_EACH_INDEX(j, a, vir_index_after(a, k), e->n)
      take_away(a, x, k, at(a, e->rows, k, e->n, j), j);
    vir_pair pivot = at(a, e->rows, k, e->n, k);
    vir_set(a, x, k, vir_pair_div(a, vir_get(a, x, k), pivot));
  }
}

/* The transpose of all that: each step transposed, in the opposite order. */
static void substitute_transposed(const elimination *e, vir_array *x) {
  const vir_algebra *a = &e->a;
  VIR_EACH_BELOW(k, a, e->n) {
    vir_pair pivot = at(a, e->rows, k, e->n, k);
    vir_set(a, x, k, vir_pair_div(a, vir_get(a, x, k), pivot));
    VIR_EACH_INDEX(j, a, vir_index_after(a, k), e->n)
      take_away(a, x, j, at(a, e->rows, k, e->n, j), k);
  }
  VIR_EACH_BELOW(step, a, e->n) {
    vir_value *k = vir_mirrored_index(a, step, e->n);
    VIR_EACH_INDEX(i, a, vir_index_after(a, k), e->n)
      take_away(a, x, k, at(a, e->rows, i, e->n, k), i);
    VIR_EACH_INDEX(i, a, vir_index_after(a, k), e->n) /* From the last row up to the one after k. */
      repeat_exchange(e, x, k, vir_flat_index(a, vir_mirrored_index(a, i, e->n), 1, vir_index_after(a, k)));
  }
}

static void conjugate(const vir_algebra *a, vir_array *x) {
  VIR_EACH_BELOW(i, a, x->count)
    vir_set(a, x, i, vir_pair_conj(a, vir_get(a, x, i)));
}

vir_array *vir_solve(vir_builder *b, const vir_type *real, vir_array *matrix, vir_array *right, bool with_dagger,
                     vir_value *event) {
  if (!matrix->eliminated || !vir_region_is_open(matrix->eliminated->rows->region))
    matrix->eliminated = eliminate(b, real, matrix, right->count, event);
  const elimination *e = matrix->eliminated;
  vir_array *x = vir_copy_of_array(&e->a, right);
  if (!with_dagger) {
    substitute(e, x);
    return x;
  }
  conjugate(&e->a, x);
  substitute_transposed(e, x);
  conjugate(&e->a, x);
  return x;
}
