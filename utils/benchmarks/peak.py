"""How fast the CPU multiplies bytes that are already in its registers."""

from itertools import product
from pathlib import Path

from .harness import Settings, time_vir

LANES, TURNS, GROUPS_PER_THREAD = 16, 20_000, 128
SUM_COUNTS = 6, 12  # More of them hide more latency, until they spill.

# Each sum is also a factor of its next product, so that none can be hoisted.
STEPS = [
    "%p{i} = sudot %s{j}, %lane : u32\n%n{i} = add %s{i}, %p{i}\n",
    "%p{i} = madd_pairs_us %lane, %s{j}\n%n{i} = add_halves %s{i}, %p{i}\n",
]


def write_kernel(path: Path, step: str, sums: int) -> None:
    def each(text: str, separator: str = "") -> str:
        return separator.join(text.format(i=i, j=(i + 1) % sums) for i in range(sums))

    path.write_text(
        f"kernel @peak(%y: out u32[{LANES}]) workgroup({LANES}) gang({LANES}) {{\n%lane = local_id.x\n"
        + each("%first{i} = add %lane, {i}\n")
        + f"{each('%r{i}', ', ')} = for %turn = 0 to {TURNS} carry({each('%s{i} = %first{i}', ', ')}) {{\n"
        + f"{each(step)}yield {each('%n{i}', ', ')}\n}}\n"
        + each("store %y[%r{i}], %lane\n")
        + "}\n"
    )


def measure_peak(settings: Settings, folder: Path) -> float:
    """Multiply-adds in a millisecond, by the fastest way: into sums of 32 bits or of 16, and few or many of them."""
    groups = GROUPS_PER_THREAD * settings.threads
    rates = []
    for step, sums in product(STEPS, SUM_COUNTS):
        write_kernel(folder / "peak.vir", step, sums)
        timing = time_vir(settings, folder / "peak.vir", f"--grid={groups}", f"--out=y={folder}/y")
        rates.append(4 * sums * TURNS * LANES * groups / timing.run_ms)
    return max(rates)
