"""Runs a kernel on the interpreter and on Vulkan, which must agree."""

import subprocess
import sys
import tempfile
from pathlib import Path

BARE = "vulkan1.1"
STORAGE = "vulkan1.2+storage8+storage16+lanes=32+shared=64+push=8"
ARITHMETIC = "vulkan1.3+int8+int16+int64+f16+ieee"
FULL = "vulkan1.3+int8+int16+f16+storage8+storage16+atomic64+ieee+dotall+dot4x8packed+lanes=1024"


def run(source, inputs, outputs, *options):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in inputs.items():
            Path(folder, name).write_bytes(data)
        files = [f"--in={name}={folder}/{name}" for name in inputs]
        files += [f"--out={name}={folder}/{name}.out" for name in outputs]
        subprocess.run(["vir-run", "-", *files, *options], input=source.encode(), check=True)
        return {name: Path(folder, f"{name}.out").read_bytes() for name in outputs}


def agree(source, inputs, outputs, targets, *options, describe=str):
    """`describe` gives a name to the place of a byte in an output."""
    expected = run(source, inputs, outputs, "--backend=interp", *options)
    assert any(any(data) for data in expected.values()), "the kernel computes nothing"
    for target in targets:
        got = run(source, inputs, outputs, "--backend=vulkan", f"--target={target}", *options)
        for name in outputs:
            wrong = [at for at, (x, y) in enumerate(zip(got[name], expected[name], strict=True)) if x != y]
            if wrong:
                sys.exit(f"{target}: {name} differs at {list(dict.fromkeys(map(describe, wrong)))[:12]}\n{source}")
