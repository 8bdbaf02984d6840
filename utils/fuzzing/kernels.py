"""Runs random kernels in several ways, which must agree."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from vir0.program import Access

from . import ROOT, Commands
from .wire_programs import Generator

TESTER_WAYS = ["passes", "cpu", "vulkan", "wire"]
ORACLE_WAYS = ["vyre", "vyre-writer"]
VERDICT_LINE = re.compile(r"^seed (\d+): (agrees|traps|refused|differs)\n", re.MULTILINE)
MOST_SECONDS = 600  # For vir-run or the oracle. vir-test-random keeps its own time.
# The shader cache would fill up with kernels that never come again.
DRIVER_SETTINGS = {"MESA_SHADER_CACHE_DISABLE": "true", "LP_NUM_THREADS": "2"}


@dataclass(frozen=True)
class Verdict:
    seed: int
    outcome: str
    output: str = ""


def execute(command: list[str | Path], timeout: float | None = None) -> tuple[int, str]:
    try:
        done = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=DRIVER_SETTINGS | os.environ,
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return 1, f"{command[0]} hung\n"
    return done.returncode, done.stdout.decode(errors="replace")


def try_seeds(tester: Path, way: str, seeds: range, *more: str) -> Iterator[Verdict]:
    """A seed on which the tester dies differs, and a new one goes on behind it."""
    while seeds:
        command = [f"--way={way}", f"--seed={seeds.start}", f"--count={len(seeds)}", "--verbose", *more]
        status, output = execute([tester, *command])
        start = 0
        for line in VERDICT_LINE.finditer(output):
            yield Verdict(int(line[1]), line[2], output[start : line.start()])
            start, seeds = line.end(), seeds[1:]
        if seeds or status not in (0, 1):
            yield Verdict(seeds.start - (not seeds), "differs", f"{output[start:]}status {status}\n")
            seeds = seeds[1:]


def write_case(vir_run: Path, seed: int, folder: Path) -> Verdict:
    """Writes a random wire program and its data, with vir's results as the expected ones."""
    generator = Generator(seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "program.vir0").write_bytes(generator.program().encode())
    inputs, outputs = {}, {}
    for buffer in generator.buffers:
        if buffer.access != Access.WORKGROUP and not buffer.live_out:
            inputs[buffer.name] = f"{buffer.name}.in"
            (folder / inputs[buffer.name]).write_bytes(generator.data(buffer))
        if buffer.access == Access.READ_WRITE:
            outputs[buffer.name] = f"{buffer.name}.out"
    case = {"grid": generator.grid, "runs": [{"inputs": inputs, "outputs": outputs}]}
    (folder / "case.json").write_text(json.dumps(case))

    options = ["--backend=" + ("interp" if seed % 2 else "cpu"), "--grid=" + ",".join(map(str, generator.grid))]
    options += [f"--in={name}={folder / file}" for name, file in inputs.items()]
    options += [f"--out={name}={folder / file}" for name, file in outputs.items()]
    status, output = execute([vir_run, folder / "program.vir0", *options], MOST_SECONDS)
    return Verdict(seed, "differs" if status else "agrees", output)


def replay(oracle: Path, folder: Path, verdicts: list[Verdict]) -> Iterator[Verdict]:
    """Has the oracle run the cases that were written. It also counts against one if vyre refuses it."""
    yield from (each for each in verdicts if each.outcome != "agrees")
    seeds = [each.seed for each in verdicts if each.outcome == "agrees"]
    _, output = execute([oracle, "case", *(folder / str(seed) for seed in seeds)], MOST_SECONDS)
    for seed in seeds:
        line = re.search(rf"^(ok|error) {re.escape(str(folder / str(seed)))}\b.*\n", output, re.MULTILINE)
        yield Verdict(seed, "agrees" if line and line[1] == "ok" else "differs", line[0] if line else "no answer\n")


def find_program(options: argparse.Namespace, name: str) -> Path:
    folders = [options.bin] if options.bin else [ROOT / "build/bin", ROOT / "build/test/bin"]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if not found:
        sys.exit(f"fuzz: error: there is no {name} in {' or '.join(map(str, folders))}")
    return Path(found)


def try_batch(options: argparse.Namespace, seeds: range) -> list[Verdict]:
    if options.way in TESTER_WAYS:
        return list(try_seeds(find_program(options, "vir-test-random"), options.way, seeds))
    place: AbstractContextManager[str] = nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory()
    with place as name:
        folder = Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        if options.way == "vyre":
            verdicts = [write_case(find_program(options, "vir-run"), seed, folder / str(seed)) for seed in seeds]
        else:
            verdicts = list(try_seeds(find_program(options, "vir-test-random"), "wire", seeds, f"--cases={folder}"))
        return list(replay(options.oracle, folder, verdicts))


def repeat_command(options: argparse.Namespace, seed: int) -> str:
    which = [f"--way={options.way}", f"--seed={seed}"]
    if options.way in TESTER_WAYS:
        return shlex.join([str(find_program(options, "vir-test-random")), *which])
    where = [f"--oracle={options.oracle}", *([f"--bin={options.bin}"] if options.bin else [])]
    return shlex.join([sys.argv[0], "kernels", *which, "--count=1", *where, "--keep=cases"])


def run(options: argparse.Namespace) -> int:
    if options.way in ORACLE_WAYS and not (options.oracle and shutil.which(options.oracle)):
        sys.exit(f"fuzz: error: --way={options.way} needs the program vyre-oracle as --oracle")
    seeds = range(options.seed, options.seed + options.count)
    batches = [seeds[at : at + options.batch] for at in range(0, len(seeds), options.batch)]
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for verdicts in pool.map(lambda batch: try_batch(options, batch), batches):
            counts.update(each.outcome for each in verdicts)
            for each in verdicts:
                if each.outcome == "differs":
                    print(f"{each.output}repeat with: {repeat_command(options, each.seed)}", flush=True)
    print("{agrees} agree, {traps} trap alike, {refused} refused, {differs} differ".format_map(counts))
    return 1 if counts["differs"] or not counts["agrees"] + counts["traps"] else 0


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser("kernels", help=__doc__, description=__doc__)
    parser.add_argument("--way", choices=TESTER_WAYS + ORACLE_WAYS, default="cpu", help="by default, cpu")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=positive, default=1000, help="the number of seeds")
    parser.add_argument("--jobs", type=positive, default=1)
    parser.add_argument("--batch", type=positive, default=200, help="the seeds that one process tries")
    parser.add_argument("--bin", type=Path, help="a folder with vir-test-random and vir-run, in place of build/")
    parser.add_argument("--oracle", type=Path, help="the program vyre-oracle")
    parser.add_argument("--keep", metavar="FOLDER", help="where the cases for the oracle stay")
    parser.set_defaults(run=run)
