# RUN: %python %s
"""The upper bits of a wide product of 16-bit factors, which x86 has an instruction for in some cases."""

from itertools import product

import numpy as np
from everywhere import check

LANES = 32
TYPES = {f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "iu" for bits in (16, 32, 64)}
random = np.random.default_rng(1)


def upper_bits(x, y, shift):
    """A shift of None stands for mul_high."""
    if shift:
        return x * y >> shift
    return (x.astype(object) * y.astype(object) >> 8 * x.itemsize).astype(x.dtype)


def case(n, wide, result, shift):
    upper = f"%p{n} = mul %x{n}, %y{n}  %u{n} = shr %p{n}, {shift}" if shift else f"%u{n} = mul_high %x{n}, %y{n}"
    return f"""%at{n} = add %i, {n * LANES}  %a{n} = load %a[%at{n}]  %b{n} = load %b[%at{n}]
      %x{n} = convert %a{n} : {wide}  %y{n} = convert %b{n} : {wide}  {upper}
      %r{n} = convert %u{n} : {result}  store %out[%at{n}], %r{n}
    """


for narrow, wide, is_cut in product(["i16", "u16"], ["i64", "u64", "u32"], [False, True]):
    result = "i16" if is_cut else wide
    shifts = [None, 16, 20] + [32, 40] * (wide != "u32")
    a, b = random.integers(0, 2**16, (2, len(shifts), LANES)).astype(TYPES[narrow])
    body = "".join(case(n, wide, result, shift) for n, shift in enumerate(shifts))
    buffers = f"%a: in {narrow}[{a.size}], %b: in {narrow}[{a.size}], %out: out {result}[{a.size}]"
    expected = np.stack(list(map(upper_bits, a.astype(TYPES[wide]), b.astype(TYPES[wide]), shifts)))
    kernel = f"kernel @k({buffers}) workgroup({LANES}) {{ %i = local_id.x  {body} }}"
    check(kernel, {"a": a, "b": b}, {"out": expected.astype(TYPES[result])}, "--grid=1")

# Here the factors are known to be small only by their range.
SMALL = """kernel @k(%out: inout i16[]) workgroup(64) {
  %i = global_id.x  %lane = local_id.x  %high = mul_high %lane, 7  %narrow = convert %high : i16
  %old = load %out[%i]  %sum = add %old, %narrow  store %out[%i], %sum
}"""
numbers = np.arange(1, 129, dtype=np.int16)
check(SMALL, {"out": numbers}, {"out": numbers}, "--grid=2")
