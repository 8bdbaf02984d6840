# RUN: %python %s
"""Diagnostics become exceptions, and a wrong argument never reaches a kernel."""

import numpy as np
import vir
from checks import ROOT, raises

try:
    vir.Kernel("kernel @k() {\n  %x = add 1, %y\n}")
    raise AssertionError
except vir.InputError as error:
    assert (error.line, error.column) == (2, 15) and "%y" in error.message and "^" in str(error)
with raises(vir.TrapError, "too large: 7"):
    vir.Kernel('kernel @k(%n: u32) { trap %n, "too large: {}" }')(7)
with raises(vir.UsageError, "absent"):
    vir.Kernel(ROOT / "examples/saxpy.vir", "absent")
with raises(vir.UsageError, "nonsense"):
    vir.Device(target="cpu+nonsense")
with raises(vir.TargetError, "vulkan"):
    vir.Device(target="vulkan1.1")
with raises(FileNotFoundError, "absent"):
    vir.Kernel(ROOT / "absent.vir")

kernel = vir.Kernel("kernel @k(%n: u8, %x: in f32[4], %y: inout f32[]) {}")
x, y = np.zeros((2, 8), np.float32)
frozen = np.frombuffer(bytes(32), np.float32)
kernel(255, frozen, y)
for kind, pattern, arguments in [
    (TypeError, "'x' must be an array of float32, but is one of float64", (1, np.zeros(4), y)),
    (TypeError, "is one of >f4", (1, x.astype(">f4"), y)),
    (TypeError, "is a NoneType", (1, None, y)),
    (TypeError, "'y' is missing", (1, x)),
    (TypeError, "there are 4 arguments", (1, x, y, y)),
    (TypeError, "'n' must be a u8, but is 1.5", (1.5, x, y)),
    (OverflowError, "'n' must be a u8, but is 256", (256, x, y)),
    (ValueError, "strides", (1, x[::2], y)),
    (ValueError, "read-only", (1, x, frozen)),
    (ValueError, "another device", (1, x, vir.Device("interp").zeros(4))),
    (vir.InputError, "'x'", (1, x[:3], y)),
    (vir.InputError, "overlap", (1, y, y)),
    (vir.InputError, "aligned", (1, np.zeros(17, np.uint8)[1:].view(np.float32), y)),
]:
    with raises(kind, pattern):
        kernel(*arguments)
with raises(TypeError, "'z' is given twice, or is none of the parameters"):
    kernel(1, x, y, z=0)
with raises(ValueError, "grid"):
    kernel(1, x, y, grid=(1, 0))

q4_0 = vir.Format.named("Q4_0")
with raises(ValueError, "it has iq4_nl, "):
    vir.Format.named("q9")
with raises(vir.InputError, "overlap"):
    vir.Format("type F = format(32 values, 18 bytes) { d = f16 at 0  q = u4 at 1 (32)  value = d * q }")
with raises(vir.InputError, "34 bytes, but 2 rows of 32 columns take 36"):
    vir.Weights(q4_0, np.zeros((2, 17), np.uint8), 32).dequantize()
with raises(ValueError, "have 32 columns"):
    q4_0.quantize(np.ones((2, 32))).repack().multiply(np.ones(31))
with raises(vir.UsageError, "no model|not a model"):
    vir.Model(ROOT / "examples/saxpy.vir")
with raises(ValueError, "a row of 4"):
    vir.Dataset(vir.Model(ROOT / "examples/waves.vir", "linear"), np.ones((5, 3)))
for table in np.ones((5, 4), complex), [[None] * 4]:
    with raises(TypeError, "Cannot cast"):
        vir.Dataset(vir.Model(ROOT / "examples/waves.vir", "linear"), table)
for kind, call in [
    ("Device", lambda: vir.Kernel(ROOT / "examples/saxpy.vir", device="vulkan")),
    ("Kernel", lambda: vir.Sequence().add(None)),
    ("Model", lambda: vir.Dataset(None, [[0]])),
    ("Format", lambda: vir.Weights("q4_0", np.zeros((1, 18), np.uint8), 32)),
]:
    with raises(TypeError, kind):
        call()
for dtype in object, "S", "(2,)f4":
    with raises(ValueError, "cannot hold"):
        vir.Device().zeros(2, dtype)
with raises(IndexError, "None"):
    q4_0.quantize(np.ones((2, 32))).take(None)
with raises(ValueError, "no weights"):
    vir.Weights.concatenate([])
