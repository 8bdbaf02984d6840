#include "vir/wire.h"

#include "passes/pass.h"
#include "wire/wire.h"

typedef struct request {
  const vir_module *module;
  const char *entry;
  vir_writer write;
  void *data;
  vir_module *copy;
} request;

static void emit(void *data) {
  request *r = data;
  if (!r->write)
    vir_fail(r->module->context, VIR_ERROR_USAGE, "the writer of a wire file is NULL");
  vir_func *entry = vir_clone_entry(&r->copy, vir_find_entry(r->module, r->entry));
  vir_run_passes(r->copy, VIR_PASSES(&vir_pass_lower_wire), NULL);
  vir_write_wire(entry, r->write, r->data);
}

vir_status vir_emit_wire(const vir_module *module, const char *entry, vir_writer write, void *data) {
  if (!module)
    return VIR_ERROR_USAGE;
  request r = {module, entry, write, data, NULL};
  vir_status status = vir_try(module->context, emit, &r);
  vir_module_free(r.copy);
  return status;
}
