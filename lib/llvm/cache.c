#include "llvm/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ENTRY_VERSION = 1, LARGEST_ENTRY = 1 << 30 };

/* The code follows it. */
typedef struct entry_head {
  char magic[4];
  uint32_t version;
  uint64_t size;
  vir_cache_key key;
  uint8_t checksum[VIR_BLAKE3_SIZE];
} entry_head;

static entry_head head_for(const vir_cache_key *key, const char *code, size_t size) {
  entry_head head = {{'V', 'I', 'R', 'C'}, ENTRY_VERSION, size, *key, {0}};
  vir_blake3(head.checksum, (const uint8_t *)code, size);
  return head;
}

static char *path_of(vir_context *context, const char *folder, const vir_cache_key *key, const char *suffix) {
  char name[2 * VIR_BLAKE3_SIZE + 1];
  for (size_t i = 0; i < VIR_BLAKE3_SIZE; i++)
    snprintf(name + 2 * i, sizeof "00", "%02x", key->digest[i]);
  return vir_format(&context->scratch, "%s/%s.virc%s", folder, name, suffix);
}

const char *vir_cache_load(size_t *size, vir_context *context, const char *folder, const vir_cache_key *key) {
  const char *path = path_of(context, folder, key, "");
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size <= (off_t)sizeof(entry_head) ||
      status.st_size > LARGEST_ENTRY)
    return NULL;
  char *entry = VIR_NEW_UNSET(&context->scratch, char, (size_t)status.st_size);
  FILE *file = fopen(path, "rbe");
  if (!file)
    return NULL;
  bool is_whole = fread(entry, (size_t)status.st_size, 1, file) == 1;
  fclose(file);
  if (!is_whole)
    return NULL;
  const char *code = entry + sizeof(entry_head);
  *size = (size_t)status.st_size - sizeof(entry_head);
  entry_head head = head_for(key, code, *size);
  return memcmp(entry, &head, sizeof head) == 0 ? code : NULL;
}

/* An entry is code that will run, so no other user may write here. Whether this worked shows when a file is made. */
static void make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
}

static bool write_all(int descriptor, const void *bytes, size_t size) {
  for (const char *at = bytes; size;) {
    ssize_t written = write(descriptor, at, size);
    if (written < 0)
      return false;
    at += written;
    size -= (size_t)written;
  }
  return true;
}

int vir_cache_store(vir_context *context, const char *folder, const vir_cache_key *key, const char *code, size_t size) {
  const char *path = path_of(context, folder, key, "");
  char *draft = path_of(context, folder, key, ".XXXXXX");
  make_folders(draft);
  int descriptor = mkostemp(draft, O_CLOEXEC);
  if (descriptor < 0)
    return errno;
  entry_head head = head_for(key, code, size);
  bool is_written = write_all(descriptor, &head, sizeof head) && write_all(descriptor, code, size);
  if (close(descriptor) == 0 && is_written && rename(draft, path) == 0)
    return 0;
  int error = errno;
  unlink(draft);
  return error;
}
