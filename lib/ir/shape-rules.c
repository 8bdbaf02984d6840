/* The type rules of the ops on shaped values. Nothing broadcasts, and no arithmetic is element by element. */
#include "ir/number.h"
#include "ir/rule.h"
#include "ir/shape.h"

#include <inttypes.h>

static bool is_vector(const vir_type *type) { return type->kind == VIR_TYPE_CVECTOR; }
static bool is_matrix(const vir_type *type) { return type->kind == VIR_TYPE_CMATRIX; }

/* Of the written result type and then the operands; or NULL. */
static const vir_type *first_with_precision(subject s) {
  if (vir_op_is(s.inst->op, VIR_TYPED) && vir_precision_of(s.inst->type))
    return s.inst->type;
  for (uint32_t i = 0; i < s.inst->args.count; i++)
    if (vir_precision_of(operand(s, i)))
      return operand(s, i);
  return NULL;
}

/* In the precision of the operands, or else in the function's. */
static const vir_type *real_number(subject s) {
  const vir_type *first = first_with_precision(s);
  return first ? vir_precision_of(first) : s.func->info.precision;
}

static const vir_type *complex_number(subject s) { return vir_complex_type(context_of(s), real_number(s)); }
static const vir_type *vector_of(subject s, uint64_t length) {
  return vir_cvector_type(context_of(s), real_number(s), length);
}

static const vir_type *matrix_of(subject s, uint64_t rows, uint64_t columns) {
  const vir_type *type = vir_cmatrix_type(context_of(s), real_number(s), rows, columns);
  vir_need_countable(s.func, s.inst, type);
  return type;
}

/* For a rule that ties the first two operands together. */
static void need_pair(subject s, bool holds, const char *wanted) {
  if (!holds)
    REFUSE(s, "needs %s, but has %s and %s", wanted, operand(s, 0)->name, operand(s, 1)->name);
}

static void need_operands(subject s, uint32_t least, uint32_t most) {
  uint32_t count = s.inst->args.count;
  if (count < least || count > most)
    REFUSE(s, "takes at %s %u operand%s, but has %u", count < least ? "least" : "most", count < least ? least : most,
           (count < least ? least : most) == 1 ? "" : "s", count);
}

/* The operands from `first` on must be scalars. Returns a real if all are real, and else a complex number. */
static const vir_type *join_scalars(subject s, uint32_t first) {
  const vir_type *joined = real_number(s);
  for (uint32_t i = first; i < s.inst->args.count; i++)
    if (vir_is_complex(need(s, i, vir_is_shaped_scalar(operand(s, i)), "a real or a complex number")))
      joined = operand(s, i);
  return joined;
}

static bool is_unsigned_word(const vir_type *type) { return type == &vir_u32 || type == &vir_u64; }

static uint64_t need_literal(subject s, uint32_t index) {
  need(s, index, vir_is_const(vir_arg(s.inst, index)) && is_unsigned_word(operand(s, index)), "an unsigned literal");
  return vir_arg(s.inst, index)->imm;
}

/* A u64 literal below `end`, or any u32. That may become a literal too, so it cannot be held to a range. */
static void need_index(subject s, uint32_t index, uint64_t end, const vir_type *array) {
  if (operand(s, index) != &vir_u64 || !vir_is_const(vir_arg(s.inst, index)))
    need(s, index, operand(s, index) == &vir_u32, "a literal or a u32");
  else if (vir_arg(s.inst, index)->imm >= end)
    REFUSE(s, "has the index %" PRIu64 " as operand %u, which is outside %s", vir_arg(s.inst, index)->imm, index + 1,
           array->name);
}

static const vir_type *constant_type(subject s) {
  need_operands(s, 1, 2);
  for (uint32_t i = 0; i < s.inst->args.count; i++)
    need(s, i, vir_is_const(vir_arg(s.inst, i)) && vir_is_real(operand(s, i)), "a real literal");
  return s.inst->args.count == 1 || vir_float_value(real_number(s), vir_arg(s.inst, 1)->imm) == 0 ? real_number(s)
                                                                                                  : complex_number(s);
}

static const vir_type *cmatrix_type(subject s) {
  need_operands(s, 2, UINT32_MAX);
  uint64_t rows = need_literal(s, 0);
  uint64_t columns = need_literal(s, 1);
  uint64_t count = 0;
  if (__builtin_mul_overflow(rows, columns, &count) || count != s.inst->args.count - 2)
    REFUSE(s, "needs %" PRIu64 " x %" PRIu64 " elements, but has %u", rows, columns, s.inst->args.count - 2);
  join_scalars(s, 2);
  return matrix_of(s, rows, columns);
}

static const vir_type *sparse_type(subject s) {
  const vir_type *type = s.inst->type;
  if (!vir_is_array(type))
    REFUSE(s, "gives a vector or a matrix, not %s", type->name);
  vir_need_countable(s.func, s.inst, type);
  if (s.inst->args.count % 2)
    REFUSE(s, "takes pairs of an index and a scalar, but has %u operands", s.inst->args.count);
  for (uint32_t i = 0; i < s.inst->args.count; i += 2) {
    need_index(s, i, type->rows * type->columns, type);
    need(s, i + 1, vir_is_shaped_scalar(operand(s, i + 1)), "a real or a complex number");
  }
  return type;
}

static const vir_type *solve_type(subject s) {
  need_operands(s, 2, 3);
  const vir_type *a = operand(s, 0);
  need_pair(s, is_matrix(a) && a->rows == a->columns && operand(s, 1) == vector_of(s, a->rows),
            "a square matrix and a vector of its size");
  if (s.inst->args.count == 3)
    need(s, 2, operand(s, 2) == &vir_u32, "a u32");
  return operand(s, 1);
}

static const vir_type *solve_row_type(subject s) {
  need_operands(s, 2, UINT32_MAX);
  join_scalars(s, 1);
  const vir_type *row = vector_of(s, s.inst->args.count - 1);
  need(s, 0, operand(s, 0) == row, row->name);
  return complex_number(s);
}

static const vir_type *product_type(subject s) {
  const vir_type *a = operand(s, 0);
  const vir_type *b = operand(s, 1);
  switch (s.inst->op) {
  case VIR_OP_DOT: need_pair(s, is_vector(a) && a == b, "two vectors of one length"); return complex_number(s);
  case VIR_OP_INNER:
  case VIR_OP_SUPERPOSE:
    need_pair(s, vir_is_array(a) && a == b, "two vectors or two matrices of one shape");
    return s.inst->op == VIR_OP_INNER ? complex_number(s) : a;
  case VIR_OP_OUTER: need_pair(s, is_vector(a) && is_vector(b), "two vectors"); return matrix_of(s, a->rows, b->rows);
  case VIR_OP_SCALE:
    need_pair(s, vir_is_shaped_scalar(a) && vir_is_array(b), "a scalar, and a vector or a matrix");
    return b;
  case VIR_OP_MATVEC:
    need_pair(s, is_matrix(a) && is_vector(b) && a->columns == b->rows,
              "a matrix, and a vector with an element for each of its columns");
    return vector_of(s, a->rows);
  default:
    need_pair(s, is_matrix(a) && is_matrix(b) && a->columns == b->rows,
              "two matrices, the second with a row for each column of the first");
    return matrix_of(s, a->rows, b->columns);
  }
}

static const vir_type *parts_type(subject s) {
  bool is_load = s.inst->op == VIR_OP_LOAD_PARTS;
  const vir_type *type = is_load ? s.inst->type : operand(s, 3);
  if (!vir_precision_of(type))
    REFUSE(s, "moves a real or a shaped value, not %s", type->name);
  vir_need_countable(s.func, s.inst, type);
  const vir_type *buffer = vir_buffer_type(context_of(s), vir_precision_of(type));
  need(s, 0, operand(s, 0) == buffer, buffer->name);
  need(s, 1, operand(s, 1) == &vir_u32, "a u32");
  need(s, 2, operand(s, 2) == &vir_u32, "a u32");
  return is_load ? type : &vir_void;
}

static const vir_type *column_type(subject s) {
  need_literal(s, 0);
  const vir_type *type = s.inst->type;
  if (!type || type == &vir_unknown)
    REFUSE(s, "needs its type, which nothing else tells\nnote: end it in ': %s', for example", real_number(s)->name);
  if (vir_precision_of(type) != s.func->info.precision)
    REFUSE(s, "cannot give %s in a model whose precision is %s", type->name, s.func->info.precision->name);
  vir_need_countable(s.func, s.inst, type);
  return type;
}

static const vir_type *apply_rule(subject s) {
  const vir_type *a = s.inst->args.count ? operand(s, 0) : NULL;
  switch (s.inst->op) {
  case VIR_OP_ADD:
  case VIR_OP_SUB:
  case VIR_OP_MUL:
  case VIR_OP_DIV:
    need_pair(s, vir_is_shaped_scalar(a) && vir_is_shaped_scalar(operand(s, 1)), "two real or complex numbers");
    return join_scalars(s, 0);
  case VIR_OP_SUM:
  case VIR_OP_PRODUCT: need_operands(s, 1, UINT32_MAX); return join_scalars(s, 0);
  case VIR_OP_NEG:
  case VIR_OP_CONJ:
  case VIR_OP_SQRT:
  case VIR_OP_EXP:
  case VIR_OP_LOG:
  case VIR_OP_SIN:
  case VIR_OP_COS: return join_scalars(s, 0);
  case VIR_OP_REAL:
  case VIR_OP_IMAG:
  case VIR_OP_NORM_SQR: join_scalars(s, 0); return real_number(s);
  case VIR_OP_POWI:
    need(s, 1, vir_is_const(vir_arg(s.inst, 1)) && operand(s, 1) == &vir_i32, "an i32 literal");
    return need(s, 0, vir_is_shaped_scalar(a), "a real or a complex number");
  case VIR_OP_ATAN2:
  case VIR_OP_COMPLEX:
    need_pair(s, vir_is_real(a) && vir_is_real(operand(s, 1)), "two reals");
    return s.inst->op == VIR_OP_ATAN2 ? a : complex_number(s);
  case VIR_OP_CONSTANT: return constant_type(s);
  case VIR_OP_CVECTOR: join_scalars(s, 0); return vector_of(s, s.inst->args.count);
  case VIR_OP_CMATRIX: return cmatrix_type(s);
  case VIR_OP_SPARSE: return sparse_type(s);
  case VIR_OP_COMPONENT: need_index(s, 1, need(s, 0, is_vector(a), "a vector")->rows, a); return complex_number(s);
  case VIR_OP_ELEMENT:
    need_index(s, 1, need(s, 0, is_matrix(a), "a matrix")->rows, a);
    need_index(s, 2, a->columns, a);
    return complex_number(s);
  case VIR_OP_DAGGER:
    return is_vector(need(s, 0, vir_is_array(a), "a vector or a matrix")) ? a : matrix_of(s, a->columns, a->rows);
  case VIR_OP_DOT:
  case VIR_OP_INNER:
  case VIR_OP_OUTER:
  case VIR_OP_SCALE:
  case VIR_OP_SUPERPOSE:
  case VIR_OP_MATVEC:
  case VIR_OP_MATMAT: return product_type(s);
  case VIR_OP_SOLVE:
  case VIR_OP_SOLVE_DAGGER: return solve_type(s);
  case VIR_OP_SOLVE_ROW: return solve_row_type(s);
  case VIR_OP_SOLVE_ROW_ADJOINT:
    need_index(s, 1, need(s, 0, is_vector(a), "a vector")->rows, a);
    join_scalars(s, 2);
    return complex_number(s);
  case VIR_OP_LOAD_PARTS:
  case VIR_OP_STORE_PARTS: return parts_type(s);
  case VIR_OP_PARAMETERS:
  case VIR_OP_COLUMN: return column_type(s);
  case VIR_OP_PARAMETER: need(s, 0, is_unsigned_word(a), "an unsigned index"); return real_number(s);
  case VIR_OP_EVENT_ID: return &vir_u32;
  case VIR_OP_PER_DATASET:
  case VIR_OP_PER_CALL:
  case VIR_OP_OVER_EVENTS:
    return need(s, 0, vir_precision_of(a) == s.func->info.precision, "a value of the model's precision");
  default:
    for (uint32_t i = 0;; i++)
      need(s, i, !vir_is_shaped(operand(s, i)), "a real");
  }
}

static void need_one_precision(subject s) {
  const vir_type *first = first_with_precision(s);
  for (uint32_t i = 0; i < s.inst->args.count; i++) {
    const vir_type *type = operand(s, i);
    if (vir_precision_of(type) && vir_precision_of(type) != vir_precision_of(first))
      REFUSE(s, "mixes the precisions of %s and %s\nnote: convert one, or write a literal as 1.0:f64", first->name,
             type->name);
  }
}

const vir_type *vir_shape_rule(const vir_func *func, const vir_value *inst) {
  subject s = {func, inst};
  need_one_precision(s);
  return apply_rule(s);
}
