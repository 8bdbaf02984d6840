# Each method of a GPU agrees with the interpreter, with tails on all sides and activations far outside f16.
# REQUIRES: vulkan
# RUN: env PYTHONPATH=%S/Inputs %python %s %t
import numpy as np
from quant import FORMATS, call

DOTS = "--target=vulkan1.3+dot4x8packed"
MATRICES = "--target=vulkan1.3+coop=8x8x8"
CASES = [
    ("q4_k", 1, 2304, DOTS),
    ("iq4_nl", 5, 150, DOTS),
    ("q4_1", 20, 129, MATRICES),
    ("mxfp4", 70, 150, MATRICES),
    ("nf4", 34, 70, "--target=vulkan1.1", "--f32"),
]

random = np.random.default_rng(1)
for name, batch, columns, *options in CASES:
    np.save("w.npy", random.normal(size=(35, columns)).astype(np.float32))
    sizes = 10.0 ** random.integers(-25, 25, size=(batch, 1))
    np.save("x.npy", (random.normal(size=(batch, columns)) * sizes).astype(np.float32))
    bench = ["vir-quant", FORMATS / f"{name}.vir", "bench", "w.npy", "--activations=x.npy", "--pool=0", "--reps=1"]
    call(*bench, "--backend=vulkan", *options, "-o", "found.npy")
    call(*bench, "--backend=interp", *options[1:], "-o", "wanted.npy")
    error = np.abs(np.load("found.npy") - np.load("wanted.npy")) / sizes
    assert error.max() < 1e-6 * columns, (name, error.max())
