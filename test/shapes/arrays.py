# RUN: env PYTHONPATH=%S/Inputs %python %s interp %if llvm %{ cpu %} %if vulkan %{ vulkan %}
"""The ops on vectors and matrices agree with NumPy, both unrolled and as loops."""

import subprocess

import numpy as np
from models import BACKENDS, assert_close, tabulate

RANDOM = np.random.default_rng(2)
EVENTS = 11


def draw(*shape):
    return RANDOM.normal(size=(EVENTS, *shape, 2)).view(complex)[..., 0]


def check(backend, n, m):
    a, b, u, v = draw(n, n), draw(n, m), draw(n), draw(m)
    a[::2, 0, 0] = 0  # Only some lanes must pivot.
    k = np.arange(EVENTS) % (m + 1)  # The last is out of range.
    inputs = {"a": (f"cmatrix<f64, {n}, {n}>", a), "b": (f"cmatrix<f64, {n}, {m}>", b)}
    inputs |= {"u": (f"cvector<f64, {n}>", u), "v": (f"cvector<f64, {m}>", v), "place": ("f64", k * 1.0)}
    every, dagger = np.arange(EVENTS), a.conj().transpose(0, 2, 1)
    twice = (a @ a @ b, b)
    ops = {
        "solve %a, %u": np.linalg.solve(a, u[..., None]),
        "solve_dagger %a, %u": np.linalg.solve(dagger, u[..., None]),
        "matmat %a, %b": a @ b,
        "matvec %b, %v": b @ v[..., None],
        "dagger %b": b.conj().transpose(0, 2, 1),
        "outer %u, %v": u[:, :, None] * v[:, None, :],
        "dot %u, %u": (u * u).sum(1),
        "inner %b, %b": (abs(b) ** 2).sum((1, 2)),
        "scale %place, %b": k[:, None, None] * b,
        "superpose %a, %a": 2 * a,
        "component %v, %k": np.pad(v, ((0, 0), (0, 1)))[every, k],
        f"element %b, {n - 1}, %k": np.pad(b[:, -1], ((0, 0), (0, 1)))[every, k],
        f"sparse %k, 2.0, 0, %place : cvector<f64, {m}>": 2 * np.eye(m + 1, m)[k] + k[:, None] * np.eye(1, m),
        "select %is_first, %b, %other": np.where(k[:, None, None] == 0, *twice[::-1]),
        "if %is_first { yield %other } else { yield %b }": np.where(k[:, None, None] == 0, *twice),
    }
    lines = ["%k = convert %place : u32", "%is_first = eq %k, 0", "%turns = min %k, 0", "%three = add %turns, 3"]
    # The carried values change places, and the first is multiplied on the way.
    lines += ["%other, %unused, %count ="]
    lines += ["while true carry(%x = %b, %y = %b, %turn = 0) {", "%next = matmat %a, %y", "%after = add %turn, 1"]
    lines += ["%more = lt %after, %three", "yield %more, %next, %x, %after", "}"]
    lines += [f"%r{i} = {op}" for i, op in enumerate(ops)]
    found = tabulate(backend, inputs, lines, ", ".join(f"%r{i}" for i in range(len(ops))))
    for op, wanted in ops.items():
        size = wanted.size // EVENTS
        assert_close(found[:, :size], wanted, 1e-11, f"{op} of {n} and {m} on {backend}")
        found = found[:, size:]


def lines_of_code(n):
    source = f"""kernel @k(%m: in f64[], %x: out f64[]) workgroup(8) {{ %i = global_id.x
      %a = load_parts %m[%i], 8 : cmatrix<f64, {n}, {n}>  %u = load_parts %m[%i], 1 : cvector<f64, {n}>
      %b = matmat %a, %a  %v = solve %b, %u  store_parts %x[%i], 8, %v }}"""
    command = ["vir-opt", "--passes=infer-shapes,lower-shapes"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout.count("\n")


for backend in BACKENDS:
    check(backend, 3, 2)
    check(backend, 10, 7)
assert lines_of_code(100) == lines_of_code(250) < 1000
