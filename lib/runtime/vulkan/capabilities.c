#include "runtime/vulkan/capabilities.h"

#include "ir/coop.h"

#include <string.h>

/* A struct of features or properties, and where it comes from. */
typedef struct source {
  VkStructureType type;
  size_t size;
  const char *extension;
  uint32_t core_minor; /* From Vulkan 1.x on it needs no extension. */
} source;

enum { NEVER = INT32_MAX };
#define SOURCE(type, name, extension, core)                                                                            \
  {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, sizeof(VkPhysicalDevice##name), extension, core}

typedef struct feature {
  vir_capabilities capabilities; /* Each of these needs it. */
  source source;
  size_t offset;
} feature;

#define FEATURE(type, name, extension, core, capabilities, member)                                                     \
  {capabilities, SOURCE(type, name, extension, core), offsetof(VkPhysicalDevice##name, member)}
#define BASIC(...) FEATURE(FEATURES_2, Features2, NULL, 1, __VA_ARGS__)
#define STORAGE16(...) FEATURE(16BIT_STORAGE_FEATURES, 16BitStorageFeatures, NULL, 1, __VA_ARGS__)
#define STORAGE8(...) FEATURE(8BIT_STORAGE_FEATURES, 8BitStorageFeatures, "VK_KHR_8bit_storage", 2, __VA_ARGS__)
#define NARROW(...)                                                                                                    \
  FEATURE(SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, "VK_KHR_shader_float16_int8", 2, __VA_ARGS__)
#define ATOMIC64(...)                                                                                                  \
  FEATURE(SHADER_ATOMIC_INT64_FEATURES, ShaderAtomicInt64Features, "VK_KHR_shader_atomic_int64", 2, __VA_ARGS__)
#define SUBGROUP(...)                                                                                                  \
  FEATURE(SUBGROUP_SIZE_CONTROL_FEATURES, SubgroupSizeControlFeatures, "VK_EXT_subgroup_size_control", 3, __VA_ARGS__)
#define MEMORY_MODEL(...)                                                                                              \
  FEATURE(VULKAN_MEMORY_MODEL_FEATURES, VulkanMemoryModelFeatures, "VK_KHR_vulkan_memory_model", 2, __VA_ARGS__)
#define FLOAT_DOT(...)                                                                                                 \
  FEATURE(SHADER_MIXED_FLOAT_DOT_PRODUCT_FEATURES_VALVE, ShaderMixedFloatDotProductFeaturesVALVE,                      \
          "VK_VALVE_shader_mixed_float_dot_product", NEVER, __VA_ARGS__)

#define INTEGER_DOTS (VIR_CAP_DOT | VIR_CAP_DOT_4X8_PACKED | VIR_CAP_DOT_4X8 | VIR_CAP_DOT_ALL)
#define FLOAT_CONTROLS (VIR_CAP_IEEE | VIR_CAP_DENORM16 | VIR_CAP_DENORM32 | VIR_CAP_DENORM64 | VIR_CAP_FLUSH32)

/* The rows of one struct are together. */
static const feature features[] = {
    BASIC(VIR_CAP_INT16, features.shaderInt16),
    BASIC(VIR_CAP_INT64 | VIR_CAP_ATOMIC64, features.shaderInt64),
    BASIC(VIR_CAP_F64, features.shaderFloat64),
    STORAGE16(VIR_CAP_STORAGE16, storageBuffer16BitAccess),
    STORAGE8(VIR_CAP_STORAGE8, storageBuffer8BitAccess),
    NARROW(VIR_CAP_F16, shaderFloat16),
    NARROW(VIR_CAP_INT8 | VIR_CAP_DOT_4X8 | VIR_CAP_COOP, shaderInt8),
    ATOMIC64(VIR_CAP_ATOMIC64, shaderBufferInt64Atomics),
    ATOMIC64(VIR_CAP_ATOMIC64, shaderSharedInt64Atomics),
    SUBGROUP(VIR_CAP_SUBGROUP32, subgroupSizeControl),
    SUBGROUP(VIR_CAP_SUBGROUP32, computeFullSubgroups),
    FEATURE(SHADER_INTEGER_DOT_PRODUCT_FEATURES, ShaderIntegerDotProductFeatures, "VK_KHR_shader_integer_dot_product",
            3, INTEGER_DOTS, shaderIntegerDotProduct),
/* A build with older headers does without these. */
#ifdef VK_KHR_cooperative_matrix
    MEMORY_MODEL(VIR_CAP_COOP, vulkanMemoryModel),
    MEMORY_MODEL(VIR_CAP_COOP, vulkanMemoryModelDeviceScope), /* The first makes the atomics of all shaders need it. */
    FEATURE(COOPERATIVE_MATRIX_FEATURES_KHR, CooperativeMatrixFeaturesKHR, "VK_KHR_cooperative_matrix", NEVER,
            VIR_CAP_COOP, cooperativeMatrix),
#endif
#ifdef VK_KHR_shader_bfloat16
    FEATURE(SHADER_BFLOAT16_FEATURES_KHR, ShaderBfloat16FeaturesKHR, "VK_KHR_shader_bfloat16", NEVER, VIR_CAP_BF16,
            shaderBFloat16Type),
#endif
#ifdef VK_EXT_shader_float8
    FEATURE(SHADER_FLOAT8_FEATURES_EXT, ShaderFloat8FeaturesEXT, "VK_EXT_shader_float8", NEVER, VIR_CAP_FP8,
            shaderFloat8),
#endif
#ifdef VK_VALVE_shader_mixed_float_dot_product
    FLOAT_DOT(VIR_CAP_DOT_F16_ACC32, shaderMixedFloatDotProductFloat16AccFloat32),
    FLOAT_DOT(VIR_CAP_DOT_F16_ACC16, shaderMixedFloatDotProductFloat16AccFloat16),
    FLOAT_DOT(VIR_CAP_DOT_BF16_ACC, shaderMixedFloatDotProductBFloat16Acc),
    FLOAT_DOT(VIR_CAP_DOT_F8_ACC32, shaderMixedFloatDotProductFloat8AccFloat32),
#endif
};

static const source float_controls =
    SOURCE(FLOAT_CONTROLS_PROPERTIES, FloatControlsProperties, "VK_KHR_shader_float_controls", 2);
static const source driver = SOURCE(DRIVER_PROPERTIES, DriverProperties, "VK_KHR_driver_properties", 2);
static const source subgroups = SOURCE(SUBGROUP_PROPERTIES, SubgroupProperties, NULL, 1);
static const source subgroup_sizes =
    SOURCE(SUBGROUP_SIZE_CONTROL_PROPERTIES, SubgroupSizeControlProperties, "VK_EXT_subgroup_size_control", 3);

static const source dot_products = SOURCE(SHADER_INTEGER_DOT_PRODUCT_PROPERTIES, ShaderIntegerDotProductProperties,
                                          "VK_KHR_shader_integer_dot_product", 3);

static VkBaseOutStructure *new_struct(const vir_vk *vk, const source *from) {
  VkBaseOutStructure *made = vir_allocate(&vk->context->scratch, from->size, 1);
  made->sType = from->type;
  return made;
}

static VkBool32 *flag_in(VkBaseOutStructure *flags, const feature *f) {
  return (VkBool32 *)((char *)flags + f->offset);
}

/* Asking */

typedef struct inquiry {
  const vir_vk *vk;
  VkPhysicalDevice handle;
  uint32_t minor;
  VkExtensionProperties *extensions;
  uint32_t extension_count;
} inquiry;

static bool offers(const inquiry *q, const source *from) {
  bool found = q->minor >= from->core_minor;
  for (uint32_t i = 0; i < q->extension_count && !found; i++)
    found = strcmp(q->extensions[i].extensionName, from->extension) == 0;
  return found;
}

static bool has_feature(const inquiry *q, const feature *f) {
  VkBaseOutStructure *flags = new_struct(q->vk, &f->source);
  VkPhysicalDeviceFeatures2 head = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = flags};
  if (offers(q, &f->source))
    q->vk->GetPhysicalDeviceFeatures2(q->handle, flags->sType == head.sType ? (void *)flags : &head);
  return *flag_in(flags, f);
}

/* All zeros if the device has no such struct. */
static const void *properties_of(const inquiry *q, const source *from) {
  VkPhysicalDeviceProperties2 head = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = new_struct(q->vk, from)};
  if (offers(q, from))
    q->vk->GetPhysicalDeviceProperties2(q->handle, &head);
  return head.pNext;
}

static vir_capabilities featured_capabilities(const inquiry *q) {
  vir_capabilities named = 0;
  vir_capabilities lacking = 0;
  for (size_t i = 0; i < VIR_COUNT(features); i++) {
    named |= features[i].capabilities;
    lacking |= has_feature(q, &features[i]) ? 0 : features[i].capabilities;
  }
  return named & ~lacking;
}

static bool has_subgroups_of_32(const inquiry *q, uint32_t lanes) {
  const VkSubgroupFeatureFlags needed = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                        VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT |
                                        VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
  const VkPhysicalDeviceSubgroupProperties *ops = properties_of(q, &subgroups);
  const VkPhysicalDeviceSubgroupSizeControlProperties *sizes = properties_of(q, &subgroup_sizes);
  return (ops->supportedOperations & needed) == needed &&
         ops->supportedStages & sizes->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT &&
         sizes->minSubgroupSize <= 32 && 32 <= sizes->maxSubgroupSize &&
         lanes / 32 <= sizes->maxComputeWorkgroupSubgroups;
}

#ifdef VK_KHR_cooperative_matrix
static bool multiplies_bytes(const VkCooperativeMatrixPropertiesKHR *p) {
  return p->AType == VK_COMPONENT_TYPE_SINT8_KHR && p->BType == VK_COMPONENT_TYPE_SINT8_KHR &&
         p->CType == VK_COMPONENT_TYPE_SINT32_KHR && p->ResultType == VK_COMPONENT_TYPE_SINT32_KHR &&
         !p->saturatingAccumulation && p->scope == VK_SCOPE_SUBGROUP_KHR && vir_is_coop_side(p->MSize) &&
         vir_is_coop_side(p->NSize) && vir_is_coop_side(p->KSize);
}

static bool sums_floats(const VkCooperativeMatrixPropertiesKHR *p, vir_coop_shape shape) {
  return p->CType == VK_COMPONENT_TYPE_FLOAT32_KHR && p->scope == VK_SCOPE_SUBGROUP_KHR && p->MSize == shape.rows &&
         p->NSize == shape.columns;
}

/* The first product of bytes whose sum may also be of f32, or zeros. A driver lists its favourites first. */
static vir_coop_shape find_coop_shape(const inquiry *q) {
  static const char name[] = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
  PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
      (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)q->vk->find(q->vk->instance, name);
  uint32_t count = 0;
  if (!list || list(q->handle, &count, NULL) != VK_SUCCESS)
    return (vir_coop_shape){0};
  VkCooperativeMatrixPropertiesKHR *all = VIR_NEW(&q->vk->context->scratch, VkCooperativeMatrixPropertiesKHR, count);
  for (uint32_t i = 0; i < count; i++)
    all[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
  vir_vk_check(q->vk, list(q->handle, &count, all), name);
  for (uint32_t i = 0; i < count; i++) {
    vir_coop_shape shape = {all[i].MSize, all[i].NSize, all[i].KSize};
    for (uint32_t k = 0; k < count && multiplies_bytes(&all[i]); k++)
      if (sums_floats(&all[k], shape))
        return shape;
  }
  return (vir_coop_shape){0};
}
#else
static vir_coop_shape find_coop_shape(const inquiry *q) {
  (void)q;
  return (vir_coop_shape){0};
}
#endif

static void settle_coop(const inquiry *q, vir_target *target) {
  const VkPhysicalDeviceSubgroupSizeControlProperties *sizes = properties_of(q, &subgroup_sizes);
  bool fits = vir_target_has(target, VIR_CAP_SUBGROUP32) || sizes->maxSubgroupSize <= 32;
  if (vir_target_has(target, VIR_CAP_COOP) && fits && q->minor >= VIR_LEAST_COOP_MINOR)
    target->coop = find_coop_shape(q);
  if (!target->coop.rows)
    target->capabilities &= ~VIR_CAP_COOP;
}

static bool has_slow_dots(const inquiry *q, const vir_target *target) {
  const VkPhysicalDeviceShaderIntegerDotProductProperties *p = properties_of(q, &dot_products);
  return vir_target_has(target, VIR_CAP_DOT) && !p->integerDotProduct4x8BitPackedSignedAccelerated;
}

static vir_capabilities float_capabilities(const inquiry *q, const vir_target *target) {
  const VkPhysicalDeviceFloatControlsProperties *p = properties_of(q, &float_controls);
  bool ieee16 = p->shaderSignedZeroInfNanPreserveFloat16 && p->shaderRoundingModeRTEFloat16;
  bool ieee32 = p->shaderSignedZeroInfNanPreserveFloat32 && p->shaderRoundingModeRTEFloat32;
  bool ieee64 = p->shaderSignedZeroInfNanPreserveFloat64 && p->shaderRoundingModeRTEFloat64;
  bool ieee =
      ieee32 && (ieee16 || !vir_target_has(target, VIR_CAP_F16)) && (ieee64 || !vir_target_has(target, VIR_CAP_F64));
  vir_capabilities found = ieee ? VIR_CAP_IEEE : 0;
  if (p->denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE)
    found |= (p->shaderDenormPreserveFloat32 ? VIR_CAP_DENORM32 : 0) |
             (p->shaderDenormFlushToZeroFloat32 ? VIR_CAP_FLUSH32 : 0);
  if (p->denormBehaviorIndependence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL)
    found |= (p->shaderDenormPreserveFloat16 ? VIR_CAP_DENORM16 : 0) |
             (p->shaderDenormPreserveFloat64 ? VIR_CAP_DENORM64 : 0);
  return found;
}

static vir_capabilities known_quirks(const inquiry *q) {
  const VkPhysicalDeviceDriverProperties *p = properties_of(q, &driver);
  switch (p->driverID) {
  case VK_DRIVER_ID_MESA_LLVMPIPE:
    return VIR_CAP_ZERO_DIV_BUG | VIR_CAP_ROUND_BUG | VIR_CAP_CONVERT_BUG | VIR_CAP_PRODUCT_BUG;
  case VK_DRIVER_ID_NVIDIA_PROPRIETARY:
    return VIR_CAP_FRAGILE_FLUSH | VIR_CAP_ROUGH_DIV | VIR_CAP_BOOL_LOOP_BUG | VIR_CAP_SAT_DOT_BUG;
  default: return 0;
  }
}

vir_target vir_vk_target_of(const vir_vk *vk, const vir_vk_adapter *adapter) {
  vir_arena *scratch = &vk->context->scratch;
  vir_target target = vir_vulkan_target(VIR_MIN(vk->minor, VK_API_VERSION_MINOR(adapter->properties.apiVersion)));
  inquiry q = {vk, adapter->handle, .minor = target.vulkan_minor};
  VIR_VK_CALL(vk, EnumerateDeviceExtensionProperties, q.handle, NULL, &q.extension_count, NULL);
  q.extensions = VIR_NEW(scratch, VkExtensionProperties, q.extension_count);
  VIR_VK_CALL(vk, EnumerateDeviceExtensionProperties, q.handle, NULL, &q.extension_count, q.extensions);

  const VkPhysicalDeviceLimits *limits = &adapter->properties.limits;
  uint32_t side = VIR_MIN(limits->maxComputeWorkGroupSize[0], limits->maxComputeWorkGroupSize[1]);
  target.limits[VIR_LIMIT_LANES] = VIR_MIN(side, limits->maxComputeWorkGroupInvocations);
  target.limits[VIR_LIMIT_SHARED] = limits->maxComputeSharedMemorySize;
  target.limits[VIR_LIMIT_PUSH] = limits->maxPushConstantsSize;

  target.capabilities = featured_capabilities(&q) | known_quirks(&q) | VIR_CAP_FUSE;
  target.capabilities |= float_capabilities(&q, &target);
  if (!has_subgroups_of_32(&q, target.limits[VIR_LIMIT_LANES]))
    target.capabilities &= ~VIR_CAP_SUBGROUP32;
  settle_coop(&q, &target);
  target.capabilities |= has_slow_dots(&q, &target) ? VIR_CAP_SLOW_DOT : 0;
  target.name = vir_spell_target(scratch, &target);
  return target;
}

vir_target vir_vk_adopt_target(const vir_vk *vk, const vir_vk_adapter *adapter, const vir_target *target) {
  vir_target own = vir_vk_target_of(vk, adapter);
  vir_capabilities lacking = target->capabilities & ~own.capabilities & ~(VIR_CAPS_QUIRKS | VIR_CAP_SLOW_DOT);
  const vir_capability_info *capability = vir_find_capability(VIR_SPIRV, lacking);
  const char *lack = capability ? vir_format(&vk->context->scratch, "it lacks '%s'", capability->name) : NULL;
  if (!lack && vir_target_has(target, VIR_CAP_COOP) && memcmp(&target->coop, &own.coop, sizeof own.coop) != 0)
    lack = "its cooperative matrices have another shape";
  for (size_t i = 0; i < VIR_LIMIT_COUNT; i++)
    if (target->limits[i] > own.limits[i])
      lack = "its limits are lower";
  if (target->vulkan_minor > own.vulkan_minor)
    lack = "its Vulkan is older";
  if (lack)
    vir_fail(vk->context, VIR_ERROR_TARGET, "%s cannot run code for %s, as %s\nnote: it has %s",
             adapter->properties.deviceName, target->name, lack, own.name);
  vir_target adopted = *target;
  adopted.capabilities |= own.capabilities & VIR_CAPS_QUIRKS;
  if (vir_target_has(target, VIR_CAP_COOP)) /* The device might otherwise pick wider subgroups. */
    adopted.capabilities |= own.capabilities & VIR_CAP_SUBGROUP32;
  return adopted;
}

/* Enabling */

void vir_vk_enable_target(const vir_vk *vk, VkDeviceCreateInfo *info, const vir_target *target) {
  const char **extensions = VIR_NEW(&vk->context->scratch, const char *, VIR_COUNT(features) + 1);
  uint32_t count = 0;
  VkBaseOutStructure *chain = NULL;
  for (const feature *f = features; f < features + VIR_COUNT(features); f++) {
    if (!vir_target_has(target, f->capabilities))
      continue;
    if (!chain || chain->sType != f->source.type) {
      VkBaseOutStructure *flags = new_struct(vk, &f->source);
      flags->pNext = chain;
      chain = flags;
      if (target->vulkan_minor < f->source.core_minor)
        extensions[count++] = f->source.extension;
    }
    *flag_in(chain, f) = VK_TRUE;
  }
  if (vir_target_has(target, FLOAT_CONTROLS) && target->vulkan_minor < float_controls.core_minor)
    extensions[count++] = float_controls.extension;
  info->pNext = chain;
  info->ppEnabledExtensionNames = extensions;
  info->enabledExtensionCount = count;
}
