# RUN: %python %s cpu interp %if vulkan %{ vulkan %}
"""Kernels run on NumPy's own memory, and on arrays that stay on a device."""

import gc
import tempfile
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import vir
from checks import BACKENDS, ROOT

SCALARS = """kernel @k(%a: i8, %b: u64, %c: f64, %d: bool, %e: i32, %x: in bf16[], %y: out f32[6]) {
  %0 = convert %a : f32  %1 = convert %b : f32  %2 = convert %c : f32  %3 = convert %d : f32  %4 = convert %e : f32
  %x0 = load %x[0]  %5 = convert %x0 : f32
  store %y[0], %0  store %y[1], %1  store %y[2], %2  store %y[3], %3  store %y[4], %4  store %y[5], %5 }"""

for backend in BACKENDS:
    device = vir.Device(backend)
    saxpy = vir.Kernel(ROOT / "examples/saxpy.vir", device=device)
    assert [(p.name, p.type, p.role) for p in saxpy.parameters][1:] == [("x", "f32", "in"), ("y", "f32", "inout")]
    x, y = np.arange(200, dtype=np.float32).reshape(2, 100), np.ones((2, 100), np.float32)
    assert saxpy(2, x, y=y) is y and (y == 2 * x + 1).all()
    saxpy(-2, x, y, grid=1)
    assert (y.ravel()[:64] == 1).all() and y.ravel()[64] == 129

    found = vir.Kernel(SCALARS, device=device)(-3, 1 << 40, 0.5, True, np.int64(-9), np.array([7], ml_dtypes.bfloat16))
    assert found.tolist() == [-3, 2.0**40, 0.5, 1, -9, 7]

    # A sequence keeps what it needs, and reads its buffers anew.
    stays = device.zeros((3, 100))
    steps = vir.Sequence(device)
    steps.add(saxpy, 1, device.array(x), stays[1:])
    steps.add(saxpy, 10, x[0], stays[:1])
    del saxpy, device
    gc.collect()
    steps.replay()
    x[0] = 1
    steps.replay()
    assert (np.asarray(stays) == np.arange(100) * [[10], [2], [2]] + [[10], [0], [200]]).all()

counts = np.zeros(256, np.uint32)
wire = vir.Kernel((ROOT / "examples/histogram.vir0").read_bytes())
data = np.arange(wire.parameters[0].count, dtype=np.uint32) % 256
assert (wire(data, counts) == len(data) // 256).all()

# Each run ends only once the other has started, so neither may hold the GIL or the device.
meet = vir.Kernel("""kernel @meet(%flags: inout u32[1]) { %was = atomic.add %flags[0], 1
  while true { %count = atomic.add %flags[0], 0  %goes_on = lt %count, 2  yield %goes_on } }""")
flags = np.zeros(1, np.uint32)
thread = threading.Thread(target=meet, args=[flags], kwargs={"grid": 1})
thread.start()
assert meet(flags, grid=1) == 2
thread.join()

with tempfile.TemporaryDirectory() as folder:
    vir.Kernel(ROOT / "examples/saxpy.vir", device=vir.Device(cache=Path(folder)))
    assert len(list(Path(folder).iterdir())) == 1

module = vir.Module("kernel @k(%y: out u32[1]) { %x = add 1, 2  store %y[0], %x }")
assert "add" in str(module) and "add" not in str(module.run_passes("simplify,dce"))
assert vir.Kernel(module)().tolist() == [3]
steps = vir.Sequence()
made = steps.add(vir.Kernel(module))
steps.replay()
assert made.tolist() == [3]
assert module.emit_llvm("object", "cpu:neoverse-n1")[:4] == b"\x7fELF"
words, reflection = module.emit_spirv()
assert words[:4] == bytes.fromhex("03022307") and reflection["kernels"][0]["name"] == "k"
