/* The shaped types, and the values that several passes build. */
#include "ir/shape.h"

#include <inttypes.h>

const vir_type vir_unknown = {.kind = VIR_TYPE_UNKNOWN, .name = "?", .lanes = 1};

static const vir_type *shaped_type(vir_context *context, vir_type_kind kind, const char *name, const vir_type *real,
                                   uint64_t rows, uint64_t columns) {
  vir_type type = {.kind = kind, .name = name, .lanes = 1, .element = real, .rows = rows, .columns = columns};
  return vir_intern_type(context, type);
}

const vir_type *vir_complex_type(vir_context *context, const vir_type *real) {
  return shaped_type(context, VIR_TYPE_COMPLEX, real == &vir_f32 ? "complex<f32>" : "complex<f64>", real, 1, 1);
}

const vir_type *vir_cvector_type(vir_context *context, const vir_type *real, uint64_t length) {
  const char *name = vir_format(&context->scratch, "cvector<%s, %" PRIu64 ">", real->name, length);
  return shaped_type(context, VIR_TYPE_CVECTOR, name, real, length, 1);
}

const vir_type *vir_cmatrix_type(vir_context *context, const vir_type *real, uint64_t rows, uint64_t columns) {
  const char *name = vir_format(&context->scratch, "cmatrix<%s, %" PRIu64 ", %" PRIu64 ">", real->name, rows, columns);
  return shaped_type(context, VIR_TYPE_CMATRIX, name, real, rows, columns);
}

uint32_t vir_reals_in(vir_values values) {
  uint64_t count = 0;
  for (uint32_t i = 0; i < values.count; i++)
    count += vir_part_count(values.items[i]->type);
  return (uint32_t)VIR_MIN(count, UINT32_MAX);
}

bool vir_is_flat_input(const vir_func *model, const vir_value *input) {
  const vir_value *index = vir_arg(input, 0);
  uint64_t end = input->op == VIR_OP_COLUMN ? model->info.columns : model->info.parameters;
  return input->op != VIR_OP_PARAMETERS && !input->parent->owner && vir_is_const_below(index, end + 1) &&
         vir_part_count(input->type) <= end - index->imm;
}

void vir_need_countable(const vir_func *func, const vir_value *inst, const vir_type *type) {
  uint64_t count = 0;
  if (__builtin_mul_overflow(type->rows, type->columns, &count))
    VIR_REFUSE(func, inst, "%s has more elements than a u64 can count", type->name);
}

static void need_computable(const vir_func *func, const vir_value *value) {
  const vir_type *type = value->type;
  if (VIR_MAX(type->rows, type->columns) > VIR_MAX_ELEMENTS || type->rows * type->columns > VIR_MAX_ELEMENTS)
    VIR_REFUSE(func, value, "%s is too large to compute; the limit is %d elements", type->name, VIR_MAX_ELEMENTS);
}

static void check_size(const vir_value *inst, void *data) { need_computable(data, inst); }

void vir_need_computable_shapes(const vir_func *func) {
  vir_values params = func->body->region->params;
  for (uint32_t i = 0; i < params.count; i++)
    need_computable(func, params.items[i]);
  vir_walk(func->body->region, check_size, (void *)func);
}

vir_value *vir_promote(vir_builder *b, vir_value *x, const vir_type *type) {
  if (!vir_is_complex(type) || !vir_is_real(x->type))
    return x;
  return vir_build(b, VIR_OP_COMPLEX, VIR_VALUES(x, vir_const(b, x->type, 0)));
}

vir_value *vir_shaped_zero(vir_builder *b, const vir_type *type) {
  if (vir_is_array(type))
    return vir_build_typed(b, VIR_OP_SPARSE, type, VIR_NO_VALUES);
  return vir_promote(b, vir_const(b, vir_is_complex(type) ? type->element : type, 0), type);
}

vir_value *vir_shaped_add(vir_builder *b, vir_value *x, vir_value *y) {
  return vir_build(b, vir_is_array(x->type) ? VIR_OP_SUPERPOSE : VIR_OP_ADD, VIR_VALUES(x, y));
}

vir_value *vir_shaped_scale(vir_builder *b, vir_value *factor, vir_value *x) {
  return vir_build(b, vir_is_array(x->type) ? VIR_OP_SCALE : VIR_OP_MUL, VIR_VALUES(factor, x));
}
