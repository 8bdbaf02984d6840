#include "llvm/opencl/translator.h"

#include <errno.h>
#include <spawn.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ADVICE "note: install SPIRV-LLVM-Translator 19 or later, and name its llvm-spirv in VIR_LLVM_SPIRV"

enum { STREAMS = 3, LONGEST_COMPLAINT = 1000, HEADER_SIZE = 20 };

static _Noreturn void fail_to_run(const vir_translator *t, int error) {
  vir_fail(t->context, VIR_ERROR_TARGET, "cannot run the SPIR-V translator '%s': %s\n" ADVICE, t->program,
           strerror(error));
}

static void open_streams(vir_translator *t, const void *input, size_t size) {
  for (; t->stream_count < STREAMS; t->stream_count++) {
    t->streams[t->stream_count] = memfd_create("llvm-spirv", MFD_CLOEXEC);
    if (t->streams[t->stream_count] < 0)
      fail_to_run(t, errno);
  }
  if (pwrite(t->streams[STDIN_FILENO], input, size, 0) != (ssize_t)size)
    fail_to_run(t, errno);
}

void vir_translator_close(vir_translator *t) {
  while (t->stream_count)
    close(t->streams[--t->stream_count]);
}

/* Returns the status of waitpid. A host that ignores SIGCHLD gets none, so that is 0, and the output must tell. */
static int run(const vir_translator *t) {
  const char *contraction = t->may_contract ? "--spirv-fp-contract=fast" : "--spirv-fp-contract=off";
  /* Every OpenCL that takes SPIR-V takes 1.0. */
  const char *arguments[] = {
      t->program, "--spirv-max-version=1.0", "--spirv-ext=+SPV_KHR_integer_dot_product", contraction, "-o", "-", "-",
      NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = 0;
  for (int i = 0; i < STREAMS && !error; i++)
    error = posix_spawn_file_actions_adddup2(&actions, t->streams[i], i);
  pid_t process = 0;
  if (!error)
    error = posix_spawnp(&process, t->program, &actions, NULL, (char *const *)arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error)
    fail_to_run(t, error);
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno != ECHILD)
    if (errno != EINTR)
      fail_to_run(t, errno);
  return status;
}

/* A NUL follows the bytes. */
static void *read_stream(size_t *size, const vir_translator *t, vir_arena *arena, int stream) {
  off_t end = lseek(t->streams[stream], 0, SEEK_END);
  *size = (size_t)VIR_MAX(end, 0);
  char *bytes = VIR_NEW(arena, char, *size + 1);
  if (pread(t->streams[stream], bytes, *size, 0) != end)
    fail_to_run(t, errno);
  return bytes;
}

static _Noreturn void fail_with_complaint(const vir_translator *t, const char *what) {
  size_t size = 0;
  const char *complaint = read_stream(&size, t, &t->context->scratch, STDERR_FILENO);
  int length = (int)VIR_MIN(strcspn(complaint, "\n"), LONGEST_COMPLAINT);
  vir_fail(t->context, VIR_ERROR_TARGET, "the SPIR-V translator '%s' %s%s%.*s\n" ADVICE, t->program, what,
           length ? ": " : "", length, complaint);
}

const uint32_t *vir_translate(size_t *word_count, vir_translator *t, vir_arena *arena, const void *bitcode,
                              size_t size) {
  open_streams(t, bitcode, size);
  int status = run(t);
  if (WIFSIGNALED(status))
    fail_with_complaint(t, vir_format(arena, "was ended by signal %d", WTERMSIG(status)));
  if (WEXITSTATUS(status))
    fail_with_complaint(t, vir_format(arena, "failed with status %d", WEXITSTATUS(status)));
  const uint32_t *words = read_stream(&size, t, arena, STDOUT_FILENO);
  if (size < HEADER_SIZE || size % sizeof *words || *words != SpvMagicNumber)
    fail_with_complaint(t, "wrote no SPIR-V");
  *word_count = size / sizeof *words;
  return words;
}
