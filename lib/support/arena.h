/* Arenas: memory that is taken piece by piece and given back at once. */
#ifndef VIR_SUPPORT_ARENA_H
#define VIR_SUPPORT_ARENA_H

#include "vir/context.h"

#include <stdalign.h>
#include <stdarg.h>

#define VIR_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define VIR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define VIR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VIR_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline uint32_t vir_divide_up(uint32_t x, uint32_t y) { return x / y + (x % y != 0); }
static inline uint32_t vir_round_up(uint32_t x, uint32_t unit) { return vir_divide_up(x, unit) * unit; }
static inline size_t vir_round_size(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/* An empty arena is all zeros but for `context`. A copy of an arena marks a point to rewind to. */
typedef struct vir_arena {
  vir_context *context;
  struct vir_chunk *chunk;
  unsigned char *next; /* The free part of the chunk. */
  size_t room;
} vir_arena;

/* What rewinding has given back, kept by the context for its arenas. Every pass takes and gives back about the same
 * memory, and malloc would return it to the system each time, at a page fault for each page. */
enum { VIR_CHUNK_SIZES = 10 };
typedef struct vir_spare_chunks {
  struct vir_chunk *chunks[VIR_CHUNK_SIZES];
  size_t bytes;
} vir_spare_chunks;
void vir_free_spare_chunks(vir_spare_chunks *spare);

static inline size_t vir_arena_round(size_t bytes) {
  return (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
}

/* Starts a chunk with room for `count` items. */
void vir_arena_grow(vir_arena *arena, size_t count, size_t size);

/* Returns memory with any content. It never returns NULL: running out fails the enclosing vir_try. */
static inline void *vir_allocate_unset(vir_arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes >= arena->room)
    vir_arena_grow(arena, count, size);
  bytes = vir_arena_round(bytes);
  arena->next += bytes;
  arena->room -= bytes;
  return arena->next - bytes;
}
#define VIR_NEW_UNSET(arena, type, count) ((type *)vir_allocate_unset(arena, count, sizeof(type)))

/* The same, filled with zeros. */
void *vir_allocate(vir_arena *arena, size_t count, size_t size);
#define VIR_NEW(arena, type, count) ((type *)vir_allocate(arena, count, sizeof(type)))

/* A mark of all zeros empties the arena. Unlike that, vir_arena_free does not touch the context. */
void vir_arena_rewind(vir_arena *arena, vir_arena mark);
void vir_arena_free(vir_arena *arena);

/* Returns a copy with a NUL after it. */
char *vir_copy_bytes(vir_arena *arena, const void *bytes, size_t size);
char *vir_format(vir_arena *arena, const char *format, ...) VIR_PRINTF(2, 3);
char *vir_vformat(vir_arena *arena, const char *format, va_list arguments) VIR_PRINTF(2, 0);

/* A growing array, empty when all zeros. Pushing may move the items. */
#define VIR_LIST(type)                                                                                                 \
  struct {                                                                                                             \
    type *items;                                                                                                       \
    size_t count, capacity;                                                                                            \
  }
#define VIR_PUSH(arena, list, ...)                                                                                     \
  ((list).items = (list).count < (list).capacity ? (list).items                                                        \
                                                 : (__typeof__((list).items))vir_reserve(                              \
                                                       arena, (void *)(list).items, (list).count, (list).count + 1,    \
                                                       &(list).capacity, sizeof(__typeof__(*(list).items))),           \
   (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)

/* Returns `items`, or a copy of its first `count` in a larger block if `needed` do not fit. */
void *vir_reserve(vir_arena *arena, void *items, size_t count, size_t needed, size_t *capacity, size_t size);

#endif
