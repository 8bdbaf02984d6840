/* vir-opt: reads a module, runs passes over it, and writes it as text or as code. */
#include "vir-opt/emit.h"
#include "vir-opt/expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_stderr(const void *data, size_t size, void *unused) {
  (void)unused;
  fwrite(data, 1, size, stderr);
}

static void observe_pass(const char *pass, const vir_module *module, double seconds, void *data) {
  const options *o = data;
  if (o->times_passes)
    fprintf(stderr, "%9.3f ms  %s\n", seconds * 1e3, pass);
  if (o->prints_after_all) {
    fprintf(stderr, "// After %s\n", pass);
    tool_check(vir_module_print(module, write_stderr, NULL));
  }
}

static vir_status translate(vir_context *context, options *o, chunk input, outputs *out) {
  vir_pass_options pass_options = {
      .size = sizeof pass_options, .observer = observe_pass, .data = o, .native_dots = o->needs_native_dots};
  vir_read_options read_options = {.size = sizeof read_options, .name = input.file, .first_line = input.first_line};
  vir_module *module = NULL;
  vir_status status = vir_target_parse(&pass_options.target, context, o->target);
  read_options.dot_target = o->needs_native_dots ? pass_options.target : NULL;
  if (status == VIR_OK)
    status = vir_module_read(&module, context, input.text, input.size, &read_options);
  if (status == VIR_OK)
    status = vir_module_run_passes(module, o->passes, &pass_options);
  if (status == VIR_OK)
    status = emit(out, context, module, o, &pass_options);
  vir_module_free(module);
  return status;
}

/* Returns whether it went well. Without --verify-diagnostics, no error is expected. */
static bool process(options *o, chunk input, outputs *out) {
  expectations expected = o->verifies_diagnostics ? read_expectations(input) : (expectations){0};
  vir_context *context = tool_allocated(vir_context_create(match_diagnostic, &expected));
  vir_context_explain(context, o->explains);
  vir_status status = translate(context, o, input, out);
  vir_context_free(context);
  if (status == VIR_ERROR_USAGE)
    tool_check(status);
  return settle_expectations(&expected);
}

static bool is_separator(chunk line) {
  return line.size >= strlen(SEPARATOR) && memcmp(line.text, SEPARATOR, strlen(SEPARATOR)) == 0;
}

/* Takes the lines up to and with the next separator. */
static chunk take_part(chunk *rest) {
  chunk part = *rest;
  while (rest->size && !is_separator(take_line(rest))) {
  }
  part.size -= rest->size;
  return part;
}

static bool process_parts(options *o, chunk input, outputs *out) {
  bool is_well = process(o, take_part(&input), out);
  while (input.size) {
    bytes_append(SEPARATOR "\n", strlen(SEPARATOR "\n"), &out->code);
    is_well &= process(o, take_part(&input), out);
  }
  return is_well;
}

int main(int argc, char **argv) {
  tool_start();
  options o = parse_options(argc, argv);
  bytes content = read_file(o.input, VIR_MAX_INPUT_SIZE);
  chunk input = {input_name(o.input), content.data, content.size, 1};
  outputs out = {0};
  bool is_well = o.splits_input ? process_parts(&o, input, &out) : process(&o, input, &out);
  if (is_well)
    write_file(o.output, out.code.data, out.code.size);
  if (is_well && companion_file(&o))
    write_file(companion_file(&o), out.companion.data, out.companion.size);
  free(out.companion.data);
  free(out.code.data);
  free(content.data);
  if (!is_well)
    return EXIT_REFUSED;
  tool_finish();
}
