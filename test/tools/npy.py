# vir-run reads what NumPy writes, and NumPy reads what vir-run writes.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import io
import subprocess
from pathlib import Path

import numpy as np


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def run(buffer, data):
    Path("k.vir").write_text(f"kernel @k(%a: inout {buffer}) {{}}")
    Path("in.npy").write_bytes(data)
    command = ["vir-run", "k.vir", "--backend=interp", "--in", "a=in.npy", "--out", "a=out.npy"]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def expect(buffer, data, wanted):
    done = run(buffer, data)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load("out.npy"), wanted, strict=True)


def refused(buffer, data, message):
    done = run(buffer, data)
    assert done.returncode == 1 and message in done.stderr, (message, done)


numbers = np.arange(12)
for name in "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "f32", "f64":
    array = numbers.astype(f"{name[0]}{int(name[1:]) // 8}")
    expect(f"{name}[]", saved(array), array)
for name, dtype in ("bf16", "u2"), ("f8e4m3", "u1"), ("fp4", "u1"), ("i4", "u1"), ("opaque<h, 32>", "u1"):
    expect(f"{name}[]", saved(numbers.astype(dtype)), numbers.astype(dtype))
expect("bf16[]", saved(numbers.astype("u2").view("V2")), numbers.astype("u2"))
expect("quantized<i8, scale tensor, zero_point none>[]", saved(numbers.astype("i1")), numbers.astype("i1"))

floats = numbers.astype("f4")
for version in (1, 0), (2, 0), (3, 0):
    expect("f32[]", saved(floats.reshape(2, 3, 2), version), floats)
expect("f32x4[]", saved(floats), floats.reshape(3, 4))
expect("f32[12] range(8, 16)", saved(floats), floats[2:4])
expect("f32[]", saved(np.array(5, "f4")), floats[5:6])
expect("f32[]", saved(floats[:0]), floats[:0])

refused("f32[]", saved(numbers.astype("f8")), "holds '<f8', but buffer 'a' holds f32\nnote: save it as float32")
refused("u32[]", saved(numbers.astype("i4")), "save it as uint32")
refused("f32[]", saved(numbers.astype(">f4")), "big-endian")
refused("f32[]", saved(floats.reshape(3, 4).T), "Fortran order")
refused("f32[]", saved(np.zeros(2, [("x", "f4")])), "holds records")
refused("f32[]", floats.tobytes(), "its magic is missing")
refused("f32[]", saved(floats).replace(b"NUMPY\x01", b"NUMPY\x04"), "version 4")
refused("f32[]", saved(floats).replace(b"shape", b"shade"), "has no 'shape'")
refused("f32[]", saved(floats).replace(b"(12,)", b"(xy,)"), "not a tuple of numbers")
refused("f32[]", saved(floats) + bytes(4), "has 52 bytes of data, but its shape is that of 12 items")
for size in 0, 7, 9, 10, 60, 128, 175:
    refused("f32[]", saved(floats)[:size], "in.npy")
