#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void expect(bool holds, const char *condition, const char *file, int line) {
  if (holds)
    return;
  fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
  exit(EXIT_FAILURE);
}

static void write_stdout(const void *bytes, size_t size, void *data) {
  (void)data;
  fwrite(bytes, 1, size, stdout);
}

void print_module(const vir_module *module) { EXPECT(vir_module_print(module, write_stdout, NULL) == VIR_OK); }

static void print_diagnostic(const vir_diagnostic *diagnostic, void *data) {
  (void)data;
  fputs(diagnostic->rendered, stdout);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(vir_context *context);
  } groups[] = {{"build", test_build}, {"formats", test_formats}, {"misuse", test_misuse}, {"literals", test_literals},
                {"model", test_model}, {"pass", test_pass},       {"read", test_read},     {"types", test_types}};

  for (size_t i = 0; argc == 2 && i < sizeof groups / sizeof groups[0]; i++) {
    if (strcmp(argv[1], groups[i].name) == 0) {
      vir_context *context = vir_context_create(print_diagnostic, NULL);
      groups[i].run(context);
      vir_context_free(context);
      return EXIT_SUCCESS;
    }
  }
  fputs("usage: vir-test-api build|formats|misuse|literals|model|pass|read|types\n", stderr);
  return EXIT_FAILURE;
}
