#include "wire/types.h"

#include "wire/tags.h"

#include <inttypes.h>

/* The tags of the types that have fields. */
enum {
  ARRAY = 0x08,
  HANDLE = 0x13,
  VEC,
  TENSOR_SHAPED,
  SPARSE_CSR,
  SPARSE_COO,
  SPARSE_BSR,
  DEVICE_MESH = 0x1e,
  QUANTIZED,
};

enum { CAST_ONLY = 1 << 0, STORES_CODES = 1 << 1 };

static const struct {
  const char *name;
  const vir_type *lane; /* NULL if the type has no values, or takes them from its fields. */
  uint32_t lanes;
  unsigned flags;
} types[] = {
    [0x01] = {"U32", &vir_u32, 1, 0},
    [0x02] = {"I32", &vir_i32, 1, 0},
    [0x03] = {"U64", &vir_u64, 1, 0},
    [0x04] = {"Vec2U32", &vir_u32, 2, 0},
    [0x05] = {"Vec4U32", &vir_u32, 4, 0},
    [WIRE_TYPE_BOOL] = {"Bool", &vir_u32, 1, 0},
    [WIRE_TYPE_BYTES] = {"Bytes", &vir_u8, 1, 0},
    [ARRAY] = {"Array", NULL, 0, 0},
    [0x09] = {"F16", &vir_f16, 1, 0},
    [0x0a] = {"BF16", &vir_bf16, 1, 0},
    [0x0b] = {"F32", &vir_f32, 1, 0},
    [0x0c] = {"F64", &vir_f64, 1, 0},
    [0x0d] = {"Tensor", NULL, 0, 0},
    [0x0e] = {"U8", &vir_u8, 1, STORES_CODES},
    [0x0f] = {"U16", &vir_u16, 1, STORES_CODES},
    [0x10] = {"I8", &vir_i8, 1, STORES_CODES},
    [0x11] = {"I16", &vir_i16, 1, STORES_CODES},
    [0x12] = {"I64", &vir_i64, 1, 0},
    [HANDLE] = {"Handle", &vir_u32, 1, 0},
    [VEC] = {"Vec", NULL, 0, CAST_ONLY},
    [TENSOR_SHAPED] = {"TensorShaped", NULL, 0, CAST_ONLY},
    [SPARSE_CSR] = {"SparseCsr", NULL, 0, CAST_ONLY},
    [SPARSE_COO] = {"SparseCoo", NULL, 0, CAST_ONLY},
    [SPARSE_BSR] = {"SparseBsr", NULL, 0, CAST_ONLY},
    [0x19] = {"F8E4M3", &vir_f8e4m3, 1, STORES_CODES},
    [0x1a] = {"F8E5M2", &vir_f8e5m2, 1, STORES_CODES},
    [0x1b] = {"I4", &vir_i4, 1, STORES_CODES},
    [0x1c] = {"FP4", &vir_fp4, 1, STORES_CODES},
    [0x1d] = {"NF4", &vir_nf4, 1, STORES_CODES},
    [DEVICE_MESH] = {"DeviceMesh", NULL, 0, CAST_ONLY},
    [QUANTIZED] = {"Quantized", NULL, 0, 0},
    [WIRE_EXTENSION] = {"Opaque", NULL, 0, 0},
};

uint8_t vir_wire_type_tag(const vir_type *type) {
  for (size_t tag = 0; tag < VIR_COUNT(types); tag++)
    if (types[tag].lane == vir_lane_type(type) && types[tag].lanes == type->lanes && tag != WIRE_TYPE_BYTES)
      return (uint8_t)tag;
  return 0;
}

/* A cast spells a type's numbers in `size` bytes each, and a buffer as lebs. */
typedef struct spelling {
  const char *buffer; /* Its name, or NULL for a cast. */
} spelling;

static uint32_t take_number(wire_cursor *in, spelling how, size_t size) {
  return how.buffer ? vir_take_leb32(in) : (uint32_t)vir_take_fixed(in, size);
}

static uint8_t take_type_tag(wire_cursor *in) {
  uint8_t tag = vir_take_u8(in);
  if (tag >= VIR_COUNT(types) || !types[tag].name)
    vir_wire_fail(in, in->at - 1, WIRE_BAD_TAG, "0x%02x is no data type", tag);
  return tag;
}

/* `first` is the kind that tag 0 stands for: a scale cannot be absent, and a zero point can. */
static vir_sharing take_sharing(wire_cursor *in, spelling how, uint32_t first, const char *what) {
  size_t at = in->at;
  uint32_t tag = take_number(in, how, 1);
  if (tag > VIR_SHARING_GROUP - first)
    vir_wire_fail(in, at, WIRE_BAD_TAG, "%u is no layout of a %s; those are 0 to %u", tag, what,
                  VIR_SHARING_GROUP - first);
  at = in->at;
  vir_sharing sharing = {first + tag, take_number(in, how, 4)};
  if (sharing.kind == VIR_SHARING_GROUP && sharing.parameter == 0)
    vir_wire_fail(in, at, WIRE_BAD_TAG, "%s has a per-group %s with group size 0; it must be at least 1",
                  how.buffer ? vir_format(&in->source->context->scratch, "buffer '%s'", how.buffer) : "this cast",
                  what);
  if (sharing.kind < VIR_SHARING_CHANNEL && sharing.parameter != 0)
    vir_wire_fail(in, at, WIRE_BAD_TAG, "this layout of a %s has parameter %u; it must be 0", what, sharing.parameter);
  return sharing;
}

static const vir_type *take_quantized(wire_cursor *in, spelling how, unsigned depth) {
  size_t at = in->at;
  uint32_t storage = how.buffer ? vir_take_leb32(in) : vir_take_cast_type(in, depth + 1).tag;
  if (storage >= VIR_COUNT(types) || !(types[storage].flags & STORES_CODES))
    vir_wire_fail(
        in, at, WIRE_BAD_TAG,
        "type 0x%02x cannot store quantized codes\nnote: use I4, I8, I16, U8, U16, F8E4M3, F8E5M2, FP4 or NF4",
        storage);
  vir_sharing scale = take_sharing(in, how, VIR_SHARING_TENSOR, "scale");
  vir_sharing zero_point = take_sharing(in, how, VIR_SHARING_NONE, "zero point");
  return vir_quantized_type(in->source->context, types[storage].lane, scale, zero_point);
}

static void skip_dimensions(wire_cursor *in) {
  vir_take_bytes(in, sizeof(uint32_t) * vir_take_count(in, WIRE_MAX_LIST, "dimensions"));
}

/* Takes the fields that follow `tag`. */
static const vir_type *take_element(wire_cursor *in, uint8_t tag, spelling how, unsigned depth) {
  vir_context *context = in->source->context;
  size_t at = in->at;
  if (tag >= VEC && tag <= SPARSE_BSR)
    vir_take_cast_type(in, depth + 1);
  switch (tag) {
  case QUANTIZED: return take_quantized(in, how, depth);
  case ARRAY: return vir_opaque_type(context, types[tag].name, UINT64_C(8) * take_number(in, how, 4));
  case WIRE_EXTENSION: {
    uint32_t id = vir_check_extension_id(in, at, take_number(in, how, 4));
    return vir_opaque_type(context, vir_format(&context->scratch, "Extension_%" PRIx32, id), 0);
  }
  case HANDLE: take_number(in, how, 4); break;
  case VEC: vir_take_u8(in); break;
  case SPARSE_BSR: vir_take_bytes(in, 2 * sizeof(uint32_t)); break;
  case TENSOR_SHAPED:
  case DEVICE_MESH: skip_dimensions(in); break;
  default: break;
  }
  return types[tag].lane ? vir_vector_type(context, types[tag].lane, types[tag].lanes)
                         : vir_opaque_type(context, types[tag].name, 0);
}

wire_type vir_take_cast_type(wire_cursor *in, unsigned depth) {
  vir_check_depth(in, depth, WIRE_MAX_DEPTH);
  uint8_t tag = take_type_tag(in);
  return (wire_type){tag, types[tag].name, take_element(in, tag, (spelling){NULL}, depth)};
}

uint8_t vir_take_buffer_type_tag(wire_cursor *in) {
  uint8_t tag = take_type_tag(in);
  if (types[tag].flags & CAST_ONLY)
    vir_wire_fail(in, in->at - 1, WIRE_BAD_TAG, "a buffer cannot hold %s", types[tag].name);
  return tag;
}

wire_type vir_take_buffer_type(wire_cursor *in, uint8_t tag, const char *buffer) {
  return (wire_type){tag, types[tag].name, take_element(in, tag, (spelling){buffer}, 0)};
}
