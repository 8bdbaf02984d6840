/* Expressions. */
#include "ir/number.h"
#include "wire/write/writer.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const vir_type *static_type(const vir_type *type) {
  if (vir_is_int(type))
    return type->is_signed ? &vir_i32 : &vir_u32;
  return vir_is_float(type) ? &vir_f32 : type;
}

static void close_nodes(wire_writer *w, unsigned depth) { w->depth = depth; }

static void open_cast(wire_writer *w, const vir_type *type) {
  vir_open_expression(w, WIRE_CAST);
  vir_put_u8(w, type == &vir_bool ? WIRE_TYPE_BOOL : vir_wire_type_tag(type));
}

/* It rounds or wraps to `type`, and gives the static type of that. */
static void open_conversion(wire_writer *w, const vir_type *type) {
  open_cast(w, static_type(type));
  if (static_type(type) != type)
    open_cast(w, type);
}

static void open_operator(wire_writer *w, vir_op op, bool on_bools) {
  vir_open_expression(w, vir_ops[op].operands == 1 ? WIRE_UNARY : WIRE_BINARY);
  vir_put_u8(w, vir_wire_operator_tag(op, on_bools));
}

void vir_put_variable(wire_writer *w, const char *name) {
  vir_open_expression(w, WIRE_VARIABLE);
  vir_put_string(w, name);
  vir_close_node(w);
}

/* vyre's own writer would drop the sign of a zero. */
static void open_float(wire_writer *w, double value) {
  if (fabs(value) < FLT_MIN && signbit(value))
    open_operator(w, VIR_OP_NEG, false);
  vir_open_expression(w, WIRE_LITERAL_F32);
  value = isnan(value) ? NAN : value;
  vir_put_u32(w, fabs(value) < FLT_MIN ? 0 : (uint32_t)vir_float_bits(&vir_f32, value));
}

void vir_put_literal(wire_writer *w, const vir_type *type, uint64_t bits) {
  unsigned depth = w->depth;
  if (vir_is_float(type)) {
    open_float(w, vir_float_value(type, bits));
  } else if (type == &vir_bool) {
    vir_open_expression(w, WIRE_LITERAL_BOOL);
    vir_put_u8(w, bits != 0);
  } else {
    vir_open_expression(w, type->is_signed ? WIRE_LITERAL_I32 : WIRE_LITERAL_U32);
    vir_put_u32(w, (uint32_t)(type->is_signed ? (uint64_t)vir_sign_extend(type, bits) : bits));
  }
  close_nodes(w, depth);
}

void vir_put_value(wire_writer *w, const vir_value *value) {
  if (vir_is_const(value))
    vir_put_literal(w, value->type, value->imm);
  else if (w->values[value->id].variable)
    vir_put_variable(w, w->values[value->id].variable);
  else
    vir_put_definition(w, value);
}

void vir_put_disguised(wire_writer *w, const vir_value *literal) {
  open_operator(w, VIR_OP_MAX, false);
  vir_put_value(w, literal);
  vir_put_value(w, literal);
  vir_close_node(w);
}

static void put_operands(wire_writer *w, const vir_value *inst, uint32_t first) {
  for (uint32_t i = first; i < inst->args.count; i++)
    vir_put_value(w, vir_arg(inst, i));
}

/* Memory */

/* A narrow integer is loaded as raw bytes, which only a cast to U32 takes rightly. */
static void open_load(wire_writer *w, const wire_slot *slot) {
  const vir_type *type = slot->element;
  if (type->bits < 32 && type->is_signed && vir_is_int(type))
    open_conversion(w, type);
  if (type->bits < 32)
    open_cast(w, vir_is_float(type) ? &vir_f32 : &vir_u32);
  vir_open_expression(w, WIRE_LOAD);
  vir_put_string(w, slot->param.info.name);
}

void vir_put_scalar(wire_writer *w, wire_slot *slot, const vir_type *type) {
  unsigned depth = w->depth;
  slot->element = slot->param.info.type;
  if (type == &vir_bool)
    open_cast(w, &vir_bool);
  open_load(w, slot);
  vir_put_literal(w, &vir_u32, 0);
  close_nodes(w, depth);
}

void vir_put_stored(wire_writer *w, const vir_value *value) {
  unsigned depth = w->depth;
  if (static_type(value->type) != value->type)
    open_cast(w, value->type);
  vir_put_value(w, value);
  close_nodes(w, depth);
}

static void open_atomic(wire_writer *w, const vir_value *inst) {
  vir_open_expression(w, WIRE_ATOMIC);
  vir_put_u8(w, vir_wire_atomic_tag(inst->op, inst->combine));
  vir_put_u8(w, WIRE_SEQUENTIAL);
  vir_put_string(w, vir_slot_of(w, vir_arg(inst, 0))->param.info.name);
  vir_put_value(w, vir_arg(inst, 1));
  vir_put_u8(w, inst->op == VIR_OP_ATOMIC_CAS);
  put_operands(w, inst, 2);
}

/* Ops */

/* The reader keeps an extension as the text "extension KIND [HEX]". Of other foreign things it keeps too little. */
void vir_put_extension(wire_writer *w, const vir_value *inst) {
  static const char prefix[] = "extension ";
  const char *hex = strrchr(inst->text, '[');
  size_t digits = hex ? strspn(++hex, "0123456789abcdef") : 0;
  const char *kind = strncmp(inst->text, prefix, strlen(prefix)) == 0 ? inst->text + strlen(prefix) : NULL;
  if (!kind || !hex || hex - 2 < kind || digits % 2 || strcmp(hex + digits, "]") != 0 || inst->args.count)
    VIR_CANNOT_EXPRESS(w->kernel, inst, "this 'foreign' op again, since vir keeps only its name: %s", inst->text);
  vir_put_string(w, vir_copy_bytes(w->scratch, kind, (size_t)(hex - 2 - kind)));
  vir_put_u32(w, (uint32_t)(digits / 2));
  for (; *hex != ']'; hex += 2)
    vir_put_u8(w, (unsigned)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16));
}

/* As vyre's validator sees it, which looks through casts. */
static bool is_literal_zero(const wire_writer *w, const vir_value *x) {
  while ((x->op == VIR_OP_CONVERT || x->op == VIR_OP_BITCAST) && !w->values[x->id].variable)
    x = vir_arg(x, 0);
  return vir_is_const(x) && (vir_is_float(x->type) ? fabs(vir_float_value(x->type, x->imm)) < FLT_MIN : x->imm == 0);
}

static void open_by_operator(wire_writer *w, const vir_value *inst) {
  bool on_bools = vir_ops[inst->op].rule == VIR_RULE_BITS && inst->type == &vir_bool;
  if (!vir_wire_operator_tag(inst->op, on_bools))
    VIR_CANNOT_EXPRESS(w->kernel, inst, "'%s'", vir_ops[inst->op].name);
  open_operator(w, inst->op, on_bools);
  vir_put_value(w, vir_arg(inst, 0));
  if ((inst->op == VIR_OP_DIV || inst->op == VIR_OP_REM) && is_literal_zero(w, vir_arg(inst, 1)))
    vir_put_disguised(w, vir_arg(inst, 1));
  else
    put_operands(w, inst, 1);
}

static void open_id(wire_writer *w, wire_expression tag, const vir_value *inst) {
  vir_open_expression(w, tag);
  vir_put_u8(w, (unsigned)inst->imm);
}

static void open_with_operands(wire_writer *w, wire_expression tag, const vir_value *inst) {
  vir_open_expression(w, tag);
  if (inst->op == VIR_OP_SUBGROUP_REDUCE)
    vir_put_u8(w, vir_wire_reduction_tag(inst->combine));
  put_operands(w, inst, 0);
}

void vir_put_definition(wire_writer *w, const vir_value *inst) {
  unsigned depth = w->depth;
  switch (inst->op) {
  case VIR_OP_GLOBAL_ID: open_id(w, WIRE_INVOCATION_ID, inst); break;
  case VIR_OP_GROUP_ID: open_id(w, WIRE_WORKGROUP_ID, inst); break;
  case VIR_OP_LOCAL_ID: open_id(w, WIRE_LOCAL_ID, inst); break;
  case VIR_OP_SELECT: open_with_operands(w, WIRE_SELECT, inst); break;
  case VIR_OP_FMA: open_with_operands(w, WIRE_FMA, inst); break;
  case VIR_OP_BALLOT: open_with_operands(w, WIRE_SUBGROUP_BALLOT, inst); break;
  case VIR_OP_SHUFFLE: open_with_operands(w, WIRE_SUBGROUP_SHUFFLE, inst); break;
  case VIR_OP_SUBGROUP_REDUCE: open_with_operands(w, WIRE_SUBGROUP_REDUCE, inst); break;
  case VIR_OP_ATOMIC:
  case VIR_OP_ATOMIC_SWAP:
  case VIR_OP_ATOMIC_CAS: open_atomic(w, inst); break;
  case VIR_OP_CONVERT:
  case VIR_OP_BITCAST:
    open_conversion(w, inst->type);
    put_operands(w, inst, 0);
    break;
  case VIR_OP_LOAD:
    open_load(w, vir_slot_of(w, vir_arg(inst, 0)));
    put_operands(w, inst, 1);
    break;
  case VIR_OP_FOREIGN:
    vir_open_expression(w, WIRE_OPAQUE_EXPRESSION);
    vir_put_extension(w, inst);
    break;
  case VIR_OP_LEN:
    vir_open_expression(w, WIRE_BUFFER_LENGTH);
    vir_put_string(w, vir_slot_of(w, vir_arg(inst, 0))->param.info.name);
    break;
  default: open_by_operator(w, inst);
  }
  close_nodes(w, depth);
}
