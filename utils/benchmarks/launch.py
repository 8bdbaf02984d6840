"""One launch of saxpy on 64 elements, on one thread, against the same loop in plain C."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .harness import ROOT, Measurement, Settings, Timing

BUILD = ROOT / "build"
KERNEL = ROOT / "examples/saxpy.vir"
BATCHES_PER_REPETITION = 10
# The table shows milliseconds, so each case stands for this many launches.
LAUNCHES = 1000


def build_driver(folder: Path) -> Path:
    code, driver = folder / "saxpy.o", folder / "launch"
    subprocess.run([BUILD / "bin/vir-opt", KERNEL, "--emit=obj", "-o", code, f"--header={folder}/saxpy.h"], check=True)
    options = ["-O3", "-march=native", f"-I{ROOT}/include", f"-I{folder}", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}"]
    options.append("-Wl,--allow-shlib-undefined")  # The library finds LLVM by itself.
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", *options, source, code, "-lvir-llvm", "-lm", "-o", driver], check=True)
    return driver


def measure(settings: Settings) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        batches = str(settings.repetitions * BATCHES_PER_REPETITION)
        output = subprocess.check_output([build_driver(Path(folder)), batches, KERNEL])
    run, ahead, plain = (Timing(float(word) * LAUNCHES) for word in output.split())
    yield Measurement(f"{LAUNCHES} x vir_run", "C", run, plain)
    yield Measurement(f"{LAUNCHES} x ahead of time", "C", ahead, plain)
