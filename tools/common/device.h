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

/* The options that fill it in. Their numbers lie above a tool's own. */
enum { OPTION_BACKEND = 512, OPTION_TARGET, OPTION_THREADS, OPTION_DEVICE };
#define DEVICE_OPTIONS                                                                                                 \
  {"backend", required_argument, NULL, OPTION_BACKEND}, {"target", required_argument, NULL, OPTION_TARGET},            \
      {"threads", required_argument, NULL, OPTION_THREADS}, {                                                          \
    "device", required_argument, NULL, OPTION_DEVICE                                                                   \
  }

/* Returns false if the option is none of those. */
static inline bool tool_take_device_option(device_choice *choice, int option) {
  static const char *const backends[] = {"cpu", "interp", "vulkan"};
  switch (option) {
  case OPTION_BACKEND: choice->backend = (backend)tool_choose("--backend", optarg, backends, COUNT(backends)); break;
  case OPTION_TARGET: choice->target = optarg; break;
  case OPTION_THREADS: choice->threads = (uint32_t)tool_number("--threads", optarg, 1, VIR_MAX_THREADS); break;
  case OPTION_DEVICE: choice->index = (uint32_t)tool_number("--device", optarg, 0, UINT32_MAX); break;
  default: return false;
  }
  return true;
}

static inline void tool_check_device_options(device_choice choice) {
  if (choice.index && choice.backend != BACKEND_VULKAN)
    tool_fail(EXIT_USAGE, "--device needs --backend=vulkan");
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
