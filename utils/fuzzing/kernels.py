"""Runs random kernels in several ways, which must agree."""

import argparse
import subprocess
from pathlib import Path

from . import ROOT, Commands


def run(options: argparse.Namespace) -> int:
    command = [options.bin / "vir-test-random", f"--seed={options.seed}", f"--count={options.count}"]
    return subprocess.run(command, check=False).returncode


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser("kernels", help=__doc__, description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/test/bin", help="the folder of vir-test-random")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="the number of seeds")
    parser.set_defaults(run=run)
