# Random kernels on quant arrays give the same words whether their lanes are bit-sliced, merged in a loop or left apart.
# RUN: %python %s 40 %if llvm %{ cpu %}

import random
import sys
from collections import Counter

import numpy as np
from agreement import check

BITS = [("array32(qu1, 32)", 4), ("array64(qu1, 64)", 8)]
OTHERS = [
    ("array32(qu4, 8)", 4),
    ("array32(qu7, 4)", 4),
    ("array64(qu5, 8)", 8),
    ("array8(qu2, 4)", 1),
    ("array16(qu3, 5)", 2),
]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


class Body:
    def __init__(self, rng):
        self.rng, self.lines, self.numbers, self.truths = rng, [], ["1", "2", "3"], ["%odd_row"]

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def near(self, value):
        return self.emit(f"add {value}, {self.rng.choice([0, 1, 31, 33, 64, -1, -32, -70]) % 2**32}")

    def grow(self):
        pick = self.rng.choice
        x, y, truth = pick(self.numbers[-4:]), pick(self.numbers), pick(self.truths[-3:])
        id_test = [self.near("%x"), pick(["%n", "40", "64"])]
        match self.rng.randrange(9):
            case 0 | 1 | 2:
                self.numbers.append(self.emit(f"load %a[{self.near('%i')}]"))
            case 3 | 4:
                self.numbers.append(self.emit(f"{pick(['add', 'add', 'and', 'or', 'xor'])} {x}, {y}"))
            case 5:
                self.truths.append(self.emit(f"{pick(COMPARISONS)} {x}, {y}"))
            case 6:
                self.truths.append(self.emit(f"{pick(COMPARISONS)} {', '.join(self.rng.sample(id_test, 2))}"))
            case 7:
                self.truths.append(
                    self.emit(pick([f"not {truth}", f"xor {truth}, {pick(self.truths)}", f"convert {x} : bool"]))
                )
            case 8:
                choices = [
                    f"select {truth}, {x}, {y}",
                    f"if {truth} {{ yield {x} }} else {{ yield {y} }}",
                    f"convert {truth} : u32",
                ]
                self.numbers.append(self.emit(pick(choices)))


def kernel(rng, array):
    body = Body(rng)
    for _ in range(rng.randint(6, 16)):
        body.grow()
    at = body.emit(f"add %i, {rng.choice([0, 0, 0, 64, 3])}")
    store, other = (f"store %b[{at}], {value}" for value in (body.numbers[-1], rng.choice(body.numbers)))
    truth = body.truths[-1]
    ending = rng.choice(
        [
            store,
            f"if {truth} {{ {store} }}",
            f"if {truth} {{ {store} }} else {{ {other} }}",
            f"if {truth} {{ return }} {store}",
        ]
    )
    start = "%x = global_id.x  %y = global_id.y  %row = mul %y, 128  %i = add %row, %x  %odd_row = eq %y, 1"
    head = f"kernel @k(%a: inout {array}[], %b: inout {array}[], %n: u32) workgroup(64) {{"
    return "\n".join([head, start, *body.lines, ending, "}"])


ways = Counter()
for seed in range(int(sys.argv[1])):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    array, size = rng.choice(BITS if seed % 3 else OTHERS)
    words = 350 // int(array.split()[-1][:-1])  # Fewer elements than lanes.
    buffers = {name: np.frombuffer(numbers.bytes(words * size), f"u{size}") for name in "ab"}
    options = ["--grid=2,3", f"--arg=n={rng.choice([0, 5, 45, 100, 2**32 - 3])}"]
    lowered = check(kernel(rng, array), buffers, options, cpu="cpu" in sys.argv)
    ways["nominal(" in lowered, " for " in lowered] += 1
assert min(ways[True, False], ways[True, True], ways[False, False]) >= 4, ways
