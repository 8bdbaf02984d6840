#include "support/map.h"

#include "support/hash.h"

#include <string.h>

/* Entries are chained, so that the tables, which double and stay behind in the arena, are a small part of the memory.
 */
typedef struct vir_map_entry {
  struct vir_map_entry *next;
  void *value;
  uint64_t hash;
  size_t size;
  unsigned char key[];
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

static vir_map_entry *find(const vir_map *map, const void *key, size_t size, uint64_t hash) {
  vir_map_entry *entry = map->count ? map->chains[hash & (map->capacity - 1)] : NULL;
  while (entry && !(entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0))
    entry = entry->next;
  return entry;
}

static void link_entry(vir_map *map, vir_map_entry *entry) {
  vir_map_entry **chain = &map->chains[entry->hash & (map->capacity - 1)];
  entry->next = *chain;
  *chain = entry;
  map->count++;
}

static void grow(vir_arena *arena, vir_map *map) {
  size_t factor = map->capacity < 1024 ? 4 : 2;
  vir_map larger = {.capacity = VIR_MAX(map->capacity * factor, 16)};
  larger.chains = VIR_NEW(arena, vir_map_entry *, larger.capacity);
  for (size_t i = 0; i < map->capacity; i++) {
    for (vir_map_entry *entry = map->chains[i], *next = NULL; entry; entry = next) {
      next = entry->next;
      link_entry(&larger, entry);
    }
  }
  *map = larger;
}

void *vir_map_get(const vir_map *map, const void *key, size_t size) {
  const vir_map_entry *entry = find(map, key, size, hash_bytes(key, size));
  return entry ? entry->value : NULL;
}

void **vir_map_slot(vir_arena *arena, vir_map *map, const void *key, size_t size) {
  uint64_t hash = hash_bytes(key, size);
  vir_map_entry *entry = find(map, key, size, hash);
  if (entry)
    return &entry->value;
  if (map->count * 4 >= map->capacity * 3)
    grow(arena, map);
  entry = vir_allocate_unset(arena, 1, sizeof *entry + size);
  *entry = (vir_map_entry){.hash = hash, .size = size};
  memcpy(entry->key, key, size);
  link_entry(map, entry);
  return &entry->value;
}
