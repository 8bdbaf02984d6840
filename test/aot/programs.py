# The programs that passes make give the bytes that vir-run gives: a matmul, grid phases and a model.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root %cc
import subprocess
import sys
from pathlib import Path

import numpy as np

root, cc = Path(sys.argv[1]), sys.argv[2:]
here = Path(__file__).parent
random = np.random.default_rng(1)
ROWS, COLUMNS, EVENTS = 21, 96, 300


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


def same(name):
    ahead, expected = np.fromfile(f"{name}.aot", np.uint8), np.fromfile(f"{name}.jit", np.uint8)
    assert expected.any() and np.array_equal(ahead, expected), name


format_file = root / "formats/q4_0.vir"
Path("layer.vir").write_text(format_file.read_text() + (here / "Inputs/layer.vir").read_text())
sources = {"layer": "layer.vir", "scan": root / "examples/prefix_sum.vir0", "fit": here / "Inputs/peak.vir"}
for name, source in sources.items():
    run("vir-opt", source, "--emit=obj", "-o", f"{name}.o", f"--header={name}.h")
run(*cc, "-Wall", "-Werror", "-I.", here / "Inputs/programs.c", *(f"{name}.o" for name in sources), "-o", "programs")

np.save("weights.npy", random.standard_normal((ROWS, COLUMNS), np.float32))
run("vir-quant", format_file, "repack", "weights.npy", "-o", "w")
for batch in 1, 19:
    random.standard_normal((batch, COLUMNS), np.float32).tofile("x")
    sizes = [f"--size=y={ROWS * batch}", f"--arg=rows={ROWS}", f"--arg=columns={COLUMNS}", f"--arg=batch={batch}"]
    run("vir-run", "layer.vir", "--in=w=w", "--in=x=x", *sizes, "--out=y=layer.jit")
    run("./programs", "layer", ROWS, COLUMNS, batch)
    same("layer")

random.integers(0, 1000, 1 << 20, np.uint32).tofile("x")
run("vir-run", sources["scan"], "--in=x=x", "--out=y=scan.jit")
run("./programs", "scan")
same("scan")

random.uniform(0.5, 1, EVENTS).tofile("x")
options = ["--in=events=x", "--values=parameters=0.775,0.15", "--reduce=log", "--gradient"]
run("vir-run", sources["fit"], *options, "--out=gradient=fit.jit")
run("./programs", "fit")
same("fit")
