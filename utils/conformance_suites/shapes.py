"""One instruction a row, with the shapes of its operands, and the shape of its result or the rule that it breaks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import Failed, Outcome, Passed, Vir, read_tsv
from ._laddu import Value, verdict


def value_of(shape: str) -> Value:
    kind, _, event_class = shape.partition("/")
    if event_class == "e":
        return Value("cached", ["0"], [], shape)
    if kind in "rc":
        return Value("cconst", ["1", str(int(kind == "c"))], [], shape)
    return Value("sparse", [], [], shape)


def run(vir: Vir, path: Path) -> Iterator[Outcome]:
    for line, row in read_tsv(path):
        shapes = [] if row["operands"] == "-" else row["operands"].split()
        values = [value_of(shape) for shape in shapes]
        values.append(replace(Value.parse(row["instruction"]), operands=range(len(shapes))))
        found = verdict(vir, "cache", [len(shapes)], values)
        found = found.split()[-1] if found.startswith("ok") else re.sub(r" %\d+", "", found)
        yield Passed() if found == row["expect"] else Failed(line, f"{found}, expected {row['expect']}")
