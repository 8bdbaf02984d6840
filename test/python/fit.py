# RUN: %python %root/examples/fit.py --events 100000 | %python %s
# RUN: not %python %root/examples/fit.py --events 0 2>&1 | grep "must be at least"
# RUN: sh -c '%python %root/examples/fit.py --events 1000 | true' 2>&1 | not grep Error
"""The example's fit finds the couplings that its events were drawn with."""

import re
import sys

output = sys.stdin.read()
rows = [tuple(map(float, row)) for row in re.findall(r"true +(\S+), fitted +(\S+) \+- (\S+)", output)]
assert "converged" in output and len(rows) == 12, output
assert all(abs(truth - value) < 4 * error < 1.5 for truth, value, error in rows), output
