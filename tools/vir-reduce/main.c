/* vir-reduce: shrinks a module while a command still fails on it. */
#include "vir-reduce/command.h"
#include "vir/reduce.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: vir-reduce [OPTION]... FILE -- COMMAND [ARGUMENT]...\n"
    "\n"
    "Shrinks a module while COMMAND still fails on it in the same way: with the same status or signal, or by not\n"
    "ending in time. Each {} in the command stands for a file with the module's text. With none, that file is the\n"
    "last argument. If the command ends in that way on an empty module too, its first message must also stay.\n"
    "\n"
    "  -o FILE            write to FILE instead of standard output, after each step\n"
    "  --match=TEXT       the command must also print TEXT\n"
    "  --timeout=SECONDS  stop the command after so long; the default is 600 for the first run,\n"
    "                     and then 2 more than five times what that took\n"
    "  -q, --quiet        do not show the progress\n"
    "  -h, --help         show this text\n"
    "  --version          show the version\n"
    "\n"
    "Example: vir-reduce crash.vir -o small.vir -- vir-opt {} --passes=pipeline\n"
    "The status is 0 on success, 1 if the input is refused or causes no failure, and 2 for a wrong call.\n";

enum { FIRST_TIMEOUT = 600, MOST_TIMEOUT = 1 << 20 };

typedef struct reduction {
  const char *input, *output, *match;
  double timeout;
  bool is_quiet;
  command command;
  outcome first;
  char *message; /* Of the first run. */
  size_t runs;
} reduction;

static void parse_options(reduction *r, int argc, char **argv) {
  enum { MATCH = 256, TIMEOUT };
  static const struct option known[] = {
      {"match", required_argument, NULL, MATCH},
      {"timeout", required_argument, NULL, TIMEOUT},
      {"quiet", no_argument, NULL, 'q'},
      TOOL_OPTIONS,
  };
  int own = 1;
  while (own < argc && strcmp(argv[own], "--") != 0)
    own++;
  for (int option = 0; (option = tool_next_option(own, argv, "ho:q", known, help)) != -1;) {
    switch (option) {
    case MATCH: r->match = optarg; break;
    case TIMEOUT: r->timeout = (double)tool_number("--timeout", optarg, 1, MOST_TIMEOUT); break;
    case 'q': r->is_quiet = true; break;
    default: r->output = strcmp(optarg, "-") != 0 ? optarg : NULL; break;
    }
  }
  if (optind == own || own + 1 >= argc)
    tool_fail(EXIT_USAGE, "a file and a command are needed\nnote: write 'vir-reduce FILE -- COMMAND'");
  r->input = tool_input_file(own, argv);
  r->command = command_prepare(argv + own + 1);
}

static bytes text_of(const vir_module *module) {
  bytes text = {0};
  tool_check(vir_module_print(module, bytes_append, &text));
  return text;
}

static bool prints_match(const reduction *r, outcome o) {
  return !r->match || memmem(o.output.data, o.output.size, r->match, strlen(r->match));
}

static void show_progress(const reduction *r, bytes text) {
  size_t lines = 0;
  for (size_t i = 0; i < text.size; i++)
    lines += text.data[i] == '\n';
  if (!r->is_quiet)
    fprintf(stderr, "run %zu: %zu lines\n", r->runs, lines);
  if (r->output)
    write_file(r->output, text.data, text.size);
}

/* The first error without its place, which changes as the module shrinks; or else the first line. */
static char *first_message(bytes output) {
  static const char mark[] = "error: ";
  const char *error = memmem(output.data, output.size, mark, strlen(mark));
  const char *start = error ? error + strlen(mark) : output.data + strspn(output.data, "\n");
  return tool_allocated(strndup(start, strcspn(start, "\n")));
}

static void show_failure(const reduction *r) {
  switch (r->first.end) {
  case EXITED: fprintf(stderr, "the command fails with status %d\n", r->first.number); break;
  case KILLED: fprintf(stderr, "the command is ended by a signal: %s\n", strsignal(r->first.number)); break;
  case TIMED_OUT: fputs("the command does not end in time\n", stderr); break;
  }
  if (*r->message)
    fprintf(stderr, "it prints: %s\n", r->message);
  if (r->match == r->message)
    fputs("each step must keep that message, since an empty module fails too; --match sets another\n", stderr);
}

static bool is_same_failure(const reduction *r, outcome o) {
  return o.end == r->first.end && o.number == r->first.number && prints_match(r, o);
}

static void run_first(reduction *r, bytes text) {
  r->first = command_run(&r->command, text, r->timeout ? r->timeout : FIRST_TIMEOUT);
  r->runs = 1;
  if (r->first.end == EXITED && r->first.number == EXIT_SUCCESS)
    tool_fail(EXIT_REFUSED, "the command does not fail on '%s'\nnote: it gets the module as vir-opt prints it",
              input_name(r->input));
  if (!prints_match(r, r->first))
    tool_fail(EXIT_REFUSED, "the command fails, but does not print '%s'\nnote: it prints:\n%s", r->match,
              r->first.output.data);
  if (!r->timeout)
    r->timeout = r->first.end == TIMED_OUT ? FIRST_TIMEOUT : 2 + 5 * r->first.seconds;
  r->message = first_message(r->first.output);
  free(r->first.output.data);
}

/* Most tools refuse an empty module with the status of any other error, and then everything would reduce to that. */
static void rule_out_empty_module(reduction *r) {
  outcome empty = command_run(&r->command, (bytes){.data = "\n", .size = 1}, r->timeout);
  if (!r->match && is_same_failure(r, empty))
    r->match = r->message;
  if (is_same_failure(r, empty))
    tool_fail(EXIT_REFUSED,
              "the command fails in the same way on an empty module\nnote: it prints: %s\n"
              "note: correct the command, or give --match a text that it prints only for '%s'",
              *r->message ? r->message : "(nothing)", input_name(r->input));
  free(empty.output.data);
}

static void learn_failure(reduction *r, const vir_module *module) {
  bytes text = text_of(module);
  run_first(r, text);
  rule_out_empty_module(r);
  if (!r->is_quiet)
    show_failure(r);
  show_progress(r, text);
  free(text.data);
}

static bool still_fails(const vir_module *candidate, void *data) {
  reduction *r = data;
  bytes text = text_of(candidate);
  outcome o = command_run(&r->command, text, r->timeout);
  r->runs++;
  bool is_same = is_same_failure(r, o);
  if (is_same)
    show_progress(r, text);
  free(o.output.data);
  free(text.data);
  return is_same;
}

int main(int argc, char **argv) {
  tool_start();
  reduction r = {0};
  parse_options(&r, argc, argv);
  vir_context *context = tool_allocated(vir_context_create(tool_print_diagnostic, NULL));
  vir_module *module = tool_module(context, r.input, read_file(r.input, VIR_MAX_INPUT_SIZE));
  learn_failure(&r, module);

  vir_module *least = NULL;
  tool_check(vir_module_reduce(&least, module, still_fails, &r));
  bytes text = text_of(least);
  write_file(r.output ? r.output : "-", text.data, text.size);

  free(text.data);
  vir_module_free(least);
  vir_module_free(module);
  vir_context_free(context);
  free(r.message);
  command_free(&r.command);
  tool_finish();
}
