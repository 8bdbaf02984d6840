/* The device that a tool's options ask for. It is inline because only some tools link LLVM. */
#ifndef VIR_TOOLS_DEVICE_H
#define VIR_TOOLS_DEVICE_H

#include "common/tool.h"
#include "vir/llvm.h"
#include "vir/vulkan.h"

typedef enum backend { BACKEND_CPU, BACKEND_INTERP, BACKEND_VULKAN } backend;

typedef struct device_choice {
  backend backend;
  const char *target; /* Or NULL. */
  const char *cache;  /* Likewise. */
  uint32_t threads, index;
} device_choice;

static inline backend tool_backend(const char *word) {
  static const char *const names[] = {"cpu", "interp", "vulkan"};
  return (backend)tool_choose("--backend", word, names, COUNT(names));
}

static inline vir_status tool_open_device(vir_device **out, vir_context *context, device_choice choice) {
  const vir_target *target = NULL;
  if (choice.target)
    tool_check(vir_target_parse(&target, context, choice.target));
  if (choice.backend == BACKEND_INTERP)
    return vir_device_open_interpreter(out, context);
  if (choice.backend == BACKEND_VULKAN)
    return vir_device_open_vulkan(out, context,
                                  &(vir_vulkan_options){sizeof(vir_vulkan_options), target, choice.index});
#ifdef VIR_WITH_LLVM
  return vir_device_open_cpu(
      out, context,
      &(vir_cpu_options){sizeof(vir_cpu_options), target, .threads = choice.threads, .cache = choice.cache});
#else
  tool_fail_without_llvm("--backend=cpu");
#endif
}

#endif
