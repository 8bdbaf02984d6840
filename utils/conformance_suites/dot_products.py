"""Verdicts on dot products, with the columns op, result, a, b, acc, format, caps, module and expect.

The verdict is that of check-dot under --native-dots, and its reason is the rule that the error names. A dot that is
accepted also runs on extreme values, lowered, and must agree with the interpreter's result for the op itself. Where
spirv-val is installed, its module must also be valid, hold the op, and have no capability to spare.
"""

import functools
import itertools
import math
import random
import re
import shutil
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import Failed, Outcome, Passed, RefusedError, Skipped, Vir, call, read_tsv
from ._validation import spare_capabilities

OPS = {
    "SDot": "sdot",
    "UDot": "udot",
    "SUDot": "sudot",
    "SDotAccSat": "sdot_acc_sat",
    "UDotAccSat": "udot_acc_sat",
    "SUDotAccSat": "sudot_acc_sat",
    "FDot2MixAcc32": "fdot2_acc32",
    "FDot2MixAcc16": "fdot2_acc16",
    "FDot4MixAcc32": "fdot4_acc32",
}
CAPABILITIES = {
    "Dot": "dot",
    "Packed": "dot4x8packed",
    "4x8": "dot4x8",
    "All": "dotall",
    "F16Acc32": "dotf16acc32",
    "F16Acc16": "dotf16acc16",
    "BF16Acc": "dotbf16acc",
    "F8Acc32": "dotf8acc32",
}
ALL_TYPES = "int8+int16+int64+f16+f64+bf16+fp8+longvector"
LANES = 256

# Sums of products of these are exact in f32, so the order that a device picks cannot show.
FLOATS = [0.0, -0.0, 1.0, -1.5, 0.25, 448.0, -448.0, math.inf, math.nan]
FLOAT_CODES = {
    "f32": [int.from_bytes(struct.pack("<f", x), "little") for x in FLOATS],
    "f16": [int.from_bytes(struct.pack("<e", x), "little") for x in FLOATS],
    "bf16": [int.from_bytes(struct.pack("<f", x)[2:], "little") for x in FLOATS],
    "f8e4m3": [0x00, 0x80, 0x38, 0xBC, 0x28, 0x7E, 0xFE, 0x7F],
    "f8e5m2": [0x00, 0x80, 0x3C, 0xBE, 0x34, 0x5F, 0xDF, 0x7C, 0x7F],
}


@dataclass(frozen=True)
class Dot:
    op: str
    result: str
    operands: tuple[str, ...]


def vir_type(name: str) -> str:
    return f"f8{name}" if name.startswith("e") else name


def translate(row: dict[str, str]) -> Dot:
    operands = tuple(vir_type(row[column]) for column in ("a", "b", "acc") if row[column] != "-")
    return Dot(OPS[row["op"]], vir_type(row["result"]), operands)


def target_of(row: dict[str, str]) -> str:
    names = [CAPABILITIES[name] for name in row["caps"].split(",") if name != "-"]
    version = "vulkan1.3" if row["module"].startswith("1.6") else "vulkan1.1"
    return "+".join([version, ALL_TYPES, *names]) + ("" if "dot" in names else "-dot")


def why_inexpressible(row: dict[str, str]) -> str | None:
    if "?" in row["a"] + row["b"]:
        return "a vector's length is a specialization constant; in vir it is part of the type"
    is_core = row["module"] == "1.6" and not row["op"].startswith("F")
    if not is_core and not row["module"].endswith("+ext"):
        return "the module lacks the op's extension; in vir it comes with the capability"
    if {row["a"], row["b"]} <= {"i32", "u32"} and row["format"] == "-":
        return "packed operands lack the format operand; in vir 32-bit scalars are always four bytes"
    return None


def verdict(vir: Vir, dot: Dot, target: str) -> str:
    names = [f"%{name}" for name in "abc"[: len(dot.operands)]]
    params = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, dot.operands, strict=True))
    source = f"func @dot({params}) {{\n  {dot.op} {', '.join(names)} : {dot.result}\n}}\n"
    try:
        vir.opt(source, f"--target={target}", "--passes=check-dot", "--native-dots")
    except RefusedError as error:
        rule = re.search(r"error: .* \[([\w-]+)\]$", str(error), re.MULTILINE)
        return rule[1] if rule else str(error)
    return "ok"


def extreme_values(type_: str, is_packed: bool, rng: random.Random) -> bytes:
    """An element for each lane. Half of them have one value in all components, which gives the extreme sums."""
    scalar, _, length = ("u8x4" if is_packed else type_).partition("x")
    bits = 8 if scalar.startswith("f8") else int(scalar.lstrip("biuf"))
    sign = 1 << bits - 1
    codes = FLOAT_CODES.get(scalar, [0, 1, sign - 1, sign, sign + 1, 2 * sign - 1])
    count = int(length or 1)
    elements = (rng.choices(codes, k=count) if lane % 2 else [rng.choice(codes)] * count for lane in range(LANES))
    return b"".join(code.to_bytes((bits + 7) // 8, "little") for code in itertools.chain.from_iterable(elements))


def kernel_of(dot: Dot) -> str:
    names = "abc"[: len(dot.operands)]
    params = "".join(f"%{name}: in {type_}[], " for name, type_ in zip(names, dot.operands, strict=True))
    is_float = dot.op.startswith("f")
    return "\n".join(
        [
            f"kernel @dot({params}%out: out {'f32' if is_float else dot.result}[{LANES}]) workgroup(64) {{",
            "%i = global_id.x",
            *(f"%{name}.i = load %{name}[%i]" for name in names),
            f"%dot = {dot.op} {', '.join(f'%{name}.i' for name in names)} : {dot.result}",
            *(["%wide = convert %dot : f32", "%one_nan = canonical %wide"] if is_float else []),
            f"store %out[%i], {'%one_nan' if is_float else '%dot'}",
            "}",
        ]
    )


def disagreement(vir: Vir, dot: Dot) -> str | None:
    rng = random.Random(0)
    is_packed = "x" not in dot.operands[0]
    inputs = {"abc"[i]: extreme_values(type_, is_packed and i < 2, rng) for i, type_ in enumerate(dot.operands)}
    source = kernel_of(dot)
    try:
        expected = vir.run(source, "interp", inputs, ["out"])
        for backend in vir.backends:
            # The interpreter runs the expansion; the CPU device lowers the op itself.
            lowered = vir.opt(source, "--target=vulkan1.1", "--passes=lower-dot") if backend == "interp" else source
            if vir.run(lowered, backend, inputs, ["out"]) != expected:
                return f"on {backend}, the lowered op gives other values than the op itself"
    except RefusedError as error:
        return str(error)
    return None


def fault_of_module(vir: Vir, dot: Dot, target: str) -> str | None:
    opcode = next(name for name, op in OPS.items() if op == dot.op)
    try:
        module = call([vir.tools / "vir-opt", f"--target={target}", "--emit=spirv"], kernel_of(dot).encode())
        if not re.search(rf"= Op{opcode}(VALVE)? ", vir.dis(module)):
            return f"the module has no Op{opcode}"
        spare = spare_capabilities(module, target.partition("+")[0]) if shutil.which("spirv-val") else []
    except RefusedError as error:
        return str(error)
    return f"the module is valid without capability {spare[0]}" if spare else None


def run(vir: Vir, path: Path) -> Iterator[Outcome]:
    try_values = functools.cache(functools.partial(disagreement, vir))
    for line, row in read_tsv(path):
        dot = translate(row)
        if rule := why_inexpressible(row):
            yield Skipped(rule)
        elif (found := verdict(vir, dot, target_of(row))) != row["expect"]:
            yield Failed(line, f"expected {row['expect']}, but vir says {found}")
        elif found == "ok" and (fault := try_values(dot) or fault_of_module(vir, dot, target_of(row))):
            yield Failed(line, fault)
        else:
            yield Passed()
