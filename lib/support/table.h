/* A hash table from a few words to pointers. It is for what is looked up once for each instruction, where a vir_map
 * would spend most of its time on copying and comparing bytes. */
#ifndef VIR_SUPPORT_TABLE_H
#define VIR_SUPPORT_TABLE_H

#include "support/arena.h"

/* Empty when all zeros. It cannot be iterated, so no output depends on the hash. */
typedef struct vir_table {
  struct vir_table_entry *entries;
  size_t count, capacity;
} vir_table;

/* Returns where the value of the key (x, y, z) is kept, valid until the next call. That of a new key is NULL, and the
 * key is forgotten unless the caller sets it. */
void **vir_table_slot(vir_arena *arena, vir_table *table, uint64_t x, uint64_t y, uint64_t z);

#endif
