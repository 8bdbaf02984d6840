"""What declarations mean, and how well their rounding rules keep normally distributed weights."""
# RUN: env PYTHONPATH=%S/Inputs %python %s %t

from pathlib import Path

import numpy as np
from quant import FORMATS, convert, declare

# A declaration, a block, and its values. 3c00 is 1 in f16, and 40 is 2 in f8e4m3.
for text, block, values in [
    ("format(4 values) { d = f16  q = u3 (4)  value = d * (q - 4) }", "0040 d10e", [-6, -4, -2, 6]),
    ("format(4 values) { q = i2 (4)  d = f8e4m3  value = q * d / 4 }", "e4 40", [0, 0.5, -1, -0.5]),
    ("format(4 values) { q = u4 (2:8, 2:4)  value = q }", "31 42", [1, 2, 3, 4]),
    ("format(4 values) { q = u2 (4) below i1 (4)  value = (q + 0.5) }", "e4 0a", [0.5, -2.5, 2.5, -0.5]),
    ("format(4 values) { q = u4 at 1 (2) then u4 at 0 (2)  value = q }", "43 21", [1, 2, 3, 4]),
    ("format(2 values) { z = u4  q = u4 (2)  d = e8m0  value = (q - z - 1) * d }", "3209 80", [0, 12]),
    ("format(2 values) { q = u1 (2)  m = i8  d = u8  value = m + d * q }", "02 fe 05", [-2, 3]),
    ("format(4 values) { t = table(-1, 1)  q = u1 (4)  s = u2 (2)  e = u8  value = exp2(e - 2) * s * t[q] }",
     "d5 01", [0.5, -0.5, 1.5, -1.5]),
]:  # fmt: skip
    found = convert(declare(text), "dequantize", np.frombuffer(bytes.fromhex(block), np.uint8))
    assert found.ravel().tolist() == values, (text, found)

# Planes hold their part of all blocks. With `by`, the rows take turns.
for sizes, values in ("2 + 1", [[5, 10], [18, 24]]), ("2 by 1 + 1", [[5, 15], [12, 24]]):
    file = declare(f"format(2 values, {sizes} bytes) {{ q = u8 (2)  d = u8  value = d * q }}")
    assert convert(file, "dequantize", np.arange(1, 7, dtype=np.uint8).reshape(2, 3)).tolist() == values

assert convert(file, "dequantize", np.ones((2, 3), np.uint8), "--columns=1").shape == (2, 1)

weights = np.random.default_rng(0).normal(0, 0.05, (24, 1000)).astype(np.float32)
weights[0] = 0


def check_rounding(file, most):
    back = convert(file, "dequantize", convert(file, "quantize", weights), "--columns=1000")
    error = np.linalg.norm(back - weights) / np.linalg.norm(weights)
    assert error < most and np.abs(back[0]).max() < 1e-30, (Path(file).read_text(), error)


shipped = {"q2_k": 0.36, "q3_k": 0.18, "q4_0": 0.09, "q4_1": 0.085, "q4_k": 0.085, "q5_0": 0.045, "q5_1": 0.04}
shipped |= {"q5_k": 0.04, "q6_k": 0.02, "q8_0": 0.006, "iq4_nl": 0.085, "mxfp4": 0.12, "nf4": 0.095, "tq2_0": 0.85}
shipped |= {"vyre_int4": 0.085}
for file in FORMATS.glob("*.vir"):
    check_rounding(file, shipped[file.stem])

for text, most in [
    ("format(48 values) { d = f16  q = u3 (48)  value = d * (q - 4)  fit = peak }", 0.19),
    ("format(48 values) { d = f16  q = u3 (48)  value = d * (q - 4)  fit = squares }", 0.18),
    ("format(100 values) { d = f16  q = u1 (100)  value = d * (q - 0.5) }", 0.61),
    ("format(100 values) { t = table(-1, 0, 1, 0)  d = f16  q = u2 (100)  value = d * t[q]  fit = squares }", 0.45),
    ("format(48 values) { d = bf16  q = u3 (48)  value = d * (q - 3.5) }", 0.21),
    ("format(128 values) { d = f16  z = u5  q = u5 (128)  value = d * (q - z) }", 0.052),
    ("format(128 values) { d = f8e4m3  z = u4  q = u4 (128)  value = d * (q - z - 1) / 64 }", 0.11),
    ("format(64 values) { d = e8m0  z = f16  q = u6 (64)  value = d * (q - z) }", 0.05),
    ("format(64 values) { d = f32  q = i8 (64)  value = d * q / 127 }", 0.007),
    ("format(64 values) { d = f32  s = f8e4m3 (4)  q = fp4 (64)  value = d * s * q }", 0.1),
    ("format(32 values) { e = u8  q = i8 (32)  value = exp2(e - 133) * q }", 0.01),
    ("format(32 values) { d = e8m0  q = u4 (32)  value = d * (q - 8) }", 0.14),
    ("format(32 values) { d = f16  m = f16  q = u1 (32)  value = d * q + m }", 0.6),
    ("format(32 values) { d = f16  z = f16  q = u1 (32)  value = d * (q - z) }", 0.6),
    ("format(32 values) { d = e8m0  q = f8e4m3 (32)  value = d * q }", 0.035),
    ("format(32 values) { e = u8  s = u1 (16)  q = i5 (32)  value = exp2(e - 127) * exp2(s - 1) * q }", 0.09),
    ("format(64 values) { d = f16 (4)  m = f16  q = i4 (64)  value = d * q + m }", 0.085),
    ("format(64 values) { d = f16  m = f16 (4)  q = u4 (64)  value = d * q + m }", 0.085),
    ("format(96 values) { d = f16  s = u4 (3)  e = f16  m = i6 (3)  q = u3 (96)  value = d * s * q + e * m }", 0.19),
    ("format(16 values) { t = table(0.02, 0.01, 0.04, 0.03)  s = u2  q = i4 (16)  value = t[s] * q }", 0.12),
]:
    check_rounding(declare(text), most)
