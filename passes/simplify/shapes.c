/* The rules that take a shaped value apart again, so that each piece keeps the class of its own. */
#include "ir/shape.h"
#include "passes/simplify/rules.h"

static vir_value *listed_element(vir_builder *b, const vir_value *inst) {
  const vir_value *array = vir_arg(inst, 0);
  const vir_value *row = vir_arg(inst, 1);
  const vir_value *column = inst->op == VIR_OP_ELEMENT ? vir_arg(inst, 2) : vir_const_u32(b, 0);
  if (!vir_is_const_below(row, array->type->rows) || !vir_is_const_below(column, array->type->columns))
    return NULL;
  if (array->op == VIR_OP_CVECTOR)
    return vir_promote(b, vir_arg(array, (uint32_t)row->imm), inst->type);
  if (array->op == VIR_OP_CMATRIX)
    return vir_promote(b, vir_arg(array, (uint32_t)(2 + row->imm * array->type->columns + column->imm)), inst->type);
  return NULL;
}

/* `part` is 0 for the real part and 1 for the other. */
static vir_value *part_of(vir_builder *b, vir_value *z, uint32_t part) {
  if (vir_is_real(z->type))
    return part ? vir_const(b, z->type, 0) : z;
  return z->op == VIR_OP_COMPLEX || z->op == VIR_OP_CONSTANT ? vir_arg(z, part) : NULL;
}

vir_value *vir_apply_shape_rules(vir_builder *b, const vir_value *inst) {
  switch (inst->op) {
  case VIR_OP_CONSTANT: return vir_is_real(inst->type) ? vir_arg(inst, 0) : NULL;
  case VIR_OP_REAL:
  case VIR_OP_IMAG: return part_of(b, vir_arg(inst, 0), inst->op == VIR_OP_IMAG);
  case VIR_OP_COMPONENT:
  case VIR_OP_ELEMENT: return listed_element(b, inst);
  default: return NULL;
  }
}
