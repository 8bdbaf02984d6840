/* lower-shapes: rewrites complex numbers as pairs of reals, small vectors and matrices as their elements, and large
 * ones as loops over memory. What is left is scalar code for one lane, so each event gets a SIMD lane of its own. */
#include "ir/number.h"
#include "passes/lower-shapes/lowering.h"
#include "passes/pass.h"

/* The lowering of one op. */
typedef struct step {
  vir_rewriter *r;
  const vir_value *old;
  const vir_type *real;
  vir_algebra unrolled;
} step;

static const vir_type *type_at(const step *s, uint32_t index) { return vir_arg(s->old, index)->type; }
static vir_value *value_at(const step *s, uint32_t index) { return vir_mapped(s->r, vir_arg(s->old, index)); }
static vir_pair pair_at(const step *s, uint32_t index) { return vir_pair_of(s->r, vir_arg(s->old, index)); }
static vir_array *array_at(const step *s, uint32_t index) {
  return vir_lowered_of(s->r, vir_arg(s->old, index))->array;
}
static vir_algebra algebra_for(const step *s, uint64_t moves) {
  return vir_algebra_for(s->r->b, s->real, VIR_MOVE_WORK * moves);
}

/* Indices */

/* An operand as an index below `end`. *is_inside is narrowed to where it is one by itself. */
static vir_value *index_at(const step *s, uint32_t operand, uint64_t end, vir_value **is_inside) {
  vir_builder *b = s->r->b;
  vir_value *index = value_at(s, operand);
  if (vir_is_const_below(index, end))
    return vir_const_u32(b, (uint32_t)index->imm);
  *is_inside = vir_and(b, *is_inside, vir_build_imm(b, VIR_OP_LT, index, end));
  return vir_build_imm(b, VIR_OP_MIN, index, VIR_MAX(end, 1) - 1);
}

static vir_pair or_zero(const step *s, vir_value *is_inside, vir_pair z) {
  return vir_is_const(is_inside) ? z : vir_pair_select(&s->unrolled, is_inside, z, (vir_pair){0});
}

/* Of the first operand, at the row and column that follow it. */
static vir_pair chosen_element(const step *s) {
  const vir_type *type = type_at(s, 0);
  vir_value *is_inside = vir_const_bool(s->r->b, true);
  vir_value *index = index_at(s, 1, type->rows, &is_inside);
  if (type->kind == VIR_TYPE_CMATRIX)
    index = vir_flat_index(&s->unrolled, index, (uint32_t)type->columns, index_at(s, 2, type->columns, &is_inside));
  return or_zero(s, is_inside, vir_get(&s->unrolled, array_at(s, 0), index));
}

/* Vectors and matrices */

/* Of the scalar operands from `first` up to `end`. The source has spelled them out, so it needs no loop. */
static vir_array *listed(const step *s, uint32_t first, uint32_t end) {
  vir_array *array = vir_new_array(&s->unrolled, end - first);
  for (uint32_t i = first; i < end; i++)
    vir_set(&s->unrolled, array, vir_index(&s->unrolled, i - first), pair_at(s, i));
  return array;
}

static vir_array *sparse(const step *s) {
  vir_algebra a = s->unrolled;
  for (uint32_t i = 0; i < s->old->args.count; i += 2)
    a.is_looped |= !vir_is_const_below(value_at(s, i), vir_element_count(s->old->type));
  vir_array *array = vir_zero_array(&a, vir_element_count(s->old->type));
  for (uint32_t i = 0; i < s->old->args.count; i += 2) {
    vir_value *is_inside = vir_const_bool(a.b, true);
    vir_value *index = index_at(s, i, array->count, &is_inside);
    vir_pair term = or_zero(s, is_inside, pair_at(s, i + 1));
    vir_set(&a, array, index, vir_pair_add(&a, vir_get(&a, array, index), term));
  }
  return array;
}

static vir_array *dagger(const step *s, vir_array *x, uint32_t rows, uint32_t columns) {
  vir_algebra a = algebra_for(s, x->count);
  vir_array *result = vir_new_array(&a, x->count);
  VIR_EACH_BELOW(i, &a, rows) {
    VIR_EACH_BELOW(j, &a, columns) {
      vir_pair z = vir_pair_conj(&a, vir_get(&a, x, vir_flat_index(&a, i, columns, j)));
      vir_set(&a, result, vir_flat_index(&a, j, rows, i), z);
    }
  }
  return result;
}

/* A superpose or a select, of the last two operands. */
static vir_array *element_by_element(const step *s) {
  uint32_t last = s->old->args.count - 1;
  vir_algebra a = algebra_for(s, array_at(s, last)->count);
  vir_array *result = vir_new_array(&a, array_at(s, last)->count);
  VIR_EACH_BELOW(i, &a, result->count) {
    vir_pair z = vir_get(&a, array_at(s, last - 1), i);
    vir_pair w = vir_get(&a, array_at(s, last), i);
    vir_set(&a, result, i,
            s->old->op == VIR_OP_SELECT ? vir_pair_select(&a, value_at(s, 0), z, w) : vir_pair_add(&a, z, w));
  }
  return result;
}

static vir_array *multiply(const step *s, vir_array *x, vir_array *y, uint64_t rows, uint64_t depth, uint64_t columns) {
  vir_algebra a = vir_algebra_for(
      s->r->b, s->real,
      VIR_MAX(rows * depth * columns, (uint64_t)VIR_MOVE_WORK * VIR_MAX(x->count, VIR_MAX(y->count, rows * columns))));
  return vir_multiply_arrays(&a, x, y, (uint32_t)rows, (uint32_t)depth, (uint32_t)columns);
}

static vir_pair dot(const step *s, vir_array *x, vir_array *y) {
  return vir_get(&s->unrolled, multiply(s, x, y, 1, x->count, 1), vir_index(&s->unrolled, 0));
}

static vir_array *in_buffer(const step *s, const vir_type *type) {
  return vir_array_over(&s->unrolled, vir_element_count(type), value_at(s, 0), value_at(s, 1), value_at(s, 2));
}

/* What cannot change is read where it is used. */
static vir_array *load_array(const step *s) {
  const vir_value *root = vir_buffer_root(vir_arg(s->old, 0));
  vir_array *array = in_buffer(s, s->old->type);
  vir_algebra a = algebra_for(s, array->count);
  bool is_fixed = root->op == VIR_OP_PARAM && a.b->func->params.items[root->imm].info.role == VIR_ROLE_IN;
  return is_fixed ? array : vir_copy_of_array(&a, array);
}

static vir_array *lower_array(const step *s) {
  const vir_type *type = s->old->type;
  uint32_t count = s->old->args.count;
  switch (s->old->op) {
  case VIR_OP_CVECTOR: return listed(s, 0, count);
  case VIR_OP_CMATRIX: return listed(s, 2, count);
  case VIR_OP_SPARSE: return sparse(s);
  case VIR_OP_LOAD_PARTS: return load_array(s);
  case VIR_OP_DAGGER: return dagger(s, array_at(s, 0), (uint32_t)type_at(s, 0)->rows, (uint32_t)type_at(s, 0)->columns);
  case VIR_OP_SCALE: return multiply(s, listed(s, 0, 1), array_at(s, 1), 1, 1, vir_element_count(type));
  case VIR_OP_OUTER: return multiply(s, array_at(s, 0), array_at(s, 1), type->rows, 1, type->columns);
  case VIR_OP_MATVEC:
  case VIR_OP_MATMAT:
    return multiply(s, array_at(s, 0), array_at(s, 1), type->rows, type_at(s, 0)->columns, type->columns);
  case VIR_OP_SOLVE:
  case VIR_OP_SOLVE_DAGGER:
    return vir_solve(s->r->b, s->real, array_at(s, 0), array_at(s, 1), s->old->op == VIR_OP_SOLVE_DAGGER,
                     count == 3 ? value_at(s, 2) : NULL);
  default: return element_by_element(s);
  }
}

/* Scalars */

static vir_pair chain(const step *s, vir_pair (*combine)(const vir_algebra *a, vir_pair z, vir_pair w)) {
  vir_pair result = pair_at(s, 0);
  for (uint32_t i = 1; i < s->old->args.count; i++)
    result = combine(&s->unrolled, result, pair_at(s, i));
  return result;
}

/* A real minus a complex number has the imaginary part 0 - im, so a zero stays on its side of a branch cut. */
static vir_pair difference(const vir_algebra *a, vir_pair z, vir_pair w) {
  z = vir_pair_filled(a, z);
  z.re = vir_sub(a->b, z.re, w.re);
  z.im = w.im ? vir_sub(a->b, z.im, w.im) : z.im;
  return z;
}

static vir_pair load_scalar(const step *s) {
  if (vir_is_real(s->old->type))
    return (vir_pair){vir_load(s->r->b, value_at(s, 0), value_at(s, 1)), NULL};
  return vir_get(&s->unrolled, in_buffer(s, s->old->type), vir_index(&s->unrolled, 0));
}

static vir_pair lower_scalar(const step *s) {
  const vir_algebra *a = &s->unrolled;
  const vir_value *old = s->old;
  switch (old->op) {
  case VIR_OP_CONSTANT:
  case VIR_OP_COMPLEX: return (vir_pair){value_at(s, 0), vir_is_complex(old->type) ? value_at(s, 1) : NULL};
  case VIR_OP_REAL: return pair_at(s, 0);
  case VIR_OP_IMAG: return (vir_pair){pair_at(s, 0).im, NULL};
  case VIR_OP_NEG: return vir_pair_neg(a, pair_at(s, 0));
  case VIR_OP_CONJ: return vir_pair_conj(a, pair_at(s, 0));
  case VIR_OP_NORM_SQR: return (vir_pair){vir_pair_norm_sqr(a, pair_at(s, 0)), NULL};
  case VIR_OP_ADD:
  case VIR_OP_SUM: return chain(s, vir_pair_add);
  case VIR_OP_SUB: return chain(s, difference);
  case VIR_OP_MUL:
  case VIR_OP_PRODUCT: return chain(s, vir_pair_mul);
  case VIR_OP_DIV: return chain(s, vir_pair_div);
  case VIR_OP_POWI: return vir_pair_power(a, pair_at(s, 0), vir_sign_extend(&vir_i32, vir_arg(old, 1)->imm));
  case VIR_OP_ATAN2: return (vir_pair){vir_pair_angle(a, (vir_pair){value_at(s, 1), value_at(s, 0)}), NULL};
  case VIR_OP_SELECT: return vir_pair_select(a, value_at(s, 0), pair_at(s, 1), pair_at(s, 2));
  case VIR_OP_COMPONENT:
  case VIR_OP_ELEMENT: return chosen_element(s);
  case VIR_OP_DOT: return dot(s, array_at(s, 0), array_at(s, 1));
  case VIR_OP_INNER: return dot(s, dagger(s, array_at(s, 0), array_at(s, 0)->count, 1), array_at(s, 1));
  case VIR_OP_SOLVE_ROW: return dot(s, array_at(s, 0), listed(s, 1, old->args.count));
  case VIR_OP_SOLVE_ROW_ADJOINT: return vir_pair_mul(a, pair_at(s, 2), vir_pair_conj(a, chosen_element(s)));
  case VIR_OP_LOAD_PARTS: return load_scalar(s);
  default: return vir_pair_function(a, old->op, pair_at(s, 0));
  }
}

static void store_parts(const step *s) {
  const vir_type *type = type_at(s, 3);
  vir_algebra a = algebra_for(s, vir_is_array(type) ? vir_element_count(type) : 1);
  if (vir_is_real(type))
    vir_store(a.b, value_at(s, 0), value_at(s, 1), value_at(s, 3));
  else
    vir_assign_array(&a, in_buffer(s, type), vir_is_array(type) ? array_at(s, 3) : listed(s, 3, 4));
}

static void name_part(vir_builder *b, vir_value *part, const char *name, const char *suffix) {
  if (name && !part->name && !vir_is_const(part))
    part->name = vir_format(&b->func->module->arena, "%s.%s", name, suffix);
}

static bool lower(vir_rewriter *r, const vir_value *old) {
  if (old->op == VIR_OP_CALL)
    vir_fail_missing_pass(r->b->func, old, "inline");
  if (old->regions[0]) {
    vir_lower_shaped_control(r, old);
    return true;
  }
  if (!vir_touches_shapes(old))
    return false;
  const vir_type *real = vir_precision_of(old->op == VIR_OP_STORE_PARTS ? vir_arg(old, 3)->type : old->type);
  step s = {r, old, real, {r->b, real, false}};
  if (old->op == VIR_OP_STORE_PARTS) {
    store_parts(&s);
  } else if (vir_is_array(old->type)) {
    vir_lowered_of(r, old)->array = lower_array(&s);
  } else if (vir_is_real(old->type)) {
    vir_map_to(r, old, vir_pair_filled(&s.unrolled, lower_scalar(&s)).re);
  } else {
    vir_pair z = vir_lowered_of(r, old)->pair = vir_pair_filled(&s.unrolled, lower_scalar(&s));
    name_part(r->b, z.re, old->name, "re");
    name_part(r->b, z.im, old->name, "im");
  }
  return true;
}

static void run(vir_func *func, const vir_target *target) {
  (void)target;
  if (!func->body->has_shapes)
    return;
  vir_need_computable_shapes(func);
  vir_rewrite(func, lower, VIR_SIDE_ARRAY(func->body, vir_lowered));
}

const vir_pass vir_pass_lower_shapes = {
    .name = "lower-shapes",
    .summary = "Rewrites complex numbers as pairs, small matrices as scalars and large ones as loops",
    .kinds = VIR_ON_KERNELS,
    .shapes = VIR_SHAPES_KNOWN,
    .run = run,
};
