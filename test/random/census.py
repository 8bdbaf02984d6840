# RUN: %python %s
"""The first seeds generate every op and every type that a kernel or a program can hold."""

import re
import subprocess
from pathlib import Path

LEFT_OUT = {
    # Only passes make these.
    *["madd4_ss", "madd4_uu", "madd4_us", "madd4_us_sat", "madd2_ss", "madd2_bf16", "madd_pairs_us", "add_halves"],
    *["lookup_bytes", "padded", "solve_row", "solve_row_adjoint"],
    # test/formats generates matmuls, whose results have a tolerance, and lower-matmul makes the others of them.
    *["matmul", "coop_zero", "coop_load", "coop_store", "coop_madd", "coop_mul", "coop_add"],
    # It cannot run.
    "foreign",
}
SCALARS = ["bool", "f16", "f32", "f64", "bf16", "f8e4m3", "f8e5m2", "fp4", "nf4", "e8m0"]
SCALARS += [f"{sign}{bits}" for sign in "ui" for bits in (*range(1, 9), 16, 32, 64)]
FAMILIES = ["f32x4", "boolx2", "quantized<", "format(", "qfx(", "qfl(", "shared(", "complex<", "cvector<", "cmatrix<"]
FAMILIES += [f"{word}{bits}(" for word in ("bits", "array") for bits in (8, 16, 32, 64)]

table = (Path(__file__).parents[2] / "lib/ir/ops.def").read_text()
rows = re.findall(r'^VIR_(?:LANE_)?OP\(\w+, +(\w+), (.*?)"', table, re.MULTILINE)
ops = {name for name, flags in rows if not re.search(r"\b(HIDDEN|TASK|MODEL)\b", flags)}
text = subprocess.run(["vir-test-random", "--print", "--count=3000"], capture_output=True, text=True, check=True).stdout
generated = set(re.findall(r"(?:^ *|= |{ )([a-z]\w*)", text, re.MULTILINE))

assert len(ops) > 100
assert ops - generated == LEFT_OUT, (ops - generated) ^ LEFT_OUT
assert not [name for name in SCALARS if f" : {name}\n" not in text]
assert not [name for name in FAMILIES if name not in text]
