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
from numpy.typing import NDArray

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
FORMATS, JOBS, SIDES = ("q8_0", "q4_0"), ("generation", "prompt"), ("vir", "llama")
STEPS = 48  # Of the greedy text.
MOST_ERROR = 0.1  # Of the logits, as a share of their spread. Each side rounds its activations in its own way.
NEAR_TIE = 3  # In standard deviations of that error. Only between tokens so close may the greedy texts part.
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


def compare(ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> tuple[bool, str]:
    """A row has the logits of one greedy step. They can be compared up to the step at which the texts part."""
    same = int(np.cumprod(ours.argmax(1) == theirs.argmax(1)).sum())
    last = min(same, len(ours) - 1)
    noise = np.std(ours - theirs, axis=1)
    error = float((noise / np.std(theirs, axis=1))[: last + 1].max())
    gap = float((theirs[last].max() - theirs[last, ours[last].argmax()]) / noise[last])
    facts = f"the logits are at most {error:.1%} apart, and the first {same} of {len(ours)} tokens the same"
    return error < MOST_ERROR and gap < NEAR_TIE, facts + (f", up to a gap of {gap:.1f} deviations" if gap else "")


def check(model: Path, folder: Path) -> str:
    agrees, likeness = compare(*(np.fromfile(folder / name, np.float32).reshape(STEPS, -1) for name in SIDES))
    spent = json.loads((folder / "vir.json").read_text())
    other_mb = spent["peak_mb"] - spent["weights_mb"] - spent["cache_mb"]
    facts = (
        f"{model.name}: {likeness}; "
        f"vir needs {other_mb:.0f} MB beside {spent['weights_mb']:.0f} of weights and {spent['cache_mb']:.0f} of cache"
    )
    if not (agrees and other_mb < MOST_OTHER_MB):
        raise WrongResultError(facts)
    return facts


def take_turn(model: Path, settings: Settings, folder: Path) -> dict[str, Timing]:
    times: dict[str, Timing] = {}
    for name, python in zip(SIDES, (Path(sys.executable), install_llama()), strict=True):
        options = [str(settings.threads), "1" if settings.is_quick else "3", str(STEPS), str(folder / name)]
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
