/* The BLAKE3 hash, unkeyed and of the default length. */
#ifndef VIR_SUPPORT_BLAKE3_H
#define VIR_SUPPORT_BLAKE3_H

#include <stddef.h>
#include <stdint.h>

enum { VIR_BLAKE3_SIZE = 32 };

void vir_blake3(uint8_t digest[VIR_BLAKE3_SIZE], const uint8_t *bytes, size_t size);

#endif
