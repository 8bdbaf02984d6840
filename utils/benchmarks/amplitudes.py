"""The likelihoods of the amplitude models in examples/, against laddu's JIT."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .harness import ROOT, Measurement, Settings, Timing, WrongResultError, best_of, install_python_peer, last_json

Report = dict[str, Any]

EVENTS, QUICK_EVENTS, NORMALIZING_EVENTS = 1_000_000, 400_000, 1000
MOST_PEER_CALLS = 3
JOBS = {"value": "", "gradient": "-gradient", "fill": "-fill"}  # And how the name of each ends.
WAVES = [0.6, -0.3, 0.25, 0.4, -0.35, 0.15, 0.8, 0.2, -0.2, -0.45, 1.1, 0.5]
WAVES += [0.99, 1.506, 1.465, 1.2755, 0.07, 0.112, 0.4, 0.1867]
KMATRIX = [0.3, 0.1, 1.0, -0.2, -0.5, 0.7, 0.9, 0.4, 0.2, -0.6, 0.515, 0.906, 1.231, 1.461, 1.696]


@dataclass(frozen=True)
class Case:
    family: str
    model: str
    reals: Sequence[float]  # The first ones are free, and the model holds the others.
    free: int


CASES = [
    Case("waves", "linear", WAVES, 12),
    Case("waves", "floating", WAVES, 20),
    Case("kmatrix", "linear", KMATRIX, 10),
    Case("kmatrix", "floating", KMATRIX, 15),
]


def run_vir(case: Case, settings: Settings, table: Path, *options: str) -> tuple[Report, NDArray[np.float64]]:
    """The times, and the sum followed by its gradient."""
    outputs = {name: table.with_name(name) for name in ("sum", "gradient")[: 1 + ("--gradient" in options)]}
    command = [f"{ROOT}/build/bin/vir-run", f"{ROOT}/examples/{case.family}.vir", f"--program={case.model}", *options]
    command += [f"--in=events={table}", f"--values=parameters={','.join(map(str, case.reals[: case.free]))}"]
    command += [f"--out={name}={path}" for name, path in outputs.items()]
    times = last_json([*command, f"--threads={settings.threads}", f"--bench={settings.repetitions}", "--json"])
    return times, np.concatenate([np.fromfile(path) for path in outputs.values()])


def time_likelihood(case: Case, settings: Settings, folder: Path, peer: Report, *options: str) -> tuple[Timing, float]:
    """The time of -2 ln L, which is checked against the peer's; and the time to fill the cache."""
    over_data, logs = run_vir(case, settings, folder / "data.npy", "--reduce=log", *options)
    over_mc, norm = run_vir(case, settings, folder / "mc.npy", "--reduce=positive", *options)
    weight = np.load(folder / "data.npy")[:, 3].sum()
    nll = 2 * (weight * math.log(norm[0]) - logs[0])
    gradient, wanted = 2 * (weight * norm[1:] / norm[0] - logs[1:]), np.array(peer["gradient"])
    error = np.abs(gradient - wanted).max() / np.abs(wanted).max() if options else 0
    if not (math.isclose(nll, peer["nll"], rel_tol=1e-10) and error < 1e-8):
        raise WrongResultError(f"{case.family}-{case.model}: {nll} against {peer['nll']}; gradients {error:.2g} apart")
    timing = Timing(over_data["run_ms"] + over_mc["run_ms"], over_data["compile_ms"])
    return timing, over_data["fill_ms"] + over_mc["fill_ms"]


def take_turn(case: Case, settings: Settings, folder: Path, python: Path) -> dict[str, Timing]:
    options = [f"--data={folder}/data.npy", f"--mc={folder}/mc.npy", f"--reals={case.reals}", f"--free={case.free}"]
    options += [f"--threads={settings.threads}", f"--repetitions={min(settings.repetitions, MOST_PEER_CALLS)}"]
    peer = last_json([python, Path(__file__).with_name("laddu_peer.py"), case.family, *options])
    value, fill_ms = time_likelihood(case, settings, folder, peer)
    gradient, second_fill_ms = time_likelihood(case, settings, folder, peer, "--gradient")
    times = {"vir value": value, "vir gradient": gradient, "vir fill": Timing(min(fill_ms, second_fill_ms))}
    return times | {f"laddu {job}": Timing(peer[f"{job}_ms"]) for job in JOBS}


def measure(settings: Settings) -> Iterator[Measurement]:
    python = install_python_peer("laddu", ["laddu==0.28.1", "numpy"])
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for table, count in ("data", QUICK_EVENTS if settings.is_quick else EVENTS), ("mc", NORMALIZING_EVENTS):
            np.save(folder / table, random.uniform([1, -1, -math.pi, 0.5], [2, 1, math.pi, 1.5], (count, 4)))
        for case in CASES:
            best = best_of(settings, partial(take_turn, case, settings, folder, python))
            for job, suffix in JOBS.items():
                title = f"{case.family}-{case.model}{suffix}"
                yield Measurement(title, "laddu", best[f"vir {job}"], best[f"laddu {job}"])
