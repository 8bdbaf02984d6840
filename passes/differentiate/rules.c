/* What each op passes back. A holomorphic f passes g times the conjugate of f'. */
#include "analysis/classes.h"
#include "ir/number.h"
#include "passes/differentiate/adjoints.h"

#include <math.h>

/* One application of the chain rule. All but `old` are values of the new body. */
typedef struct step {
  const vir_sweep *sweep;
  vir_builder *b;
  const vir_value *old;
  vir_value *x, *y; /* The first two operands. */
  vir_value *f, *g; /* The result, and its adjoint. */
} step;

/* The share is built only if the operand wants it. */
#define PASS(s, index, share)                                                                                          \
  (vir_is_active((s)->sweep, vir_arg((s)->old, index)) ? vir_pass_back((s)->sweep, vir_arg((s)->old, index), share)    \
                                                       : (void)0)

static vir_value *operand(const step *s, uint32_t index) { return vir_mapped(s->sweep->r, vir_arg(s->old, index)); }
static vir_value *num(const step *s, double value) {
  return vir_const_float(s->b, vir_precision_of(s->f->type), value);
}
static vir_value *op1(const step *s, vir_op op, vir_value *x) { return vir_build(s->b, op, VIR_VALUES(x)); }
static vir_value *op2(const step *s, vir_op op, vir_value *x, vir_value *y) {
  return vir_build(s->b, op, VIR_VALUES(x, y));
}

static vir_value *conjugate(const step *s, vir_value *x) {
  if (vir_is_real(x->type))
    return x;
  return op1(s, vir_is_array(x->type) ? VIR_OP_DAGGER : VIR_OP_CONJ, x);
}

static vir_value *times(const step *s, vir_value *derivative) {
  return vir_shaped_scale(s->b, s->g, conjugate(s, derivative));
}

/* Dividing by `divisor` itself shares its scaling with the forward pass. */
static vir_value *over(const step *s, vir_value *divisor) {
  return conjugate(s, vir_div(s->b, conjugate(s, s->g), divisor));
}

static vir_value *only_if(const step *s, vir_value *condition, bool holds) {
  vir_value *g = vir_promote(s->b, s->g, s->f->type);
  vir_value *zero = vir_shaped_zero(s->b, s->f->type);
  return vir_select(s->b, condition, holds ? g : zero, holds ? zero : g);
}

/* Scalars */

/* From the products before and after each factor, since a division would fail on a zero. */
static void product_rule(const step *s) {
  uint32_t count = s->old->args.count;
  vir_values before = vir_new_values(s->b, count);
  before.items[0] = num(s, 1);
  for (uint32_t i = 1; i < count; i++)
    before.items[i] = vir_mul(s->b, before.items[i - 1], operand(s, i - 1));
  vir_value *rest = s->g;
  for (uint32_t i = count; i-- > 0;) {
    PASS(s, i, vir_mul(s->b, rest, conjugate(s, before.items[i])));
    rest = vir_mul(s->b, rest, conjugate(s, operand(s, i)));
  }
}

static void power_rule(const step *s) {
  int64_t n = vir_sign_extend(&vir_i32, s->y->imm);
  if (n == 0)
    return;
  vir_value *lower = n == INT32_MIN ? vir_div(s->b, s->f, s->x)
                                    : op2(s, VIR_OP_POWI, s->x, vir_const(s->b, &vir_i32, (uint64_t)n - 1));
  PASS(s, 0, times(s, vir_mul(s->b, lower, num(s, (double)n))));
}

static void quotient_rule(const step *s) {
  vir_value *share = over(s, s->y);
  PASS(s, 0, share);
  PASS(s, 1, vir_neg(s->b, vir_mul(s->b, share, conjugate(s, s->f))));
}

static void angle_rule(const step *s) {
  vir_value *share = vir_div(s->b, s->g, op1(s, VIR_OP_NORM_SQR, op2(s, VIR_OP_COMPLEX, s->y, s->x)));
  PASS(s, 0, vir_mul(s->b, share, s->y));
  PASS(s, 1, vir_neg(s->b, vir_mul(s->b, share, s->x)));
}

/* Returns false if a parameter reaches it through a small float, which has no adjoint. */
static bool dequantize_rule(const step *s) {
  const vir_value *code = vir_arg(s->old, 0);
  PASS(s, 0, vir_convert(s->b, times(s, s->y), code->type));
  PASS(s, 1, times(s, vir_build(s->b, VIR_OP_DEQUANTIZE, VIR_VALUES(s->x, num(s, 1), operand(s, 2)))));
  PASS(s, 2, times(s, vir_neg(s->b, s->y)));
  return !vir_is_float(code->type) || vir_is_real(code->type) || !(s->sweep->sources[code->id] & VIR_FROM_PARAMETER);
}

static vir_value *one_minus_square(const step *s, vir_value *x) {
  return vir_sub(s->b, num(s, 1), vir_mul(s->b, x, x));
}
static vir_value *one_plus_square(const step *s, vir_value *x) { return vir_add(s->b, num(s, 1), vir_mul(s->b, x, x)); }

/* The share of the first operand, for the ops that pass back to no other. NULL for any other op. */
static vir_value *only_share(const step *s) {
  vir_builder *b = s->b;
  switch (s->old->op) {
  case VIR_OP_PER_DATASET:
  case VIR_OP_PER_CALL:
  case VIR_OP_CANONICAL:
  case VIR_OP_REAL: return s->g;
  case VIR_OP_IMAG: return op2(s, VIR_OP_COMPLEX, num(s, 0), s->g);
  case VIR_OP_NEG: return vir_neg(b, s->g);
  case VIR_OP_CONJ:
  case VIR_OP_DAGGER: return conjugate(s, s->g);
  case VIR_OP_NORM_SQR: return vir_mul(b, vir_add(b, s->g, s->g), s->x);
  case VIR_OP_ABS:
  case VIR_OP_COPYSIGN: return times(s, vir_copysign(b, num(s, 1), vir_mul(b, s->x, s->f)));
  case VIR_OP_SQRT: return over(s, vir_add(b, s->f, s->f));
  case VIR_OP_EXP: return times(s, s->f);
  case VIR_OP_EXP2: return times(s, vir_mul(b, s->f, num(s, M_LN2)));
  case VIR_OP_LOG: return over(s, s->x);
  case VIR_OP_LOG2: return over(s, vir_mul(b, s->x, num(s, M_LN2)));
  case VIR_OP_SIN: return times(s, vir_cos(b, s->x));
  case VIR_OP_COS: return times(s, vir_neg(b, vir_sin(b, s->x)));
  case VIR_OP_TAN: return times(s, one_plus_square(s, s->f));
  case VIR_OP_ASIN: return over(s, vir_sqrt(b, one_minus_square(s, s->x)));
  case VIR_OP_ACOS: return over(s, vir_neg(b, vir_sqrt(b, one_minus_square(s, s->x))));
  case VIR_OP_ATAN: return over(s, one_plus_square(s, s->x));
  case VIR_OP_SINH: return times(s, vir_cosh(b, s->x));
  case VIR_OP_COSH: return times(s, vir_sinh(b, s->x));
  case VIR_OP_TANH: return times(s, one_minus_square(s, s->f));
  case VIR_OP_CONVERT: return vir_is_real(s->x->type) ? vir_convert(b, s->g, s->x->type) : NULL;
  default: return NULL;
  }
}

/* Vectors and matrices */

/* Counted row by row. */
static vir_value *element_of(const step *s, vir_value *array, vir_value *index) {
  if (array->type->kind == VIR_TYPE_CVECTOR)
    return op2(s, VIR_OP_COMPONENT, array, index);
  uint64_t width = VIR_MAX(array->type->columns, 1);
  bool is_literal = vir_is_const(index);
  vir_value *row =
      is_literal ? vir_const(s->b, index->type, index->imm / width) : vir_build_imm(s->b, VIR_OP_DIV, index, width);
  vir_value *column =
      is_literal ? vir_const(s->b, index->type, index->imm % width) : vir_build_imm(s->b, VIR_OP_REM, index, width);
  return vir_build(s->b, VIR_OP_ELEMENT, VIR_VALUES(array, row, column));
}

/* The place of what an `element` gives, which is out of range if its row or its column is. */
static vir_value *flat_index(const step *s) {
  vir_builder *b = s->b;
  const vir_type *matrix = s->x->type;
  if (vir_is_const_below(s->y, matrix->rows) && vir_is_const_below(operand(s, 2), matrix->columns))
    return vir_const_u64(b, s->y->imm * matrix->columns + operand(s, 2)->imm);
  vir_value *row = vir_build_imm(b, VIR_OP_MIN, vir_convert(b, s->y, &vir_u32), matrix->rows);
  vir_value *column = vir_convert(b, operand(s, 2), &vir_u32);
  row = vir_select(b, vir_build_imm(b, VIR_OP_LT, column, matrix->columns), row, vir_const(b, &vir_u32, matrix->rows));
  column = vir_build_imm(b, VIR_OP_MIN, column, matrix->columns);
  return vir_add(b, vir_build_imm(b, VIR_OP_MUL, row, matrix->columns), column);
}

/* To the scalar operands from `first` on, the elements of `shares`. */
static void deal_out(const step *s, uint32_t first, vir_value *shares) {
  for (uint32_t i = first; i < s->old->args.count; i++)
    PASS(s, i, element_of(s, shares, vir_const_u64(s->b, i - first)));
}

static void solve_rule(const step *s) {
  bool has_dagger = s->old->op == VIR_OP_SOLVE_DAGGER;
  vir_value *share = op2(s, has_dagger ? VIR_OP_SOLVE : VIR_OP_SOLVE_DAGGER, s->x, s->g);
  PASS(s, 1, share);
  vir_value *opposite = vir_shaped_scale(s->b, num(s, -1), share);
  PASS(s, 0, op2(s, VIR_OP_OUTER, has_dagger ? s->f : opposite, conjugate(s, has_dagger ? opposite : s->f)));
}

static void solve_row_rule(const step *s) {
  vir_values right = vir_mapped_all(s->sweep->r, vir_values_after(s->old->args, 1));
  PASS(s, 0, times(s, vir_build(s->b, VIR_OP_CVECTOR, right)));
  for (uint32_t i = 0; i < right.count; i++)
    PASS(s, i + 1, vir_build(s->b, VIR_OP_SOLVE_ROW_ADJOINT, VIR_VALUES(s->x, vir_const_u64(s->b, i), s->g)));
}

static bool array_rule(const step *s) {
  switch (s->old->op) {
  case VIR_OP_CVECTOR: deal_out(s, 0, s->g); break;
  case VIR_OP_CMATRIX: deal_out(s, 2, s->g); break;
  case VIR_OP_SPARSE:
    for (uint32_t i = 0; i < s->old->args.count; i += 2)
      PASS(s, i + 1, element_of(s, s->g, operand(s, i)));
    break;
  case VIR_OP_COMPONENT: vir_pass_back_element(s->sweep, vir_arg(s->old, 0), s->y, s->g); break;
  case VIR_OP_ELEMENT: vir_pass_back_element(s->sweep, vir_arg(s->old, 0), flat_index(s), s->g); break;
  case VIR_OP_SCALE:
    PASS(s, 0, op2(s, VIR_OP_INNER, s->y, s->g));
    PASS(s, 1, vir_shaped_scale(s->b, conjugate(s, s->x), s->g));
    break;
  case VIR_OP_INNER:
    PASS(s, 0, vir_shaped_scale(s->b, conjugate(s, s->g), s->y));
    PASS(s, 1, vir_shaped_scale(s->b, s->g, s->x));
    break;
  case VIR_OP_OUTER:
    PASS(s, 0, op2(s, VIR_OP_MATVEC, s->g, conjugate(s, s->y)));
    PASS(s, 1, conjugate(s, op2(s, VIR_OP_MATVEC, conjugate(s, s->g), s->x)));
    break;
  case VIR_OP_MATVEC:
  case VIR_OP_MATMAT:
    PASS(s, 0, op2(s, s->old->op == VIR_OP_MATVEC ? VIR_OP_OUTER : VIR_OP_MATMAT, s->g, conjugate(s, s->y)));
    PASS(s, 1, op2(s, s->old->op, conjugate(s, s->x), s->g));
    break;
  case VIR_OP_SOLVE:
  case VIR_OP_SOLVE_DAGGER: solve_rule(s); break;
  case VIR_OP_SOLVE_ROW: solve_row_rule(s); break;
  default: return false;
  }
  return true;
}

static bool scalar_rule(const step *s) {
  switch (s->old->op) {
  case VIR_OP_ADD:
  case VIR_OP_SUM:
  case VIR_OP_SUPERPOSE:
    for (uint32_t i = 0; i < s->old->args.count; i++)
      PASS(s, i, s->g);
    break;
  case VIR_OP_SUB:
    PASS(s, 0, s->g);
    PASS(s, 1, vir_neg(s->b, s->g));
    break;
  case VIR_OP_FMA:
  case VIR_OP_MUL:
  case VIR_OP_DOT:
    PASS(s, 0, times(s, s->y));
    PASS(s, 1, times(s, s->x));
    if (s->old->op == VIR_OP_FMA)
      PASS(s, 2, s->g);
    break;
  case VIR_OP_PRODUCT: product_rule(s); break;
  case VIR_OP_DIV: quotient_rule(s); break;
  case VIR_OP_POWI: power_rule(s); break;
  case VIR_OP_ATAN2: angle_rule(s); break;
  case VIR_OP_COMPLEX:
    PASS(s, 0, s->g);
    if (vir_is_complex(s->g->type))
      PASS(s, 1, op1(s, VIR_OP_IMAG, s->g));
    break;
  case VIR_OP_MIN:
  case VIR_OP_MAX:
    PASS(s, 0, only_if(s, vir_eq(s->b, s->f, s->x), true));
    PASS(s, 1, only_if(s, vir_eq(s->b, s->f, s->x), false));
    break;
  case VIR_OP_SELECT:
    PASS(s, 1, only_if(s, s->x, true));
    PASS(s, 2, only_if(s, s->x, false));
    break;
  case VIR_OP_DEQUANTIZE: return dequantize_rule(s);
  default: return false;
  }
  return true;
}

/* Whether the result moves only by steps, between which its derivative is zero. */
static bool is_stepwise(const step *s) {
  vir_op op = s->old->op;
  bool converts_integer = vir_ops[op].rule == VIR_RULE_CONVERT && !vir_is_float(s->x->type);
  return op == VIR_OP_FLOOR || op == VIR_OP_CEIL || op == VIR_OP_TRUNC || op == VIR_OP_ROUND ||
         op == VIR_OP_ROUND_EVEN || vir_op_is(op, VIR_READS) || converts_integer;
}

void vir_apply_chain_rule(const vir_sweep *sweep, const vir_value *old, vir_value *g) {
  step s = {.sweep = sweep, .b = sweep->r->b, .old = old, .f = vir_mapped(sweep->r, old), .g = g};
  s.b->loc = old->loc;
  s.x = operand(&s, 0);
  s.y = old->args.count > 1 ? operand(&s, 1) : NULL;
  vir_value *share = only_share(&s);
  if (share)
    PASS(&s, 0, share);
  else if (!scalar_rule(&s) && !array_rule(&s) && !is_stepwise(&s))
    VIR_REFUSE(s.b->func, old, "a parameter reaches the result through this '%s', which has no gradient",
               vir_ops[old->op].name);
}
