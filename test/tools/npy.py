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
expect("f32[]", saved(floats).replace(b"'<f4'", b"'=f4'"), floats)
expect("f32[]", saved(floats).replace(b"(12,), } ", b"(12L,), }"), floats)
expect("f32[]", saved(floats.reshape(1, 12)).replace(b"False", b"True "), floats)
expect("u8[]", saved(numbers.astype("u1")).replace(b"'|u1'", b"'>u1'"), numbers.astype("u1"))
expect("f32[]", saved(floats.reshape((1,) * 31 + (12,))), floats)
keys = b'{"shape":(12,),\n"fortran_order":False,"descr":"<f4"}'.ljust(70003) + b"\n"
expect("f32[]", b"\x93NUMPY\2\0" + len(keys).to_bytes(4, "little") + keys + floats.tobytes(), floats)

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
refused("u8[]", saved(numbers.astype("?")), "holds '|b1', but buffer 'a' holds u8")
refused("f32[]", saved(numbers.astype("O")), "pickled Python objects")
refused("f32[]", saved(numbers.astype("U1")), "holds '<U1', which is no type of number")
refused("f32[]", saved(np.zeros(2, [("ш", "f4")]), (3, 0)), "holds records")
refused("f32[]", saved(floats).replace(b"(12,)", b"(3 4)"), "not a tuple of numbers")
refused("f32[]", saved(floats[:0]).replace(b"(0,), } ", b"(-0,), }"), "not a tuple of numbers")
refused("f32[]", saved(floats).replace(b"(12,), }" + b" " * 18, b"(%d,), }" % (2**64 + 12)), "its shape is that of")
np.savez("both.npz", a=floats)
refused("f32[]", Path("both.npz").read_bytes(), "is an archive")
done = subprocess.run(["vir-run", "k.vir", "--backend=interp", "--in", "a=both.npz"], capture_output=True, check=False)
assert done.returncode == 1 and b"is an archive" in done.stderr
for size in 0, 7, 9, 10, 60, 128, 175:
    refused("f32[]", saved(floats)[:size], "in.npy")
