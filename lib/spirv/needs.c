/* The capabilities that a module may need, with the extensions and the features of Vulkan behind each. */
#include "spirv/binary.h"

#include <string.h>

typedef struct extension {
  const char *name;
  uint32_t core_from; /* The minor version that has it built in, or 0 for none. */
} extension;

typedef struct need {
  SpvCapability capability;
  const char *name;
  uint32_t variant;
  SpvCapability implies; /* Which then need not be declared. */
  const char *feature;
  extension in_spirv, in_vulkan;
} need;

#define CAPABILITY(name) SpvCapability##name, #name
#define NOTHING SpvCapabilityMax
/* clang-format off */
#define CORE {NULL, 0}, {NULL, 0}
#define NARROW_ARITHMETIC {NULL, 0}, {"VK_KHR_shader_float16_int8", 2}
#define ATOMIC64 {NULL, 0}, {"VK_KHR_shader_atomic_int64", 2}
#define INTEGER_DOT {"SPV_KHR_integer_dot_product", 6}, {"VK_KHR_shader_integer_dot_product", 3}
#define MIXED_DOT {"SPV_VALVE_mixed_float_dot_product", 0}, {"VK_VALVE_shader_mixed_float_dot_product", 0}
#define FLOAT_CONTROL(name, bits) \
  {CAPABILITY(name), bits, NOTHING, "shader" #name "Float" #bits, \
   {"SPV_KHR_float_controls", 4}, {"VK_KHR_shader_float_controls", 2}}
#define FLOAT_CONTROLS(name) FLOAT_CONTROL(name, 16), FLOAT_CONTROL(name, 32), FLOAT_CONTROL(name, 64)

static const need needs[] = {
    {CAPABILITY(Shader),          0, NOTHING, NULL,                 CORE},
    {CAPABILITY(Int8),            0, NOTHING, "shaderInt8",         NARROW_ARITHMETIC},
    {CAPABILITY(Int16),           0, NOTHING, "shaderInt16",        CORE},
    {CAPABILITY(Int64),           0, NOTHING, "shaderInt64",        CORE},
    {CAPABILITY(Float16),         0, NOTHING, "shaderFloat16",      NARROW_ARITHMETIC},
    {CAPABILITY(Float64),         0, NOTHING, "shaderFloat64",      CORE},
    {CAPABILITY(BFloat16TypeKHR), 0, NOTHING, "shaderBFloat16Type",
     {"SPV_KHR_bfloat16", 0},    {"VK_KHR_shader_bfloat16", 0}},
    {CAPABILITY(Float8EXT),       0, NOTHING, "shaderFloat8",
     {"SPV_EXT_float8", 0},      {"VK_EXT_shader_float8", 0}},
    {CAPABILITY(LongVectorEXT),   0, NOTHING, "longVector",
     {"SPV_EXT_long_vector", 0}, {"VK_EXT_shader_long_vector", 0}},

    {CAPABILITY(StorageBuffer8BitAccess),  0, NOTHING, "storageBuffer8BitAccess",
     {"SPV_KHR_8bit_storage", 5}, {"VK_KHR_8bit_storage", 2}},
    {CAPABILITY(StorageBuffer16BitAccess), 0, NOTHING, "storageBuffer16BitAccess", CORE},

    {CAPABILITY(Int64Atomics), SpvStorageClassStorageBuffer, SpvCapabilityInt64, "shaderBufferInt64Atomics", ATOMIC64},
    {CAPABILITY(Int64Atomics), SpvStorageClassWorkgroup,     SpvCapabilityInt64, "shaderSharedInt64Atomics", ATOMIC64},

    {CAPABILITY(GroupNonUniform),           0, NOTHING, "computeFullSubgroups",
     {NULL, 0}, {"VK_EXT_subgroup_size_control", 3}},
    {CAPABILITY(GroupNonUniformBallot),     0, SpvCapabilityGroupNonUniform, "subgroupSizeControl", CORE},
    {CAPABILITY(GroupNonUniformShuffle),    0, SpvCapabilityGroupNonUniform, "subgroupSizeControl", CORE},
    {CAPABILITY(GroupNonUniformArithmetic), 0, SpvCapabilityGroupNonUniform, "subgroupSizeControl", CORE},

    {CAPABILITY(VulkanMemoryModel),    0, NOTHING, "vulkanMemoryModel", CORE},
    {CAPABILITY(VulkanMemoryModelDeviceScope), 0, NOTHING, "vulkanMemoryModelDeviceScope", CORE},
    {CAPABILITY(CooperativeMatrixKHR), 0, NOTHING, "cooperativeMatrix",
     {"SPV_KHR_cooperative_matrix", 0}, {"VK_KHR_cooperative_matrix", 0}},
    {CAPABILITY(CooperativeMatrixKHR), SpvScopeSubgroup, SpvCapabilityGroupNonUniform, "subgroupSizeControl", CORE},

    {CAPABILITY(DotProduct),                 0, NOTHING,           "shaderIntegerDotProduct", INTEGER_DOT},
    {CAPABILITY(DotProductInput4x8BitPacked), 0, NOTHING,          "shaderIntegerDotProduct", INTEGER_DOT},
    {CAPABILITY(DotProductInput4x8Bit),      0, SpvCapabilityInt8, "shaderIntegerDotProduct", INTEGER_DOT},
    {CAPABILITY(DotProductInputAll),         0, NOTHING,           "shaderIntegerDotProduct", INTEGER_DOT},
    {CAPABILITY(DotProductFloat16AccFloat32VALVE), 0, SpvCapabilityFloat16,
     "shaderMixedFloatDotProductFloat16AccFloat32", MIXED_DOT},
    {CAPABILITY(DotProductFloat16AccFloat16VALVE), 0, SpvCapabilityFloat16,
     "shaderMixedFloatDotProductFloat16AccFloat16", MIXED_DOT},
    {CAPABILITY(DotProductBFloat16AccVALVE),       0, SpvCapabilityBFloat16TypeKHR,
     "shaderMixedFloatDotProductBFloat16Acc",       MIXED_DOT},
    {CAPABILITY(DotProductFloat8AccFloat32VALVE),  0, SpvCapabilityFloat8EXT,
     "shaderMixedFloatDotProductFloat8AccFloat32",  MIXED_DOT},

    FLOAT_CONTROLS(SignedZeroInfNanPreserve),
    FLOAT_CONTROLS(RoundingModeRTE),
    FLOAT_CONTROLS(DenormPreserve),
    FLOAT_CONTROL(DenormFlushToZero, 32),
};
/* clang-format on */
_Static_assert(VIR_COUNT(needs) <= 64, "spv_binary has a bit for each need");

#define EACH_NEED(row, m)                                                                                              \
  for (const need *row = needs; (row) < needs + VIR_COUNT(needs); (row)++)                                             \
    if ((m)->needs >> ((row) - needs) & 1)

void vir_spv_need_variant(spv_binary *m, SpvCapability capability, uint32_t variant) {
  for (size_t i = 0; i < VIR_COUNT(needs); i++) {
    if (needs[i].capability == capability && needs[i].variant == variant) {
      m->needs |= UINT64_C(1) << i;
      if (needs[i].implies != NOTHING)
        vir_spv_need(m, needs[i].implies);
      return;
    }
  }
}

void vir_spv_need(spv_binary *m, SpvCapability capability) { vir_spv_need_variant(m, capability, 0); }

void vir_spv_need_arithmetic(spv_binary *m, const vir_type *type) {
  const vir_type *lane = vir_lane_type(type);
  if (!vir_is_number(lane) || lane->bits == 32)
    return;
  bool is_int = vir_is_int(lane);
  if (lane->bits == 8)
    vir_spv_need(m, is_int ? SpvCapabilityInt8 : SpvCapabilityFloat8EXT);
  else if (lane == &vir_bf16)
    vir_spv_need(m, SpvCapabilityBFloat16TypeKHR);
  else if (lane->bits == 16)
    vir_spv_need(m, is_int ? SpvCapabilityInt16 : SpvCapabilityFloat16);
  else
    vir_spv_need(m, is_int ? SpvCapabilityInt64 : SpvCapabilityFloat64);
}

static bool is_needed(const spv_binary *m, SpvCapability capability) {
  EACH_NEED(row, m)
    if (row->capability == capability)
      return true;
  return false;
}

static bool is_implied(const spv_binary *m, SpvCapability capability) {
  EACH_NEED(row, m)
    if (row->implies == capability)
      return true;
  return false;
}

static void need_narrow_types(spv_binary *m) {
  if (m->has_int8 && !is_needed(m, SpvCapabilityStorageBuffer8BitAccess))
    vir_spv_need(m, SpvCapabilityInt8);
  if (m->has_int16 && !is_needed(m, SpvCapabilityStorageBuffer16BitAccess))
    vir_spv_need(m, SpvCapabilityInt16);
  if (m->has_f16 && !is_needed(m, SpvCapabilityStorageBuffer16BitAccess))
    vir_spv_need(m, SpvCapabilityFloat16);
}

/* Returns whether `name`, which may be NULL, was added. */
static bool add_name(vir_arena *arena, vir_spirv_names *names, const char *name) {
  if (!name)
    return false;
  for (size_t i = 0; i < names->count; i++)
    if (strcmp(names->items[i], name) == 0)
      return false;
  const char **items = names->count ? (const char **)names->items : VIR_NEW(arena, const char *, VIR_COUNT(needs));
  items[names->count++] = name;
  names->items = items;
  return true;
}

static const char *unless_core(extension e, uint32_t minor) {
  return e.core_from && minor >= e.core_from ? NULL : e.name;
}

void vir_spv_declare_needs(spv_binary *m, spv_stream *stream, vir_spirv *spirv, vir_arena *arena) {
  need_narrow_types(m);
  EACH_NEED(row, m) {
    if (!is_implied(m, row->capability) && add_name(arena, &spirv->capabilities, row->name))
      vir_spv_put(m, stream, SpvOpCapability, SPV_WORDS(row->capability));
    add_name(arena, &spirv->extensions, unless_core(row->in_spirv, m->version >> 8 & 0xff));
    add_name(arena, &spirv->features, row->feature);
    add_name(arena, &spirv->device_extensions, unless_core(row->in_vulkan, m->target->vulkan_minor));
  }
  for (size_t i = 0; i < spirv->extensions.count; i++)
    vir_spv_put_text(m, stream, SpvOpExtension, SPV_NO_WORDS, spirv->extensions.items[i], SPV_NO_WORDS);
}
