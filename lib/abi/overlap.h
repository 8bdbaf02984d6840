/* Finds arguments that share bytes. libvir and code that is compiled ahead of time both run this, and the second may
 * have no C library to sort with. */
#ifndef VIR_ABI_OVERLAP_H
#define VIR_ABI_OVERLAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Up to here, to compare all pairs is far quicker than to sort. */
enum { VIR_FEW_EXTENTS = 16 };

/* The bytes of one argument, which is not empty. */
typedef struct vir_extent {
  uintptr_t begin, end;
  uint32_t param;
  bool is_written;
} vir_extent;

/* Two extents that overlap, of which one at least is written; or NULLs. */
typedef struct vir_clash {
  const vir_extent *lower, *upper;
} vir_clash;

static inline vir_extent vir_extent_of(const void *data, size_t size, uint32_t param, bool is_written) {
  vir_extent extent = {(uintptr_t)data, (uintptr_t)data + size, param, is_written};
  return extent;
}

static inline bool vir_extent_precedes(const vir_extent *a, const vir_extent *b) {
  return a->begin == b->begin ? a->param < b->param : a->begin < b->begin;
}

static inline void vir_swap_extents(vir_extent *a, vir_extent *b) {
  vir_extent held = *a;
  *a = *b;
  *b = held;
}

/* Moves an extent down a heap, until it precedes neither of its children. */
static inline void vir_sink_extent(vir_extent *heap, size_t count, size_t at) {
  for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
    if (child + 1 < count && vir_extent_precedes(&heap[child], &heap[child + 1]))
      child++;
    if (!vir_extent_precedes(&heap[at], &heap[child]))
      return;
    vir_swap_extents(&heap[at], &heap[child]);
  }
}

static inline void vir_sort_extents(vir_extent *extents, size_t count) {
  for (size_t at = count / 2; at-- > 0;)
    vir_sink_extent(extents, count, at);
  for (; count > 1; count--) {
    vir_swap_extents(&extents[0], &extents[count - 1]);
    vir_sink_extent(extents, count - 1, 0);
  }
}

static inline bool vir_are_all_apart(const vir_extent *extents, size_t count) {
  for (size_t i = 1; i < count; i++)
    for (size_t j = 0; j < i; j++)
      if (extents[i].begin < extents[j].end && extents[j].begin < extents[i].end)
        return false;
  return true;
}

/* It may reorder the extents. */
static inline vir_clash vir_find_clash(vir_extent *extents, size_t count) {
  vir_clash none = {NULL, NULL};
  if (count <= VIR_FEW_EXTENTS && vir_are_all_apart(extents, count))
    return none;
  vir_sort_extents(extents, count);
  /* A written extent that overlaps none before it ends after them all, so one comparison finds either kind of clash. */
  const vir_extent *furthest = extents;
  for (const vir_extent *next = extents + 1; next < extents + count; next++) {
    vir_clash clash = {furthest, next};
    if (next->begin < furthest->end && (next->is_written || furthest->is_written))
      return clash;
    if (next->end > furthest->end)
      furthest = next;
  }
  return none;
}

#endif
