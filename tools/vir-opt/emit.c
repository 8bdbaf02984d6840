#include "vir-opt/emit.h"

#include "vir/disassemble.h"
#include "vir/llvm.h"
#include "vir/spirv.h"
#include "vir/wire.h"

#include <stdlib.h>
#include <string.h>

static vir_status make_spirv(vir_spirv **out, const vir_module *module, const vir_target *target) {
  if (!vir_target_is_opencl(target))
    return vir_emit_spirv(out, module, target);
#ifdef VIR_WITH_LLVM
  return vir_emit_opencl(out, module, target, NULL);
#else
  tool_fail_without_llvm("SPIR-V for OpenCL");
#endif
}

static vir_status emit_spirv(outputs *out, vir_context *context, const vir_module *module, const options *o,
                             const vir_target *target) {
  vir_spirv *spirv = NULL;
  vir_status status = make_spirv(&spirv, module, target);
  if (status != VIR_OK)
    return status;
  if (spirv->word_count == 0)
    tool_fail(EXIT_REFUSED, "%s has no kernel, and SPIR-V needs one", input_name(o->input));
  size_t size = spirv->word_count * sizeof *spirv->words;
  if (o->form == FORM_SPIRV_TEXT)
    status = vir_disassemble(context, spirv->words, size, NULL, bytes_append, &out->code);
  else
    bytes_append(spirv->words, size, &out->code);
  if (status == VIR_OK && o->reflection)
    status = vir_spirv_print_reflection(spirv, bytes_append, &out->companion);
  vir_spirv_free(spirv);
  return status;
}

#ifdef VIR_WITH_LLVM
static vir_status emit_code(outputs *out, const vir_module *module, const options *o, const vir_target *target) {
  static const vir_llvm_format formats[] = {
      [FORM_LLVM] = VIR_LLVM_IR, [FORM_ASM] = VIR_LLVM_ASSEMBLY, [FORM_OBJ] = VIR_LLVM_OBJECT};
  if (!o->header)
    return vir_emit_llvm(module, target, formats[o->form], bytes_append, &out->code);
  const char *name = basename(o->header);
  char *stem = tool_allocated(strndup(name, strcspn(name, ".")));
  vir_library *library = NULL;
  vir_status status = vir_emit_library(&library, module, target, formats[o->form], o->prefix ? o->prefix : stem);
  if (status == VIR_OK) {
    bytes_append(library->code, library->code_size, &out->code);
    bytes_append(library->header, strlen(library->header), &out->companion);
  }
  vir_library_free(library);
  free(stem);
  return status;
}
#endif

vir_status emit(outputs *out, vir_context *context, vir_module *module, const options *o,
                const vir_pass_options *pass_options) {
  if (o->form == FORM_VIR)
    return vir_module_print(module, bytes_append, &out->code);
  if (o->form == FORM_WIRE)
    return vir_emit_wire(module, o->entry, bytes_append, &out->code);
  vir_status status = vir_module_run_passes(module, "pipeline", pass_options);
  if (status != VIR_OK)
    return status;
  if (is_spirv(o->form))
    return emit_spirv(out, context, module, o, pass_options->target);
#ifdef VIR_WITH_LLVM
  return emit_code(out, module, o, pass_options->target);
#else
  tool_fail_without_llvm("an --emit of 'llvm', 'asm' or 'obj'");
#endif
}
