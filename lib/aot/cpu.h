/* How code that is compiled ahead of time asks the CPU for the extensions that it uses. */
#ifndef VIR_AOT_CPU_H
#define VIR_AOT_CPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__aarch64__) && defined(__linux__) && __STDC_HOSTED__
#include <sys/auxv.h>
#endif

/* The word that has an extension's bit: a result of CPUID, the registers that the system saves, or one of Linux's. */
typedef enum vir_aot_source {
  VIR_AOT_EAX,
  VIR_AOT_EBX,
  VIR_AOT_ECX,
  VIR_AOT_EDX,
  VIR_AOT_XCR0,
  VIR_AOT_HWCAP,
  VIR_AOT_HWCAP2
} vir_aot_source;

typedef struct vir_aot_extension {
  const char *name; /* LLVM's. */
  uint32_t source, leaf, subleaf, bit;
} vir_aot_extension;

typedef struct vir_aot_needs {
  const vir_aot_extension *extensions; /* Up to one without a name. */
  bool are_met;                        /* Kept, as CPUID takes microseconds in a virtual machine. */
} vir_aot_needs;

#if defined(__x86_64__)
static inline uint32_t vir_aot_cpuid(uint32_t source, uint32_t leaf, uint32_t subleaf) {
  uint32_t words[4];
  __asm__("cpuid" : "=a"(words[0]), "=b"(words[1]), "=c"(words[2]), "=d"(words[3]) : "a"(leaf), "c"(subleaf));
  return words[source];
}

static inline uint64_t vir_aot_ask_cpu(const vir_aot_extension *extension) {
  if (extension->source != VIR_AOT_XCR0) {
    uint32_t last_leaf = vir_aot_cpuid(VIR_AOT_EAX, extension->leaf & 0x80000000, 0);
    return extension->leaf <= last_leaf ? vir_aot_cpuid(extension->source, extension->leaf, extension->subleaf) : 0;
  }
  uint32_t saved = 0;
  if (vir_aot_cpuid(VIR_AOT_ECX, 1, 0) >> 27 & 1) /* OSXSAVE */
    __asm__ __volatile__("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  return saved;
}
#elif defined(__aarch64__) && defined(__linux__) && __STDC_HOSTED__
static inline uint64_t vir_aot_ask_cpu(const vir_aot_extension *extension) {
  return getauxval(extension->source == VIR_AOT_HWCAP ? AT_HWCAP : AT_HWCAP2);
}
#else
/* There is nobody to ask. */
static inline uint64_t vir_aot_ask_cpu(const vir_aot_extension *extension) { return UINT64_C(1) << extension->bit; }
#endif

/* The name of an extension that this CPU lacks, or NULL. */
static inline const char *vir_aot_find_lacking(vir_aot_needs *needs) {
  if (__atomic_load_n(&needs->are_met, __ATOMIC_RELAXED))
    return NULL;
  for (const vir_aot_extension *extension = needs->extensions; extension->name; extension++)
    if (!(vir_aot_ask_cpu(extension) >> extension->bit & 1))
      return extension->name;
  __atomic_store_n(&needs->are_met, true, __ATOMIC_RELAXED);
  return NULL;
}

#endif
