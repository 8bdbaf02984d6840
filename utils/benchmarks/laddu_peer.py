"""Times laddu's JIT on the models of examples/. It runs in laddu's own environment, and prints one line of JSON."""

import argparse
import json
import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import laddu  # type: ignore[import-not-found]
import numpy as np

Term = Any  # A number, or an expression of laddu's.

PION, RADIUS = 0.13957, 5.0677
SPINS = [0, 0, 1, 2]
CHANNELS = [(0.13957, 0.13957), (0.27914, 0.27914), (0.49368, 0.49368), (0.54786, 0.54786), (0.54786, 0.95778)]
BACKGROUND = [0.04, 0.0, 0.02, -0.14, -0.28]
COUPLINGS = [
    [0.75, 0.06, -0.23, 0.01, -0.14],
    [0.06, 0.01, 0.77, 0.51, 0.15],
    [-0.23, 0.22, 0.72, 0.19, 0.02],
    [0.01, 0.27, 0.09, 0.03, -0.04],
    [-0.14, 0.23, 0.16, 0.16, -0.17],
]


def root(x: Term) -> Term:
    return laddu.Expr(x).sqrt()


def in_pairs(reals: Sequence[Term]) -> list[Term]:
    return [laddu.complex(re, im) for re, im in zip(reals[::2], reals[1::2], strict=True)]


def momentum(m: Term) -> Term:
    return root(m * m * 0.25 - PION * PION)


def barrier(spin: int, m: Term) -> Term:
    z = (m * m * 0.25 - PION * PION) * RADIUS**2
    return [1.0, root(2 * z / (z + 1)), root(13 * z * z / ((z - 3) * (z - 3) + 9 * z))][spin]


def resonance(spin: int, mass: Term, width: Term, m: Term) -> Term:
    barriers = barrier(spin, m) / barrier(spin, mass)
    gamma = width * (mass / m) * (momentum(m) / momentum(mass)) * barriers * barriers
    return mass * width * barrier(spin, m) / laddu.complex(mass * mass - m * m, -mass * gamma)


def waves(reals: Sequence[Term]) -> Term:
    m, c, phi = (laddu.scalar(name) for name in ("m", "c", "phi"))
    c1, *others = in_pairs(reals[:12])
    r = [resonance(spin, reals[12 + k], reals[16 + k], m) for k, spin in enumerate(SPINS)]
    e = root(1 - c * c) * laddu.complex(phi.cos(), phi.sin())
    shapes = [(0.75, c), (0.375, -e), (0.3125, 3 * c * c - 1), (1.875, -c * e), (0.46875, e * e)]
    t = [k * (math.sqrt(share / math.pi) * shape) for k, (share, shape) in zip(others, shapes, strict=True)]
    s_wave = math.sqrt(0.25 / math.pi) * (r[0] + c1 * r[1])
    return (s_wave + r[2] * (t[0] + t[1]) + r[3] * (t[2] + t[3] + t[4])).norm_sqr()


def kmatrix(reals: Sequence[Term]) -> Term:
    s = laddu.scalar("m") * laddu.scalar("m")
    poles = list(zip(COUPLINGS, [1 / (mass * mass - s) for mass in reals[10:]], in_pairs(reals[:10]), strict=True))
    turned = [-1j * root(laddu.complex((1 - (u + v) ** 2 / s) * (1 - (u - v) ** 2 / s), 1e-12)) for u, v in CHANNELS]

    def element(j: int, k: int) -> Term:
        scattering = sum(g[j] * g[k] * pole for g, pole, _ in poles) + BACKGROUND[j] * (j == k)
        return float(j == k) + scattering * turned[k]

    matrix = laddu.matrix([[element(j, k) for k in range(5)] for j in range(5)])
    production = laddu.vector([sum(beta * (g[j] * pole) for g, pole, beta in poles) for j in range(5)])
    return laddu.solve(matrix, production)[2].norm_sqr()


def load(path: str) -> laddu.Dataset:
    m, c, phi, weights = np.load(path).T.copy()
    return laddu.Dataset.from_arrays(p4s={}, scalars={"m": m, "c": c, "phi": phi}, weights=weights)


def best_ms(call: Callable[[Term], object], points: Sequence[Term]) -> float:
    times = []
    for point in points:
        start = time.perf_counter()
        call(point)
        times.append((time.perf_counter() - start) * 1e3)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=["waves", "kmatrix"])
    for option in "data", "mc", "reals":
        parser.add_argument(f"--{option}", required=True)
    for option in "free", "threads", "repetitions":
        parser.add_argument(f"--{option}", type=int, required=True)
    options = parser.parse_args()
    reals = json.loads(options.reals)
    terms = [laddu.parameter(f"p{i:02}", initial=x) if i < options.free else x for i, x in enumerate(reals)]
    model = laddu.Model({"waves": waves, "kmatrix": kmatrix}[options.family](terms))
    execution = laddu.Execution(
        "jit", precision="f64", autodiff="reverse", threads=options.threads, normalization="general", memory="6 GiB"
    )
    data, mc = load(options.data), load(options.mc)
    start = time.perf_counter()
    likelihood = laddu.Likelihood([laddu.NLL(model, data=data, accepted_mc=mc)], execution=execution)
    fill_ms = (time.perf_counter() - start) * 1e3

    # The parameters move on every call, as in a fit, so that no result can be reused.
    point = np.array(likelihood.default_parameters)
    nll, gradient = likelihood.value_and_gradient(point)
    moved = [point * (1 + 1e-7 * (i + 1)) for i in range(options.repetitions)]
    times = {"value_ms": best_ms(likelihood.value, moved), "gradient_ms": best_ms(likelihood.value_and_gradient, moved)}
    by_name = dict(zip(likelihood.parameter_names, gradient, strict=True))
    print(json.dumps({**times, "fill_ms": fill_ms, "nll": nll, "gradient": [by_name[key] for key in sorted(by_name)]}))


main()
