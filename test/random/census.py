# RUN: %python %s
"""The first seeds cover every type, and every op but those that are listed as left out."""

import re
import subprocess
from pathlib import Path

# No seed writes a task. The CPU's passes make these ops of its kernel, which is compared after each pass.
MADE_BY_PASSES = {"lanes", "span_end", "vload", "vstore", "gather", "gather_quad", "scatter"}
LEFT_OUT = {
    # It needs repacked weights, and has a tolerance. test/formats tries it at random on each back end.
    "matmul",
    # A model is no kernel, and its sums round. test/shapes/gradients.py tries random ones.
    *["column", "parameter", "parameters", "event_id", "per_dataset", "per_call", "over_events"],
    # It cannot run.
    "foreign",
}
SCALARS = ["bool", "f16", "f32", "f64", "bf16", "f8e4m3", "f8e5m2", "fp4", "nf4", "e8m0"]
SCALARS += [f"{sign}{bits}" for sign in "ui" for bits in (*range(1, 9), 16, 32, 64)]
FAMILIES = ["f32x4", "boolx2", "quantized<", "format(", "qfx(", "qfl(", "shared(", "complex<", "cvector<", "cmatrix<"]
FAMILIES += [f"{word}{bits}(" for word in ("bits", "array") for bits in (8, 16, 32, 64)]
FAMILIES += ["coop<left, i8", "coop<right, i8", "coop<sum, i32", "coop<sum, f32"]


def ops_in(text):
    return set(re.findall(r"(?:^ *|= |{ )([a-z]\w*)", text, re.MULTILINE))


def never_made(wanted, samples):
    """Lowers the samples for CPUs in turn, until the passes have made all those ops."""
    for target, _, kernel in (sample.partition("\n") for sample in samples):
        if wanted and target.startswith("cpu"):
            command = ["vir-opt", f"--target={target}", "--passes=pipeline", "--print-after-all"]
            stages = subprocess.run(command, input=kernel, capture_output=True, text=True, check=True).stderr
            wanted = wanted - ops_in(stages)
    return wanted


table = (Path(__file__).parents[2] / "lib/ir/ops.def").read_text()
rows = re.findall(r'^VIR_(?:LANE_)?OP\(\w+, +(\w+), (.*?)"', table, re.MULTILINE)
ops = {name for name, flags in rows if "HIDDEN" not in flags}
text = subprocess.run(["vir-test-random", "--print", "--count=3000"], capture_output=True, text=True, check=True).stdout
unwritten = ops - ops_in(text)

assert len(ops) > 100
assert unwritten == MADE_BY_PASSES | LEFT_OUT, unwritten ^ (MADE_BY_PASSES | LEFT_OUT)
assert not (missing := never_made(MADE_BY_PASSES, text.split("// --target=")[1:500])), missing
assert not [name for name in SCALARS if f" : {name}\n" not in text]
assert not [name for name in FAMILIES if name not in text]
