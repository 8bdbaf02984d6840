#include "common/tool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void bytes_append(const void *data, size_t size, void *to) {
  bytes *b = to;
  if (size >= b->capacity - b->size) {
    b->capacity = 2 * b->capacity + size + 1;
    b->data = tool_allocated(realloc(b->data, b->capacity));
  }
  memcpy(b->data + b->size, data, size);
  b->size += size;
  b->data[b->size] = 0;
}

static bool is_standard(const char *path) { return strcmp(path, "-") == 0; }

const char *input_name(const char *path) { return is_standard(path) ? "<stdin>" : path; }

static _Noreturn void fail_to(const char *verb, const char *path, int error) {
  tool_fail(EXIT_REFUSED, "cannot %s '%s': %s", verb, path, strerror(error));
}

static void check_size(const char *path, size_t size, size_t limit) {
  if (size > limit)
    tool_fail(EXIT_REFUSED, "'%s' is larger than the limit of %zu bytes", input_name(path), limit);
}

bytes read_file(const char *path, size_t limit) {
  FILE *file = is_standard(path) ? stdin : fopen(path, "rb");
  struct stat status;
  if (!file || fstat(fileno(file), &status) != 0)
    fail_to("read", input_name(path), errno);
  check_size(path, (size_t)status.st_size, limit);

  bytes content = {0};
  do {
    char piece[1 << 16];
    size_t size = fread(piece, 1, sizeof piece, file);
    if (ferror(file))
      fail_to("read", input_name(path), errno);
    bytes_append(piece, size, &content);
    check_size(path, content.size, limit);
  } while (!feof(file));
  if (file != stdin)
    fclose(file);
  return content;
}

/* Closes the file, and returns whether all went well. */
static bool write_and_close(FILE *file, const void *data, size_t size) {
  if (!file)
    return false;
  bool is_written = size == 0 || fwrite(data, 1, size, file) == size;
  return fclose(file) == 0 && is_written;
}

static mode_t new_file_mode(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

/* Writes a new file beside the old one, and then gives it the old one's name. */
static void replace_file(const char *path, mode_t mode, const void *data, size_t size) {
  char *linked = realpath(path, NULL);
  const char *target = linked ? linked : path;
  bytes draft = {0};
  bytes_append(target, strlen(target), &draft);
  bytes_append(".XXXXXX", strlen(".XXXXXX"), &draft);
  int descriptor = mkstemp(draft.data);
  if (descriptor < 0)
    fail_to("write", path, errno);
  if (fchmod(descriptor, mode) != 0 || !write_and_close(fdopen(descriptor, "wb"), data, size) ||
      rename(draft.data, target) != 0) {
    int error = errno;
    unlink(draft.data);
    fail_to("write", path, error);
  }
  free(draft.data);
  free(linked);
}

static bool is_stdout(const struct stat *file) {
  struct stat out;
  return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev && out.st_ino == file->st_ino;
}

void write_file(const char *path, const void *data, size_t size) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (is_standard(path) || (exists && is_stdout(&status)))
    fwrite(data ? data : "", 1, size, stdout);
  else if (!exists || S_ISREG(status.st_mode))
    replace_file(path, exists ? status.st_mode & 0777 : new_file_mode(), data, size);
  else if (!write_and_close(fopen(path, "wb"), data, size))
    fail_to("write", path, errno);
}

vir_module *tool_module(vir_context *context, const char *path, bytes content) {
  vir_read_options options = {.size = sizeof options, .name = input_name(path)};
  vir_module *module = NULL;
  vir_status status = vir_module_read(&module, context, content.data, content.size, &options);
  free(content.data);
  tool_check(status);
  return module;
}
