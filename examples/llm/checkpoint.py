"""What the model needs of a file of weights, whichever kind that is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import vir
from numpy.typing import NDArray
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

VALUES_AT_A_TIME = 1 << 20  # That are held as floats while a matrix is quantized.


class CheckpointError(Exception):
    """The file holds no model that can be run."""


@dataclass(frozen=True)
class Tensor:
    """A matrix that is still in its file. A vector has one row. The functions read the rows from one up to another."""

    rows: int
    columns: int
    read_floats: Callable[[int, int], Floats]
    read_weights: Callable[[int, int], vir.Weights] | None = None  # If it is stored in a format that vir has.

    def quantize(self, format_: vir.Format) -> vir.Weights:
        step = max(VALUES_AT_A_TIME // self.columns, 1)
        parts = (self.read_floats(first, min(first + step, self.rows)) for first in range(0, self.rows, step))
        return vir.Weights.concatenate([format_.quantize(part) for part in parts])


@dataclass(frozen=True)
class Checkpoint:
    tensors: dict[str, Tensor]  # By their names in GGUF.
    layers: int
    heads: int
    key_heads: int
    epsilon: float
    rope_base: float
    # The rotary embedding pairs each element of a head with the next, or else with the other half.
    pairs_neighbours: bool
    tokenizer: Tokenizer | None
    stop_tokens: list[int | None]

    def __getitem__(self, name: str) -> Tensor:
        if f"{name}.weight" not in self.tensors:
            raise CheckpointError(f"the model has no tensor {name}.weight")
        return self.tensors[f"{name}.weight"]

    def __contains__(self, name: str) -> bool:
        return f"{name}.weight" in self.tensors

    def __post_init__(self) -> None:
        if bias := next((name for name in self.tensors if name.endswith(".bias")), None):
            raise CheckpointError(f"the model has {bias}, but a Llama model has no biases")
