"""The BLAKE3 hash, unkeyed and of the default length."""

import struct

BLOCK_SIZE, CHUNK_SIZE = 64, 1024
CHUNK_START, CHUNK_END, PARENT, ROOT = 1, 2, 4, 8
INITIAL = (0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19)
PERMUTATION = (2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8)
COLUMNS = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
DIAGONALS = [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]
WORD = 0xFFFFFFFF
KEY = struct.pack("<8I", *INITIAL)


def _rotate(word: int, count: int) -> int:
    return (word >> count | word << (32 - count)) & WORD


def _compress(chain: bytes, block: bytes, chunk: int, flags: int) -> bytes:
    state = [*struct.unpack("<8I", chain), *INITIAL[:4], chunk & WORD, chunk >> 32, len(block), flags]
    message = list(struct.unpack("<16I", block.ljust(BLOCK_SIZE, b"\0")))
    for _ in range(7):
        words = iter(message)
        for a, b, c, d in COLUMNS + DIAGONALS:
            for first, second in (16, 12), (8, 7):
                state[a] = (state[a] + state[b] + next(words)) & WORD
                state[d] = _rotate(state[d] ^ state[a], first)
                state[c] = (state[c] + state[d]) & WORD
                state[b] = _rotate(state[b] ^ state[c], second)
        message = [message[i] for i in PERMUTATION]
    return struct.pack("<8I", *(state[i] ^ state[i + 8] for i in range(8)))


def _hash_chunk(data: bytes, chunk: int, root: int) -> bytes:
    chain = KEY
    for at in range(0, max(len(data), 1), BLOCK_SIZE):
        flags = (CHUNK_START if at == 0 else 0) | (CHUNK_END | root if at + BLOCK_SIZE >= len(data) else 0)
        chain = _compress(chain, data[at : at + BLOCK_SIZE], chunk, flags)
    return chain


def _hash_tree(data: bytes, chunk: int, root: int) -> bytes:
    if len(data) <= CHUNK_SIZE:
        return _hash_chunk(data, chunk, root)
    split = 1 << ((len(data) - 1).bit_length() - 1)
    children = _hash_tree(data[:split], chunk, 0) + _hash_tree(data[split:], chunk + split // CHUNK_SIZE, 0)
    return _compress(KEY, children, 0, PARENT | root)


def blake3(data: bytes) -> bytes:
    return _hash_tree(data, 0, ROOT)
