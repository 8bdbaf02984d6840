/* vir-test-llvm TARGET PASSES [TRANSLATOR] < MODULE: calls an emitter after those passes alone, and prints the kernels
 * that it lists. With a translator it is vir_emit_opencl. */
#include "vir/llvm.h"
#include "vir/pass.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) { fputs(diagnostic->rendered, data); }

static void print_bytes(const void *bytes, size_t size, void *data) { fwrite(bytes, 1, size, data); }

static vir_status emit(vir_spirv **out, const vir_module *module, const vir_target *target, const char *translator) {
  if (translator)
    return vir_emit_opencl(out, module, target, &(vir_opencl_options){sizeof(vir_opencl_options), translator});
  if (strstr(vir_target_get_name(target), "vulkan"))
    return vir_emit_spirv(out, module, target);
  return vir_emit_llvm(module, target, VIR_LLVM_IR, print_bytes, stdout);
}

int main(int argc, char **argv) {
  static char text[1 << 16];
  if (argc != 3 && argc != 4)
    return 2;
  size_t size = fread(text, 1, sizeof text, stdin);
  vir_context *context = vir_context_create(print_diagnostic, stdout);
  vir_pass_options passes = VIR_PASS_OPTIONS_INIT;
  vir_module *module = NULL;
  vir_spirv *spirv = NULL;
  bool is_well = vir_target_parse(&passes.target, context, argv[1]) == VIR_OK &&
                 vir_module_read(&module, context, text, size, NULL) == VIR_OK &&
                 vir_module_run_passes(module, argv[2], &passes) == VIR_OK &&
                 emit(&spirv, module, passes.target, argv[3]) == VIR_OK;
  vir_module_free(module);
  for (size_t i = 0; spirv && i < spirv->kernel_count; i++)
    printf("%s takes %zu arguments\n", spirv->kernels[i]->signature->name,
           spirv->kernels[i]->binding_count + spirv->kernels[i]->field_count);
  vir_spirv_free(spirv);
  vir_context_free(context);
  return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
