# REQUIRES: vulkan
# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Each op gives its defined result on all pairs of edge values, with and without the capability for its type."""

import itertools
import math
import struct

from ways import ARITHMETIC, BARE, FULL, STORAGE, agree

INT_OPS = [
    f"{op} %x, %y"
    for op in ["div", "rem", "mul_high", "add_sat", "sub_sat", "shl", "shr", "rotl", "rotr", "min", "max", "lt"]
]
INT_OPS += [f"{op} %x" for op in ["neg", "abs", "popcount", "clz", "ctz", "bitrev"]]
FLOAT_OPS = [f"{op} %x, %y" for op in ["min", "max", "copysign", "ne", "le"]] + ["min %x, 1.0", "max 0.0, %x"]
FLOAT_OPS += [f"{op} %x" for op in ["neg", "abs", "floor", "ceil", "trunc", "round", "round_even"]]
FLOATS = [0.0, -0.0, 0.5, -0.5, 0.49975, 1.5, -2.5, 127.5, -129.0, 256.0, 1025.0, math.inf, -math.inf, math.nan]
LARGE_FLOATS = [0.49999997, 8388609.0, 2.0**31, -(2.0**31), 2.0**32, 2.0**63, -(2.0**63), 2.0**64, -1e30]


def check(type_, values, ops, result, targets):
    """`values` are bytes. Each op's result is stored as `result`."""
    pairs = list(itertools.product(values, repeat=2))
    lines = [f"kernel @k(%a: in {type_}[], %b: in {type_}[], %out: out {result}[{len(pairs) * len(ops)}])"]
    lines += ["workgroup(64) {", "%i = global_id.x", "%x = load %a[%i]", "%y = load %b[%i]"]
    lines += [f"%first = mul %i, {len(ops)}"]
    for k, op in enumerate(ops):
        lines += [f"%r{k} = {op}", f"%c{k} = convert %r{k} : {result}", f"%at{k} = add %first, {k}"]
        lines += [f"%s{k} = {'canonical' if result[0] == 'f' else 'not'} %c{k}", f"store %out[%at{k}], %s{k}"]
    inputs = {name: b"".join(pair[side] for pair in pairs) for side, name in enumerate("ab")}

    def describe(at):
        lane, k = divmod(at * 8 // int(result[1:]), len(ops))
        return ops[k], *(value[::-1].hex() for value in pairs[lane])

    agree("\n".join([*lines, "}"]), inputs, ["out"], targets, f"--grid={len(pairs) // 64 + 1}", describe=describe)


for bits, sign in itertools.product([8, 16, 32, 64], "iu"):
    top = 1 << bits - 1
    numbers = [0, 1, 2, 3, -1, -2, -7, bits - 1, bits, bits + 1, top - 1, top, top + 1, 0x5A3C96F012345678]
    values = [(number % (2 * top)).to_bytes(bits // 8, "little") for number in numbers]
    targets = {8: [FULL], 16: [STORAGE, ARITHMETIC], 32: [BARE], 64: [FULL]}[bits]
    check(f"{sign}{bits}", values, INT_OPS, f"{sign}{bits}", targets)

TRUNCATIONS = [f"convert %x : {to}" for to in ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]]
for type_, code, numbers, targets in [
    ("f16", "<e", FLOATS, [STORAGE, FULL]),
    ("f32", "<f", FLOATS + LARGE_FLOATS, [BARE, FULL]),
    ("f64", "<d", FLOATS + LARGE_FLOATS, [BARE + "+f64+ieee", FULL + "+f64"]),
]:
    values = [struct.pack(code, number) for number in numbers]
    check(type_, values, FLOAT_OPS, "f64" if type_ == "f64" else "f32", targets)
    check(type_, values, TRUNCATIONS + (["to_i32 %x"] if type_ != "f16" else []), "i64", targets)
