#include "support/arena.h"

#include "support/context.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CHUNK = 4 << 10, LARGEST_CHUNK = 1 << 20 };

typedef struct vir_chunk {
  struct vir_chunk *previous;
  size_t size;
  alignas(max_align_t) unsigned char bytes[];
} vir_chunk;

static void add_chunk(vir_arena *arena, size_t needed) {
  size_t usual = arena->chunk ? VIR_MIN(arena->chunk->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
  size_t size = VIR_MAX(usual, needed);
  vir_chunk *chunk = malloc(sizeof(vir_chunk) + size);
  if (!chunk)
    vir_fail_memory(arena->context);
  chunk->previous = arena->chunk;
  chunk->size = size;
  arena->chunk = chunk;
  arena->used = 0;
}

void *vir_allocate(vir_arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
    vir_fail_memory(arena->context);
  bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (!arena->chunk || bytes > arena->chunk->size - arena->used)
    add_chunk(arena, bytes);
  void *memory = arena->chunk->bytes + arena->used;
  arena->used += bytes;
  return memset(memory, 0, bytes);
}

void vir_arena_rewind(vir_arena *arena, vir_arena mark) {
  while (arena->chunk != mark.chunk) {
    vir_chunk *chunk = arena->chunk;
    arena->chunk = chunk->previous;
    free(chunk);
  }
  arena->used = mark.used;
}

void vir_arena_free(vir_arena *arena) { vir_arena_rewind(arena, (vir_arena){0}); }

char *vir_copy_bytes(vir_arena *arena, const void *bytes, size_t size) {
  char *copy = VIR_NEW(arena, char, size + 1);
  return size ? memcpy(copy, bytes, size) : copy;
}

char *vir_vformat(vir_arena *arena, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
  va_end(again);
  char *text = VIR_NEW(arena, char, size);
  vsnprintf(text, size, format, arguments);
  return text;
}

char *vir_format(vir_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = vir_vformat(arena, format, arguments);
  va_end(arguments);
  return text;
}

void *vir_reserve(vir_arena *arena, void *items, size_t count, size_t needed, size_t *capacity, size_t size) {
  if (needed <= *capacity)
    return items;
  size_t larger = VIR_MAX(needed, *capacity * 2 + 4);
  void *copy = vir_allocate(arena, larger, size);
  *capacity = larger;
  return count ? memcpy(copy, items, count * size) : copy;
}
