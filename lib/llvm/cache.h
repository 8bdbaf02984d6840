/* Object files on disk, by a digest of all that they are made from. docs/embedding.md gives the format of an entry. */
#ifndef VIR_LLVM_CACHE_H
#define VIR_LLVM_CACHE_H

#include "support/blake3.h"
#include "support/context.h"

typedef struct vir_cache_key {
  uint8_t digest[VIR_BLAKE3_SIZE];
} vir_cache_key;

/* Gives the code in scratch memory, or NULL if the folder has no sound entry for the key. */
const char *vir_cache_load(size_t *size, vir_context *context, const char *folder, const vir_cache_key *key);

/* Returns 0, or the errno for which it could not. A reader finds the whole entry or none. */
int vir_cache_store(vir_context *context, const char *folder, const vir_cache_key *key, const char *code, size_t size);

#endif
