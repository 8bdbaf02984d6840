/* The public questions about a type. */
#include "ir/number.h"
#include "ir/op.h"

/* NULL answers as void does. */
static const vir_type *known(const vir_type *type) { return type ? type : &vir_void; }

vir_type_kind vir_type_get_kind(const vir_type *type) { return known(type)->kind; }
const char *vir_type_get_name(const vir_type *type) { return known(type)->name; }
uint64_t vir_type_get_bits(const vir_type *type) { return known(type)->bits; }
uint32_t vir_type_get_lanes(const vir_type *type) { return known(type)->lanes; }
const vir_type *vir_type_get_element(const vir_type *type) { return known(type)->element; }
uint64_t vir_type_get_buffer_size(const vir_type *type, uint32_t count) { return vir_size_of(known(type), count); }

bool vir_type_is_quant(const vir_type *type) { return vir_is_quant(known(type)); }

bool vir_type_is_real(const vir_type *type) {
  type = known(type);
  return type->kind == VIR_TYPE_FLOAT || type->kind == VIR_TYPE_QUANT_FIXED || type->kind == VIR_TYPE_QUANT_FLOAT;
}

bool vir_type_is_integral(const vir_type *type) {
  type = known(type);
  return type->kind == VIR_TYPE_BOOL || type->kind == VIR_TYPE_INT || type->kind == VIR_TYPE_QUANT_INT;
}

bool vir_type_is_signed(const vir_type *type) { return vir_type_is_integral(type) && type->is_signed; }
bool vir_type_is_unsigned(const vir_type *type) { return vir_type_is_integral(type) && !type->is_signed; }

const vir_type *vir_type_get_unsigned(const vir_type *type) {
  type = known(type);
  return type->kind == VIR_TYPE_INT && type->is_signed ? vir_int_type(type->bits, false) : NULL;
}

int64_t vir_type_get_size(const vir_type *type) {
  type = known(type);
  if (vir_is_bool(type))
    return type->lanes;
  return type->bits && type->bits % 8 == 0 && !vir_is_quant(type) ? (int64_t)(type->bits / 8) : -1;
}

size_t vir_type_get_shape(const uint32_t **extents, const vir_type *type) {
  type = known(type);
  if (extents)
    *extents = &type->lanes;
  return type->kind == VIR_TYPE_VECTOR;
}

bool vir_type_get_limits(uint64_t *least, uint64_t *greatest, const vir_type *type) {
  type = known(type);
  if (!least || !greatest)
    return false;
  if (type->kind == VIR_TYPE_INT) {
    *least = vir_identity(VIR_OP_MAX, type);
    *greatest = vir_identity(VIR_OP_MIN, type);
  } else if (type == &vir_f32 || type == &vir_f64) {
    /* The finite numbers next to the infinities. */
    *least = vir_identity(VIR_OP_MAX, type) - 1;
    *greatest = vir_identity(VIR_OP_MIN, type) - 1;
  } else {
    return false;
  }
  return true;
}

const char *vir_type_get_print_format(const vir_type *type) {
  type = known(type);
  if (vir_type_is_real(type))
    return type == &vir_f64 ? "%.12f" : "%f";
  if (type->kind != VIR_TYPE_INT)
    return vir_type_is_integral(type) ? "%d" : NULL;
  if (type->bits == 64)
    return type->is_signed ? "%lld" : "%llu";
  if (type->bits == 32)
    return type->is_signed ? "%d" : "%u";
  return type->is_signed ? "%hd" : "%hu";
}
