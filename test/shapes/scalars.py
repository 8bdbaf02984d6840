# RUN: env PYTHONPATH=%S/Inputs %python %s interp %if llvm %{ cpu %} %if vulkan %{ vulkan %}
"""The ops on complex numbers agree with NumPy, at the ends of the range and on the branch cuts too."""

import numpy as np
from models import BACKENDS, assert_close, tabulate

RANDOM = np.random.default_rng(1)
Z, W = RANDOM.normal(size=(2, 37, 2)).view(complex)[..., 0] * 2
X = RANDOM.normal(size=37)
OPS = {
    "add %x, %z": X + Z,
    "sub %x, %z": X - Z,
    "sub %z, %w": Z - W,
    "mul %z, %w": Z * W,
    "mul %z, 2": Z * 2,
    "div %z, %w": Z / W,
    "div %x, %w": X / W,
    "div %z, %x": Z / X,
    "sum %x, %z, 0.5, %w": X + Z + 0.5 + W,
    "product %x, 3, %z, %w": X * 3 * Z * W,
    "powi %z, 0": Z**0,
    "powi %z, 5": Z**5,
    "powi %z, -3": Z**-3,
    "powi %x, -2": X**-2,
    "neg %z": -Z,
    "conj %z": Z.conj(),
    "real %z": Z.real,
    "imag %z": Z.imag,
    "imag %x": 0 * X,
    "norm_sqr %z": abs(Z) ** 2,
    "constant 1.5, -2": 0 * Z + 1.5 - 2j,
    "select %is_up, %z, %x": np.where(X > 0, Z, X),
    **{f"{name} %z": getattr(np, name)(Z) for name in ("sqrt", "exp", "log", "sin", "cos")},
}


def evaluate(backend, real, ops, attributes="", **inputs):
    inputs = {name: (real if name in "xy" else f"complex<{real}>", array) for name, array in inputs.items()}
    lines = ["%is_up = gt %x, 0.0"] * ("x" in inputs) + [f"%r{i} = {op}" for i, op in enumerate(ops)]
    lines.append("%all = cvector " + ", ".join(f"%r{i}" for i in range(len(ops))))
    return tabulate(backend, inputs, lines, "%all", real, attributes).T


def check_range(backend, real, sizes, tolerance):
    t = np.array(sizes)
    ops = ["div %z, %w", "sqrt %z", "log %z"]
    for found, wanted in zip(
        evaluate(backend, real, ops, z=(-2 + 1j) * t, w=(-1 + 2j) * t),
        [0.8 + 0.6j + 0 * t, np.sqrt(-2 + 1j) * np.sqrt(t), np.log(-2 + 1j) + np.log(t)],
        strict=True,
    ):
        assert_close(found[:, None], wanted, tolerance, f"the ends of the range on {backend}")
    assert not evaluate(backend, real, ["powi %z, -3"], z=(1 + 1j) * t[t > 1]).any(), f"an underflow on {backend}"


def check_cuts(backend):
    z = np.array([complex(-4, 0.0), complex(-4, -0.0), 0, 9])
    root, through_one, through_conj = evaluate(backend, "f64", ["sqrt %z", "sub 0, %z", "conj %z"], z=z)
    assert list(root) == [2j, -2j, 0, 3] and not np.signbit(through_one.imag).any(), backend
    assert list(np.signbit(through_conj.imag)) == [True, False, True, True], backend
    of_real, of_complex = evaluate(backend, "f64", ["sqrt %x", "sqrt %z"], x=np.array([-4.0]), z=np.array([-4.0]))
    assert np.isnan(of_real[0].real) and of_complex[0] == 2j, backend

    y, x = np.array(np.meshgrid(*[[0.0, -0.0, 1.0, -2.0, 1e-300, np.inf, -np.inf]] * 2)).reshape(2, -1)
    angles = evaluate(backend, "f64", ["atan2 %y, %x"], y=y, x=x)[0].real
    assert_close(angles[:, None], np.arctan2(y, x), 1e-15, f"atan2 on {backend}")
    assert (np.signbit(angles) == np.signbit(y)).all(), backend


for backend in BACKENDS:
    for real, attributes, tolerance in ("f64", "", 1e-14), ("f32", "float(contract, limited_range)", 1e-5):
        for op, found in zip(OPS, evaluate(backend, real, OPS, attributes, z=Z, w=W, x=X), strict=True):
            assert_close(found[:, None], OPS[op], tolerance, f"{op} on {backend} in {real}")
    check_range(backend, "f64", [2.0**-1022, 1e-200, 1e200, 7e307], 1e-15)
    check_range(backend, "f32", [2.0**-126, 1e-30, 1e30, 1e38], 1e-6)
    check_cuts(backend)
