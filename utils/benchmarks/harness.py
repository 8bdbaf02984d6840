"""What all suites share: their settings and results, running vir, and installing a peer."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class WrongResultError(Exception):
    """A contestant computed something else than NumPy."""


@dataclass(frozen=True)
class Settings:
    threads: int
    repetitions: int
    is_quick: bool


@dataclass(frozen=True)
class Timing:
    run_ms: float  # The best of the repetitions.
    compile_ms: float | None = None  # From source to runnable code, for what is compiled at run time.


@dataclass(frozen=True)
class Measurement:
    name: str
    peer: str
    vir: Timing
    other: Timing

    @property
    def speedup(self) -> float:
        return self.other.run_ms / self.vir.run_ms


def time_command(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> Timing:
    """Runs a command that prints the fields of a Timing as JSON, on its last line."""
    done = subprocess.run(command, env={**os.environ, **(environment or {})}, stdout=subprocess.PIPE, check=True)
    times = json.loads(done.stdout.splitlines()[-1])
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
