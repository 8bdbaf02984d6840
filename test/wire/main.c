/* Reads many modules in one process. Each comes on stdin as a u32 size and that many bytes. For each it writes the
 * printed module or the diagnostic, a newline, the status as a digit, and a NUL. */
#include "vir/module.h"

#include <stdio.h>
#include <stdlib.h>

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) { fputs(diagnostic->rendered, data); }
static void print_text(const void *bytes, size_t size, void *data) { fwrite(bytes, 1, size, data); }

static vir_status read_and_print(vir_context *context, const void *bytes, size_t size) {
  vir_module *module = NULL;
  vir_status status = vir_module_read(&module, context, bytes, size, NULL);
  if (status == VIR_OK)
    status = vir_module_print(module, print_text, stdout);
  vir_module_free(module);
  return status;
}

int main(void) {
  vir_context *context = vir_context_create(print_diagnostic, stdout);
  bool ok = context != NULL;
  uint32_t size = 0;
  while (ok && fread(&size, sizeof size, 1, stdin) == 1) {
    /* A block of just this size lets a sanitizer see a read past the end. */
    void *bytes = malloc(size ? size : 1);
    ok = bytes && fread(bytes, 1, size, stdin) == size;
    if (ok)
      printf("\n%d%c", read_and_print(context, bytes, size), 0);
    free(bytes);
  }
  vir_context_free(context);
  return !ok;
}
