"""Plants a fault in a copy of a pass, and fails unless random kernels find it."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

from . import ROOT, Commands
from .kernels import execute, positive, try_seeds

BATCH = 20


@dataclass(frozen=True)
class Fault:
    pass_name: str
    story: str
    source: str
    right: str
    wrong: str


FAULTS = [
    Fault(
        "simplify",
        "takes x % n for x where x may equal n",
        "passes/simplify/rules.c",
        "is_rem && range(m, m.x).hi < range(m, m.y).lo",
        "is_rem && range(m, m.x).hi <= range(m, m.y).lo",
    ),
    Fault(
        "hoist",
        "moves a load out of a loop that writes its buffer",
        "passes/hoist.c",
        "!vir_may_clobber(effects, effects->of[loop->id], effects->of[inst->id])",
        "effects",
    ),
    Fault(
        "trim-lanes",
        "trims all effects by the guard of the first",
        "passes/trim-lanes.c",
        "busy->bound && !vir_is_below(ranges, index, busy->bound)",
        "false",
    ),
    Fault(
        "legalize-types",
        "carries into the upper word of a 64-bit sum when 0 is added to the lower",
        "passes/legalize-types/pair-math.c",
        "vir_lt(b, sum.low, x.low)",
        "vir_le(b, sum.low, x.low)",
    ),
    Fault(
        "lower-quant",
        "drops the top of a field that ends in the fifth byte of its word",
        "passes/lower-quant/codec.c",
        "offset + member->type->bits > HALF ?",
        "offset + member->type->bits > HALF + 8 ?",
    ),
]


def build_with(fault: Fault, build: Path) -> Path:
    """The linker takes the copy, and so leaves the true source's object in the library."""
    text = (ROOT / fault.source).read_text()
    if text.count(fault.right) != 1:
        sys.exit(f"fuzz: error: {fault.source} no longer has '{fault.right}' once\nnote: mend the fault in {__file__}")
    (build / "test/planted.c").write_text(text.replace(fault.right, fault.wrong))
    status, output = execute(["cmake", "--build", build, "--target", "vir-planted"])
    if status:
        sys.exit(f"{output}fuzz: error: the copy of {fault.source} does not build")
    return build / "test/vir-planted"


def is_caught(fault: Fault, options: argparse.Namespace) -> bool:
    """Only a difference that is put down to the right pass counts."""
    tester = build_with(fault, options.build)
    for first in range(0, options.count, BATCH):
        for verdict in try_seeds(tester, "passes", range(first, first + BATCH)):
            if verdict.outcome == "differs" and f"after {fault.pass_name} for" in verdict.output:
                print(f"{fault.pass_name} {fault.story}: caught by seed {verdict.seed}", flush=True)
                return True
    print(f"{fault.pass_name} {fault.story}: survives {options.count} seeds", flush=True)
    return False


def run(options: argparse.Namespace) -> int:
    caught = sum(is_caught(fault, options) for fault in FAULTS)
    print(f"{caught} passed, {len(FAULTS) - caught} failed")
    return 0 if caught == len(FAULTS) else 1


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser("planted", help=__doc__, description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--count", type=positive, default=5000, help="the most seeds for one fault")
    parser.set_defaults(run=run)
