"""Data for the wire programs in examples/, and the results that NumPy computes from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vir0.program import Program

import examples

Array = NDArray[Any]
LENGTH = 1 << 22  # For the programs that take any.


@dataclass(frozen=True)
class Case:
    program: Program
    groups: int
    inputs: dict[str, Array]
    result: str
    expected: Array
    tolerance: float = 0  # As a share of the largest expected value.
    phases: int = 1

    @property
    def name(self) -> str:
        return str(self.program.entry_id)


def gelu(random: np.random.Generator) -> Case:
    x = random.normal(0, 2, LENGTH).astype(np.float32)
    wide = x.astype(np.float64)
    expected = wide / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (wide + 0.044715 * wide * wide * wide)))
    return Case(examples.gelu(), LENGTH // examples.LANES, {"x": x}, "x", expected, 1e-6)


def matmul(random: np.random.Generator) -> Case:
    a, b = random.normal(size=(2, examples.MATRIX_SIDE, examples.MATRIX_SIDE)).astype(np.float32)
    return Case(examples.matmul(), a.size // examples.LANES, {"a": a, "b": b}, "c", a.astype(np.float64) @ b, 1e-5)


def linear_4bit(random: np.random.Generator) -> Case:
    n, group = examples.LINEAR_SIDE, examples.LINEAR_GROUP
    x = random.normal(size=n).astype(np.float32)
    codes = random.integers(2**32, size=(n // 8, n), dtype=np.uint32)
    scales = random.uniform(0.01, 0.1, (n // group, n)).astype(np.float32)
    word_scales = np.repeat(scales, group // 8, axis=0)
    expected = np.sum([x[j::8] @ (((codes >> 4 * j & 15) - 8.0) * word_scales) for j in range(8)], axis=0)
    inputs: dict[str, Array] = {"x": x, "codes": codes, "scales": scales}
    return Case(examples.linear_4bit(), n // examples.LANES, inputs, "y", expected, 1e-5)


def softmax(random: np.random.Generator) -> Case:
    x = random.uniform(-3, 3, (examples.SOFTMAX_ROWS, examples.SOFTMAX_COLUMNS)).astype(np.float32)
    powers = np.exp(x.astype(np.float64))
    return Case(examples.softmax(), len(x), {"x": x}, "y", powers / powers.sum(axis=1, keepdims=True), 1e-5)


def histogram(random: np.random.Generator) -> Case:
    keys = random.integers(2**32, size=LENGTH, dtype=np.uint32)
    expected = np.bincount(keys % examples.BINS, minlength=examples.BINS)
    return Case(examples.histogram(), LENGTH // examples.LANES, {"keys": keys}, "bins", expected)


def prefix_sum(random: np.random.Generator) -> Case:
    x = random.integers(2**32, size=examples.SCAN_LANES**2, dtype=np.uint32)
    return Case(examples.prefix_sum(), examples.SCAN_LANES, {"x": x}, "y", x.cumsum(dtype=np.uint32), phases=3)


def all_cases() -> Iterator[Case]:
    random = np.random.default_rng(0)
    return (make(random) for make in (gelu, matmul, linear_4bit, softmax, histogram, prefix_sum))
