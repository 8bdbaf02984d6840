# RUN: env PYTHONPATH=%S/Inputs %python %s
"""Each rule of differentiate agrees with finite differences. Every operand is made of parameters of its own."""

import re

import numpy as np
from models import reduce, run

# A capital letter is an operand of that kind, whose reals lie between 0.2 and 0.8. %k is 1, but not a literal.
KINDS = {"R": ("f64", 1), "C": ("complex<f64>", 2), "U": ("cvector<f64, 2>", 4), "V": ("cvector<f64, 3>", 6)}
KINDS |= {"S": ("cmatrix<f64, 2, 2>", 8), "M": ("cmatrix<f64, 2, 3>", 12), "T": ("cmatrix<f64, 3, 2>", 12)}
OF_REALS = "exp2 log2 tan asin acos atan sinh cosh tanh abs canonical floor ceil trunc round round_even"
OF_SCALARS = "neg conj real imag norm_sqr sqrt exp log sin cos"
# By the kind of the result. In a chain, $ is the value before the bar.
RULES = {
    "C": [
        *(f"{op} R" for op in OF_REALS.split()),
        *(f"{op} {x}" for op in OF_SCALARS.split() for x in "RC"),
        *(f"{op} {x}, {y}" for op in ("add", "sub", "mul", "div") for x in "RC" for y in "RC"),
        *(f"powi {x}, {n}" for x in "RC" for n in (-2, 0, 1, 3)),
        *("neg R | abs $", "neg R | copysign R, $", "neg R | copysign $, R", "neg R | atan2 R, $", "fma R, R, R"),
        *("min R, R", "max R, R", "select %yes, C, R", "select %no, C, R", "sum R, C, C", "product C, R, C"),
        *("complex R, R", "component V, 2", "component V, %k", "element M, 1, 2", "element M, %k, %k"),
        *("add %k, 2 | element M, 0, $", "dot V, V", "inner V, V", "inner M, M", "solve_row U, C, R"),
        "convert R : i32 | convert_sat $ : f64",
    ],
    "U": [
        *("cvector R, C", "matvec M, V", "solve S, U", "solve_dagger S, U", "dagger U", "scale C, U", "scale R, U"),
        *("superpose U, U", "select %no, U, U", "sparse %k, C, 1, R, 0, C : cvector<f64, 2>"),
    ],
    "M": [
        *("cmatrix 2, 3, C, R, C, C, R, C", "matmat S, M", "outer U, V", "dagger T", "scale C, M"),
        "sparse %k, C, 4, C : cmatrix<f64, 2, 3>",
    ],
}
IN_F32 = {"C": ["convert R : f32 | convert $ : f64"]}
IN_F32["C"] += [f"convert R : f32 | dequantize {args} | convert $ : f64" for args in ("3, $, $", "$, $, 0.25")]
PRELUDE = """%id = event_id  %none = min %id, 0  %k = add %none, 1  %yes = eq %k, 1  %no = not %yes
  %C = constant 0.7, -0.4  %U = cvector %C, 0.3  %M = cmatrix 2, 3, 0.2, %C, -0.9, 0.5, 1.1, %C"""


def model(rules, read):
    """The sum of all the rules, each with a complex weight; and the rule that each of its inputs belongs to."""
    lines, terms, owners = [], [], []

    def add(text):
        lines.append(f"%v{len(lines)} = {text}")
        return f"%v{len(lines) - 1}"

    def operand(match, rule):
        kind, size = KINDS[match[0]]
        owners.extend([rule] * size)
        return add(read(len(owners) - size, kind))

    for kind, texts in rules.items():
        for rule in texts:
            value = ""
            for step in rule.split(" | "):
                value = add(re.sub("[A-Z]", lambda match, rule=rule: operand(match, rule), step).replace("$", value))
            terms.append(add(f"{'mul' if kind == 'C' else 'inner'} %{kind}, {value}"))
    root = add(f"real {add('sum ' + ', '.join(terms))}")
    head = f"model @m() columns({len(owners)}) parameters({len(owners)})"
    return "\n".join([head + " {", PRELUDE, *lines, f"return {root} }}"]), owners


def check(rules, step, tolerance):
    """The differences come from the same formula of an event's columns, so one run gives them all."""
    free, owners = model(rules, lambda at, kind: f"parameter {at}" if kind == "f64" else f"parameters {at} : {kind}")
    fixed, _ = model(rules, lambda at, kind: f"column {at} : {kind}")
    point = np.random.default_rng(0).uniform(0.2, 0.8, len(owners))
    steps = step * np.eye(len(point))
    [values] = run(fixed, "interp", {"events": point + np.vstack([steps, -steps]), "parameters": point}, ["values"])
    wanted = np.subtract(*values.reshape(2, -1)) / (2 * step)
    found = reduce(free, "interp", point[None], point, "--gradient")[1:]
    is_right = np.isclose(found, wanted, rtol=tolerance, atol=tolerance)
    assert is_right.all(), [(owners[i], found[i], wanted[i]) for i in np.flatnonzero(~is_right)]


check(RULES, 1e-6, 1e-6)
check(IN_F32, 1e-2, 1e-4)
