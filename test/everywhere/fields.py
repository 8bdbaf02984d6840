# RUN: %python %s
"""The fields of a word extend by their own signs, and leave their neighbours alone."""

import numpy as np
from everywhere import check

# Each byte is each code of each width at each offset, in the low and in the high end of a word.
BYTES = np.arange(256)
PLACES = [(width, offset) for width in range(1, 8) for offset in (0, 1, 32 - width)]
WORDS = np.uint32(BYTES | BYTES << 24)
lines, expected = [], []
for width, offset, sign in [(*place, sign) for place in PLACES for sign in "ui"] + [(32, 0, "u"), (32, 0, "i")]:
    n, below = len(lines), f"qu{offset}, " * (offset > 0)
    lines += [
        f"""%v{n} = view %w : bits32({below}q{sign}{width}(i64))[]  %m{n} = member %v{n}, {int(offset > 0)}
        %x{n} = load %m{n}[%i]  %at{n} = add %i, {256 * n}  store %out[%at{n}], %x{n}"""
    ]
    codes = np.int64(WORDS) >> offset & 2**width - 1
    expected += [codes - (codes >> width - 1 << width) * (sign == "i")]
head = f"kernel @k(%w: in u32[256], %out: out i64[{256 * len(lines)}]) workgroup(64) {{ %i = global_id.x"
check("\n".join([head, *lines, "}"]), {"w": WORDS}, {"out": np.array(expected)}, "--grid=4")

# Adds of -1 to zero and of 1 to the greatest; a store and an add of halves; and many lanes on a few words.
WRITES = """type Quarter = qfx(qi8, f32, 0.25)
kernel @k(%x: in f32[4], %carries: inout bits16(qu4, qi8, qu4)[2], %rounded: out bits16(Quarter, Quarter)[4],
          %sums: out bits64(qu20, qu24, qu20)[1], %flags: out array32(qu1, 32)[64], %triples: out u3[64])
    workgroup(64) {
  %i = global_id.x  %lane = local_id.x
  %middle = member %carries, 1  %is_first = eq %i, 0  %change = select %is_first, -1, 1
  atomic.add %middle[%i], %change
  %stored = member %rounded, 0  %added = member %rounded, 1  %value = load %x[%i]
  store %stored[%i], %value
  atomic.add %added[%i], %value
  %low = member %sums, 0  %across = member %sums, 1  %high = member %sums, 2
  atomic.add %low[0], 1
  atomic.add %across[0], 3
  atomic.add %high[0], 2
  %group = group_id.x  %is_own = eq %group, %lane
  if %is_own { store %flags[%lane], 1  store %triples[%lane], 5 }
}"""
check(
    WRITES,
    {"x": np.float32([0.625, -0.625, 0.6, -0.6]), "carries": np.uint16([0x5005, 0x57F5])},
    {
        "carries": np.uint16([0x5FF5, 0x5805]),
        "rounded": np.uint16([0x0303, 0xFDFD, 0x0202, 0xFEFE]),
        "sums": np.uint64([4096 | 3 * 4096 << 20 | 2 * 4096 << 44]),
        "flags": np.uint32([2**32 - 1] * 2),
        "triples": np.packbits([1, 0, 1] * 64, bitorder="little"),
    },
    "--grid=64",
)

# One of two that share an exponent grows, shrinks, changes its sign and becomes zero.
SHARES = """kernel @k(%x: in f32[5], %words: out bits32(shared(qfl(qi6, 5), qfl(qi6, 5)))[5], %own: out f32[5],
          %other: out f32[5]) workgroup(5) {
  %first = member %words, 1  %second = member %words, 2  %i = global_id.x
  store %first[%i], 1.0  store %second[%i], 1.25
  barrier
  %value = load %x[%i]  store %first[%i], %value
  %a = load %first[%i]  %b = load %second[%i]  store %own[%i], %a  store %other[%i], %b
}"""
x = np.float32([3, 40, 0.25, -1.5, 0])
check(SHARES, {"x": x}, {"own": x, "other": np.float32([1.25, 2, 1.25, 1.25, 1.25])})

# A sum with a NaN is some NaN, and leaves the member beside it alone.
NANS = """kernel @k(%words: inout bits32(qfl(qi3, 8), qu21)[2], %sums: out f32[2], %rests: out u32[2]) workgroup(2) {
  %float = member %words, 1  %rest = member %words, 2  %i = global_id.x
  %old = atomic.add %float[%i], 1.0
  %sum = load %float[%i]  %bits = load %rest[%i]  store %sums[%i], %sum  store %rests[%i], %bits
}"""
words = np.uint32([0xFF | digits << 8 | 12345 << 11 for digits in (1, 7)])
check(NANS, {"words": words}, {"sums": np.float32([np.nan] * 2), "rests": np.uint32([12345] * 2)})
