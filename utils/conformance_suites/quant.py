"""Bit structs and quant arrays: the word after a store or an atomic add, and every member loaded back."""

import json
import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import Failed, Outcome, Passed, RefusedError, Vir, outcomes

Row = dict[str, Any]

# What the product says for each error that a row can name.
ERRORS = {
    "word-size": "a word has 8, 16, 32 or 64 bits",
    "not-quant": "not a quant type|holds quant ints or quant fixeds",
    "overflow": "overflows? the word|a quant int has 1 to 64 bits, not [1-9]",
    "exponent-mismatch": "but the exponent that it shares has",
    "empty-group": "shared group has no quant float",
    "lone-sharer": "alone in its shared group",
    "exponent-bits": r"1 to 8 exponent bits",
    "digit-bits": "digit bits besides its sign|quant fixed has up to",
    "compute-type": "the compute type of",
}
FORMATS = {"u32": "I", "i32": "i", "u64": "Q", "i64": "q", "f32": "f", "f64": "d"}
WORD_FORMATS = {8: "B", 16: "H", 32: "I", 64: "Q"}


@dataclass(frozen=True)
class Field:
    member: int
    compute: str


def type_of(row: Row) -> str:
    if "array" in row:
        return f"array{row['bits']}({row['array']}, {row['count']})"
    fields = (f"shared({', '.join(field)})" if isinstance(field, list) else field for field in row["fields"])
    return f"bits{row['bits']}({', '.join(fields)})"


def compute_type(quant: str) -> str:
    if digits := re.fullmatch(r"q([iu])(\d+)", quant):
        return digits[1] + ("64" if int(digits[2]) > 32 else "32")
    return "f64" if "f64" in quant else "f32"


def fields_of(row: Row) -> list[Field]:
    """A row lists the fields without the exponents, each of which is a member before its first float."""
    fields, member = [], 0
    for group in row.get("fields") or [row["array"]] * row["count"]:
        has_exponent = False
        for quant in group if isinstance(group, list) else [group]:
            if quant.startswith("qfl") and not has_exponent:
                member, has_exponent = member + 1, True
            fields.append(Field(member, compute_type(quant)))
            member += 1
    return fields


def touched(row: Row) -> tuple[int, ...]:
    return tuple(k for k, value in enumerate(row.get("in", [])) if value is not None)


def kernel_of(rows: Sequence[Row]) -> str:
    """A lane for each row. The rows have one type, and each has its own arm, by what it does to which fields."""
    fields, count = fields_of(rows[0]), len(rows)
    params = "".join(f", %in{k}: in {f.compute}[], %out{k}: out {f.compute}[{count}]" for k, f in enumerate(fields))
    lines = [f"kernel @k(%words: inout {type_of(rows[0])}[], %ways: in u32[]{params}) workgroup(8) {{"]
    lines += ["%i = global_id.x", "%way = load %ways[%i]"]
    if "array" in rows[0]:
        lines.append(f"%first = mul %i, {len(fields)}")
        lines += [f"%at{k} = add %first, {k}" for k in range(len(fields))]
        places = [f"%words[%at{k}]" for k in range(len(fields))]
    else:
        lines += [f"%m{k} = member %words, {field.member}" for k, field in enumerate(fields)]
        places = [f"%m{k}[%i]" for k in range(len(fields))]
    lines += [f"%new{k} = load %in{k}[%i]" for k in range(len(fields))]
    for way, (op, changed) in enumerate(ways_of(rows)):
        mnemonic = "atomic.add" if op == "add" else "store"
        lines += [f"%is{way} = eq %way, {way}", f"if %is{way} {{"]
        lines += [*(f"{mnemonic} {places[k]}, %new{k}" for k in changed), "}"]
    for k, place in enumerate(places):
        lines += [f"%got{k} = load {place}", f"store %out{k}[%i], %got{k}"]
    return "\n".join([*lines, "}"])


def ways_of(rows: Sequence[Row]) -> list[tuple[str, tuple[int, ...]]]:
    return sorted({(row["op"], touched(row)) for row in rows})


def pack(compute: str, value: float | str | None) -> bytes:
    if compute.startswith("f"):
        return struct.pack("<" + FORMATS[compute], 0.0 if value is None else float(value))
    size = struct.calcsize(FORMATS[compute])
    return (int(value or 0) % (1 << 8 * size)).to_bytes(size, "little")


def same(compute: str, got: bytes, expected: float | str) -> bool:
    (value,) = struct.unpack("<" + FORMATS[compute], got)
    return value != value if expected == "nan" else got == pack(compute, expected)


def faults(vir: Vir, rows: Sequence[Row], backend: str) -> Iterator[tuple[int, str]]:
    """The position of each row that goes wrong, and how."""
    fields, ways, word = fields_of(rows[0]), ways_of(rows), WORD_FORMATS[rows[0]["bits"]]
    inputs = {
        "words": struct.pack(f"<{len(rows)}{word}", *(int(row["before"], 16) for row in rows)),
        "ways": struct.pack(f"<{len(rows)}I", *(ways.index((row["op"], touched(row))) for row in rows)),
    }
    for k, field in enumerate(fields):
        inputs[f"in{k}"] = b"".join(pack(field.compute, row["in"][k] if "in" in row else None) for row in rows)
    names = ["words", *(f"out{k}" for k in range(len(fields)))]
    results = vir.run(kernel_of(rows), backend, inputs, names, f"--grid={(len(rows) + 7) // 8}")
    for at, (row, (got,)) in enumerate(zip(rows, struct.iter_unpack("<" + word, results["words"]), strict=True)):
        if got != int(row["word"], 16):
            yield at, f"on {backend}, the word is {got:#x}, not {row['word']}"
        for k, (field, expected) in enumerate(zip(fields, row["out"], strict=True)):
            size = struct.calcsize(FORMATS[field.compute])
            if not same(field.compute, results[f"out{k}"][at * size :][:size], expected):
                yield at, f"on {backend}, field {k} is not {expected}"


def try_error(vir: Vir, line: int, row: Row) -> Outcome:
    if row["error"] not in ERRORS:
        return Failed(line, f"the error {row['error']} is not one of {', '.join(ERRORS)}")
    try:
        vir.opt(f"type T = {type_of(row)}")
    except RefusedError as error:
        matches = re.search(ERRORS[row["error"]], str(error))
        return Passed() if matches else Failed(line, f"expected {row['error']}, but vir says {error}")
    return Failed(line, f"expected {row['error']}, but vir takes the type")


def run(vir: Vir, path: Path) -> Iterator[Outcome]:
    by_type: defaultdict[str, dict[int, Row]] = defaultdict(dict)
    for line, text in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        row = json.loads(text) if text.strip() else None
        if row and "error" in row:
            yield try_error(vir, line, row)
        elif row:
            by_type[type_of(row)][line] = row
    for rows in by_type.values():
        yield from outcomes(rows, (fault for each in vir.backends for fault in faults(vir, list(rows.values()), each)))
