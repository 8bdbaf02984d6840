"""Runs the trial on examples/llm, and prints the times and the memory as JSON."""

import json
import resource

import vir
from from_gguf import read_gguf
from transformer import Transformer

from . import trial

checkpoint = read_gguf(trial.MODEL)
assert checkpoint.tokenizer
model = Transformer(checkpoint, vir.Device(threads=trial.THREADS), trial.CONTEXT)
report = trial.run(model.restart, model.feed, checkpoint.tokenizer.encode(trial.PROMPT).ids)
report["weights_mb"] = model.weight_bytes / 1e6
report["cache_mb"] = sum(layer.keys.nbytes + layer.values.nbytes for layer in model.layers) / 1e6
report["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
print(json.dumps(report))
