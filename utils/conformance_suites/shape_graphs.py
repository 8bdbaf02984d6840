"""One graph of instructions a row, with the shape of each value or the first error."""

from collections.abc import Iterator
from pathlib import Path

from . import Failed, Outcome, Passed, Skipped, Vir, read_tsv
from ._laddu import Value, verdict


def run(vir: Vir, path: Path) -> Iterator[Outcome]:
    for line, row in read_tsv(path):
        sort, *names = row["kernel"].split()
        results = [int(name.lstrip("%")) for name in names]
        values = [] if row["values"] == "-" else [Value.parse(text) for text in row["values"].split(";")]
        is_dangling = any(operand >= index for index, value in enumerate(values) for operand in value.operands)
        if is_dangling or any(result >= len(values) for result in results):
            yield Skipped("SSA cannot refer to a value that is not defined before")
            continue
        found = verdict(vir, sort, results, values)
        yield Passed() if found == row["expect"] else Failed(line, f"{found}, expected {row['expect']}")
