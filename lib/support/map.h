/* A hash table from byte strings to pointers. */
#ifndef VIR_SUPPORT_MAP_H
#define VIR_SUPPORT_MAP_H

#include "support/arena.h"

/* Empty when all zeros. It cannot be iterated, so no output depends on the hash. */
typedef struct vir_map {
  struct vir_map_entry **chains;
  size_t count, capacity;
} vir_map;

/* Returns NULL for a key that is absent. */
void *vir_map_get(const vir_map *map, const void *key, size_t size);

/* Returns where the key's value is kept. A new key is copied, and its value is NULL. */
void **vir_map_slot(vir_arena *arena, vir_map *map, const void *key, size_t size);

#endif
