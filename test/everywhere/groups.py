# RUN: %python %s %t
"""Each group of a row has its own scale, whatever the tiles, in the tail too. That of a group of zeros is no NaN."""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
from everywhere import WAYS, run

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
random = np.random.default_rng(1)

FIRST_WAYS = {way[0]: way for way in reversed(WAYS)}
ROWS, COLUMNS = 19, 2100  # They end inside a tile, and inside a group after several splits.
GROUPS, OPS = (16, 32, 64, 128, 256), ("matmul", "matmul.int8")
TAILS = [(32, 1, 1, "matmul"), (32, 31, 5, "matmul"), (32, 33, 1, "matmul.int8"), (32, 4304, 1, "matmul.int8")]
KERNEL = """kernel @k(%w: in repacked<T>[], %x: in f32[], %y: out f32[{size}]) {{
  %dot = {op} %w, %x, {rows}, {columns}, {batch}
  %row = global_id.x  %item = global_id.y  %first = mul %item, {rows}  %at = add %first, %row
  store %y[%at], %dot
}}"""


def make_weights(group, columns):
    """No two scales are equal. Each group begins with the code that sets its scale, so quantizing loses nothing."""
    groups = -(-columns // group)
    codes = random.integers(-127, 128, (ROWS, groups, group))
    codes[..., 0] = 127
    codes[1, 0] = 0
    scales = 1 + random.permutation(ROWS * groups).reshape(ROWS, groups, 1)
    return np.float32(codes * scales).reshape(ROWS, -1)[:, :columns]


def repack(declaration, weights, backend):
    np.save(folder / "w.npy", weights)
    command = ["vir-quant", "-", "repack", "w.npy", backend, "-o", "repacked"]
    subprocess.run(command, input=declaration.encode(), cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return np.fromfile(folder / "repacked", np.uint8)


def check(group, columns, batch, op, way):
    declaration = f"type T = format({group} values) {{ d = f32  q = i8 ({group})  value = d * q }}\n"
    source = declaration + KERNEL.format(op=op, rows=ROWS, columns=columns, batch=batch, size=batch * ROWS)
    weights = make_weights(group, columns)
    activations = np.float32(random.choice([-1, 1], (batch, columns)))  # They round to int8 without loss.
    inputs = {"w": repack(declaration, weights, way[0]), "x": activations}
    found = run(source, way, inputs, {"y": activations})["y"].reshape(batch, ROWS)
    error = abs(found - np.float64(activations) @ weights.T)
    assert (error <= 1e-6 * abs(weights).sum(axis=1)).all(), (source, way, error.max())


for case in TAILS:
    for way in FIRST_WAYS.values():
        check(*case, way)

# The batches pick each kernel of the device.
if "--backend=cpu" in FIRST_WAYS:
    for group, batch, op in itertools.product(GROUPS, (1, 9), OPS):
        check(group, COLUMNS, batch, op, FIRST_WAYS["--backend=cpu"])

# A driver compiles slowly, so there the ops and the targets take turns.
ops, ways = itertools.cycle(OPS), [way for way in WAYS if way[0] == "--backend=vulkan"]
for (group, way), batch in itertools.product(zip(GROUPS, itertools.cycle(ways)), (1, 9, 33)):
    check(group, COLUMNS, batch, next(ops), way)
