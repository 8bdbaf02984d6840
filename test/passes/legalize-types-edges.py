# Each op on edge values, and each kind of access, gives the interpreter's bytes on targets that lack the type.
#
# RUN: rm -rf %t && mkdir %t
# RUN: %python %s %t %if llvm %{ cpu %} | FileCheck %s
# CHECK: u64: {{[1-9][0-9]*}} runs agree
# CHECK: races: {{[1-9][0-9]*}} runs agree

import itertools
import math
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

FOLDER, HAS_CPU = Path(sys.argv[1]), "cpu" in sys.argv[2:]
NEITHER, STORAGE_ONLY, ARITHMETIC_ONLY = "-int8-int16-storage8-storage16", "-int8-int16", "-storage8-storage16"
NARROW_TARGETS = ["", NEITHER, STORAGE_ONLY, ARITHMETIC_ONLY]
VULKAN = "vulkan1.3+int8+int16+int64+f16+f64+storage8+storage16"

UNARY = ["neg", "abs", "not", "popcount", "clz", "ctz", "bitrev"]
BINARY = ["add", "sub", "mul", "div", "rem", "min", "max", "mul_high", "add_sat", "sub_sat"]
BINARY += ["and", "or", "xor", "shl", "shr", "rotl", "rotr"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
COMBINES = ["add", "mul", "min", "max", "and", "or", "xor"]
rng = random.Random(1)


def tool(*words):
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True).stdout


def results(path, buffers, written, options):
    for name, data in buffers.items():
        (FOLDER / name).write_bytes(data)
    files = [f"--in={name}={FOLDER / name}" for name in buffers] + [f"--out={n}={FOLDER / n}.out" for n in written]
    tool("vir-run", path, *files, *options)
    return {name: (FOLDER / f"{name}.out").read_bytes() for name in written}


def check(name, text, buffers, options, targets):
    """Interprets the kernel as lowered for Vulkan, and compiles it for the CPU."""
    source, lowered = FOLDER / f"{name}.vir", FOLDER / f"{name}.lowered.vir"
    source.write_text(text)
    written = re.findall(r"%(\w+): inout", text)
    expected = results(source, buffers, written, [*options, "--backend=interp"])
    runs = 0
    for lacks in targets:
        tool("vir-opt", source, "--passes=pipeline", f"--target={VULKAN}{lacks}", "-o", lowered)
        ways = [(lowered, "--backend=interp")] + [(source, f"--target=cpu{lacks}", "--threads=2")] * HAS_CPU
        for path, *way in ways:
            got = results(path, buffers, written, [*options, *way])
            for buffer in written:
                wrong = [at for at, (x, y) in enumerate(zip(got[buffer], expected[buffer], strict=True)) if x != y]
                assert not wrong, f"{name} without '{lacks}', {way}: byte {wrong[0]} of {buffer} differs"
            runs += 1
    print(f"{name}: {runs} runs agree")


def packed(values, bits):
    return b"".join((value % 2**bits).to_bytes(bits // 8, "little") for value in values)


def edges(bits):
    powers = [2 ** (bits // 2 - 1), 2 ** (bits // 2), 2 ** (bits - 1)]
    near = [sign * power + step for power in powers for sign in (1, -1) for step in (-1, 0, 1)]
    # At and just above a tie of f32, and of f64.
    ties = [2**62 + 2**38, 2**62 + 2**38 + 1, 2**63 + 2**39 + 1, 2**62 + 2**9, 2**62 + 2**9 + 1] * (bits == 64)
    counts = [bits // 2 - 1, bits // 2, bits // 2 + 1, bits - 1, bits]
    return sorted({v % 2**bits for v in [0, 1, 2, 7, -1, -3, *near, *ties, *counts, rng.getrandbits(bits)]})


def float_edges(bits):
    sizes = [0, 0.75, 1.5, 12345.678, 1e30, math.inf, math.nan]
    sizes += [2.0**e * near for e in (bits // 2, bits - 1, bits) for near in (1 - 2**-53, 1 - 2**-24, 1, 1 + 2**-23)]
    return [sign * size for size in sizes for sign in (1, -1)]


def check_ops(t, bits, targets):
    pairs = list(itertools.product(edges(bits), repeat=2))
    floats = list(itertools.islice(itertools.cycle(float_edges(bits)), len(pairs)))
    own = [f"{op} %x" for op in UNARY] + [f"{op} %x, %y" for op in BINARY]
    own += [f"{op} %x, {count}" for op in ("shl", "shr", "rotl") for count in (1, bits // 2, bits - 1)]
    own += [f"{op} %{source} : {t}" for op in ("convert", "convert_sat") for source in ("f", "d", "less", "i", "s")]
    own += [f"subgroup_reduce.{op} %odd" for op in COMBINES] + [f"reduce.{op} %v" for op in COMBINES]
    own += ["shuffle %x, %lane", "extract %v, %lane", "select %less, %x, %p", "add %sum, %p"]
    own += [f"bitcast %d : {t}"] * (bits == 64)
    others = [(f"{op} %x, %y", "bool") for op in COMPARISONS]
    others += [(f"convert %x : {to}", to) for to in ("f32", "f64", "bool", "i8", "u16", "i32", "u64", "i64")]

    lines = []
    for row, op in enumerate(own):
        lines.append(f"%r{row} = {op}  %at{row} = add %first, {row}  store %own[%at{row}], %r{row}")
    for row, (op, to) in enumerate(others):
        widen = f"convert %o{row} : f64" if to == "f32" else f"select true, %o{row}, %o{row}"
        lines.append(f"%o{row} = {op}  %w{row} = {widen}")
        lines.append(f"%b{row} = {'bitcast' if to[0] == 'f' else 'convert'} %w{row} : u64")
        lines.append(f"%to{row} = add %first, {row}  store %others[%to{row}], %b{row}")
    lines.append("%as_float = bitcast %x : f64  store %floats[%i], %as_float" * (bits == 64))
    body = "\n".join(lines)
    text = f"""
        kernel @k(%xs: in {t}[], %ys: in {t}[], %floats: inout f64[], %p: {t}, %own: inout {t}[], %others: inout u64[])
            workgroup(40) {{
          %i = global_id.x  %first = mul %i, {len(own)}  %lane = rem %i, 11  %n = convert %i : i32  %s = neg %n
          %x = load %xs[%i]  %y = load %ys[%i]  %d = load %floats[%i]  %f = convert %d : f32
          %less = lt %x, %y  %odd = or %y, 1  %v = vector %x, %y, %p, %odd, %x, %x
          %sum = for %k = 0 to %lane carry(%acc = %x) {{ %next = add %acc, %y  yield %next }}
          {body}
        }}"""
    buffers = {
        "xs": packed([x for x, _ in pairs], bits),
        "ys": packed([y for _, y in pairs], bits),
        "floats": struct.pack(f"{len(floats)}d", *floats),
        "own": bytes(len(pairs) * len(own) * bits // 8),
        "others": bytes(len(pairs) * len(own) * 8),
    }
    check(t, text, buffers, [f"--arg=p={-99 if t[0] == 'i' else 200}", f"--grid={len(pairs) // 40 + 1}"], targets)


def check_memory(t, bits):
    """The buffers end inside a word, and lanes reach past their ends."""
    atomics = [f"atomic.{op} %a[%i], %y" for op in COMBINES if op != "mul"]
    atomics += ["atomic_swap %a[%i], %x", "atomic_cas %a[%i], %y, %x", "atomic_cas %a[%i], %x, %y"]
    lines = [
        f"%r{row} = {op}  %at{row} = add %first, {row}  store %olds[%at{row}], %r{row}"
        for row, op in enumerate(atomics * (t[0] in "iu"))
    ]
    body = "\n".join(lines)
    text = f"""
        kernel @k(%a: inout {t}[], %b: in {t}[], %olds: inout {t}[], %kept: inout {t}[], %turned: inout {t}[],
                  %length: inout u32[]) workgroup(16) {{
          %tile = shared 13 : {t}[]
          %i = global_id.x  %l = local_id.x  %first = mul %i, 9
          %x = load %a[%i]  %y = load %b[%i]  %sum = add %x, %y
          store %tile[%l], %sum
          barrier
          %other = xor %l, 5  %z = load %tile[%other]  %both = sub %z, %sum
          store %kept[%i], %both
          %threes = view %b : {t}x3[]  %three = load %threes[%i]
          %into = view %turned : {t}x3[]  %there = xor %i, 1  store %into[%there], %three
          %count = len %a  store %length[0], %count
          {body}
        }}"""

    def data(count):  # No float is a NaN or infinite.
        return packed([rng.getrandbits(bits) & ~(0x4000 * (t[0] not in "iu")) for _ in range(count)], bits)

    counts = {"a": 37, "b": 35, "olds": 351, "kept": 39, "turned": 31}
    buffers = {name: data(count) for name, count in counts.items()} | {"length": bytes(4)}
    check(f"{t}-memory", text, buffers, ["--grid=3"], NARROW_TARGETS)


def check_races():
    """Each workgroup has one byte of every word, and all go over the words at once."""
    text = """
        kernel @k(%stored: inout u8[], %added: inout u8[]) {
          %g = group_id.x
          for %turn = 0 to 2000 {
            for %word = 0 to 8 {
              %first = mul %word, 4  %at = add %first, %g
              %old = load %stored[%at]  %new = add %old, 3  store %stored[%at], %new
              %before = atomic.add %added[%at], 255
            }
          }
        }"""
    check("races", text, {"stored": bytes(31), "added": bytes(31)}, ["--grid=4"], [NEITHER, STORAGE_ONLY])


check_ops("u64", 64, ["-int64"])
check_ops("i64", 64, ["-int64" + NEITHER])
check_ops("u8", 8, [NEITHER])
check_ops("i8", 8, ["-int8"])
check_ops("u16", 16, ["-int16-int64"])
check_ops("i16", 16, [STORAGE_ONLY])
for element, width in [("u8", 8), ("i16", 16), ("f16", 16), ("bf16", 16)]:
    check_memory(element, width)
check_races()
