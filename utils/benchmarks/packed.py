"""The kernels on bit-packed state in examples/, against the same ones on Taichi."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .harness import (
    ROOT,
    Measurement,
    Settings,
    Timing,
    WrongResultError,
    best_of,
    install_python_peer,
    time_command,
    time_vir,
)

Array = NDArray[Any]
Arrays = dict[str, Array]

RUNS_IN_A_TURN = 7
VALUES, PARTICLES, SIDE, MARGIN = 1 << 24, 1 << 23, 4096, 32


@dataclass(frozen=True)
class Case:
    name: str
    options: list[str]
    buffers: Arrays  # As vir takes them.
    inputs: dict[str, Any]  # The same as plain numbers.
    expected: Arrays
    tolerance: float
    unpack: dict[str, Callable[[Array], Array]] = field(default_factory=dict)


def saxpy(random: np.random.Generator) -> Case:
    x, y = random.random((2, VALUES), np.float32)
    buffers = {"x": x, "y": y}
    return Case("saxpy", ["--arg=a=0.5"], buffers, {**buffers, "a": 0.5}, {"y": 0.5 * x + y}, 1e-6)


def three_fields(words: Array, first: int, width: int) -> Array:
    fields = [(words >> np.uint64(first + i * width)).astype(np.int32) & ((1 << width) - 1) for i in range(3)]
    return np.stack(fields, axis=1)


def unpack_positions(words: Array) -> Array:
    steps = (three_fields(words, 0, 21) ^ 1 << 20) - (1 << 20)
    return np.ldexp(steps.astype(np.float32), -19)


def unpack_velocities(words: Array) -> Array:
    codes = three_fields(words, 7, 19)
    digits = np.where(codes >> 18, -(codes & 0x3FFFF), codes).astype(np.float32)
    return np.ldexp(digits, (words & np.uint64(127)).astype(np.int32)[:, None] + (64 - 126 - 18))


def particles(random: np.random.Generator) -> Case:
    steps = random.integers(-(1 << 19), 1 << 19, (3, PARTICLES)).astype(np.uint64) & np.uint64((1 << 21) - 1)
    positions = steps[0] | steps[1] << np.uint64(21) | steps[2] << np.uint64(42)
    velocities = random.integers(0, 1 << 57, PARTICLES, np.uint64) << np.uint64(7) | np.uint64(61)  # Below 0.5.
    x, v, dt = unpack_positions(positions), unpack_velocities(velocities), 0.001
    u = 0.999 * v - dt * x
    return Case(
        "particles",
        ["--program=step", f"--arg=dt={dt}"],
        {"positions": positions, "velocities": velocities},
        {"positions": x, "velocities": v, "dt": dt},
        {"positions": x + dt * u, "velocities": u},
        2.0**-18,
        {"positions": unpack_positions, "velocities": unpack_velocities},
    )


def life(random: np.random.Generator) -> Case:
    margins = ((1, 1), (MARGIN, MARGIN))
    cells = random.integers(0, 2, (SIDE, SIDE), np.uint8)
    framed, board = np.pad(cells, 1), np.pad(cells, margins)
    nine = sum(framed[y : y + SIDE, x : x + SIDE] for y in range(3) for x in range(3))
    return Case(
        "life",
        [f"--arg=words={SIDE // 32}", f"--grid={SIDE // 256},{SIDE}", f"--size=next={board.size}"],
        {"board": np.packbits(board, bitorder="little").view(np.uint32)},
        {"board": board},
        {"next": np.pad(np.where(nine == 4, cells, nine == 3), margins)},
        0,
        {"next": lambda words: np.unpackbits(words.view(np.uint8), bitorder="little")},
    )


def check(case: Case, contestant: str, results: Arrays) -> None:
    for name, expected in case.expected.items():
        error = np.abs(results[name].astype(np.float32).ravel() - expected.ravel()).max()
        if not error <= case.tolerance:
            raise WrongResultError(f"{case.name}: '{name}' of {contestant} is off by {error}")


def run_vir(case: Case, settings: Settings, folder: Path) -> Timing:
    files = [f"--out={name}={folder / name}.npy" for name in case.expected]
    for name, data in case.buffers.items():
        data.tofile(folder / name)
        files.append(f"--in={name}={folder / name}")
    timing = time_vir(settings, ROOT / f"examples/{case.name}.vir", *case.options, *files)
    results = {name: np.load(folder / f"{name}.npy") for name in case.expected}
    check(case, "vir", results | {name: unpack(results[name]) for name, unpack in case.unpack.items()})
    return timing


def run_taichi(case: Case, settings: Settings, folder: Path, python: Path) -> Timing:
    arrays = folder / "arrays.npz"
    np.savez(arrays, **case.inputs)
    options = [f"--arrays={arrays}", f"--threads={settings.threads}", f"--repetitions={settings.repetitions}"]
    timing = time_command([python, Path(__file__).with_name("taichi_peer.py"), case.name, *options])
    with np.load(arrays) as results:
        check(case, "Taichi", dict(results))
    return timing


def measure_case(case: Case, settings: Settings, folder: Path, python: Path) -> Measurement:
    turn = replace(settings, repetitions=min(settings.repetitions, RUNS_IN_A_TURN))
    best = best_of(turn, lambda: {"vir": run_vir(case, turn, folder), "taichi": run_taichi(case, turn, folder, python)})
    return Measurement(case.name, "taichi", best["vir"], best["taichi"])


def measure(settings: Settings) -> Iterator[Measurement]:
    python = install_python_peer("taichi", ["taichi==1.7.4"])
    with tempfile.TemporaryDirectory() as name:
        for make in saxpy, particles, life:
            yield measure_case(make(np.random.default_rng(0)), settings, Path(name), python)
