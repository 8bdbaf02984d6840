"""The amplitude models of examples/. A case is MODEL.json, beside MODEL.npy, data.npy and mc.npy, or their folder."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import Failed, Outcome, Passed, RefusedError, Vir

Array = NDArray[np.float64]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
WEIGHT = 3
# Of a value, and of the largest part of a gradient. In f32 a K-matrix near a pole loses most of its digits.
TOLERANCES = {"f64": (1e-11, 1e-9), "f32": (1e-2, 1e-2)}


def source_in(precision: str, family: str) -> str:
    source = (EXAMPLES / f"{family}.vir").read_text()
    return source.replace("f64", precision).replace(" float(", f" precision({precision}) float(")


def evaluate(vir: Vir, backend: str, precision: str, case: Path) -> dict[str, Array]:
    """The values, both likelihoods and their gradients."""
    family, model = case.stem.split("-")
    source, dtype = source_in(precision, family), np.dtype(f"f{int(precision[1:]) // 8}")
    parameters = np.array(list(json.loads(case.read_text())["parameters"].values()))
    data, mc = (np.load(case.with_name(name)) for name in ("data.npy", "mc.npy"))

    def run(table: Array, outputs: list[str], *options: str) -> bytes:
        inputs = {"events": table.astype(dtype).tobytes(), "parameters": parameters.tobytes()}
        return b"".join(vir.run(source, backend, inputs, outputs, f"--program={model}", *options).values())

    logs = np.frombuffer(run(data, ["sum", "gradient"], "--reduce=log", "--gradient"))
    norm = np.frombuffer(run(mc, ["sum", "gradient"], "--reduce=positive", "--gradient"))
    weight = data[:, WEIGHT].sum()
    return {
        "values": np.frombuffer(run(data, ["values"]), dtype).astype(np.float64),
        "nll": 2 * (weight * math.log(norm[0]) - logs[:1]),
        "nll_gradient": 2 * (weight * norm[1:] / norm[0] - logs[1:]),
        "extended_nll": 2 * (norm[:1] - np.frombuffer(run(data, ["sum"], "--reduce=log"))),
        "extended_nll_gradient": 2 * (norm[1:] - logs[1:]),
    }


def compare(case: Path, precision: str, found: dict[str, Array]) -> Iterator[tuple[str, float, float]]:
    """Each result's name, its worst relative error, and the bound on that."""
    answers = json.loads(case.read_text())
    of_value, of_gradient = TOLERANCES[precision]
    for name, got in found.items():
        if name.endswith("gradient"):
            wanted = np.array([answers[name][parameter] for parameter in answers["parameters"]])
            yield name, np.abs(got - wanted).max() / np.abs(wanted).max(), of_gradient
        else:
            wanted = np.load(case.with_suffix(".npy")) if name == "values" else answers[name]
            yield name, np.abs(got / wanted - 1).max(), of_value


def run(vir: Vir, path: Path) -> Iterator[Outcome]:
    cases = sorted(path.glob("*.json")) if path.is_dir() else [path] * (path.suffix == ".json")
    for case in cases:
        for backend in vir.backends:
            for precision in TOLERANCES:
                where = f"{case.stem} on {backend} in {precision}"
                try:
                    results = list(compare(case, precision, evaluate(vir, backend, precision, case)))
                except RefusedError as error:
                    yield Failed(1, f"{where}: {error}")
                    continue
                for name, error_found, bound in results:
                    reason = f"{where}: {name} is off by {error_found:.2g}, past {bound:g}"
                    yield Passed() if error_found <= bound else Failed(1, reason)
