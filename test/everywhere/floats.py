# RUN: %python %s
"""The special codes of fp8, its overflow, and the folds of NaN, infinity and -0."""

import itertools

import numpy as np
from everywhere import WAYS, check

CODES = np.arange(256)
INF, NAN = np.inf, np.nan


def decoded(fraction_bits, bias):
    exponent, fraction = (CODES & 127) >> fraction_bits, CODES % 2**fraction_bits / 2**fraction_bits
    return np.where(exponent, 1 + fraction, 2 * fraction) * 2.0 ** (exponent - bias) * np.where(CODES < 128, 1, -1)


E4M3, E5M2 = decoded(3, 7), decoded(2, 15)
E4M3[[0x7F, 0xFF]] = E5M2[0x7D:0x80] = E5M2[0xFD:] = NAN
E5M2[[0x7C, 0xFC]] = INF, -INF
for small, values in ("f8e4m3", E4M3), ("f8e5m2", E5M2):
    source = f"""kernel @k(%a: in {small}[256], %half: out f16[256], %brain: out f32[256], %single: out f32[256],
                           %double: out f64[256]) workgroup(64) {{
      %i = global_id.x  %x = load %a[%i]
      %0 = convert %x : f16  %1 = convert %x : bf16  %2 = convert %1 : f32  %3 = convert %x : f32  %4 = convert %x : f64
      store %half[%i], %0  store %brain[%i], %2  store %single[%i], %3  store %double[%i], %4
    }}"""
    wide = {"half": np.float16(values), "brain": np.float32(values), "single": np.float32(values), "double": values}
    ways = [[word + "+f64" * ("vulkan1" in word) for word in way] for way in WAYS]
    check(source, {"a": np.uint8(CODES)}, wide, ways=ways)


def literal(number):
    return f"{np.float32(number).view(np.uint32):#x}:f32"


def check_folds(cases):
    """A case is ops on {0}, {1} and {2} that end in %r@, those operands, and the result. Each may be a literal."""
    lines, numbers, results = [], [], []
    for ops, operands, result in cases:
        for are_literal in itertools.product([False, True], repeat=len(operands)):
            names = []
            for number, is_literal in zip(operands, are_literal, strict=True):
                names.append(literal(number) if is_literal else f"%x{len(numbers)}")
                lines.append(f"%x{len(numbers)} = load %a[{len(numbers)}]")
                numbers.append(number)
            lines.append(f"{ops.format(*names)}  store %out[@], %r@".replace("@", str(len(results))))
            results.append(result)
    head = f"kernel @k(%a: in f32[{len(numbers)}], %out: out f32[{len(results)}]) {{"
    check("\n".join([head, *lines, "}"]), {"a": np.float32(numbers)}, {"out": np.float32(results)})


LARGE = [448, 464, 465, 1000, INF, NAN]
ENCODINGS = {
    "convert {0} : f8e4m3": [448, 448, NAN, NAN, NAN, NAN],
    "convert_sat {0} : f8e4m3": [448, 448, 448, 448, 448, NAN],
    "convert {0} : f8e5m2": [448, 448, 448, 1024, INF, NAN],
    "convert_sat {0} : f8e5m2": [448, 448, 448, 1024, 57344, NAN],
}
check_folds(
    (f"%s@ = {op}  %r@ = convert %s@ : f32", [number], result)
    for op, results in ENCODINGS.items()
    for number, result in zip(LARGE, results, strict=True)
)

EDGES = np.float32([0, -0.0, 1, INF, NAN])
with np.errstate(all="ignore"):
    for op, function in ("add", np.add), ("sub", np.subtract), ("mul", np.multiply), ("div", np.divide):
        pairs = [(f"%r@ = {op} {{0}}, {{1}}", [x, y], function(x, y)) for x in EDGES for y in EDGES]
        check_folds(pairs + [(f"%r@ = {op} {{0}}, {{0}}", [x], function(x, x)) for x in EDGES])
FUSED = [([0, INF, 1], NAN), ([INF, 0, 1], NAN), ([0, NAN, 1], NAN), ([-0.0, 1, 0], 0), ([-0.0, 1, -0.0], -0.0)]
check_folds(("%r@ = fma {0}, {1}, {2}", operands, result) for operands, result in FUSED)

GUARDED = """kernel @k(%a: in f32[4], %out: out f32[4]) workgroup(4) {
  %i = global_id.x  %x = load %a[%i]  %is_above = gt %x, 0.0
  %y = if %is_above { %0 = sqrt %x  %1 = div 1.0, %x  %2 = add %0, %1  yield %2 } else { yield 7.0 }
  store %out[%i], %y
}"""
check(GUARDED, {"a": np.float32([0, 4, -1, 1])}, {"out": np.float32([7, 2.25, 7, 2])})
