/* Scenarios for the pipelines and the emitters. */
#include "scenarios.h"

#include <string.h>

typedef struct lowered {
  const vir_target *target;
  vir_module *module;
} lowered;

/* After an error in a pass, a module can only be freed. */
static vir_status read_and_lower(lowered *l, vir_context *context) {
  vir_pass_options options = VIR_PASS_OPTIONS_INIT;
  options.target = l->target;
  vir_module_free(l->module);
  vir_status status = read_input(&l->module, context);
  return status == VIR_OK ? vir_module_run_passes(l->module, "pipeline", &options) : status;
}

static lowered lower_for(vir_context *context, const char *target) {
  lowered l = {NULL, NULL};
  STEP(vir_target_parse(&l.target, context, target));
  STEP(read_and_lower(&l, context));
  return l;
}

static void note_and_free(vir_context *context, vir_spirv *spirv) {
  STEP(vir_spirv_print_reflection(spirv, note_draft, NULL));
  STEP(vir_disassemble(context, spirv->words, spirv->word_count * sizeof *spirv->words, NULL, note, NULL));
  vir_spirv_free(spirv);
}

void compile_for_cpu(vir_context *context) {
  vir_context_explain(context, true);
  lowered l = lower_for(context, "cpu:znver4");
  STEP(vir_module_print(l.module, note_draft, NULL));
  vir_module_free(l.module);
}

void compile_for_vulkan(vir_context *context) {
  lowered l = lower_for(context, "vulkan1.3+f64+fuse");
  vir_spirv *spirv = NULL;
  STEP(vir_emit_spirv(&spirv, l.module, l.target));
  vir_module_free(l.module);
  note_and_free(context, spirv);
}

#ifdef VIR_WITH_LLVM
void compile_with_llvm(vir_context *context) {
  lowered l = lower_for(context, "cpu:x86-64");
  vir_library *library = NULL;
  STEP(vir_emit_llvm(l.module, l.target, VIR_LLVM_IR, note, NULL));
  STEP(vir_emit_library(&library, l.module, l.target, VIR_LLVM_IR, "lib"));
  vir_module_free(l.module);
  note(library->code, library->code_size, NULL);
  note(library->header, strlen(library->header), NULL);
  vir_library_free(library);
}

void compile_for_opencl(vir_context *context) {
  lowered l = lower_for(context, "opencl");
  vir_spirv *spirv = NULL;
  STEP(vir_emit_opencl(&spirv, l.module, l.target, NULL));
  vir_module_free(l.module);
  note_and_free(context, spirv);
}
#endif
