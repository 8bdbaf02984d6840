/* The input is cut into chunks, which are the leaves of a binary tree. A chunk is a chain of blocks. */
#include "support/blake3.h"

#include "support/arena.h"

#include <string.h>

enum { BLOCK_SIZE = 64, CHUNK_SIZE = 1024, ROUNDS = 7 };
enum { CHUNK_START = 1 << 0, CHUNK_END = 1 << 1, PARENT = 1 << 2, ROOT = 1 << 3 };

typedef struct chain {
  uint32_t words[8];
} chain;

typedef struct block {
  uint32_t words[16];
} block;

static const chain initial = {
    {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};

static uint32_t rotate_right(uint32_t word, unsigned count) { return word >> count | word << (32 - count); }

static inline void mix(uint32_t *state, size_t a, size_t b, size_t c, size_t d, const uint32_t *pair) {
  state[a] += state[b] + pair[0];
  state[d] = rotate_right(state[d] ^ state[a], 16);
  state[c] += state[d];
  state[b] = rotate_right(state[b] ^ state[c], 12);
  state[a] += state[b] + pair[1];
  state[d] = rotate_right(state[d] ^ state[a], 8);
  state[c] += state[d];
  state[b] = rotate_right(state[b] ^ state[c], 7);
}

static block permute(const block *message) {
  static const uint8_t order[16] = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  block permuted;
  for (size_t i = 0; i < 16; i++)
    permuted.words[i] = message->words[order[i]];
  return permuted;
}

static chain compress(chain input, block message, uint64_t chunk, size_t size, uint32_t flags) {
  uint32_t state[16] = {[12] = (uint32_t)chunk, (uint32_t)(chunk >> 32), (uint32_t)size, flags};
  memcpy(state, input.words, sizeof input);
  memcpy(state + 8, initial.words, 4 * sizeof(uint32_t));
  for (int round = 0; round < ROUNDS; round++) {
    /* The state is a 4 x 4 matrix: first its columns, then its diagonals. */
    mix(state, 0, 4, 8, 12, &message.words[0]);
    mix(state, 1, 5, 9, 13, &message.words[2]);
    mix(state, 2, 6, 10, 14, &message.words[4]);
    mix(state, 3, 7, 11, 15, &message.words[6]);
    mix(state, 0, 5, 10, 15, &message.words[8]);
    mix(state, 1, 6, 11, 12, &message.words[10]);
    mix(state, 2, 7, 8, 13, &message.words[12]);
    mix(state, 3, 4, 9, 14, &message.words[14]);
    message = permute(&message);
  }
  chain output;
  for (size_t i = 0; i < 8; i++)
    output.words[i] = state[i] ^ state[i + 8];
  return output;
}

static chain hash_chunk(const uint8_t *bytes, size_t size, uint64_t chunk, uint32_t root) {
  chain value = initial;
  for (size_t at = 0; at == 0 || at < size; at += BLOCK_SIZE) {
    size_t length = VIR_MIN(size - at, BLOCK_SIZE);
    block message = {{0}};
    if (length)
      memcpy(message.words, bytes + at, length); /* Every host is little-endian. */
    uint32_t flags = (at == 0 ? CHUNK_START : 0) | (at + length == size ? CHUNK_END | root : 0);
    value = compress(value, message, chunk, length, flags);
  }
  return value;
}

static chain hash_tree(const uint8_t *bytes, size_t size, uint64_t first_chunk, uint32_t root) {
  if (size <= CHUNK_SIZE)
    return hash_chunk(bytes, size, first_chunk, root);
  /* The left subtree is the largest full one that leaves something for the right. */
  size_t split = CHUNK_SIZE;
  while (split < size - split)
    split *= 2;
  chain children[] = {hash_tree(bytes, split, first_chunk, 0),
                      hash_tree(bytes + split, size - split, first_chunk + split / CHUNK_SIZE, 0)};
  block message;
  memcpy(message.words, children, sizeof message);
  return compress(initial, message, 0, BLOCK_SIZE, PARENT | root);
}

void vir_blake3(uint8_t digest[VIR_BLAKE3_SIZE], const uint8_t *bytes, size_t size) {
  chain value = hash_tree(bytes, size, 0, ROOT);
  memcpy(digest, value.words, VIR_BLAKE3_SIZE);
}
