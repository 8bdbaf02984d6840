"""A Llama model whose layers are the kernels of kernels.vir."""

import functools
import itertools
import math
import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import vir
from checkpoint import Checkpoint, CheckpointError, Floats, Tensor
from tqdm import tqdm  # type: ignore[import-untyped]

KERNELS = string.Template(Path(__file__).with_name("kernels.vir").read_text())
MOST_TOKENS = 128  # That go through the layers together.
Matrices = tuple[vir.Matrix, ...]


@dataclass(frozen=True)
class Layer:
    attention_gains: vir.DeviceArray
    projections: list[Matrices]  # Of the queries, the keys and the values; those in one format are joined.
    attention_output: Matrices
    feed_gains: vir.DeviceArray
    gate_and_up: Matrices
    down: Matrices
    keys: vir.DeviceArray
    values: vir.DeviceArray


@dataclass(frozen=True)
class Run:
    steps: vir.Sequence
    stream: Floats  # It starts as the embeddings of the tokens.
    logits: Floats


class Transformer:
    """`format_` replaces the file's own. Without it, a matrix in none of vir's formats becomes Q8_0."""

    def __init__(
        self, checkpoint: Checkpoint, device: vir.Device, context: int, format_: vir.Format | None = None
    ) -> None:
        self.checkpoint, self.device, self.format = checkpoint, device, format_
        self.vocabulary, self.width = checkpoint["token_embd"].rows, checkpoint["token_embd"].columns
        self.head_size = checkpoint["blk.0.attn_q"].rows // checkpoint.heads
        self.hidden = checkpoint["blk.0.ffn_up"].rows
        self.context = context
        self.cache_length = math.ceil(context / self.head_size) * self.head_size  # The kernels take whole tiles.
        self.cache_size = checkpoint.key_heads * self.cache_length * self.head_size
        self.position = self.weight_bytes = self.weight_count = 0

        # The largest goes first, while there is still room for its copies.
        output = checkpoint["output" if "output" in checkpoint else "token_embd"]
        self.output = (self.repack(self.weights_of(output)),)
        self.output_gains = self.vector("output_norm")
        self.layers = [
            self.load_layer(f"blk.{i}") for i in tqdm(range(checkpoint.layers), "loading", disable=None, leave=False)
        ]

        self.turns = device.array(self.rotary_table())
        self.start = np.zeros(1, np.uint32)
        self.normalized = device.zeros((MOST_TOKENS, self.width))
        self.queries, self.attended = (device.zeros((MOST_TOKENS, checkpoint.heads * self.head_size)) for _ in range(2))
        self.gated = device.zeros((MOST_TOKENS, self.hidden))
        self.kernel = functools.cache(self.compile)
        self.sequence = functools.lru_cache(maxsize=4)(self.record)

    # Loading

    def weights_of(self, tensor: Tensor) -> vir.Weights:
        if tensor.read_weights and not self.format:
            return tensor.read_weights(0, tensor.rows)
        return tensor.quantize(self.format or vir.Format.named("q8_0"))

    def repack(self, weights: vir.Weights) -> vir.Matrix:
        matrix = weights.repack(self.device)
        self.weight_bytes += matrix.data.nbytes
        self.weight_count += math.prod(matrix.shape)
        return matrix

    def vector(self, name: str) -> vir.DeviceArray:
        return self.device.array(self.checkpoint[name].read_floats(0, 1))

    def matrices(self, *names: str) -> Matrices:
        return tuple(self.repack(self.weights_of(self.checkpoint[name])) for name in names)

    def pairs(self, name: str, are_neighbours: bool) -> tuple[vir.Weights, vir.Weights]:
        """The first rows of a head's pairs, and the second."""
        weights = self.weights_of(self.checkpoint[name])
        is_second = np.arange(len(weights.blocks)) // (1 if are_neighbours else self.head_size // 2) % 2 == 1
        return weights.take(~is_second), weights.take(is_second)

    def projections(self, name: str) -> list[Matrices]:
        parts = [self.pairs(f"{name}.attn_{kind}", kind != "v" and self.checkpoint.pairs_neighbours) for kind in "qkv"]
        runs = (zip(*run, strict=True) for _, run in itertools.groupby(parts, lambda halves: halves[0].format))
        return [tuple(self.repack(vir.Weights.concatenate(halves)) for halves in run) for run in runs]

    def load_layer(self, name: str) -> Layer:
        return Layer(
            self.vector(f"{name}.attn_norm"),
            self.projections(name),
            self.matrices(f"{name}.attn_output"),
            self.vector(f"{name}.ffn_norm"),
            self.matrices(f"{name}.ffn_gate", f"{name}.ffn_up"),
            self.matrices(f"{name}.ffn_down"),
            keys=self.device.zeros(self.cache_size, np.float16),
            values=self.device.zeros(self.cache_size, np.float16),
        )

    def rotary_table(self) -> Floats:
        frequencies = self.checkpoint.rope_base ** -(np.arange(0, self.head_size, 2) / self.head_size)
        if "rope_freqs" in self.checkpoint:
            frequencies /= self.checkpoint["rope_freqs"].read_floats(0, 1)[0]
        angles = np.outer(np.arange(self.cache_length), frequencies)
        return np.hstack([np.cos(angles), np.sin(angles)], dtype=np.float32)

    # Running

    def compile(self, name: str, *formats: vir.Format) -> vir.Kernel:
        heads, key_heads = self.checkpoint.heads, self.checkpoint.key_heads
        formats = formats or (self.output[0].format,)
        source = KERNELS.substitute(
            first=formats[0],
            second=formats[-1],
            width=self.width,
            hidden=self.hidden,
            vocabulary=self.vocabulary,
            context=self.cache_length,
            cache_size=self.cache_size,
            epsilon=self.checkpoint.epsilon,
            heads=heads,
            key_heads=key_heads,
            heads_per_key=heads // key_heads,
            last_key_head=key_heads - 1,
            head_size=self.head_size,
            score_scale=self.head_size**-0.5,
            pairs=self.head_size // 2,
        )
        return vir.Kernel(source, name, device=self.device)

    def record(self, count: int, wanted: int) -> Run:
        """All the layers for `count` tokens, and the logits of the last `wanted`."""
        steps = vir.Sequence(self.device)

        def multiply(name: str, matrices: Matrices, *arguments: object, count: int = count) -> None:
            kernel = self.kernel(name, *(matrix.format for matrix in matrices))
            steps.add(kernel, *(matrix.data for matrix in matrices), *arguments, count)

        stream, logits = np.zeros((count, self.width), np.float32), np.zeros((wanted, self.vocabulary), np.float32)
        x, start, normalize = self.normalized, self.start, self.kernel("normalize")
        for layer in self.layers:
            steps.add(normalize, stream, layer.attention_gains, x, grid=count)
            state, heads = (self.queries, layer.keys, layer.values), 0
            for halves in layer.projections:
                multiply("project", halves, x, start, self.turns, *state, heads, halves[0].shape[0])
                heads += 2 * halves[0].shape[0] // self.head_size
            steps.add(self.kernel("attend"), *state, start, self.attended, grid=(self.checkpoint.heads, count))
            multiply("accumulate", layer.attention_output, self.attended, stream, self.attended.shape[1])
            steps.add(normalize, stream, layer.feed_gains, x, grid=count)
            multiply("gate", layer.gate_and_up, x, self.gated)
            multiply("accumulate", layer.down, self.gated, stream, self.hidden)
        steps.add(normalize, stream[-wanted:], self.output_gains, x, grid=wanted)
        multiply("logits", self.output, x, logits, count=wanted)
        return Run(steps, stream, logits)

    def embed(self, token: int) -> Floats:
        table = self.checkpoint["token_embd"]
        if not 0 <= token < table.rows:
            raise CheckpointError(f"the model has no token {token}; the tokenizer must be its own")
        if table.read_weights and not self.format:
            return table.read_weights(token, token + 1).dequantize()
        values = table.read_floats(token, token + 1)
        return self.format.quantize(values).dequantize() if self.format else values

    def restart(self) -> None:
        self.position = 0

    def feed(self, tokens: Sequence[int], *, all_logits: bool = False) -> Floats:
        """Appends up to MOST_TOKENS tokens to the context. Gives a row of logits for the last one, or for each."""
        if self.position + len(tokens) > self.context:
            raise CheckpointError(f"the text is longer than the context of {self.context} tokens; raise --context")
        run = self.sequence(len(tokens), len(tokens) if all_logits else 1)
        for row, token in enumerate(tokens):
            run.stream[row] = self.embed(token)
        self.start[0] = self.position
        run.steps.replay()
        self.position += len(tokens)
        return run.logits.copy()
