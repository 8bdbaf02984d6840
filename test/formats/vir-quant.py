"""vir-quant's reports and refusals, and the checks that a matmul makes of repacked weights."""
# RUN: env PYTHONPATH=%S/Inputs %python %s %t interp %backend %if vulkan %{ vulkan %}

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from quant import FORMATS, call, convert, declare

q4, q8 = FORMATS / "q4_0.vir", FORMATS / "q8_0.vir"
weights = np.random.default_rng(0).normal(0, 1, (20, 64)).astype(np.float32)
np.save("w.npy", weights)
assert "20 x 64 weights, 4.5 bits each, relative RMS error " in call("vir-quant", q4, "quantize", "w.npy")
assert "against 4.5 in the format's own layout" in call("vir-quant", q4, "repack", "w.npy", "-o", "w.bin")

piped = subprocess.run(["vir-quant", q4, "repack", "w.npy", "-o", "-"], capture_output=True, check=True)
assert piped.stdout == Path("w.bin").read_bytes() and b"20 x 64 weights" in piped.stderr

Path("windows.vir").write_bytes(b"\xef\xbb\xbf" + q4.read_bytes().replace(b"\n", b"\r\n"))
blocks = convert("windows.vir", "quantize", weights)
assert blocks.shape == (20, 36) and (blocks == convert(q4, "quantize", weights)).all()
assert convert(q4, "repack", blocks) == convert(q4, "repack", weights)


def refuses(text, *words, status=1):
    Path("never").unlink(missing_ok=True)
    printed = call("vir-quant", *words, "-o", "never", status=status)
    assert text in printed and not Path("never").exists(), printed


def saved(array):
    np.save("bad.npy", array)
    return "bad.npy"


refuses("has 35 bytes, which are not whole blocks of 18", q4, "dequantize", saved(blocks[:, :35].copy()))
refuses("have 720 bytes, but 20 rows of 65 columns take 1080", q4, "dequantize", saved(blocks), "--columns=65")
refuses("row 1 and column 0 is not finite", q4, "quantize", saved(np.array([[1], [np.nan]], np.float32)))
refuses("save it as float32", q4, "quantize", saved(np.ones((2, 2))))
refuses("is empty", q4, "quantize", saved(np.ones((0, 32), np.float32)))
refuses("has 64 columns, and not 32", q4, "repack", "w.npy", "--columns=32")
refuses("no block format is declared here", declare("f32"), "quantize", "w.npy")
refuses("'d' stands twice", declare("format(8 values) { d = f16  q = u2 (8)  value = d * q - d }"), "quantize", "w.npy")
refuses("have 3 columns, but the weights have 64", q4, "bench", "w.npy", "--activations", saved(weights[:1, :3]))
refuses("the command", q4, "squeeze", "w.npy", status=2)
refuses("needs a .npy file", q4, "quantize", status=2)

x = weights[:3]
np.save("x.npy", x)
exact = x @ convert(q4, "dequantize", blocks).T
Path("k.vir").write_text(f"""{q4.read_text()}
    kernel @k(%w: in repacked<Q4_0>[], %x: in f32[], %y: out f32[1]) {{
      %y0 = matmul.int8 %w, %x, 20, 64, 3
      store %y[0], %y0
    }}""")

# Pairs of values that have the same sizes, and that a matmul reads differently.
FIELDS = "t = table(-2, -1, 0, 1)  q = u2 (32)  d = f16  e = f16  s = u8  m = u8"
for own, other in [
    ("d * (q - 2)", "d * t[q]"),
    ("d * e * q - d", "d * e * q - e"),
    ("s * (q - m) + s", "s * (q - m) + m"),
]:
    blocks_of_other = np.zeros((1, 14), np.uint8)
    file = declare(f"format(32 values) {{ {FIELDS}  value = {other} }}")
    Path("w.bin").write_bytes(convert(file, "repack", blocks_of_other))
    Path("own.vir").write_text(f"""type F = format(32 values) {{ {FIELDS}  value = {own} }}
        kernel @k(%w: in repacked<F>[], %x: in f32[]) {{ %y = matmul %w, %x, 1, 32, 1 }}""")
    printed = call("vir-run", "own.vir", "--backend=interp", "--in=w=w.bin", "--in=x=x.npy", status=1)
    assert "from another format" in printed, (own, other, printed)

for backend in dict.fromkeys(sys.argv[2:]):
    option = f"--backend={backend}"
    bench = ["vir-quant", q4, "bench", option, "--reps=1", "--pool=0"]
    report = json.loads(call(*bench, "w.npy", "--activations=x.npy", "--f32", "--json", "-o", "y.npy"))
    assert report["error"] < 1e-5 and np.allclose(np.load("y.npy"), exact, atol=1e-4)
    assert "17 x 40 weights, batch 1" in call(*bench, "--rows=17", "--columns=40")

    good = convert(q4, "repack", weights, option)
    other = convert(q4, "repack", weights, "--backend=cpu" if backend == "vulkan" else "--backend=vulkan")
    for text, data, activations in [
        ("are not repacked", blocks.tobytes(), x),
        ("in version 99 of the layout", good[:4] + bytes([99]) + good[5:], x),
        ("from another format", convert(q8, "repack", weights, option), x),
        ("from another format", convert(FORMATS / "iq4_nl.vir", "repack", weights, option), x),
        ("another number of rows: 19", convert(q4, "repack", weights[:19], option), x),
        ("another number of columns: 63", convert(q4, "repack", weights[:, :63].copy(), option), x),
        ("too few for their rows and columns", good[:-4], x),
        ("only 128 activations", good, x[:2]),
        *([("for another kind of device", other, x)] if backend != "interp" else []),
    ]:
        Path("w.bin").write_bytes(data)
        printed = call("vir-run", "k.vir", option, "--in=w=w.bin", f"--in=x={saved(activations)}", status=1)
        assert text in printed, (backend, text, printed)
