/* Writes an entry as a wire file, by way of a lowered copy. */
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
  vir_func *entry = vir_clone_entry(&r->copy, vir_find_entry(r->module, r->entry));
  vir_run_passes(r->copy, VIR_PASSES(&vir_pass_lower_wire), NULL);
  vir_write_wire(entry, r->write, r->data);
}

vir_status vir_emit_wire(const vir_module *module, const char *entry, vir_writer write, void *data) {
  VIR_NEED(NULL, module);
  VIR_NEED(module->context, write);
  request r = {module, entry, write, data, NULL};
  vir_status status = vir_try(module->context, emit, &r);
  vir_module_free(r.copy);
  return status;
}
