# REQUIRES: llvm
# RUN: env PYTHONPATH=%S/Inputs %python %s cpu %if vulkan %{ vulkan %}
"""Sums over events are accurate, and have the same bits on any number of threads."""

import math

import numpy as np
from models import BACKENDS, assert_close, reduce

SOURCE = """model @m() columns(2) weight(1) parameters(2) float(contract, reassoc) {
  %x = column 0 : f64  %a = parameter 0  %b = parameter 1  %e = exp %b  %y = fma %a, %x, %e  return %y }"""
RANDOM = np.random.default_rng(3)
POINT = np.array([1.0, 0.0])

for backend in BACKENDS:
    for count in 0, 1, 63, 70_001:
        x, w = RANDOM.uniform([0, -1], [9, 2], (count, 2)).T
        found = reduce(SOURCE, backend, np.stack([x, w], 1), POINT, "--reduce=log", "--gradient")
        wanted = [math.fsum(w * term) for term in (np.log(x + 1), x / (x + 1), 1 / (x + 1))]
        assert_close(found, wanted, 1e-14, f"{count} events on {backend}")

    # Large weights cancel, and leave the small ones.
    w = RANDOM.permutation(np.repeat([1e15, -1e15, 0.001], 5000))
    found = reduce(SOURCE, backend, np.stack([0 * w, w], 1), POINT, "--reduce=sum")
    assert_close(found, [5.0], 1e-13, f"cancellation on {backend}")

    # The lanes past the last event add nothing, not even zero times its infinity.
    assert reduce(SOURCE, backend, np.array([[1, 1], [2, 1], [math.inf, 1]]), POINT, "--reduce=sum")[0] == math.inf

    # An f32 sum keeps more digits than an f32 has.
    w = RANDOM.uniform(0, 1, 50_000).astype(np.float32)
    single = SOURCE.replace("f64", "f32").replace("float(", "precision(f32) float(")
    assert_close(reduce(single, backend, np.stack([0 * w, w], 1), POINT, "--reduce=sum"), [math.fsum(w)], 1e-10, "f32")

table = RANDOM.uniform(0, 1, (100_003, 2))
sums = {
    reduce(SOURCE, "cpu", table, POINT, "--reduce=log", "--gradient", f"--threads={n}").tobytes() for n in (1, 2, 7)
}
assert len(sums) == 1
