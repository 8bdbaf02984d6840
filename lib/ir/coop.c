#include "ir/coop.h"

#include <inttypes.h>

#define REFUSE(func, inst, format, ...) VIR_REFUSE(func, inst, "'%s' " format, vir_ops[(inst)->op].name, __VA_ARGS__)

const char *const vir_coop_use_names[] = {"left", "right", "sum"};

const vir_type *vir_coop_type(vir_context *context, const vir_type *element, uint32_t rows, uint32_t columns,
                              vir_coop_use use) {
  const char *name =
      vir_format(&context->scratch, "coop<%s, %s, %u, %u>", vir_coop_use_names[use], element->name, rows, columns);
  return vir_intern_type(context, (vir_type){VIR_TYPE_COOP, name, .lanes = 1, .element = element, .rows = rows,
                                             .columns = columns, .use = use});
}

static const vir_type *matrix_of(const vir_value *access) {
  return (access->op == VIR_OP_COOP_LOAD ? access : vir_arg(access, VIR_COOP_STORED))->type;
}

static uint32_t bytes_in_line(const vir_type *matrix, bool by_columns) {
  return (uint32_t)((by_columns ? matrix->rows : matrix->columns) * matrix->element->bits / 8);
}

static uint32_t length_of(const vir_value *shared) { return (uint32_t)vir_arg(shared, 0)->imm; }

vir_coop_place vir_coop_place_of(const vir_value *access) {
  const vir_value *shared = vir_arg(access, VIR_COOP_BUFFER);
  vir_coop_place place = {matrix_of(access), vir_arg(access, VIR_COOP_BY_COLUMNS)->imm,
                          .stride = (uint32_t)vir_arg(access, VIR_COOP_STRIDE)->imm};
  uint32_t size = (uint32_t)shared->type->element->bits / 8;
  uint32_t line = bytes_in_line(place.matrix, place.by_columns);
  place.alignment = VIR_MIN(line, VIR_COOP_ALIGNMENT) / size;
  place.extent = ((place.by_columns ? place.matrix->columns : place.matrix->rows) - 1) * place.stride + line / size;
  place.last = (uint32_t)(length_of(shared) - place.extent) & -place.alignment;
  return place;
}

static bool has_words(const vir_value *buffer) {
  const vir_type *element = buffer->type->element;
  return vir_is_number(element) && vir_lane_type(element)->bits == 32 && element->lanes != 3 && element->lanes <= 4;
}

static void check_access(const vir_func *func, const vir_value *access) {
  const vir_value *shared = vir_arg(access, VIR_COOP_BUFFER);
  const vir_value *stride = vir_arg(access, VIR_COOP_STRIDE);
  const vir_value *by_columns = vir_arg(access, VIR_COOP_BY_COLUMNS);
  if (!vir_is_coop(matrix_of(access)))
    REFUSE(func, access, "moves a cooperative matrix, not %s", matrix_of(access)->name);
  if (shared->op != VIR_OP_SHARED || !has_words(shared))
    REFUSE(func, access, "needs %s", "a 'shared' of numbers of 32 bits, or of vectors of 2 or 4 of them");
  if (vir_arg(access, VIR_COOP_INDEX)->type != &vir_u32 || stride->type != &vir_u32 || !vir_is_const(stride) ||
      by_columns->type != &vir_bool || !vir_is_const(by_columns))
    REFUSE(func, access, "needs %s", "a u32 index, and then a literal u32 and a literal bool");
  vir_coop_place place = vir_coop_place_of(access);
  uint32_t line = bytes_in_line(place.matrix, place.by_columns);
  if (!place.alignment || place.stride % place.alignment)
    REFUSE(func, access, "has lines of %u bytes, so they must be whole elements and a multiple of %u bytes apart", line,
           VIR_MIN(line, VIR_COOP_ALIGNMENT));
  if (access->op == VIR_OP_COOP_STORE && place.stride * shared->type->element->bits / 8 < line)
    REFUSE(func, access, "has lines of %u bytes, which overlap", line);
  if (place.extent > length_of(shared))
    REFUSE(func, access, "reaches over %" PRIu64 " elements, but the buffer has %u", place.extent, length_of(shared));
}

/* Returns the operand's type. `element` may be NULL for any. */
static const vir_type *need_matrix(const vir_func *func, const vir_value *inst, uint32_t index, vir_coop_use use,
                                   const vir_type *element) {
  const vir_type *type = vir_arg(inst, index)->type;
  if (!vir_is_coop(type) || type->use != use || (element && type->element != element))
    REFUSE(func, inst, "needs coop<%s, %s, ...> as operand %u, but it is %s", vir_coop_use_names[use],
           element ? element->name : "...", index + 1, type->name);
  return type;
}

static void need_fit(const vir_func *func, const vir_value *inst, bool holds, const vir_type *x, const vir_type *y) {
  if (!holds)
    REFUSE(func, inst, "has %s and %s, whose sides do not fit", x->name, y->name);
}

static const vir_type *product_type(const vir_func *func, const vir_value *inst) {
  const vir_type *left = need_matrix(func, inst, 0, VIR_COOP_LEFT, &vir_i8);
  const vir_type *right = need_matrix(func, inst, 1, VIR_COOP_RIGHT, &vir_i8);
  const vir_type *sum = need_matrix(func, inst, 2, VIR_COOP_SUM, &vir_i32);
  need_fit(func, inst, left->columns == right->rows, left, right);
  need_fit(func, inst, left->rows == sum->rows, left, sum);
  need_fit(func, inst, right->columns == sum->columns, right, sum);
  return sum;
}

static const vir_type *elementwise_type(const vir_func *func, const vir_value *inst) {
  const vir_type *x = need_matrix(func, inst, 0, VIR_COOP_SUM, NULL);
  const vir_type *y = need_matrix(func, inst, 1, VIR_COOP_SUM, &vir_f32);
  need_fit(func, inst, x->rows == y->rows && x->columns == y->columns, x, y);
  return y;
}

const vir_type *vir_coop_rule(const vir_func *func, const vir_value *inst) {
  if (func->kind != VIR_KERNEL)
    REFUSE(func, inst, "cannot stand in a %s", vir_func_kind_name(func->kind));
  switch (inst->op) {
  case VIR_OP_COOP_ZERO:
    if (!vir_is_coop(inst->type) || inst->type->use != VIR_COOP_SUM)
      REFUSE(func, inst, "gives coop<sum, ...>, not %s", inst->type->name);
    return inst->type;
  case VIR_OP_COOP_LOAD: check_access(func, inst); return inst->type;
  case VIR_OP_COOP_STORE: check_access(func, inst); return &vir_void;
  case VIR_OP_COOP_MADD: return product_type(func, inst);
  default: return elementwise_type(func, inst);
  }
}
