/* Shaped values: complex numbers, and vectors and matrices of them. A real is a plain f32 or f64.
 *
 * Until infer-shapes has run on a function, an op that touches one has the type `?`, or the type that it declares. From
 * then on the builder applies the rules here as it does any other. */
#ifndef VIR_IR_SHAPE_H
#define VIR_IR_SHAPE_H

#include "ir/builder.h"

enum {
  VIR_MAX_ELEMENTS = 1 << 16,    /* Of a vector or a matrix that is to be computed. */
  VIR_EVENT_ROUNDING = 64,       /* A cache has room for a multiple of this many events. */
  VIR_MAX_MODEL_INPUTS = 1 << 20 /* Columns, or parameters. */
};

/* `real` is f32 or f64. */
const vir_type *vir_complex_type(vir_context *context, const vir_type *real);
const vir_type *vir_cvector_type(vir_context *context, const vir_type *real, uint64_t length);
const vir_type *vir_cmatrix_type(vir_context *context, const vir_type *real, uint64_t rows, uint64_t columns);

static inline bool vir_is_real(const vir_type *type) { return type == &vir_f32 || type == &vir_f64; }
static inline bool vir_is_complex(const vir_type *type) { return type->kind == VIR_TYPE_COMPLEX; }
static inline bool vir_is_shaped_scalar(const vir_type *type) { return vir_is_real(type) || vir_is_complex(type); }
/* A vector or a matrix. */
static inline bool vir_is_array(const vir_type *type) { return vir_is_shaped(type) && !vir_is_complex(type); }

/* The real type that a real or a shaped value is made of, and NULL for any other. */
static inline const vir_type *vir_precision_of(const vir_type *type) {
  if (vir_is_shaped(type))
    return type->element;
  return vir_is_real(type) ? type : NULL;
}

/* These two are for types within VIR_MAX_ELEMENTS. The parts are the reals, with each element's real part first. */
static inline uint32_t vir_element_count(const vir_type *type) { return (uint32_t)(type->rows * type->columns); }
static inline uint32_t vir_part_count(const vir_type *type) {
  if (type->kind == VIR_TYPE_COOP)
    return (uint32_t)(type->rows * type->columns);
  return vir_is_shaped(type) ? 2 * vir_element_count(type) : type->lanes;
}

uint32_t vir_reals_in(vir_values values);

/* The results of a model that are values of an event: its root, or all if it tabulates. */
static inline vir_values vir_tabulated(const vir_func *model) {
  vir_values results = model->body->region->last->args;
  return (vir_values){results.items, model->info.tabulates ? results.count : 1};
}

/* Whether a `column` or a `parameter` is as flatten-models leaves it: at the top level, and with a literal in range. */
bool vir_is_flat_input(const vir_func *model, const vir_value *input);

/* The text of the trap at a singular matrix. */
static inline const char *vir_singular_text(bool names_event) {
  return names_event ? "the matrix of event {} is singular" : "the matrix is singular";
}

/* Whether the op is one for shaped values, or takes or gives one, or a `?`. */
static inline bool vir_touches_shapes(const vir_value *inst) {
  for (uint32_t i = 0; i < inst->args.count; i++)
    if (vir_may_be_shaped(vir_arg(inst, i)->type))
      return true;
  return vir_op_is(inst->op, VIR_SHAPED);
}

/* The result type of such an op, if it is VIR_SHAPED or arithmetic. Refuses it if it breaks the op's rule. */
const vir_type *vir_shape_rule(const vir_func *func, const vir_value *inst);

/* Refuses a matrix whose elements a u64 cannot count. */
void vir_need_countable(const vir_func *func, const vir_value *inst, const vir_type *type);
/* Refuses a function with a value past VIR_MAX_ELEMENTS. */
void vir_need_computable_shapes(const vir_func *func);

/* An operand that is a literal by the op's rule, such as a column's number. */
static inline vir_value *vir_const_u64(vir_builder *b, uint64_t value) { return vir_const(b, &vir_u64, value); }

/* `x` as a complex number if `type` is one and `x` is real. Otherwise `x`. */
vir_value *vir_promote(vir_builder *b, vir_value *x, const vir_type *type);
/* The zero of a real or shaped type. */
vir_value *vir_shaped_zero(vir_builder *b, const vir_type *type);
/* x + y, or x times a scalar, for scalars and arrays alike. */
vir_value *vir_shaped_add(vir_builder *b, vir_value *x, vir_value *y);
vir_value *vir_shaped_scale(vir_builder *b, vir_value *factor, vir_value *x);

#endif
