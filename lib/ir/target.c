#include "ir/target.h"

#include "ir/coop.h"

#include <stdlib.h>
#include <string.h>
#ifdef __aarch64__
#include <sys/auxv.h>
#endif

enum {
  CPU_TYPES = VIR_CAP_INT8 | VIR_CAP_INT16 | VIR_CAP_INT64 | VIR_CAP_F64 | VIR_CAP_STORAGE8 | VIR_CAP_STORAGE16,
  AVX2_CAPS = CPU_TYPES | VIR_CAP_F16_CONVERT | VIR_CAP_GATHER | VIR_CAP_PMADD,
};

#define SSE(more) VIR_X86_64, 128, 16, CPU_TYPES | (more), false, 0, {0}, {0}
#define AVX2(more) VIR_X86_64, 256, 16, AVX2_CAPS | (more), false, 0, {0}, {0}
#define AVX512(more)                                                                                                   \
  VIR_X86_64, 512, 32, AVX2_CAPS | VIR_CAP_MASKED_STORE | VIR_CAP_SCATTER | (more), false, 0, {0}, {0}
#define NEON(more) VIR_AARCH64, 128, 32, CPU_TYPES | VIR_CAP_F16_CONVERT | (more), false, 0, {0}, {0}
#define CPU(model) "cpu:" model, model
#define VULKAN(minor, lanes, push) "vulkan1." #minor, NULL, VIR_SPIRV, 0, 0, 0, false, minor, {lanes, 16384, push}, {0}

static const vir_target targets[] = {
    {CPU("x86-64"), SSE(0)},
    {CPU("x86-64-v2"), SSE(VIR_CAP_PMADD)},
    {CPU("x86-64-v3"), AVX2(0)},
    {CPU("x86-64-v4"), AVX512(0)},
    {CPU("haswell"), AVX2(0)},
    {CPU("skylake"), AVX2(0)},
    {CPU("alderlake"), AVX2(VIR_CAP_AVX_VNNI)},
    {CPU("skylake-avx512"), AVX512(0)},
    {CPU("cascadelake"), AVX512(VIR_CAP_AVX512_VNNI)},
    {CPU("icelake-server"), AVX512(VIR_CAP_AVX512_VNNI)},
    {CPU("sapphirerapids"), AVX512(VIR_CAPS_VNNI | VIR_CAP_AVX512_BF16)},
    {CPU("znver2"), AVX2(0)},
    {CPU("znver3"), AVX2(0)},
    {CPU("znver4"), AVX512(VIR_CAP_AVX512_VNNI | VIR_CAP_AVX512_BF16)},
    {CPU("znver5"), AVX512(VIR_CAPS_VNNI | VIR_CAP_AVX512_BF16)},
    {CPU("cortex-a53"), NEON(0)},
    {CPU("cortex-a76"), NEON(VIR_CAP_DOTPROD)},
    {CPU("neoverse-n1"), NEON(VIR_CAP_DOTPROD)},
    {CPU("neoverse-n2"), NEON(VIR_CAP_DOTPROD | VIR_CAP_I8MM)},
    {CPU("neoverse-v1"), NEON(VIR_CAP_DOTPROD | VIR_CAP_I8MM)},
    {CPU("neoverse-v2"), NEON(VIR_CAP_DOTPROD | VIR_CAP_I8MM)},
    {"opencl",
     NULL,
     VIR_SPIR64,
     0,
     0,
     (CPU_TYPES & ~VIR_CAP_F64) | VIR_CAP_DENORM32,
     false,
     0,
     {256, 32768, 1024},
     {0}},
    {VULKAN(1, 128, 128)},
    {VULKAN(2, 128, 128)},
    {VULKAN(3, 128, 128)},
    {VULKAN(4, 256, 256)},
};

enum { X86 = 1 << VIR_X86_64, ARM = 1 << VIR_AARCH64, SPIRV = 1 << VIR_SPIRV, SPIR64 = 1 << VIR_SPIR64 };
enum { CPUS = X86 | ARM, GPUS = SPIRV | SPIR64, ALL = CPUS | GPUS };

static const vir_capability_info capability_infos[] = {
    {VIR_CAP_INT8, "int8", "Int8", ALL, 0},
    {VIR_CAP_INT16, "int16", "Int16", ALL, 0},
    {VIR_CAP_INT64, "int64", "Int64", ALL, 0},
    {VIR_CAP_F16, "f16", "Float16", GPUS, 0},
    {VIR_CAP_F64, "f64", "Float64", ALL, 0},
    {VIR_CAP_BF16, "bf16", "BFloat16TypeKHR", SPIRV, 0},
    {VIR_CAP_FP8, "fp8", "Float8EXT", SPIRV, 0},
    {VIR_CAP_STORAGE8, "storage8", "StorageBuffer8BitAccess", ALL, 0},
    {VIR_CAP_STORAGE16, "storage16", "StorageBuffer16BitAccess", ALL, 0},
    {VIR_CAP_LONG_VECTOR, "longvector", "LongVectorEXT", SPIRV, 0},
    {VIR_CAP_DOT, "dot", "DotProduct", GPUS, 0},
    {VIR_CAP_DOT_4X8_PACKED, "dot4x8packed", "DotProductInput4x8BitPacked", GPUS, VIR_CAP_DOT},
    {VIR_CAP_DOT_4X8, "dot4x8", "DotProductInput4x8Bit", GPUS, VIR_CAP_DOT | VIR_CAP_INT8},
    {VIR_CAP_DOT_ALL, "dotall", "DotProductInputAll", GPUS, VIR_CAP_DOT},
    {VIR_CAP_DOT_F16_ACC32, "dotf16acc32", "DotProductFloat16AccFloat32VALVE", SPIRV, VIR_CAP_F16},
    {VIR_CAP_DOT_F16_ACC16, "dotf16acc16", "DotProductFloat16AccFloat16VALVE", SPIRV, VIR_CAP_F16},
    {VIR_CAP_DOT_BF16_ACC, "dotbf16acc", "DotProductBFloat16AccVALVE", SPIRV, VIR_CAP_BF16},
    {VIR_CAP_DOT_F8_ACC32, "dotf8acc32", "DotProductFloat8AccFloat32VALVE", SPIRV, VIR_CAP_FP8},
    {VIR_CAP_F16_CONVERT, "f16convert", "f16 conversion", CPUS, 0},
    {VIR_CAP_GATHER, "gather", "gather", CPUS, 0},
    {VIR_CAP_MASKED_STORE, "maskedstore", "masked store", CPUS, 0},
    {VIR_CAP_SCATTER, "scatter", "scatter", CPUS, 0},
    {VIR_CAP_PMADD, "pmadd", "PMADD", X86, 0},
    {VIR_CAP_AVX_VNNI, "avxvnni", "AVX-VNNI", X86, 0},
    {VIR_CAP_AVX512_VNNI, "avx512vnni", "AVX-512 VNNI", X86, 0},
    {VIR_CAP_AVX512_BF16, "avx512bf16", "AVX-512 BF16", X86, 0},
    {VIR_CAP_DOTPROD, "dotprod", "FEAT_DotProd", ARM, 0},
    {VIR_CAP_I8MM, "i8mm", "FEAT_I8MM", ARM, 0},
    {VIR_CAP_ATOMIC64, "atomic64", "Int64Atomics", GPUS, VIR_CAP_INT64},
    {VIR_CAP_SUBGROUP32, "subgroup32", "GroupNonUniform", SPIRV, 0},
    {VIR_CAP_COOP, "coop", "CooperativeMatrixKHR", SPIRV, VIR_CAP_INT8},
    {VIR_CAP_SLOW_DOT, "slowdot", "slow dot products", GPUS, 0},
    {VIR_CAP_IEEE, "ieee", "SignedZeroInfNanPreserve", SPIRV, 0},
    {VIR_CAP_DENORM16, "denorm16", "DenormPreserve", SPIRV, 0},
    {VIR_CAP_DENORM32, "denorm32", "DenormPreserve", GPUS, 0},
    {VIR_CAP_DENORM64, "denorm64", "DenormPreserve", SPIRV, 0},
    {VIR_CAP_FLUSH32, "flush32", "DenormFlushToZero", SPIRV, 0},
    {VIR_CAP_FUSE, "fuse", "fused workgroups", SPIRV, 0},
    {VIR_CAP_ZERO_DIV_BUG, "zerodivbug", "a fault in 0.0 / x", SPIRV, 0},
    {VIR_CAP_ROUND_BUG, "roundbug", "a fault in RoundEven", SPIRV, 0},
    {VIR_CAP_CONVERT_BUG, "convertbug", "a fault in chains of conversions", SPIRV, 0},
    {VIR_CAP_PRODUCT_BUG, "productbug", "a fault in wide products", SPIRV, 0},
    {VIR_CAP_FRAGILE_FLUSH, "fragileflush", "flushing that other float modes end", SPIRV, 0},
    {VIR_CAP_ROUGH_DIV, "roughdiv", "rough division", SPIRV, 0},
    {VIR_CAP_BOOL_LOOP_BUG, "boolloopbug", "a fault in loops that carry a bool", SPIRV, 0},
    {VIR_CAP_SAT_DOT_BUG, "satdotbug", "a fault in saturating dot products of 64 bits", SPIRV, 0},
};

static const struct {
  const char *name;
  uint32_t least;
} limit_infos[VIR_LIMIT_COUNT] = {{"lanes=", 32}, {"shared=", 0}, {"push=", 0}};

const vir_capability_info *vir_find_capability(vir_architecture architecture, vir_capabilities capabilities) {
  for (size_t i = 0; i < VIR_COUNT(capability_infos); i++)
    if (capability_infos[i].capability & capabilities && capability_infos[i].architectures & 1U << architecture)
      return &capability_infos[i];
  return NULL;
}

vir_target vir_host_target(void) {
#if defined(__x86_64__)
  unsigned dots = (__builtin_cpu_supports("ssse3") ? VIR_CAP_PMADD : 0) |
                  (__builtin_cpu_supports("avxvnni") ? VIR_CAP_AVX_VNNI : 0) |
                  (__builtin_cpu_supports("avx512vnni") ? VIR_CAP_AVX512_VNNI : 0) |
                  (__builtin_cpu_supports("avx512bf16") ? VIR_CAP_AVX512_BF16 : 0);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
    return (vir_target){"cpu", NULL, AVX512(dots)};
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return (vir_target){"cpu", NULL, AVX2(dots & VIR_CAP_AVX_VNNI)};
  return (vir_target){"cpu", NULL, SSE(dots & VIR_CAP_PMADD)};
#elif defined(__aarch64__)
  unsigned dots = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? VIR_CAP_DOTPROD : 0) |
                  (getauxval(AT_HWCAP2) & HWCAP2_I8MM ? VIR_CAP_I8MM : 0);
  return (vir_target){"cpu", NULL, NEON(dots)};
#else
#error "vir runs on x86-64 and AArch64"
#endif
}

vir_target vir_vulkan_target(uint32_t minor) {
  const vir_target *target = &targets[VIR_COUNT(targets) - 1];
  while (target->vulkan_minor > VIR_MAX(minor, 1))
    target--;
  return *target;
}

static const char *spell_capabilities(vir_arena *arena, const char *text, char sign, vir_capabilities capabilities) {
  for (size_t i = 0; i < VIR_COUNT(capability_infos); i++)
    if (capability_infos[i].capability & capabilities)
      text = vir_format(arena, "%s%c%s", text, sign, capability_infos[i].name);
  return text;
}

const char *vir_spell_target(vir_arena *arena, const vir_target *target) {
  vir_target base = vir_vulkan_target(target->vulkan_minor);
  vir_capabilities implied = 0;
  for (size_t i = 0; i < VIR_COUNT(capability_infos); i++)
    implied |= vir_target_has(target, capability_infos[i].capability) ? capability_infos[i].implies : 0;
  const char *text = spell_capabilities(arena, base.name, '+', target->capabilities & ~VIR_CAP_COOP);
  if (vir_target_has(target, VIR_CAP_COOP))
    text = vir_format(arena, "%s+coop=%ux%ux%u", text, target->coop.rows, target->coop.columns, target->coop.depth);
  text = spell_capabilities(arena, text, '-', implied & ~target->capabilities);
  for (size_t i = 0; i < VIR_LIMIT_COUNT; i++)
    if (target->limits[i] != base.limits[i])
      text = vir_format(arena, "%s+%s%u", text, limit_infos[i].name, target->limits[i]);
  return text;
}

const char *vir_target_get_name(const vir_target *target) { return target ? target->name : NULL; }

bool vir_target_has_capability(const vir_target *target, const char *name) {
  for (size_t i = 0; target && name && i < VIR_COUNT(capability_infos); i++)
    if (strcmp(name, capability_infos[i].name) == 0)
      return vir_target_has(target, capability_infos[i].capability);
  return false;
}

bool vir_target_is_opencl(const vir_target *target) { return target && target->architecture == VIR_SPIR64; }

void vir_need_cpu_target(vir_context *context, const vir_target *target) {
  if (!vir_target_is_cpu(target))
    vir_fail(context, VIR_ERROR_TARGET,
             "target '%s' is not a CPU, so LLVM makes no code for it\nnote: use 'cpu' or 'cpu:MODEL'", target->name);
}

typedef struct parser {
  vir_context *context;
  const char *text, *at;
  const vir_target **out;
} parser;

/* The length of `word` if the text goes on with it and then ends, changes a capability or gives a shape; otherwise 0.
 */
static size_t match(const char *at, const char *word) {
  size_t length = strlen(word);
  return strncmp(at, word, length) == 0 && strchr("+-=", at[length]) ? length : 0;
}

static _Noreturn void fail_base(const parser *p) {
  const char *known = "cpu";
  for (size_t i = 0; i < VIR_COUNT(targets); i++)
    known = vir_format(&p->context->scratch, "%s, %s", known, targets[i].name);
  vir_fail(p->context, VIR_ERROR_USAGE, "unknown target '%s'\nnote: the targets are %s", p->text, known);
}

static vir_target parse_base(parser *p) {
  size_t longest = match(p->at, "cpu");
  vir_target target = vir_host_target();
  /* A name may hold hyphens and start with another, so the longest one wins. */
  for (size_t i = 0; i < VIR_COUNT(targets); i++) {
    size_t length = match(p->at, targets[i].name);
    if (length > longest) {
      longest = length;
      target = targets[i];
    }
  }
  if (!longest)
    fail_base(p);
  p->at += longest;
  return target;
}

/* Any capability may be taken away, but only those of its architecture added. */
static const vir_capability_info *parse_capability(parser *p, vir_architecture architecture, bool adds) {
  const char *known = "";
  for (size_t i = 0; i < VIR_COUNT(capability_infos); i++) {
    const vir_capability_info *info = &capability_infos[i];
    bool applies = info->architectures & 1U << architecture;
    size_t length = applies || !adds ? match(p->at, info->name) : 0;
    p->at += length;
    if (length)
      return info;
    if (applies)
      known = vir_format(&p->context->scratch, "%s%s%s", known, *known ? ", " : "", info->name);
  }
  vir_fail(p->context, VIR_ERROR_USAGE,
           "unknown capability '%.*s' in target '%s'\nnote: the capabilities of such a target are %s",
           (int)strcspn(p->at, "+-"), p->at, p->text, known);
}

static uint64_t parse_digits(parser *p) {
  const char *digits = p->at;
  p->at += strspn(digits, "0123456789");
  return p->at == digits ? UINT64_MAX : strtoull(digits, NULL, 10);
}

/* Gives 0 unless the text goes on with `before` and a side. */
static uint32_t parse_coop_side(parser *p, char before) {
  if (*p->at != before)
    return 0;
  p->at++;
  uint64_t side = parse_digits(p);
  return vir_is_coop_side(side) ? (uint32_t)side : 0;
}

static void parse_coop_shape(parser *p, vir_target *target) {
  target->coop.rows = parse_coop_side(p, '=');
  target->coop.columns = parse_coop_side(p, 'x');
  target->coop.depth = parse_coop_side(p, 'x');
  if (!target->coop.rows || !target->coop.columns || !target->coop.depth || target->vulkan_minor < VIR_LEAST_COOP_MINOR)
    vir_fail(p->context, VIR_ERROR_USAGE,
             "'coop' in target '%s' needs Vulkan 1.%d, and a shape of powers of two from %d to %d\n"
             "note: write 'vulkan1.3+coop=16x16x32'",
             p->text, VIR_LEAST_COOP_MINOR, VIR_LEAST_COOP_SIDE, VIR_MAX_COOP_SIDE);
}

/* Parses NAME=NUMBER, if the text goes on with the name of a limit. */
static bool parse_limit(parser *p, vir_target *target) {
  for (size_t i = 0; i < VIR_LIMIT_COUNT; i++) {
    const char *name = limit_infos[i].name;
    if (strncmp(p->at, name, strlen(name)) != 0)
      continue;
    p->at += strlen(name);
    uint64_t value = parse_digits(p);
    if (!strchr("+-", *p->at) || value < limit_infos[i].least || value > INT32_MAX)
      vir_fail(p->context, VIR_ERROR_USAGE, "'%s' in target '%s' needs a number from %u to %d", name, p->text,
               limit_infos[i].least, INT32_MAX);
    target->limits[i] = (uint32_t)value;
    return true;
  }
  return false;
}

static void parse(void *data) {
  parser *p = data;
  vir_target target = parse_base(p);
  while (*p->at) {
    if (!strchr("+-", *p->at))
      vir_fail(p->context, VIR_ERROR_USAGE, "expected '+' or '-' before '%s' in target '%s'", p->at, p->text);
    bool adds = *p->at++ == '+';
    if (adds && !vir_target_is_cpu(&target) && parse_limit(p, &target))
      continue;
    const vir_capability_info *info = parse_capability(p, target.architecture, adds);
    if (adds && info->capability == VIR_CAP_COOP)
      parse_coop_shape(p, &target);
    if (adds)
      target.capabilities |= info->capability | info->implies;
    else
      target.capabilities &= ~info->capability;
  }
  target.name = vir_format(&p->context->arena, "%s", p->text);
  vir_target *copy = VIR_NEW(&p->context->arena, vir_target, 1);
  *copy = target;
  *p->out = copy;
}

vir_status vir_target_parse(const vir_target **out, vir_context *context, const char *text) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  VIR_NEED(context, text);
  return vir_try(context, parse, &(parser){context, text, text, out});
}
