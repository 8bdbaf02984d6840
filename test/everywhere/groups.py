# RUN: %python %s %t
"""Each group of a row has its own scale, whatever the tiles, in the tail too. That of a group of zeros is no NaN."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from everywhere import WAYS

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
random = np.random.default_rng(1)
CASES = [(32, 1, 1), (32, 31, 5), (32, 33, 1), (32, 4304, 1), (16, 300, 9), (64, 2100, 1), (128, 300, 1), (256, 600, 9)]

for turn, (group, columns, batch) in enumerate(CASES):
    # Powers of two and small whole numbers make all sums exact. Each group begins with the code that sets its scale.
    rows, groups = 19, -(-columns // group)
    codes = random.integers(-127, 128, (rows, groups, group))
    codes[..., 0] = 127
    codes[1, 0] = 0
    scales = 2.0 ** ((np.arange(rows)[:, None] + np.arange(groups)) % 5 - 2)
    weights = np.float32(codes * scales[..., None]).reshape(rows, -1)[:, :columns]
    activations = np.float32(random.integers(-1, 2, (batch, columns)))
    np.save(folder / "w.npy", weights)
    np.save(folder / "x.npy", activations)
    (folder / "f.vir").write_text(f"type T = format({group} values) {{ d = f32  q = i8 ({group})  value = d * q }}")
    bench = [
        "vir-quant",
        "f.vir",
        "bench",
        "w.npy",
        "--activations=x.npy",
        "--f32",
        "--pool=0",
        "--reps=1",
        "-o",
        "y.npy",
    ]
    for way in WAYS[0], WAYS[turn % len(WAYS) or -1]:
        subprocess.run([*bench, *way], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        found = np.load(folder / "y.npy").reshape(batch, rows)
        np.testing.assert_array_equal(found, activations @ weights.T, f"{group}, {columns}, {batch} with {way}")
