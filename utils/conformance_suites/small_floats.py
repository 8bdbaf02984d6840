"""Small floats: the code to which an f32 converts, and the f32 to which that code converts back."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import Outcome, Vir, outcomes, read_tsv

Row = dict[str, str]
BITS = {"f16": 16, "bf16": 16, "f8e4m3": 8, "f8e5m2": 8, "e8m0": 8, "fp4": 4, "nf4": 4}


def kernel_of(name: str, count: int) -> str:
    """It decodes the row's own code, so that a fault one way cannot hide one the other way."""
    return f"""
        kernel @k(%x: in f32[], %given: in u32[], %codes: out u32[{count}], %decoded: out f32[{count}]) workgroup(64) {{
          %i = global_id.x
          %wide = load %x[%i]
          %small = convert %wide : {name}
          %bits = bitcast %small : u{BITS[name]}
          %code = convert %bits : u32
          store %codes[%i], %code

          %code.1 = load %given[%i]
          %bits.1 = convert %code.1 : u{BITS[name]}
          %small.1 = bitcast %bits.1 : {name}
          %wide.1 = convert %small.1 : f32
          store %decoded[%i], %wide.1
        }}"""


def words(rows: Sequence[Row], column: str) -> bytes:
    return b"".join(int(row[column], 16).to_bytes(4, "little") for row in rows)


def same(got: float, expected: float) -> bool:
    return math.isnan(got) if math.isnan(expected) else got.hex() == expected.hex()


def faults(vir: Vir, rows: Sequence[Row], backend: str) -> Iterator[tuple[int, str]]:
    """The position of each row that goes wrong, and how. The rows have one format."""
    inputs = {"x": words(rows, "f32"), "given": words(rows, "code")}
    results = vir.run(kernel_of(rows[0]["format"], len(rows)), backend, inputs, ["codes", "decoded"])
    codes = struct.unpack(f"<{len(rows)}I", results["codes"])
    values = struct.unpack(f"<{len(rows)}f", results["decoded"])
    for at, (row, code, value) in enumerate(zip(rows, codes, values, strict=True)):
        if code != int(row["code"], 16):
            yield at, f"on {backend}, {row['f32']} becomes {code:#x}, not {row['code']}"
        elif not same(value, float(row["decoded"])):
            yield at, f"on {backend}, {row['code']} becomes {value}, not {row['decoded']}"


def run(vir: Vir, path: Path) -> Iterator[Outcome]:
    by_format: defaultdict[str, dict[int, Row]] = defaultdict(dict)
    for line, row in read_tsv(path):
        by_format[row["format"]][line] = row
    for rows in by_format.values():
        yield from outcomes(rows, (fault for each in vir.backends for fault in faults(vir, list(rows.values()), each)))
