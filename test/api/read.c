/* Reading text through the API: options, diagnostics, and what can be asked of the result. */
#include "api.h"

#include <stdlib.h>
#include <string.h>

static const char kernel[] = "func @f(%x: f32) -> f32 { return %x }\n"
                             "kernel @k(%n: i32, %v: out f32x4[8] range(16, 32)) { trap 1, \"a\\00b\" }\n";

static void test_params(vir_context *context) {
  vir_module *module = NULL;
  const vir_func *entry = NULL;
  EXPECT(vir_module_read(&module, context, kernel, strlen(kernel), NULL) == VIR_OK);
  EXPECT(vir_module_verify(module) == VIR_OK);
  EXPECT(vir_module_find_entry(&entry, module, "f") == VIR_ERROR_USAGE);
  EXPECT(vir_module_find_entry(&entry, module, NULL) == VIR_OK);
  EXPECT(strcmp(vir_func_get_name(entry), "k") == 0 && vir_func_get_param_count(entry) == 2);
  EXPECT(vir_func_get_param(entry, 0)->role == VIR_ROLE_SCALAR);
  EXPECT(vir_type_is_signed(vir_func_get_param(entry, 0)->type));
  EXPECT(vir_func_get_param(entry, 2) == NULL);

  const vir_param_info *v = vir_func_get_param(entry, 1);
  const vir_type *type = NULL;
  EXPECT(vir_type_parse(&type, context, "f32x4") == VIR_OK && v->type == type);
  EXPECT(vir_type_get_lanes(type) == 4 && vir_type_get_bits(type) == 128);
  EXPECT(v->role == VIR_ROLE_OUT && v->count == 8 && v->has_range && v->range_begin == 16 && v->range_end == 32);
  EXPECT(vir_type_parse(&type, context, "f32 f32") == VIR_ERROR_INPUT && !type);
  vir_module_free(module);
}

typedef struct expected_place {
  int64_t offset;
  int calls;
} expected_place;

static void check_place(const vir_diagnostic *diagnostic, void *data) {
  expected_place *place = data;
  place->calls++;
  EXPECT(strcmp(diagnostic->file, "part.vir") == 0);
  EXPECT(diagnostic->line == 11 && diagnostic->column == 3 && diagnostic->offset == place->offset);
  EXPECT(strcmp(diagnostic->message, "unknown op 'oops'") == 0);
}

static void test_diagnostic(const char *text) {
  expected_place place = {.offset = strstr(text, "oops") - text};
  vir_context *context = vir_context_create(check_place, &place);
  vir_read_options options = VIR_READ_OPTIONS_INIT;
  options.name = "part.vir";
  options.first_line = 10;
  vir_module *module = NULL;
  EXPECT(vir_module_read(&module, context, text, strlen(text), &options) == VIR_ERROR_INPUT);
  EXPECT(place.calls == 1 && !module);
  vir_context_free(context);
}

static void count_errors(const vir_diagnostic *diagnostic, void *data) { *(int *)data += *diagnostic->message != 0; }

/* The text is cut at each byte, in a block of just that size, so that a sanitizer sees a read past its end. */
static void test_truncation(void) {
  int errors = 0;
  vir_context *context = vir_context_create(count_errors, &errors);
  size_t first_end = (size_t)(strchr(kernel, '}') - kernel) + 1;
  for (size_t size = 1; size < strlen(kernel) - 1; size++) {
    char *cut = malloc(size);
    EXPECT(cut != NULL);
    for (size_t i = 0; cut && i < size; i++)
      cut[i] = kernel[i];
    bool is_whole = size == first_end || size == first_end + 1;
    vir_module *module = NULL;
    errors = 0;
    EXPECT(vir_module_read(&module, context, cut, size, NULL) == (is_whole ? VIR_OK : VIR_ERROR_INPUT));
    EXPECT(errors == !is_whole);
    vir_module_free(module);
    free(cut);
  }
  vir_context_free(context);
}

void test_read(vir_context *context) {
  test_params(context);
  test_diagnostic("kernel @k() {\n  oops\n}\n");
  test_diagnostic("\xef\xbb\xbfkernel @k() {\n  oops\n}\n");
  test_truncation();

  /* The size alone refuses these: no byte is looked at. */
  vir_module *module = NULL;
  EXPECT(vir_module_read(&module, context, NULL, 0, NULL) == VIR_ERROR_INPUT);
  EXPECT(vir_module_read(&module, context, kernel, VIR_MAX_INPUT_SIZE + 1, NULL) == VIR_ERROR_INPUT);
}
