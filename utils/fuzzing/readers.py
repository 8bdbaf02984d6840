"""Feeds a reader with mutated files, under sanitizers. What it accepts goes on through the compiler."""

import argparse
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import ROOT, Commands

READERS = ["npy", "spirv", "text", "wire"]
LIMITS = ["-timeout=60", "-rss_limit_mb=3072", "-malloc_limit_mb=1024"]
# Each allocation records its call stack. Deep ones would fill the memory in a long run.
SANITIZER_OPTIONS = "malloc_context_size=4:quarantine_size_mb=32"
SEEDS_FOR_A_SECOND = 4
CORES = len(os.sched_getaffinity(0))


def build(folder: Path) -> None:
    settings = ["-DCMAKE_C_COMPILER=clang", "-DVIR_FUZZ=ON", "-DVIR_WITH_LLVM=OFF", "-DVIR_WERROR=ON"]
    if not (folder / "CMakeCache.txt").exists():
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, *settings], stdout=subprocess.DEVNULL, check=True)
    command = ["cmake", "--build", str(folder), "--target", "fuzzers", f"--parallel={CORES}"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout + "the fuzzers do not build")


def prepare(reader: str, work: Path, options: argparse.Namespace) -> list[str]:
    """Writes the seeds and the dictionary, and gives the fuzzer's arguments."""
    from . import seeds  # The other subcommands need no NumPy.

    for folder in "corpus", "seeds", "findings":
        (work / folder).mkdir(parents=True, exist_ok=True)
    for seed in seeds.seeds(reader, options.build / "bin", SEEDS_FOR_A_SECOND * options.seconds):
        (work / "seeds" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    arguments = [f"-seed={options.seed}", f"-max_total_time={options.seconds}", f"-max_len={seeds.LONGEST}", *LIMITS]
    # Without the last, a few large models would take most of the time.
    arguments += [f"-artifact_prefix={work}/findings/", "-print_final_stats=1", "-entropic_scale_per_exec_time=1"]
    if words := seeds.dictionary(reader):
        (work / "dictionary").write_text("".join(f'"{word}"\n' for word in words))
        arguments.append(f"-dict={work}/dictionary")
    return [*arguments, *map(str, [work / "corpus", work / "seeds", *options.corpus])]


def fuzz(reader: str, options: argparse.Namespace) -> bool:
    work = (options.work or options.build / "work") / reader
    command = [str(options.build / f"bin/vir-fuzz-{reader}"), *prepare(reader, work, options)]
    environment = {"ASAN_OPTIONS": SANITIZER_OPTIONS, "UBSAN_OPTIONS": "print_stacktrace=1", **os.environ}
    with (work / "log").open("w") as file:
        status = subprocess.run(command, stderr=file, env=environment, check=False).returncode
    log = (work / "log").read_text(errors="replace")
    done = re.search(r"(?ms)^#(\d+)\s+DONE +cov: (\d+).* exec/s: (\d+).*^Done \d+ runs in (\d+) second", log)
    if status == 0 and done:
        runs, edges, speed, seconds = done.groups()
        print(f"{reader}: clean for {seconds} s: {runs} inputs, {speed} a second, {edges} edges", flush=True)
        return True
    print(re.split(r"(?m)^#\d+\t.*\n", log)[-1] + f"{reader}: failed; the input is in {work}/findings", flush=True)
    return False


def run(options: argparse.Namespace) -> int:
    build(options.build)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda reader: fuzz(reader, options), options.reader or READERS))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return int(not all(results))


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser("readers", help=__doc__, description=__doc__)
    parser.add_argument("--reader", action="append", choices=READERS, help="one to fuzz; by default all")
    parser.add_argument("--jobs", type=int, default=CORES, help="the most readers at one time")
    parser.add_argument("--seconds", type=int, default=10, help="for each reader")
    parser.add_argument("--seed", type=int, default=1, help="of the mutations; 0 draws one")
    parser.add_argument("--corpus", action="append", type=Path, default=[], help="a folder of more inputs, only read")
    parser.add_argument("--build", type=Path, default=ROOT / "build-fuzz", help="where the fuzzers are built")
    parser.add_argument("--work", type=Path, help="where inputs and findings are kept; by default BUILD/work")
    parser.set_defaults(run=run)
