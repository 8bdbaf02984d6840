/* What the tools share: their exit, their memory and their files. */
#ifndef VIR_TOOLS_TOOL_H
#define VIR_TOOLS_TOOL_H

#include "vir/module.h"
#include "vir/type.h"

#include <getopt.h>

enum { EXIT_REFUSED = 1, EXIT_USAGE = 2 };

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Makes a closed pipe or a full quota a failed write instead of a signal. */
void tool_start(void);

/* Prints "TOOL: error: ..." and exits. */
_Noreturn void tool_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Exits unless `status` is VIR_OK. The library has said why already. */
void tool_check(vir_status status);

/* Exits with success if all that was printed has been written. */
_Noreturn void tool_finish(void);

/* getopt_long, which also answers --help and --version, and refuses what it does not know. */
int tool_next_option(int argc, char **argv, const char *letters, const struct option *options, const char *help);
#define TOOL_OPTIONS {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {NULL, 0, NULL, 0}

/* What is left after the options: one file, or NULL. */
const char *tool_input_file(int argc, char **argv);

/* A decimal number from `least` to `most`. Any other text is a wrong use of `option`. */
uint64_t tool_number(const char *option, const char *text, uint64_t least, uint64_t most);

/* The index of `word` among `choices`. Any other word is a wrong use of `option`. */
size_t tool_choose(const char *option, const char *word, const char *const *choices, size_t count);

/* Returns `memory`, or exits if it is NULL. */
void *tool_allocated(void *memory);

const vir_type *tool_type(vir_context *context, const char *name);

/* A vir_diagnostic_handler that prints to stderr. */
void tool_print_diagnostic(const vir_diagnostic *diagnostic, void *data);

_Noreturn void tool_fail_without_llvm(const char *feature);

/* A growing block of memory, empty when all zeros. Once it has been appended to, a NUL follows it. */
typedef struct bytes {
  char *data;
  size_t size, capacity;
} bytes;

/* A vir_writer onto a `bytes`. */
void bytes_append(const void *data, size_t size, void *to);

/* Reads a file, or stdin for "-". One of more than `limit` bytes is refused. */
bytes read_file(const char *path, size_t limit);

/* Writes a file, or stdout for "-". A regular file is replaced as a whole, or left as it was. */
void write_file(const char *path, const void *data, size_t size);

/* How a message names the file that read_file reads. */
const char *input_name(const char *path);

/* The module in `content`, which read_file gave for `path` and which is freed. Exits if there is none. */
vir_module *tool_module(vir_context *context, const char *path, bytes content);

#endif
