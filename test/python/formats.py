# RUN: %python %s cpu %if vulkan %{ vulkan %}
"""A declared format quantizes and multiplies."""

import numpy as np
import vir
from checks import BACKENDS

random = np.random.default_rng(0)
values = random.standard_normal((37, 100))
own = vir.Format("type F = format(48 values, 38 bytes) { d = f16 at 0  q = i6 at 2 (48)  value = d * q }")
weights = own.quantize(values)
back = weights.dequantize()
assert weights.blocks.shape == (37, 3 * 38) and 0.005 < np.std(back - values) < 0.03
assert vir.Format(f"type Same = {own}") == own

# Rows move whole, also where a format keeps their parts apart.
for name in "q4_0", "nf4", "vyre_int4":
    whole = vir.Format.named(name).quantize(values)
    moved = vir.Weights.concatenate([whole.take([5, 0, 5]), whole.take(slice(30, None))])
    assert (moved.dequantize() == whole.dequantize()[[5, 0, 5, *range(30, 37)]]).all()
    assert whole.take([]).shape == (0, 100)

for backend in BACKENDS:
    matrix = weights.repack(vir.Device(backend))
    for shape in (100,), (2, 5, 100), (0, 100):
        x = random.standard_normal(shape)
        np.testing.assert_allclose(matrix.multiply(x), x @ back.T, atol=1e-4)
        np.testing.assert_allclose(matrix.multiply(x, int8=True), x @ back.T, atol=0.3)
