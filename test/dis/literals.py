# Literals keep every bit: all codes of the 8-bit floats, the edges and a sample of the others, and any string.
# REQUIRES: spirv-tools
# RUN: %python %s

import random

from spirv import CONSTANT, FLOAT, INT, NAME, VOID, check_round_trip, inst, module

random.seed(1)
BFLOAT16, E4M3, E5M2 = 0, 4214, 4215


def check_constants(declaration, width, codes):
    def words(code):
        return [code >> shift & 0xFFFFFFFF for shift in range(0, width, 32)]

    check_round_trip(module(declaration, *(inst(CONSTANT, 1, 2 + i, *words(code)) for i, code in enumerate(codes))))


check_constants(inst(FLOAT, 1, 8, E4M3), 8, range(256))
check_constants(inst(FLOAT, 1, 8, E5M2), 8, range(256))
HALVES = [code for code in range(65536) if code % 17 == 0 or not 0x400 < code % 0x8000 < 0x7B00]
check_constants(inst(FLOAT, 1, 16), 16, HALVES)
check_constants(inst(FLOAT, 1, 16, BFLOAT16), 16, HALVES)

for width, fraction in (32, 23), (64, 52):
    powers = range(0, 1 << width, 1 << fraction)
    edges = [power + step for power in powers for step in (0, 1, (1 << fraction) - 1)]
    check_constants(inst(FLOAT, 1, width), width, edges + [random.getrandbits(width) for _ in range(2000)])

for width in 4, 8, 16, 32, 48, 64:
    check_constants(inst(INT, 1, width, 0), width, [0, 1, 1 << width - 1, (1 << width) - 1])
    check_constants(inst(INT, 1, width, 1), width, [0, -1, -(1 << width - 1), (1 << width - 1) - 1])

# These have no spelling but their words.
check_constants(inst(INT, 1, 128, 0), 128, [1 << 100])
check_constants(inst(INT, 1, 8, 1), 8, [0x80, 0x1234, -0x100])
check_constants(inst(FLOAT, 1, 16), 16, [0x13C00])
check_constants(inst(FLOAT, 1, 24), 24, [0x123456])

for text in b"", b"abc", b"abcd", b'"', b"\\", b'a\\"b\\', b"; no comment\n%1 = OpNop", bytes(range(1, 256)):
    check_round_trip(module(inst(NAME, 1, text), inst(VOID, 1)))
    check_round_trip(module(inst(NAME, 1, text)))
