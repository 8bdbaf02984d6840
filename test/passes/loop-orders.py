# REQUIRES: llvm
# RUN: %python %s %t
"""The passes that reorder lanes and loops, at the edges of what they may do: the CPU gives the interpreter's bytes."""

import random
import struct
import subprocess
import sys
from pathlib import Path

STREAMS, SERIALIZES, SPLITS = "its rows stream", "becomes one lane", "four at a time"
TURNS, TABULATES = "the turns of this loop run as lanes", "is computed before them"
SIGNATURE = "(%w: in u32[], %out: inout u32[], %from: u32, %to: u32, %n: u32)"
BOUNDS = (0, 37), (9, 2), (2**32 - 40, 2**32 - 1)

# The remark that shows the pass at work, and the kernel's body.
KERNELS = [
    # Values of each width wait in slots, the carried ones swap, and the rows are walked backwards.
    (
        STREAMS,
        """%x = load %w[%id]  %odd = lt %x, 99999  %byte = convert %x : u8  %long = convert %x : f64
        %a, %b, %c = for %k = %from to %to step 3 carry(%p = %x, %q = %id, %seen = %odd) {
          %back = sub 40, %k  %row = mul %back, %n  %at = add %row, %id  %y = load %w[%at]
          %wide = convert %byte : u32  %z = mul %y, %wide  %next = add %p, %z  %less = lt %y, %q
          %flip = xor %seen, %less  yield %q, %next, %flip }
        %again = convert %long : u32  %pick = select %c, %a, %b  %r = add %pick, %again  store %out[%id], %r""",
    ),
    # Each lane reads what it wrote a turn before, from a loop inside another.
    (
        STREAMS,
        """for %pass = 0 to 3 { for %k = %from to %to {
          %row = mul %k, %n  %at = add %row, %id  %x = load %w[%at]
          %old = load %out[%id]  %more = mul %old, 3  %sum = add %more, %x  store %out[%id], %sum } }""",
    ),
    # Shuffles reach into an earlier run and into the same one, and a reduction stands in a branch.
    (
        SERIALIZES,
        """%column = div %id, 32  %member = rem %id, 32  %own = load %w[%id]  %top = subgroup_reduce.max %own
        %busy = lt %column, 7
        if %busy {
          %part = for %k = %from to %to carry(%s = %top) {
            %row = mul %k, %n  %at = add %row, %column  %x = load %w[%at]  %y = xor %x, %own
            %mirror = xor %member, 21  %turn = and %k, 31  %far = shuffle %y, %mirror  %one = shuffle %own, %turn
            %term = mul %far, %one  %next = add %s, %term  yield %next }
          %sum = subgroup_reduce.add %part  %r = sub %sum, %own  store %out[%id], %r }""",
    ),
    # Rows of 19 in batches of 8, of which the lanes start and end inside a row, with branches by row and by column.
    (
        SPLITS,
        """%late = ge %id, 64
        if %late {
          %batch = div %id, 152  %place = rem %id, 152  %row = div %place, 19  %column = rem %place, 19
          %total = for %k = %from to %to carry(%s = %row) {
            %line = mul %k, 19  %base = add %line, %batch  %at = add %base, %column  %x = load %w[%at]
            %left = lt %column, 5  %y = if %left { %t = mul %x, %s  yield %t } else { yield %x }
            %high = lt %row, 3  %z = if %high { %u = load %w[%row]  yield %u } else { yield %s }
            %next = add %y, %z  yield %next }
          store %out[%id], %total }""",
    ),
    # One lane: a sum that only some turns add to, a maximum, and a recurrence that a store takes.
    (
        TURNS,
        """%first = eq %id, 0
        if %first {
          %a, %b, %c = for %k = %from to %to step 2 carry(%sum = 5, %most = 0, %hash = 1) {
            %at = and %k, 255  %x = load %w[%at]  %odd = lt %x, 0x80000000
            %t = if %odd { %less = sub %sum, %x  yield %less } else { yield %sum }
            %m1 = mul %x, %x  %m2 = rotl %m1, 7  %m3 = mul %m2, %x  %m4 = rotl %m3, 9  %m5 = mul %m4, %m1
            %m6 = xor %m5, %m2  %m7 = mul %m6, %m3  %m8 = rotl %m7, 3  %m9 = mul %m8, %m4  %m10 = xor %m9, %m5
            %m = max %most, %m6  %h = mul %hash, 31  %next = add %h, %m10
            store %out[%at], %next  yield %t, %m, %next }
          store %out[300], %a  store %out[301], %b  store %out[302], %c }""",
    ),
    # What all lanes agree on is tabulated, but for the load of what they write.
    (
        TABULATES,
        """%end = min %to, 50
        for %k = 1 to %end step 2 {
          %x = load %w[%k]  %m1 = mul %x, %x  %m2 = rotl %m1, 7  %m3 = mul %m2, %x  %m4 = rotl %m3, 9
          %m5 = mul %m4, %m1  %m6 = xor %m5, %m2  %m7 = mul %m6, %m3  %m8 = rotl %m7, 3  %m9 = mul %m8, %m4
          %m10 = xor %m9, %m5  %m11 = mul %m10, %m6  %m12 = rotl %m11, 5  %m13 = mul %m12, %m7
          %old = load %out[%id]  %more = mul %old, %m13  %sum = add %more, %k  store %out[%id], %sum }""",
    ),
]


def run(command, source):
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


words = random.Random(1)
inputs = []
for name, count in ("w", 4000), ("out", 310):
    path = Path(f"{sys.argv[1]}.{name}")
    path.write_bytes(struct.pack(f"<{count}I", *(words.getrandbits(32) for _ in range(count))))
    inputs += ["--in", f"{name}={path}"]

for remark, body in KERNELS:
    source = f"kernel @k{SIGNATURE} workgroup(64) {{ %id = global_id.x\n{body} }}"
    remarks = run(["vir-opt", "--passes=pipeline", "--remarks"], source).stderr
    assert remark in remarks, (source, remarks)
    for first, end in BOUNDS:
        command = ["vir-run", "-", *inputs, "--arg", f"from={first}", "--arg", f"to={end}", "--arg", "n=97"]
        compiled = run([*command, "--threads=1"], source).stdout
        assert compiled == run([*command, "--backend=interp"], source).stdout, (source, first, end)
