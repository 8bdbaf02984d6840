"""Reads a Llama model from a GGUF file."""

import functools
import os
from pathlib import Path
from typing import Any, BinaryIO

import gguf
import numpy as np
import vir
from checkpoint import Checkpoint, CheckpointError, Floats, Tensor
from numpy.typing import NDArray
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, pre_tokenizers, processors

LLAMA_3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

named_format = functools.cache(vir.Format.named)


def make_splitter(name: str | None) -> Any:  # noqa: ANN401
    def to_bytes(splits: bool) -> Any:  # noqa: ANN401
        return pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=splits)

    return {
        "gpt-2": to_bytes(True),
        "smollm": pre_tokenizers.Sequence([pre_tokenizers.Digits(individual_digits=True), to_bytes(True)]),
        "llama-bpe": pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(LLAMA_3_WORDS), "isolated"), to_bytes(False)]),
    }.get(name or "")


def make_tokenizer(fields: dict[str, Any]) -> Tokenizer | None:
    """None unless it is a byte-level BPE of a known kind."""
    kind = fields.get("tokenizer.ggml.pre")
    splitter, is_llama_3 = make_splitter(kind), kind == "llama-bpe"
    if fields.get("tokenizer.ggml.model") != "gpt2" or splitter is None:
        return None
    tokens = fields["tokenizer.ggml.tokens"]
    merges = [tuple(merge.split(" ")) for merge in fields["tokenizer.ggml.merges"]]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, merges, ignore_merges=is_llama_3))
    tokenizer.pre_tokenizer, tokenizer.decoder = splitter, decoders.ByteLevel()
    kinds = zip(tokens, fields["tokenizer.ggml.token_type"], strict=True)
    tokenizer.add_special_tokens([AddedToken(token) for token, kind in kinds if kind == gguf.TokenType.CONTROL])
    if fields.get("tokenizer.ggml.add_bos_token", is_llama_3):
        first = fields["tokenizer.ggml.bos_token_id"]
        tokenizer.post_processor = processors.TemplateProcessing("<first> $A", special_tokens=[("<first>", first)])
    return tokenizer


def make_tensor(file: BinaryIO, stored: gguf.ReaderTensor) -> Tensor:
    """It reads the file anew each time, as pages that were mapped would stay in memory."""
    kind, offset, columns = stored.tensor_type, int(stored.data_offset), int(stored.shape[0])
    rows = int(stored.n_elements) // columns
    row_size = int(stored.n_bytes) // rows

    def read_bytes(first: int, end: int) -> NDArray[np.uint8]:
        data = os.pread(file.fileno(), (end - first) * row_size, offset + first * row_size)
        return np.frombuffer(data, np.uint8).reshape(end - first, row_size)

    def read_weights(first: int, end: int) -> vir.Weights:
        return vir.Weights(named_format(kind.name), read_bytes(first, end), columns)

    def read_floats(first: int, end: int) -> Floats:
        return np.asarray(gguf.dequantize(read_bytes(first, end), kind), np.float32)

    return Tensor(rows, columns, read_floats, read_weights if kind.name.lower() in vir.Format.names() else None)


def read_header(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        reader = gguf.GGUFReader(path)
    except (ValueError, IndexError) as error:
        raise CheckpointError(f"{path} is not a whole GGUF file: {error}") from None
    fields = {name: field.contents() for name, field in reader.fields.items()}
    file = path.open("rb")  # It lasts as long as the tensors.
    return fields, {stored.name: make_tensor(file, stored) for stored in reader.tensors}


def read_gguf(path: Path) -> Checkpoint:
    fields, tensors = read_header(path)
    for key, wanted in ("general.architecture", "llama"), ("llama.rope.scaling.type", "none"):
        if fields.get(key, wanted) != wanted:
            raise CheckpointError(f"{path} has {key} = {fields[key]}; only {wanted} can be run")
    try:
        return Checkpoint(
            tensors,
            layers=fields["llama.block_count"],
            heads=fields["llama.attention.head_count"],
            key_heads=fields.get("llama.attention.head_count_kv", fields["llama.attention.head_count"]),
            epsilon=fields["llama.attention.layer_norm_rms_epsilon"],
            rope_base=fields.get("llama.rope.freq_base", 10000.0),
            pairs_neighbours=True,
            tokenizer=make_tokenizer(fields),
            stop_tokens=[fields.get(f"tokenizer.ggml.{kind}_token_id") for kind in ("eos", "eot")],
        )
    except KeyError as key:
        raise CheckpointError(f"{path} lacks the field {key}") from None
