/* The step by which vir_map and vir_table hash their keys. */
#ifndef VIR_SUPPORT_HASH_H
#define VIR_SUPPORT_HASH_H

#include <stdint.h>

static inline uint64_t vir_mix(uint64_t hash, uint64_t word) {
  unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15U;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

#endif
