/* Compiles a module ahead of time, to an object file and its header. */
#include "aot/extensions.h"
#include "aot/header.h"
#include "llvm/unit.h"

#include <stdlib.h>
#include <string.h>

typedef struct request {
  vir_unit unit;
  const char *prefix;
  vir_library *library;
} request;

static void need_entry(const vir_module *module) {
  VIR_EACH_FUNC(func, module)
    if (func->kind != VIR_FUNC)
      return;
  vir_fail_at(&module->source, 0, VIR_ERROR_INPUT, "there is no kernel or program to compile");
}

/* The result is one block: the struct, the code and the header. */
static void build(void *data) {
  request *r = data;
  const vir_module *module = r->unit.source;
  need_entry(module);
  vir_need_cpu_target(module->context, r->unit.target);
  const vir_aot_extension *extensions =
      vir_list_extensions(&module->context->scratch, r->unit.target, vir_unit_features(&r->unit));
  vir_header header = vir_make_header(module, r->prefix, extensions);
  r->unit.table = header.symbol;
  vir_unit_build(&r->unit);

  size_t code_size = LLVMGetBufferSize(r->unit.output);
  size_t header_size = strlen(header.text) + 1;
  r->library = malloc(sizeof *r->library + code_size + header_size);
  if (!r->library)
    vir_fail_memory(module->context);
  char *code = memcpy(r->library + 1, LLVMGetBufferStart(r->unit.output), code_size);
  *r->library = (vir_library){code, code_size, memcpy(code + code_size, header.text, header_size)};
}

vir_status vir_emit_library(vir_library **out, const vir_module *module, const vir_target *target,
                            vir_llvm_format format, const char *prefix) {
  VIR_NEED_OUT(VIR_CONTEXT_OF(module), out);
  VIR_NEED(NULL, module);
  VIR_NEED_OWN_CONTEXT(module->context);
  VIR_NEED(module->context, prefix);
  vir_target host = vir_host_target();
  request r = {{.source = module, .target = target ? target : &host, .format = format}, prefix, NULL};
  vir_status status = vir_try(module->context, build, &r);
  vir_unit_close(&r.unit);
  *out = r.library;
  return status;
}

void vir_library_free(vir_library *library) { free(library); }
