#include "support/map.h"

#include "support/hash.h"

#include <string.h>

typedef struct vir_map_entry {
  const void *key; /* NULL in a free entry. */
  size_t size;
  uint64_t hash;
  void *value;
} vir_map_entry;

static uint64_t hash_bytes(const unsigned char *bytes, size_t size) {
  uint64_t hash = size;
  uint64_t word = 0;
  for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
    memcpy(&word, bytes, sizeof word);
    hash = vir_mix(hash, word);
  }
  for (word = 0; size; size--)
    word = word << 8 | *bytes++;
  return vir_mix(hash, word);
}

/* Returns the key's entry, or the free one where it belongs. */
static inline vir_map_entry *probe(const vir_map *map, const void *key, size_t size, uint64_t hash) {
  for (size_t at = hash;; at++) {
    vir_map_entry *entry = &map->entries[at & (map->capacity - 1)];
    if (!entry->key || (entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0))
      return entry;
  }
}

static void grow(vir_arena *arena, vir_map *map) {
  size_t factor = map->capacity < 1024 ? 4 : 2;
  vir_map larger = {.count = map->count, .capacity = VIR_MAX(map->capacity * factor, 16)};
  larger.entries = VIR_NEW(arena, vir_map_entry, larger.capacity);
  for (size_t i = 0; i < map->capacity; i++) {
    const vir_map_entry *entry = &map->entries[i];
    if (entry->key)
      *probe(&larger, entry->key, entry->size, entry->hash) = *entry;
  }
  *map = larger;
}

void *vir_map_get(const vir_map *map, const void *key, size_t size) {
  return map->count ? probe(map, key, size, hash_bytes(key, size))->value : NULL;
}

void **vir_map_slot(vir_arena *arena, vir_map *map, const void *key, size_t size) {
  if (map->count * 4 >= map->capacity * 3)
    grow(arena, map);
  uint64_t hash = hash_bytes(key, size);
  vir_map_entry *entry = probe(map, key, size, hash);
  if (!entry->key) {
    *entry = (vir_map_entry){vir_copy_bytes(arena, key, size), size, hash, NULL};
    map->count++;
  }
  return &entry->value;
}
