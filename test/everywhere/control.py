# RUN: %python %s
"""Each region runs as often as it should, around barriers, returns and unrolled loops."""

import itertools
import subprocess

import numpy as np
from everywhere import WAYS, check

# The bits of the workgroup's id are the uniform conditions. Each lane counts its visits to five regions.
REGIONS = """kernel @k(%counts: out u32[80]) workgroup(4) {
  %group = group_id.x  %i = global_id.x  %first = mul %i, 5
  %0 = and %group, 1  %outer = ne %0, 0  %1 = and %group, 2  %inner = ne %1, 0
  %b = add %first, 1  %c = add %first, 2  %d = add %first, 3  %e = add %first, 4
  for %j = 0 to 3 {
    if %outer {
      for %k = 0 to 2 {
        if %inner { barrier  atomic.add %counts[%first], 1 }
        atomic.add %counts[%b], 1
      }
      barrier
      atomic.add %counts[%c], 1
    }
    atomic.add %counts[%d], 1
  }
  atomic.add %counts[%e], 1
}"""
counts = [[6 * outer * inner, 6 * outer, 3 * outer, 3, 1] * 4 for inner, outer in itertools.product([0, 1], repeat=2)]
check(REGIONS, {}, {"counts": np.uint32(counts)}, "--grid=4")

FLOW = """kernel @k(%crossed: out u32[48], %total: out u32[1], %untaken: out u32[16], %unrolled: out u32[16],
                    %left: out u32[16], %n: u32) workgroup(16) {
  %tile = shared 16 : u32[]
  %i = local_id.x
  for %counter = 0 to %n {
    %own = add %counter, %i
    barrier
    %0 = mul %counter, 16  %at = add %0, %i  store %crossed[%at], %own
  }

  store %tile[%i], %i
  for %level = 0 to 4 {
    barrier
    %stride = shr 8, %level  %is_busy = lt %i, %stride
    if %is_busy { %far = add %i, %stride  %x = load %tile[%i]  %y = load %tile[%far]
                  %z = add %x, %y  store %tile[%i], %z }
  }
  %is_first = eq %i, 0
  if %is_first { %sum = load %tile[0]  store %total[0], %sum }

  for %turn = 0 to %i {
    %never = gt %n, 99
    if %never { barrier }
    atomic.add %untaken[%i], 1
  }

  %mixed = for %long = 0 to 100 carry(%acc = 0) {
    %short = for %j = 1 to 4 carry(%part = %acc) { %term = mul %long, %j  %next = add %part, %term  yield %next }
    %is_own = eq %long, %i
    %sibling = if %is_own { %more = add %short, %i  yield %more } else { yield %short }
    yield %sibling
  }
  store %unrolled[%i], %mixed

  for %step = 0 to 9 {
    %leaves = eq %step, %i
    if %leaves { return }
    atomic.add %left[%i], 1
  }
}"""
lanes = np.uint32(range(16))
expected = {"crossed": np.uint32([lanes + counter for counter in range(3)]), "total": np.uint32([120])}
expected |= {"untaken": lanes, "unrolled": lanes + 29700, "left": np.minimum(lanes, 9)}
check(FLOW, {}, expected, "--grid=1", "--arg=n=3")

DIVERGENT = (
    "kernel @k(%out: out u32[4]) workgroup(4) { %i = local_id.x  %c = lt %i, 2  if %c { barrier } store %out[%i], 1 }"
)
for way in WAYS:
    done = subprocess.run(["vir-run", "-", *way], input=DIVERGENT, text=True, capture_output=True, check=False)
    assert done.returncode == 1 and "reach this barrier" in done.stderr, (way, done.stderr)

# A device's own subgroups may have 4, 8 or 16 lanes; vir's have 32.
for size in 5, 8, 32, 70:
    reduction = f"""kernel @k(%out: out u32[{size}]) workgroup({size}) {{
      %i = local_id.x  %sum = subgroup_reduce.add %i  store %out[%i], %sum }}"""
    check(reduction, {}, {"out": np.uint32([sum(range(size)[i // 32 * 32 :][:32]) for i in range(size)])})
