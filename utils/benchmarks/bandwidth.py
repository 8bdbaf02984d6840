"""Elementwise wire programs on a GPU, on far more data than its caches hold, against the fastest copy that it makes.

The copy is the driver's own or a kernel, whichever is faster. Its time is scaled to the bytes that a program moves.
"""

import ctypes
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from ctypes import byref, c_double, c_size_t, c_void_p
from time import perf_counter

import numpy as np
from numpy.typing import NDArray
from vir0.datatypes import F32
from vir0.expressions import invocation_id, unary
from vir0.program import Buffer, output
from vir0.statements import if_, let

from examples import i, program, value

from .harness import ROOT, Measurement, Settings, Timing, WrongResultError

Floats = NDArray[np.float32]
LENGTH = 1 << 26
LANES = 64
WARM_UP_SECONDS = 0.5  # The first runs after a pause can take twice as long.
COPY_KERNEL = b"""
    kernel @copy(%from: in u32x4[], %to: out u32x4[]) workgroup(256) {
      %i = global_id.x
      %words = load %from[%i]
      store %to[%i], %words
    }"""


class Argument(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))


class Gpu(ExitStack):
    """The first Vulkan device, through the C API: vir-run keeps no data on a device."""

    def __init__(self, repetitions: int) -> None:
        super().__init__()
        self.repetitions = repetitions
        self.vir = ctypes.CDLL(str(ROOT / "build/libvir.so"))
        self.vir.vir_context_create.restype = c_void_p
        self.context = c_void_p(self.vir.vir_context_create(None, None))
        self.callback(self.vir.vir_context_free, self.context)
        self.device = self.make("device_open_vulkan", "device_free", self.context, None)

    def call(self, function: str, *arguments: object) -> None:
        if status := self.vir[f"vir_{function}"](*arguments):
            raise OSError(f"vir_{function} fails with status {status}")

    def make(self, function: str, free: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self.call(function, byref(made), *arguments)
        self.callback(self.vir[f"vir_{free}"], made)
        return made

    def upload(self, array: Floats) -> Argument:
        address, size = c_void_p(), c_size_t(array.nbytes)
        self.call("device_alloc", byref(address), self.device, size)
        self.call("device_copy", self.device, address, c_void_p(array.ctypes.data), size)
        return Argument(address, size)

    def download(self, buffer: Argument) -> Floats:
        array = np.empty(buffer.size // 4, np.float32)
        self.call("device_copy", self.device, c_void_p(array.ctypes.data), c_void_p(buffer.data), c_size_t(buffer.size))
        return array

    def time(self, function: str, *arguments: object) -> float:
        """The best time of a sequence that `function` adds to."""
        sequence = self.make("sequence_create", "sequence_free", self.device)
        self.call(function, sequence, *arguments)
        start = perf_counter()
        while perf_counter() - start < WARM_UP_SECONDS:
            self.call("sequence_replay", None, sequence)
        times = [c_double() for _ in range(self.repetitions)]
        for time in times:
            self.call("sequence_replay", byref(time), sequence)
        return min(time.value for time in times)

    def time_copy(self, source: Argument, result: Argument) -> float:
        return self.time("sequence_add_copy", c_void_p(result.data), c_void_p(source.data), c_size_t(source.size))

    def time_kernel(self, code: bytes, buffers: Sequence[Argument]) -> float:
        module = self.make("module_read", "module_free", self.context, code, c_size_t(len(code)), None)
        executable = self.make("compile", "executable_free", self.device, module, None)
        return self.time(
            "sequence_add_run", executable, (Argument * len(buffers))(*buffers), c_size_t(len(buffers)), None
        )


def residual_add() -> bytes:
    a, b, out = Buffer("a", F32, LENGTH), Buffer("b", F32, LENGTH), output("out", F32, LENGTH)
    body = let(i, invocation_id()), if_(i < LENGTH, out.store(i, a[i] + b[i]))
    return program("residual_add", [a, b, out], *body, lanes=LANES).encode()


def gelu() -> bytes:
    a, out = Buffer("a", F32, LENGTH), output("out", F32, LENGTH)
    result = value * (unary("Tanh", (value + value * value * value * 0.044715) * 0.7978845608) + 1.0) * 0.5
    body = let(i, invocation_id()), if_(i < a.length(), let(value, a[i]), out.store(i, result))
    return program("gelu", [a, out], *body, lanes=LANES).encode()


def check(name: str, result: Floats, expected: Floats, tolerance: float = 0) -> None:
    error = np.abs(result - expected).max()
    if not error <= tolerance * np.abs(expected).max():
        raise WrongResultError(f"{name}: the result is off by {error}")


def has_gpu() -> bool:
    done = subprocess.run([ROOT / "build/bin/vir-run", "--list-devices"], capture_output=True, text=True, check=False)
    return done.stdout.partition("\n")[0].endswith("GPU")


def measure(settings: Settings) -> Iterator[Measurement]:
    if not has_gpu():
        print("bench: Vulkan finds no GPU, so the bandwidth is left out", file=sys.stderr)
        return
    a, b = np.random.default_rng(1).standard_normal((2, LENGTH), np.float32)
    with Gpu(settings.repetitions) as gpu:
        first, second, result = gpu.upload(a), gpu.upload(b), gpu.upload(np.zeros_like(a))
        copy_ms = gpu.time_copy(first, result)
        check("the driver's copy", gpu.download(result), a)
        copy_ms = min(copy_ms, gpu.time_kernel(COPY_KERNEL, [second, result]))
        check("the copy kernel", gpu.download(result), b)

        cases = [
            ("residual_add", residual_add(), [first, second, result], a + b, 0),
            ("gelu", gelu(), [first, result], a / 2 * (1 + np.tanh(0.7978845608 * (a + 0.044715 * a * a * a))), 1e-6),
        ]
        for name, code, buffers, expected, tolerance in cases:
            run_ms = gpu.time_kernel(code, buffers)
            check(name, gpu.download(result), expected, tolerance)
            yield Measurement(name, "GPU copy", Timing(run_ms), Timing(copy_ms * len(buffers) / 2))
