"""Runs a module on the interpreter, on the interpreter after lower-quant, and on the CPU, and compares the results."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np


def results(folder, file, options, buffers):
    files = [
        word for name in buffers for word in ("--in", f"{name}={folder / name}", "--out", f"{name}={folder}/{name}.out")
    ]
    subprocess.run(["vir-run", file, *options, *files], check=True)
    return {name: np.fromfile(folder / f"{name}.out", data.dtype) for name, data in buffers.items()}


def check(text, buffers, options=(), cpu=False):
    """All buffers are `inout`. Returns the lowered text."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, lowered = folder / "source.vir", folder / "lowered.vir"
        source.write_text(text)
        for buffer, data in buffers.items():
            data.tofile(folder / buffer)
        subprocess.run(["vir-opt", source, "--passes=converge,lower-quant", "-o", lowered], check=True)
        expected = results(folder, source, ["--backend=interp", *options], buffers)
        for file, backend in [(lowered, "interp")] + [(source, "cpu")] * cpu:
            for buffer, got in results(folder, file, [f"--backend={backend}", *options], buffers).items():
                wrong = np.flatnonzero(got != expected[buffer])
                where = f"{text}\n{file.name} on {backend}: {buffer} at {wrong}"
                assert not wrong.size, f"{where} is {got[wrong]}, not {expected[buffer][wrong]}"
        return lowered.read_text()
