/* Runs the user's command on a module's text, and tells how it ended. */
#ifndef VIR_REDUCE_COMMAND_H
#define VIR_REDUCE_COMMAND_H

#include "common/tool.h"

typedef struct command {
  char **arguments; /* With the path of the text in them. */
  char *path;
  int text_file, output_file;
} command;

typedef struct outcome {
  enum { EXITED, KILLED, TIMED_OUT } end;
  int number; /* The status, or the signal. */
  double seconds;
  bytes output; /* The end of its standard output and error, as they came. The caller frees it. */
} outcome;

/* `words` ends in NULL. Each {} in them stands for the file; with none, the file is the last argument. */
command command_prepare(char **words);
void command_free(command *c);

/* Stops the command, and all that it has started, after `limit` seconds. */
outcome command_run(const command *c, bytes text, double limit);

#endif
