#include "ir/type.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
#define INTEGERS(X, bits) X(u##bits, INT, bits, false) X(i##bits, INT, bits, true)
#define SCALAR_TYPES(X) \
  X(bool, BOOL, 1, false) \
  INTEGERS(X, 32) INTEGERS(X, 64) INTEGERS(X, 16) INTEGERS(X, 8) \
  INTEGERS(X, 7) INTEGERS(X, 6) INTEGERS(X, 5) INTEGERS(X, 4) INTEGERS(X, 3) INTEGERS(X, 2) INTEGERS(X, 1) \
  X(f32, FLOAT, 32, false)   X(f64, FLOAT, 64, false)   X(f16, FLOAT, 16, false) X(bf16, FLOAT, 16, false) \
  X(f8e4m3, FLOAT, 8, false) X(f8e5m2, FLOAT, 8, false) X(e8m0, FLOAT, 8, false) \
  X(fp4, FLOAT, 4, false)    X(nf4, FLOAT, 4, false)
/* clang-format on */

#define DEFINE(id, kind_, bits_, sign)                                                                                 \
  const vir_type vir_##id = {.kind = VIR_TYPE_##kind_, .name = #id, .bits = (bits_), .is_signed = (sign), .lanes = 1};
#define ADDRESS(id, ...) &vir_##id,
SCALAR_TYPES(DEFINE)
static const vir_type *const scalars[] = {SCALAR_TYPES(ADDRESS)};

const vir_type vir_void = {.kind = VIR_TYPE_VOID, .name = "void", .lanes = 1};

const vir_type *vir_scalar_type_named(const char *name, size_t length) {
  for (size_t i = 0; i < VIR_COUNT(scalars); i++)
    if (strlen(scalars[i]->name) == length && memcmp(scalars[i]->name, name, length) == 0)
      return scalars[i];
  return NULL;
}

const vir_type *vir_int_type(uint64_t bits, bool is_signed) {
  for (size_t i = 0; i < VIR_COUNT(scalars); i++)
    if (scalars[i]->kind == VIR_TYPE_INT && scalars[i]->bits == bits && scalars[i]->is_signed == is_signed)
      return scalars[i];
  return NULL;
}

const vir_type *vir_intern_type(vir_context *context, vir_type type) {
  size_t length = strlen(type.name);
  void **slot = vir_map_slot(&context->arena, &context->types, type.name, length);
  if (!*slot) {
    vir_type *copy = VIR_NEW(&context->arena, vir_type, 1);
    *copy = type;
    copy->name = vir_copy_bytes(&context->arena, type.name, length);
    if (type.members)
      copy->members = memcpy(VIR_NEW(&context->arena, vir_member, type.member_count), type.members,
                             type.member_count * sizeof(vir_member));
    *slot = copy;
  }
  return *slot;
}

/* Where the context keeps the vector of `lanes` elements, or for 0 their buffer, so that it need not spell the name. */
static const vir_type **derived_type(vir_context *context, const vir_type *element, uint32_t lanes) {
  uintptr_t key[] = {(uintptr_t)element, lanes};
  return (const vir_type **)vir_map_slot(&context->arena, &context->derived_types, key, sizeof key);
}

const vir_type *vir_vector_type(vir_context *context, const vir_type *element, uint32_t lanes) {
  if (lanes == 1)
    return element;
  const vir_type **known = derived_type(context, element, lanes);
  if (*known)
    return *known;
  const char *name = vir_format(&context->scratch, "%sx%u", element->name, lanes);
  return *known = vir_intern_type(context, (vir_type){.kind = VIR_TYPE_VECTOR,
                                                      .name = name,
                                                      .bits = element->bits * lanes,
                                                      .lanes = lanes,
                                                      .element = element});
}

const vir_type *vir_buffer_type(vir_context *context, const vir_type *element) {
  const vir_type **known = derived_type(context, element, 0);
  if (*known)
    return *known;
  const char *name = vir_format(&context->scratch, "%s[]", element->name);
  return *known = vir_intern_type(context,
                                  (vir_type){.kind = VIR_TYPE_BUFFER, .name = name, .lanes = 1, .element = element});
}

static const char *sharing_name(vir_arena *arena, vir_sharing sharing) {
  switch (sharing.kind) {
  case VIR_SHARING_NONE: break;
  case VIR_SHARING_TENSOR: return "tensor";
  case VIR_SHARING_CHANNEL: return vir_format(arena, "channel(%u)", sharing.parameter);
  case VIR_SHARING_GROUP: return vir_format(arena, "group(%u)", sharing.parameter);
  }
  return "none";
}

const vir_type *vir_quantized_type(vir_context *context, const vir_type *storage, vir_sharing scale,
                                   vir_sharing zero_point) {
  vir_arena *scratch = &context->scratch;
  const char *name = vir_format(scratch, "quantized<%s, scale %s, zero_point %s>", storage->name,
                                sharing_name(scratch, scale), sharing_name(scratch, zero_point));
  return vir_intern_type(context, (vir_type){.kind = VIR_TYPE_QUANTIZED,
                                             .name = name,
                                             .bits = storage->bits,
                                             .lanes = 1,
                                             .element = storage,
                                             .scale = scale,
                                             .zero_point = zero_point});
}

const vir_type *vir_opaque_type(vir_context *context, const char *label, uint64_t bits) {
  const char *name = vir_format(&context->scratch, "opaque<%s, %" PRIu64 ">", label, bits);
  return vir_intern_type(context, (vir_type){.kind = VIR_TYPE_OPAQUE, .name = name, .bits = bits, .lanes = 1});
}

uint64_t vir_size_of(const vir_type *element, uint32_t count) {
  uint64_t bits = 0;
  uint32_t per_word = vir_elements_per_word(element);
  count = count / per_word + (count % per_word != 0);
  return __builtin_mul_overflow(element->bits, count, &bits) ? UINT64_MAX : bits / 8 + (bits % 8 != 0);
}

uint32_t vir_length_of(const vir_type *element, size_t size) {
  uint64_t count = element->bits ? (uint64_t)size * 8 / element->bits : 0;
  return (uint32_t)VIR_MIN(count * vir_elements_per_word(element), VIR_MAX_ARRAY_LENGTH);
}
