"""ggml's blocks, in the formats of formats/: their values by decode and by matmul, and their bytes by vir-quant."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import Outcome, Vir, call, outcomes

Case = dict[str, Any]
Floats = NDArray[np.float32]
FORMATS = Path(__file__).resolve().parents[2] / "formats"

# Each block is a row. The activations of the matmul are the identity, so its products are the values too.
KERNELS = """
    kernel @decode(%blocks: in {name}[], %values: out f32[{size}]) workgroup(64) {{
      %at = global_id.x
      %row = div %at, {columns}
      %column = rem %at, {columns}
      %value = decode %blocks, {columns}, %row, %column
      store %values[%at], %value
    }}
    kernel @matmul(%weights: in repacked<{name}>[], %x: in f32[], %values: out f32[{size}]) {{
      %value = matmul %weights, %x, {rows}, {columns}, {columns}
      %row = global_id.x
      %column = global_id.y
      %first = mul %row, {columns}
      %at = add %first, %column
      store %values[%at], %value
    }}"""


def floats(cases: Sequence[Case], key: str) -> Floats:
    return np.array([[float(value) for value in case[key]] for case in cases], np.float32)


def convert(vir: Vir, file: Path, command: str, array: NDArray[Any], *options: str) -> Path:
    """The file that vir-quant makes of the array."""
    source, result = vir.folder / "source.npy", vir.folder / "result.npy"
    np.save(source, array)
    call([vir.tools / "vir-quant", file, command, source, "-o", result, *options], b"")
    return result


def differing(got: Floats, expected: Floats) -> NDArray[np.bool_]:
    return np.where(np.isnan(expected), ~np.isnan(got), got.view(np.uint32) != expected.view(np.uint32))


def faults(vir: Vir, cases: Sequence[Case]) -> Iterator[tuple[int, str]]:
    """The position of each case that goes wrong, and how. The cases have one type."""
    name = cases[0]["type"]
    file = FORMATS / f"{name.lower()}.vir"
    blocks = np.array([list(bytes.fromhex(case["block"])) for case in cases], np.uint8)
    expected = floats(cases, "out")
    rows, columns = expected.shape
    source = file.read_text() + KERNELS.format(name=name, rows=rows, columns=columns, size=expected.size)

    def run(backend: str, kernel: str, inputs: dict[str, bytes]) -> Floats:
        values = vir.run(source, backend, inputs, ["values"], f"--program={kernel}")["values"]
        return np.frombuffer(values, np.float32).reshape(rows, columns)

    def report(way: str, got: Floats, is_wrong: NDArray[np.bool_]) -> Iterator[tuple[int, str]]:
        for row, column in np.argwhere(is_wrong):
            yield int(row), f"by {way}, value {column} is {got[row, column]}, not {expected[row, column]}"

    got = np.load(convert(vir, file, "dequantize", blocks))
    yield from report("vir-quant", got, differing(got, expected))

    # A GPU may flush subnormals. A matmul rounds in its own order, and one value that is not finite spoils its row.
    tiny = np.finfo(np.float32).tiny
    slack = 1e-6 * np.abs(expected).max(axis=1, keepdims=True) + 16 * tiny
    for backend in vir.backends:
        got = run(backend, "decode", {"blocks": blocks.tobytes()})
        is_flushed = (backend == "vulkan") & (got == 0) & (np.abs(expected) < 16 * tiny)
        yield from report(f"decode on {backend}", got, differing(got, expected) & ~is_flushed)
        weights = convert(vir, file, "repack", blocks, f"--backend={backend}").read_bytes()
        got = run(backend, "matmul", {"weights": weights, "x": np.eye(columns, dtype=np.float32).tobytes()})
        yield from report(f"matmul on {backend}", got, np.isfinite(slack) & ~(np.abs(got - expected) <= slack))

    for at, case in enumerate(cases):
        if "in" in case:
            block = np.load(convert(vir, file, "quantize", floats([case], "in"))).tobytes().hex()
            if block != case["block"]:
                yield at, f"the values are quantized to {block}"


def run(vir: Vir, path: Path) -> Iterator[Outcome]:
    by_type: defaultdict[str, dict[int, Case]] = defaultdict(dict)
    for line, text in enumerate(path.read_text().splitlines(), 1):
        case = json.loads(text)
        by_type[case["type"]][line] = case
    for cases in by_type.values():
        with np.errstate(invalid="ignore", over="ignore"):
            yield from outcomes(cases, faults(vir, list(cases.values())))
