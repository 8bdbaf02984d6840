/* A module as SPIR-V for OpenCL. LLVM does not optimize it: it would bring in types and intrinsics that the translator
 * refuses, and the driver optimizes anyway. */
#include "spirv/opencl.h"

#include "spirv/dis/binary.h"
#include "spirv/reflection.h"
#include "llvm/emitter.h"
#include "llvm/opencl/translator.h"

#include <llvm-c/BitWriter.h>
#include <stdlib.h>
#include <string.h>

#define TRIPLE "spir64-unknown-unknown"
#define DATA_LAYOUT "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"

static vir_spirv_kernel add_kernel(const vir_func *func, void *data) {
  vir_unit *unit = data;
  vir_spirv_kernel layout = vir_lay_out_opencl(vir_spirv_arena(unit->spirv), func, unit->target);
  vir_emit_kernel(unit, func, &layout);
  return layout;
}

/* The translator has no use for them, and one that is built on an older LLVM refuses those that it does not know. */
static void strip_attributes(const vir_unit *unit, LLVMValueRef intrinsic) {
  unsigned count = LLVMGetAttributeCountAtIndex(intrinsic, LLVMAttributeFunctionIndex);
  LLVMAttributeRef *attributes = VIR_NEW(&unit->source->context->scratch, LLVMAttributeRef, count);
  LLVMGetAttributesAtIndex(intrinsic, LLVMAttributeFunctionIndex, attributes);
  for (unsigned i = 0; i < count; i++)
    LLVMRemoveEnumAttributeAtIndex(intrinsic, LLVMAttributeFunctionIndex, LLVMGetEnumAttributeKind(attributes[i]));
}

void vir_unit_add_kernels(vir_unit *unit) {
  vir_unit_open(unit, TRIPLE);
  LLVMSetDataLayout(unit->module, DATA_LAYOUT);
  unit->spirv = vir_spirv_new(unit->source->context);
  vir_reflect(unit->spirv, unit->source, NULL, unit->target, add_kernel, unit);
  for (LLVMValueRef function = LLVMGetFirstFunction(unit->module); function; function = LLVMGetNextFunction(function))
    if (LLVMGetIntrinsicID(function))
      strip_attributes(unit, function);
  vir_unit_verify(unit);
}

/* The translator decides what the module declares, so that is read from its words. */
static void list_declarations(vir_spirv *spirv) {
  vir_arena *arena = vir_spirv_arena(spirv);
  vir_source source = {
      .context = arena->context, .name = "<the translator's output>", .size = spirv->word_count * sizeof *spirv->words};
  vir_binary binary = vir_binary_read(&source, spirv->words);
  VIR_LIST(const char *) capabilities = {0};
  VIR_LIST(const char *) extensions = {0};
  VIR_EACH_INSTRUCTION(inst, &binary) {
    if (vir_opcode(inst) == SpvOpCapability)
      VIR_PUSH(arena, capabilities, vir_term_name(vir_find_term(vir_kind_at(&binary, inst + 1), inst[1])));
    if (vir_opcode(inst) == SpvOpExtension)
      VIR_PUSH(arena, extensions, vir_format(arena, "%s", (const char *)(inst + 1)));
  }
  spirv->capabilities = (vir_spirv_names){capabilities.items, capabilities.count};
  spirv->extensions = (vir_spirv_names){extensions.items, extensions.count};
}

typedef struct emission {
  vir_unit unit;
  vir_translator translator;
} emission;

static void emit(void *data) {
  emission *em = data;
  vir_unit *unit = &em->unit;
  if (!unit->target || !vir_target_is_opencl(unit->target))
    vir_fail(unit->source->context, VIR_ERROR_TARGET, "target '%s' does not take SPIR-V for OpenCL\nnote: use 'opencl'",
             unit->target ? unit->target->name : "cpu");
  vir_unit_add_kernels(unit);
  vir_spirv *spirv = unit->spirv;
  if (spirv->kernel_count == 0)
    return;
  unit->output = LLVMWriteBitcodeToMemoryBuffer(unit->module);
  spirv->words = vir_translate(&spirv->word_count, &em->translator, vir_spirv_arena(spirv),
                               LLVMGetBufferStart(unit->output), LLVMGetBufferSize(unit->output));
  list_declarations(spirv);
}

/* The translator sets this for all kernels of a module, or for none. */
static bool may_contract(const vir_module *module) {
  VIR_EACH_FUNC(func, module)
    if (func->kind == VIR_KERNEL && !(func->float_mode & VIR_FLOAT_CONTRACT))
      return false;
  return true;
}

static const char *choose_translator(vir_opencl_options options) {
  const char *program = options.translator ? options.translator : getenv("VIR_LLVM_SPIRV");
  return program && *program ? program : VIR_TRANSLATOR;
}

vir_status vir_emit_opencl(vir_spirv **out, const vir_module *module, const vir_target *target,
                           const vir_opencl_options *options) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(module), out);
  VIR_NEED(NULL, module);
  VIR_NEED_OWN_CONTEXT(module->context);
  vir_opencl_options chosen = VIR_OPENCL_OPTIONS_INIT;
  VIR_READ_OPTIONS(module->context, &chosen, options);
  emission em = {.unit = {.source = module, .target = target},
                 .translator = {module->context, choose_translator(chosen), .may_contract = may_contract(module)}};
  vir_status status = vir_try(module->context, emit, &em);
  if (status == VIR_OK) {
    *out = em.unit.spirv;
    em.unit.spirv = NULL;
  }
  vir_translator_close(&em.translator);
  vir_unit_close(&em.unit);
  return status;
}
