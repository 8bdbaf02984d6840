"""How fast the CPU multiplies bytes that are already in its registers."""

from pathlib import Path

from .harness import Settings, time_vir

SUMS, TURNS, LANES, GROUPS = 6, 100_000, 16, 16

# Each sum is also a factor of its next product, so that none can be hoisted.
STEPS = [
    "%p{i} = sudot %s{j}, %lane : u32\n%n{i} = add %s{i}, %p{i}\n",
    "%p{i} = madd_pairs_us %lane, %s{j}\n%n{i} = add_halves %s{i}, %p{i}\n",
]


def write_kernel(path: Path, step: str) -> None:
    def each(text: str, separator: str = "") -> str:
        return separator.join(text.format(i=i, j=(i + 1) % SUMS) for i in range(SUMS))

    path.write_text(
        f"kernel @peak(%y: out u32[{LANES}]) workgroup({LANES}) gang({LANES}) {{\n%lane = local_id.x\n"
        + each("%first{i} = add %lane, {i}\n")
        + f"{each('%r{i}', ', ')} = for %turn = 0 to {TURNS} carry({each('%s{i} = %first{i}', ', ')}) {{\n"
        + f"{each(step)}yield {each('%n{i}', ', ')}\n}}\n"
        + each("store %y[%r{i}], %lane\n")
        + "}\n"
    )


def measure_peak(settings: Settings, folder: Path) -> float:
    """Multiply-adds in a millisecond, by the faster of two ways: into sums of 32 bits, and of 16."""
    times = []
    for step in STEPS:
        write_kernel(folder / "peak.vir", step)
        times.append(time_vir(settings, folder / "peak.vir", f"--grid={GROUPS}", f"--out=y={folder}/y").run_ms)
    return 4 * SUMS * TURNS * LANES * GROUPS / min(times)
