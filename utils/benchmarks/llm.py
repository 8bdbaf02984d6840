"""SmolLM2-135M in examples/llm, against llama.cpp on the same GGUF files."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from .harness import (
    ROOT,
    Measurement,
    Settings,
    Timing,
    WrongResultError,
    best_of,
    install_llama,
    last_json,
    peer_folder,
)

PARTS = f"{__package__}.llm_parts"
ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(f"{ROOT}/{folder}" for folder in ("utils", "build/python", "examples/llm"))
}
FORMATS, JOBS = ("q8_0", "q4_0"), ("generation", "prompt")
MOST_ERROR = 0.1  # Of the logits, as a share of their spread. Each side rounds its activations in its own way.
SAME_TOKENS = 16  # Of the greedy text.
MOST_OTHER_MB = 200  # Of memory, beside the weights and the cache.


def make_model(format_: str) -> Path:
    path = peer_folder("models") / f"smollm2-135m-{format_}.gguf"
    if not path.exists():
        print(f"bench: writing {path}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        command: list[str | Path] = [sys.executable, "-B", "-m", f"{PARTS}.convert", format_, path.with_suffix(".part")]
        subprocess.run(command, env=os.environ | ENVIRONMENT, check=True)
        path.with_suffix(".part").rename(path)
    return path


def check(model: Path, folder: Path) -> str:
    ours, theirs = (np.load(folder / f"{name}.npz") for name in ("vir", "llama"))
    error = np.std(ours["logits"] - theirs["logits"]) / np.std(theirs["logits"])
    same = int(np.cumprod(ours["text"] == theirs["text"]).sum())
    spent = json.loads((folder / "vir.json").read_text())
    other_mb = spent["peak_mb"] - spent["weights_mb"] - spent["cache_mb"]
    facts = (
        f"{model.name}: the logits are {error:.1%} apart, and the first {same} of {len(ours['text'])} tokens the same; "
        f"vir needs {other_mb:.0f} MB beside {spent['weights_mb']:.0f} of weights and {spent['cache_mb']:.0f} of cache"
    )
    if not (error < MOST_ERROR and same >= SAME_TOKENS and other_mb < MOST_OTHER_MB):
        raise WrongResultError(facts)
    return facts


def take_turn(model: Path, settings: Settings, folder: Path) -> dict[str, Timing]:
    times: dict[str, Timing] = {}
    for name, python in ("vir", sys.executable), ("llama", install_llama()):
        options = [str(settings.threads), "1" if settings.is_quick else "3", f"{folder / name}.npz"]
        report = last_json([python, "-B", "-m", f"{PARTS}.on_{name}", model, *options], ENVIRONMENT)
        (folder / f"{name}.json").write_text(json.dumps(report))
        times |= {f"{name} {job}": Timing(report[f"{job}_ms"]) for job in JOBS}
    return times


def measure(settings: Settings) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        for format_ in FORMATS:
            model = make_model(format_)
            best = best_of(settings, partial(take_turn, model, settings, Path(name)))
            print(f"bench: {check(model, Path(name))}", file=sys.stderr)
            for job in JOBS:
                yield Measurement(f"{format_} {job}", "llama.cpp", best[f"vir {job}"], best[f"llama {job}"])
