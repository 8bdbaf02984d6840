#include "support/table.h"

#include "support/hash.h"

typedef struct vir_table_entry {
  uint64_t x, y, z;
  void *value; /* NULL in a free entry. */
} vir_table_entry;

/* Returns the key's entry, or the free one where it belongs. */
static inline vir_table_entry *probe(const vir_table *table, uint64_t x, uint64_t y, uint64_t z) {
  for (size_t at = vir_mix(vir_mix(vir_mix(0, x), y), z);; at++) {
    vir_table_entry *entry = &table->entries[at & (table->capacity - 1)];
    if (!entry->value || (entry->y == y && entry->x == x && entry->z == z))
      return entry;
  }
}

static void grow(vir_arena *arena, vir_table *table) {
  size_t factor = table->capacity < 1024 ? 4 : 2;
  vir_table larger = {.capacity = VIR_MAX(table->capacity * factor, 32)};
  larger.entries = VIR_NEW(arena, vir_table_entry, larger.capacity);
  for (size_t i = 0; i < table->capacity; i++) {
    const vir_table_entry *entry = &table->entries[i];
    if (entry->value) {
      *probe(&larger, entry->x, entry->y, entry->z) = *entry;
      larger.count++;
    }
  }
  *table = larger;
}

void **vir_table_slot(vir_arena *arena, vir_table *table, uint64_t x, uint64_t y, uint64_t z) {
  if (table->count * 4 >= table->capacity * 3)
    grow(arena, table);
  vir_table_entry *entry = probe(table, x, y, z);
  if (!entry->value) {
    *entry = (vir_table_entry){x, y, z, NULL};
    table->count++;
  }
  return &entry->value;
}
