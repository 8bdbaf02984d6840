/* When a kernel that reaches an argument by words must get a copy of it. libvir and code that is compiled ahead of time
 * both run this. */
#ifndef VIR_ABI_WORDS_H
#define VIR_ABI_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the bytes start or end inside a word. `alignment` and `is_padded` are those of a vir_word_need. */
static inline bool vir_needs_copy(const void *data, size_t size, uint8_t alignment, bool is_padded) {
  bool is_misaligned = alignment && (uintptr_t)data % alignment;
  bool is_ragged = is_padded && size % sizeof(uint32_t);
  return size && (is_misaligned || is_ragged);
}

#endif
