# REQUIRES: llvm
# RUN: env PYTHONPATH=%S/Inputs EXAMPLES=%root/examples %python %s cpu
"""Each example's two models agree with each other and with the interpreter."""

import os
from pathlib import Path

import numpy as np
from models import assert_close, reduce

RANDOM = np.random.default_rng(4)
TABLE = RANDOM.uniform([1, -1, -3, 0.5], [2, 1, 3, 1.5], (99, 4))
FIXED = {
    "waves": (12, [0.99, 1.506, 1.465, 1.2755, 0.07, 0.112, 0.4, 0.1867]),
    "kmatrix": (10, [0.515, 0.906, 1.231, 1.461, 1.696]),
}

for name, (count, fixed) in FIXED.items():
    source, couplings = Path(os.environ["EXAMPLES"], f"{name}.vir").read_text(), RANDOM.normal(size=count)
    options = "--reduce=log", "--gradient"
    wanted = reduce(source, "interp", TABLE, [*couplings, *fixed], "--program=floating", *options)
    assert_close(
        reduce(source, "cpu", TABLE, [*couplings, *fixed], "--program=floating", *options), wanted, 1e-11, name
    )
    assert_close(
        reduce(source, "cpu", TABLE, couplings, "--program=linear", *options), wanted[: 1 + count], 1e-11, name
    )
