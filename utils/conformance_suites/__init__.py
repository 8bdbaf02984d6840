"""What the suites of utils/conformance share.

Each module here is a suite, unless its name starts with `_`. Its one function gives an outcome for each case of a file:

    def run(vir: Vir, path: Path) -> Iterator[Outcome]

A suite only translates cases into vir's input. The answers come from the tools.
"""

import csv
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Passed:
    pass


@dataclass(frozen=True)
class Failed:
    line: int
    reason: str


@dataclass(frozen=True)
class Skipped:
    rule: str  # Why the IR cannot express the case.


Outcome = Passed | Failed | Skipped


class RefusedError(Exception):
    """A tool failed. The text is what it printed."""


def outcomes(lines: Iterable[int], faults: Iterator[tuple[int, str]]) -> list[Outcome]:
    """For cases that run together. `faults` gives the position of each that goes wrong; a refusal fails them all."""
    try:
        found = dict(faults)
    except RefusedError as error:
        return [Failed(line, str(error)) for line in lines]
    return [Failed(line, found[at]) if at in found else Passed() for at, line in enumerate(lines)]


def call(command: Sequence[str | Path], source: bytes) -> bytes:
    """What a program prints when it is given `source`."""
    done = subprocess.run(command, input=source, capture_output=True, check=False)
    if done.returncode:
        raise RefusedError(done.stderr.decode().strip() or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


@dataclass(frozen=True)
class Vir:
    tools: Path
    backends: Sequence[str]  # Those to try.
    folder: Path  # For temporary files.

    def opt(self, source: str, *options: str) -> str:
        """What vir-opt prints."""
        return call([self.tools / "vir-opt", "-", *options], source.encode()).decode()

    def dis(self, module: bytes) -> str:
        """What vir-dis prints."""
        return call([self.tools / "vir-dis", "-"], module).decode()

    def run(
        self, source: str, backend: str, inputs: Mapping[str, bytes], outputs: Sequence[str], *options: str
    ) -> dict[str, bytes]:
        """The bytes of the buffers named in `outputs`, after vir-run."""
        arguments = [f"--backend={backend}", *options]
        for name, data in inputs.items():
            (self.folder / f"{name}.in").write_bytes(data)
            arguments.append(f"--in={name}={self.folder / name}.in")
        arguments += [f"--out={name}={self.folder / name}.out" for name in outputs]
        call([self.tools / "vir-run", "-", *arguments], source.encode())
        return {name: (self.folder / f"{name}.out").read_bytes() for name in outputs}


def read_tsv(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row by the names in the header, with its line."""
    with path.open(newline="", encoding="utf-8") as file:
        reader = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
        for row in reader:
            yield reader.line_num, row
