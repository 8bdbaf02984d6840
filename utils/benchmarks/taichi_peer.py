"""Times one job of the packed suite on Taichi's CPU back end, and prints the times as JSON."""

# Taichi reads a kernel's annotations as its own types, and cannot read `-> None`.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, valid-type, index"
# ruff: noqa: ANN202

import argparse
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import taichi as ti  # type: ignore[import-not-found]

NDARRAY = ti.types.ndarray()
Arrays = Mapping[str, Any]
Job = tuple[Callable[[], None], Callable[[], Arrays]]  # One step, and the results so far.


def saxpy(inputs: Arrays) -> Job:
    x, y = (ti.ndarray(ti.f32, len(inputs["x"])) for _ in range(2))
    x.from_numpy(inputs["x"])
    y.from_numpy(inputs["y"])
    count, a = len(inputs["x"]), float(inputs["a"])

    @ti.kernel
    def step(x: NDARRAY, y: NDARRAY):
        for i in range(count):
            y[i] = a * x[i] + y[i]

    return lambda: step(x, y), lambda: {"y": y.to_numpy()}


def particles(inputs: Arrays) -> Job:
    count, dt = len(inputs["positions"]), float(inputs["dt"])
    plain = {name: ti.Vector.field(3, ti.f32, count) for name in ("positions", "velocities")}
    positions = ti.Vector.field(3, ti.types.quant.fixed(21, max_value=2.0))
    velocities = ti.Vector.field(3, ti.types.quant.float(exp=7, frac=19))
    for field, shares in (positions, False), (velocities, True):
        word = ti.BitpackedFields(max_num_bits=64)
        word.place(field, shared_exponent=shares)
        ti.root.dense(ti.i, count).place(word)

    @ti.kernel
    def pack():
        for i in range(count):
            positions[i] = plain["positions"][i]
            velocities[i] = plain["velocities"][i]

    @ti.kernel
    def unpack():
        for i in range(count):
            plain["positions"][i] = positions[i]
            plain["velocities"][i] = velocities[i]

    @ti.kernel
    def step():
        for i in range(count):
            x = positions[i]
            u = 0.999 * velocities[i] - dt * x
            velocities[i] = u
            positions[i] = x + dt * u

    def results() -> Arrays:
        unpack()
        return {name: field.to_numpy() for name, field in plain.items()}

    for name, field in plain.items():
        field.from_numpy(inputs[name])
    pack()
    return step, results


def life(inputs: Arrays) -> Job:
    rows, columns = inputs["board"].shape
    plain = ti.field(ti.u8, (rows, columns))
    board, after = (ti.field(ti.types.quant.int(1, signed=False)) for _ in range(2))
    for field in board, after:
        ti.root.dense(ti.ij, (rows, columns // 32)).quant_array(ti.j, 32, max_num_bits=32).place(field)

    @ti.kernel
    def pack():
        for y, x in plain:
            board[y, x] = plain[y, x]

    @ti.kernel
    def unpack():
        for y, x in plain:
            plain[y, x] = ti.cast(after[y, x], ti.u8)

    @ti.kernel
    def step():
        for y, x in ti.ndrange((1, rows - 1), (32, columns - 32)):
            nine = ti.u32(0)
            for dy, dx in ti.static(ti.ndrange((-1, 2), (-1, 2))):
                nine += board[y + dy, x + dx]
            after[y, x] = (nine == 3) | ((nine == 4) & (board[y, x] == 1))

    def results() -> Arrays:
        unpack()
        return {"next": plain.to_numpy()}

    plain.from_numpy(inputs["board"])
    pack()
    return step, results


def milliseconds(step: Callable[[], None]) -> float:
    ti.sync()
    start = time.perf_counter()
    step()
    ti.sync()
    return (time.perf_counter() - start) * 1e3


def main() -> None:
    jobs = {job.__name__: job for job in (saxpy, particles, life)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument(
        "--arrays", type=Path, required=True, help="an .npz file, which the results of one step replace"
    )
    for name in "--threads", "--repetitions":
        parser.add_argument(name, type=int, required=True)
    options = parser.parse_args()

    ti.init(arch=ti.cpu, cpu_max_num_threads=options.threads, offline_cache=False, log_level=ti.ERROR)
    with np.load(options.arrays) as inputs:
        step, results = jobs[options.job](dict(inputs))
    first_ms = milliseconds(step)
    np.savez(options.arrays, **results())
    run_ms = min(milliseconds(step) for _ in range(options.repetitions))
    print(json.dumps({"compile_ms": first_ms - run_ms, "run_ms": run_ms}))


if __name__ == "__main__":
    main()
