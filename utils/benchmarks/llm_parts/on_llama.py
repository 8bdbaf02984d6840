"""Runs the trial on llama.cpp, and prints the times as JSON. It calls the C API, so that no wrapper's work counts."""

import json
from collections.abc import Sequence

import llama_cpp  # type: ignore[import-not-found]
import numpy as np
from numpy.typing import NDArray

from . import trial

threads = {"n_threads": trial.THREADS, "n_threads_batch": trial.THREADS}
llama = llama_cpp.Llama(str(trial.MODEL), n_ctx=trial.CONTEXT, flash_attn=True, verbose=False, **threads)


def restart() -> None:
    llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(llama.ctx), False)


def feed(tokens: Sequence[int]) -> NDArray[np.float32]:
    array = (llama_cpp.llama_token * len(tokens))(*tokens)
    if llama_cpp.llama_decode(llama.ctx, llama_cpp.llama_batch_get_one(array, len(tokens))):
        raise RuntimeError("llama.cpp cannot take the tokens")
    return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(llama.ctx, -1), (llama.n_vocab(),))


print(json.dumps(trial.run(restart, feed, llama.tokenize(trial.PROMPT.encode(), special=True))))
