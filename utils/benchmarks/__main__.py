"""Runs vir and its peers in turn on equal threads, checks their results, and prints their times."""

import argparse
import json
import os
import statistics
import subprocess
import sys

from . import amplitudes, packed, spirv, wire
from .harness import Measurement, Settings, WrongResultError

SUITES = {"wire": wire.measure, "packed": packed.measure, "spirv": spirv.measure, "amplitudes": amplitudes.measure}


def print_table(measurements: list[Measurement]) -> None:
    row = "{:<26} {:<9} {:>9} {:>9} {:>9} {:>15} {:>16}".format
    print(row("case", "peer", "vir ms", "peer ms", "speed-up", "vir compile ms", "peer compile ms"))
    for each in measurements:
        runs = f"{each.vir.run_ms:.3f}", f"{each.other.run_ms:.3f}", f"{each.speedup:.2f}"
        compiles = ("-" if ms is None else f"{ms:.0f}" for ms in (each.vir.compile_ms, each.other.compile_ms))
        print(row(each.name, each.peer, *runs, *compiles))
    for peer in dict.fromkeys(each.peer for each in measurements):
        mean = statistics.geometric_mean(each.speedup for each in measurements if each.peer == peer)
        print(f"speed-up over {peer}, geometric mean: {mean:.2f}")


def print_json(measurements: list[Measurement]) -> None:
    rows = [{"name": m.name, "peer": m.peer, "vir_ms": m.vir.run_ms, "peer_ms": m.other.run_ms} for m in measurements]
    print(json.dumps(rows, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(prog="utils/bench", description=__doc__)
    suites = (
        "wire: wire programs, against plain C and PoCL; packed: kernels on quant types, against Taichi; "
        "spirv: making and printing SPIR-V, against glslang and spirv-dis, and a GPU's bandwidth, against its copy; "
        "amplitudes: likelihoods, against laddu"
    )
    parser.add_argument("suite", choices=SUITES, help=suites)
    parser.add_argument("--quick", action="store_true", help="take the best of 3 runs, not of 20")
    parser.add_argument("--json", action="store_true", help='print [{"name", "peer", "vir_ms", "peer_ms"}, ...]')
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="by default, one a core")
    options = parser.parse_args()
    if options.threads < 1:
        parser.error("--threads must be at least 1")
    try:
        measurements = list(SUITES[options.suite](Settings(options.threads, 3 if options.quick else 20, options.quick)))
    except (WrongResultError, subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"bench: {error}")
    (print_json if options.json else print_table)(measurements)


main()
