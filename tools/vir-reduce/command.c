#include "vir-reduce/command.h"

#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLACEHOLDER "{}"
enum { OUTPUT_KEPT = 1 << 20 };

static double seconds(void) { return now_ms() / 1e3; }

static void check(bool has_worked, const char *what) {
  if (!has_worked)
    tool_fail(EXIT_REFUSED, "cannot %s: %s", what, strerror(errno));
}

static char *with_path(const char *word, const char *path) {
  bytes text = {0};
  for (const char *at = NULL; (at = strstr(word, PLACEHOLDER)); word = at + strlen(PLACEHOLDER)) {
    bytes_append(word, (size_t)(at - word), &text);
    bytes_append(path, strlen(path), &text);
  }
  bytes_append(word, strlen(word), &text);
  return text.data;
}

/* The files are in memory, so that nothing is left behind however the tool ends. The path goes through this process,
 * since a command's own children may not inherit its files. */
command command_prepare(char **words) {
  command c = {.text_file = memfd_create("module", MFD_CLOEXEC), .output_file = memfd_create("output", MFD_CLOEXEC)};
  check(c.text_file >= 0 && c.output_file >= 0, "make a temporary file");
  check(asprintf(&c.path, "/proc/%d/fd/%d", getpid(), c.text_file) >= 0, "name a temporary file");

  size_t count = 0;
  bool names_file = false;
  for (; words[count]; count++)
    names_file |= strstr(words[count], PLACEHOLDER) != NULL;
  c.arguments = (char **)tool_allocated(calloc(count + 2, sizeof *c.arguments));
  for (size_t i = 0; i < count + !names_file; i++)
    c.arguments[i] = with_path(i < count ? words[i] : PLACEHOLDER, c.path);
  return c;
}

void command_free(command *c) {
  for (char **argument = c->arguments; *argument; argument++)
    free(*argument);
  free((void *)c->arguments);
  free(c->path);
}

static void refill(int file, bytes content) {
  check(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
            pwrite(file, content.data, content.size, 0) == (ssize_t)content.size,
        "write a temporary file");
}

/* The command leads a process group, and gets the signals that the tool blocks or ignores. */
static pid_t start(const command *c) {
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, c->output_file, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, c->output_file, STDERR_FILENO);

  pid_t process = 0;
  int error = posix_spawnp(&process, c->arguments[0], &actions, &attributes, c->arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error)
    tool_fail(EXIT_USAGE, "cannot run '%s': %s", c->arguments[0], strerror(error));
  return process;
}

static bytes read_output(int file) {
  off_t size = lseek(file, 0, SEEK_END);
  off_t from = size > OUTPUT_KEPT ? size - OUTPUT_KEPT : 0;
  bytes output = {.data = tool_allocated(calloc(OUTPUT_KEPT + 1, 1)), .size = (size_t)(size - from)};
  check(pread(file, output.data, output.size, from) == size - from, "read the command's output");
  return output;
}

/* Returns SIGCHLD once the command has ended, a signal that asks the tool to stop, or 0 at the deadline. */
static int await(pid_t process, const sigset_t *signals, double deadline) {
  for (double left = 0; (left = deadline - seconds()) > 0;) {
    struct timespec wait = {(time_t)left, (long)((left - (double)(time_t)left) * 1e9)};
    int number = sigtimedwait(signals, NULL, &wait);
    if (number > 0 && number != SIGCHLD)
      return number;
    siginfo_t child = {0};
    if (waitid(P_PID, (id_t)process, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid)
      return SIGCHLD;
  }
  return 0;
}

outcome command_run(const command *c, bytes text, double limit) {
  refill(c->text_file, text);
  refill(c->output_file, (bytes){0});
  sigset_t signals;
  sigemptyset(&signals);
  for (const int *number = (const int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, 0}; *number; number++)
    sigaddset(&signals, *number);
  sigprocmask(SIG_BLOCK, &signals, NULL);

  double started = seconds();
  pid_t process = start(c);
  int event = await(process, &signals, started + limit);
  kill(-process, SIGKILL);
  int status = 0;
  check(waitpid(process, &status, 0) == process, "wait for the command");
  if (event && event != SIGCHLD)
    tool_fail(EXIT_REFUSED, "stopped early: %s", strsignal(event));

  outcome o = {.end = TIMED_OUT, .seconds = seconds() - started, .output = read_output(c->output_file)};
  if (event) {
    o.end = WIFEXITED(status) ? EXITED : KILLED;
    o.number = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
  }
  return o;
}
