/* vir-test-numbers: checks the conversions and the arithmetic of the number types.
 *
 *   --cpu          on the CPU device, not on the interpreter
 *   --vulkan       only conversions, on the Vulkan device, which has slack in its arithmetic
 *   --legalize     after legalize-types
 *   --fold         only literals, after simplify
 *   --target TEXT  for the device or the pass */
#include "trial.h"
#include "vir/llvm.h"
#include "vir/vulkan.h"

#include <getopt.h>
#include <stdlib.h>

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) { fputs(diagnostic->rendered, data); }

static vir_status open_cpu(way *w) {
#ifdef VIR_WITH_LLVM
  vir_cpu_options options = VIR_CPU_OPTIONS_INIT;
  options.target = w->target;
  return vir_device_open_cpu(&w->device, w->context, &options);
#else
  (void)w;
  fputs("error: this build has no CPU device\n", stderr);
  return VIR_ERROR_TARGET;
#endif
}

static vir_status open_vulkan(way *w) {
  w->has_slack = true;
  return vir_device_open_vulkan(&w->device, w->context,
                                &(vir_vulkan_options){sizeof(vir_vulkan_options), w->target, 0});
}

int main(int argc, char **argv) {
  static const struct option known[] = {{"cpu", no_argument, NULL, 'c'},          {"vulkan", no_argument, NULL, 'v'},
                                        {"legalize", no_argument, NULL, 'l'},     {"fold", no_argument, NULL, 'f'},
                                        {"target", required_argument, NULL, 't'}, {0}};
  way definition = {.context = vir_context_create(print_diagnostic, stderr)};
  require(definition.context && vir_device_open_interpreter(&definition.device, definition.context) == VIR_OK);
  way w = definition;
  vir_status (*open_device)(way *) = NULL;
  bool folds = false;
  for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (option) {
    case 'c': open_device = open_cpu; break;
    case 'v': open_device = open_vulkan; break;
    case 'l': w.passes = "legalize-types,simplify,dce"; break;
    case 'f': folds = true; break;
    case 't': require(vir_target_parse(&w.target, w.context, optarg) == VIR_OK); break;
    default: return 2;
    }
  }
  require(!open_device || open_device(&w) == VIR_OK);
  if (folds)
    w.passes = "simplify";

  size_t passed = 0;
  for (const format *type = formats; type < formats + format_count; type++) {
    size_t wrong = (folds ? check_folding : check_conversions)(&w, type);
    if (!folds && !w.has_slack)
      wrong += check_arithmetic(&w, &definition, type);
    passed += !wrong;
  }
  printf("%zu of %zu types are right\n", passed, format_count);
  if (open_device)
    vir_device_free(w.device);
  vir_device_free(definition.device);
  vir_context_free(w.context);
  return passed == format_count ? EXIT_SUCCESS : EXIT_FAILURE;
}
