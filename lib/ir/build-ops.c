/* The builder's functions for single ops. They are not inline, since passes call them in thousands of places. */
#include "ir/builder.h"

#define ARGS_1 x
#define ARGS_2 x, y
#define ARGS_3 x, y, z
#define VIR_OP(...)
#define VIR_LANE_OP(id, name, operands, ...)                                                                           \
  vir_value *vir_##name(vir_builder *b, VIR_PARAMS_##operands) {                                                       \
    return vir_build(b, VIR_OP_##id, VIR_VALUES(ARGS_##operands));                                                     \
  }
#include "ir/ops.def"

vir_value *vir_build_combining(vir_builder *b, vir_op op, vir_op combine, vir_values args) {
  return vir_emit(b, (vir_value){.op = op, .combine = combine, .args = args});
}

vir_value *vir_build_axis(vir_builder *b, vir_op op, unsigned axis) {
  return vir_emit(b, (vir_value){.op = op, .imm = axis});
}

vir_value *vir_build_imm(vir_builder *b, vir_op op, vir_value *x, uint64_t bits) {
  return vir_build(b, op, VIR_VALUES(x, vir_const(b, x->type, bits)));
}

static vir_value *retype(vir_builder *b, vir_op op, vir_value *x, const vir_type *type) {
  return x->type == type ? x : vir_build_typed(b, op, type, VIR_VALUES(x));
}

vir_value *vir_convert(vir_builder *b, vir_value *x, const vir_type *lane_type) {
  return retype(b, VIR_OP_CONVERT, x, vir_vector_type(b->context, lane_type, x->type->lanes));
}

vir_value *vir_bitcast(vir_builder *b, vir_value *x, const vir_type *lane_type) {
  return retype(b, VIR_OP_BITCAST, x, vir_vector_type(b->context, lane_type, x->type->lanes));
}

vir_value *vir_splat(vir_builder *b, vir_value *x, uint32_t lanes) {
  const vir_type *type = vir_vector_type(b->context, vir_lane_type(x->type), lanes);
  return vir_is_const(x) ? vir_const(b, type, x->imm) : retype(b, VIR_OP_SPLAT, x, type);
}

vir_value *vir_view(vir_builder *b, vir_value *buffer, const vir_type *element) {
  return retype(b, VIR_OP_VIEW, buffer, vir_buffer_type(b->context, element));
}

vir_value *vir_shared(vir_builder *b, const vir_type *element, uint32_t count) {
  return vir_build_typed(b, VIR_OP_SHARED, vir_buffer_type(b->context, element), VIR_VALUES(vir_const_u32(b, count)));
}

vir_value *vir_join_words(vir_builder *b, vir_value *low, vir_value *high, const vir_type *lane_type) {
  const vir_type *type = vir_vector_type(b->context, lane_type, low->type->lanes);
  return vir_build_typed(b, VIR_OP_JOIN_WORDS, type, VIR_VALUES(low, high));
}

vir_value *vir_extract(vir_builder *b, vir_value *vector, vir_value *lane) {
  return vir_build(b, VIR_OP_EXTRACT, VIR_VALUES(vector, lane));
}

vir_value *vir_reduce(vir_builder *b, vir_op combine, vir_value *vector) {
  return vir_build_combining(b, VIR_OP_REDUCE, combine, VIR_VALUES(vector));
}

vir_value *vir_iota(vir_builder *b, const vir_type *type) {
  return vir_build_typed(b, VIR_OP_IOTA, type, VIR_NO_VALUES);
}

vir_value *vir_len(vir_builder *b, vir_value *buffer) { return vir_build(b, VIR_OP_LEN, VIR_VALUES(buffer)); }

vir_value *vir_load(vir_builder *b, vir_value *buffer, vir_value *index) {
  return vir_build(b, VIR_OP_LOAD, VIR_VALUES(buffer, index));
}

vir_value *vir_store(vir_builder *b, vir_value *buffer, vir_value *index, vir_value *value) {
  return vir_build(b, VIR_OP_STORE, VIR_VALUES(buffer, index, value));
}

vir_value *vir_trap(vir_builder *b, vir_value *value, const char *text) {
  return vir_emit(b, (vir_value){.op = VIR_OP_TRAP, .args = VIR_VALUES(value), .text = text});
}

vir_value *vir_build_divide_up(vir_builder *b, vir_value *x, uint32_t y) {
  vir_value *whole = vir_build_imm(b, VIR_OP_DIV, x, y);
  return vir_add(b, whole, vir_build_imm(b, VIR_OP_MIN, vir_build_imm(b, VIR_OP_REM, x, y), 1));
}
