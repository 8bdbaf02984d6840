"""Friendly names: what vir-dis calls the results of some declarations, which spirv-as assembles."""

import re
from collections.abc import Iterator
from pathlib import Path

from . import Failed, Outcome, Passed, RefusedError, Vir, call, read_tsv


def assemble(text: str, *options: str) -> bytes:
    return call(["spirv-as", *options, "-o", "-", "-"], text.encode())


def fault(vir: Vir, declarations: str, expected: str) -> str | None:
    source = "\n".join(re.findall(r'(?:"(?:\\.|[^"\\])*"|[^;])+', declarations))
    text = vir.dis(assemble(source, "--preserve-numeric-ids"))
    names = " ".join(re.findall(r"^ *%(\S+) = ", text, re.MULTILINE))
    if names != expected:
        return f"the names are '{names}', not '{expected}'"
    # Without the option, the assembler numbers ids in the order in which it meets them.
    return None if assemble(text) == assemble(source) else "the text assembles to another module"


def run(vir: Vir, path: Path) -> Iterator[Outcome]:
    for line, row in read_tsv(path):
        try:
            reason = fault(vir, row["declarations"], row["expect"])
        except RefusedError as error:
            reason = str(error)
        yield Failed(line, reason) if reason else Passed()
