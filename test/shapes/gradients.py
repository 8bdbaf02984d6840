# RUN: env PYTHONPATH=%S/Inputs %python %s interp %if llvm %{ cpu %}
"""The gradients of random formulas agree with finite differences on the interpreter, which hoists nothing."""

import os
import random

import numpy as np
from models import BACKENDS, assert_close, reduce

PARAMETERS = 3
ANY_SCALAR = ["neg {s}", "conj {s}", "add {s}, {s}", "sub {s}, {s}", "mul {s}, {s}", "sum {s}, {s}, {s}"]
ANY_SCALAR += ["product {s}, {s}, {s}", "powi {s}, 2", "powi {s}, 0"]
# By the kind of the result. {p} is a real above 1, {n} a complex number away from 0, and {d} a matrix of full rank.
FORMS = {
    "r": "real {s}; imag {s}; norm_sqr {s}; atan2 {r}, {p}; fma {r}, {r}, {r}; div {r}, {p}; abs {r}; min {r}, 0.3;"
    "max {r}, {p}; copysign {p}, {r}; select {b}, {r}, {r}; floor {r}; sin {r}; cos {r}; exp {r}; exp2 {r}; atan {r};"
    "sinh {r}; cosh {r}; tanh {r}; tan {r}; sqrt {p}; log {p}; log2 {p}; asin {t}; acos {t}",
    "c": "complex {r}, {r}; div {s}, {n}; sqrt {n}; log {n}; powi {n}, -2; exp {c}; sin {c}; cos {c}; mul {c}, {s};"
    "component {v}, 1; component {v}, {i}; element {m}, 1, 0; element {m}, {i}, {i}; dot {v}, {v}; inner {v}, {v};"
    "inner {m}, {m}; solve_row {v}, {s}, {s}; select {b}, {c}, {s}",
    "v": "cvector {s}, {s}; matvec {m}, {v}; solve {d}, {v}; solve_dagger {d}, {v}; dagger {v}; scale {s}, {v};"
    "superpose {v}, {v}; sparse {i}, {s}, 1, {s} : cvector<f64, 2>",
    "m": "cmatrix 2, 2, {s}, {s}, {s}, {s}; matmat {m}, {m}; outer {v}, {v}; dagger {m}; scale {s}, {m}",
}


class Formula:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = ["%x = column 0 : f64", "%z = column 1 : complex<f64>", "%id = event_id", "%k = rem %id, 3"]
        self.lines += ["%p = parameter 0", "%q = parameters 1 : complex<f64>", "%u = cvector %x, %z"]
        self.lines += ["%t = cvector %q, %p", "%a = outer %u, %u"]
        self.pools = {"r": ["%x", "%p"], "c": ["%z", "%q"], "v": ["%u", "%t"], "m": ["%a"], "i": ["%k"]}

    def add(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def __getitem__(self, kind):
        """An operand, for str.format_map."""
        if kind == "s":
            return self[self.random.choice("rc")]
        if kind in self.pools:
            return self.random.choice(self.pools[kind])
        shaped = {"p": "fma {t}, 0.5, 2.0", "t": "mul {r}, 0.2", "n": "complex {p}, {r}", "b": "lt {r}, 0.21"}
        return self.add((shaped | {"d": "cmatrix 2, 2, {t}, {n}, {p}, {t}"})[kind].format_map(self))

    def tamed(self, value, kind):
        """Of a magnitude below 1, so that no formula overflows."""
        size = self.add(f"real {self.add(f'inner {value}, {value}')}" if kind in "vm" else f"norm_sqr {value}")
        factor = self.add(f"div 1.5, {self.add(f'add {size}, 1.0')}")
        return self.add(f"{'scale' if kind in 'vm' else 'mul'} {factor}, {value}")

    def region(self, kind, depth, ending="yield {}", **params):
        outer = {key: list(pool) for key, pool in self.pools.items()}
        for key, name in params.items():
            self.pools[key] += [name] * 6
        for _ in range(2):
            self.grow(depth + 1)
        self.lines.append(ending.format(self.grow(depth + 1, kind)) + " }")
        self.pools = outer

    def control(self, kind, depth):
        choice, first = self.random.randrange(3), self[kind]
        condition = self["b"]
        name = f"%v{len(self.lines)}"
        if choice == 0:
            self.add(f"if {condition} {{")
            self.region(kind, depth)
            self.lines.append("else {")
            self.region(kind, depth)
        elif choice == 1:
            self.add(f"for {name}i = {self.random.choice(['0', '%k'])} to 4 step 2 carry({name}c = {first}) {{")
            self.region(kind, depth, **{kind: f"{name}c", "i": f"{name}i"})
        else:
            self.lines.append(f"{name}, {name}n = while {condition} carry({name}c = {first}, {name}i = 0) {{")
            self.lines.append(f"{name}j = add {name}i, 1  {name}more = lt {name}i, %k")
            self.region(kind, depth, f"yield {name}more, {{}}, {name}j", **{kind: f"{name}c"})
        return name

    def grow(self, depth, kind=None):
        kind = kind or self.random.choice("rrccvm")
        if depth < 2 and self.random.random() < 0.12:
            value = self.control(kind, depth)
        else:
            forms = FORMS[kind].split(";") + [form.replace("{s}", f"{{{kind}}}") for form in ANY_SCALAR if kind in "rc"]
            value = self.tamed(self.add(self.random.choice(forms).format_map(self)), kind)
        self.pools[kind] += [value] * 2
        return value

    def source(self):
        for _ in range(8):
            self.grow(0)
        last = {kind: pool[-1] for kind, pool in self.pools.items()}
        product = self.add(f"dot {self.add('matvec {m}, {v}'.format(**last))}, %u")
        root = self.add("sum {r}, {c}, %p, {0}".format(product, **last))
        return "\n".join(
            [f"model @m() columns(4) weight(3) parameters({PARAMETERS}) {{", *self.lines, f"return {root} }}"]
        )


def check(seed):
    source, numbers = Formula(seed).source(), np.random.default_rng(seed)
    table, point = numbers.uniform(-1, 1, (9, 4)), numbers.uniform(-1, 1, PARAMETERS)

    def at(step):
        return reduce(source, "interp", table, point + step, "--reduce=sum")[0]

    wanted = [at(0), *((at(step) - at(-step)) / 2e-6 for step in 1e-6 * np.eye(PARAMETERS))]
    for backend in BACKENDS:
        assert_close(reduce(source, backend, table, point, "--gradient"), wanted, 1e-6, f"seed {seed} on {backend}")


for seed in range(int(os.environ.get("FIRST_SEED", "0")), int(os.environ.get("END_SEED", "12"))):
    check(seed)
