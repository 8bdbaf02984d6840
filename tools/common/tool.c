#include "common/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tool_start(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
}

static _Noreturn void suggest_help(void) {
  fprintf(stderr, "note: '%s --help' lists the options\n", program_invocation_short_name);
  exit(EXIT_USAGE);
}

void tool_fail(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: error: ", program_invocation_short_name);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  exit(status);
}

void tool_check(vir_status status) {
  if (status != VIR_OK)
    exit(status == VIR_ERROR_USAGE ? EXIT_USAGE : EXIT_REFUSED);
}

void tool_finish(void) {
  if (fflush(stdout) != 0 || ferror(stdout))
    tool_fail(EXIT_REFUSED, "cannot write to standard output: %s", strerror(errno));
  exit(EXIT_SUCCESS);
}

int tool_next_option(int argc, char **argv, const char *letters, const struct option *options, const char *help) {
  int option = getopt_long(argc, argv, letters, options, NULL);
  switch (option) {
  case 'h': fputs(help, stdout); tool_finish();
  case 'V': printf("%s %s\n", program_invocation_short_name, vir_version()); tool_finish();
  case '?': suggest_help();
  default: return option;
  }
}

const char *tool_input_file(int argc, char **argv) {
  if (argc - optind > 1)
    tool_fail(EXIT_USAGE, "there can be one input file, but '%s' is a second", argv[optind + 1]);
  return argv[optind];
}

uint64_t tool_number(const char *option, const char *text, uint64_t least, uint64_t most) {
  char *end = NULL;
  uint64_t number = strtoull(text, &end, 10);
  if (end == text || *end || strchr(text, '-') || number < least || number > most)
    tool_fail(EXIT_USAGE, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, least, most,
              text);
  return number;
}

size_t tool_choose(const char *option, const char *word, const char *const *choices, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strcmp(word, choices[i]) == 0)
      return i;
  bytes list = {0};
  for (size_t i = 0; i < count; i++) {
    const char *joint = i + 1 < count ? ", " : " or ";
    bytes_append(joint, i ? strlen(joint) : 0, &list);
    bytes_append(choices[i], strlen(choices[i]), &list);
  }
  tool_fail(EXIT_USAGE, "%s takes %s, not '%s'", option, list.data, word);
}

void *tool_allocated(void *memory) {
  if (!memory)
    tool_fail(EXIT_REFUSED, "out of memory");
  return memory;
}

const vir_type *tool_type(vir_context *context, const char *name) {
  const vir_type *type = NULL;
  tool_check(vir_type_parse(&type, context, name));
  return type;
}

void tool_print_diagnostic(const vir_diagnostic *diagnostic, void *data) {
  (void)data;
  if (!diagnostic->file)
    fprintf(stderr, "%s: ", program_invocation_short_name);
  fputs(diagnostic->rendered, stderr);
}

void tool_fail_without_llvm(const char *feature) {
  tool_fail(EXIT_REFUSED, "%s needs LLVM, which this build lacks\nnote: configure with -DVIR_WITH_LLVM=ON", feature);
}
