"""The trial that vir and llama.cpp both go through, each in a process: MODEL THREADS REPETITIONS STEPS LOGITS"""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MODEL, RESULTS = Path(sys.argv[1]), Path(sys.argv[5])
THREADS, REPETITIONS, GREEDY_TOKENS = map(int, sys.argv[2:5])
CONTEXT, TIMED_TOKENS = 256, 128
PROMPT = "<|im_start|>user\nName the days of the week in order.<|im_end|>\n<|im_start|>assistant\n"

Feed = Callable[[Sequence[int]], NDArray[np.float32]]  # Appends tokens, and gives the logits of the last.


def best_ms(restart: Callable[[], None], feed: Feed, step: int) -> float:
    """The tokens are fixed, so that no sampling counts."""
    tokens = np.random.default_rng(0).integers(1000, 40000, TIMED_TOKENS).tolist()
    restart()
    feed(tokens[:step])
    times = []
    for _ in range(REPETITIONS):
        restart()
        start = time.perf_counter()
        for first in range(0, TIMED_TOKENS, step):
            feed(tokens[first : first + step])
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def run(restart: Callable[[], None], feed: Feed, prompt: Sequence[int]) -> dict[str, float]:
    """The logits of each greedy step go straight to the file, so that they do not count as the model's memory."""
    tokens = prompt
    with RESULTS.open("wb") as file:
        for _ in range(GREEDY_TOKENS):
            logits = feed(tokens)
            logits.tofile(file)
            tokens = [int(logits.argmax())]
    return {"generation_ms": best_ms(restart, feed, 1), "prompt_ms": best_ms(restart, feed, TIMED_TOKENS)}
