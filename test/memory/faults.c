#include "faults.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>

static atomic_long live;

long live_allocations(void) { return live; }

static void *counted(void *memory) {
  live += memory != NULL;
  return memory;
}

/* NOLINTBEGIN: the linker gives the names. */
#define WRAP(result, name, ...)                                                                                        \
  result __real_##name(__VA_ARGS__);                                                                                   \
  result __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size) { return allocation_fails() ? NULL : counted(__real_malloc(size)); }
WRAP(char *, strdup, const char *text) { return allocation_fails() ? NULL : counted(__real_strdup(text)); }

WRAP(void *, calloc, size_t count, size_t size) {
  return allocation_fails() ? NULL : counted(__real_calloc(count, size));
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size) {
  return allocation_fails() ? NULL : counted(__real_aligned_alloc(alignment, size));
}

WRAP(int, posix_memalign, void **out, size_t alignment, size_t size) {
  int error = allocation_fails() ? ENOMEM : __real_posix_memalign(out, alignment, size);
  live += !error;
  return error;
}

WRAP(void, free, void *memory) {
  live -= memory != NULL;
  __real_free(memory);
}

WRAP(void *, mmap, void *address, size_t size, int protection, int flags, int file, off_t offset) {
  void *mapping = allocation_fails() ? MAP_FAILED : __real_mmap(address, size, protection, flags, file, offset);
  live += mapping != MAP_FAILED;
  return mapping;
}

WRAP(int, munmap, void *address, size_t size) {
  live--;
  return __real_munmap(address, size);
}

WRAP(void *, tsearch, const void *key, void **root, int (*compare)(const void *, const void *)) {
  return allocation_fails() ? NULL : __real_tsearch(key, root, compare);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *data) {
  return allocation_fails() ? EAGAIN : __real_pthread_create(thread, attributes, start, data);
}
/* NOLINTEND */
