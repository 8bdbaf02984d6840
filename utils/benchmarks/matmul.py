"""Quantized matrix products, against ggml on the same weights, and against what the machine can do at most."""

import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .harness import (
    ROOT,
    Measurement,
    Settings,
    Timing,
    WrongResultError,
    best_of,
    install_llama,
    last_json,
    time_command,
)
from .peak import measure_peak

HERE = Path(__file__).parent
GGML_FORMATS = [ROOT / f"formats/{name}.vir" for name in ("q4_0", "q8_0", "q4_k", "q6_k", "iq4_nl", "mxfp4")]
OTHER_FORMATS = [*sorted(HERE.glob("formats/*.vir")), ROOT / "formats/nf4.vir"]
ROWS, COLUMNS, BATCHES = (4096, 14336), 4096, (1, 64, 512)
DISTINCT_ROWS = 256
POOL_MIB = {"cpu": 512, "vulkan": 1024}  # Of weights for a batch of 1: far more than any cache holds.
GPU_COPIES = 8  # For larger batches, so that submitting them does not count.
MOST_ERROR = 0.015  # Rounding the activations to 8 bits gives about a third of it.


@dataclass(frozen=True)
class Case:
    format: Path
    blocks: NDArray[np.uint8]
    activations: NDArray[np.float32]
    products: NDArray[np.float32]

    @property
    def batch(self) -> int:
        return len(self.activations)

    @property
    def name(self) -> str:
        return f"{self.format.stem} {len(self.blocks)} batch {self.batch}"

    def copies(self, settings: Settings) -> int:
        if self.batch == 1:
            return (POOL_MIB[settings.backend] << 20) // self.blocks.size
        return 1 if settings.backend == "cpu" else GPU_COPIES

    def repetitions(self, settings: Settings) -> int:
        if settings.backend != "cpu":
            return settings.repetitions
        return 2 if self.batch == max(BATCHES) or settings.is_quick else 4

    def check(self, contestant: str, found: NDArray[np.float32]) -> None:
        error = np.linalg.norm(found.ravel() - self.products.ravel()) / np.linalg.norm(self.products)
        if not error <= MOST_ERROR:
            raise WrongResultError(f"{self.name}: the products of {contestant} are off by {error:.2%}")


def build_peer(folder: Path) -> Path:
    """$VIR_GGML may name another ggml than the one that is installed here, such as one for a GPU."""
    prefix = os.environ.get("VIR_GGML") or next(install_llama().parents[1].glob("lib/python*/site-packages"))
    libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lggml", "-lggml-base", "-lm"]
    libraries += ["-Wl,--allow-shlib-undefined"]  # The environment's linker does not see the system's C++ library.
    subprocess.run(["cc", "-O2", f"-I{prefix}/include", HERE / "ggml.c", *libraries, "-o", folder / "ggml"], check=True)
    return folder / "ggml"


def vir_quant(format_: Path, *arguments: str | Path) -> list[str | Path]:
    return [ROOT / "build/bin/vir-quant", format_, f"--columns={COLUMNS}", *arguments]


def quantize(format_: Path, matrix: NDArray[np.float32], values: Path, blocks: Path) -> NDArray[np.uint8]:
    np.save(values, matrix)
    subprocess.run(vir_quant(format_, "quantize", values, "-o", blocks), stdout=subprocess.DEVNULL, check=True)
    return np.asarray(np.load(blocks))


def make_cases(format_: Path, settings: Settings, folder: Path) -> Iterator[Case]:
    """The rows repeat, which keeps the check quick."""
    random = np.random.default_rng(0)
    some = random.standard_normal((DISTINCT_ROWS, COLUMNS), np.float32) / math.sqrt(COLUMNS)
    values, blocks = folder / "values.npy", folder / "blocks.npy"
    batches = BATCHES[: 2 if settings.is_quick else None] if format_ in GGML_FORMATS else BATCHES[:1]
    for rows in ROWS[: 1 if settings.is_quick else None]:
        all_blocks = quantize(format_, np.tile(some, (rows // DISTINCT_ROWS, 1)), values, blocks)
        quantize(format_, some, values, blocks)
        subprocess.run(vir_quant(format_, "dequantize", blocks, "-o", values), check=True)
        weights = np.load(values)
        for batch in batches:
            x = random.standard_normal((batch, COLUMNS), np.float32)
            products = np.einsum("ik,rk->ir", x, weights)  # Unlike BLAS, it leaves no thread spinning.
            yield Case(format_, all_blocks, x, np.tile(products, rows // DISTINCT_ROWS))


def run_vir(case: Case, settings: Settings, folder: Path) -> dict[str, Timing]:
    """Gives the time of only reading the weights too."""
    blocks, x, y = (folder / f"{name}.npy" for name in ("blocks", "x", "y"))
    np.save(blocks, case.blocks)
    np.save(x, case.activations)
    options = [f"--backend={settings.backend}", f"--activations={x}", f"--reps={case.repetitions(settings)}"]
    options += [f"--pool={case.copies(settings) * case.blocks.size >> 20}", "--json"]
    options += [f"--threads={settings.threads}"] if settings.backend == "cpu" else []
    times = last_json(vir_quant(case.format, "bench", blocks, *options, "-o", y))
    case.check("vir", np.load(y))
    return {"vir": Timing(times["run_ms"], times["compile_ms"]), "read": Timing(times["read_ms"])}


def run_ggml(case: Case, settings: Settings, peer: Path) -> Timing:
    blocks, x, y = (peer.with_name(name) for name in ("blocks", "x", "y"))
    case.blocks.tofile(blocks)
    case.activations.tofile(x)
    device = "cpu" if settings.backend == "cpu" else "gpu"
    sizes = len(case.blocks), COLUMNS, case.batch, case.copies(settings), case.repetitions(settings)
    timing = time_command([peer, device, str(settings.threads), case.format.stem, *map(str, sizes), blocks, x, y])
    case.check("ggml", np.fromfile(y, np.float32))
    return timing


def measure_case(case: Case, settings: Settings, peer: Path, peak: float | None) -> Iterator[Measurement]:
    def take_turn() -> dict[str, Timing]:
        times = run_vir(case, settings, peer.parent)
        return times | {"ggml": run_ggml(case, settings, peer)} if case.format in GGML_FORMATS else times

    best = best_of(settings, take_turn)
    if "ggml" in best:
        yield Measurement(case.name, "ggml", best["vir"], best["ggml"])
    if case.batch == 1:
        yield Measurement(case.name, "read", best["vir"], best["read"])
    elif peak:
        yield Measurement(case.name, "peak", best["vir"], Timing(case.products.size * COLUMNS / peak))


def measure(settings: Settings) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        peer = build_peer(Path(name))
        peak = measure_peak(settings, Path(name)) if settings.backend == "cpu" else None
        for format_ in GGML_FORMATS + OTHER_FORMATS:
            for case in make_cases(format_, settings, Path(name)):
                yield from measure_case(case, settings, peer, peak)
