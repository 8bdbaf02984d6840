/* LLVM's C API does not tell what a model has, so this table does. It leaves out what no kernel is compiled to. */
#include "aot/extensions.h"

#include <string.h>

#define CPUID(leaf, subleaf, word) VIR_AOT_##word, leaf, subleaf
#define WORD(source) VIR_AOT_##source, 0, 0

#define V2 " x86-64-v2 "
#define ICE_LAKE " icelake-server sapphirerapids znver4 znver5 "
#define SVE " neoverse-n2 neoverse-v1 neoverse-v2 "
#define ARM_8_2 " cortex-a76 neoverse-n1" SVE

typedef struct row {
  vir_aot_extension extension;
  uint32_t vector_bits; /* Unless it is 0, each model with registers this wide has it, */
  const char *models;   /* and so do these. */
} row;

static const row rows[] = {
    {{"sse3", CPUID(1, 0, ECX), 0}, 256, V2},
    {{"ssse3", CPUID(1, 0, ECX), 9}, 256, V2},
    {{"sse4.1", CPUID(1, 0, ECX), 19}, 256, V2},
    {{"sse4.2", CPUID(1, 0, ECX), 20}, 256, V2},
    {{"popcnt", CPUID(1, 0, ECX), 23}, 256, V2},
    {{"avx", CPUID(1, 0, ECX), 28}, 256, ""},
    {{"avx", WORD(XCR0), 2}, 256, ""},
    {{"avx2", CPUID(7, 0, EBX), 5}, 256, ""},
    {{"fma", CPUID(1, 0, ECX), 12}, 256, ""},
    {{"f16c", CPUID(1, 0, ECX), 29}, 256, ""},
    {{"movbe", CPUID(1, 0, ECX), 22}, 256, ""},
    {{"bmi", CPUID(7, 0, EBX), 3}, 256, ""},
    {{"bmi2", CPUID(7, 0, EBX), 8}, 256, ""},
    {{"lzcnt", CPUID(0x80000001, 0, ECX), 5}, 256, ""},
    {{"avx512f", CPUID(7, 0, EBX), 16}, 512, ""},
    {{"avx512dq", CPUID(7, 0, EBX), 17}, 512, ""},
    {{"avx512cd", CPUID(7, 0, EBX), 28}, 512, ""},
    {{"avx512bw", CPUID(7, 0, EBX), 30}, 512, ""},
    {{"avx512vl", CPUID(7, 0, EBX), 31}, 512, ""},
    {{"avx512vl", WORD(XCR0), 7}, 512, ""},
    {{"avx512ifma", CPUID(7, 0, EBX), 21}, 0, ICE_LAKE},
    {{"avx512vbmi", CPUID(7, 0, ECX), 1}, 0, ICE_LAKE},
    {{"avx512vbmi2", CPUID(7, 0, ECX), 6}, 0, ICE_LAKE},
    {{"avx512bitalg", CPUID(7, 0, ECX), 12}, 0, ICE_LAKE},
    {{"avx512vpopcntdq", CPUID(7, 0, ECX), 14}, 0, ICE_LAKE},
    {{"gfni", CPUID(7, 0, ECX), 8}, 0, " alderlake" ICE_LAKE},
    {{"avx512fp16", CPUID(7, 0, EDX), 23}, 0, " sapphirerapids "},
    {{"sse4a", CPUID(0x80000001, 0, ECX), 6}, 0, " znver2 znver3 znver4 znver5 "},
    {{"lse", WORD(HWCAP), 8}, 0, ARM_8_2},
    {{"fullfp16", WORD(HWCAP), 10}, 0, ARM_8_2},
    {{"sve", WORD(HWCAP), 22}, 0, SVE},
    {{"bf16", WORD(HWCAP2), 14}, 0, SVE},
    {{"sve2", WORD(HWCAP2), 1}, 0, " neoverse-n2 neoverse-v2 "},
    /* The features name these, wherever a target has them. */
    {{"avx512vnni", CPUID(7, 0, ECX), 11}, 0, ""},
    {{"avx512bf16", CPUID(7, 1, EAX), 5}, 0, ""},
    {{"avxvnni", CPUID(7, 1, EAX), 4}, 0, ""},
    {{"avxifma", CPUID(7, 1, EAX), 23}, 0, ""},
    {{"avxvnniint8", CPUID(7, 1, EDX), 4}, 0, ""},
    {{"avxneconvert", CPUID(7, 1, EDX), 5}, 0, ""},
    {{"avxvnniint16", CPUID(7, 1, EDX), 10}, 0, ""},
    {{"dotprod", WORD(HWCAP), 20}, 0, ""},
    {{"i8mm", WORD(HWCAP2), 13}, 0, ""},
};

static bool model_has(vir_arena *arena, const vir_target *target, const row *r) {
  return (r->vector_bits && target->vector_bits >= r->vector_bits) ||
         (target->model && strstr(r->models, vir_format(arena, " %s ", target->model)));
}

/* As for LLVM, the last mention counts. */
static bool is_on(const char *features, const char *name, bool by_default) {
  bool on = by_default;
  for (const char *at = features; *at; at += *at == ',') {
    size_t length = strcspn(++at, ",");
    if (length == strlen(name) && strncmp(at, name, length) == 0)
      on = at[-1] == '+';
    at += length;
  }
  return on;
}

const vir_aot_extension *vir_list_extensions(vir_arena *arena, const vir_target *target, const char *features) {
  vir_aot_extension *list = VIR_NEW(arena, vir_aot_extension, VIR_COUNT(rows) + 1);
  size_t count = 0;
  for (size_t i = 0; i < VIR_COUNT(rows); i++)
    if (is_on(features, rows[i].extension.name, model_has(arena, target, &rows[i])))
      list[count++] = rows[i].extension;
  return list;
}
