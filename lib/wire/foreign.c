/* What a file may hold but vir cannot run. It becomes a `foreign` op, so that the program can still be printed. */
#include "wire/reader.h"

vir_value *vir_wire_foreign(wire_reader *r, const vir_type *type, vir_values operands, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = vir_vformat(&r->file->module->arena, format, arguments);
  va_end(arguments);
  r->has_foreign = true;
  return vir_emit(r->b, (vir_value){.op = VIR_OP_FOREIGN, .type = type, .args = operands, .text = text});
}

vir_value *vir_wire_foreign_extension(wire_reader *r, const vir_type *type, wire_string kind, wire_string payload) {
  static const char digits[] = "0123456789abcdef";
  vir_arena *scratch = &r->b->context->scratch;
  char *hex = VIR_NEW(scratch, char, 2 * payload.size + 1);
  for (size_t i = 0; i < payload.size; i++) {
    hex[2 * i] = digits[payload.bytes[i] >> 4];
    hex[2 * i + 1] = digits[payload.bytes[i] & 0xf];
  }
  return vir_wire_foreign(r, type, VIR_NO_VALUES, "extension %s [%s]", vir_string_to_name(scratch, kind), hex);
}

vir_value *vir_wire_mistyped(wire_reader *r, const vir_type *type, vir_values operands, const char *what) {
  if (r->has_foreign)
    return vir_wire_foreign(r, type, operands, "%s", what);
  const char *types = "";
  for (uint32_t i = 0; i < operands.count; i++) {
    const vir_value *operand = operands.items[i];
    types = vir_format(&r->b->context->scratch, "%s%s%s", types, i ? " and " : "",
                       vir_is_tail(operand) ? "raw bytes" : operand->type->name);
  }
  const char *fault = vir_format(&r->file->module->arena, "%s does not take %s", what, types);
  if (!r->has_unchecked)
    WIRE_REFUSE(r, WIRE_BAD_TYPE, "%s", fault);
  vir_trap(r->b, vir_const_u32(r->b, 0), fault);
  return type == &vir_void ? NULL : vir_const(r->b, type, 0);
}
