/* Reads a module from bytes of either form. */
#include "ir/verify.h"
#include "support/utf8.h"
#include "text/text.h"
#include "wire/format.h"
#include "wire/wire.h"

#include <string.h>

typedef struct reading {
  vir_context *context;
  const char *bytes;
  size_t size;
  vir_read_options options;
  vir_module *module;
} reading;

#define REFUSE(r, ...) vir_fail_at(&(r)->module->source, 0, VIR_ERROR_INPUT, __VA_ARGS__)

static bool starts_with(const reading *r, const char *prefix) {
  return r->size >= strlen(prefix) && memcmp(r->bytes, prefix, strlen(prefix)) == 0;
}

static void read_text(const reading *r) {
  if (starts_with(r, "\xff\xfe") || starts_with(r, "\xfe\xff"))
    REFUSE(r, "the text is in UTF-16\nnote: save it as UTF-8");
  const char *nul = memchr(r->bytes, 0, r->size);
  if (nul)
    REFUSE(r,
           "this is neither a wire file, which starts with \"" WIRE_MAGIC "\", nor UTF-8 text: byte %td is NUL\n"
           "note: text in UTF-16 must be saved as UTF-8",
           nul - r->bytes);
  uint32_t skipped = starts_with(r, VIR_UTF8_MARK) ? strlen(VIR_UTF8_MARK) : 0;
  r->module->source.skipped = skipped;
  vir_parse_text(r->module, r->bytes + skipped, r->size - skipped);
}

static void read_module(void *data) {
  reading *r = data;
  vir_module_new(&r->module, r->context, r->options.name ? r->options.name : "<input>");
  r->module->source.first_line = VIR_MAX(r->options.first_line, 1);
  r->module->dot_target = r->options.dot_target;
  if (r->size == 0)
    REFUSE(r, "the input is empty");
  if (r->size > VIR_MAX_INPUT_SIZE)
    REFUSE(r, "the input is larger than the limit of %zu MiB", VIR_MAX_INPUT_SIZE >> 20);
  if (r->size < strlen(WIRE_MAGIC) && memcmp(r->bytes, WIRE_MAGIC, r->size) == 0)
    REFUSE(r, "the wire file is truncated: it ends inside its magic, \"" WIRE_MAGIC "\"");
  if (starts_with(r, WIRE_MAGIC))
    vir_read_wire(r->module, (const uint8_t *)r->bytes, r->size);
  else
    read_text(r);
  vir_verify(r->module);
}

vir_status vir_module_read(vir_module **out, vir_context *context, const void *bytes, size_t size,
                           const vir_read_options *options) {
  VIR_NEED_OUT(context, out);
  VIR_NEED(NULL, context);
  if (size)
    VIR_NEED(context, bytes);
  reading r = {.context = context, .bytes = bytes, .size = size};
  VIR_READ_OPTIONS(context, &r.options, options);
  vir_status status = vir_try(context, read_module, &r);
  if (status != VIR_OK)
    vir_module_free(r.module);
  *out = status == VIR_OK ? r.module : NULL;
  return status;
}
