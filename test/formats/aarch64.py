"""A matmul really runs on AArch64: with sdot, and with usdot too."""
# REQUIRES: llvm, qemu-aarch64, aarch64-libc
# RUN: env PYTHONPATH=%S/Inputs %python %s %t %qemu-aarch64 %aarch64-libc

import subprocess
import sys
from pathlib import Path

import numpy as np
from quant import FORMATS, call, convert

qemu, libc = sys.argv[2:]
here = Path(__file__).parent
layer = (here.parent / "aot/Inputs/layer.vir").read_text()
random = np.random.default_rng(0)
ROWS, COLUMNS = 21, 300

for name, model in ("Q4_K", "neoverse-n1"), ("IQ4_NL", "neoverse-n1"), ("Q8_0", "neoverse-n1"), ("Q5_1", "neoverse-v1"):
    file = FORMATS / f"{name.lower()}.vir"
    Path("layer.vir").write_text(file.read_text() + layer.replace("Q4_0", name))
    call("vir-opt", "layer.vir", f"--target=cpu:{model}", "--emit=obj", "-o", "layer.o", "--header=layer.h")
    clang = ["clang", "--target=aarch64-linux-gnu", f"--sysroot={libc}", "-fuse-ld=lld", "-nostdlib", "-no-pie", "-I."]
    start = [f"{libc}/usr/lib64/crt{part}.o" for part in "1in"]
    call(*clang, "-mno-outline-atomics", *start, here / "Inputs/host.c", "layer.o", "-lc", "-o", "layer")
    Path("w").write_bytes(convert(file, "repack", random.standard_normal((ROWS, COLUMNS), np.float32)))
    for batch in 1, 19:
        random.standard_normal((batch, COLUMNS), np.float32).tofile("x")
        sizes = [f"--size=y={ROWS * batch}", f"--arg=rows={ROWS}", f"--arg=columns={COLUMNS}", f"--arg=batch={batch}"]
        call("vir-run", "layer.vir", "--backend=interp", "--in=w=w", "--in=x=x", *sizes, "--out=y=y")
        found = subprocess.check_output([qemu, "-cpu", "max", "-L", libc, "./layer", *map(str, (ROWS, COLUMNS, batch))])
        np.testing.assert_allclose(np.frombuffer(found, np.float32), np.fromfile("y", np.float32), atol=1e-3)
