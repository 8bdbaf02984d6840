"""What all suites share: their settings and results, running vir, and installing a peer."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TURNS = 3


class WrongResultError(Exception):
    """A contestant computed something else than NumPy."""


@dataclass(frozen=True)
class Settings:
    threads: int
    repetitions: int
    is_quick: bool
    backend: str = "cpu"


@dataclass(frozen=True)
class Timing:
    run_ms: float  # The best of the repetitions.
    compile_ms: float | None = None  # From source to runnable code, for what is compiled at run time.
    peak_bytes: int = 0  # If it is measured.


@dataclass(frozen=True)
class Measurement:
    name: str
    peer: str
    vir: Timing
    other: Timing

    @property
    def speedup(self) -> float:
        return self.other.run_ms / self.vir.run_ms


def best_of(settings: Settings, take_turn: Callable[[], dict[str, Timing]]) -> dict[str, Timing]:
    """A shared machine changes its speed for seconds at a time, so the contestants get several turns."""
    turns = [take_turn() for _ in range(1 if settings.is_quick else TURNS)]
    return {name: min((turn[name] for turn in turns), key=lambda timing: timing.run_ms) for name in turns[0]}


def last_json(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Runs a command that prints a JSON object on its last line."""
    done = subprocess.run(command, env={**os.environ, **(environment or {})}, stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout.splitlines()[-1]))


def time_command(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> Timing:
    times = last_json(command, environment)
    return Timing(times["run_ms"], times["compile_ms"])


def time_vir(settings: Settings, *arguments: str | Path) -> Timing:
    options = [f"--threads={settings.threads}", f"--bench={settings.repetitions}", "--json"]
    return time_command([ROOT / "build/bin/vir-run", *arguments, *options])


def peer_folder(name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("VIR_PREFIX") or cache / "vir").absolute() / name


def install_python_peer(name: str, packages: Sequence[str]) -> Path:
    """Gives the Python of a virtual environment that holds the packages, and makes it on first use."""
    folder = peer_folder(name)
    if not (folder / "installed").exists():
        print(f"bench: installing {' '.join(packages)} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], stdout=sys.stderr, check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def install_llama() -> Path:
    """llama.cpp and its ggml, which pip compiles for this CPU. That takes 8 minutes on two cores."""
    return install_python_peer("llama", ["llama-cpp-python==0.3.38"])


def install_peer(name: str, packages: Sequence[str]) -> Path | None:
    """Gives the conda prefix that holds the packages, and makes it on first use. None if there is no conda tool."""
    prefix = peer_folder(name)
    if (prefix / "bin/python").exists():
        return prefix
    tools = ["micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE", ""), os.environ.get("CONDA_EXE", "")]
    tool = next(filter(shutil.which, tools), None)
    if tool is None:
        print(f"bench: there is no micromamba, mamba or conda, so {name} is left out", file=sys.stderr)
        return None
    print(f"bench: installing {' '.join(packages)} in {prefix}", file=sys.stderr)
    options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix", str(prefix)]
    subprocess.run([tool, "create", *options, *packages], stdout=sys.stderr, check=True)
    return prefix
