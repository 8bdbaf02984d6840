"""Fits the couplings of the model in waves.vir to events that were drawn from it, with iminuit."""

import argparse
import math
import signal
import sys
from pathlib import Path

import numpy as np
import vir
from iminuit import Minuit  # type: ignore[import-untyped]
from numpy.typing import NDArray

Reals = NDArray[np.float64]

# The real and the imaginary part of each coupling.
TRUTH = np.array([0.6, -0.3, 0.25, 0.4, -0.35, 0.15, 0.8, 0.2, -0.2, -0.45, 1.1, 0.5])
LEAST_EVENTS = 1000  # With fewer, the data hardly outnumber the couplings.


def flat_events(random: np.random.Generator, count: int) -> Reals:
    """Rows of a mass, cos(theta), phi and a weight."""
    return random.uniform([1, -1, -math.pi, 1], [2, 1, math.pi, 1], (count, 4))


def draw_events(model: vir.Model, random: np.random.Generator, tries: int) -> Reals:
    events = flat_events(random, tries)
    intensities = vir.Dataset(model, events).values(TRUTH)[:, 0]
    return np.asarray(events[random.uniform(0, intensities.max(), tries) < intensities])


def fit(data: vir.Dataset, simulated: vir.Dataset) -> Minuit:
    def loss(couplings: Reals) -> float:
        return len(data) * math.log(simulated.sum(couplings, "positive")) - data.sum(couplings, "log")

    def gradient(couplings: Reals) -> Reals:
        norm, of_norm = simulated.sum_and_gradient(couplings, "positive")
        return len(data) * of_norm / norm - data.sum_and_gradient(couplings, "log")[1]

    minuit = Minuit(loss, np.sign(TRUTH), grad=gradient)
    minuit.errordef = Minuit.LIKELIHOOD
    return minuit.migrad()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="simulated ones; the data are fewer")
    parser.add_argument("--backend", choices=["cpu", "vulkan"], default="cpu")
    options = parser.parse_args()
    if options.events < LEAST_EVENTS:
        parser.error(f"--events must be at least {LEAST_EVENTS}")

    random = np.random.default_rng(1)
    model = vir.Model(Path(__file__).with_name("waves.vir"), "linear", device=vir.Device(options.backend))
    data = vir.Dataset(model, draw_events(model, random, options.events))
    minuit = fit(data, vir.Dataset(model, flat_events(random, options.events)))
    print(f"{len(data)} events; {'converged' if minuit.valid else 'failed'} after {minuit.nfcn} calls")
    for truth, value, error in zip(TRUTH, minuit.values, minuit.errors, strict=True):
        print(f"true {truth:6.3f}, fitted {value:6.3f} +- {error:.3f}")


if __name__ == "__main__":
    for quiet in signal.SIGINT, signal.SIGPIPE:
        signal.signal(quiet, signal.SIG_DFL)
    try:
        main()
    except vir.Error as error:
        sys.exit(f"fit.py: {error}")
