/* --verify-diagnostics: compares the diagnostics that come with those that comments in the input announce.
 *
 *   // expected-error {{text}}       an error on this line, whose message holds the text
 *   // expected-error @+1 {{text}}   the same, one line down; @-1 is one line up
 *   // expected-remark {{text}}      a remark
 */
#ifndef VIR_OPT_EXPECT_H
#define VIR_OPT_EXPECT_H

#include "common/tool.h"

/* Lines of the input. */
typedef struct chunk {
  const char *file;
  const char *text;
  size_t size;
  uint32_t first_line;
} chunk;

/* Takes the first line off a chunk that is not empty, and returns it with its line end. */
chunk take_line(chunk *rest);

typedef struct expectations {
  const char *file;
  bytes list;          /* An array of struct expectation. */
  bool covers_remarks; /* A remark that is not in the list is a failure, as an error always is. */
  bool failed;
} expectations;

expectations read_expectations(chunk input);

/* A vir_diagnostic_handler whose data is an `expectations`. It prints what is not expected. */
void match_diagnostic(const vir_diagnostic *diagnostic, void *data);

/* Prints those that were not met, and frees them all. Returns whether all was as announced. */
bool settle_expectations(expectations *all);

#endif
