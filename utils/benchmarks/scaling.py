"""The CPU time and memory of each stage of vir, against those on a tenth of the ops, depth, buffers or kernels."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .harness import ROOT, Measurement, Settings, Timing, WrongResultError, best_of
from .scaling_cases import CASES, Case

TOOLS = ROOT / "build/bin"
FACTOR = 10
CHECKED_SIZE = 12


def write(case: Case, size: int, path: Path) -> Path:
    module = case.make(size)
    path.write_bytes(module.encode() if isinstance(module, str) else module)
    return path


def check(case: Case, path: Path) -> None:
    def results(backend: str) -> list[float]:
        text = subprocess.check_output([TOOLS / "vir-run", path, f"--backend={backend}", *case.arguments], text=True)
        return [float(number) for number in re.findall(r"-?\d[\d.e+-]*", text)]

    if not np.allclose(results("cpu"), results("interp"), rtol=1e-12):
        raise WrongResultError(f"the CPU and the interpreter disagree on {case.name}")


def costs(case: Case, path: Path, repetitions: int) -> dict[str, Timing]:
    lines = subprocess.check_output([TOOLS / "vir-bench-scaling", path, str(repetitions), *case.routes], text=True)
    return {stage: Timing(float(ms), peak_bytes=int(size)) for stage, ms, size in map(str.split, lines.splitlines())}


def measure_case(case: Case, settings: Settings, folder: Path) -> Iterator[Measurement]:
    check(case, write(case, min(case.size, CHECKED_SIZE), folder / "checked"))
    small, large = write(case, case.size, folder / "small"), write(case, case.size * FACTOR, folder / "large")
    repetitions = 1 if settings.is_quick else 3

    def take_turn() -> dict[str, Timing]:
        tenths = {f"tenth {stage}": cost for stage, cost in costs(case, small, repetitions).items()}
        return costs(case, large, repetitions) | tenths

    best = best_of(settings, take_turn)
    stages = [stage for stage in best if f"tenth {stage}" in best]
    return (Measurement(f"{case.name}.{stage}", "tenth", best[stage], best[f"tenth {stage}"]) for stage in stages)


def measure(settings: Settings) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            yield from measure_case(case, settings, Path(folder))


def print_table(measurements: list[Measurement]) -> None:
    row = "{:<30} {:>9} {:>9} {:>7} {:>9} {:>9} {:>7}".format
    times = {each.name: 1 / each.speedup for each in measurements}
    memories = {each.name: each.vir.peak_bytes / each.other.peak_bytes for each in measurements}
    print(row("case and stage", "ms", "tenth ms", "ratio", "MB", "tenth MB", "ratio"))
    for each in measurements:
        time = each.vir.run_ms, each.other.run_ms, times[each.name]
        memory = each.vir.peak_bytes / 1e6, each.other.peak_bytes / 1e6, memories[each.name]
        print(row(each.name, *(f"{figure:.2f}" for figure in (*time, *memory))))
    for what, ratios in ("time", times), ("memory", memories):
        worst = max(ratios, key=ratios.__getitem__)
        print(f"the greatest ratio of {what}: {ratios[worst]:.1f}, for {worst}")
