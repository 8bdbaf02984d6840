#include "support/arena.h"

#include "support/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

enum { FIRST_CHUNK = 2 << 10, LARGEST_CHUNK = FIRST_CHUNK << (VIR_CHUNK_SIZES - 1), MOST_SPARE_BYTES = 2 << 20 };

/* In a build for testing, each allocation is a chunk of its own, of its exact size. A sanitizer then sees an overrun or
 * a use after rewinding, and any allocation can be the one that fails. */
#ifdef VIR_SEPARATE_ALLOCATIONS
enum { SHARES_CHUNKS = false };
#else
enum { SHARES_CHUNKS = true };
#endif

typedef struct vir_chunk {
  struct vir_chunk *previous;
  size_t size;
#ifdef __SANITIZE_ADDRESS__
  max_align_t fence; /* Poisoned, so that an index of -1 shows too. */
#endif
  alignas(max_align_t) unsigned char bytes[];
} vir_chunk;

/* `size` is FIRST_CHUNK times a power of two, up to LARGEST_CHUNK. */
static vir_chunk **spares_of(vir_context *context, size_t size) {
  return &context->spare.chunks[__builtin_ctzll(size / FIRST_CHUNK)];
}

static vir_chunk *take_chunk(vir_context *context, size_t size) {
  vir_chunk *chunk = size <= LARGEST_CHUNK ? *spares_of(context, size) : NULL;
  if (!chunk)
    return malloc(sizeof(vir_chunk) + size);
  *spares_of(context, size) = chunk->previous;
  context->spare.bytes -= size;
  return chunk;
}

static void put_chunk_aside(vir_context *context, vir_chunk *chunk) {
  if (!SHARES_CHUNKS || chunk->size > LARGEST_CHUNK || context->spare.bytes + chunk->size > MOST_SPARE_BYTES) {
    free(chunk);
    return;
  }
  chunk->previous = *spares_of(context, chunk->size);
  *spares_of(context, chunk->size) = chunk;
  context->spare.bytes += chunk->size;
}

static void free_chunks(vir_chunk *chunk) {
  while (chunk) {
    vir_chunk *previous = chunk->previous;
    free(chunk);
    chunk = previous;
  }
}

void vir_free_spare_chunks(vir_spare_chunks *spare) {
  for (int i = 0; i < VIR_CHUNK_SIZES; i++)
    free_chunks(spare->chunks[i]);
}

static size_t next_chunk_size(const vir_arena *arena, size_t needed) {
  size_t usual = arena->chunk ? VIR_MIN(arena->chunk->size * 2, LARGEST_CHUNK) : FIRST_CHUNK;
  while (usual <= needed && usual < LARGEST_CHUNK)
    usual *= 2;
  return VIR_MAX(usual, vir_arena_round(needed + 1));
}

void vir_arena_grow(vir_arena *arena, size_t count, size_t size) {
  size_t needed = 0;
  if (__builtin_mul_overflow(count, size, &needed) || needed > SIZE_MAX / 2)
    vir_fail_memory(arena->context);
  size_t room = SHARES_CHUNKS ? next_chunk_size(arena, needed) : vir_arena_round(needed);
  vir_chunk *chunk = SHARES_CHUNKS ? take_chunk(arena->context, room) : malloc(sizeof(vir_chunk) + needed);
  if (!chunk)
    vir_fail_memory(arena->context);
  chunk->previous = arena->chunk;
  chunk->size = room;
#ifdef __SANITIZE_ADDRESS__
  ASAN_POISON_MEMORY_REGION(&chunk->fence, sizeof chunk->fence);
#endif
  *arena = (vir_arena){arena->context, chunk, chunk->bytes, room};
}

void *vir_allocate(vir_arena *arena, size_t count, size_t size) {
  void *memory = vir_allocate_unset(arena, count, size);
  return memset(memory, 0, count * size);
}

void vir_arena_rewind(vir_arena *arena, vir_arena mark) {
  while (arena->chunk != mark.chunk) {
    vir_chunk *chunk = arena->chunk;
    arena->chunk = chunk->previous;
    put_chunk_aside(arena->context, chunk);
  }
  arena->next = mark.next;
  arena->room = mark.room;
}

void vir_arena_free(vir_arena *arena) {
  free_chunks(arena->chunk);
  *arena = (vir_arena){.context = arena->context};
}

char *vir_copy_bytes(vir_arena *arena, const void *bytes, size_t size) {
  char *copy = VIR_NEW_UNSET(arena, char, size + 1);
  copy[size] = 0;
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
