"""Runs vir and its peers in turn on equal threads, checks their results, and prints their times."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from . import amplitudes, chart, launch, llm, matmul, packed, scaling, spirv, wire
from .harness import Measurement, Settings, WrongResultError

SUITES = {
    "wire": wire,
    "packed": packed,
    "spirv": spirv,
    "amplitudes": amplitudes,
    "matmul": matmul,
    "llm": llm,
    "launch": launch,
    "scaling": scaling,
}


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
    for row, each in zip(rows, measurements, strict=True):
        if each.vir.peak_bytes:
            row |= {"vir_bytes": each.vir.peak_bytes, "peer_bytes": each.other.peak_bytes}
    print(json.dumps(rows, indent=1))


def parse_options() -> argparse.Namespace:
    suites = "\n".join(f"  {name:<12}{module.__doc__}" for name, module in SUITES.items())
    parser = argparse.ArgumentParser(
        "utils/bench", description=__doc__, epilog=f"suites:\n{suites}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--quick", action="store_true", help="fewer runs, and fewer or smaller cases")
    parser.add_argument("--json", action="store_true", help='print [{"name", "peer", "vir_ms", "peer_ms"}, ...]')
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="by default, one a core")
    parser.add_argument("--backend", choices=["cpu", "vulkan"], default="cpu", help="of matmul; $VIR_GGML is the peer")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the times of matmul as SVG")
    options = parser.parse_args()
    if options.threads < 1:
        parser.error("--threads must be at least 1")
    if options.suite != "matmul" and (options.chart or options.backend != "cpu"):
        parser.error("only matmul takes --backend and --chart")
    if options.backend != "cpu" and "VIR_GGML" not in os.environ:
        parser.error("set VIR_GGML to the prefix of a ggml that was built for the GPU")
    return options


def main() -> None:
    options = parse_options()
    settings = Settings(options.threads, 3 if options.quick else 20, options.quick, options.backend)
    try:
        measurements = list(SUITES[options.suite].measure(settings))
        as_table = scaling.print_table if options.suite == "scaling" else print_table
        (print_json if options.json else as_table)(measurements)
        if options.chart:
            options.chart.write_text(chart.draw(measurements))
    except (WrongResultError, subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"bench: {error}")


main()
