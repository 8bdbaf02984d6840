"""Checks a kernel against stated values on each back end, with the target's own ops and with their expansions."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

FEATURES = os.environ["FEATURES"].split()
WAYS = [["--backend=interp"]]
if "llvm" in FEATURES:
    WAYS += [["--backend=cpu", "--threads=2"]]
    WAYS += [["--backend=cpu", "--target=cpu:x86-64-int8-int16-storage8-storage16"]] * ("x86_64" in FEATURES)
if "vulkan" in FEATURES:
    WAYS += [["--backend=vulkan"], ["--backend=vulkan", "--target=vulkan1.1+ieee+zerodivbug+roundbug"]]


def run(source, way, inputs, outputs, *options):
    with tempfile.TemporaryDirectory() as folder:
        for name, array in inputs.items():
            array.tofile(Path(folder, name))
        files = [f"--in={name}={folder}/{name}" for name in inputs]
        files += [f"--out={name}={folder}/{name}.out" for name in outputs]
        subprocess.run(["vir-run", "-", *way, *files, *options], input=source.encode(), check=True)
        return {name: np.fromfile(Path(folder, f"{name}.out"), like.dtype) for name, like in outputs.items()}


def check(source, inputs, expected, *options, ways=WAYS):
    """Both are arrays by name. Any NaN stands for any other, but the two zeros differ."""
    for way in ways:
        for name, found in run(source, way, inputs, expected, *options).items():
            wanted = expected[name].ravel()
            np.testing.assert_array_equal(found, wanted, f"{name} with {way} in\n{source}")
            assert (np.signbit(found) == np.signbit(wanted))[wanted == 0].all(), (name, way, found)
