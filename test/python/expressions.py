# RUN: %python %s 0 30
"""Short expressions that widen and narrow again give the interpreter's bits: expressions.py SEED COUNT [BACKEND]

A code generator has instructions for many such idioms, and finds them only where each value has a single use. The
kernels of test/random share their values, and so seldom hold one."""

import platform
import random
import sys

import numpy as np
import vir

LANES, TREES = 64, 12
TYPES = {f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "iu" for bits in (8, 16, 32, 64)}
BINARY = ["add", "sub", "mul"] * 4 + ["min", "max"] * 2 + ["and", "or", "xor", "add_sat", "sub_sat", "mul_high"]
BY_COUNT = ["shr"] * 6 + ["shl", "shl", "rotl"]
UNARY = ["abs", "abs", "neg", "not", "popcount", "clz", "ctz", "bitrev"]
POWERS = [2**bits for bits in (0, 1, 3, 7, 8, 15, 16, 31, 32, 63)]
EDGES = [edge for power in POWERS for edge in (power - 1, 1 - power, power, -power)]


class Kernel:
    def __init__(self, seed):
        self.random, self.lines, self.buffers = random.Random(seed), [], {}
        for _ in range(TREES):
            self.tree()

    def define(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def buffer(self, role, type_):
        numbers = [self.random.choice([self.random.choice(EDGES), self.random.getrandbits(64)]) for _ in range(LANES)]
        name = f"b{len(self.buffers)}"
        self.buffers[name] = role, type_, np.uint64([x % 2**64 for x in numbers]).astype(TYPES[type_])
        return f"%{name}[%i]"

    def literal(self):
        return np.uint64([self.random.choice(EDGES) % 2**64]).astype(TYPES[self.wide])[0]

    def leaf(self):
        narrow = self.narrow if self.random.random() < 0.8 else self.random.choice(list(TYPES))
        return self.define(f"convert {self.define('load ' + self.buffer('in', narrow))} : {self.wide}")

    def node(self, depth):
        pick, bits = self.random.choice, 8 * TYPES[self.wide].itemsize
        if not depth:
            return self.leaf()
        x = self.node(depth - 1)
        form = pick(["binary"] * 5 + ["count"] * 3 + ["literal"] * 3 + ["unary", "select"])
        if form == "count":
            count = pick([1, 8, 15, 16, 32, bits - 1, self.random.randrange(bits), self.random.randrange(bits)])
            return self.define(f"{pick(BY_COUNT)} {x}, {count % bits}")
        if form == "literal":
            return self.define(f"{pick([*BINARY, 'div', 'rem'])} {x}, {self.literal()}")
        if form == "unary":
            return self.define(f"{pick(UNARY)} {x}")
        y = self.node(self.random.randrange(depth))
        if form == "binary":
            return self.define(f"{pick(BINARY)} {x}, {y}")
        choice = self.define(f"{pick(['lt', 'le', 'gt', 'eq'])} {x}, {pick([y, y, self.literal()])}")
        sides = [self.define(f"sub {x}, {y}"), self.define(f"sub {y}, {x}"), x, y]
        return self.define(f"select {choice}, {pick(sides)}, {pick([*sides, 0, self.literal()])}")

    def tree(self):
        self.narrow, self.wide = sorted(self.random.choices(list(TYPES), k=2), key=lambda name: TYPES[name].itemsize)
        result = self.random.choice([self.narrow, self.narrow, self.wide, *self.random.choices(list(TYPES))])
        value = self.node(self.random.choice([2, 2, 3, 3, 4]))
        value = self.define(f"{self.random.choice(['convert'] * 3 + ['convert_sat'])} {value} : {result}")
        self.lines.append(f"store {self.buffer('inout', result)}, {value}")

    def __str__(self):
        buffers = ", ".join(f"%{name}: {role} {type_}[{LANES}]" for name, (role, type_, _) in self.buffers.items())
        return "\n".join([f"kernel @k({buffers}) workgroup({LANES}) {{", "%i = local_id.x", *self.lines, "}"])

    def run(self, device):
        arrays = {name: data.copy() for name, (_, _, data) in self.buffers.items()}
        vir.Kernel(str(self), device=device)(**arrays, grid=1)
        return arrays


first, count = map(int, sys.argv[1:3])
backend = sys.argv[3] if sys.argv[3:] else "cpu"
older = ["cpu:x86-64", "cpu:x86-64-v2"] if backend == "cpu" and platform.machine() == "x86_64" else []
interpreter, devices = vir.Device("interp"), [vir.Device(backend, target=target) for target in [None, *older]]
for seed in range(first, first + count):
    kernel = Kernel(seed)
    expected = kernel.run(interpreter)
    for name, found in kernel.run(devices[seed % len(devices)]).items():
        np.testing.assert_array_equal(found, expected[name], f"seed {seed}: %{name} of\n{kernel}")
