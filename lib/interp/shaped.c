/* The ops on shaped values. Each is computed in long double, as its formula stands, and each part is rounded once. */
#include "interp/frame.h"
#include "ir/number.h"

#include <complex.h>
#include <math.h>

typedef long double complex number;

/* One op in one lane. */
typedef struct evaluation {
  const vir_frame *frame;
  const vir_value *inst;
  uint32_t lane;
  vir_arena *scratch;
} evaluation;

/* re + I * im would lose the sign of a zero, and make a NaN of an infinity. */
static number from_parts(long double re, long double im) {
  return (union {
           long double parts[2];
           number whole;
         }){{re, im}}
      .whole;
}

static const vir_type *type_at(const evaluation *e, uint32_t operand) { return vir_arg(e->inst, operand)->type; }
static uint64_t whole_at(const evaluation *e, uint32_t operand) {
  return vir_scalar(e->frame, vir_arg(e->inst, operand), e->lane);
}

static long double part_at(const evaluation *e, uint32_t operand, uint32_t part) {
  const vir_value *value = vir_arg(e->inst, operand);
  return vir_float_value(vir_precision_of(value->type), vir_element(e->frame, value, e->lane, part));
}

static number element_at(const evaluation *e, uint32_t operand, uint64_t index) {
  bool is_real = vir_is_real(type_at(e, operand));
  return from_parts(part_at(e, operand, 2 * (uint32_t)index),
                    is_real ? 0 : part_at(e, operand, 2 * (uint32_t)index + 1));
}

static number scalar_at(const evaluation *e, uint32_t operand) { return element_at(e, operand, 0); }
static long double norm_sqr(number z) { return creall(z) * creall(z) + cimagl(z) * cimagl(z); }

/* Scalars */

/* As in C, a real has no imaginary part to add or to multiply by. */
static number combine(vir_op op, number z, bool is_z_real, number w, bool is_w_real) {
  if (op == VIR_OP_SUB)
    return z - w;
  if (op == VIR_OP_DIV)
    return is_w_real ? z / creall(w) : z * conjl(w) / norm_sqr(w);
  bool adds = op == VIR_OP_ADD || op == VIR_OP_SUM;
  if (is_z_real)
    return adds ? creall(z) + w : creall(z) * w;
  if (is_w_real)
    return adds ? z + creall(w) : z * creall(w);
  return adds ? z + w : z * w;
}

static number chain(const evaluation *e) {
  number result = scalar_at(e, 0);
  bool is_real = vir_is_real(type_at(e, 0));
  for (uint32_t i = 1; i < e->inst->args.count; i++) {
    result = combine(e->inst->op, result, is_real, scalar_at(e, i), vir_is_real(type_at(e, i)));
    is_real &= vir_is_real(type_at(e, i));
  }
  return result;
}

static number power(const evaluation *e) {
  int64_t exponent = vir_sign_extend(&vir_i32, whole_at(e, 1));
  if (vir_is_real(type_at(e, 0)))
    return powl(part_at(e, 0, 0), (long double)exponent);
  number z = exponent < 0 ? 1 / scalar_at(e, 0) : scalar_at(e, 0);
  number result = 1;
  for (int64_t rest = exponent; rest; rest /= 2, z *= z)
    result = rest % 2 ? result * z : result;
  return result;
}

static number chosen_element(const evaluation *e) {
  const vir_type *type = type_at(e, 0);
  uint64_t column = type->kind == VIR_TYPE_CMATRIX ? whole_at(e, 2) : 0;
  bool exists = whole_at(e, 1) < type->rows && column < type->columns;
  return exists ? element_at(e, 0, whole_at(e, 1) * type->columns + column) : 0;
}

static number dot(const evaluation *e) {
  number sum = 0;
  for (uint32_t i = 0; i < vir_element_count(type_at(e, 0)); i++) {
    number z = e->inst->op == VIR_OP_INNER ? conjl(element_at(e, 0, i)) : element_at(e, 0, i);
    sum += z * (e->inst->op == VIR_OP_SOLVE_ROW ? scalar_at(e, 1 + i) : element_at(e, 1, i));
  }
  return sum;
}

/* Vectors and matrices */

static number product_element(const evaluation *e, uint64_t row, uint64_t column) {
  uint64_t depth = type_at(e, 0)->columns;
  number sum = 0;
  for (uint64_t k = 0; k < depth; k++)
    sum += element_at(e, 0, row * depth + k) * element_at(e, 1, k * e->inst->type->columns + column);
  return sum;
}

/* Element `index` of what the op gives. */
static number evaluate(const evaluation *e, uint32_t index) {
  const vir_type *type = e->inst->type;
  uint64_t row = vir_is_array(type) ? index / type->columns : 0;
  uint64_t column = vir_is_array(type) ? index % type->columns : 0;
  switch (e->inst->op) {
  case VIR_OP_CONSTANT:
  case VIR_OP_COMPLEX: return from_parts(part_at(e, 0, 0), vir_is_real(type) ? 0 : part_at(e, 1, 0));
  case VIR_OP_REAL: return creall(scalar_at(e, 0));
  case VIR_OP_IMAG: return cimagl(scalar_at(e, 0));
  case VIR_OP_NEG: return -scalar_at(e, 0);
  case VIR_OP_CONJ: return conjl(scalar_at(e, 0));
  case VIR_OP_NORM_SQR: return norm_sqr(scalar_at(e, 0));
  case VIR_OP_SQRT: return csqrtl(scalar_at(e, 0));
  case VIR_OP_EXP: return cexpl(scalar_at(e, 0));
  case VIR_OP_LOG: return clogl(scalar_at(e, 0));
  case VIR_OP_SIN: return csinl(scalar_at(e, 0));
  case VIR_OP_COS: return ccosl(scalar_at(e, 0));
  case VIR_OP_POWI: return power(e);
  case VIR_OP_ATAN2: return atan2l(part_at(e, 0, 0), part_at(e, 1, 0));
  case VIR_OP_SELECT: return element_at(e, whole_at(e, 0) ? 1 : 2, index);
  case VIR_OP_CVECTOR: return scalar_at(e, index);
  case VIR_OP_CMATRIX: return scalar_at(e, 2 + index);
  case VIR_OP_COMPONENT:
  case VIR_OP_ELEMENT: return chosen_element(e);
  case VIR_OP_DAGGER: return conjl(element_at(e, 0, column * type->rows + row));
  case VIR_OP_SCALE: return scalar_at(e, 0) * element_at(e, 1, index);
  case VIR_OP_SUPERPOSE: return element_at(e, 0, index) + element_at(e, 1, index);
  case VIR_OP_OUTER: return element_at(e, 0, row) * element_at(e, 1, column);
  case VIR_OP_MATVEC:
  case VIR_OP_MATMAT: return product_element(e, row, column);
  case VIR_OP_DOT:
  case VIR_OP_INNER:
  case VIR_OP_SOLVE_ROW: return dot(e);
  case VIR_OP_SOLVE_ROW_ADJOINT: return scalar_at(e, 2) * conjl(chosen_element(e));
  default: return chain(e);
  }
}

static void add_entries(const evaluation *e, number *elements) {
  for (uint32_t i = 0; i < e->inst->args.count; i += 2)
    if (whole_at(e, i) < vir_element_count(e->inst->type))
      elements[whole_at(e, i)] += scalar_at(e, i + 1);
}

/* Brings the row of the greatest norm in column k up to row k. Each row has n + 1 elements. */
static void raise_pivot(const evaluation *e, number **rows, uint32_t n, uint32_t k) {
  uint32_t best = k;
  for (uint32_t i = k + 1; i < n; i++)
    best = norm_sqr(rows[i][k]) > norm_sqr(rows[best][k]) ? i : best;
  number *pivot_row = rows[best];
  rows[best] = rows[k];
  rows[k] = pivot_row;
  bool has_event = e->inst->args.count == 3;
  if (pivot_row[k] == 0)
    vir_trap_at(e->frame, e->inst, vir_singular_text(has_event), has_event ? (uint32_t)whole_at(e, 2) : 0);
}

static void solve(const evaluation *e, number *x) {
  uint32_t n = vir_element_count(e->inst->type);
  number **rows = VIR_NEW(e->scratch, number *, n);
  for (uint32_t i = 0; i < n; i++) {
    rows[i] = VIR_NEW(e->scratch, number, n + 1);
    for (uint32_t j = 0; j < n; j++)
      rows[i][j] = e->inst->op == VIR_OP_SOLVE ? element_at(e, 0, i * n + j) : conjl(element_at(e, 0, j * n + i));
    rows[i][n] = element_at(e, 1, i);
  }
  for (uint32_t k = 0; k < n; k++) {
    raise_pivot(e, rows, n, k);
    for (uint32_t i = k + 1; i < n; i++) {
      number factor = combine(VIR_OP_DIV, rows[i][k], false, rows[k][k], false);
      for (uint32_t j = k + 1; j <= n; j++)
        rows[i][j] -= factor * rows[k][j];
    }
  }
  for (uint32_t k = n; k-- > 0;) {
    for (uint32_t j = k + 1; j < n; j++)
      rows[k][n] -= rows[k][j] * x[j];
    x[k] = combine(VIR_OP_DIV, rows[k][n], false, rows[k][k], false);
  }
}

static void compute(const evaluation *e) {
  const vir_type *type = e->inst->type;
  uint32_t count = vir_is_real(type) ? 1 : vir_element_count(type);
  number *elements = VIR_NEW(e->scratch, number, count);
  if (e->inst->op == VIR_OP_SPARSE)
    add_entries(e, elements);
  else if (e->inst->op == VIR_OP_SOLVE || e->inst->op == VIR_OP_SOLVE_DAGGER)
    solve(e, elements);
  else
    for (uint32_t i = 0; i < count; i++)
      elements[i] = evaluate(e, i);
  uint64_t *parts = vir_elements(e->frame, e->inst, e->lane);
  for (uint32_t i = 0; i < vir_part_count(type); i++)
    parts[i] =
        vir_float_bits(vir_precision_of(type), (double)(i % 2 ? cimagl(elements[i / 2]) : creall(elements[i / 2])));
}

static void move_parts(const evaluation *e) {
  bool is_load = e->inst->op == VIR_OP_LOAD_PARTS;
  const vir_value *value = is_load ? e->inst : vir_arg(e->inst, 3);
  vir_argument buffer = vir_buffer(e->frame, vir_arg(e->inst, 0));
  size_t size = vir_precision_of(value->type)->bits / 8;
  for (uint32_t part = 0; part < vir_part_count(value->type); part++) {
    uint32_t index = (uint32_t)(whole_at(e, 1) + part * whole_at(e, 2));
    unsigned char *at = index < buffer.size / size ? (unsigned char *)buffer.data + index * size : NULL;
    uint64_t bits = is_load ? 0 : vir_element(e->frame, value, e->lane, part);
    if (at && is_load)
      memcpy(&bits, at, size);
    else if (at)
      memcpy(at, &bits, size);
    if (is_load)
      vir_elements(e->frame, value, e->lane)[part] = bits;
  }
}

void vir_run_shaped_op(const vir_frame *f, const vir_value *inst, vir_lanes active) {
  vir_arena *scratch = &f->machine->source->context->scratch;
  VIR_EACH_LANE(lane, active) {
    vir_arena mark = *scratch;
    (vir_op_is(inst->op, VIR_ACCESS) ? move_parts : compute)(&(evaluation){f, inst, lane, scratch});
    vir_arena_rewind(scratch, mark);
  }
}
