#include "ir/target.h"

#include <string.h>

#define SSE VIR_X86_64, 128, 16, 0
#define AVX2 VIR_X86_64, 256, 16, VIR_CAP_F16_CONVERT | VIR_CAP_GATHER
#define AVX512 VIR_X86_64, 512, 32, VIR_CAP_F16_CONVERT | VIR_CAP_GATHER | VIR_CAP_MASKED_STORE | VIR_CAP_SCATTER
#define NEON VIR_AARCH64, 128, 32, VIR_CAP_F16_CONVERT

static const vir_target models[] = {
    {"x86-64", SSE},
    {"x86-64-v2", SSE},
    {"x86-64-v3", AVX2},
    {"x86-64-v4", AVX512},
    {"haswell", AVX2},
    {"skylake", AVX2},
    {"alderlake", AVX2},
    {"skylake-avx512", AVX512},
    {"icelake-server", AVX512},
    {"sapphirerapids", AVX512},
    {"znver2", AVX2},
    {"znver3", AVX2},
    {"znver4", AVX512},
    {"znver5", AVX512},
    {"cortex-a53", NEON},
    {"cortex-a76", NEON},
    {"neoverse-n1", NEON},
    {"neoverse-n2", NEON},
    {"neoverse-v1", NEON},
    {"neoverse-v2", NEON},
};

static const struct {
  const char *name;
  vir_capability capability;
} capabilities[] = {
    {"f16convert", VIR_CAP_F16_CONVERT},
    {"gather", VIR_CAP_GATHER},
    {"maskedstore", VIR_CAP_MASKED_STORE},
    {"scatter", VIR_CAP_SCATTER},
};

vir_target vir_host_target(void) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
    return (vir_target){NULL, AVX512};
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return (vir_target){NULL, AVX2};
  return (vir_target){NULL, SSE};
#elif defined(__aarch64__)
  return (vir_target){NULL, NEON};
#else
#error "vir runs on x86-64 and AArch64"
#endif
}

typedef struct parser {
  vir_context *context;
  const char *text, *at;
  const vir_target **out;
} parser;

/* The length of `word` if the text goes on with it and then ends or changes a capability; otherwise 0. */
static size_t match(const char *at, const char *word) {
  size_t length = strlen(word);
  return strncmp(at, word, length) == 0 && strchr("+-", at[length]) ? length : 0;
}

static _Noreturn void fail_model(const parser *p) {
  const char *known = "cpu";
  for (size_t i = 0; i < VIR_COUNT(models); i++)
    known = vir_format(&p->context->scratch, "%s, cpu:%s", known, models[i].model);
  vir_fail(p->context, VIR_ERROR_USAGE, "unknown target '%s'\nnote: the targets are %s", p->text, known);
}

static vir_target parse_model(parser *p) {
  size_t longest = match(p->at, "cpu");
  vir_target target = vir_host_target();
  /* A model's name may hold hyphens and start with another's name, so the longest one wins. */
  for (size_t i = 0; i < VIR_COUNT(models); i++) {
    size_t length = match(p->at, vir_format(&p->context->scratch, "cpu:%s", models[i].model));
    if (length > longest) {
      longest = length;
      target = models[i];
    }
  }
  if (!longest)
    fail_model(p);
  p->at += longest;
  return target;
}

static vir_capability parse_capability(parser *p) {
  const char *known = "";
  for (size_t i = 0; i < VIR_COUNT(capabilities); i++) {
    size_t length = match(p->at, capabilities[i].name);
    p->at += length;
    if (length)
      return capabilities[i].capability;
    known = vir_format(&p->context->scratch, "%s%s%s", known, i ? ", " : "", capabilities[i].name);
  }
  vir_fail(p->context, VIR_ERROR_USAGE, "unknown capability '%.*s' in target '%s'\nnote: the capabilities are %s",
           (int)strcspn(p->at, "+-"), p->at, p->text, known);
}

static void parse(void *data) {
  parser *p = data;
  vir_target target = parse_model(p);
  while (*p->at) {
    bool adds = *p->at++ == '+';
    unsigned capability = parse_capability(p);
    target.capabilities = adds ? target.capabilities | capability : target.capabilities & ~capability;
  }
  vir_target *copy = VIR_NEW(&p->context->arena, vir_target, 1);
  *copy = target;
  *p->out = copy;
}

vir_status vir_target_parse(const vir_target **out, vir_context *context, const char *text) {
  *out = NULL;
  return vir_try(context, parse, &(parser){context, text, text, out});
}
