/* vir-dis: prints a SPIR-V binary as assembly text with friendly names. */
#include "common/tool.h"
#include "vir/disassemble.h"

#include <stdlib.h>

static const char help[] =
    "usage: vir-dis [FILE.spv|-] [-o FILE] [--no-type-names] [--no-constant-names] [--no-debug-names]\n"
    "\n"
    "Prints any SPIR-V binary as text that spirv-as turns back into the same module.\n"
    "With no FILE it reads standard input.\n"
    "\n"
    "  -o FILE              write to FILE instead of standard output\n"
    "  --no-type-names      do not name types, as in %v4float\n"
    "  --no-constant-names  do not name constants by their values, as in %int_n7\n"
    "  --no-debug-names     take no name from OpName, and do not name built-ins\n"
    "  -h, --help           show this text\n"
    "  --version            show the version\n"
    "\n"
    "An id without a name is printed as its number.\n"
    "The status is 0 on success, 1 if the input is refused, and 2 for a wrong call.\n";

int main(int argc, char **argv) {
  enum { NO_TYPE_NAMES = 256, NO_CONSTANT_NAMES, NO_DEBUG_NAMES };
  static const struct option known[] = {
      {"no-type-names", no_argument, NULL, NO_TYPE_NAMES},
      {"no-constant-names", no_argument, NULL, NO_CONSTANT_NAMES},
      {"no-debug-names", no_argument, NULL, NO_DEBUG_NAMES},
      TOOL_OPTIONS,
  };
  tool_start();
  vir_disassemble_options options = VIR_DISASSEMBLE_OPTIONS_INIT;
  const char *output = "-";
  for (int option = 0; (option = tool_next_option(argc, argv, "ho:", known, help)) != -1;) {
    switch (option) {
    case NO_TYPE_NAMES: options.type_names = false; break;
    case NO_CONSTANT_NAMES: options.constant_names = false; break;
    case NO_DEBUG_NAMES: options.debug_names = false; break;
    default: output = optarg; break;
    }
  }
  const char *input = optind < argc ? tool_input_file(argc, argv) : "-";
  options.name = input_name(input);

  bytes module = read_file(input, VIR_MAX_SPIRV_SIZE);
  bytes text = {0};
  vir_context *context = tool_allocated(vir_context_create(tool_print_diagnostic, NULL));
  vir_status status = vir_disassemble(context, module.data, module.size, &options, bytes_append, &text);
  vir_context_free(context);
  free(module.data);
  tool_check(status);
  write_file(output, text.data, text.size);
  free(text.data);
  tool_finish();
}
